package projections

import (
	"context"
	"errors"

	"spawner/domain"
	"spawner/eventstore"
)

const handoverQueue = 512

var errMissedCommit = errors.New("a commit was not handed over")

// Commit is what an owner has just made durable.
type Commit struct {
	// After is the head before it, and Head the one after.
	After, Head eventstore.Mark
	Steps       [][]domain.Event
}

// ExpectHandovers has the follower do without the relay until ctx ends.
func (f *Follower) ExpectHandovers(ctx context.Context) {
	f.handers.Add(1)
	f.requestCatchUp()
	<-ctx.Done()
	f.handers.Add(-1)
	f.requestCatchUp()
}

// HandOver spares a transfer the way through JetStream, and the follower the hashing and decoding of what this very
// process has sealed. The two states then share what a fact holds, which is safe because no apply changes a fact.
// It never blocks: what the follower does not take from here, it reads from the log.
func (f *Follower) HandOver(commit Commit) {
	select {
	case f.handed <- commit:
	default:
	}
}

// takeOver ignores a commit that does not go on from exactly what the follower has, and fails if that is ahead of it.
func (f *Follower) takeOver(commit Commit) error {
	if commit.After != f.chain.Last && commit.Head.Position > f.chain.Last.Position {
		return errMissedCommit
	}
	if commit.After != f.chain.Last || f.mustRestart.Load() {
		return nil
	}
	f.chain.Last = commit.Head
	return f.applyAll(commit.Steps...)
}
