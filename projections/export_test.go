package projections

import "context"

// CatchUp lets a test move a follower that does not run.
func (f *Follower) CatchUp(ctx context.Context) error { return f.catchUp(ctx) }
