package domain

import "slices"

func partyLandmarks() []landmark {
	return slices.Concat(
		landmarksOf("party exit", PartyExitLeft, PartyExitKicked, PartyExitOffline),
		landmarksOf("private match", "of teams", "of a party", "of a duel", "watched"),
		landmarksOf("away member", "came back", "was given up"),
		landmarksOf("party", "queued"),
	)
}

// openParties has the players of half the seeds seek company, which leaves the queues of the others as busy as they can be.
func (w *world) openParties() {
	if w.chance(50) {
		return
	}
	w.repeatedly(Second, func() {
		if !w.healed {
			pick(w, w.players...).socialise(pick(w, w.players...))
		}
	})
}

func (p *simPlayer) socialise(other *simPlayer) {
	game, leader := pick(p.world, p.plan.groups...).ID, p.id
	if party := p.replica.PartyOf(p.id); party != nil && p.chance(90) {
		leader, other = party.Leader(), p.players[pick(p.world, party.Members...)[15]]
	}
	start := func(kind string, match StartPrivateMatch) {
		if match.Rated = p.chance(20); p.chance(25) {
			match.Variant = pick(p.world, "shared", VariantID(match.Group))
		}
		ask(p.world, Operator, match, func(_ PrivateMatch, err error) {
			if err == nil {
				p.reached.note("private match", kind)
			}
		})
	}
	switch roll := p.between(1, 100); {
	case p.replica.inMatch(p.id) && roll <= 30:
		p.moveTo(nil)
		p.after(p.seconds(0, 10), func() { p.logIn(p.on) })
	case p.replica.inMatch(p.id):
		ask(p.world, Operator, WatchMatch{other.id, p.id}, nil)
	case roll <= 35:
		guest := pick(p.world, p.players...).id
		ask(p.world, Operator, InviteToParty{leader, guest}, func(Done, error) { ask(p.world, Operator, JoinParty{Player: guest}, nil) })
	case roll <= 42:
		ask(p.world, Operator, LeaveParty{p.id}, nil)
	case roll <= 49:
		ask(p.world, Operator, KickFromParty{leader, other.id}, nil)
	case roll <= 60:
		ask(p.world, Operator, WarpParty{leader}, nil)
	case roll <= 70:
		ask(p.world, Operator, Enqueue{Group: game, Party: PartyID(leader.String()), Players: []PlayerID{leader}}, nil)
	case roll <= 80:
		start("of a party", StartPrivateMatch{Group: game, Leader: leader})
	case roll <= 90:
		others := []PlayerID{other.id, pick(p.world, p.players...).id}[:p.between(1, 2)]
		start("of teams", StartPrivateMatch{Group: game, Teams: [][]PlayerID{{p.id}, others}})
	default:
		ask(p.world, Operator, Challenge{From: p.id, To: other.id}, func(asked Challenged, _ error) {
			start("of a duel", StartPrivateMatch{Group: asked.Group, Teams: [][]PlayerID{{p.id}, {other.id}}, Duel: true})
		})
	}
}

func (w *world) checkParties() {
	s, members := w.owner.State, PlayerSet{}
	for _, p := range s.parties {
		w.expect(len(p.Members) >= 2, "party %s has %d members", p.ID, len(p.Members))
		for _, player := range p.Members {
			w.expect(!members.Has(player), "player %s is in two parties", player)
			members.add(player)
		}
	}
	for _, session := range s.sessions {
		if session.State.Terminal() {
			continue
		}
		invited := slices.Concat(session.Teams...)
		for _, m := range session.Members {
			w.expect(!session.Private || slices.Contains(invited, m.Player), "private match %s has the stranger %s", session.ID, m.Player)
			w.expect(!slices.Contains(session.Spectators, m.Player), "player %s both plays and watches %s", m.Player, session.ID)
			w.expect(m.away() == (m.RejoinDeadline != 0) && (!m.away() || session.State.inGame()), "match %s keeps %+v", session.ID, m)
		}
	}
}

// checkCompany looks at the replica just after an event.
func (w *world) checkCompany(fact Fact) {
	s := w.replica
	switch e := fact.(type) {
	case *PlayerInvited:
		w.history.invited[[2]PlayerID{e.From, e.To}] = e.ExpiresAt
	case *PartyJoined:
		w.expect(s.time < w.history.invited[[2]PlayerID{e.Leader, e.Player}], "player %s joined a party uninvited", e.Player)
	case *PartyLeft:
		w.reached.note("party exit", string(e.Reason))
	case *TicketQueued:
		if p := s.partyOf[e.Players[0]]; p != nil && len(e.Players) > 1 && e.Party == PartyID(p.Leader().String()) {
			w.reached.note("party", "queued")
		}
	case *TicketReturned:
		for _, session := range s.sessions {
			w.expect(!session.Private || !slices.Contains(session.Tickets, e.Ticket), "ticket %s left a private match for the queue", e.Ticket)
		}
	case *SessionSpectatorSeated:
		session, p := s.sessions[e.Session], s.partyOf[e.Player]
		places := s.Places(s.instances[session.Instance])
		w.expect(session.Rules.MaximumPlayers+len(session.Spectators) <= places, "the spectators of %s take a player's place", session.ID)
		if session.Private {
			plays := func(friend PlayerID) bool { return session.member(friend) != nil }
			w.expect(p != nil && slices.ContainsFunc(p.Members, plays), "the stranger %s watches private match %s", e.Player, e.Session)
			w.reached.note("private match", "watched")
		}
	case *TransferOrdered:
		if session := s.sessions[e.Session]; session != nil && session.Private {
			w.expect(accepts(session.Variants, s.instances[e.Target].Variant), "private match %s is not on its map", session.ID)
		}
		w.expect(!e.Rejoin || s.sessions[e.Session].member(e.Players[0]).away(), "player %s is called back, and has no place", e.Players[0])
	case *SessionMemberAway:
		w.history.away[e.Player] = e.Session
	case *PlayerJoined:
		w.noteReturn(e.Player, e.Session, "came back")
	case *SessionMemberLeft:
		w.noteReturn(e.Player, e.Session, "was given up")
	}
}

func (w *world) noteReturn(player PlayerID, session SessionID, outcome string) {
	if session != "" && w.history.away[player] == session {
		delete(w.history.away, player)
		w.reached.note("away member", outcome)
	}
}

// offlinePartyMember names a player whom a party has yet to give up, or is empty.
func (w *world) offlinePartyMember() string {
	for _, p := range w.players {
		if p.on == nil && w.owner.PartyOf(p.id) != nil {
			return "player " + p.id.String() + " is offline, and still in a party"
		}
	}
	return ""
}
