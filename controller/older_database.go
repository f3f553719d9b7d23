package controller

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/controller/cluster"
	"spawner/eventstore"
)

// doubtIfAsleep is for a copy of PostgreSQL's files that was put back, as with a virtual machine's snapshot.
// Nothing tells that from a long stop, so owners take the same care after both.
func doubtIfAsleep(ctx context.Context, pool *pgxpool.Pool) error {
	if awake, err := cluster.AnyLease(ctx, pool); err != nil || awake {
		return err
	}
	return eventstore.MarkDoubtful(ctx, pool)
}

// keepRevocations runs on every controller, since any may be the one that outlives the database.
func (r *Replica) keepRevocations(ctx context.Context) {
	var seen []cluster.Network
	_, _ = r.Member.Await(ctx, func(view *cluster.View) bool { // only ctx ends it
		unchanged := slices.EqualFunc(seen, view.Networks, func(a, b cluster.Network) bool { return a.Revision == b.Revision })
		if !unchanged && !view.Stale && r.config.Revocations.Refresh(ctx) == nil { // or else the next view tries again
			seen = view.Networks
		}
		return false
	})
}
