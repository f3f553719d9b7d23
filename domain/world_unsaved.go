package domain

import (
	"cmp"
	"fmt"
)

// killedNotice is how long an incident tells of a world that may be unsaved, unless its server stops cleanly before.
const killedNotice = Hour

// Cutoff says why a server may have ended before it had saved.
type Cutoff string

// The ways to be cut off.
const (
	CutAtDeadline Cutoff = "KILLED_AT_DEADLINE"
	CutForMemory  Cutoff = "OUT_OF_MEMORY"
	CutByKill     Cutoff = "KILLED"
	CutByCrash    Cutoff = "CRASHED"
	CutUnseen     Cutoff = "VANISHED"
)

// cutoffWords holds what became of the server, and what else to do than to check its world.
var cutoffWords = map[Cutoff]struct{ how, remedy string }{
	CutAtDeadline: {"did not stop within its grace and was killed", "raise timeouts.shutdown"},
	CutForMemory:  {"was killed for lack of memory", "give it more"},
	CutByKill:     {"was killed from outside Spawner", "find out what killed it"},
	CutByCrash:    {"crashed before it had saved", "mend the cause"},
	CutUnseen:     {"ended with no sign of having saved", "see whether its host lost power or its container was removed"},
}

// Phrase completes "the server ...".
func (c Cutoff) Phrase() string { return cutoffWords[c].how }

// cutoffOf judges an agent's word. A server that was never ready has had no play to lose.
func (s *State) cutoffOf(i *Instance, reported Cutoff) Cutoff {
	if g := s.groups[i.Group]; g == nil || g.Type != Persistent || i.ReadyAt == 0 || reported.Phrase() == "" {
		return ""
	}
	return reported
}

// Killing is the end of a persistent server that had no time to save.
type Killing struct {
	Instance  InstanceID `json:"instanceId"`
	At        Time       `json:"at"`
	ForMemory bool       `json:"forMemory,omitempty"`
	// Cutoff is empty if it is known only that the server outstayed its grace, or lacked memory.
	Cutoff Cutoff `json:"cutoff,omitzero"`
}

// Cause is never empty.
func (k Killing) Cause() Cutoff {
	if k.ForMemory {
		return CutForMemory
	}
	return cmp.Or(k.Cutoff, CutAtDeadline)
}

// noteEnding records whether a persistent server that has stopped may have left its world unsaved.
func (s *State) noteEnding(g *Group, i *Instance, cutoff Cutoff) {
	switch {
	case cutoff != "" || i.Killed || i.Failure.Reason == OutOfMemory:
		g.Killed = Killing{i.ID, s.time, i.Failure.Reason == OutOfMemory, cutoff}
	case i.ReadyAt != 0 && i.Failure.Reason == "":
		g.Killed = Killing{}
	}
	note(s, &s.changes.Groups, g)
}

func (s *step) watchUnsavedWorld(g *Group) {
	t, killed := groupTrouble("world-unsaved", g, ""), g.Killed
	if killed.At == 0 || g.Deleted || s.reached(killed.At.Add(killedNotice)) {
		s.clear(t)
		return
	}
	s.raise(t, symptom{kind: WorldUnsaved, severity: Critical, explain: func() (string, string) {
		words := cutoffWords[killed.Cause()]
		return string(killed.Cause()), fmt.Sprintf("Persistent server %s %s at %s, so its world may lack its last changes. "+
			"Read `spawner logs %s`, check the world, and %s.",
			g.ID, words.how, killed.At, killed.Instance, words.remedy)
	}})
}
