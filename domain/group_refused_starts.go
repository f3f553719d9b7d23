package domain

import "slices"

// RefusedStart is an operator's start that its group could not take.
type RefusedStart struct {
	// ID is that which the instance would have had.
	ID     InstanceID `json:"id"`
	At     Time       `json:"at"`
	Reason string     `json:"reason"`
}

const (
	refusedStartsLimit   = 100
	refusedStartLifetime = Hour
)

// RefusedStarts lists those of the last hour, oldest first.
func (g *Group) RefusedStarts(now Time) []RefusedStart {
	return slices.DeleteFunc(slices.Clone(g.Refused), func(r RefusedStart) bool { return r.At.Add(refusedStartLifetime) <= now })
}

// GroupStartRefused adds to a group's refused starts.
type GroupStartRefused struct {
	Group  GroupID    `json:"groupId"`
	Start  InstanceID `json:"startId"`
	Reason string     `json:"reason"`
}

// Type implements [Fact].
func (*GroupStartRefused) Type() EventType { return "group.start_refused" }

func (e *GroupStartRefused) apply(s *State) {
	g := existing(s.groups, e.Group)
	refused := append(g.RefusedStarts(s.time), RefusedStart{e.Start, s.time, e.Reason})
	g.Refused = refused[max(0, len(refused)-refusedStartsLimit):]
	note(s, &s.changes.Groups, g)
}

// GroupRefusedStartsCleared empties a group's refused starts.
type GroupRefusedStartsCleared struct {
	Group GroupID `json:"groupId"`
}

// Type implements [Fact].
func (*GroupRefusedStartsCleared) Type() EventType { return "group.refused_starts_cleared" }

func (e *GroupRefusedStartsCleared) apply(s *State) {
	g := existing(s.groups, e.Group)
	g.Refused = nil
	note(s, &s.changes.Groups, g)
}
