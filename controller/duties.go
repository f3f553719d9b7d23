package controller

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"spawner/api/wire"
	"spawner/controller/audit"
	"spawner/controller/cluster"
	"spawner/controller/download"
	"spawner/domain"
)

const (
	// saveInterval lets the many changes of a match share one write of the read models. Readers do not wait for it.
	saveInterval       = time.Second
	upkeepInterval     = 2 * time.Second
	collectionInterval = 10 * time.Minute
	// uploadGrace is how long an upload has, from its first file to the apply that uses it.
	uploadGrace = 24 * time.Hour
)

// duty is background work that runs until its context ends. It tells [Gateway.TaskRan] of its failures.
type duty func(context.Context)

func startDuties(ctx context.Context, group *errgroup.Group, duties ...duty) {
	for _, run := range duties {
		group.Go(func() error { run(ctx); return nil })
	}
}

// ownerDuties lists the work that one replica does for all, for as long as it owns the network.
func (n *Network) ownerDuties(ctx context.Context) ([]duty, error) {
	config, g := n.replica.config, n.Gateway
	duties := []duty{
		func(ctx context.Context) { g.every(ctx, upkeepInterval, "snapshot", n.Follower.RefreshSnapshot) },
		func(ctx context.Context) {
			g.every(ctx, upkeepInterval, "index", g.afterSurge(n.Follower.RefreshIndex))
		},
		func(ctx context.Context) { n.owner.Sampler.Run(ctx, g.reporter(ctx, "samples")) },
		func(ctx context.Context) { n.Fleet.ServeMarks(ctx, n.log.ContainsLogMark) },
		func(ctx context.Context) { n.Fleet.ServeRemains(ctx, n.keepRemains) },
		func(ctx context.Context) { n.Fleet.ServeUpcoming(ctx, n.upcomingVariants) },
		n.packHistory,
		func(ctx context.Context) { n.Follower.Ladders.KeepCounting(ctx, g.reporter(ctx, "ladders")) },
		n.expireTexts,
		n.collectLayers,
		n.tendBackups,
		n.recordTroubles,
		downloader{n, download.NewFetcher(config.Downloads)}.run,
	}
	if n.LogArchive != nil {
		duties = append(duties, n.fillLogArchive)
	}
	if config.Redis != nil {
		duties = append(duties, func(ctx context.Context) { config.Redis.Run(ctx, n.ID, n.Follower.Proxies, g.reporter(ctx, "redis")) })
	}
	if config.Backups.InstallationEvery > 0 && n.ID == domain.DefaultNetwork {
		duties = append(duties, n.backUpInstallation)
	}
	if config.Retention > 0 {
		duties = append(duties, n.pruneLog)
	}
	for _, target := range config.Webhooks {
		notices, err := n.Follower.ReadModels.ReadNotices(ctx, target.String())
		if err != nil {
			return nil, err
		}
		duties = append(duties, func(ctx context.Context) { target.Run(ctx, notices, g.reporter(ctx, "webhook "+target.String())) })
	}
	return duties, nil
}

// tendFollower has the owner store the read models. The other replicas keep only what they would need to take over.
func (g *Gateway) tendFollower(ctx context.Context) {
	g.every(ctx, saveInterval, "read-models", func(ctx context.Context) error {
		g.TaskRan(ctx, "follower", g.follower.Err())
		if g.Owns() {
			return g.afterSurge(g.follower.ReadModels.Save)(ctx)
		}
		return g.follower.ReadModels.ForgetSaved(ctx)
	})
}

// collectLayers forgets unused variants, and deletes their files from the database and the owner's own store.
func (n *Network) collectLayers(ctx context.Context) {
	n.Gateway.nowAndEvery(ctx, collectionInterval, "template collection", func(ctx context.Context) error {
		err := n.Layers.Collect(ctx, uploadGrace, func() ([]domain.Checksum, error) {
			return Do(ctx, n.Gateway, ownRequest, domain.CollectVariants{})
		})
		if err != nil {
			return err
		}
		return n.Layers.Prune(ctx)
	})
}

// pruneLayers deletes this replica's copies of the files that the database no longer has.
func (n *Network) pruneLayers(ctx context.Context) {
	n.Gateway.nowAndEvery(ctx, collectionInterval, "template pruning", n.Layers.Prune)
}

func (n *Network) packHistory(ctx context.Context) {
	age := cmp.Or(n.replica.config.PackAfter, audit.DefaultPackAfter)
	n.Gateway.every(ctx, min(age, time.Minute), "packing", func(ctx context.Context) error {
		return n.Maintenance.Pack(ctx, domain.TimeOf(time.Now().Add(-age)))
	})
}

func (n *Network) pruneLog(ctx context.Context) {
	n.Maintenance.Retain(ctx, n.replica.config.Retention, func(pruning wire.Pruning, err error) {
		if pruning.Events > 0 {
			n.logger.Info("old events were archived and pruned", "events", pruning.Events, "archive", pruning.Archive)
		}
		n.Gateway.TaskRan(ctx, "retention", err)
	})
}

func (n *Network) refreshCredentials(ctx context.Context) {
	_, _ = n.replica.Member.Await(ctx, func(view *cluster.View) bool { // only ctx ends it
		if placed, listed := view.Network(n.ID); listed && !view.Stale {
			_ = n.replica.config.Installation.RefreshCredentials(ctx, n.ID, placed.Revision) // the next view tries again
		}
		return false
	})
}
