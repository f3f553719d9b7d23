package domain

import (
	"cmp"
	"slices"
)

// DefaultSoak is how long a canary must stay up, unless its group says otherwise.
const DefaultSoak = Minute

// RolloutPolicy says how a group takes a new revision.
type RolloutPolicy struct {
	Soak Duration `json:"soak"`
}

// RolloutState says how far a release has come.
type RolloutState string

// The states of a rollout.
const (
	RolloutCanary     RolloutState = "CANARY"    // one server, which gets no players, tries the release
	RolloutReplacing  RolloutState = "REPLACING" // new servers get it, and old ones give way
	RolloutCompleted  RolloutState = "COMPLETED"
	RolloutRolledBack RolloutState = "ROLLED_BACK" // it failed
	RolloutUndone     RolloutState = "UNDONE"      // an operator took it back
)

// UnderWay reports whether the release has yet to succeed or be given up.
func (s RolloutState) UnderWay() bool { return s == RolloutCanary || s == RolloutReplacing }

// Release is a variant's revision as one group was given it.
type Release struct {
	Revision int      `json:"revision"`
	Checksum Checksum `json:"checksum"`
	// Since is when its rollout began. Servers created before that are outdated even if they have the same content, which
	// is how a restart replaces them.
	Since Time `json:"since,omitzero"`
	// PinnedBefore holds it to the downloads that were pinned before this position. Zero takes the newest.
	PinnedBefore Position `json:"pinnedBefore,omitzero"`
}

func (r Release) includes(i *Instance) bool {
	return i.Revision == r.Revision && max(i.CreatedAt, i.DequeuedAt) >= r.Since
}

// sameContent reports whether the two differ at most in when they began.
func (r Release) sameContent(other Release) bool {
	return r.Checksum == other.Checksum && r.PinnedBefore == other.PinnedBefore
}

// Rollout is the latest release of one variant in one group. A variant that has
// had only its first release has none. Events replace it whole, so it never changes.
type Rollout struct {
	State  RolloutState `json:"state"`
	Paused bool         `json:"paused,omitempty"`
	// Target is the release that is or was being rolled out.
	Target Release `json:"target"`
	// Serving is the release that new servers get.
	Serving Release `json:"serving"`
	// Earlier holds the good releases before Serving, newest first.
	Earlier []Release `json:"earlier,omitempty"`

	Soak Duration `json:"soak"`
	// SoakEnd is set when the canary is opened to players. It is in the future only if the group needed the canary early.
	SoakEnd Time `json:"soakEnd,omitzero"`
	// MatchesToWatch is how many more matches must finish on a minigame's release before a crash no longer takes it back.
	MatchesToWatch int `json:"matchesToWatch,omitempty"`
	// Newcomer says that the variant was added to a working group, and has had no other release there. Serving is then
	// the same as Target, and going back means that the group does without the variant.
	Newcomer bool `json:"newcomer,omitempty"`
	// Culprit is the server whose Failure rolled the release back.
	Culprit InstanceID `json:"culprit,omitempty"`
	Failure Failure    `json:"failure,omitzero"`
}

// earlierLimit is how many good releases can be gone back to.
const earlierLimit = 3

// watchedMatches is how many matches try a release, since a canary plays none.
const watchedMatches = 3

// Withheld reports whether no release of the variant serves.
func (r Rollout) Withheld() bool { return r.Newcomer && !r.targetServes() }

func (r Rollout) targetServes() bool {
	return r.State == RolloutReplacing || r.State == RolloutCompleted
}

// advanced returns the rollout with its target as the serving release.
func (r Rollout) advanced() Rollout {
	if r.Newcomer {
		r.State = RolloutReplacing
		return r
	}
	r.State, r.Serving, r.Earlier = RolloutReplacing, r.Target, slices.Concat([]Release{r.Serving}, r.Earlier)
	r.Earlier = r.Earlier[:min(len(r.Earlier), earlierLimit)]
	return r
}

// reversible says that there is a release to go back to.
func (r Rollout) reversible() bool {
	return r.State == RolloutCanary || len(r.Earlier) > 0 || r.Newcomer && (r.State == RolloutReplacing || r.MatchesToWatch > 0)
}

// reversed returns the rollout with the release before its target as the serving one.
func (r Rollout) reversed(state RolloutState) Rollout {
	if r.State != RolloutCanary && !r.Newcomer {
		r.Target, r.Serving, r.Earlier = r.Serving, r.Earlier[0], r.Earlier[1:]
	}
	r.State, r.Paused, r.MatchesToWatch, r.Culprit, r.Failure = state, false, 0, "", Failure{}
	return r
}

// GroupRolloutChanged replaces a variant's rollout, or with none drops it.
type GroupRolloutChanged struct {
	Group   GroupID       `json:"groupId"`
	Variant VariantID     `json:"variantId"`
	Change  RolloutChange `json:"change"`
	Rollout *Rollout      `json:"rollout,omitempty"`
}

// RolloutChange says what happened to a rollout.
type RolloutChange string

// What can happen to a rollout.
const (
	ReleaseBegan      RolloutChange = "BEGAN"
	ReleaseAdvanced   RolloutChange = "ADVANCED"
	ReleaseCompleted  RolloutChange = "COMPLETED"
	ReleasePlayed     RolloutChange = "PLAYED" // one of the matches that are watched has finished
	ReleasePaused     RolloutChange = "PAUSED"
	ReleaseResumed    RolloutChange = "RESUMED"
	ReleaseRolledBack RolloutChange = "ROLLED_BACK"
	ReleaseUndone     RolloutChange = "UNDONE"
	ReleaseStaged     RolloutChange = "STAGED"  // a persistent server takes it at its next start
	ReleaseHeld       RolloutChange = "HELD"    // it does not, since a download fails
	ReleaseDropped    RolloutChange = "DROPPED" // the group no longer lists the variant
)

// Type implements [Fact].
func (*GroupRolloutChanged) Type() EventType { return "group.rollout_changed" }

func (e *GroupRolloutChanged) apply(s *State) {
	g := existing(s.groups, e.Group)
	s.reindexAround(g.pool.members, func() {
		if g.Rollouts[e.Variant] = e.Rollout; e.Rollout == nil {
			delete(g.Rollouts, e.Variant)
		}
		g.indexChoices()
	})
	note(s, &s.changes.Groups, g)
}

// InstanceAdmitted opens a canary to players.
type InstanceAdmitted struct {
	Instance InstanceID `json:"instanceId"`
}

// Type implements [Fact].
func (*InstanceAdmitted) Type() EventType { return "instance.admitted" }

func (e *InstanceAdmitted) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) { i.Soaking = false })
}

func (g *Group) indexChoices() {
	g.choices = slices.Clone(g.Variants)
	for n, choice := range g.choices {
		if r := g.Rollouts[choice.ID]; r != nil {
			g.choices[n].Checksum, g.choices[n].Enabled = r.Serving.Checksum, choice.Enabled && !r.Withheld()
		}
	}
}

// indexRelease counts an instance if it is outdated. The instance must be active, and not a canary.
func (g *Group) indexRelease(i *Instance, sign sign) {
	r := g.Rollouts[i.Variant]
	if r == nil || r.Serving.includes(i) && !r.Withheld() {
		return
	}
	g.pool.behind[i.Variant] += int(sign)
	if i.State == InstanceStateRunning && !i.reserved() && !i.booting() && !r.Paused {
		g.pool.outdated.update(sign, int64(i.ReadyAt), i)
	}
}

// RolloutOf returns the latest rollout of one of the group's variants. A first release counts as completed.
func (s *State) RolloutOf(g *Group, choice VariantChoice) Rollout {
	if r := g.Rollouts[choice.ID]; r != nil {
		return *r
	}
	first := Release{Revision: s.variants[choice.Checksum].Revision, Checksum: choice.Checksum}
	return Rollout{State: RolloutCompleted, Target: first, Serving: first, Soak: g.soak()}
}

func (g *Group) soak() Duration { return cmp.Or(g.Rollout.Soak, DefaultSoak) }

// Outdated counts the variant's active servers that are not of its serving release.
func (g *Group) Outdated(variant VariantID) int { return g.pool.behind[variant] }

// Canary returns the server that is trying a release of the variant, or nil.
func (g *Group) Canary(variant VariantID) *Instance {
	if i := g.pool.canary; i != nil && i.Variant == variant {
		return i
	}
	return nil
}
