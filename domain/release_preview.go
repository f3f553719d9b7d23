package domain

import "slices"

// GroupPreview is what a configuration would do to one group.
type GroupPreview struct {
	Group  GroupID     `json:"groupId"`
	Change GroupChange `json:"change"`
	// Servers counts those that are active beforehand.
	Servers  int              `json:"servers"`
	Settings []SettingChange  `json:"settings,omitempty"`
	Releases []ReleasePreview `json:"releases,omitempty"`
	// Start and Drain list what happens at once. Drain includes starts that are called off.
	Start []ServerPreview `json:"start,omitempty"`
	Drain []ServerPreview `json:"drain,omitempty"`
	// Move is set if a persistent server's world would move.
	Move HostMove `json:"move,omitzero"`
	// Blocker is set if the group would want a server that it could not start.
	Blocker Blocker `json:"blocker,omitzero"`
}

// HostMove is the move of a world.
type HostMove struct {
	From HostID `json:"fromHostId"`
	To   HostID `json:"toHostId"`
}

// GroupChange says what becomes of a group's specification.
type GroupChange string

// The changes to a group.
const (
	GroupUnchanged GroupChange = "UNCHANGED"
	GroupAdded     GroupChange = "ADDED"
	GroupEdited    GroupChange = "EDITED"
	GroupRemoved   GroupChange = "REMOVED"
)

// ReleasePreview is a variant whose files differ from what its group serves.
type ReleasePreview struct {
	Variant VariantID     `json:"variantId"`
	Effect  ReleaseEffect `json:"effect"`
	From    int           `json:"fromRevision"`
	To      int           `json:"toRevision"`
	// Replace names the open servers that would give way, and Finish those whose games would end first.
	Replace []string `json:"replace,omitempty"`
	Finish  []string `json:"finish,omitempty"`
	// WorldOn is the host of a persistent server's world. Left lists the files in which
	// that would not follow the release, unless Uncompared says why they are unknown.
	WorldOn    HostID     `json:"worldHostId,omitempty"`
	Left       []LeftFile `json:"left,omitempty"`
	Uncompared string     `json:"uncompared,omitempty"`
}

// ReleaseEffect says what becomes of a variant's files.
type ReleaseEffect string

// The effects of a variant's files.
const (
	RollsOut  ReleaseEffect = "ROLLS_OUT"
	NextStart ReleaseEffect = "NEXT_START" // a persistent server takes it when it next starts
	Withheld  ReleaseEffect = "WITHHELD"   // it was rolled back or undone, and has not changed since
)

// ServerPreview is a server that would start or drain.
type ServerPreview struct {
	Name     string    `json:"name"`
	Variant  VariantID `json:"variantId"`
	Revision int       `json:"revision"`
	Host     HostID    `json:"hostId"`
	Players  int       `json:"players"`
	Reason   string    `json:"reason"`
}

func previewOf(i *Instance, reason string) ServerPreview {
	return ServerPreview{Name: i.Name(), Variant: i.Variant, Revision: i.Revision, Host: i.Host, Players: i.PlayerCount(), Reason: reason}
}

// Preview tells what a configuration would do to each group. It really applies it, so the caller must pass a copy of the state.
func Preview(state *State, settings Settings, now Time, c Configuration) ([]GroupPreview, error) {
	d := resumed(state, settings, now)
	type standing struct {
		GroupSpec
		servers  int
		rollouts map[VariantID]Rollout
	}
	before := map[GroupID]standing{}
	for g := range d.Groups() {
		before[g.ID] = standing{GroupSpec: g.GroupSpec, servers: g.pool.active, rollouts: map[VariantID]Rollout{}}
		for _, choice := range g.Variants {
			before[g.ID].rollouts[choice.ID] = d.RolloutOf(g, choice)
		}
	}
	events, err := tryOut(d, now, Configure{c})
	if err != nil {
		return nil, err
	}

	previews := []GroupPreview{}
	for g := range d.Groups() {
		old, existed := before[g.ID]
		p := GroupPreview{Group: g.ID, Change: GroupEdited, Servers: old.servers}
		switch {
		case !existed:
			p.Change = GroupAdded
		case sameJSON(old.GroupSpec, g.GroupSpec):
			p.Change = GroupUnchanged
		case !c.lists(g.ID) && g.File != "":
			p.Change = GroupRemoved
		default:
			p.Settings = compareSettings(old.GroupSpec, g.GroupSpec)
		}
		for _, choice := range g.Variants {
			if was, listed := choiceAmong(old.Variants, choice.ID); listed {
				p.previewRelease(d.State, choice, was.Checksum != choice.Checksum, old.rollouts[choice.ID].Serving)
			}
		}
		if g.Type == Persistent && g.HasWorld() && g.Host != "" && g.Host != old.Host && g.Host != g.Home {
			p.Move = HostMove{From: g.Home, To: g.Host}
		}
		p.previewServers(d.State, events)
		if p.Change != GroupUnchanged || len(p.Releases)+len(p.Start)+len(p.Drain) > 0 {
			p.Blocker = d.GroupBlocker(g, now)
			previews = append(previews, p)
		}
	}
	return previews, nil
}

func (p *GroupPreview) previewRelease(s *State, choice VariantChoice, changed bool, served Release) {
	g := s.groups[p.Group]
	r := s.RolloutOf(g, choice)
	release := ReleasePreview{Variant: choice.ID, From: served.Revision, To: s.variants[choice.Checksum].Revision}
	switch {
	case choice.Checksum == served.Checksum, !changed && r.Target.Checksum == choice.Checksum && r.State.UnderWay():
		return
	case !changed:
		release.Effect = Withheld
	case g.Type == Persistent:
		if release.Effect = NextStart; g.HasWorld() {
			release.WorldOn = g.Home
		}
	default:
		release.Effect = RollsOut
		for _, i := range g.pool.members {
			switch {
			case i.Variant != choice.ID || !i.State.Active() || i.State == InstanceStateDraining || r.Target.includes(i):
			case !i.reserved():
				release.Replace = append(release.Replace, i.Name())
			default:
				release.Finish = append(release.Finish, i.Name())
			}
		}
		slices.Sort(release.Replace)
		slices.Sort(release.Finish)
	}
	p.Releases = append(p.Releases, release)
}

func (p *GroupPreview) previewServers(s *State, events []Event) {
	add := func(list *[]ServerPreview, id InstanceID, reason string) {
		if i := s.instances[id]; i != nil && i.Group == p.Group {
			*list = append(*list, previewOf(i, reason))
		}
	}
	for _, event := range events {
		switch e := event.Fact.(type) {
		case *InstanceCreated:
			add(&p.Start, e.Instance, string(e.Reason))
		case *InstanceDraining:
			add(&p.Drain, e.Instance, string(e.Reason))
		case *InstanceFailed:
			add(&p.Drain, e.Instance, string(e.Reason))
		case *InstanceStopping:
			if e.Reason == StopUnwanted {
				add(&p.Drain, e.Instance, string(e.Reason))
			}
		}
	}
}
