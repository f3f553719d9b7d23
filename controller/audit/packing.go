package audit

import (
	"context"
	"time"

	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/backoff"
	"spawner/projections"
)

// DefaultPackAfter is the age at which history is packed.
const DefaultPackAfter = time.Hour

// Pack compresses the history from before a time, and loses none of it. It rests for as long as it works,
// so that a long backlog leaves room for the requests that players wait for.
func (m *Maintenance) Pack(ctx context.Context, before domain.Time) error {
	packEnded := func(ctx context.Context, span eventstore.Span) error {
		return projections.PackEnded(ctx, m.pool, m.network, span)
	}
	for {
		began := time.Now()
		packed, err := m.log.PackNext(ctx, before, packEnded)
		if err != nil {
			return err
		} else if !packed {
			return m.log.IndexVolumes(ctx)
		}
		backoff.Sleep(ctx, time.Since(began)) // the next round notices an ended context
	}
}
