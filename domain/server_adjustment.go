package domain

import "cmp"

// Adjustments are what an operator or a plugin has set on one server.
type Adjustments struct {
	// MaximumPlayers replaces the group's, unless it is zero.
	MaximumPlayers int `json:"maximumPlayers,omitempty"`
	// Held reserves the server for a game that Spawner does not run: it gets no players, and is not replaced.
	Held bool `json:"held,omitempty"`
	// SelfCounted says that its player count is set through the API, and not taken from pings.
	SelfCounted bool `json:"selfCounted,omitempty"`
	// Properties override the group's.
	Properties Properties `json:"properties,omitempty"`
}

// InstanceAdjusted replaces an instance's adjustments.
type InstanceAdjusted struct {
	Instance InstanceID `json:"instanceId"`
	Adjustments
}

// Type implements [Fact].
func (*InstanceAdjusted) Type() EventType { return "instance.adjusted" }

func (e *InstanceAdjusted) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) { i.Adjustments = e.Adjustments })
}

// AdjustInstance replaces a server's adjustments, provided that they still are what the caller read.
type AdjustInstance struct {
	Instance InstanceID
	From, To Adjustments
	// Players is nil to leave the count alone.
	Players *int
}

func (c AdjustInstance) decide(s *step) (Done, error) {
	if err := c.To.Properties.check(); err != nil {
		return Done{}, refuse(Invalid, "%v", err)
	}
	players := *cmp.Or(c.Players, new(0))
	if min(players, c.To.MaximumPlayers) < 0 || max(players, c.To.MaximumPlayers) > PlayersLimit {
		return Done{}, refuse(Invalid, "a number of players must be from 0 to %d", PlayersLimit)
	}
	i := s.instances[c.Instance]
	switch {
	case i == nil:
		return Done{}, refuse(NotFound, "no server has the ID %.80q", c.Instance)
	case !i.State.Active():
		return Done{}, refuse(Conflict, "%s is %s", i.Name(), i.State)
	case i.Adjustments != c.From:
		return Done{}, refuse(Stale, "%s was changed meanwhile", i.Name())
	case s.groups[i.Group].Type == Minigame && (c.To.Held || c.To.MaximumPlayers != 0 || players != 0):
		return Done{}, refuse(Conflict, "%s belongs to a minigame, whose matches decide who is on it", i.Name())
	case c.To.Held && !i.Held && (i.State != InstanceStateRunning || i.booting() || i.Soaking), players > 0 && i.queued():
		return Done{}, refuse(Conflict, "%s is %s, and takes no players", i.Name(), i.Phase())
	}
	if c.To != c.From {
		s.emit(&InstanceAdjusted{Instance: i.ID, Adjustments: c.To})
	}
	if c.Players != nil && i.Headcount != players {
		s.emit(&InstanceCounted{Instance: i.ID, Players: players})
	}
	return Done{}, nil
}

// placesOn returns zero if nothing limits the server's players.
func (g *Group) placesOn(i *Instance) int {
	if i.MaximumPlayers == 0 && i.Places != 0 {
		return min(i.Places, cmp.Or(g.maximumPlayers(), i.Places))
	}
	return cmp.Or(i.MaximumPlayers, g.maximumPlayers())
}

// Places returns how many players an instance that is no orphan may have, or zero for any number.
func (s *State) Places(i *Instance) int { return s.groups[i.Group].placesOn(i) }
