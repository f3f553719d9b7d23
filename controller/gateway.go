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

	"spawner/domain"
)

const (
	// patience carries a command over a takeover, so that its caller notices nothing.
	patience   = 3 * time.Second
	retryPause = 20 * time.Millisecond
)

// Route says where a network's commands go while this replica does not own it.
type Route struct {
	// Name and URL are those of the owner, or empty while it has none that lives.
	Name, URL string
	// Stranded says that the database is away, so that no owner is worth waiting for.
	Stranded bool
}

// Gateway takes a network's commands on any replica, and gets them to its owner.
type Gateway struct {
	network domain.NetworkID
	peers   *Peers
	// acknowledged learns a position at or after each write that a caller is told of.
	acknowledged func(domain.Position)
	logger       *slog.Logger
	taskErrors   sync.Map // by task, to log each only once

	changing  sync.Mutex
	direction atomic.Pointer[direction]
}

type direction struct {
	Route
	local *Owner
	// current ends when there is a newer direction.
	current   context.Context
	supersede context.CancelFunc
}

// NewGateway returns a gateway that knows of no owner yet.
func NewGateway(network domain.NetworkID, peers *Peers, acknowledged func(domain.Position), logger *slog.Logger) *Gateway {
	g := &Gateway{network: network, peers: peers, acknowledged: acknowledged, logger: logger}
	g.direction.Store(newDirection(Route{}, nil))
	return g
}

func newDirection(route Route, local *Owner) *direction {
	d := &direction{Route: route, local: local}
	d.current, d.supersede = context.WithCancel(context.Background())
	return d
}

func (g *Gateway) redirect(change func(route *Route, local **Owner)) {
	g.changing.Lock()
	defer g.changing.Unlock()
	old := g.direction.Load()
	route, local := old.Route, old.local
	if change(&route, &local); route != old.Route || local != old.local {
		g.direction.Store(newDirection(route, local))
		old.supersede()
	}
}

// Direct says where commands go from now on.
func (g *Gateway) Direct(to Route) { g.redirect(func(route *Route, _ **Owner) { *route = to }) }

// Own takes the network over from whoever has it, calls claimed, and decides for it
// until ctx ends (nil) or another controller has taken it in turn.
func (g *Gateway) Own(ctx context.Context, config Config, claimed func()) error {
	owner, err := takeOver(ctx, config)
	if err != nil {
		return err
	}
	owner.taskRan = g.TaskRan
	g.redirect(func(_ *Route, local **Owner) { *local = owner })
	defer g.redirect(func(_ *Route, local **Owner) { *local = nil })
	claimed()
	return owner.run(ctx)
}

// Owns reports whether this replica believes itself the owner.
func (g *Gateway) Owns() bool { return g.direction.Load().local != nil }

// Ready reports whether commands have somewhere to go.
func (g *Gateway) Ready() bool {
	d := g.direction.Load()
	if d.local != nil {
		return !d.Stranded && d.local.ready()
	}
	return !d.Stranded && d.URL != ""
}

// TaskRan takes the outcome of one run of a recurring task. Beside the owner, one that
// keeps failing becomes an incident, so its error must hold no secret.
func (g *Gateway) TaskRan(ctx context.Context, task string, err error) {
	outcome := domain.TaskRan{Task: task}
	if ctx.Err() != nil {
		return
	} else if err != nil {
		outcome.Error = err.Error()
	}
	if last, _ := g.taskErrors.Swap(task, outcome.Error); err != nil && last != outcome.Error {
		g.logger.Warn("a task failed", "task", task, "error", err)
	}
	if local := g.direction.Load().local; local != nil {
		tell(local, domain.Spawner, outcome)
	}
}

// Do has a command decided, and returns once all that its answer rests on is durable.
func Do[R any](ctx context.Context, g *Gateway, request domain.Request, command domain.Command[R]) (result R, err error) {
	var giveUp time.Time
	for {
		d := g.direction.Load()
		if d.local != nil {
			result, err = decide(ctx, d.local, request, command)
			if !errors.Is(err, ErrUnavailable) {
				g.acknowledged(d.local.position())
				return result, err
			}
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(patience)
		}
		switch {
		case d.local != nil:
		case d.Stranded || d.URL == "":
			err = errNotTaken
		default:
			// Only an ID lets a forwarded command be sent again.
			request.ID = cmp.Or(request.ID, domain.RequestID(rand.Text()))
			if result, err = forward(ctx, g, d, giveUp, request, command); !errors.Is(err, ErrUnavailable) {
				return result, err
			}
		}
		doubtful := !errors.Is(err, errNotTaken)
		request.Retry = request.Retry || doubtful
		switch {
		case d.Stranded:
			return result, fmt.Errorf("%w: the database is away", ErrUnavailable)
		case doubtful && request.ID == "", time.Now().After(giveUp):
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
