package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"spawner/controller/fair"
	"spawner/domain"
	"spawner/projections"
)

const (
	// patience carries a command over a takeover, so that its caller notices nothing.
	patience   = 5 * time.Second
	retryPause = 20 * time.Millisecond
)

// remoteOwner says where a network's commands go while this replica does not own it.
type remoteOwner struct {
	// name and url are empty while the network has no living owner.
	name, url string
	// databaseAway says that no owner is worth waiting for.
	databaseAway bool
}

// Gateway takes a network's commands on any replica, and gets them to its owner.
type Gateway struct {
	network domain.NetworkID
	peers   *Peers
	// follower is told of each acknowledged write, so that the caller's next read sees it.
	follower   *projections.Follower
	logger     *slog.Logger
	taskErrors sync.Map // by task, to log each only once
	// Share is what the network may take of this controller.
	Share fair.Share

	changing  sync.Mutex
	direction atomic.Pointer[direction]
}

// direction is where commands go: to the local owner if there is one.
type direction struct {
	remoteOwner
	local *Owner
	// current ends when there is a newer direction.
	current   context.Context
	supersede context.CancelFunc
}

// newGateway returns a gateway that knows of no owner yet.
func newGateway(network domain.NetworkID, peers *Peers, follower *projections.Follower, logger *slog.Logger) *Gateway {
	g := &Gateway{network: network, peers: peers, follower: follower, logger: logger}
	g.direction.Store(newDirection(remoteOwner{}, nil))
	return g
}

func newDirection(remote remoteOwner, local *Owner) *direction {
	d := &direction{remoteOwner: remote, local: local}
	d.current, d.supersede = context.WithCancel(context.Background())
	return d
}

func (g *Gateway) redirect(change func(remote *remoteOwner, local **Owner)) {
	g.changing.Lock()
	defer g.changing.Unlock()
	old := g.direction.Load()
	remote, local := old.remoteOwner, old.local
	if change(&remote, &local); remote != old.remoteOwner || local != old.local {
		g.direction.Store(newDirection(remote, local))
		old.supersede()
	}
}

// pointAt says where commands go from now on.
func (g *Gateway) pointAt(to remoteOwner) {
	g.redirect(func(remote *remoteOwner, _ **Owner) { *remote = to })
}

// own takes the network over from whoever has it, calls claimed, and decides for it
// until ctx ends (nil) or another controller has taken it in turn.
func (g *Gateway) own(ctx context.Context, config ownerConfig, claimed func()) error {
	owner, err := takeOver(ctx, g, config)
	if err != nil {
		return err
	}
	g.redirect(func(_ *remoteOwner, local **Owner) { *local = owner })
	defer g.redirect(func(_ *remoteOwner, local **Owner) { *local = nil })
	claimed()
	return owner.run(ctx)
}

// Owns reports whether this replica believes itself the owner.
func (g *Gateway) Owns() bool { return g.direction.Load().local != nil }

// Ready reports whether commands have somewhere to go.
func (g *Gateway) Ready() bool {
	d := g.direction.Load()
	if d.local != nil {
		return !d.databaseAway && d.local.ready()
	}
	return !d.databaseAway && d.url != ""
}

// Do has a command decided, and returns once all that its answer rests on is durable.
func Do[R any](ctx context.Context, g *Gateway, request domain.Request, command domain.Command[R]) (result R, err error) {
	var giveUp time.Time
	for began, age := time.Now(), request.Age; ; request.Age = age + domain.Duration(time.Since(began).Truncate(time.Millisecond)) {
		d := g.direction.Load()
		if d.local != nil {
			result, err = decide(d.local, request, command)
			if !errors.Is(err, ErrUnavailable) {
				g.follower.Expect(d.local.position())
				return result, err
			}
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(patience)
		}
		switch {
		case d.local != nil:
		case d.databaseAway || d.url == "":
			err = errNotTaken
		default:
			// Only an ID lets a forwarded command be sent again.
			request.ID = cmp.Or(request.ID, domain.RequestID(rand.Text()))
			if result, err = forward(ctx, g, d, giveUp, request, command); !errors.Is(err, ErrUnavailable) {
				return result, err
			}
		}
		mayHaveRun := !errors.Is(err, errNotTaken)
		request.Retry = request.Retry || mayHaveRun
		switch {
		case d.databaseAway:
			return result, fmt.Errorf("%w: the database is away", ErrUnavailable)
		case mayHaveRun && request.ID == "", time.Now().After(giveUp):
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-d.current.Done():
		case <-time.After(retryPause):
		}
	}
}
