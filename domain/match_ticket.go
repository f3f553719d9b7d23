package domain

import (
	"reflect"
	"slices"

	"spawner/domain/teams"
)

// TicketState says where a party's attempt to play stands.
type TicketState string

// The states of a ticket.
const (
	TicketStateQueued   TicketState = "QUEUED"
	TicketStateSelected TicketState = "SELECTED"
	TicketStateLeft     TicketState = "LEFT"
)

// CloseReason says why a ticket is [TicketStateLeft].
type CloseReason string

// The reasons to close a ticket. All but the first are announced to proxies.
const (
	ClosedPlayed           CloseReason = "PLAYED"
	ClosedWithdrawn        CloseReason = "WITHDRAWN"
	ClosedDisconnected     CloseReason = "DISCONNECTED"
	ClosedAbsent           CloseReason = "ABSENT"
	ClosedExpired          CloseReason = "EXPIRED"
	ClosedGroupDisabled    CloseReason = "GROUP_DISABLED"
	ClosedMaintenance      CloseReason = "MAINTENANCE"
	ClosedPartyTooLarge    CloseReason = "PARTY_TOO_LARGE"
	ClosedVariantsGone     CloseReason = "VARIANTS_GONE"
	ClosedTransferFailed   CloseReason = "TRANSFER_FAILED"
	ClosedRefused          CloseReason = "REFUSED"
	ClosedLeftLobby        CloseReason = "LEFT_LOBBY"
	ClosedMissedStart      CloseReason = "MISSED_START"
	ClosedGameCancelled    CloseReason = "GAME_CANCELLED"
	ClosedPartyIncomplete  CloseReason = "PARTY_INCOMPLETE"
	ClosedRetriesExhausted CloseReason = "RETRIES_EXHAUSTED"
)

// Ticket is one attempt of one party to play in a group. It is never split.
type Ticket struct {
	ID TicketID `json:"id"`
	Tracked
	State   TicketState `json:"state"`
	Group   GroupID     `json:"groupId"`
	Party   PartyID     `json:"partyId"`
	Players []PlayerID  `json:"players"`
	// Place orders the queue, and is kept when the ticket returns to it.
	Place     Position  `json:"place"`
	QueuedAt  Time      `json:"queuedAt"`
	ExpiresAt Time      `json:"expiresAt"`
	Session   SessionID `json:"sessionId,omitempty"`
	*TicketDetails
}

// TicketDetails is what most queued tickets lack. Those share [noDetails], so write only through [Ticket.details].
type TicketDetails struct {
	// Ratings has one for each player, in a ranked group.
	Ratings []int `json:"ratings,omitzero"`
	// Variants is those that the party accepts, if not all.
	Variants []VariantID `json:"variants,omitzero"`
	Absences []Absence   `json:"absences,omitempty"`
	// Retries counts the returns to the queue from sessions that went wrong.
	Retries     int         `json:"retries,omitempty"`
	CloseReason CloseReason `json:"closeReason,omitempty"`
	ClosedAt    Time        `json:"closedAt,omitzero"`
}

var noDetails TicketDetails

func (t *Ticket) details() *TicketDetails {
	if t.TicketDetails == &noDetails {
		t.TicketDetails = new(TicketDetails)
	}
	return t.TicketDetails
}

func (t *Ticket) become(state TicketState, reason CloseReason, closedAt Time) {
	d := t.details()
	t.State, d.CloseReason, d.ClosedAt = state, reason, closedAt
}

// queue indexes what a minigame group's matchmaking looks at.
type queue struct {
	// bySize holds queued tickets by party size, then place, so that a party that
	// fits nowhere hides none of those behind it.
	bySize           []ranking[*Ticket]
	tickets, players int
	grewAt           Position
	lanes            lanes
	choosy           int // the tickets that name variants

	open    int                           // the tickets that are not closed
	parties sparseLists[PartyID, *Ticket] // the same, in a state that decides

	waiting  ranking[*Session] // WAITING_FOR_INSTANCE, oldest first
	unserved ranking[*Session] // those of them that hold no instance
	lobbies  map[lobbyShape]*ranking[*Session]
}

// lobbyShape is all that decides which tickets fit a session. Sessions that take
// backfill are indexed by it, so a ticket meets each shape once, not each session.
type lobbyShape struct {
	rules   teams.Rules
	parties teams.Parties
}

func newQueue() queue {
	return queue{parties: newSparseLists[PartyID, *Ticket](), lobbies: map[lobbyShape]*ranking[*Session]{}}
}

func (s *State) addTicket(t *Ticket) {
	if t.TicketDetails == nil || reflect.ValueOf(t.TicketDetails).Elem().IsZero() {
		t.TicketDetails = &noDetails
	}
	insert(s.tickets, t.ID, t)
	s.indexTicket(t, enter)
	s.retireTicket(t)
}

// retireTicket queues a closed ticket to be forgotten. One that has a session is forgotten with that session instead.
func (s *State) retireTicket(t *Ticket) {
	if t.State == TicketStateLeft && t.Session == "" {
		s.retiring = append(s.retiring, retirement{t.ClosedAt, refTo(KindTicket, t.ID)})
	}
}

func (s *State) indexTicket(t *Ticket, sign sign) {
	if t.State == TicketStateLeft {
		return
	}
	g := existing(s.groups, t.Group)
	q, size := &g.queue, len(t.Players)
	if q.open += int(sign); s.decides {
		q.parties.set(sign, t.Party, t)
	}
	if t.State != TicketStateQueued {
		return
	}
	for len(q.bySize) <= size {
		q.bySize = append(q.bySize, ranking[*Ticket]{})
	}
	q.bySize[size].update(sign, int64(t.Place), t)
	q.tickets += int(sign)
	q.players += int(sign) * size
	g.indexLanes(t, sign)
	if sign == enter {
		q.grewAt = s.position
	}
	for _, player := range t.Players {
		s.hold(player, t, sign)
	}
}

func (s *State) hold(player PlayerID, t *Ticket, sign sign) {
	if other := s.ticketOf[player]; sign == enter && other != nil {
		contradict("player %s is held by tickets %s and %s", player, other.ID, t.ID)
	}
	setMember(s.ticketOf, sign, player, t)
}

func (s *State) editTicket(id TicketID, edit func(*Ticket)) *Ticket {
	t := existing(s.tickets, id)
	s.indexTicket(t, takeOut)
	edit(t)
	s.indexTicket(t, enter)
	note(s, &s.changes.Tickets, t)
	return t
}

func (s *State) closeTicket(id TicketID, reason CloseReason) *Ticket {
	return s.editTicket(id, func(t *Ticket) { t.become(TicketStateLeft, reason, s.time) })
}

// TicketQueued puts a party at the end of a group's queue.
type TicketQueued struct {
	Ticket    TicketID   `json:"ticketId"`
	Group     GroupID    `json:"groupId"`
	Party     PartyID    `json:"partyId"`
	Players   []PlayerID `json:"players"`
	ExpiresAt Time       `json:"expiresAt"`
	// Ratings has one for each player, in a ranked group.
	Ratings []int `json:"ratings,omitzero"`
	// Variants is those that the party accepts, if not all.
	Variants []VariantID `json:"variants,omitzero"`
	// PrivateMatch is set for a team of that match, which is formed in the same step.
	PrivateMatch SessionID `json:"privateMatch,omitempty"`
}

// Type implements [Fact].
func (*TicketQueued) Type() EventType { return "ticket.queued" }

func (e *TicketQueued) apply(s *State) {
	t := &Ticket{
		ID: e.Ticket, State: TicketStateQueued, Group: e.Group, Party: e.Party, Players: e.Players,
		Place: s.position, QueuedAt: s.time, ExpiresAt: e.ExpiresAt,
	}
	if e.Ratings != nil || e.Variants != nil {
		t.TicketDetails = &TicketDetails{Ratings: e.Ratings, Variants: e.Variants}
	}
	s.addTicket(t)
	note(s, &s.changes.Tickets, t)
	s.notePlayers(t.Players...)
}

// TicketBackfilled adds a queued ticket to a session that exists.
type TicketBackfilled struct {
	Ticket  TicketID  `json:"ticketId"`
	Session SessionID `json:"sessionId"`
}

// Type implements [Fact].
func (*TicketBackfilled) Type() EventType { return "ticket.backfilled" }

func (e *TicketBackfilled) apply(s *State) {
	s.editSession(e.Session, func(session *Session) {
		s.seat(session, e.Ticket)
		session.Revision++
	})
}

// TicketReturned puts a ticket whose session has ended back at its old place.
type TicketReturned struct {
	Ticket TicketID `json:"ticketId"`
	// Counted says that the return uses up one of the ticket's retries.
	Counted bool `json:"counted,omitempty"`
}

// Type implements [Fact].
func (*TicketReturned) Type() EventType { return "ticket.returned" }

func (e *TicketReturned) apply(s *State) {
	t := s.editTicket(e.Ticket, func(t *Ticket) {
		t.State, t.Session = TicketStateQueued, ""
		if e.Counted {
			t.details().Retries++
		}
	})
	s.notePlayers(t.Players...)
}

// TicketClosed ends a ticket that did not get to play.
type TicketClosed struct {
	Ticket TicketID    `json:"ticketId"`
	Reason CloseReason `json:"reason"`
}

// Type implements [Fact].
func (*TicketClosed) Type() EventType { return "ticket.closed" }

func (e *TicketClosed) apply(s *State) {
	t := s.closeTicket(e.Ticket, e.Reason)
	s.retireTicket(t)
	s.notePlayers(t.Players...)
	if session := s.sessions[t.Session]; session != nil && session.State.beforeTransfer() {
		s.editSession(session.ID, func(session *Session) {
			for n := range session.Members {
				if m := &session.Members[n]; m.Ticket == t.ID {
					s.dropMember(session, m, LeftWithdrawn)
				}
			}
			session.Revision++
		})
	}
}

// Queue lists up to so many of a group's queued tickets, first in line first.
func (g *Group) Queue(limit int) (tickets []*Ticket) {
	for size := range g.queue.bySize {
		tickets = appendOldest(tickets, &g.queue.bySize[size], limit)
	}
	slices.SortFunc(tickets, byPlace)
	return tickets[:min(limit, len(tickets))]
}
