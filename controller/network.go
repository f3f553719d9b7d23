package controller

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"spawner/controller/applies"
	"spawner/controller/audit"
	"spawner/controller/backups"
	"spawner/controller/freetext"
	"spawner/controller/logarchive"
	"spawner/controller/monitoring"
	"spawner/controller/notify/announce"
	"spawner/controller/players"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/bus"
	"spawner/internal/layers"
	"spawner/projections"
)

// Network is one network as this replica serves it.
type Network struct {
	ID       domain.NetworkID
	Gateway  *Gateway
	Follower *projections.Follower
	Fleet    *bus.Fleet
	Layers   *layers.Library
	Applies  applies.Keeper
	Samples  monitoring.Store
	Texts    freetext.Store
	Backups  *backups.Network
	Names    players.Names
	// LogArchive is nil if the controller has none.
	LogArchive  *logarchive.NetworkLogs
	History     audit.History
	Maintenance *audit.Maintenance
	// Served ends when this replica stops serving the network.
	Served context.Context

	replica     *Replica
	log         *eventstore.Log
	owner       ownerConfig
	hostCounter *bus.HostCounter
	logger      *slog.Logger
}

// load catches up with the network's log. The network is served for as long as ctx lasts.
func (t *tenant) load(ctx context.Context) (*Network, error) {
	config := t.replica.config
	n := &Network{ID: t.id, Served: ctx, replica: t.replica, log: eventstore.NewLog(config.Pool, t.id, t.logger), logger: t.logger}

	store, err := layers.Open(t.layersDir())
	if err != nil {
		return nil, err
	}
	n.Layers = layers.NewLibrary(store, config.Installation.Archive(n.ID))
	relay, err := eventstore.NewRelay(config.Conn, n.ID, n.logger)
	if err != nil {
		return nil, err
	}
	if n.Fleet, err = bus.NewFleet(config.Conn, n.ID, n.logger); err != nil {
		return nil, err
	}
	n.Fleet.HoldOutput = config.Health.DiskFull
	n.Follower, err = projections.NewFollower(ctx, projections.Config{
		Network: n.ID, Pool: config.Pool, Log: n.log, Relay: relay, Logger: n.logger,
	})
	if err != nil {
		return nil, err
	}
	n.Gateway = newGateway(n.ID, config.Peers, n.Follower, n.logger)
	n.Applies = applies.Keeper{
		Layers: n.Layers, Log: n.log, Follower: n.Follower, Fleet: n.Fleet, Settings: config.Settings, Recent: new(applies.RecentManifests),
	}
	if err := n.Fleet.HearProxyOrders(ctx, n.Follower.Proxies.Pass); err != nil {
		return nil, err
	}
	n.Names = players.Names{Pool: config.Pool, Network: n.ID}
	n.Texts = freetext.Store{Pool: config.Pool, Network: n.ID}
	n.History = audit.History{Log: n.log, Follower: n.Follower, Names: n.Names, Texts: n.Texts}
	n.Maintenance = audit.NewMaintenance(config.Pool, n.ID, t.archiveDir(), n.logger)
	n.Maintenance.RoomIfFull = config.Health.RoomIfFull
	n.Backups = t.replica.Backups.Network(n.ID, directoryName(t.id, t.createdAt))
	n.Samples = monitoring.Store{Pool: config.Pool, Network: n.ID}
	if config.Redis != nil {
		n.Samples.Cache = config.Redis.Cache(t.scope())
	}
	if config.LogArchive != nil {
		n.LogArchive = config.LogArchive.ForNetwork(t.scope())
	}

	n.owner = ownerConfig{
		Network: n.ID, Name: string(t.replica.Member.ID()), Settings: config.Settings,
		Key: config.Installation.Key, Secrets: config.Secrets,
		Log: eventstore.NewLog(config.OwnersPool, n.ID, n.logger), Relay: relay, Fleet: n.Fleet,
		Follower: n.Follower, Sampler: monitoring.NewSampler(n.Samples, n.Follower),
		Health: config.Health, Metrics: t.replica.metrics, Logger: n.logger,
		Skew: func() time.Duration { view, _ := t.replica.Member.View(); return view.Skew },
	}
	if n.owner.Duties, err = n.ownerDuties(ctx); err != nil {
		return nil, err
	}
	n.hostCounter, err = bus.NewHostCounter(config.Conn, n.ID)
	return n, err
}

// start runs what every replica does for a network, owner or not.
func (n *Network) start(parts *errgroup.Group) {
	announcer := announce.New(announce.Config{
		Network: n.ID, Follower: n.Follower, Owning: n.Gateway.Owns, Logger: n.logger,
		Publish: n.replica.config.Conn.Publish, MayBeHeard: n.replica.config.Broker.MayBeHeard,
	})
	parts.Go(func() error { return n.Follower.Run(n.Served) })
	parts.Go(func() error { return n.ownWhenAssigned(n.Served) })
	startDuties(n.Served, parts, announcer.Run, n.Gateway.tendFollower, n.refreshCredentials, n.pruneLayers)
}
