package domain

import (
	"fmt"
)

// awaitsPredecessor says that a persistent server's last run may still hold its world.
func (g *Group) awaitsPredecessor() bool {
	return g.Type == Persistent && len(g.pool.members) > g.pool.queued.len()
}

func (s *State) describePredecessor(g *Group) Blocker {
	var last *Instance
	for i := range byID(g.pool.members) {
		if !i.queued() {
			last = i
		}
	}
	message := fmt.Sprintf("its last run, %s, is still %s, and two never share a world", last.ID, last.State)
	if h := s.hosts[last.Host]; h != nil && h.Health != HostOnline {
		message += "; " + h.healthBlocker().Message
	}
	return Blocker{PredecessorAlive, message}
}

// stopMisplaced drains a persistent server that is disabled or must leave its host. Other groups start a replacement
// first, but two servers cannot share a world.
func (s *step) stopMisplaced(g *Group) {
	for i := range byID(g.pool.members) {
		switch {
		case i.queued() || !i.State.Active() || i.State == InstanceStateDraining:
		case i.Host != g.PinnedHost() && i.booting():
			s.cancelStart(i, "its group was given another host")
		case i.Host != g.PinnedHost():
			s.drain(i, DrainMoved)
		case i.booting():
		case !g.Enabled:
			s.drain(i, DrainGroupDisabled)
		case s.hosts[i.Host].Admin == HostDraining && !g.leaves():
			s.drain(i, DrainMaintenance)
		}
	}
}
