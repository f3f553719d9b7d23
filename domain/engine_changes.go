package domain

import "slices"

// Changes lists what one event changed. The owner settles these entities, the log stores them as [Event.Concerns],
// and projections update their views of them.
type Changes struct {
	Groups    []*Group
	Hosts     []*Host
	Instances []*Instance
	Sessions  []*Session
	Tickets   []*Ticket
	Transfers []*Transfer
	Incidents []*Incident
	Players   []PlayerID
	Registry  []RegistryChange
	Results   []*Result
	Voidings  []*Voiding
	// Mentioned is what the event is about, though the state may have forgotten it.
	Mentioned []Ref
}

func (c *Changes) reset() {
	*c = Changes{
		Groups: c.Groups[:0], Hosts: c.Hosts[:0], Instances: c.Instances[:0], Sessions: c.Sessions[:0],
		Tickets: c.Tickets[:0], Transfers: c.Transfers[:0], Incidents: c.Incidents[:0], Players: c.Players[:0], Registry: c.Registry[:0],
		Mentioned: c.Mentioned[:0],
	}
}

// Tracked is part of every entity.
type Tracked struct {
	// ChangedAt is the position of the last event that changed the entity.
	ChangedAt Position `json:"changedAt"`
}

func (t *Tracked) track(position Position) (first bool) {
	first, t.ChangedAt = t.ChangedAt != position, position
	return first
}

func note[E interface{ track(Position) bool }](s *State, changed *[]E, entity E) {
	if entity.track(s.position) {
		*changed = append(*changed, entity)
	}
}

func (s *State) notePlayers(players ...PlayerID) {
	s.changes.Players = append(s.changes.Players, players...)
}

func (c *Changes) appendConcerns(refs []Ref) []Ref {
	var groups [4]GroupID
	inGroups := groups[:0]
	add := func(ref Ref, group GroupID) {
		refs = append(refs, ref)
		if group != "" && !slices.Contains(inGroups, group) {
			inGroups = append(inGroups, group)
		}
	}
	for _, g := range c.Groups {
		inGroups = append(inGroups, g.ID)
	}
	for _, h := range c.Hosts {
		add(refTo(KindHost, h.ID), "")
	}
	for _, i := range c.Instances {
		add(refTo(KindInstance, i.ID), i.Group)
	}
	for _, session := range c.Sessions {
		add(refTo(KindSession, session.ID), session.Group)
	}
	for _, t := range c.Tickets {
		add(refTo(KindTicket, t.ID), t.Group)
	}
	for _, t := range c.Transfers {
		add(refTo(KindTransfer, t.ID), "")
	}
	for _, incident := range c.Incidents {
		add(refTo(KindIncident, incident.ID), incident.Group)
		if incident.Scope == ScopeHost {
			add(Ref{KindHost, incident.ScopeID}, "")
		}
	}
	for _, player := range c.Players {
		add(Ref{KindPlayer, player.String()}, "")
	}
	for _, group := range inGroups {
		refs = append(refs, refTo(KindGroup, group))
	}
	return append(refs, c.Mentioned...)
}
