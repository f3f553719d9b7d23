package domain

import "slices"

// SessionSpectatorSeated gives a player one of a match's seats for spectators.
type SessionSpectatorSeated struct {
	Session SessionID `json:"sessionId"`
	Player  PlayerID  `json:"playerId"`
}

// Type implements [Fact].
func (*SessionSpectatorSeated) Type() EventType { return "session.spectator_seated" }

func (e *SessionSpectatorSeated) apply(s *State) {
	s.editSession(e.Session, func(session *Session) { session.Spectators = append(session.Spectators, e.Player) })
	s.notePlayers(e.Player)
}

// SessionSpectatorLeft frees the seat of a spectator who is neither on the match's server nor on the way there.
type SessionSpectatorLeft struct {
	Session SessionID `json:"sessionId"`
	Player  PlayerID  `json:"playerId"`
}

// Type implements [Fact].
func (*SessionSpectatorLeft) Type() EventType { return "session.spectator_left" }

func (e *SessionSpectatorLeft) apply(s *State) {
	s.editSession(e.Session, func(session *Session) {
		seat := slices.Index(session.Spectators, e.Player)
		if seat < 0 {
			contradict("player %s does not watch session %s", e.Player, session.ID)
		}
		session.Spectators = without(session.Spectators, seat)
	})
	s.notePlayers(e.Player)
}

// WatchedBy returns the match under way that a player watches or is being sent to watch, or nil.
func (s *State) WatchedBy(player PlayerID) *Session {
	i := s.ServerOf(player)
	if t := s.transferOf[player]; t != nil {
		i = s.instances[t.Target]
	}
	if i == nil {
		return nil
	}
	if session := s.sessions[i.Session]; session != nil && session.State.inGame() && slices.Contains(session.Spectators, player) {
		return session
	}
	return nil
}

// spectatorSeats leaves out those that the group has gained since the server was given its limit of players.
func (s *State) spectatorSeats(session *Session) int {
	spare := s.Places(s.instances[session.Instance]) - session.Rules.MaximumPlayers
	return max(0, min(s.groups[session.Group].Matchmaking.Spectators, spare))
}

func (s *step) settleSpectators(session *Session) {
	i := s.instances[session.Instance]
	for _, player := range session.Spectators {
		if t := s.transferOf[player]; !i.Players.Has(player) && (t == nil || t.Target != i.ID) {
			s.apart()
			s.emit(&SessionSpectatorLeft{Session: session.ID, Player: player})
		}
	}
}

// WatchMatch seats a player as a spectator of the match that another plays. That has to have started, so that no backfill makes a
// member of a spectator. A private match admits only its members' parties.
type WatchMatch struct {
	Player, Of PlayerID
}

func (c WatchMatch) decide(s *step) (Done, error) {
	var session *Session
	if s.inMatch(c.Of) {
		session = s.sessions[s.ticketOf[c.Of].Session]
	}
	inSameParty := func(m Member) bool { return s.partyOf[m.Player] != nil && s.partyOf[m.Player] == s.partyOf[c.Player] }
	switch {
	case !s.online(c.Player):
		return Done{}, deny(DeniedOffline, "player %s is not online", c.Player)
	case s.inMatch(c.Player):
		return Done{}, deny(DeniedBusy, "player %s is in a match", c.Player)
	case session == nil || !session.State.inGame() || !s.Registered(s.instances[session.Instance]):
		return Done{}, deny(DeniedNotPlaying, "player %s is in no match that is under way", c.Of)
	case session.member(c.Player) != nil:
		return Done{}, deny(DeniedOwnMatch, "player %s has played in match %s, and so cannot watch it", c.Player, session.ID)
	case session.Private && !slices.ContainsFunc(session.Members, inSameParty):
		return Done{}, deny(DeniedPrivate, "match %s is private, and only its players' parties may watch", session.ID)
	case s.shutsOut(session.Group, []PlayerID{c.Player}):
		return Done{}, deny(DeniedServerClosed, "group %s is in maintenance", session.Group)
	case slices.Contains(session.Spectators, c.Player):
		return Done{}, nil
	case len(session.Spectators) >= s.spectatorSeats(session):
		return Done{}, deny(DeniedNoSeat, "match %s has %s for spectators, and none is free; matchmaking.spectators of %s sets their number",
			session.ID, Count(s.spectatorSeats(session), "seat"), session.Group)
	}
	s.emit(&SessionSpectatorSeated{Session: session.ID, Player: c.Player})
	if i := s.instances[session.Instance]; !i.Players.Has(c.Player) {
		s.orderTransfer(i, []PlayerID{c.Player}, Purpose{})
	}
	return Done{}, nil
}
