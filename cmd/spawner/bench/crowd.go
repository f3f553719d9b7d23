package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/google/uuid"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/standin"
	"spawner/domain"
)

// crowd is the players, who move between servers with no sockets.
type crowd struct {
	shape Shape
	// stream follows the proxy stream, once for all proxies, and api makes the requests that are counted.
	stream, api *client.Client
	meter       *meter
	proxies     []*proxy

	mu      sync.Mutex
	servers map[domain.InstanceID]server
	players map[domain.PlayerID]*player
	// idle lists those who are in a hub and not queued, the longest first.
	idle []*player
}

type server struct {
	*standin.Server
	hub bool
}

type player struct {
	id         domain.PlayerID
	name       string
	proxy      *proxy
	leave      func()
	generation domain.Position
	queuedAt   time.Time
}

func (c *crowd) open(s server) (closed func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.servers[s.Instance] = s
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.servers, s.Instance)
	}
}

// logIn spreads all the players over the hubs.
func (c *crowd) logIn() {
	c.mu.Lock()
	defer c.mu.Unlock()
	var hubs []server
	for _, s := range c.servers {
		if s.hub {
			hubs = append(hubs, s)
		}
	}
	for n := 0; n < c.shape.Players && len(hubs) > 0; n++ {
		if n%playersPerProxy == 0 {
			c.proxies = append(c.proxies, newProxy(len(c.proxies)+1, c.api))
		}
		p := &player{id: domain.PlayerID(uuid.New()), name: fmt.Sprint("Player", n+1), proxy: c.proxies[n/playersPerProxy], leave: func() {}}
		c.players[p.id] = p
		c.move(p, hubs[n%len(hubs)])
	}
}

func (c *crowd) move(p *player, to server) {
	p.leave()
	p.proxy.seat(p, to.Instance)
	if p.leave = to.Admit(p.id, func() {}); to.hub {
		c.idle = append(c.idle, p)
	}
}

// follow obeys the proxy stream until ctx ends, and connects again as a proxy would.
func (c *crowd) follow(ctx context.Context) error {
	for {
		for event, err := range c.stream.ProxyEvents(ctx) {
			switch {
			case err != nil && ctx.Err() == nil && !client.Temporary(err):
				return fmt.Errorf("follow the proxy stream: %w", err)
			case event.Type == wire.TransferPlayers:
				c.transfer(event.Transfer, time.Now())
			case event.Type == wire.TicketClosed && event.Ticket.Reason != domain.ClosedGroupDisabled:
				return fmt.Errorf("a party lost its match: %s", event.Ticket.Reason)
			}
		}
		if !pause(ctx, retryPause) {
			return nil
		}
	}
}

// transfer times a match from the last of its enqueues.
func (c *crowd) transfer(t wire.Transfer, heard time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	target, running := c.servers[t.Instance]
	var completed time.Time
	for _, id := range t.Players {
		if p := c.players[id]; running && p.generation < t.Generations[id] {
			p.generation = t.Generations[id]
			c.move(p, target)
			p.proxy.report(p)
			if p.queuedAt.After(completed) {
				completed = p.queuedAt
			}
		}
	}
	if !target.hub && !completed.IsZero() {
		c.meter.time(matchToTransfer, heard.Sub(completed))
	}
}

// keepQueueing sends the players of one match to the queue at each beat, without waiting for
// earlier ones. It leaves out a beat for which too few are idle.
func (c *crowd) keepQueueing(ctx context.Context, seed uint64, fail func(error)) {
	var matches sync.WaitGroup
	defer matches.Wait()
	random, beat := rand.New(rand.NewPCG(seed, 0)), time.Duration(float64(time.Second)/c.shape.Rate)
	for next := time.Now(); pause(ctx, time.Until(next)); next = next.Add(beat) {
		parties := c.gather(random)
		matches.Go(func() {
			for _, party := range parties {
				if err := c.enqueue(ctx, party); err != nil && ctx.Err() == nil {
					fail(fmt.Errorf("enqueue a party: %w", err))
				}
			}
		})
	}
}

// gather cuts each team into parties of random sizes.
func (c *crowd) gather(random *rand.Rand) (parties [][]*player) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) < c.shape.matchSize() {
		return nil
	}
	for range c.shape.Teams {
		for room := c.shape.TeamSize; room > 0; {
			size := 1 + random.IntN(room)
			parties, c.idle, room = append(parties, c.idle[:size]), c.idle[size:], room-size
		}
	}
	return parties
}

func (c *crowd) enqueue(ctx context.Context, party []*player) error {
	request := wire.Enqueue{Group: gameGroup, Party: domain.PartyID(party[0].id.String())}
	c.mu.Lock()
	for _, p := range party {
		p.queuedAt, request.Players = time.Now(), append(request.Players, p.id)
	}
	c.mu.Unlock()
	_, err := c.api.Enqueue(ctx, request)
	return err
}
