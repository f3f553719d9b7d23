package domain

// VariantDefined makes a variant's exact content known. Earlier content stays
// known until [VariantForgotten], since instances keep what they were created with.
type VariantDefined struct {
	Variant Variant `json:"variant"`
}

// Type implements [Fact].
func (*VariantDefined) Type() EventType { return "variant.defined" }

func (e *VariantDefined) apply(s *State) {
	s.variants[e.Variant.Checksum] = &e.Variant
	s.addDownloadsOf(&e.Variant)
}

// GroupConfigured creates a group or replaces its specification.
type GroupConfigured struct {
	Group GroupSpec `json:"group"`
}

// Type implements [Fact].
func (*GroupConfigured) Type() EventType { return "group.configured" }

func (e *GroupConfigured) apply(s *State) {
	if s.groups[e.Group.ID] == nil {
		s.addGroup(&Group{GroupSpec: e.Group})
	}
	g := s.groups[e.Group.ID]
	if g.Deleted {
		g.Deleted, g.Edited, g.Refused = false, Edited{}, nil
	}
	g.Edited = s.edited(g.Edited)
	s.replaceSpec(g, e.Group)
}

func (s *State) replaceSpec(g *Group, spec GroupSpec) {
	wasRanked := g.Matchmaking.Ranked()
	s.reindexAround(g.pool.members, func() { g.GroupSpec = spec })
	if wasRanked != spec.Matchmaking.Ranked() {
		g.buildLanes()
	}
	g.indexChoices()
	s.indexWorld(g)
	g.dropUnlistedBookings()
	g.queue.grewAt = s.position // new rules may find a match in the same tickets
	note(s, &s.changes.Groups, g)
}

// GroupDeleted disables a group, lets go of what it runs, and hides it.
type GroupDeleted struct {
	Group     GroupID   `json:"groupId"`
	GroupType GroupType `json:"groupType"`
	Name      string    `json:"name"`
}

// Type implements [Fact].
func (*GroupDeleted) Type() EventType { return "group.deleted" }

func (e *GroupDeleted) apply(s *State) {
	g := existing(s.groups, e.Group)
	spec := g.GroupSpec
	spec.Enabled, spec.Variants, spec.Recipe = false, []VariantChoice{}, Recipe{}
	g.Deleted = true
	s.replaceSpec(g, spec)
	s.gate.reopen(g.ID)
}

// GroupForgotten drops a deleted group that nothing refers to.
type GroupForgotten struct {
	Group GroupID `json:"groupId"`
}

// Type implements [Fact].
func (*GroupForgotten) Type() EventType { return "group.forgotten" }

func (e *GroupForgotten) apply(s *State) {
	delete(s.groups, existing(s.groups, e.Group).ID)
	delete(s.worlds, e.Group)
	delete(s.keepers, e.Group)
}
