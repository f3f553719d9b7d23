package domain

import (
	"cmp"
	"slices"

	"spawner/domain/teams"
)

// backfill seats the oldest ticket that fits an open session. Tickets of one
// size and variant are alike, so only the oldest of each is tried.
func (s *step) backfill(g *Group) bool {
	if len(g.queue.lobbies) == 0 || g.queue.tickets == 0 {
		return false
	}
	if g.Matchmaking.Ranked() {
		return s.backfillRated(g)
	}
	heads := g.heads()
	for _, tickets := range g.queue.lanes {
		heads = appendOldest(heads, tickets, 1)
	}
	slices.SortFunc(heads, byPlace)
	for _, t := range slices.Compact(heads) {
		if session := s.bestLobby(g, t); session != nil {
			s.seatLate(t, session)
			return true
		}
	}
	return false
}

func (s *step) seatLate(t *Ticket, session *Session) {
	s.emit(&TicketBackfilled{Ticket: t.ID, Session: session.ID})
	if session.State.inLobby() {
		s.transferSelected(session)
	}
	s.seated++
}

// lobbyFit is how a session would stand with one more ticket.
type lobbyFit struct {
	session    *Session
	freePlaces int
	profile    teams.Profile
}

func (f lobbyFit) compare(other lobbyFit) int {
	if f.freePlaces != other.freePlaces {
		return cmp.Compare(f.freePlaces, other.freePlaces)
	}
	order := 0
	if f.session.Rules == other.session.Rules { // teams formed under different rules cannot be compared
		order = f.profile.Compare(other.profile)
	}
	return cmp.Or(order, cmp.Compare(f.session.Place, other.session.Place))
}

// bestLobby ranks by fewest places left free, then the better teams, then age.
func (s *step) bestLobby(g *Group, t *Ticket) *Session {
	var fits []lobbyFit
	size := len(t.Players)
	takesIt := func(session *Session) bool { return s.suits(session, t) && s.reachable(session) }
	for shape, sessions := range g.queue.lobbies {
		profile, ok := s.admits(shape, size)
		if !ok {
			continue
		}
		if session := sessions.firstWhere(takesIt); session != nil {
			fits = append(fits, lobbyFit{session, shape.rules.MaximumPlayers - shape.parties.Players() - size, profile})
		}
	}
	if len(fits) == 0 {
		return nil
	}
	// Map order must not decide, even between sessions of different rules.
	slices.SortFunc(fits, func(a, b lobbyFit) int { return cmp.Compare(a.session.Place, b.session.Place) })
	return slices.MinFunc(fits, lobbyFit.compare).session
}

// admits returns the teams that one more party would give, unless it does not
// fit or would unbalance teams that are balanced.
func (s *step) admits(shape lobbyShape, size int) (teams.Profile, bool) {
	rules, matcher := shape.rules, s.matcher(shape.rules)
	if shape.parties.Players()+size > rules.MaximumPlayers {
		return nil, false
	}
	after, feasible := matcher.Recommend(shape.parties.With(size))
	if !feasible || rules.Balanced(after) {
		return after, feasible
	}
	before, _ := matcher.Recommend(shape.parties)
	return after, shape.parties.Players() == 0 || !rules.Balanced(before)
}

func (s *step) reachable(session *Session) bool {
	i := s.instances[session.Instance]
	return session.State.beforeTransfer() || s.now < session.Backfill && s.usable(i) && s.lobbyIsOpen(i)
}

// refill adds the oldest tickets that fit a session that lost some, but only if
// that makes it dispatchable again. Where ratings or variants matter, its tickets do better back in the queue.
func (s *step) refill(g *Group, session *Session) bool {
	shape := lobbyShape{session.Rules, session.parties((*Member).active)}
	if shape.parties.Players() == 0 || g.Matchmaking.Ranked() || g.queue.choosy > 0 {
		return false
	}
	var tickets []TicketID
	for _, t := range g.candidates(shape.rules.MaximumPlayers - shape.parties.Players()) {
		if _, ok := s.admits(shape, len(t.Players)); !ok {
			continue
		}
		shape.parties, tickets = shape.parties.With(len(t.Players)), append(tickets, t.ID)
		if s.matcher(shape.rules).Dispatchable(shape.parties) {
			for _, ticket := range tickets {
				s.emit(&TicketBackfilled{Ticket: ticket, Session: session.ID})
			}
			return true
		}
	}
	return false
}
