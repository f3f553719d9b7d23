package node

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"spawner/api"
	"spawner/controller"
	"spawner/controller/audit"
	"spawner/controller/cluster"
	"spawner/controller/download"
	"spawner/controller/monitoring"
	"spawner/controller/notify/announce"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/bus"
	"spawner/internal/layers"
	"spawner/projections"
)

// tenant is one network on one replica: it always follows the log, and owns it when told to.
type tenant struct {
	*controllerNode
	id        domain.NetworkID
	createdAt time.Time
	layersDir string
	logger    *slog.Logger
	stop      func()

	loaded  atomic.Pointer[api.Network]
	earshot atomic.Pointer[bus.HostCounter]
	failure atomic.Pointer[error]
}

func (c *controllerNode) startTenant(ctx context.Context, placed cluster.Network) *tenant {
	t := &tenant{
		controllerNode: c, id: placed.ID, createdAt: placed.CreatedAt,
		layersDir: filepath.Join(c.config.DataDir.Layers(), layersOf(placed)), logger: c.logger.With("network", placed.ID),
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { t.keepServing(ctx) })
	t.stop = func() { cancel(); running.Wait() }
	return t
}

func (t *tenant) standing() (standing cluster.NetworkStatus) {
	if network := t.loaded.Load(); network != nil {
		standing.HostsHeard, standing.Position = t.earshot.Load().Hosts(), network.Follower.Position()
		standing.Instances = network.Follower.PlacedInstances()
	}
	return standing
}

// keepServing halts only this network if its log is unreadable.
func (t *tenant) keepServing(ctx context.Context) {
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		err := t.serveOnce(ctx)
		if ctx.Err() != nil {
			return
		}
		if last := t.failure.Swap(&err); last == nil || (*last).Error() != err.Error() {
			t.logger.Error("cannot serve the network; trying again", "error", err)
		}
		t.member.Announce()
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (t *tenant) serveOnce(ctx context.Context) error {
	parts, ctx := errgroup.WithContext(ctx)
	network := &api.Network{ID: t.id, Served: ctx}
	ownership, err := t.load(ctx, network)
	if err != nil {
		return err
	}
	earshot, err := bus.NewHostCounter(t.conn, t.id)
	if err != nil {
		return err
	}
	defer earshot.Close()
	t.earshot.Store(earshot)
	t.failure.Store(nil)
	t.loaded.Store(network)
	defer t.loaded.Store(nil)
	t.member.Announce()

	announcer := announce.New(announce.Config{
		Network: t.id, Follower: network.Follower, Owning: network.Gateway.Owns, Publish: t.conn.Publish, Logger: t.logger,
	})
	parts.Go(func() error { announcer.Run(ctx); return nil })
	parts.Go(func() error { return network.Follower.Run(ctx) })
	parts.Go(func() error { return t.keepPlace(ctx, network.Gateway, ownership) })
	parts.Go(func() error { t.keepCredentials(ctx); return nil })
	parts.Go(func() error { pruneStore(network)(ctx); return nil })
	return parts.Wait()
}

// load fills in the network, and returns what owning it would take.
func (t *tenant) load(ctx context.Context, network *api.Network) (ownership controller.Config, err error) {
	store, err := layers.Open(t.layersDir)
	if err != nil {
		return ownership, err
	}
	network.Layers = layers.NewLibrary(store, t.installation.Archive(t.id))
	log := eventstore.NewLog(t.pool, t.id, t.logger)
	relay, err := eventstore.NewRelay(t.conn, t.id, t.logger)
	if err != nil {
		return ownership, err
	}
	if network.Fleet, err = bus.NewFleet(t.conn, t.id, t.logger); err != nil {
		return ownership, err
	}
	gateway := controller.NewGateway(t.id, t.peers, func(written domain.Position) { network.Follower.Expect(written) }, t.logger)
	follower, err := projections.NewFollower(ctx, projections.Config{
		Network: t.id, Pool: t.pool, Log: log, Relay: relay, Working: gateway.Owns, TaskRan: gateway.TaskRan, Logger: t.logger,
	})
	if err != nil {
		return ownership, err
	}
	network.Gateway, network.Follower = gateway, follower
	network.History, network.Custodian = audit.History{Log: log, Follower: follower}, audit.NewCustodian(t.pool, t.id, t.archives(), t.logger)

	ownership = controller.Config{
		Network: t.id, Name: string(t.member.ID()), Settings: t.config.Settings, Key: t.installation.Key,
		Log: eventstore.NewLog(t.ownersPool, t.id, t.logger), RecentState: follower.CopyState, Relay: relay, Fleet: network.Fleet,
		SaveHostVitals: follower.ReadModels.SaveHostVitals, Metrics: t.ownerMetrics, Logger: t.logger,
		Secrets: func(ctx context.Context, names []domain.SecretName) (map[domain.SecretName]string, error) {
			return t.secrets.Reveal(ctx, t.id, names)
		},
	}
	scope := t.scopeOf(t.id, t.createdAt)
	if archive := t.config.LogArchive; archive != nil {
		network.LogArchive = archive.ForNetwork(scope)
		ownership.Duties = append(ownership.Duties, fillArchive(network))
	}
	network.Samples = monitoring.Store{Pool: t.pool, Network: t.id}
	if redis := t.config.Redis; redis != nil {
		network.Samples.Cache = redis.Cache(scope)
		ownership.Duties = append(ownership.Duties, func(ctx context.Context) {
			redis.Run(ctx, t.id, follower.Proxies, func(err error) { gateway.TaskRan(ctx, "redis", err) })
		})
	}
	if t.config.Retention > 0 {
		ownership.Duties = append(ownership.Duties, func(ctx context.Context) { t.retain(ctx, network) })
	}
	ownership.Duties = append(ownership.Duties, collectContent(network), func(ctx context.Context) { network.Fleet.ServeMarks(ctx, log.Holds) })
	ownership.Duties = append(ownership.Duties, downloader{network, download.NewFetcher(t.config.Downloads), t.logger}.run)
	sampler := monitoring.NewSampler(network.Samples, follower)
	ownership.SaveVitals = func(ctx context.Context, vitals map[domain.InstanceID]domain.Vitals) error {
		sampler.HearVitals(vitals)
		return follower.ReadModels.SaveVitals(ctx, vitals)
	}
	ownership.Duties = append(ownership.Duties, func(ctx context.Context) {
		sampler.Run(ctx, func(err error) { gateway.TaskRan(ctx, "samples", err) })
	})
	for _, target := range t.config.Webhooks {
		notices, err := follower.ReadModels.ReadNotices(ctx, target.String())
		if err != nil {
			return ownership, err
		}
		ownership.Duties = append(ownership.Duties, func(ctx context.Context) {
			target.Run(ctx, notices, func(err error) { gateway.TaskRan(ctx, "webhook "+target.String(), err) })
		})
	}
	return ownership, nil
}

// keepPlace points the gateway at the owner, and makes this replica the owner when the leader says so.
func (t *tenant) keepPlace(ctx context.Context, gateway *controller.Gateway, ownership controller.Config) error {
	self := t.member.ID()
	for {
		// A view from before a freeze, or before the last term ended, could only start a quarrel.
		if _, err := t.member.Refresh(ctx); err != nil {
			return nil //nolint:nilerr // ctx has ended
		}
		if !t.directUntil(ctx, gateway, func(placed cluster.Network, stale bool) bool { return placed.Assigned == self && !stale }) {
			return nil
		}
		term, end := context.WithCancel(ctx)
		var watcher sync.WaitGroup
		watcher.Go(func() {
			defer end()
			// An owner that is told to hand over serves on until its successor has claimed the log.
			t.directUntil(term, gateway, func(placed cluster.Network, _ bool) bool { return placed.Assigned != self && placed.Owner != self })
		})
		err := gateway.Own(term, ownership, func() {
			t.logger.Info("this controller owns the network")
			t.member.Announce()
		})
		ended := term.Err() != nil
		end()
		watcher.Wait()
		switch {
		case errors.Is(err, eventstore.ErrUnreadable):
			return err
		case ctx.Err() != nil:
		case ended || errors.Is(err, eventstore.ErrDeposed):
			t.logger.Info("the network has gone to another controller")
		default:
			t.logger.Warn("cannot own the network yet", "error", err)
			time.Sleep(250 * time.Millisecond)
		}
	}
}

// directUntil keeps the gateway's route current until the condition holds (true) or ctx ends.
func (t *tenant) directUntil(ctx context.Context, gateway *controller.Gateway, condition func(_ cluster.Network, stale bool) bool) bool {
	_, err := t.member.Await(ctx, func(view *cluster.View) bool {
		placed, _ := view.Network(t.id)
		route := controller.Route{Stranded: view.Stale}
		if owner, living := view.Controller(placed.Owner); living && owner.ID != t.member.ID() {
			route.Name, route.URL = owner.Name, owner.PeerURL
		}
		gateway.Direct(route)
		return condition(placed, view.Stale)
	})
	return err == nil
}

func (t *tenant) keepCredentials(ctx context.Context) {
	_, _ = t.member.Await(ctx, func(view *cluster.View) bool { // only ctx ends it
		if placed, listed := view.Network(t.id); listed && !view.Stale {
			_ = t.installation.RefreshCredentials(ctx, t.id, placed.Revision) // the next view tries again
		}
		return false
	})
}
