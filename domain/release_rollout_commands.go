package domain

import "slices"

// changeRollouts calls change for each of the group's rollouts that is selected, and reports whether any was.
func (s *step) changeRollouts(g *Group, selected func(VariantChoice, Rollout) bool, change func(VariantChoice, Rollout)) (changed bool) {
	for _, choice := range g.Variants {
		if r := s.RolloutOf(g, choice); selected(choice, r) {
			change(choice, r)
			changed = true
		}
	}
	return changed
}

func (g *Group) anyRollout(is func(RolloutState) bool) bool {
	return slices.ContainsFunc(g.Variants, func(choice VariantChoice) bool {
		r := g.Rollouts[choice.ID]
		return r != nil && is(r.State)
	})
}

// PauseRollout stops a group from admitting canaries and replacing servers. A
// release that fails is still rolled back.
type PauseRollout struct {
	Group GroupID
}

func (c PauseRollout) decide(s *step) (Done, error) {
	g, err := s.knownGroup(c.Group)
	if err != nil {
		return Done{}, err
	}
	unfinished := func(choice VariantChoice, r Rollout) bool { return r.State.UnderWay() || g.Outdated(choice.ID) > 0 }
	paused := s.changeRollouts(g, unfinished, func(choice VariantChoice, r Rollout) {
		if !r.Paused {
			r.Paused = true
			s.changeRollout(g, choice.ID, ReleasePaused, r)
		}
	})
	if !paused {
		return Done{}, refuse(Conflict, "group %s has no rollout under way", g.ID)
	}
	return Done{}, nil
}

// ResumeRollout ends a pause. If there is none, it gives the revisions that the
// group's file names, and that were rolled back or undone, another try.
type ResumeRollout struct {
	Group GroupID
}

func (c ResumeRollout) decide(s *step) (Done, error) {
	g, err := s.knownGroup(c.Group)
	if err != nil {
		return Done{}, err
	}
	resumed := s.changeRollouts(g, func(_ VariantChoice, r Rollout) bool { return r.Paused }, func(choice VariantChoice, r Rollout) {
		r.Paused = false
		s.changeRollout(g, choice.ID, ReleaseResumed, r)
	})
	if !resumed {
		halted := func(choice VariantChoice, r Rollout) bool {
			return r.State == RolloutRolledBack || !r.State.UnderWay() && (r.Withheld() || r.Serving.Checksum != choice.Checksum)
		}
		resumed = s.changeRollouts(g, halted, func(choice VariantChoice, _ Rollout) { s.beginRollout(g, choice, choice.Checksum) })
	}
	if !resumed {
		return Done{}, refuse(Conflict, "group %s has no rollout that is paused, rolled back or undone", g.ID)
	}
	return Done{}, nil
}

// UndoRollout takes a group's latest release back: the one under way, or else
// one that was rolled back already, which only ends its incident, or else the one that serves.
type UndoRollout struct {
	Group GroupID
}

func (c UndoRollout) decide(s *step) (Done, error) {
	g, err := s.knownGroup(c.Group)
	if err != nil {
		return Done{}, err
	}
	if err := s.checkWorldUndo(g); err != nil {
		return Done{}, err
	}
	var undone bool
	undo := func(choice VariantChoice, r Rollout) {
		s.withdraw(g, choice.ID, ReleaseUndone, r.reversed(RolloutUndone))
	}
	switch {
	case g.anyRollout(RolloutState.UnderWay):
		undone = s.changeRollouts(g, func(_ VariantChoice, r Rollout) bool { return r.State.UnderWay() && r.reversible() }, undo)
	case g.anyRollout(func(state RolloutState) bool { return state == RolloutRolledBack }):
		rolledBack := func(_ VariantChoice, r Rollout) bool { return r.State == RolloutRolledBack }
		undone = s.changeRollouts(g, rolledBack, func(choice VariantChoice, r Rollout) {
			r.State = RolloutUndone
			s.changeRollout(g, choice.ID, ReleaseUndone, r)
		})
	default:
		var latest Time
		for _, r := range g.Rollouts {
			if r.reversible() {
				latest = max(latest, r.Serving.Since)
			}
		}
		undone = s.changeRollouts(g, func(_ VariantChoice, r Rollout) bool { return r.reversible() && r.Serving.Since == latest }, undo)
	}
	if !undone {
		return Done{}, refuse(Conflict, "group %s has no earlier good release to go back to", g.ID)
	}
	return Done{}, nil
}

// CancelRollout is [UndoRollout] for a rollout under way, and leaves a finished one alone.
type CancelRollout struct {
	Group GroupID
}

func (c CancelRollout) decide(s *step) (Done, error) {
	if g := s.groups[c.Group]; g != nil && !g.anyRollout(RolloutState.UnderWay) {
		return Done{}, refuse(Conflict, "group %s has no rollout under way", g.ID)
	}
	return UndoRollout(c).decide(s)
}

// RestartGroup rolls out the releases that already serve, which replaces every server of them.
type RestartGroup struct {
	Group GroupID
}

func (c RestartGroup) decide(s *step) (Done, error) {
	g, err := s.knownGroup(c.Group)
	switch {
	case err != nil:
		return Done{}, err
	case !g.Enabled:
		return Done{}, refuse(Conflict, "%s", g.describeDisabled())
	case g.Type == Persistent:
		return Done{}, refuse(Conflict, "%s is a persistent server, which cannot run beside its replacement: stop it, and it starts again", g.ID)
	case slices.ContainsFunc(g.Variants, func(choice VariantChoice) bool { return choice.Enabled && s.RolloutOf(g, choice).State.UnderWay() }):
		return Done{}, refuse(Conflict, "group %s has a rollout under way: wait for it, or undo it", g.ID)
	}
	serves := func(choice VariantChoice, r Rollout) bool { return choice.Enabled && !r.Withheld() }
	s.changeRollouts(g, serves, func(choice VariantChoice, r Rollout) {
		s.beginRollout(g, choice, r.Serving.Checksum)
	})
	return Done{}, nil
}
