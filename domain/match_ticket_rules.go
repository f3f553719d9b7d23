package domain

import (
	"cmp"
	"slices"
)

const (
	partyIDLimit = 128
	// RosterLimit bounds every list of players in a command.
	RosterLimit = 10_000
	// queueLimit bounds the players who wait for one group. A ticket that returns to the queue is never refused.
	queueLimit = 500_000
)

// Enqueue puts a party in a minigame's queue. A repeat returns the same ticket.
type Enqueue struct {
	Group   GroupID
	Party   PartyID
	Players []PlayerID
	// Ratings overrides Known, which is Spawner's own. A player with neither is a newcomer.
	Ratings map[PlayerID]float64 `json:",omitzero"`
	Known   map[PlayerID]int     `json:",omitzero"`
	// Variants is those that the party accepts, if not all.
	Variants []VariantID `json:",omitzero"`
}

func (c Enqueue) asked() any {
	c.Known = nil
	return c
}

// Entry is the ticket that an [Enqueue] made or found, as it stood before matchmaking saw it.
type Entry struct {
	Ticket TicketID    `json:"entryId"`
	State  TicketState `json:"state"`
}

func (c Enqueue) queue(s *step) (Entry, error) {
	if err := checkText("partyId", string(c.Party), 1, partyIDLimit); err != nil {
		return Entry{}, err
	}
	if err := checkPlayers("players", c.Players); err != nil {
		return Entry{}, err
	}
	g := s.groups[c.Group]
	switch {
	case g == nil:
		return Entry{}, refuse(Conflict, "no group has the ID %.80q", c.Group)
	case !g.Enabled:
		return Entry{}, refuse(Conflict, "%s", g.describeDisabled())
	case g.Type != Minigame:
		return Entry{}, refuse(Conflict, "group %s is of type %s, and only a minigame has a queue", g.ID, g.Type)
	case s.shutsOut(g.ID, c.Players):
		return Entry{}, refuse(Conflict, "group %s is in maintenance", g.ID)
	case len(c.Players) > g.Matchmaking.LargestParty():
		return Entry{}, deny(DeniedTooManyPlayers, "a party of %d is too large for group %s, which takes parties of up to %d",
			len(c.Players), g.ID, g.Matchmaking.LargestParty())
	}
	if err := cmp.Or(c.checkRatings(), g.checkVariants("variants", c.Variants)); err != nil {
		return Entry{}, err
	}
	if t := s.ticketOf[c.Players[0]]; t != nil && t.Group == c.Group && t.Party == c.Party && s.holdsExactly(t, c.Players) {
		return Entry{t.ID, t.State}, nil
	}
	for t := range g.queue.parties.of(c.Party) {
		if t.State == TicketStateQueued {
			return Entry{}, refuse(Conflict, "party %q is already queued for group %s with other players", c.Party, g.ID)
		}
	}
	for _, player := range c.Players {
		if err := cmp.Or(s.checkFree(player), s.observations.withdrawals.check(player, s.now)); err != nil {
			return Entry{}, err
		}
	}
	if g.queue.players+len(c.Players) > queueLimit {
		return Entry{}, refuse(Conflict, "the queue of group %s is full: %d players wait, and the limit is %d", g.ID, g.queue.players, queueLimit)
	}
	id := newID[TicketID](s)
	s.emit(&TicketQueued{
		Ticket: id, Group: g.ID, Party: c.Party, Players: slices.Clone(c.Players), ExpiresAt: s.now.Add(g.Timeouts.Queue),
		Ratings: c.ratingsIn(g), Variants: narrow(nil, c.Variants),
	})
	s.missThoseOnlyOnProxies(c.Players)
	return Entry{id, TicketStateQueued}, nil
}

func (Enqueue) repeat(s *step, receipt Receipt) Entry {
	if t := s.tickets[receipt.Ticket]; t != nil {
		return Entry{t.ID, t.State}
	}
	return Entry{receipt.Ticket, TicketStateLeft}
}

func checkPlayers(field string, players []PlayerID) error {
	if len(players) == 0 || len(players) > RosterLimit {
		return refuse(Invalid, "%s must list 1 to %d players, not %d", field, RosterLimit, len(players))
	}
	if len(players) == 1 {
		return nil
	}
	distinct := make(PlayerSet, len(players))
	for _, player := range players {
		if distinct.Has(player) {
			return refuse(Invalid, "%s lists %s twice", field, player)
		}
		distinct.add(player)
	}
	return nil
}

func (s *State) heldCount(t *Ticket) (held int) {
	for _, player := range t.Players {
		if s.ticketOf[player] == t {
			held++
		}
	}
	return held
}

func (s *State) holdsExactly(t *Ticket, players []PlayerID) bool {
	return s.heldCount(t) == len(players) && !slices.ContainsFunc(players, func(p PlayerID) bool { return s.ticketOf[p] != t })
}

// inMatch reports whether a session holds the player.
func (s *State) inMatch(player PlayerID) bool {
	t := s.ticketOf[player]
	return t != nil && t.State == TicketStateSelected
}

// unsent reports whether the ticket's first transfer has yet to be ordered.
func (s *State) unsent(t *Ticket) bool {
	return t.State == TicketStateQueued || s.sessions[t.Session].State.beforeTransfer()
}

// Leave withdraws a party's queued ticket. Its result is false only if it is too
// late: the party has been selected into a session.
type Leave struct {
	Group GroupID
	Party PartyID
}

func (c Leave) decide(s *step) (removed bool, _ error) {
	if err := checkText("partyId", string(c.Party), 1, partyIDLimit); err != nil {
		return false, err
	}
	g := s.groups[c.Group]
	if g == nil {
		return true, nil
	}
	var newest *Ticket // several tickets share a party ID only when their players differ
	tooLate := false
	for t := range g.queue.parties.of(c.Party) {
		if t.State != TicketStateQueued {
			tooLate = tooLate || s.heldCount(t) > 0
		} else if newest == nil || t.Place > newest.Place {
			newest = t
		}
	}
	if newest == nil {
		return !tooLate, nil
	}
	s.observations.withdrawals.count(newest.Players, s.now)
	s.emit(&TicketClosed{Ticket: newest.ID, Reason: ClosedWithdrawn})
	return true, nil
}

func (Leave) repeat(*step, Receipt) bool { return true }

// removeFrom is for a ticket's player who has left the network.
func (s *step) removeFrom(t *Ticket, player PlayerID, reason CloseReason) {
	switch session := s.sessions[t.Session]; {
	case s.unsent(t):
		s.emit(&TicketClosed{Ticket: t.ID, Reason: reason})
	case s.awayFrom[player] != nil:
	case s.keepsPlace(session, player):
		s.keepPlace(session, player, LeftDisconnected)
	default:
		s.emit(&SessionMemberLeft{Session: t.Session, Player: player, Reason: LeftDisconnected})
	}
}

func (s *step) settleTicket(t *Ticket) {
	g := s.groups[t.Group]
	s.bookNextExpiry(g, t)
	switch s.bookLook(g, t); {
	case t.State == TicketStateLeft:
		s.forgetSightings(t)
	case s.settleAbsences(t), t.State != TicketStateQueued:
	case !g.Enabled:
		s.emit(&TicketClosed{Ticket: t.ID, Reason: ClosedGroupDisabled})
	case s.shutsOut(g.ID, t.Players):
		s.emit(&TicketClosed{Ticket: t.ID, Reason: ClosedMaintenance})
	case len(t.Players) > g.Matchmaking.LargestParty():
		s.emit(&TicketClosed{Ticket: t.ID, Reason: ClosedPartyTooLarge})
	case !g.offersAny(t.Variants):
		s.emit(&TicketClosed{Ticket: t.ID, Reason: ClosedVariantsGone})
	case (t.ExpiresAt <= s.now || s.expiresBeforeItsTurn(g, t)) && s.due(t.ExpiresAt):
		s.emit(&TicketClosed{Ticket: t.ID, Reason: ClosedExpired})
	}
}

// expiresBeforeItsTurn reports whether a queued ticket needs a wake-up. Most do not: the one before it in line goes first,
// and [step.bookNextExpiry] then books it.
func (s *step) expiresBeforeItsTurn(g *Group, t *Ticket) bool {
	ahead := g.queue.bySize[len(t.Players)].below(int64(t.Place))
	return ahead == nil || s.actsAt(ahead.ExpiresAt) > s.actsAt(t.ExpiresAt)
}

// bookNextExpiry is for a ticket that may have entered or left its line.
func (s *step) bookNextExpiry(g *Group, t *Ticket) {
	if g == nil || len(t.Players) >= len(g.queue.bySize) {
		return
	}
	if next := g.queue.bySize[len(t.Players)].above(int64(t.Place)); next != nil && s.expiresBeforeItsTurn(g, next) {
		s.timers.advance(task{ref: refTo(KindTicket, next.ID)}, s.actsAt(next.ExpiresAt))
	}
}
