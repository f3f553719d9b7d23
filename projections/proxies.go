package projections

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

// repeatInterval is how long a transfer may await a player before it is announced again.
const repeatInterval = 2 * time.Second

// Proxies turns the registry's changes, transfers and news for players into the
// stream that every proxy follows. Each message is encoded once, for all of them.
type Proxies struct {
	follower *Follower

	// The follower's lock guards these.
	step    frames
	ordered []*domain.Transfer
	waits   waits
	games   []domain.GroupID // sorted
	gate    gateView

	// recounted says that the number of players may have changed since proxies were told it.
	recounted atomic.Bool

	mu          sync.Mutex
	subscribers map[*Subscription]struct{}
}

func newProxies(f *Follower) *Proxies {
	return &Proxies{follower: f, subscribers: map[*Subscription]struct{}{}}
}

// Subscribe opens a stream with the registry and the pending transfers, which
// every later change follows without gap or overlap.
func (p *Proxies) Subscribe() *Subscription {
	subscription, _ := Read(p.follower, func(state *domain.State) (*Subscription, error) {
		var opening frames
		registry := state.Registry()
		addFrame(&opening, wire.Envelope[wire.Snapshot]{
			ID: envelopeID('S', registry.Revision), Type: wire.RegistrySnapshot, OccurredAt: now(),
			RegistryRevision: registry.Revision,
			Payload: wire.Snapshot{
				Registry: registry, Games: p.listGames(), Gate: p.gate.told, PlayerCount: wire.PlayerCount{Players: state.PlayersOnline()},
			},
		})
		opening.addPending(state, state.Position())
		subscription := newSubscription(p, opening.Bytes())
		p.mu.Lock()
		defer p.mu.Unlock()
		p.subscribers[subscription] = struct{}{}
		return subscription, nil
	})
	return subscription
}

func (p *Proxies) heard() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.subscribers) > 0
}

func (p *Proxies) broadcast(messages []byte) {
	if len(messages) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for subscription := range p.subscribers {
		subscription.add(messages)
	}
}

// reset ends every stream, since its revisions no longer hold. Proxies reconnect.
func (p *Proxies) reset(state *domain.State) {
	p.step.Reset()
	p.ordered, p.waits, p.games = nil, waits{}, nil
	p.noteGames(slices.Collect(state.Groups()))
	p.gate = gateView{told: gateOf(state)}
	p.mu.Lock()
	defer p.mu.Unlock()
	for subscription := range p.subscribers {
		subscription.end(errRestarted)
	}
}

func (p *Proxies) apply(event *domain.Event, changes *domain.Changes) {
	gamesChanged := p.noteGames(changes.Groups)
	if p.gate.apply(event); !p.heard() {
		return
	}
	if gamesChanged {
		addFrame(&p.step, wire.Envelope[wire.Games]{
			ID: envelopeID('G', event.Position), Type: wire.GamesChanged, OccurredAt: event.Time, Payload: p.listGames(),
		})
	}
	switch event.Fact.(type) {
	case *domain.PlayerJoined, *domain.PlayerLeft, *domain.InstanceCounted, *domain.InstanceFailed, *domain.InstanceStopping:
		p.recounted.Store(true)
	}
	p.waits.apply(&p.step, event, changes)
	p.step.addPartyNews(event, changes)
	for _, change := range changes.Registry {
		p.step.addRegistryChange(change, event)
	}
	for _, t := range changes.Transfers {
		if t.Generation == event.Position {
			p.ordered = append(p.ordered, t)
		}
	}
	if _, closed := event.Fact.(*domain.TicketClosed); closed {
		t := changes.Tickets[0]
		addFrame(&p.step, wire.Envelope[wire.ClosedTicket]{
			ID: envelopeID('E', event.Position), Type: wire.TicketClosed, OccurredAt: event.Time,
			Payload: wire.ClosedTicket{Ticket: t.ID, Group: t.Group, Party: t.Party, Players: t.Players, Reason: t.CloseReason},
		})
	}
}

// noteGames reports whether any of the groups has opened or closed its queue.
func (p *Proxies) noteGames(groups []*domain.Group) (changed bool) {
	for _, g := range groups {
		place, listed := slices.BinarySearch(p.games, g.ID)
		switch open := g.Type == domain.Minigame && g.Enabled && !g.Deleted; {
		case open && !listed:
			p.games, changed = slices.Insert(p.games, place, g.ID), true
		case listed && !open:
			p.games, changed = slices.Delete(p.games, place, place+1), true
		}
	}
	return changed
}

func (p *Proxies) listGames() wire.Games {
	return wire.Games{Groups: append([]domain.GroupID{}, p.games...)}
}

// endStep puts transfers last, so that a proxy knows their targets.
func (p *Proxies) endStep(state *domain.State) {
	p.gate.endStep(&p.step, state)
	p.waits.endStep(&p.step, state)
	for _, t := range p.ordered {
		p.step.addTransfer(state, t)
	}
	p.broadcast(p.step.Bytes())
	p.step.Reset()
	p.ordered = p.ordered[:0]
}

// keepRepeating leaves out transfers that are newer than its last round. It also tells of a changed number of players.
func (p *Proxies) keepRepeating(ctx context.Context) {
	var lastRound domain.Position
	for rounds := time.Tick(repeatInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-rounds:
		}
		lastRound, _ = Read(p.follower, func(state *domain.State) (domain.Position, error) {
			if p.heard() {
				var repeats frames
				repeats.addPending(state, lastRound)
				if p.recounted.Swap(false) {
					repeats.addPlayerCount(state)
				}
				p.broadcast(repeats.Bytes())
			}
			return state.Position(), nil
		})
	}
}

// frames is a run of server-sent events.
type frames struct{ bytes.Buffer }

func addFrame[P any](f *frames, envelope wire.Envelope[P]) {
	envelope.SchemaVersion = wire.SchemaVersion
	f.WriteString("data: ")
	_ = json.NewEncoder(f).Encode(&envelope) // no payload holds anything that can fail
	f.WriteByte('\n')
}

func (f *frames) addRegistryChange(change domain.RegistryChange, event *domain.Event) {
	id, at := envelopeID('R', change.Revision), event.Time
	if change.After.Instance == "" {
		_, silent := event.Fact.(*domain.InstanceSilenceChanged)
		_, hung := event.Fact.(*domain.InstanceHung)
		addFrame(f, wire.Envelope[wire.Unregistration]{
			ID: id, Type: wire.ServerUnregistered, OccurredAt: at, RegistryRevision: change.Revision,
			Payload: wire.Unregistration{Instance: change.Before.Instance, Silent: silent || hung},
		})
		return
	}
	kind := wire.ServerUpdated
	if change.Before.Instance == "" {
		kind = wire.ServerRegistered
	}
	addFrame(f, wire.Envelope[domain.Server]{ID: id, Type: kind, OccurredAt: at, RegistryRevision: change.Revision, Payload: change.After})
}

func (f *frames) addPending(state *domain.State, upTo domain.Position) {
	byGeneration := func(a, b *domain.Transfer) int { return cmp.Compare(a.Generation, b.Generation) }
	for _, t := range slices.SortedFunc(state.Transfers(), byGeneration) {
		if t.Generation <= upTo {
			f.addTransfer(state, t)
		}
	}
}

func (f *frames) addTransfer(state *domain.State, t *domain.Transfer) {
	players := t.Awaited()
	if len(players) == 0 {
		return
	}
	transfer := wire.Transfer{
		Command: t.ID, Session: t.Session, Source: t.Source, Instance: t.Target, Endpoint: state.Instance(t.Target).Endpoint,
		Players: players, Generations: make(map[domain.PlayerID]domain.Position, len(players)), ExpiresAt: t.ExpiresAt, Rejoin: t.Rejoin,
	}
	for _, player := range players {
		transfer.Generations[player] = t.Generation
	}
	if t.Evacuation {
		transfer.Reason = domain.DrainSessionCancelled
	}
	addFrame(f, wire.Envelope[wire.Transfer]{
		ID: envelopeID('E', t.Generation), Type: wire.TransferPlayers, OccurredAt: now(), Payload: transfer,
	})
}

// envelopeID has the form of a generated ID, and is the same on every replica.
func envelopeID[N ~int64](series byte, number N) string {
	return fmt.Sprintf("%c%015d", series, number)
}

func now() domain.Time { return domain.TimeOf(time.Now()) }
