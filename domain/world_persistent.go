package domain

import (
	"fmt"
)

// killedNotice is how long an incident tells of a persistent server that was killed, unless it stops cleanly before.
const killedNotice = Hour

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

// noteEnding records whether a persistent server that has stopped was killed.
func (s *State) noteEnding(g *Group, i *Instance) {
	switch {
	case i.Killed || i.Failure.Reason == OutOfMemory:
		g.Killed = Killing{i.ID, s.time, i.Failure.Reason == OutOfMemory}
	case i.ReadyAt != 0 && i.Failure.Reason == "":
		g.Killed = Killing{}
	}
	note(s, &s.changes.Groups, g)
}

// Killing is the end of a persistent server that had no time to save.
type Killing struct {
	Instance  InstanceID `json:"instanceId"`
	At        Time       `json:"at"`
	ForMemory bool       `json:"forMemory,omitempty"`
}

func (s *step) watchUnsavedWorld(g *Group) {
	t, killed := groupTrouble("world-unsaved", g, ""), g.Killed
	if killed.At == 0 || g.Deleted || s.reached(killed.At.Add(killedNotice)) {
		s.clear(t)
		return
	}
	s.raise(t, symptom{kind: WorldUnsaved, severity: Critical, explain: func() (string, string) {
		cause, how, remedy := "KILLED_AT_DEADLINE", "did not stop within its grace and was killed", "raise timeouts.shutdown"
		if killed.ForMemory {
			cause, how, remedy = string(OutOfMemory), "was killed for lack of memory", "give it more"
		}
		return cause, fmt.Sprintf("Persistent server %s %s at %s, so its world may lack its last changes. "+
			"Read `spawner logs %s`, check the world, and %s.",
			g.ID, how, killed.At, killed.Instance, remedy)
	}})
}
