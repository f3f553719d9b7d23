// Package node wires Spawner's parts into the processes that operators run.
package node

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
)

// node is the parts of one process: what runs in it, and what to undo at its end.
type node struct {
	logger  *slog.Logger
	ctx     context.Context // ends when the process should, or when a part fails
	cancel  context.CancelCauseFunc
	closers []func()
}

// run starts parts with start, and returns once they have all ended, in reverse order.
func run(ctx context.Context, logger *slog.Logger, start func(*node) error) error {
	n := &node{logger: logger}
	n.ctx, n.cancel = context.WithCancelCause(ctx)
	if err := start(n); err != nil {
		n.cancel(err)
	}
	<-n.ctx.Done()
	for _, closer := range slices.Backward(n.closers) {
		closer()
	}
	if cause := context.Cause(n.ctx); !errors.Is(cause, context.Cause(ctx)) {
		return cause
	}
	return nil
}

func (n *node) atEnd(closer func()) { n.closers = append(n.closers, closer) }

// background runs a part until the parts started after it have ended, since they may need it.
func (n *node) background(part func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(n.ctx))
	var running sync.WaitGroup
	running.Go(func() {
		if err := part(ctx); err != nil {
			n.cancel(err)
		}
	})
	n.atEnd(func() {
		cancel()
		running.Wait()
	})
}
