package redisfeed

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// cacheTimeout is all that a Redis that hangs can add to a request.
	cacheTimeout = 250 * time.Millisecond
	// cacheCooldown is how long requests do without the cache after it has failed.
	cacheCooldown = 5 * time.Second
)

// Cache holds values that replicas share. Whatever goes wrong counts as a miss.
type Cache struct {
	target *Target
	prefix string
}

// Cache returns the part of Redis that belongs to one scope.
func (t *Target) Cache(scope string) Cache { return Cache{t, "spawner:" + scope + ":"} }

// Get returns nil for a miss.
func (c Cache) Get(ctx context.Context, key string) (value []byte) {
	c.target.tryCache(ctx, func(ctx context.Context) error {
		stored, err := c.target.client.Get(ctx, c.prefix+key).Bytes()
		if err == nil {
			value = stored
		}
		return err
	})
	return value
}

// Set keeps a value for a while.
func (c Cache) Set(ctx context.Context, key string, value []byte, lifetime time.Duration) {
	c.target.tryCache(ctx, func(ctx context.Context) error { return c.target.client.Set(ctx, c.prefix+key, value, lifetime).Err() })
}

func (t *Target) tryCache(ctx context.Context, ask func(context.Context) error) {
	if failed := t.cacheFailedAt.Load(); failed != nil && time.Since(*failed) < cacheCooldown {
		return
	}
	asking, cancel := context.WithTimeout(ctx, cacheTimeout)
	defer cancel()
	if err := ask(asking); err != nil && !errors.Is(err, redis.Nil) && ctx.Err() == nil {
		t.cacheFailedAt.Store(new(time.Now()))
	}
}
