package domain

import (
	"cmp"
	"math"
	"slices"

	"spawner/domain/teams"
)

// matchmake serves sessions that wait for a server, then fills open sessions,
// then forms new ones. When the step has seated its window of tickets, the rest
// waits for the next, so that other commands get their turn.
func (s *step) matchmake(g *Group) (finished bool) {
	for s.seated < g.Matchmaking.CandidateWindow {
		if !s.serveWaiting(g) && !s.backfill(g) && !s.formSession(g) {
			return true
		}
	}
	s.wakeAt(s.now)
	return false
}

func (s *step) serveWaiting(g *Group) bool {
	var ready *Instance
	if g.pool.ready.len() > 0 {
		if session := g.queue.waiting.firstWhere(func(session *Session) bool {
			ready = firstOf(&g.pool.ready, session.Variants)
			return ready != nil
		}); session != nil {
			s.release(session)
			s.emit(&InstanceReserved{Instance: ready.ID, Session: session.ID})
			s.dispatch(g, session)
			s.seated += len(session.Tickets)
			return true
		}
	}
	if g.queue.unserved.len() == 0 || !s.canGetServer(g, nil) {
		return false
	}
	s.makeWayFor(g, g.queue.unserved.first().Variants)
	session := g.queue.unserved.firstWhere(func(session *Session) bool { return s.canGetServer(g, session.Variants) })
	if session != nil {
		s.reserve(g, session)
		s.seated += len(session.Tickets)
	}
	return session != nil
}

func (s *step) formSession(g *Group) bool {
	if g.missingPlayers() > 0 || s.unmatchable[g.ID] == g.queue.grewAt || !s.canGetServer(g, nil) {
		return false
	}
	tickets := s.nextServableMatch(g)
	if tickets == nil {
		return false
	}
	formed := &SessionFormed{
		Session: newID[SessionID](s), Group: g.ID, Rules: g.Matchmaking.Rules, Tickets: make([]TicketID, len(tickets)),
		Rated: g.Matchmaking.Ranked(), Pairing: g.pairingOf(tickets, s.now),
	}
	for n, t := range tickets {
		formed.Tickets[n] = t.ID
	}
	s.emit(formed)
	s.reserve(g, s.sessions[formed.Session])
	s.dispatch(g, s.sessions[formed.Session])
	s.seated += len(tickets)
	return true
}

func (s *step) nextServableMatch(g *Group) []*Ticket {
	if g.Matchmaking.Ranked() {
		return s.nextRatedMatch(g)
	}
	matcher := s.matcher(g.Matchmaking.Rules)
	tickets := g.nextMatch(matcher, s.now)
	if tickets == nil {
		s.unmatchable[g.ID] = g.queue.grewAt
	} else if variants := acceptedBy(tickets); variants != nil && !s.canGetServer(g, variants) {
		s.makeWayFor(g, variants)
		return g.bestMatchOn(s.servable(g), matcher)
	}
	return tickets
}

func (g *Group) missingPlayers() int { return g.Matchmaking.MinimumPlayers - g.queue.players }

// nextMatch returns the tickets of the best dispatchable set, or nil. Of a ranked queue it tries only those first in line.
func (g *Group) nextMatch(matcher *teams.Matcher, now Time) []*Ticket {
	switch {
	case g.Matchmaking.Ranked():
		return new(neighbourhood).lookForOldest(g, math.MaxInt64, g.contested(nil), matcher, now)
	case g.queue.choosy > 0:
		return g.bestMatchOn(g.contested(nil), matcher)
	default:
		return selectAmong(g.candidates(g.Matchmaking.MaximumPlayers), matcher)
	}
}

// selectAmong takes candidates oldest first, and overwrites them.
func selectAmong(candidates []*Ticket, matcher *teams.Matcher) []*Ticket {
	sizes := make([]int, len(candidates))
	for n, t := range candidates {
		sizes[n] = len(t.Players)
	}
	selected := matcher.Select(sizes)
	if selected == nil {
		return nil
	}
	for n, index := range selected {
		candidates[n] = candidates[index]
	}
	return candidates[:len(selected)]
}

// candidates returns, oldest first, as many tickets of each size as fit in so many places.
func (g *Group) candidates(places int) []*Ticket {
	candidates := make([]*Ticket, 0, min(g.queue.tickets, 2*places))
	for size := 1; size < len(g.queue.bySize); size++ {
		candidates = appendOldest(candidates, &g.queue.bySize[size], places/size)
	}
	slices.SortFunc(candidates, byPlace)
	return candidates
}

// heads returns the oldest ticket of each size, oldest first.
func (g *Group) heads() (heads []*Ticket) {
	for size := range g.queue.bySize {
		heads = appendOldest(heads, &g.queue.bySize[size], 1)
	}
	slices.SortFunc(heads, byPlace)
	return heads
}

func byPlace(a, b *Ticket) int { return cmp.Compare(a.Place, b.Place) }

// warmInstance prefers the server that has been ready longest, then the one that has booted longest.
func (g *Group) warmInstance(variants []VariantID) *Instance {
	return cmp.Or(firstOf(&g.pool.ready, variants), firstOf(&g.pool.booting, variants))
}

func firstOf(instances *ranking[*Instance], variants []VariantID) *Instance {
	if len(variants) == 0 {
		return instances.first()
	}
	return instances.firstWhere(func(i *Instance) bool { return accepts(variants, i.Variant) })
}

func (s *step) canGetServer(g *Group, variants []VariantID) bool {
	if g.warmInstance(variants) != nil {
		return true
	}
	options, _ := s.findStartAmong(g.choicesAmong(variants), g, startOverrides{})
	return options != nil
}

// reserve gives the session a warm server, or starts one. The caller has checked canGetServer.
func (s *step) reserve(g *Group, session *Session) {
	i := g.warmInstance(session.Variants)
	if i == nil {
		options, _ := s.findStartAmong(g.choicesAmong(session.Variants), g, startOverrides{})
		i = s.start(g, options, StartForSession, "")
	}
	s.emit(&InstanceReserved{Instance: i.ID, Session: session.ID})
}
