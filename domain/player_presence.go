package domain

import (
	"cmp"
)

// PlayerJoined records a player on a server, and completes a transfer that awaits the player there.
type PlayerJoined struct {
	Instance InstanceID `json:"instanceId"`
	Player   PlayerID   `json:"playerId"`
	// Session is set if this connects a member.
	Session SessionID `json:"sessionId,omitempty"`
}

// Type implements [Fact].
func (*PlayerJoined) Type() EventType { return "player.joined" }

func (e *PlayerJoined) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		if !i.Players.Has(e.Player) {
			i.Players.add(e.Player)
			s.indexPresence(i, e.Player, enter)
		}
	})
	if t := s.transferOf[e.Player]; t != nil && t.Target == e.Instance {
		s.endMove(t, e.Player, MoveArrived)
	}
	if e.Session != "" {
		s.editMember(e.Session, e.Player, func(_ *Session, m *Member) { s.connectMember(m) })
	}
	s.endAbsence(e.Player)
	s.notePlayers(e.Player)
}

// PlayerLeft records that a player is no longer on a server.
type PlayerLeft struct {
	Instance InstanceID  `json:"instanceId"`
	Player   PlayerID    `json:"playerId"`
	Reason   LeaveReason `json:"reason"`
	// Session is set if this drops a member.
	Session SessionID `json:"sessionId,omitempty"`
}

// Type implements [Fact].
func (*PlayerLeft) Type() EventType { return "player.left" }

func (e *PlayerLeft) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		if i.Players.Has(e.Player) {
			delete(i.Players, e.Player)
			delete(i.Leaving, e.Player)
			s.indexPresence(i, e.Player, takeOut)
		}
	})
	if e.Session != "" {
		s.editMember(e.Session, e.Player, func(session *Session, m *Member) { s.dropMember(session, m, e.Reason) })
	}
	s.notePlayers(e.Player)
}

// ReportJoin is a server's report that a player has joined it.
type ReportJoin struct {
	Instance InstanceID
	Player   PlayerID
	// Session is optional; if given it must be the instance's.
	Session SessionID
}

func (c ReportJoin) decide(s *step) (Done, error) {
	i, err := s.reportingBackend(c.Instance)
	if err != nil {
		return Done{}, err
	}
	if err := checkSession(i, c.Session); err != nil {
		return Done{}, err
	}
	if !i.State.Active() {
		return Done{}, refuse(Conflict, "instance %s is %s, so nobody can join it", i.ID, i.State)
	}
	s.hear(i)
	delete(s.watch(i).quit, c.Player)
	s.arrive(i, c.Player)
	return Done{}, nil
}

// arrive is for a join that a server or a proxy reports. Both may report the same one.
func (s *step) arrive(i *Instance, player PlayerID) {
	known := i.Players.Has(player)
	s.watch(i).emptySince = 0
	if s.believes(i, player, len(i.Players)+1) {
		s.seePlayer(i, player, true)
	}
	if t := s.transferOf[player]; t != nil && t.Session == "" && t.Source != i.ID && !known {
		// The player went elsewhere, and is not dragged back.
		s.emit(&TransferPlayerDropped{Transfer: t.ID, Player: player, State: MoveSuperseded})
	}
	s.recallFrom(i, player)
}

// ReportQuit is a server's report that a player has left it.
type ReportQuit struct {
	Instance InstanceID
	Player   PlayerID
	// Session is optional; if given it must be the instance's.
	Session SessionID
}

func (c ReportQuit) decide(s *step) (Done, error) {
	i, err := s.reportingBackend(c.Instance)
	if err != nil {
		return Done{}, err
	}
	if err := checkSession(i, c.Session); err != nil {
		return Done{}, err
	}
	if i.State.Active() {
		s.hear(i)
		s.watch(i).quit.add(c.Player)
		s.depart(i, c.Player, LeftQuit)
		if s.transferOf[c.Player] == nil { // or the transfer has its own deadline
			s.miss(c.Player, s.now)
		}
	}
	followed := s.anyLogin(c.Player, func(l login) bool { return l.reportedAt != 0 })
	if t := s.transferOf[c.Player]; t != nil && t.Source == i.ID && s.hasNoBridge(s.instances[t.Target]) && !followed {
		s.emit(&TransferPlayerDropped{Transfer: t.ID, Player: c.Player, State: MoveArrived}) // nobody will report the arrival
	}
	return Done{}, nil
}

// Heartbeat carries a server's whole roster. A player who is missing from it is
// not removed, since events may overtake it, but goes stale in time.
type Heartbeat struct {
	Instance InstanceID
	Players  []PlayerID
	TPS      *TPS
}

func (Heartbeat) isObservation() {}

func (c Heartbeat) decide(s *step) (Done, error) {
	if err := c.check(); err != nil {
		return Done{}, err
	}
	i, err := s.reportingInstance(c.Instance)
	if err != nil {
		return Done{}, err
	}
	if i.State != InstanceStateRunning && i.State != InstanceStateDraining {
		return Done{}, refuse(Conflict, "instance %s is %s, and only a running or draining one has a roster", i.ID, i.State)
	}
	if i.Hung {
		s.emit(&InstanceSilenceChanged{Instance: i.ID, Silent: false})
	}
	s.hear(i)
	w := s.watch(i)
	if c.TPS != nil {
		s.hearTPS(i, *c.TPS)
	}
	if i.proxy() {
		s.countProxyPlayers(i, c.Players)
		return Done{}, nil
	}
	if i.Headcount != 0 && !i.SelfCounted && !s.hasNoBridge(i) { // a roster replaces a count that was set through the API
		s.emit(&InstanceCounted{Instance: i.ID})
	}
	for _, player := range c.Players {
		if s.apart(); !w.quit.Has(player) && s.believes(i, player, len(c.Players)) {
			s.seePlayer(i, player, false)
		}
	}
	s.recallFrom(i, c.Players...)
	s.confirmRoster(i, len(c.Players) == 0)
	return Done{}, nil
}

// confirmRoster is for a server that has told who is on it, or at least how many.
func (s *step) confirmRoster(i *Instance, empty bool) {
	w := s.watch(i)
	w.rosterAt, w.quit = s.now, nil
	s.apart()
	s.watchMembers(i)
	if w.emptyUnconfirmed {
		w.emptyUnconfirmed = false
		s.touch(refTo(KindInstance, i.ID))
		s.touch(refTo(KindGroup, i.Group))
	}
	if !empty {
		w.emptySince = 0
	} else if session := s.sessions[i.Session]; session != nil && session.State.inGame() {
		w.emptySince = cmp.Or(w.emptySince, s.now)
		s.touch(refTo(KindSession, session.ID))
	}
}

func (s *step) count(i *Instance, players int) {
	if i.Headcount != players {
		s.emit(&InstanceCounted{Instance: i.ID, Players: players})
	}
}

func (c Heartbeat) check() error {
	if len(c.Players) > RosterLimit {
		return refuse(Invalid, "playerIds must list at most %d players, not %d", RosterLimit, len(c.Players))
	}
	t := c.TPS
	if t != nil && (min(t.OneMinute, t.FiveMinutes, t.FifteenMinutes) < 0 || max(t.OneMinute, t.FiveMinutes, t.FifteenMinutes) > 100) {
		return refuse(Invalid, "each tps value must be from 0 to 100")
	}
	return nil
}

// seePlayer renews a player's presence, and emits only if that changes something. A roster that merely still lists a
// player does not bring back a member who has left.
func (s *step) seePlayer(i *Instance, player PlayerID, joined bool) {
	w := s.watch(i)
	w.seen[player] = s.now
	t := s.transferOf[player]
	news := !i.Players.Has(player) || t != nil && t.Target == i.ID
	if !news && !joined {
		return
	}
	arrived := &PlayerJoined{Instance: i.ID, Player: player}
	if session := s.sessions[i.Session]; session != nil && s.connects(session, player) {
		arrived.Session = session.ID
	} else if !news {
		return
	}
	s.emit(arrived)
	s.timers.advance(task{ref: refTo(kindRoster, i.ID)}, s.now.Add(s.timeouts(i).PlayerStale))
}

// connects reports whether being seen on the server makes the player a connected member.
func (s *step) connects(session *Session, player PlayerID) bool {
	m := session.member(player)
	switch {
	case m == nil || m.connected() || !session.State.inLobby() && !session.State.inGame():
		return false
	case m.active():
		return true
	case s.ticketOf[player] != nil || m.Left == LeftWithdrawn || session.State.inGame() && m.Left != LeftStale:
		return false
	}
	// Backfill may have given the place away.
	parties := session.parties(func(other *Member) bool { return other.active() || other == m })
	_, feasible := s.matcher(session.Rules).Recommend(parties)
	return feasible && parties.Players() <= session.Rules.MaximumPlayers
}

func (s *step) depart(i *Instance, player PlayerID, reason LeaveReason) {
	delete(s.watch(i).seen, player)
	departed := &PlayerLeft{Instance: i.ID, Player: player, Reason: reason}
	session, dropsOut := s.sessions[i.Session], false
	if session != nil && !session.State.Terminal() {
		m := session.member(player)
		dropsOut = m != nil && (m.connected() || m.State == MemberTransferring && reason == LeftQuit)
	}
	mayReturn := dropsOut && s.keepsPlace(session, player)
	if dropsOut && !mayReturn {
		departed.Session = session.ID
	}
	if dropsOut || i.Players.Has(player) {
		s.emit(departed)
	}
	if mayReturn {
		s.because(s.position)
		s.keepPlace(session, player, reason)
	}
}

func (s *step) settleRoster(i *Instance) {
	if len(i.Players) == 0 {
		return
	}
	w, staleAfter := s.watch(i), s.timeouts(i).PlayerStale
	for _, player := range i.Players.Sorted() {
		if seen := s.sinceListening(w.seen[player]); s.due(seen.Add(staleAfter)) {
			if w.rosterAt <= seen { // no roster says that the player is gone, and a proxy may yet bring the player elsewhere
				w.emptyUnconfirmed, seen = true, s.now
			}
			if s.apart(); i.Silent {
				s.because(w.fellSilent)
			}
			s.depart(i, player, LeftStale)
			s.miss(player, seen)
		}
	}
}

// seenElsewhere reports whether another server has seen the player more recently than this one.
func (s *step) seenElsewhere(player PlayerID, here *Instance) bool {
	for other := range s.whereabouts.of(player) {
		if s.watch(other).seen[player] > s.watch(here).seen[player] {
			return true
		}
	}
	return false
}

// PlayersOnline counts each player once, even one whom two servers list for a moment.
func (s *State) PlayersOnline() int {
	players := len(s.whereabouts.first)
	for _, g := range s.groups {
		if !g.IsProxy() {
			players += g.pool.unnamed
		}
	}
	return players
}

// ServerOf is nil for a player who is on none. Of two servers during a move, it takes the later to list the player.
func (s *State) ServerOf(player PlayerID) (latest *Instance) {
	for i := range s.whereabouts.of(player) {
		latest = i
	}
	return latest
}

func (s *State) onAServer(player PlayerID) bool { return s.whereabouts.first[player] != nil }
