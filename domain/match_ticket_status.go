package domain

// TicketStatus is a ticket as its players would want to see it.
type TicketStatus struct {
	Ticket    TicketID    `json:"ticketId"`
	State     TicketState `json:"state"`
	Group     GroupID     `json:"groupId"`
	Party     PartyID     `json:"partyId"`
	Players   []PlayerID  `json:"players"`
	QueuedAt  Time        `json:"queuedAt"`
	ExpiresAt Time        `json:"expiresAt"`
	Retries   int         `json:"retries"`
	// Place counts from 1 among the group's queued tickets.
	Place      int     `json:"place,omitempty"`
	WaitingFor Blocker `json:"waitingFor,omitzero"`
	// MissingPlayers is how many more the queue needs for a match.
	MissingPlayers int         `json:"missingPlayers,omitempty"`
	Session        SessionID   `json:"sessionId,omitempty"`
	Instance       InstanceID  `json:"instanceId,omitempty"`
	CloseReason    CloseReason `json:"closeReason,omitempty"`
}

// TicketStatus explains a ticket, by asking the code that decides about it.
func (s *State) TicketStatus(t *Ticket, now Time) TicketStatus {
	status := TicketStatus{
		Ticket: t.ID, State: t.State, Group: t.Group, Party: t.Party, Players: t.Players,
		QueuedAt: t.QueuedAt, ExpiresAt: t.ExpiresAt, Retries: t.Retries, Session: t.Session, CloseReason: t.CloseReason,
	}
	g := s.groups[t.Group]
	switch t.State {
	case TicketStateQueued:
		status.Place = 1
		for size := range g.queue.bySize {
			status.Place += g.queue.bySize[size].countBelow(int64(t.Place))
		}
		status.WaitingFor, status.MissingPlayers = s.QueueBlocker(g, now), max(0, g.missingPlayers())
	case TicketStateSelected:
		session := s.sessions[t.Session]
		status.Instance, status.WaitingFor = session.Instance, s.SessionBlocker(session, now)
	case TicketStateLeft:
	}
	return status
}
