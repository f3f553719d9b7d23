package standin

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// Party is simulated players who always queue together, for one group.
type Party struct {
	Group domain.GroupID
	Size  int
}

// Parties divides players into parties whose sizes take turns. The last may be smaller.
func Parties(group domain.GroupID, players int, sizes ...int) (parties []Party) {
	for players > 0 {
		size := min(players, sizes[len(parties)%len(sizes)])
		parties, players = append(parties, Party{group, size}), players-size
	}
	return parties
}

// Crowd is simulated players behind a stand-in proxy, who queue, play and return, again and again.
type Crowd struct {
	// API must have the network's secret.
	API       *client.Client
	Connector Connector
	Parties   []Party
	// Named players log in as a proxy's do, form their parties by invitation, and try again after a refusal.
	Named bool
	// Rest is the longest that a party idles before it queues.
	Rest time.Duration
	// Watch, if set, is given each reading of a ticket. Parties call it at the same time.
	Watch func(domain.TicketStatus)
}

// Run plays until ctx ends, and then takes every player off the network. It
// waits for an absent controller, and fails if a party without names is refused.
func (c Crowd) Run(ctx context.Context) error {
	p := &proxy{api: c.API, connector: c.Connector, servers: map[domain.InstanceID]domain.Server{}, players: map[domain.PlayerID]*player{}}
	tasks, playing := errgroup.WithContext(ctx)
	parties := make([]party, len(c.Parties))
	for n, plan := range c.Parties {
		parties[n] = party{Crowd: c, proxy: p, request: wire.Enqueue{Group: plan.Group}}
		for range plan.Size {
			member := &player{id: domain.PlayerID(uuid.New()), moved: make(chan struct{}, 1)}
			if c.Named {
				member.name = playerName(len(p.players))
			}
			p.players[member.id] = member
			parties[n].members = append(parties[n].members, member)
			parties[n].request.Players = append(parties[n].request.Players, member.id)
		}
		parties[n].request.Party = domain.PartyID("simulated-" + parties[n].members[0].id.String())
	}
	tasks.Go(func() error { return p.follow(playing) })
	for _, party := range parties {
		tasks.Go(func() error { return party.keepPlaying(playing) })
	}
	err := tasks.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return err
}

type party struct {
	Crowd
	proxy   *proxy
	members []*player
	request wire.Enqueue
}

func (p party) keepPlaying(ctx context.Context) error {
	// The members disconnect last, or an enqueue under way could leave a ticket behind.
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	var members sync.WaitGroup
	defer members.Wait()
	defer disconnect()
	for _, member := range p.members {
		members.Go(func() { p.proxy.serve(connected, member) })
	}
	for formed := !p.Named; pause(ctx, rand.N(p.Rest+1)); {
		if formed = formed || p.form(ctx); !formed {
			continue
		}
		entry, err := p.enqueue(ctx)
		if err == nil {
			p.awaitClosing(ctx, entry.Ticket)
			p.returnToHub(ctx)
		} else if !client.Temporary(err) && !p.Named {
			return fmt.Errorf("queue a party of %d: %w", len(p.members), err)
		}
	}
	return nil
}

// form has the leader invite those who have yet to join, and reports whether all have. They must be online first.
func (p party) form(ctx context.Context) bool {
	leader := p.members[0]
	for _, guest := range p.members[1:] {
		if !guest.joined {
			if p.API.InviteToParty(ctx, leader.id, guest.name) != nil || p.API.JoinParty(ctx, guest.id) != nil {
				return false
			}
			guest.joined = true
		}
	}
	return true
}

// enqueue is not cut short at once, so that its outcome is known.
func (p party) enqueue(ctx context.Context) (domain.Entry, error) {
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	request := p.request
	if p.Named {
		request.Players = request.Players[:1] // the leader brings the party
	}
	return p.API.Enqueue(finishing, request)
}

func (p party) awaitClosing(ctx context.Context, id domain.TicketID) {
	for {
		ticket, err := p.API.Ticket(ctx, id)
		if err == nil && p.Watch != nil {
			p.Watch(ticket)
		}
		if client.HasCode(err, wire.CodeNotFound) || ticket.State == domain.TicketStateLeft || !pause(ctx, retryPause) {
			return
		}
	}
}

// returnToHub gives the game time to send the party to a hub, and then asks, as a player would with /hub.
func (p party) returnToHub(ctx context.Context) {
	for _, member := range p.members {
		for p.proxy.whereIs(member).GroupType == domain.Minigame && pause(ctx, retryPause) {
			if game := p.proxy.whereIs(member); game.GroupType == domain.Minigame {
				if sent, _ := p.API.SendToHub(ctx, game.Instance, p.request.Players); !slices.Contains(sent.Accepted, member.id) {
					p.proxy.withdraw(member, game.Instance)
				}
			}
		}
	}
}
