package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"spawner/controller/backups"
	"spawner/controller/cluster"
	"spawner/controller/download"
	"spawner/controller/health"
	"spawner/controller/installation"
	"spawner/controller/logarchive"
	"spawner/controller/notify/redisfeed"
	"spawner/controller/notify/webhook"
	"spawner/controller/secrets"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/bus"
)

// loadPatience is how long a request waits for a network that is being loaded.
const loadPatience = 3 * time.Second

var (
	// ErrNotLoaded means that a network exists, but that this replica cannot serve it yet.
	ErrNotLoaded = errors.New("this controller has not loaded the network; its log says why")
	// ErrCutOff means that what this replica knows may be out of date.
	ErrCutOff = errors.New("this controller is cut off from the database; use another")
)

// Options are the operator's choices for a controller's work.
type Options struct {
	// Lease is how long this controller stays in the cluster while it is frozen or cut off.
	Lease     time.Duration
	Settings  domain.Settings
	Webhooks  []webhook.Target
	Downloads download.Config
	// Redis, if set, also gets the proxy stream, and caches metrics.
	Redis *redisfeed.Target
	// LogArchive, if set, keeps the output of servers.
	LogArchive *logarchive.Archive
	// PackAfter is the age at which history is packed. Zero means the default.
	PackAfter time.Duration
	// Retention is the age at which events are moved to ArchiveDir. Zero keeps them all.
	Retention  time.Duration
	ArchiveDir string
	Backups    backups.Options
}

// Config is what a replica needs.
type Config struct {
	Options
	Self      cluster.Controller
	LayersDir string
	// Owners have a pool of their own, so that no reader or upload can hold up a commit.
	Pool, OwnersPool *pgxpool.Pool
	Installation     *installation.Installation
	Revocations      *installation.Revocations
	Secrets          *secrets.Store
	Broker           bus.Broker
	Conn             *nats.Conn
	Peers            *Peers
	Health           *health.Watch
	Metrics          prometheus.Registerer
	Logger           *slog.Logger

	// OwnDisk is this controller's own place for backups, and DialPeer leads to those of another.
	OwnDisk  backups.Disk
	DialPeer func(url string) (backups.Peer, error)
	// WriteBackup writes the whole installation.
	WriteBackup func(context.Context, io.Writer) error
}

// Replica is one controller's copy of every network that the cluster lists.
type Replica struct {
	Member  *cluster.Member
	Backups *backups.Service

	config  Config
	metrics metrics
	peers   *peerWatch
	tenants sync.Map // *tenant by network
	// admitting is true from the end of the start until the controller begins to leave.
	admitting atomic.Bool
	// evicted tells that a deleted network is no longer served.
	evicted chan struct{}
}

// Join enters the cluster. The caller runs the replica's Member, and then the replica, and ends them in reverse.
func Join(ctx context.Context, config Config) (_ *Replica, err error) {
	r := &Replica{config: config, metrics: newMetrics(config.Metrics), evicted: make(chan struct{}, 1)}
	if err := doubtIfAsleep(ctx, config.Pool); err != nil {
		return nil, err
	}
	r.peers, r.Backups = newPeerWatch(r), r.newBackups()
	r.Member, err = cluster.Join(ctx, cluster.Config{
		Pool: config.Pool, Self: config.Self, Lease: cmp.Or(config.Lease, cluster.DefaultLease), Logger: config.Logger,
		Report: r.report,
		Lost:   func() { config.Pool.Reset(); config.OwnersPool.Reset() },
	})
	return r, err
}

// Run serves the networks until ctx ends.
func (r *Replica) Run(ctx context.Context) error {
	var parts errgroup.Group
	startDuties(ctx, &parts, r.peers.run, r.followCluster, r.watchHealth, r.keepFair, r.keepRevocations)
	if r.config.LogArchive != nil {
		startDuties(ctx, &parts, r.sweepLogArchive)
	}
	return parts.Wait()
}

// Admit says that the controller has finished its start, and so may be [Replica.Ready].
func (r *Replica) Admit() { r.admitting.Store(true) }

// Leave hands this replica's networks to the other controllers.
func (r *Replica) Leave(ctx context.Context) error {
	r.admitting.Store(false)
	return r.Member.Leave(ctx)
}

func (r *Replica) tenant(id domain.NetworkID) *tenant {
	if found, known := r.tenants.Load(id); known {
		return found.(*tenant)
	}
	return nil
}

func (r *Replica) allTenants(yield func(*tenant) bool) {
	r.tenants.Range(func(_, t any) bool { return yield(t.(*tenant)) })
}

// loaded is nil unless the network can be served right now.
func (r *Replica) loaded(id domain.NetworkID) *Network {
	if t := r.tenant(id); t != nil {
		return t.loaded.Load()
	}
	return nil
}

// Network returns a network, and waits briefly for one that is being loaded.
func (r *Replica) Network(ctx context.Context, id domain.NetworkID) (*Network, error) {
	if r.InTouch().Err() != nil {
		return nil, ErrCutOff
	}
	if network := r.loaded(id); network != nil {
		return network, nil
	}
	ctx, cancel := context.WithTimeout(ctx, loadPatience)
	defer cancel()
	view, err := r.Member.Refresh(ctx)
	if _, listed := view.Network(id); !listed && err == nil && !view.Stale {
		return nil, fmt.Errorf("network %s %w", id, installation.ErrNotFound)
	}
	if _, err := r.Member.Await(ctx, func(*cluster.View) bool { return r.loaded(id) != nil }); err != nil {
		return nil, ErrNotLoaded
	}
	return r.Network(ctx, id)
}

// AwaitNetwork waits until a network takes commands. It gives up only on a log that cannot be read.
func (r *Replica) AwaitNetwork(ctx context.Context, id domain.NetworkID) (network *Network, failure error) {
	_, err := r.Member.Await(ctx, func(*cluster.View) bool {
		if t := r.tenant(id); t != nil {
			if last := t.failure.Load(); last != nil && errors.Is(*last, eventstore.ErrUnreadable) {
				failure = *last
			}
			network = t.loaded.Load()
		}
		return failure != nil || network != nil && network.Gateway.Ready()
	})
	return network, cmp.Or(failure, err)
}

// Networks lists those that are loaded.
func (r *Replica) Networks() (networks []*Network) {
	for t := range r.allTenants {
		if network := t.loaded.Load(); network != nil {
			networks = append(networks, network)
		}
	}
	return networks
}

func (r *Replica) gateway(id domain.NetworkID) *Gateway {
	if network := r.loaded(id); network != nil {
		return network.Gateway
	}
	return nil
}

// report leaves out a network that this controller has failed to load, so that it goes to another.
func (r *Replica) report() cluster.Report {
	statuses := map[domain.NetworkID]cluster.NetworkStatus{}
	for t := range r.allTenants {
		if t.failure.Load() == nil {
			statuses[t.id] = t.status()
		}
	}
	return cluster.Report{Networks: statuses, Unreachable: r.peers.unreached(), Troubles: r.config.Health.Troubles()}
}

// followCluster keeps a tenant for each network that the cluster lists.
func (r *Replica) followCluster(ctx context.Context) {
	defer func() {
		for t := range r.allTenants {
			t.stop()
		}
	}()
	view, next := r.Member.View()
	r.sweepLayers(view)
	for {
		for t := range r.allTenants {
			if placed, _ := view.Network(t.id); !placed.CreatedAt.Equal(t.createdAt) {
				r.evict(ctx, t)
				r.sweepLayers(view)
			}
		}
		for _, placed := range view.Networks {
			if r.tenant(placed.ID) == nil {
				r.tenants.Store(placed.ID, r.startTenant(ctx, placed))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-next:
			view, next = r.Member.View()
		}
	}
}

// evict clears up after a network that was deleted. Every replica does, so the last leaves nothing behind.
func (r *Replica) evict(ctx context.Context, t *tenant) {
	r.tenants.Delete(t.id)
	t.stop()
	r.config.Installation.ForgetCredentials(t.id)
	select {
	case r.evicted <- struct{}{}:
	default:
	}
	err := errors.Join(r.config.Broker.DisconnectNetwork(t.id), bus.DeleteStreams(ctx, r.config.Conn, t.id))
	if err != nil && ctx.Err() == nil {
		t.logger.Warn("cannot clear the bus of a deleted network", "error", err)
	}
}

func (r *Replica) sweepLayers(view *cluster.View) {
	root := r.config.LayersDir
	entries, _ := os.ReadDir(root) // there are none before the first start
	for _, entry := range entries {
		wanted := slices.ContainsFunc(view.Networks, func(n cluster.Network) bool { return directoryName(n.ID, n.CreatedAt) == entry.Name() })
		if !wanted && entry.Name() != string(domain.DefaultNetwork) {
			if err := os.RemoveAll(filepath.Join(root, entry.Name())); err != nil {
				r.config.Logger.Warn("cannot remove the templates of a deleted network", "error", err)
			}
		}
	}
}
