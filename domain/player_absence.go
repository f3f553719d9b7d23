package domain

import "slices"

// Absence is a ticket's player who has been on the network, and whom no server lists now.
// A player who was never seen has none, so a ticket made ahead of a login waits.
type Absence struct {
	Player PlayerID `json:"playerId"`
	Since  Time     `json:"since"`
}

// TicketPlayerMissed begins an [Absence], which ends when the player joins a server.
type TicketPlayerMissed struct {
	Ticket TicketID `json:"ticketId"`
	Absence
}

// Type implements [Fact].
func (*TicketPlayerMissed) Type() EventType { return "ticket.player_missed" }

func (e *TicketPlayerMissed) apply(s *State) {
	t := existing(s.tickets, e.Ticket)
	details := t.details()
	details.Absences = append(details.Absences, e.Absence)
	note(s, &s.changes.Tickets, t)
	s.notePlayers(e.Player)
}

func (t *Ticket) misses(player PlayerID) bool {
	return slices.ContainsFunc(t.Absences, func(a Absence) bool { return a.Player == player })
}

func (s *State) endAbsence(player PlayerID) {
	if t := s.ticketOf[player]; t != nil && t.misses(player) {
		t.details().Absences = slices.DeleteFunc(t.Absences, func(a Absence) bool { return a.Player == player })
		note(s, &s.changes.Tickets, t)
	}
}

// miss is for a player who is known to have been on the network until that time.
func (s *step) miss(player PlayerID, since Time) {
	t := s.ticketOf[player]
	if t == nil || s.onAServer(player) || t.misses(player) {
		return
	}
	if t.State == TicketStateQueued || s.sessions[t.Session].State.Open() {
		s.emit(&TicketPlayerMissed{Ticket: t.ID, Absence: Absence{player, max(since, t.QueuedAt)}})
	}
}

// clearOut emits a fact that ends a server's roster, and misses those who were on it.
func (s *step) clearOut(i *Instance, end Fact) {
	players := i.Players.Sorted()
	s.emit(end)
	s.because(s.position)
	for _, player := range players {
		s.miss(player, s.now)
	}
}

// missThoseOnlyOnProxies covers a proxy that dies before its next heartbeat, in front of a hub without a bridge.
func (s *step) missThoseOnlyOnProxies(players []PlayerID) {
	for _, player := range players {
		if s.onAProxy(player) {
			s.miss(player, s.now)
		}
	}
}

// settleAbsences reports whether it took anybody out.
func (s *step) settleAbsences(t *Ticket) (removed bool) {
	for _, a := range t.Absences {
		seen := s.sinceListening(max(a.Since, s.observations.onProxyAt[a.Player]))
		if s.ticketOf[a.Player] == t && s.due(seen.Add(s.groups[t.Group].Timeouts.PlayerStale)) {
			s.removeFrom(t, a.Player, ClosedAbsent)
			removed = true
		}
	}
	return removed
}

func (s *step) forgetSightings(closed *Ticket) {
	for _, player := range closed.Players {
		if s.ticketOf[player] == nil {
			delete(s.observations.onProxyAt, player)
		}
	}
}
