package node

import (
	"context"
	"time"

	"spawner/api"
	"spawner/controller"
	"spawner/domain"
)

const (
	collectionInterval = 10 * time.Minute
	// uploadGrace is how long an upload has, from its first file to the apply that uses it.
	uploadGrace = 24 * time.Hour
)

// collectContent is the owner's duty: it forgets unused variants, and deletes their files from the database and its own store.
func collectContent(network *api.Network) func(context.Context) {
	return recurring(network, "template collection", func(ctx context.Context) error {
		err := network.Layers.Collect(ctx, uploadGrace, func() ([]domain.Checksum, error) {
			return controller.Do(ctx, network.Gateway, domain.Request{Actor: domain.Spawner}, domain.CollectVariants{})
		})
		if err != nil {
			return err
		}
		return network.Layers.Prune(ctx)
	})
}

// pruneStore has a controller's own copies follow the database.
func pruneStore(network *api.Network) func(context.Context) {
	return recurring(network, "template pruning", network.Layers.Prune)
}

func recurring(network *api.Network, task string, run func(context.Context) error) func(context.Context) {
	return func(ctx context.Context) {
		for ticks := time.Tick(collectionInterval); ctx.Err() == nil; {
			network.Gateway.TaskRan(ctx, task, run(ctx))
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	}
}
