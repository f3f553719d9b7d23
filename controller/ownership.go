package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	"spawner/controller/cluster"
	"spawner/eventstore"
	"spawner/internal/backoff"
)

// ownWhenAssigned points the gateway at the owner, and makes this replica the owner whenever the leader says so.
func (n *Network) ownWhenAssigned(ctx context.Context) error {
	member := n.replica.Member
	assigned := func(placed cluster.Network, stale bool) bool { return placed.Assigned == member.ID() && !stale }
	for {
		// A view from before a freeze, or before the last term ended, could depose the rightful owner.
		if _, err := member.Refresh(ctx); err != nil || !n.trackOwnerUntil(ctx, assigned) {
			return nil //nolint:nilerr // ctx has ended
		}
		if err := n.serveTerm(ctx); err != nil {
			return err
		}
	}
}

// serveTerm owns the network until it goes to another controller. Only an unreadable log is an error.
func (n *Network) serveTerm(ctx context.Context) error {
	member := n.replica.Member
	term, end := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		defer end()
		// An owner that is told to hand over serves on until its successor has claimed the log.
		n.trackOwnerUntil(term, func(placed cluster.Network, _ bool) bool {
			return placed.Assigned != member.ID() && placed.Owner != member.ID()
		})
	})
	err := n.Gateway.own(term, n.owner, func() {
		n.logger.Info("this controller owns the network")
		member.Announce()
	})
	ended := term.Err() != nil
	end()
	watcher.Wait()
	switch {
	case errors.Is(err, eventstore.ErrUnreadable):
		return err
	case ctx.Err() != nil:
	case ended || errors.Is(err, eventstore.ErrDeposed):
		n.logger.Info("the network has gone to another controller")
	default:
		n.logger.Warn("cannot own the network yet", "error", err)
		backoff.Sleep(ctx, 250*time.Millisecond)
	}
	return nil
}

// trackOwnerUntil tells the gateway where the owner is, until the condition holds (true) or ctx ends.
func (n *Network) trackOwnerUntil(ctx context.Context, condition func(_ cluster.Network, stale bool) bool) bool {
	member := n.replica.Member
	_, err := member.Await(ctx, func(view *cluster.View) bool {
		placed, _ := view.Network(n.ID)
		remote := remoteOwner{databaseAway: view.Stale}
		if owner, living := view.Controller(placed.Owner); living && !owner.Silent && owner.ID != member.ID() {
			remote.name, remote.url = owner.Name, owner.PeerURL
		}
		n.Gateway.pointAt(remote)
		return condition(placed, view.Stale)
	})
	return err == nil
}
