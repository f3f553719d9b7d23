// Package backoff paces the attempts at something that keeps failing.
package backoff

import (
	"context"
	"time"
)

// Pauses is a series of pauses, each twice as long as the one before, up to a limit.
type Pauses struct {
	first, limit, next time.Duration
}

// Between returns pauses that grow from first to limit.
func Between(first, limit time.Duration) *Pauses {
	return &Pauses{first: first, limit: limit, next: first}
}

// Next returns the next pause, for a caller that does its own waiting.
func (p *Pauses) Next() time.Duration {
	pause := p.next
	p.next = min(2*pause, p.limit)
	return pause
}

// Reset begins the series again, as after a success.
func (p *Pauses) Reset() { p.next = p.first }

// Wait sleeps for the next pause. It returns false if ctx has ended.
func (p *Pauses) Wait(ctx context.Context) bool { return Sleep(ctx, p.Next()) }

// Sleep waits for the duration. It returns false, early, if ctx has ended.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err() == nil
}
