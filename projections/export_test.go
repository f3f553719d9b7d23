package projections

import "context"

// CatchUp lets a test move a follower that does not run.
func (f *Follower) CatchUp(ctx context.Context) error { return f.catchUp(ctx) }

// Count does what [Ladders.KeepCounting] would, for so many rounds at most.
func (l *Ladders) Count(ctx context.Context, rounds int) (err error) {
	for more := true; more && rounds > 0; rounds-- {
		more, err = l.countSome(ctx)
	}
	return err
}
