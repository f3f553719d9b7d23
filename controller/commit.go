package controller

import (
	"context"
	"errors"
	"time"

	"spawner/domain"
	"spawner/eventstore"
	"spawner/projections"
)

const (
	commitTimeout = 5 * time.Second
	// commitPause is under half a game tick.
	commitPause = 20 * time.Millisecond
)

// haste says how soon a step is committed.
type haste bool

const (
	// atOnce is for a caller that waits.
	atOnce haste = true
	// inTime is for reports. They go with the next commit, and cause one only a [commitPause] after the last.
	inTime haste = false
)

// batch is the steps that share one commit.
type batch struct {
	commands int
	steps    [][]domain.Event // none is empty
	orders   []domain.Order
	due      bool // the owner's pause is running for it

	done chan struct{}
	err  error // read only after done
}

func newBatch() *batch { return &batch{done: make(chan struct{})} }

func (b *batch) add(effects domain.Effects) {
	b.commands++
	if len(effects.Events) > 0 {
		b.steps = append(b.steps, effects.Events)
	}
	b.orders = append(b.orders, effects.Orders...)
}

func (b *batch) finish(err error) {
	b.err = err
	close(b.done)
}

// await has nothing to wait for in a nil batch. It needs no context, since every commit has a deadline.
func (b *batch) await() error {
	if b == nil {
		return nil
	}
	<-b.done
	return b.err
}

func (o *Owner) wakeCommitter() {
	select {
	case o.work <- struct{}{}:
	default:
	}
}

// commitFilling sees to it that the filling batch is committed.
func (o *Owner) commitFilling(haste haste) {
	if haste == atOnce {
		o.wakeCommitter()
	} else if !o.filling.due {
		o.filling.due = true
		o.pause.Reset(time.Until(o.lastTaken.Add(commitPause)))
	}
}

func (o *Owner) keepCommitting(ctx context.Context) error {
	defer o.drop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-o.work:
		case <-o.pause.C:
		}
		next, trusted := o.takeBatch()
		switch err := o.commit(next); {
		case err == nil && trusted:
			continue
		case err != nil && !errors.Is(err, eventstore.ErrFenced):
			o.config.Logger.Error("a commit failed or its outcome is unknown; reloading the state", "error", err)
		}
		if err := o.reload(ctx); err != nil {
			return err
		}
	}
}

// takeBatch also says whether the state after that batch can be trusted.
func (o *Owner) takeBatch() (_ *batch, trusted bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pause.Stop()
	o.inFlight, o.filling, o.lastTaken = o.filling, newBatch(), time.Now()
	return o.inFlight, o.decider != nil
}

// commit lets nothing out before the batch is durable.
func (o *Owner) commit(b *batch) error {
	if b.commands == 0 {
		b.finish(nil)
		return nil
	}
	// No caller's context, nor shutdown, may cut a commit short.
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	began, before := time.Now(), o.writer.Head()
	records, err := o.writer.Append(ctx, b.steps...)
	if err != nil {
		o.drop()
		if len(b.steps) > 0 {
			o.failure.Store(&err)
		}
		if len(b.steps) == 0 || errors.Is(err, eventstore.ErrFenced) {
			b.finish(errNotTaken)
		} else {
			b.finish(ErrUnavailable)
		}
		return err
	}
	if len(records) > 0 {
		o.failure.Store(nil)
		o.config.Follower.HandOver(projections.Commit{After: before, Head: o.writer.Head(), Steps: b.steps})
	}
	o.config.Metrics.observeCommit(len(records), time.Since(began))
	head := o.writer.Head()
	o.committed.Store(int64(head.Position))
	o.config.Relay.Publish(records)
	b.finish(nil)
	o.dispatch(b.orders, head)
	return nil
}

// drop gives up the state, and with it every step that is not yet committed.
func (o *Owner) drop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.filling.finish(errNotTaken)
	o.decider, o.filling = nil, newBatch()
}
