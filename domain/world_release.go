package domain

import "fmt"

// A persistent server cannot run beside a canary, and is never restarted for a release. Its rollout stays in
// RolloutCanary only while a download of it fails, and in RolloutReplacing until the old server has stopped.

// steerWorldRelease has a persistent server start on the release that it had while a newer one cannot be fetched.
func (s *step) steerWorldRelease(g *Group, variant VariantID, r Rollout) {
	switch {
	case r.State == RolloutCanary:
		if !r.Paused && !s.downloadFails(r.Target) {
			s.changeRollout(g, variant, ReleaseStaged, r.advanced())
		}
	case r.Target == r.Serving && r.reversible() && s.downloadFails(r.Serving) && !s.downloadFails(r.Earlier[0]):
		s.changeRollout(g, variant, ReleaseHeld, r.reversed(RolloutCanary))
	}
}

func (s *State) downloadFails(release Release) bool {
	missing := s.missingDownload(release.Checksum)
	return missing != nil && missing.Failures > 0
}

// checkWorldUndo refuses to go back to a release on which a persistent server could not start.
func (s *State) checkWorldUndo(g *Group) error {
	for _, choice := range g.Variants {
		if r := s.RolloutOf(g, choice); g.Type == Persistent && r.reversible() {
			if v := s.variants[r.reversed(RolloutUndone).Serving.Checksum]; g.isDowngrade(v) {
				return refuse(Conflict, "group %s: %s; %s", g.ID, g.describeDowngrade(v), downgradeRemedy)
			}
		}
	}
	return nil
}

// Divergence tells, in clauses, how a persistent server differs from what its applied files ask for.
func (s *State) Divergence(g *Group) (clauses []string) {
	if g.Type != Persistent {
		return nil
	}
	for _, choice := range g.Variants {
		r := s.RolloutOf(g, choice)
		if r.State == RolloutCanary && !r.Paused {
			clauses = append(clauses, fmt.Sprintf("it starts on revision %d, since revision %d lacks a download",
				r.Serving.Revision, r.Target.Revision))
		}
		for i := range byID(g.pool.members) {
			switch {
			case i.Variant != choice.ID || !i.State.Active():
			case i.Checksum != r.Serving.Checksum:
				clauses = append(clauses, fmt.Sprintf("it runs revision %d, and takes revision %d at its next start", i.Revision, r.Serving.Revision))
			default:
				clauses = append(clauses, i.Left.Clauses()...)
			}
		}
	}
	return clauses
}
