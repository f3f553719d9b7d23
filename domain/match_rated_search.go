package domain

import "slices"

// search is what an owner remembers of a ranked queue. A new owner has every ticket look again.
type search struct {
	// due holds the tickets that have to look, and stalled those whose match has no server of its variant, by place.
	due, stalled ranking[*Ticket]
	servable     []VariantID
}

// bookLook is for a ticket that has changed, or whose time to look again has come.
func (s *step) bookLook(g *Group, t *Ticket) {
	if g == nil || !g.Matchmaking.Ranked() {
		return
	}
	if s.searches[g.ID] == nil {
		s.searches[g.ID] = new(search)
	}
	search := s.searches[g.ID]
	search.stalled.update(takeOut, int64(t.Place), t)
	if t.State == TicketStateQueued {
		search.due.update(enter, int64(t.Place), t)
		s.touch(refTo(KindGroup, g.ID))
		return
	}
	search.due.update(takeOut, int64(t.Place), t)
	if t.State == TicketStateLeft && t.Session != "" || g.queue.tickets == 0 {
		return
	}
	s.touch(refTo(KindGroup, g.ID))
	search.alertNeighbours(g, t) // it may have stood between two who had yet to see each other
}

func (search *search) alertNeighbours(g *Group, t *Ticket) {
	for _, variant := range g.contested(t.Variants) {
		g.lanesFor(variant, func(_ int, tickets *ranking[*Ticket]) {
			for _, neighbour := range tickets.appendAround(nil, t.ratingRank(), 1) {
				search.due.update(enter, int64(neighbour.value.Place), neighbour.value)
			}
		})
	}
}

// comparedPerStep lets other commands in while a long queue is searched.
const comparedPerStep = 2000

// nextRatedMatch has the due tickets look, oldest first, until one finds a match or the step has done its share.
func (s *step) nextRatedMatch(g *Group) []*Ticket {
	search := s.searches[g.ID]
	if search == nil {
		return nil
	}
	matcher, near, servable := s.matcher(g.Matchmaking.Rules), &s.scratch.neighbours, s.servable(g)
	if slices.ContainsFunc(servable, func(variant VariantID) bool { return !slices.Contains(search.servable, variant) }) {
		for t := range search.stalled.all {
			search.due.update(enter, int64(t.Place), t)
		}
		search.stalled = ranking[*Ticket]{}
	}
	search.servable = servable
	for t := search.due.first(); t != nil; t = search.due.first() {
		if s.compared >= comparedPerStep {
			s.wakeAt(s.now)
			return nil
		}
		if t.State == TicketStateQueued {
			p := near.look(g, t, servable, matcher, s.now)
			if s.compared += 1 + len(near.found)*len(servable); p.due(s.now) {
				if older := near.lookForOldest(g, p.tickets[0].Place, servable, matcher, s.now); older != nil {
					return older
				}
				return p.tickets
			}
			if p = s.postpone(g, t, p); p.tickets != nil && t.ChangedAt > s.position-Position(len(s.Events)) {
				s.alertElders(g, t, p)
			}
		}
		search.due.update(takeOut, int64(t.Place), t)
	}
	if t := search.stalled.first(); t != nil && t.State == TicketStateQueued {
		if p := near.look(g, t, g.contested(nil), matcher, s.now); p.due(s.now) {
			s.makeWayFor(g, acceptedBy(p.tickets))
		} else {
			search.stalled.update(takeOut, int64(t.Place), t)
			s.postpone(g, t, p)
		}
	}
	return nil
}

// postpone books the next look of a ticket that has no match now on a variant with a server. It returns the prospect
// that it booked, if any.
func (s *step) postpone(g *Group, t *Ticket, p prospect) prospect {
	search := s.searches[g.ID]
	if all := g.contested(nil); !slices.Equal(all, search.servable) {
		if regardless := s.scratch.neighbours.look(g, t, all, s.matcher(g.Matchmaking.Rules), s.now); regardless.due(s.now) {
			before := search.stalled.len()
			if search.stalled.update(enter, int64(t.Place), t); search.stalled.len() > before {
				search.alertNeighbours(g, t) // this match hides from it a later one with them
			}
		} else if regardless.tickets != nil && regardless.beats(p) {
			p = regardless
		}
	}
	if p.tickets != nil && p.dueAt < t.ExpiresAt {
		s.timers.advance(task{ref: refTo(KindTicket, t.ID)}, p.dueAt)
	}
	return p
}

// eldersAround bounds those whom a newcomer alerts on each side of it. In a longer queue, nearer ones soon accept it.
const eldersAround = 4

// alertElders has those look who may accept a match with a newcomer before its own prospect is due. Their windows are wider.
func (s *step) alertElders(g *Group, newcomer *Ticket, p prospect) {
	near := &s.scratch.neighbours
	near.found = near.found[:0]
	for _, variant := range g.contested(newcomer.Variants) {
		g.lanesFor(variant, func(_ int, tickets *ranking[*Ticket]) {
			near.found = tickets.appendAround(near.found, newcomer.ratingRank(), eldersAround)
		})
	}
	for _, found := range near.found {
		t, pair := found.value, spreadOf(newcomer).with(found.value)
		if t.Place < newcomer.Place && g.Matchmaking.Rating.reaches(pair.gap(), pair.since) < p.dueAt {
			s.searches[g.ID].due.update(enter, int64(t.Place), t)
		}
	}
}
