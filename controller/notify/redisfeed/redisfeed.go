// Package redisfeed copies the proxy stream to Redis or Valkey, for proxies that
// listen there, and caches values there. Nothing of Spawner's own depends on it.
package redisfeed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/projections"
)

const (
	connections = 8
	retryPause  = time.Second
	// probeInterval is how soon a quiet network notices that Redis is away.
	probeInterval = 10 * time.Second
)

func init() { logging.Disable() } // failures are reported once, by the caller

// Target is a Redis server, with the one client that all networks share.
type Target struct {
	client        *redis.Client
	cacheFailedAt atomic.Pointer[time.Time]
}

// ParseTarget reads a URL. Its error never repeats it, since it may hold a password.
func ParseTarget(url string) (*Target, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		return nil, errors.New("must look like redis://[user:password@]host:6379, rediss://… for TLS, or unix:///path")
	}
	options.MaxRetries, options.DialerRetries, options.PoolSize, options.ContextTimeoutEnabled = -1, 1, connections, true
	return &Target{client: redis.NewClient(options)}, nil
}

// Close ends the connections.
func (t *Target) Close() { _ = t.client.Close() }

// Channels returns where a network's envelopes go. Redis shares its channels
// among all its databases, so the names alone keep networks apart.
func Channels(network domain.NetworkID) (registry, transfers string) {
	prefix := "minecraft:proxy:"
	if network != domain.DefaultNetwork {
		prefix = string(network) + ":" + prefix
	}
	return prefix + "registry", prefix + "transfers"
}

// Run publishes until ctx ends, and reports each failure and each recovery. What
// happens while Redis is away is not sent later: the transfers that still matter
// repeat, and a listener reloads the registry when it reconnects or sees a gap.
func (t *Target) Run(ctx context.Context, network domain.NetworkID, stream *projections.Proxies, report func(error)) {
	// A Redis that forbids a channel still answers pings, so after its refusal only an envelope proves a recovery.
	for refused := false; ; {
		working := false
		err := t.publish(ctx, network, stream, func(published bool) {
			if !working && (published || !refused) {
				working = true
				report(nil)
			}
		})
		if ctx.Err() != nil {
			return
		}
		refused = redis.HasErrorPrefix(err, "NOPERM")
		report(fmt.Errorf("publish to Redis at %s: %w", t.client.Options().Addr, err))
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryPause):
		}
	}
}

func (t *Target) publish(ctx context.Context, network domain.NetworkID, stream *projections.Proxies, answered func(published bool)) error {
	subscription := stream.Subscribe()
	defer subscription.Close()

	for probes := time.Tick(probeInterval); ; {
		batch := t.client.Pipeline()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-probes:
		case <-subscription.Ready():
			messages, err := subscription.Take()
			if err != nil {
				return err
			}
			for line := range bytes.Lines(messages) {
				if envelope, isData := bytes.CutPrefix(bytes.TrimSpace(line), []byte("data: ")); isData {
					if channel := channelOf(network, envelope); channel != "" {
						batch.Publish(ctx, channel, envelope)
					}
				}
			}
		}
		published := batch.Len() > 0
		if !published {
			batch.Ping(ctx)
		}
		if err := send(ctx, batch); err != nil {
			return err
		}
		answered(published)
	}
}

// send does not wait once ctx has ended, since a Redis that hangs must not hold up a handover.
func send(ctx context.Context, batch redis.Pipeliner) error {
	sent := make(chan error, 1)
	go func() {
		_, err := batch.Exec(ctx)
		sent <- err
	}()
	select {
	case err := <-sent:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// channelOf is empty for the envelopes that listeners on Redis do not know.
func channelOf(network domain.NetworkID, envelope []byte) string {
	var header struct{ Type wire.EnvelopeType }
	_ = json.Unmarshal(envelope, &header) // this process has just encoded it
	switch registry, transfers := Channels(network); header.Type {
	case wire.ServerRegistered, wire.ServerUpdated, wire.ServerUnregistered:
		return registry
	case wire.TransferPlayers:
		return transfers
	default:
		return ""
	}
}
