package domain

import (
	"cmp"
	"slices"
)

// retryLimit bounds how often a ticket returns from sessions that went wrong.
const retryLimit = 2

func (s *step) settleSession(session *Session) {
	s.drawTeams(session)
	s.settleResult(session)
	i := s.instances[session.Instance]
	switch {
	case session.State.Terminal():
	case session.State.beforeTransfer():
		s.settleUnserved(session, i)
	case i.State != InstanceStateRunning:
		s.endSession(session, SessionEnded{State: SessionStateFailed, Reason: EndInstanceLost, Detail: string(i.Failure.Reason)})
	case session.State.inLobby():
		s.settleLobby(session)
	default:
		s.settleGame(session, i)
	}
}

func (s *step) settleGame(session *Session, i *Instance) {
	s.settleAway(session)
	s.settleSpectators(session)
	abandoned := s.abandoned(i) && session.count((*Member).away) == 0
	switch {
	case s.playsWithoutBridge(i) && (abandoned || s.memberless(i)): // some send their players home, and reset in place
		s.finishUnannounced(session)
	case abandoned:
		s.endSession(session, SessionEnded{State: SessionStateFailed, Reason: EndAbandoned})
	case s.memberless(i):
		s.endSession(session, SessionEnded{State: SessionStateFailed, Reason: EndNoPlayersLeft})
	case s.due(session.Start):
		s.endSession(session, SessionEnded{State: SessionStateFailed, Reason: EndStartTimeout})
	}
}

// abandoned reports whether a game's rosters have been empty for long enough. Silence does not count, and nor does a
// single empty roster, which may be out of date.
func (s *step) abandoned(i *Instance) bool {
	w := s.watch(i)
	return w.emptySince != 0 && w.emptySince.Add(s.timeouts(i).PlayerStale) <= w.rosterAt
}

// memberless is [step.abandoned] for a game that has only spectators and eliminated players left. It gets longer, since it
// may be about to finish.
func (s *step) memberless(i *Instance) bool {
	w := s.watch(i)
	return w.memberlessSince != 0 && w.memberlessSince.Add(s.timeouts(i).LobbyStale) <= w.rosterAt
}

// watchMembers is for a server whose roster has just been heard.
func (s *step) watchMembers(i *Instance) {
	w, session := s.watch(i), s.sessions[i.Session]
	if session == nil || !session.State.inGame() || session.count((*Member).active) > 0 {
		w.memberlessSince = 0
		return
	}
	w.memberlessSince = cmp.Or(w.memberlessSince, s.now)
	s.touch(refTo(KindSession, session.ID))
}

// settleUnserved looks after a session whose players have not been sent anywhere
// yet. Finding it an instance is its group's business.
func (s *step) settleUnserved(session *Session, held *Instance) {
	g := s.groups[session.Group]
	switch {
	case !g.Enabled:
		s.endSession(session, SessionEnded{State: SessionStateCancelled, Reason: EndGroupDisabled})
	case held != nil && !held.booting() && !s.usable(held):
		s.release(session)
	case !s.dispatchable(session):
		s.emit(&SessionAdvanced{Session: session.ID, State: SessionStateForming, Deadlines: session.Deadlines})
		if !session.Private && s.refill(g, session) {
			s.dispatch(g, session)
		} else {
			s.endSession(session, SessionEnded{State: SessionStateCancelled, Reason: EndTooFewPlayers})
		}
	case held != nil && s.usable(held):
		s.dispatch(g, session)
	case s.due(session.Acquisition):
		s.endSession(session, SessionEnded{State: SessionStateCancelled, Reason: EndAcquisitionTimeout})
	}
}

// dispatch sends a session's players to its instance, or has them wait for it to boot.
func (s *step) dispatch(g *Group, session *Session) {
	if i := s.instances[session.Instance]; i == nil || !s.usable(i) {
		deadlines := Deadlines{Acquisition: cmp.Or(session.Acquisition, s.now.Add(g.Timeouts.InstanceAcquisition))}
		s.emit(&SessionAdvanced{Session: session.ID, State: SessionStateWaitingForInstance, Deadlines: deadlines})
		return
	}
	lobby := s.now.Add(g.Timeouts.LobbyStale)
	deadlines := Deadlines{Lobby: lobby, Backfill: lobby.Add(-g.Timeouts.Transfer)}
	s.emit(&SessionAdvanced{Session: session.ID, State: SessionStateTransferring, Deadlines: deadlines})
	s.transferSelected(session)
}

func (s *step) transferSelected(session *Session) {
	players := make([]PlayerID, 0, len(session.Members))
	for _, m := range session.Members {
		if m.State == MemberSelected {
			players = append(players, m.Player)
		}
	}
	i := s.instances[session.Instance]
	s.orderTransfer(i, players, Purpose{Session: session.ID})
	s.arrivingAt = i
	for _, player := range players {
		if i.Players.Has(player) && !s.seenElsewhere(player, i) {
			s.seePlayer(i, player, false)
		}
	}
}

func (s *step) release(session *Session) {
	if session.Instance != "" {
		s.emit(&InstanceReleased{Instance: session.Instance, Session: session.ID})
	}
}

func (s *step) settleLobby(session *Session) {
	for n := range session.Members {
		if m := &session.Members[n]; s.due(m.TransferDeadline) {
			s.apart()
			if t := s.transferOf[m.Player]; t != nil && t.Session == session.ID {
				// Expire it first, or dropping its last player would mark the transfer as completed.
				s.expire(t)
			}
			s.emit(&SessionMemberLeft{Session: session.ID, Player: m.Player, Reason: LeftTransferTimeout})
		}
	}
	s.closeDesertedTickets(session)
	if session.Private && !session.playable(s.matcher(session.Rules), (*Member).mayBeThere) {
		s.endSession(session, SessionEnded{State: SessionStateCancelled, Reason: EndTooFewPlayers}) // no backfill will mend it
		return
	}
	if s.presumeStart(session) {
		return
	}
	if s.due(session.Lobby) {
		s.endSession(session, SessionEnded{State: SessionStateCancelled, Reason: EndLobbyTimeout})
		return
	}
	if session.acceptingTickets() && s.reached(session.Backfill) {
		s.emit(&SessionBackfillClosed{session.ID})
	}
	active := session.count((*Member).active)
	if session.State == SessionStateTransferring && active > 0 && session.count((*Member).connected) == active {
		s.emit(&SessionAdvanced{Session: session.ID, State: SessionStateWaiting, Deadlines: session.Deadlines})
	}
}

// mayBeThere includes a member who only went stale.
func (m *Member) mayBeThere() bool { return m.active() || m.Left == LeftStale }

// closeDesertedTickets tells a party at once that it is out.
func (s *step) closeDesertedTickets(session *Session) {
	for members := range session.byTicket {
		if slices.ContainsFunc(members, func(m Member) bool { return m.mayBeThere() }) {
			continue
		}
		if first := members[0]; s.tickets[first.Ticket].State == TicketStateSelected {
			s.emit(&TicketClosed{Ticket: first.Ticket, Reason: first.Left.closeReason()})
		}
	}
}

func (r LeaveReason) closeReason() CloseReason {
	switch r {
	case LeftDisconnected:
		return ClosedDisconnected
	case LeftTransferTimeout:
		return ClosedTransferFailed
	case LeftRefused:
		return ClosedRefused
	case LeftBehind:
		return ClosedMissedStart
	default:
		return ClosedLeftLobby
	}
}

// endSession also settles the tickets of a game that never started: those that
// are whole go back to their old place, unless the game itself called it off or was private.
func (s *step) endSession(session *Session, end SessionEnded) {
	var unplayed []Fact
	if session.State.Open() {
		free := s.isFreeReturn(session, end.Reason)
		for _, id := range session.Tickets {
			if t := s.tickets[id]; t.State == TicketStateSelected {
				unplayed = append(unplayed, s.returnOrClose(t, end.Reason, free))
			}
		}
	}
	if session.State.beforeTransfer() {
		s.release(session)
	} else {
		s.cancelTransfersTo(s.instances[session.Instance])
	}
	end.Session = session.ID
	s.emit(&end)
	s.because(s.position)
	for _, fact := range unplayed {
		s.emit(fact)
	}
	if end.State == SessionStateFinished {
		s.creditRelease(s.instances[session.Instance])
	}
}

// isFreeReturn reports whether the session's tickets go back to the queue without using up a retry. They do if it
// only lost players, or its server only booted slowly.
func (s *step) isFreeReturn(session *Session, reason EndReason) bool {
	switch reason {
	case EndAcquisitionTimeout:
		return session.Instance != ""
	case EndLobbyTimeout:
		walkedOut := func(m *Member) bool { return m.Left == LeftDisconnected || m.Left == LeftQuit || m.Left == LeftRefused }
		return session.count(walkedOut) > 0 && !s.dispatchable(session)
	default:
		return reason == EndTooFewPlayers
	}
}

func (s *step) dispatchable(session *Session) bool {
	return session.playable(s.matcher(session.Rules), (*Member).active)
}

func (s *step) returnOrClose(t *Ticket, reason EndReason, free bool) Fact {
	switch {
	case reason == EndGameCancelled || s.sessions[t.Session].Private:
		return &TicketClosed{Ticket: t.ID, Reason: ClosedGameCancelled}
	case !s.groups[t.Group].Enabled:
		return &TicketClosed{Ticket: t.ID, Reason: ClosedGroupDisabled}
	case s.heldCount(t) < len(t.Players):
		return &TicketClosed{Ticket: t.ID, Reason: ClosedPartyIncomplete}
	case !free && t.Retries >= retryLimit:
		return &TicketClosed{Ticket: t.ID, Reason: ClosedRetriesExhausted}
	default:
		return &TicketReturned{Ticket: t.ID, Counted: !free}
	}
}
