package domain

import (
	"cmp"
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
	if session, ready := g.queue.waiting.first(), g.pool.ready.first(); session != nil && ready != nil {
		s.release(session)
		s.emit(&InstanceReserved{Instance: ready.ID, Session: session.ID})
		s.dispatch(g, session)
		s.seated += len(session.Tickets)
		return true
	}
	if session := g.queue.unserved.first(); session != nil && s.canGetServer(g) {
		s.reserve(g, session)
		s.seated += len(session.Tickets)
		return true
	}
	return false
}

func (s *step) formSession(g *Group) bool {
	if g.missingPlayers() > 0 || s.unmatchable[g.ID] == g.queue.grewAt || !s.canGetServer(g) {
		return false
	}
	tickets := g.nextMatch(s.matcher(g.Matchmaking.Rules))
	if tickets == nil {
		s.unmatchable[g.ID] = g.queue.grewAt
		return false
	}
	id := newID[SessionID](s)
	s.emit(&SessionFormed{Session: id, Group: g.ID, Rules: g.Matchmaking.Rules, Tickets: tickets})
	s.reserve(g, s.sessions[id])
	s.dispatch(g, s.sessions[id])
	s.seated += len(tickets)
	return true
}

func (g *Group) missingPlayers() int { return g.Matchmaking.MinimumPlayers - g.queue.players }

// nextMatch returns the tickets of the best dispatchable set, or nil.
func (g *Group) nextMatch(matcher *teams.Matcher) []TicketID {
	candidates := g.candidates(g.Matchmaking.MaximumPlayers)
	sizes := make([]int, len(candidates))
	for n, t := range candidates {
		sizes[n] = len(t.Players)
	}
	var tickets []TicketID
	for _, n := range matcher.Select(sizes) {
		tickets = append(tickets, candidates[n].ID)
	}
	return tickets
}

// candidates returns, oldest first, as many tickets of each size as fit in so many places.
func (g *Group) candidates(places int) []*Ticket {
	candidates := make([]*Ticket, 0, min(g.queue.tickets, 2*places))
	for size := 1; size < len(g.queue.bySize); size++ {
		room := places
		for t := range g.queue.bySize[size].all {
			if room -= size; room < 0 {
				break
			}
			candidates = append(candidates, t)
		}
	}
	slices.SortFunc(candidates, byPlace)
	return candidates
}

func byPlace(a, b *Ticket) int { return cmp.Compare(a.Place, b.Place) }

// warmInstance prefers the server that has been ready longest, then the one that has booted longest.
func (g *Group) warmInstance() *Instance {
	return cmp.Or(g.pool.ready.first(), g.pool.booting.first())
}

func (s *step) canGetServer(g *Group) bool {
	if g.warmInstance() != nil {
		return true
	}
	options, _ := s.findStart(g, 0)
	return options != nil
}

// reserve gives the session a warm server, or starts one. The caller has checked canGetServer.
func (s *step) reserve(g *Group, session *Session) {
	i := g.warmInstance()
	if i == nil {
		options, _ := s.findStart(g, 0)
		i = s.start(g, options, StartForSession, "")
	}
	s.emit(&InstanceReserved{Instance: i.ID, Session: session.ID})
}
