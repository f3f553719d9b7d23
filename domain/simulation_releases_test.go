package domain

import (
	"fmt"
	"slices"
)

func releaseLandmarks() []landmark {
	return slices.Concat(
		landmarksOf("release", ReleaseBegan, ReleaseAdvanced, ReleaseCompleted, ReleasePaused, ReleaseResumed,
			ReleaseRolledBack, ReleaseUndone, ReleaseDropped, ReleaseStaged, ReleaseHeld),
		landmarksOf("rolled back by", "a canary", "a later server"),
		landmarksOf("canary", "soaked", "was needed at once"),
		landmarksOf("start", StartForCanary, StartForRollout),
		landmarksOf("drain", DrainRollout),
	)
}

// amend changes a variant's content, and not the revision in its file.
func (w *world) amend(id VariantID) {
	v := w.plan.variants[id]
	w.plan.defects[v.Checksum+"'"] = w.plan.defects[v.Checksum]
	v.Checksum += "'"
	w.plan.variants[id] = v
	w.configure()
}

// steerRollout begins a rollout in some group, and interferes with it.
func (w *world) steerRollout(till Time) {
	g := pick(w, w.plan.groups...)
	if w.chance(30) {
		ask(w, Operator, RestartGroup{g.ID}, nil)
	} else {
		w.release(g.Variants[0].ID, pick(w, 0, 0, crashesSoon))
		w.configure()
	}
	w.after(w.seconds(10, 90), func() {
		if !w.healed && w.chance(40) {
			w.amend(g.Variants[0].ID)
		}
	})
	for range w.between(0, 3) {
		w.after(Duration(w.between(0, int(till-w.now)))*Millisecond, func() {
			if !w.healed {
				ask(w, Operator, pick[Command[Done]](w, PauseRollout{g.ID}, ResumeRollout{g.ID}, UndoRollout{g.ID}, CancelRollout{g.ID}), nil)
			}
		})
	}
}

func (w *world) resumeRollouts() {
	for g := range w.replica.Groups() {
		decide(w, Request{Actor: Operator}, ResumeRollout{g.ID}, nil)
	}
}

// checkRelease looks at the replica just after one event. It trusts no index.
func (w *world) checkRelease(event storedEvent, fact Fact) {
	s := w.replica
	switch e := fact.(type) {
	case *GroupRolloutChanged:
		w.reached.note("release", string(e.Change))
		if e.Change == ReleaseRolledBack {
			culprit := s.Instance(e.Rollout.Culprit)
			w.expect(culprit.Revision == e.Rollout.Target.Revision, "a release was rolled back for %s, which is not of it", culprit.ID)
			w.reached.note("rolled back by", map[bool]string{true: "a canary", false: "a later server"}[culprit.Soaking])
		}
	case *InstanceCreated:
		w.expect(e.Checksum == "" || s.Variant(e.Checksum) != nil, "instance %s has content that was forgotten", e.Instance)
		if r := s.Group(e.Group).Rollouts[e.Variant]; r != nil && e.Reason != StartForCanary {
			w.expect(e.Checksum == r.Serving.Checksum, "instance %s is no canary, and not of the serving release", e.Instance)
		}
	case *InstanceReserved:
		w.expect(!s.Instance(e.Instance).Soaking, "canary %s was given a match", e.Instance)
	case *InstanceAdmitted:
		i := s.Instance(e.Instance)
		if event.header.Time >= i.ReadyAt.Add(w.plan.soak) {
			w.reached.note("canary", "soaked")
			return
		}
		w.reached.note("canary", "was needed at once")
		for _, other := range s.instances {
			w.expect(other == i || other.Group != i.Group || !other.State.Active() || other.queued() || other.State == InstanceStateDraining,
				"canary %s was admitted early, although %s serves", i.ID, other.ID)
		}
	case *InstanceDraining:
		if i := s.Instance(e.Instance); e.Reason == DrainRollout && !i.Soaking {
			w.checkPoolHolds(s.Group(i.Group))
		}
	case *VariantForgotten:
		for _, i := range s.instances {
			w.expect(i.Checksum == "" || s.Variant(i.Checksum) != nil, "the variant of instance %s was forgotten", i.ID)
		}
	}
}

func (w *world) checkPoolHolds(g *Group) {
	active, ready := 0, 0
	for _, i := range w.replica.instances {
		if i.Group == g.ID && i.State.Active() {
			if active++; !i.reserved() && w.replica.usable(i) {
				ready++
			}
		}
	}
	w.expect(!g.Enabled || ready >= g.Bounds().MinimumWarm || active >= g.Bounds().MaximumInstances || g.Type == Proxy && ready > 0,
		"a rollout took the ready pool of %s down to %d, with room for another server", g.ID, ready)
}

// unreleased names what keeps a group from running just the revisions that its file asks for.
func unreleased(s *State, g *Group) string {
	for _, choice := range g.Variants {
		r := s.RolloutOf(g, choice)
		awaitsRestart := g.Type == Persistent && r.State == RolloutReplacing
		if r.State.UnderWay() && !awaitsRestart || r.Serving.Checksum != choice.Checksum {
			return fmt.Sprintf("variant %s of group %s has not been rolled out: %s", choice.ID, g.ID, toJSON(r))
		}
		for _, i := range g.pool.members {
			if g.Type != Persistent && i.Variant == choice.ID && i.Revision != s.Variant(choice.Checksum).Revision {
				return fmt.Sprintf("an instance is of an old revision: %s", toJSON(i))
			}
		}
	}
	return ""
}
