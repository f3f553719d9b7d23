package domain

// SessionMemberAway keeps the place of a member who has dropped out of a started match.
type SessionMemberAway struct {
	Session SessionID   `json:"sessionId"`
	Player  PlayerID    `json:"playerId"`
	Reason  LeaveReason `json:"reason"`
	Until   Time        `json:"until"`
}

// Type implements [Fact].
func (*SessionMemberAway) Type() EventType { return "session.member_away" }

func (e *SessionMemberAway) apply(s *State) {
	s.editMember(e.Session, e.Player, func(session *Session, m *Member) {
		m.State, m.Left, m.RejoinDeadline = MemberAway, e.Reason, e.Until
		s.awayFrom[e.Player] = session
	})
	s.notePlayers(e.Player)
}

func (m *Member) away() bool { return m.State == MemberAway }

func (s *step) allowsRejoin(session *Session) bool {
	return session.State.inGame() && s.groups[session.Group].Timeouts.Rejoin != 0
}

// keepsPlace reports whether a connected member who drops out may come back. One who was sent elsewhere may not.
func (s *step) keepsPlace(session *Session, player PlayerID) bool {
	return s.allowsRejoin(session) && s.transferOf[player] == nil
}

func (s *step) keepPlace(session *Session, player PlayerID, reason LeaveReason) {
	until := s.now.Add(s.groups[session.Group].Timeouts.Rejoin)
	s.emit(&SessionMemberAway{Session: session.ID, Player: player, Reason: reason, Until: until})
}

// settleAway gives up the places of those who have not come back in time.
func (s *step) settleAway(session *Session) {
	for n := range session.Members {
		if m := &session.Members[n]; s.due(m.RejoinDeadline) {
			s.apart()
			s.emit(&SessionMemberLeft{Session: session.ID, Player: m.Player, Reason: m.Left})
		}
	}
}

// noteSwitch is for a proxy that has moved a player from one server to another, as for /hub. The match's server cannot tell that
// from a lost connection, but such a player has walked out.
func (s *step) noteSwitch(player PlayerID, from, to InstanceID) {
	t := s.ticketOf[player]
	if t == nil || t.State != TicketStateSelected || from == to {
		return
	}
	session, move := s.sessions[t.Session], s.transferOf[player]
	if session.Instance == from && s.allowsRejoin(session) && (move == nil || !move.Rejoin) {
		s.emit(&SessionMemberLeft{Session: session.ID, Player: player, Reason: LeftQuit})
	}
}

// recall sends a player who is back on the network to the match that has kept their place.
func (s *step) recall(player PlayerID) {
	if session := s.awayFrom[player]; session != nil && s.transferOf[player] == nil && s.Registered(s.instances[session.Instance]) {
		s.apart()
		s.orderTransfer(s.instances[session.Instance], []PlayerID{player}, Purpose{Session: session.ID, Rejoin: true})
	}
}

// recallFrom is for players whom a server lists. It needs their proxy's word too, since only a proxy can tell who has walked out.
func (s *step) recallFrom(here *Instance, players ...PlayerID) {
	if len(s.awayFrom) == 0 {
		return
	}
	for _, player := range players {
		session := s.awayFrom[player]
		if session != nil && session.Instance != here.ID && here.Players.Has(player) && s.proxyShowsOn(here, player) {
			s.recall(player)
		}
	}
}
