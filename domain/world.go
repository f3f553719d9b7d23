package domain

import (
	"maps"
	"slices"
)

// World is the files of a persistent group on one host, as that host's agent finds them.
type World struct {
	Group GroupID `json:"groupId"`
	Host  HostID  `json:"hostId"`
	// Path is the server's directory on its host.
	Path string `json:"path"`
	// Size is zero if the files are too many to count in a moment.
	Size Bytes `json:"sizeBytes"`
	// Absent says that the host has only replaced copies, as after a move.
	Absent bool `json:"absent,omitempty"`
	// Instance is the server that has the world now, if any.
	Instance InstanceID `json:"instanceId,omitempty"`
	// Mark is the point in the log at which the world was last started, adopted or restored.
	Mark     LogMark         `json:"mark,omitzero"`
	Replaced []ReplacedWorld `json:"replaced,omitempty"`
}

// ReplacedWorld is what a restore took the place of, or a move left behind.
type ReplacedWorld struct {
	Name string `json:"name"`
	Size Bytes  `json:"sizeBytes"`
}

// WorldAct is something that an operator does to a world.
type WorldAct string

// The acts.
const (
	WorldBackedUp WorldAct = "BACKED_UP"
	WorldRestored WorldAct = "RESTORED"
	// WorldAdopted lets this log start a world that another one started last.
	WorldAdopted WorldAct = "ADOPTED"
	WorldDeleted WorldAct = "DELETED"
	// WorldExported copies the map of one level, for a template.
	WorldExported WorldAct = "EXPORTED"
)

// WorldHandled records an act that a host has carried out.
type WorldHandled struct {
	Act   WorldAct `json:"act"`
	Group GroupID  `json:"groupId"`
	Host  HostID   `json:"hostId"`
	// Checksum and Size are those of the archive that was made or restored.
	Checksum Checksum `json:"checksum,omitempty"`
	Size     Bytes    `json:"sizeBytes,omitempty"`
	// Replaced names what a restore kept, or the kept world that was backed up or deleted.
	Replaced string `json:"replaced,omitempty"`
	// Minecraft is the version that saved a restored world, if its level tells.
	Minecraft string `json:"minecraft,omitempty"`
}

// Type implements [Fact].
func (*WorldHandled) Type() EventType { return "world.handled" }

// A world outlives its group, and may precede it.
func (e *WorldHandled) apply(s *State) {
	ifPresent(s.groups[e.Group], func(g *Group) { note(s, &s.changes.Groups, g) })
	ifPresent(s.hosts[e.Host], func(h *Host) { note(s, &s.changes.Hosts, h) })
}

// NoteWorld records an act. If that changed the world, it also clears the group's failed starts, since the world may
// have been their cause.
type NoteWorld WorldHandled

func (c NoteWorld) decide(s *step) (Done, error) {
	if CheckConfigID(c.Group) != nil || CheckConfigID(c.Host) != nil {
		return Done{}, refuse(Invalid, "group %.80q and host %.80q name no world", c.Group, c.Host)
	}
	if !slices.Contains([]WorldAct{WorldBackedUp, WorldRestored, WorldAdopted, WorldDeleted, WorldExported}, c.Act) {
		return Done{}, refuse(Invalid, "%.80q is nothing that is done to a world", c.Act)
	}
	if err := checkText("the world's checksum, name and version", string(c.Checksum)+c.Replaced+c.Minecraft, 0, 256); err != nil {
		return Done{}, err
	}
	s.emit(new(WorldHandled(c)))
	if g := s.groups[c.Group]; g != nil && c.Act != WorldBackedUp && c.Act != WorldExported {
		if s.forgiveStarts(g); g.Type == Persistent {
			s.followAct(g, WorldHandled(c))
		}
	}
	return Done{}, nil
}

func (s *step) forgiveStarts(g *Group) {
	for _, variant := range slices.Sorted(maps.Keys(g.Startup)) {
		s.dropPolicy(g, variant)
	}
}
