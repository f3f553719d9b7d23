package agent

import (
	"context"
	"time"

	"spawner/agent/configurator"
	"spawner/domain"
	"spawner/internal/backoff"
	"spawner/internal/disk"
	"spawner/internal/layers"
)

const (
	// prefetchInterval is well within a canary's soak.
	prefetchInterval = 10 * time.Second
	// prefetchPauseLimit is how long a host waits at most to try again for a variant that it could not get.
	prefetchPauseLimit = 10 * time.Minute
)

// keepPrefetching gets the host ready for each variant that it may be told to start. A start neither needs that nor waits for it.
func (a *Agent) keepPrefetching(ctx context.Context) {
	var seen domain.Checksum
	for pause := prefetchInterval; ctx.Err() == nil; backoff.Sleep(ctx, pause) {
		upcoming, err := a.link.Upcoming(ctx, seen)
		switch {
		case err != nil, upcoming.Digest == seen:
			pause = prefetchInterval
		case a.prefetchAll(ctx, upcoming.Variants):
			seen, pause = upcoming.Digest, prefetchInterval
		default:
			pause = min(2*pause, prefetchPauseLimit)
		}
	}
}

func (a *Agent) prefetchAll(ctx context.Context, variants []domain.Variant) (complete bool) {
	complete = true
	fetch := func(domain.Variant) (bool, error) { return true, disk.CheckRoom(a.dir.Dir, 0, 2*a.headroom) }
	if cache, remote := a.layers.(*layers.Cache); remote { // Beside a controller, the files are on the machine already.
		budget := cache.NewBudget()
		fetch = func(variant domain.Variant) (bool, error) {
			return cache.Prefetch(ctx, variant.Layers, budget, 2*a.headroom)
		}
	}
	for _, variant := range variants {
		fits, err := fetch(variant)
		if fits && err == nil {
			err = a.prepare(ctx, variant)
		}
		if err != nil && ctx.Err() == nil {
			a.log.Info("cannot get ready for a variant ahead of its start", "variant", variant.ID, "error", err)
			complete = false
		}
	}
	return complete
}

func (a *Agent) prepare(ctx context.Context, variant domain.Variant) error {
	variant, _ = configurator.Adjust(variant)
	env, err := a.runtime.Prepare(ctx, variant, HostPort) // which sets up no network
	if err != nil {
		return err
	}
	recipe, err := a.recipeOf(ctx, variant, env)
	if err == nil {
		recipe.Prepare(ctx)
	}
	return err
}
