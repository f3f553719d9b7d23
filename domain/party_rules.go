package domain

import "slices"

const (
	// PartyGrace is how long a party keeps a member who is offline. It outlasts the restart of a proxy.
	PartyGrace = 2 * Minute
	// rollCallInterval paces the look at a party's members, since no event says that a player has left the network.
	rollCallInterval = 30 * Second
)

// partyWatch is what the owner has observed of one party.
type partyWatch struct {
	calledAt     Time
	offlineSince map[PlayerID]Time
}

func (s *step) settleParty(p *Party) {
	w := s.observations.parties[p.ID]
	if w == nil {
		w = &partyWatch{offlineSince: map[PlayerID]Time{}}
		s.observations.parties[p.ID] = w
	}
	rollCall := s.every(rollCallInterval, &w.calledAt)
	for _, player := range p.Members {
		switch since, missed := w.offlineSince[player]; {
		case s.online(player):
			delete(w.offlineSince, player)
		case missed && s.reached(since.Add(PartyGrace)):
			s.apart()
			s.leaveParty(p, player, PartyExitOffline)
			return
		case !missed && rollCall:
			w.offlineSince[player] = s.now
		}
	}
}

func (s *step) leaveParty(p *Party, player PlayerID, reason PartyExit) {
	left := &PartyLeft{Party: p.ID, Player: player, Reason: reason, Ends: len(p.Members) == 2}
	if player == p.Leader() && !left.Ends {
		left.Successor = p.Members[1]
	}
	s.emit(left)
	if w := s.observations.parties[p.ID]; left.Ends {
		delete(s.observations.parties, p.ID)
	} else if w != nil {
		delete(w.offlineSince, player)
	}
	s.touch(refTo(kindParty, p.ID))
	s.because(s.position)
	s.unqueue(player)
}

// ledBy finds the party that the player leads.
func (s *step) ledBy(player PlayerID) (*Party, error) {
	p := s.partyOf[player]
	if p == nil {
		return nil, deny(DeniedNoParty, "player %s is in no party", player)
	}
	return p, s.checkLeads(player)
}

// checkLeads passes a player who is in no party.
func (s *step) checkLeads(player PlayerID) error {
	if p := s.partyOf[player]; p != nil && p.Leader() != player {
		return deny(DeniedNotLeader, "player %s is in a party, and only its leader, %s, can do that", player, p.Leader())
	}
	return nil
}

func (s *step) checkPartyHasRoom(leader PlayerID) error {
	if p := s.partyOf[leader]; p != nil && len(p.Members) >= PartyLimit {
		return deny(DeniedPartyFull, "the party has %d members, which is the limit", PartyLimit)
	}
	return nil
}

// atHand is stricter than [step.online]: it does not take the word of a proxy that may just have died, once the
// player's server has seen the player go.
func (s *step) atHand(player PlayerID) bool {
	return s.onAServer(player) || s.transferOf[player] != nil || s.anyLogin(player, func(l login) bool { return l.server == "" })
}

// muster lists the leader, and those of the others who are at hand.
func (s *step) muster(p *Party) []PlayerID {
	return slices.DeleteFunc(slices.Clone(p.Members), func(member PlayerID) bool { return member != p.Leader() && !s.atHand(member) })
}

// decide brings along the party of a player who is queued alone, so that a lobby's menu does what /play does.
func (c Enqueue) decide(s *step) (Entry, error) {
	if len(c.Players) == 1 && s.partyOf[c.Players[0]] != nil {
		p, err := s.ledBy(c.Players[0])
		if err != nil {
			return Entry{}, err
		}
		c.Players = s.muster(p)
	}
	return c.queue(s)
}

// unqueue keeps a ticket from splitting a party, or from holding together one that has split.
func (s *step) unqueue(player PlayerID) {
	if t := s.ticketOf[player]; t != nil && t.State == TicketStateQueued {
		s.emit(&TicketClosed{Ticket: t.ID, Reason: ClosedWithdrawn})
	}
}

// InviteToParty asks a player to join the party that another leads, or would lead.
type InviteToParty struct {
	Leader, Player PlayerID
}

func (c InviteToParty) decide(s *step) (Done, error) {
	if err := s.checkLeads(c.Leader); err != nil {
		return Done{}, err
	}
	if p := s.partyOf[c.Leader]; p != nil && p == s.partyOf[c.Player] && c.Player != c.Leader {
		return Done{}, deny(DeniedAlreadyMember, "player %s is in the party already", c.Player)
	}
	if err := s.checkPartyHasRoom(c.Leader); err != nil {
		return Done{}, err
	}
	return Done{}, s.invite(c.Leader, c.Player, "")
}

// JoinParty accepts a leader's invitation, or without one the newest. It takes both out of their queues.
type JoinParty struct {
	Player PlayerID
	Leader PlayerID `json:",omitzero"`
}

func (c JoinParty) decide(s *step) (Done, error) {
	if s.partyOf[c.Player] != nil {
		return Done{}, deny(DeniedInParty, "player %s is in a party, and has to leave it first", c.Player)
	}
	invitation := s.findInvitation(c.Player, func(v *Invitation) bool {
		return v.Duel == "" && (c.Leader == PlayerID{} || v.From == c.Leader) && s.checkLeads(v.From) == nil
	})
	if invitation == nil {
		return Done{}, deny(DeniedNotInvited, "player %s has no such invitation; one lasts a minute", c.Player)
	}
	if err := s.checkPartyHasRoom(invitation.From); err != nil {
		return Done{}, err
	}
	joined := &PartyJoined{Leader: invitation.From, Player: c.Player}
	if p := s.partyOf[joined.Leader]; p != nil {
		joined.Party = p.ID
	} else {
		joined.Party = newID[PartyID](s)
	}
	s.emit(joined)
	s.touch(refTo(kindParty, joined.Party))
	s.unqueue(joined.Player)
	s.unqueue(joined.Leader)
	return Done{}, nil
}

// LeaveParty takes a player out of their party. That withdraws the ticket that they are queued with.
type LeaveParty struct {
	Player PlayerID
}

func (c LeaveParty) decide(s *step) (Done, error) {
	p := s.partyOf[c.Player]
	if p == nil {
		return Done{}, deny(DeniedNoParty, "player %s is in no party", c.Player)
	}
	s.leaveParty(p, c.Player, PartyExitLeft)
	return Done{}, nil
}

// KickFromParty is [LeaveParty] by the leader's will.
type KickFromParty struct {
	Leader, Player PlayerID
}

func (c KickFromParty) decide(s *step) (Done, error) {
	p, err := s.ledBy(c.Leader)
	switch {
	case err != nil:
		return Done{}, err
	case c.Player == c.Leader:
		return Done{}, deny(DeniedSelf, "a leader cannot kick themselves, but can leave")
	case s.partyOf[c.Player] != p:
		return Done{}, deny(DeniedNotMember, "player %s is not in the party", c.Player)
	}
	s.leaveParty(p, c.Player, PartyExitKicked)
	return Done{}, nil
}

// WarpParty brings a party to its leader's server. It takes nobody out of a match, and nobody where they could not go alone.
type WarpParty struct {
	Leader PlayerID
}

func (c WarpParty) decide(s *step) (Done, error) {
	p, err := s.ledBy(c.Leader)
	if err != nil {
		return Done{}, err
	}
	target := s.ServerOf(c.Leader)
	if target == nil || !s.Registered(target) || target.Held || s.groups[target.Group].Type != Hub && !s.groups[target.Group].Open {
		return Done{}, deny(DeniedServerClosed, "a party can be warped only to a hub or an open server that takes players")
	}
	called := slices.DeleteFunc(slices.Clone(p.Members), func(member PlayerID) bool {
		t := s.transferOf[member]
		return !s.atHand(member) || s.inMatch(member) || target.Players.Has(member) || t != nil && t.Target == target.ID
	})
	switch {
	case len(called) == 0:
		return Done{}, deny(DeniedNobodyToWarp, "every member is on %s already, offline or in a match", target.Name())
	case s.shutsOut(target.Group, called):
		return Done{}, deny(DeniedServerClosed, "group %s is in maintenance", target.Group)
	case s.Places(target) != 0 && s.room(target) < len(called):
		return Done{}, deny(DeniedServerFull, "%s has no room for %s", target.Name(), Count(len(called), "more player"))
	}
	s.emit(&PartyWarped{Party: p.ID, Leader: c.Leader, Instance: target.ID, Players: called})
	s.orderTransfer(target, called, Purpose{})
	return Done{}, nil
}
