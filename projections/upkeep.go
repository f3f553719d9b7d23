package projections

import (
	"context"
	"runtime"

	"spawner/domain"
	"spawner/eventstore"
)

// RefreshSnapshot stores a new snapshot if the log wants one. One replica calls it for all.
func (f *Follower) RefreshSnapshot(ctx context.Context) error {
	saved := f.ReadModels.saved()
	return ifMoved(&f.snapshotted, saved.Position, func() error {
		return f.config.Log.RefreshSnapshot(ctx, saved, func() (domain.Snapshot, eventstore.Mark) {
			// Collect now, or the copy would start a collection and have to help with it while it holds up the follower.
			runtime.GC()
			return f.snapshot()
		})
	})
}

// RefreshIndex makes the newest events searchable. One replica calls it for all.
func (f *Follower) RefreshIndex(ctx context.Context) error {
	return ifMoved(&f.indexed, f.Position(), func() error { return f.config.Log.Index(ctx) })
}

// ifMoved spares the database of an idle network.
func ifMoved(done *domain.Position, now domain.Position, update func() error) error {
	if now == *done {
		return nil
	}
	if err := update(); err != nil {
		return err
	}
	*done = now
	return nil
}
