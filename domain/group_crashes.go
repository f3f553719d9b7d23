package domain

import "fmt"

const (
	// longestRest bounds how long the place of a crashed server stays empty.
	longestRest = Minute
	// crashMemory is how long a group must go without a crash for its streak to end.
	crashMemory = 5 * Minute
	// shortLife is the time after ready within which even an orderly exit counts toward a streak.
	shortLife = Minute
)

// CrashStreak is a run of a group's servers that ended by themselves after they were ready. It delays only their own
// replacements, and never a start that a match or an operator asks for: a player who can crash a server must not be able
// to close its group.
type CrashStreak struct {
	// Rounds counts generations, so that servers which go down together lengthen the rest once.
	Rounds  int  `json:"rounds"`
	RoundAt Time `json:"roundAt"`
	// Crashes leaves out orderly exits.
	Crashes int `json:"crashes"`
	// Resting is how many places stay empty until RestUntil.
	Resting   int   `json:"resting,omitempty"`
	RestUntil Time  `json:"restUntil,omitzero"`
	Last      Crash `json:"last"`
}

// Crash is the latest server of a [CrashStreak].
type Crash struct {
	Instance InstanceID `json:"instanceId"`
	At       Time       `json:"at"`
	Variant  VariantID  `json:"variantId"`
	Revision int        `json:"revision"`
	Checksum Checksum   `json:"checksum"`
	// Failure is zero after an orderly exit.
	Failure Failure `json:"failure,omitzero"`
}

// GroupCrashesChanged replaces a group's streak of crashes, or with none ends it.
type GroupCrashesChanged struct {
	Group  GroupID     `json:"groupId"`
	Streak CrashStreak `json:"streak,omitzero"`
}

// Type implements [Fact].
func (*GroupCrashesChanged) Type() EventType { return "group.crashes_changed" }

func (e *GroupCrashesChanged) apply(s *State) {
	g := existing(s.groups, e.Group)
	g.Crashes = e.Streak
	note(s, &s.changes.Groups, g)
}

// IsCrash reports whether a server that fails for this reason went down, or hung, by itself.
func (r FailureReason) IsCrash() bool {
	return r == ServerExited || r == OutOfMemory || r == HealthTimeout
}

func (g *Group) serves(variant VariantID, checksum Checksum) bool {
	choice, _ := g.choice(variant)
	return choice.Enabled && choice.Checksum == checksum
}

// countCrash is for a server that has ended by itself. Its successor rests only if it would run the same content.
func (s *step) countCrash(i *Instance) {
	g := s.groups[i.Group]
	if i.ReadyAt == 0 || i.Soaking || !g.Enabled || !g.serves(i.Variant, i.Checksum) {
		return
	}
	streak := g.Crashes
	if i.StartedAt >= streak.RoundAt {
		streak.Rounds, streak.RoundAt = streak.Rounds+1, s.now
	}
	if i.Failure.Reason != "" {
		streak.Crashes++
	}
	if streak.Rounds > 1 {
		if streak.RestUntil <= s.now {
			streak.Resting, streak.RestUntil = 0, s.now.Add(min(Second<<min(streak.Rounds-1, 6), longestRest))
		}
		streak.Resting++
	}
	streak.Last = Crash{Instance: i.ID, At: s.now, Variant: i.Variant, Revision: i.Revision, Checksum: i.Checksum, Failure: i.Failure}
	s.emit(&GroupCrashesChanged{Group: g.ID, Streak: streak})
}

// resting is how many of the servers that the group lacks are not to be started yet.
func (g *Group) resting(now Time) int {
	if g.Crashes.RestUntil <= now {
		return 0
	}
	return g.Crashes.Resting
}

func (g *Group) restBlocker(now Time) Blocker {
	return Blocker{CrashBackoff, fmt.Sprintf("its servers keep ending after they are ready, so the next starts in %s",
		max(now.Until(g.Crashes.RestUntil), Second))}
}

func (s *step) endCrashStreak(g *Group) {
	s.emit(&GroupCrashesChanged{Group: g.ID})
	s.clear(groupTrouble("crash", g, ""))
}

func (s *step) settleCrashes(g *Group) {
	t, streak := groupTrouble("crash", g, ""), g.Crashes
	last := streak.Last
	switch {
	case streak.Rounds == 0:
		return
	case !g.Enabled, !g.serves(last.Variant, last.Checksum), s.reached(last.At.Add(crashMemory)):
		s.endCrashStreak(g)
		return
	case streak.RestUntil > s.now:
		s.wakeAt(streak.RestUntil)
	}
	found := symptom{kind: ServersCrashing, severity: Warning, occurrences: max(streak.Crashes, streak.Rounds)}
	if streak.Rounds >= failureThreshold {
		found.severity = Critical
	} else if streak.Crashes == 0 {
		return
	}
	found.explain = func() (string, string) {
		server := fmt.Sprintf("Server %s of group %s, on revision %d of %s,", last.Instance, g.ID, last.Revision, last.Variant)
		if last.Failure.Reason == "" {
			return "EXITED_EARLY", fmt.Sprintf("%s shut itself down soon after it was ready, as others did before it. Read `spawner logs %s`.",
				server, last.Instance)
		}
		return string(last.Failure.Reason), fmt.Sprintf("%s failed after it was ready, with %s. Read `spawner why %s` and `spawner crashes`.",
			server, last.Failure.headline(), last.Instance)
	}
	s.raise(t, found)
}
