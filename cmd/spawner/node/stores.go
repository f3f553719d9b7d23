package node

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"spawner/api"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/projections"
)

const (
	archiveSweepInterval = time.Hour
	archiveSweepRetry    = 10 * time.Second
)

// scopePrefix keeps installations apart in a store that they share.
func (c *controllerNode) scopePrefix() string {
	digest := sha256.Sum256([]byte(c.installation.Identity.Pin()))
	return fmt.Sprintf("%x.", digest[:6])
}

// scopeOf also keeps a network from what an earlier one of its ID has left.
func (c *controllerNode) scopeOf(id domain.NetworkID, createdAt time.Time) string {
	return fmt.Sprintf("%s%s.%d", c.scopePrefix(), id, createdAt.UnixMicro())
}

func fillArchive(network *api.Network) func(context.Context) {
	identify := func(ctx context.Context, id domain.InstanceID) (wire.Instance, error) {
		instance, err := network.Follower.ReadModels.Instances.Find(ctx, string(id))
		if errors.Is(err, projections.ErrNotFound) { // the follower may have yet to hear of it
			if err = network.Follower.AwaitHead(ctx); err == nil {
				instance, err = network.Follower.ReadModels.Instances.Find(ctx, string(id))
			}
		}
		if errors.Is(err, projections.ErrNotFound) {
			return wire.Instance{}, nil
		}
		return instance, err
	}
	return func(ctx context.Context) {
		network.LogArchive.Fill(ctx, network.Fleet.Feed(), identify, func(err error) { network.Gateway.TaskRan(ctx, "log archive", err) })
	}
}

// keepSweepingArchive runs on every replica, and again after each has stopped serving a deleted network, so the last leaves nothing behind.
func (r *replica) keepSweepingArchive(ctx context.Context) error {
	for failing := false; ; {
		err := r.config.LogArchive.Sweep(ctx, r.scopePrefix(), r.livingScopes)
		if err != nil && !failing && ctx.Err() == nil {
			r.logger.Warn("cannot delete old lines from the log archive yet", "error", err)
		}
		pause := archiveSweepInterval
		if failing = err != nil; failing {
			pause = archiveSweepRetry
		}
		select {
		case <-ctx.Done():
			return nil
		case <-r.evicted:
		case <-time.After(pause):
		}
	}
}

func (r *replica) livingScopes(ctx context.Context) (map[string]bool, error) {
	view, err := r.member.Refresh(ctx)
	if err != nil || view.Stale {
		return nil, errors.Join(err, api.ErrCutOff)
	}
	scopes := map[string]bool{}
	for _, network := range view.Networks {
		scopes[r.scopeOf(network.ID, network.CreatedAt)] = true
	}
	return scopes, nil
}
