package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/projections"
)

const (
	archiveSweepInterval = time.Hour
	archiveSweepRetry    = 10 * time.Second
)

// scopePrefix keeps installations apart in a store that they share.
func (r *Replica) scopePrefix() string { return r.config.Installation.Name() + "." }

// scopeOf also keeps a network from what an earlier one of its ID has left.
func (r *Replica) scopeOf(id domain.NetworkID, createdAt time.Time) string {
	return fmt.Sprintf("%s%s.%d", r.scopePrefix(), id, createdAt.UnixMicro())
}

func (n *Network) fillLogArchive(ctx context.Context) {
	n.LogArchive.Fill(ctx, n.Fleet.Feed(), n.findInstance, n.Gateway.reporter(ctx, "log archive"))
}

// findInstance returns a zero instance for one that the log does not know.
func (n *Network) findInstance(ctx context.Context, id domain.InstanceID) (wire.Instance, error) {
	instances := n.Follower.ReadModels.Instances
	instance, err := instances.Find(ctx, string(id))
	if errors.Is(err, projections.ErrNotFound) { // the follower may have yet to hear of it
		if err = n.Follower.AwaitHead(ctx); err == nil {
			instance, err = instances.Find(ctx, string(id))
		}
	}
	if errors.Is(err, projections.ErrNotFound) {
		return wire.Instance{}, nil
	}
	return instance, err
}

// sweepLogArchive deletes old lines, and those of deleted networks. Each replica sweeps again
// once it has stopped serving such a network, so the last one leaves nothing behind.
func (r *Replica) sweepLogArchive(ctx context.Context) {
	for failing := false; ; {
		err := r.config.LogArchive.Sweep(ctx, r.scopePrefix(), r.livingScopes)
		if err != nil && !failing && ctx.Err() == nil {
			r.config.Logger.Warn("cannot delete old lines from the log archive yet", "error", err)
		}
		pause := archiveSweepInterval
		if failing = err != nil; failing {
			pause = archiveSweepRetry
		}
		select {
		case <-ctx.Done():
			return
		case <-r.evicted:
		case <-time.After(pause):
		}
	}
}

func (r *Replica) livingScopes(ctx context.Context) (map[string]bool, error) {
	view, err := r.Member.Refresh(ctx)
	if err != nil || view.Stale {
		return nil, errors.Join(err, ErrCutOff)
	}
	scopes := map[string]bool{}
	for _, network := range view.Networks {
		scopes[r.scopeOf(network.ID, network.CreatedAt)] = true
	}
	return scopes, nil
}
