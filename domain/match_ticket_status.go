package domain

import (
	"cmp"
	"fmt"
	"slices"

	"spawner/domain/teams"
)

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
	Variants  []VariantID `json:"variants,omitzero"`
	// Rating is the party's mean, and Window the gap that it accepts by now, in a ranked group.
	Rating *int `json:"rating,omitzero"`
	Window *int `json:"window,omitzero"`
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
		Variants: t.Variants,
	}
	g := s.groups[t.Group]
	switch t.State {
	case TicketStateQueued:
		if g.Matchmaking.Ranked() {
			status.Rating, status.Window = new(t.Rating()), new(g.Matchmaking.Rating.at(t.QueuedAt, now))
		}
		status.Place = 1
		for size := range g.queue.bySize {
			status.Place += g.queue.bySize[size].countBelow(int64(t.Place))
		}
		status.WaitingFor, status.MissingPlayers = s.ticketBlocker(g, t, now), max(0, g.missingPlayers())
	case TicketStateSelected:
		session := s.sessions[t.Session]
		status.Instance, status.WaitingFor = session.Instance, s.SessionBlocker(session, now)
	case TicketStateLeft:
	}
	return status
}

// awaitedVariants reports whether a match waits for a server that is not warm, and which variants it accepts.
func (g *Group) awaitedVariants(now Time) (variants []VariantID, waits bool) {
	if session := g.queue.unserved.first(); session != nil {
		return session.Variants, g.warmInstance(session.Variants) == nil
	}
	if g.Type != Minigame || g.missingPlayers() > 0 || g.queue.choosy == 0 && g.warmInstance(nil) != nil {
		return nil, false
	}
	tickets := g.nextMatch(teams.NewMatcher(g.Matchmaking.Rules), now)
	return acceptedBy(tickets), tickets != nil && g.warmInstance(acceptedBy(tickets)) == nil
}

// QueueBlocker says what a group's queued tickets wait for, if it has any. Where they differ, it speaks of the first.
func (s *State) QueueBlocker(g *Group, now Time) Blocker {
	if g.queue.tickets == 0 {
		return Blocker{}
	}
	return s.ticketBlocker(g, g.heads()[0], now)
}

func (s *State) ticketBlocker(g *Group, t *Ticket, now Time) Blocker {
	if missing := g.missingPlayers(); missing > 0 {
		return Blocker{AwaitingPlayers, "needs " + Count(missing, "more player")}
	}
	var tickets []*Ticket
	switch matcher := teams.NewMatcher(g.Matchmaking.Rules); {
	case g.Matchmaking.Ranked():
		p := new(neighbourhood).look(g, t, g.contested(t.Variants), matcher, now)
		if tickets = p.tickets; tickets != nil && !p.due(now) {
			return g.ratingBlocker(t, p, now)
		}
	case g.queue.choosy > 0:
		tickets = g.bestMatchOn(g.contested(t.Variants), matcher)
	default:
		tickets = g.nextMatch(matcher, now)
	}
	if tickets == nil {
		return g.mismatchBlocker(t)
	}
	return cmp.Or(s.serverBlocker(g, acceptedBy(tickets), now), Blocker{AwaitingTurn, "older tickets are being seated"})
}

func (s *State) serverBlocker(g *Group, variants []VariantID, now Time) Blocker {
	if g.warmInstance(variants) != nil {
		return Blocker{}
	}
	return s.blockerAmong(g.choicesAmong(variants), g, now, startOverrides{})
}

func (g *Group) ratingBlocker(t *Ticket, p prospect, now Time) Blocker {
	outlook := "it will not widen that far in time"
	if p.dueAt < t.ExpiresAt {
		outlook = "it is wide enough in " + max(now.Until(p.dueAt), Second).Brief()
	}
	return Blocker{AwaitingRating, fmt.Sprintf("the closest match for a rating of %d spans %d points, and the window is %d; %s",
		t.Rating(), p.gap(), g.Matchmaking.Rating.at(p.since, now), outlook)}
}

// mismatchBlocker tells whether the variants or the parties' sizes keep a ticket from any match.
func (g *Group) mismatchBlocker(t *Ticket) Blocker {
	others := slices.DeleteFunc(g.candidates(g.Matchmaking.MaximumPlayers), func(other *Ticket) bool { return other == t })
	regardless := selectAmong(append([]*Ticket{t}, others...), teams.NewMatcher(g.Matchmaking.Rules))
	switch {
	case g.queue.choosy == 0 || regardless == nil || regardless[0] != t:
		return Blocker{AwaitingParties, fmt.Sprintf("the %d queued players' parties do not add up to balanced teams", g.queue.players)}
	case len(t.Variants) > 0:
		detail := fmt.Sprintf("too few of the %d queued players accept one of the variants %v", g.queue.players, t.Variants)
		return Blocker{AwaitingVariant, detail}
	default:
		return Blocker{AwaitingVariant, fmt.Sprintf("too few of the %d queued players accept the same variant", g.queue.players)}
	}
}
