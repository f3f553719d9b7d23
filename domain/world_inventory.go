package domain

import "fmt"

// WorldInventory is what a [KeepAlive] tells of worlds.
type WorldInventory struct {
	// Held has the mark of each world whose files the host has, with its level. A mark that is damaged or missing is zero.
	Held map[GroupID]LogMark `json:"held,omitempty"`
	// Known is where the host was told that the network's worlds are. Through it, a log learns of those of a lost one.
	Known map[GroupID]HostID `json:"known,omitempty"`
	// Jobs lists those of which the host has a step, or files.
	Jobs []JobReport `json:"jobs,omitempty"`
}

// observeWorlds is given no inventory by an agent that is older than jobs.
func (s *step) observeWorlds(h *Host, inventory *WorldInventory) {
	if inventory == nil {
		for g := range byID(s.worlds) {
			if j := g.Job(); j != nil && j.Worker() == h.ID {
				s.failJob(g, j, fmt.Sprintf("the agent of host %s is too old for it, and has to be upgraded", h.ID))
			}
		}
		return
	}
	s.watchHost(h.ID).worlds = *inventory
	for g := range byID(s.worlds) {
		if mark, held := inventory.Held[g.ID]; held {
			s.observeFiles(h, g, mark)
		}
		if j := g.Job(); j != nil && j.Worker() == h.ID {
			s.observeJob(g, j, inventory.Jobs)
		}
		if known := inventory.Known[g.ID]; g.HasWorld() && known != g.Home {
			s.Orders = append(s.Orders, Order{Operation: Remember, Host: h.ID, Group: g.ID, Home: g.Home})
		} else if g.Home == "" && known != "" {
			s.touch(refTo(KindGroup, g.ID))
		}
	}
	for _, reported := range inventory.Jobs {
		if g := s.groups[reported.Group]; g == nil || g.Job() == nil || g.Job().ID != reported.Job {
			s.dropJob(h.ID, reported.Group, reported.Job)
		}
	}
}

// observeFiles handles a host's word that it has a copy of a group's world.
func (s *step) observeFiles(h *Host, g *Group, mark LogMark) {
	switch j := g.Job(); {
	case g.Home == "":
		s.touch(refTo(KindGroup, g.ID))
	case g.Home != h.ID && j != nil && j.To == h.ID && j.Step == StepInstall: // it may be the new one, yet to be marked
	case g.Home != h.ID:
		ifPresent(g.outdating(h.ID, mark), func(j *Job) { s.setAside(h.ID, g, j) })
	case mark.Position < g.World.Since:
	case g.World.Fresh: // no report told of its first server
		s.changeWorld(g, WorldFound, func(w *WorldRecord) { w.Fresh, w.BackupDue = false, s.now.Add(firstBackupDelay) })
	case g.World.Refusal == WorldAbsent:
		s.changeWorld(g, WorldReturned, func(w *WorldRecord) { w.Refusal = "" })
	}
}

// outdating finds the job that has left a copy behind on another host than the world's: by taking the world from there,
// or by failing after it had put the copy there.
func (g *Group) outdating(host HostID, mark LogMark) *Job {
	return g.lastJob(func(j *Job) bool {
		if j.State == JobStateDone {
			return j.From == host && j.To != host && mark.Position < j.Ended
		}
		return j.To == host && j.From != host && j.Began <= mark.Position && mark.Position < j.Ended
	})
}

func (s *step) setAside(host HostID, g *Group, outdating *Job) {
	s.Orders = append(s.Orders, Order{Operation: SetAside, Host: host, Group: g.ID, World: WorldClaim{Since: outdating.Ended}})
}

// holdsCopy says that a host has reported a copy of the world which no job accounts for.
func (s *step) holdsCopy(host HostID, g *Group) bool {
	mark, held := s.watchHost(host).worlds.Held[g.ID]
	return held && g.outdating(host, mark) == nil
}

// reportedHome is where the hosts say that a world is, of which the log knows nothing. It is empty if none has heard of it.
func (s *step) reportedHome(g *Group) (home HostID) {
	var holder HostID
	for h := range s.Hosts() {
		reported := s.watchHost(h.ID).worlds
		if _, held := reported.Held[g.ID]; held && h.ID == g.Host {
			return h.ID
		} else if held {
			holder = h.ID
		}
		if known := reported.Known[g.ID]; CheckConfigID(known) == nil {
			home = known
		}
	}
	if home == "" {
		return holder
	}
	return home
}
