package audit

import (
	"fmt"
	"strings"

	"spawner/domain"
)

func (n *narrator) ofReleases(e decodedEvent) string {
	switch f := e.fact.(type) {
	case *domain.GroupRolloutChanged:
		return n.ofRollout(f)
	case *domain.InstanceAdmitted:
		return "canary " + n.server(f.Instance) + " was opened to players"
	case *domain.DownloadChanged:
		return ofDownload(e, f)
	case *domain.VariantForgotten:
		return "Spawner forgot " + count(len(f.Checksums), "old variant") + " that nothing needed any more"
	}
	return ""
}

func (n *narrator) ofRollout(f *domain.GroupRolloutChanged) string {
	r := f.Rollout
	if r == nil {
		return fmt.Sprintf("group %s let go of the releases of %s", f.Group, f.Variant)
	}
	rollout := fmt.Sprintf("the rollout of revision %d of %s in group %s", r.Target.Revision, f.Variant, f.Group)
	switch f.Change {
	case domain.ReleaseBegan:
		return rollout + " began" + when(r.State != domain.RolloutCanary, " without a canary, since there was no working release to keep")
	case domain.ReleaseAdvanced:
		return rollout + " passed its canary, and went on to replace servers"
	case domain.ReleaseStaged:
		return rollout + " was ready for the server's next start"
	case domain.ReleaseHeld:
		return fmt.Sprintf("%s was held back, since a download failed, so the server starts on revision %d", rollout, r.Serving.Revision)
	case domain.ReleaseCompleted:
		return rollout + " was complete"
	case domain.ReleasePlayed:
		return rollout + " saw a match through" + when(r.MatchesToWatch == 0, ", the last that it watched")
	case domain.ReleasePaused:
		return rollout + " was paused"
	case domain.ReleaseResumed:
		return rollout + " was resumed"
	case domain.ReleaseRolledBack:
		if r.Newcomer {
			return fmt.Sprintf("%s was given up, since server %s %s", rollout, n.server(r.Culprit), describeFailure(r.Failure))
		}
		return fmt.Sprintf("%s was rolled back to revision %d, since server %s %s",
			rollout, r.Serving.Revision, n.server(r.Culprit), describeFailure(r.Failure))
	case domain.ReleaseUndone:
		if r.Newcomer {
			return rollout + " was undone, so the group did without that variant"
		}
		return fmt.Sprintf("%s was undone, so revision %d served", rollout, r.Serving.Revision)
	default:
		return fmt.Sprintf("revision %d of %s got other content for new servers in %s", r.Serving.Revision, f.Variant, f.Group)
	}
}

func (o *currentStatus) ofRollouts(g *domain.Group) {
	if clauses := o.state.Divergence(g); clauses != nil {
		o.say("it differs from its applied files: %s", strings.Join(clauses, "; "))
	}
	for _, choice := range g.Variants {
		if v := o.state.Variant(choice.Checksum); len(v.Origin.Files) > 0 {
			o.say("revision %d of %s came with %s", v.Revision, v.ID, v.Origin)
		}
		if r := o.state.RolloutOf(g, choice); r.State.UnderWay() && g.Type != domain.Persistent {
			o.say("the rollout of revision %d of %s is %s%s", r.Target.Revision, choice.ID, r.State, when(r.Paused, ", and paused"))
		} else if r.Withheld() {
			o.say("variant %s gets no servers, since its first release was taken back", choice.ID)
		} else if r.MatchesToWatch > 0 && r.State == domain.RolloutCompleted {
			o.say("revision %d of %s is taken back if a match crashes before %d more have finished", r.Serving.Revision, choice.ID, r.MatchesToWatch)
		}
	}
}
