package domain

import "fmt"

// A minigame with a long queue fills each gap that its matches leave, so none would ever grow large enough for a larger
// server. A group that is passed over in this way has the host keep what comes free, until its server fits.

// KeptRoom is what a host saves up for a group's next server. The zero value is none.
type KeptRoom struct {
	Host HostID    `json:"hostId"`
	Need Resources `json:"need"`
}

// GroupRoomKept keeps minigames' smaller servers from the room that a group waits for, or with no room ends that.
type GroupRoomKept struct {
	Group GroupID  `json:"groupId"`
	Room  KeptRoom `json:"room,omitzero"`
}

// Type implements [Fact].
func (*GroupRoomKept) Type() EventType { return "group.room_kept" }

func (e *GroupRoomKept) apply(s *State) {
	g := existing(s.groups, e.Group)
	for _, room := range [...]KeptRoom{g.KeptRoom, e.Room} {
		if room.Host != "" {
			s.changes.Mentioned = append(s.changes.Mentioned, refTo(KindHost, room.Host))
		}
	}
	g.KeptRoom = e.Room
	s.indexKeptRoom(g)
	note(s, &s.changes.Groups, g)
}

func (s *State) indexKeptRoom(g *Group) {
	if delete(s.keepers, g.ID); g.KeptRoom.Host != "" {
		s.keepers[g.ID] = g
	}
}

// yields reports whether a server of this size has to leave another group the room that is kept for it. Only a minigame's
// do: others take their room once, and players may have no other way in.
func (g *Group) yields(size Resources, to *Group, room KeptRoom) bool {
	return g.Type == Minigame && g != to && g.Priority <= to.Priority && !size.covers(room.Need)
}

// keeperAgainst returns the group, if any, whose kept room a new server would take.
func (s *State) keeperAgainst(g *Group, size Resources, h *Host) (keeper *Group) {
	for _, other := range s.keepers {
		room := other.KeptRoom
		if room.Host == h.ID && g.yields(size, other, room) && !h.fitsBoth(size, room.Need) && (keeper == nil || other.ID < keeper.ID) {
			keeper = other
		}
	}
	return keeper
}

func (h *Host) fitsBoth(a, b Resources) bool {
	return h.free().covers(a.plus(b)) && len(h.instances)+1 < h.Offer.Ports
}

// comesFree reports whether the room will be there once some matches have ended. Idle servers may stay for ever, so none counts.
func (s *State) comesFree(g *Group, room KeptRoom) bool {
	h := s.hosts[room.Host]
	return h != nil && h.takesNewServers() && h.fitsWithout(room.Need, func(i *Instance) bool {
		ends := i.leaving() || i.State == InstanceStateDraining || i.State.Active() && i.Session != ""
		return ends && s.groups[i.Group] != nil && s.groups[i.Group].yields(i.Resources, g, room)
	})
}

// keepRoom also looks after the room of others, since a change to this group's servers may mean that it will never come free.
func (s *step) keepRoom(g *Group) {
	room := s.roomToKeep(g)
	if room != g.KeptRoom {
		s.emit(&GroupRoomKept{g.ID, room})
	}
	if room.Host != "" {
		s.awaitingRoom[g.ID] = g.ID
	}
	if len(s.keepers) == 0 {
		return
	}
	for other := range byID(s.keepers) {
		if !s.comesFree(other, other.KeptRoom) {
			s.apart()
			s.emit(&GroupRoomKept{Group: other.ID})
		}
	}
}

// roomToKeep begins on the host where the group was just passed over, and ends with each server that it gets.
func (s *step) roomToKeep(g *Group) KeptRoom {
	h, rival := s.hosts[g.KeptRoom.Host], s.passedOverFor(g)
	if h == nil && rival != nil {
		h = s.hosts[rival.Host]
	}
	if h == nil || s.placed != nil && s.placed.Group == g.ID || !s.mayUse(g, h) {
		return KeptRoom{}
	}
	room := KeptRoom{h.ID, s.unmetNeed(g)}
	begins := g.KeptRoom.Host != h.ID
	if room.Need == (Resources{}) || h.fits(room.Need) || !s.comesFree(g, room) ||
		begins && !s.groups[rival.Group].yields(rival.Resources, g, room) {
		return KeptRoom{}
	}
	return room
}

// passedOverFor returns the server that this step has just placed, if the group waits for room and was ahead in line.
func (s *step) passedOverFor(g *Group) *Instance {
	if _, waits := s.awaitingRoom[g.ID]; !waits || s.placed == nil {
		return nil
	}
	rival := s.groups[s.placed.Group]
	if (task{priority: g.Priority, servers: g.pool.active}).precedes(task{priority: rival.Priority, servers: rival.pool.active}) {
		return s.placed
	}
	return nil
}

func (s *step) mayUse(g *Group, h *Host) bool {
	_, allowed := g.Placement.rank(h)
	return allowed && (g.PinnedHost() == "" || g.PinnedHost() == h.ID) && h.portHolder(g, s.nextHandover(g, s.now).old) == nil
}

// unmetNeed is the size of the server that the group lacks for want of room, and zero if it lacks none.
func (s *step) unmetNeed(g *Group) Resources {
	switch s.GroupBlocker(g, s.now).Cause {
	case InsufficientCPU, InsufficientMemory, InsufficientResources:
	default:
		return Resources{}
	}
	choices := g.choices
	if variants, matchWaits := g.awaitedVariants(s.now); matchWaits {
		choices = g.choicesAmong(variants)
	} else if wanted := s.wantedForRollout(g); wanted != nil && g.Plan().Start == 0 {
		choices = wanted
	}
	return s.smallestNeed(choices, g, s.now)
}

func describeKeptRoom(h *Host, keeper *Group) Blocker {
	return Blocker{InsufficientResources, fmt.Sprintf("the room on %s is kept for group %s, which waits to start a larger server",
		h.ID, keeper.ID)}
}
