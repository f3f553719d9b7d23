package agent

import (
	"context"
	"log/slog"
	"time"

	"spawner/internal/backoff"
)

// signal wakes one goroutine. Raising it never blocks, and repeats merge.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

const (
	firstRetryDelay = 100 * time.Millisecond
	retryDelayLimit = 5 * time.Second
)

// retry calls attempt with growing delays until it succeeds, fails with an error that is not transient, or ctx ends.
func retry(ctx context.Context, log *slog.Logger, transient func(error) bool, attempt func() error) error {
	var logged string
	for pauses := backoff.Between(firstRetryDelay, retryDelayLimit); ; {
		err := attempt()
		if err == nil || ctx.Err() != nil || !transient(err) {
			return err
		}
		if err.Error() != logged {
			logged = err.Error()
			log.Warn("will try again", "error", err)
		}
		if !pauses.Wait(ctx) {
			return ctx.Err()
		}
	}
}

func always(error) bool { return true }
