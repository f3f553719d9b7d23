package controller

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"spawner/controller/cluster"
	"spawner/domain"
	"spawner/internal/backoff"
)

// tenant keeps one network served on this replica, and loads it again after a failure.
type tenant struct {
	replica   *Replica
	id        domain.NetworkID
	createdAt time.Time
	logger    *slog.Logger
	stop      func()

	loaded  atomic.Pointer[Network]
	failure atomic.Pointer[error]
}

func (r *Replica) startTenant(ctx context.Context, placed cluster.Network) *tenant {
	t := &tenant{replica: r, id: placed.ID, createdAt: placed.CreatedAt, logger: r.config.Logger.With("network", placed.ID)}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { t.keepServing(ctx) })
	t.stop = func() { cancel(); running.Wait() }
	return t
}

func (t *tenant) status() (status cluster.NetworkStatus) {
	if network := t.loaded.Load(); network != nil {
		status.HostsHeard, status.Position = network.hostCounter.Hosts(), network.Follower.Position()
		status.Instances = network.Follower.PlacedInstances()
	}
	return status
}

// keepServing never gives up, so that an unreadable log halts only its own network.
func (t *tenant) keepServing(ctx context.Context) {
	for pauses := backoff.Between(250*time.Millisecond, 5*time.Second); ctx.Err() == nil; pauses.Wait(ctx) {
		err := t.serveOnce(ctx)
		if ctx.Err() != nil {
			return
		}
		if last := t.failure.Swap(&err); last == nil || (*last).Error() != err.Error() {
			t.logger.Error("cannot serve the network; trying again", "error", err)
		}
		t.replica.Member.Announce()
	}
}

func (t *tenant) serveOnce(ctx context.Context) error {
	parts, ctx := errgroup.WithContext(ctx)
	network, err := t.load(ctx)
	if err != nil {
		return err
	}
	defer network.hostCounter.Close()
	t.failure.Store(nil)
	t.loaded.Store(network)
	defer t.loaded.Store(nil)
	t.replica.Member.Announce()
	network.start(parts)
	return parts.Wait()
}

func (t *tenant) layersDir() string {
	return filepath.Join(t.replica.config.LayersDir, directoryName(t.id, t.createdAt))
}

func (t *tenant) archiveDir() string {
	return filepath.Join(t.replica.config.ArchiveDir, directoryName(t.id, t.createdAt))
}

func (t *tenant) scope() string { return t.replica.scopeOf(t.id, t.createdAt) }

// directoryName keeps a network from the files of an earlier one that had its ID.
func directoryName(id domain.NetworkID, createdAt time.Time) string {
	if id == domain.DefaultNetwork {
		return string(id)
	}
	return fmt.Sprintf("%s.%d", id, createdAt.UnixMicro())
}
