package domain

import (
	"fmt"
	"slices"
)

func (s *step) changeRollout(g *Group, variant VariantID, change RolloutChange, r Rollout) {
	offered := g.offersAny([]VariantID{variant})
	s.emit(&GroupRolloutChanged{Group: g.ID, Variant: variant, Change: change, Rollout: &r})
	s.proveByMembers(g, variant)
	if offered != g.offersAny([]VariantID{variant}) {
		s.touchMembersAndTickets(g)
	}
}

// reviseReleases follows a group's new specification, given the variants that it had before.
func (s *step) reviseReleases(g *Group, before []VariantChoice) {
	for _, old := range before {
		switch choice, listed := choiceAmong(g.Variants, old.ID); {
		case !listed && g.Rollouts[old.ID] != nil:
			s.emit(&GroupRolloutChanged{Group: g.ID, Variant: old.ID, Change: ReleaseDropped})
			s.clear(rollbackTrouble(g, old.ID))
		case !listed, choice.Checksum == old.Checksum:
		case choice.Checksum != s.RolloutOf(g, old).Serving.Checksum:
			s.beginRollout(g, old, choice.Checksum)
		default:
			s.giveUpTarget(g, choice.ID)
		}
	}
	for _, choice := range g.Variants {
		if _, listed := choiceAmong(before, choice.ID); !listed && g.Type != Persistent {
			s.replaceLeftovers(g, choice)
			s.tryNewcomer(g, choice, before)
		}
	}
}

// tryNewcomer gives a variant that is new to a group a canary, if the group keeps another to run meanwhile.
func (s *step) tryNewcomer(g *Group, choice VariantChoice, before []VariantChoice) {
	kept := slices.ContainsFunc(before, func(old VariantChoice) bool {
		now, _ := g.choice(old.ID)
		return old.Enabled && now.Enabled
	})
	if r := s.RolloutOf(g, choice); kept && g.Rollouts[choice.ID] == nil && !g.runs(choice.ID, r.Serving) {
		s.beginRolloutAfter(g, choice.ID, Rollout{Newcomer: true}, choice.Checksum)
	}
}

// admitNewcomers gives up the trial of new variants once they are all that their group has.
func (s *step) admitNewcomers(g *Group) {
	if slices.ContainsFunc(g.choices, func(choice VariantChoice) bool { return choice.Enabled }) {
		return
	}
	for _, choice := range g.Variants {
		if r := g.Rollouts[choice.ID]; choice.Enabled && r != nil && r.Withheld() {
			s.emit(&GroupRolloutChanged{Group: g.ID, Variant: choice.ID, Change: ReleaseDropped})
			s.clear(rollbackTrouble(g, choice.ID))
			s.proveByMembers(g, choice.ID)
		}
	}
}

// replaceLeftovers handles a variant that was removed from its group and is now listed again, while servers of
// another revision still run. Their release is no longer known, so they are replaced with no canary and no way back.
func (s *step) replaceLeftovers(g *Group, choice VariantChoice) {
	r := s.RolloutOf(g, choice)
	for _, i := range g.pool.members {
		if i.Variant == choice.ID && i.State.Active() && i.State != InstanceStateDraining && !r.Serving.includes(i) {
			r.State = RolloutReplacing
			s.changeRollout(g, choice.ID, ReleaseBegan, r)
			return
		}
	}
}

// giveUpTarget handles files that have gone back to the serving release, which ends the rollout of any other.
func (s *step) giveUpTarget(g *Group, variant VariantID) {
	if r := *g.Rollouts[variant]; r.Target.Checksum != r.Serving.Checksum && r.State != RolloutUndone {
		r.State, r.Paused = RolloutUndone, false
		s.changeRollout(g, variant, ReleaseUndone, r)
	}
}

func (s *step) beginRollout(g *Group, from VariantChoice, to Checksum) {
	s.beginRolloutAfter(g, from.ID, s.RolloutOf(g, from), to)
}

func (s *step) beginRolloutAfter(g *Group, variant VariantID, last Rollout, to Checksum) {
	r := Rollout{
		State: RolloutCanary, Soak: g.soak(),
		Target: Release{Revision: s.variants[to].Revision, Checksum: to, Since: s.now}, Serving: last.Serving, Earlier: last.Earlier,
	}
	if r.MatchesToWatch = last.MatchesToWatch; g.Type == Minigame && (last.Withheld() || !r.Target.sameContent(last.Serving)) {
		r.MatchesToWatch = watchedMatches
	}
	if last.Withheld() {
		r.Newcomer, r.Serving = true, r.Target
		s.changeRollout(g, variant, ReleaseBegan, r)
		return
	}
	// Skip the canary if the serving release cannot start anyway. Keep that release to go back to only if it still has servers.
	runs, missing := g.runs(variant, last.Serving), s.missingDownload(last.Serving.Checksum)
	if g.Startup[variant].State == StartupBlocked || missing != nil && (!runs || missing.State == DownloadGivenUp) {
		if r = r.advanced(); !runs {
			r.Earlier = last.Earlier
		}
	} else if g.HasRecipe() && g.pool.active == 0 { // an API group with no servers needs no canary either
		r = r.advanced()
	}
	s.changeRollout(g, variant, ReleaseBegan, r)
}

func (g *Group) runs(variant VariantID, release Release) bool {
	for _, i := range g.pool.members {
		if i.Variant == variant && i.State == InstanceStateRunning && release.includes(i) {
			return true
		}
	}
	return false
}

// settleRollouts comes before matchmaking, so that a busy group's next free place goes to the canary.
func (s *step) settleRollouts(g *Group) {
	s.admitNewcomers(g)
	if i := g.pool.canary; i != nil {
		s.judgeCanary(g, i)
	}
	if len(g.Rollouts) == 0 {
		return
	}
	if wanted := g.wantedCanary(); wanted != nil {
		if options, _ := s.findStartAmong(wanted, g, startOverrides{}); options != nil {
			s.start(g, options, StartForCanary, "")
		}
	}
	for _, choice := range g.Variants {
		if r := g.Rollouts[choice.ID]; r != nil && g.Type == Persistent {
			s.steerWorldRelease(g, choice.ID, *r)
		}
		if r := g.Rollouts[choice.ID]; r != nil && r.State == RolloutReplacing && g.Outdated(choice.ID) == 0 && s.reached(r.SoakEnd) {
			s.completeRollout(g, choice.ID, *r)
		}
	}
}

// wantedCanary returns the one choice to start a canary of, if any. A group tries one release at a time.
func (g *Group) wantedCanary() []VariantChoice {
	if g.Type == Persistent {
		return nil
	}
	for _, choice := range g.Variants {
		if r := g.Rollouts[choice.ID]; r != nil && r.State == RolloutCanary && !r.Paused && choice.Enabled && g.pool.canary == nil {
			choice.Checksum = r.Target.Checksum
			return []VariantChoice{choice}
		}
	}
	return nil
}

// trialOf returns the rollout that a canary was started for, unless that has moved on.
func (g *Group) trialOf(canary *Instance) *Rollout {
	r := g.Rollouts[canary.Variant]
	if r != nil && r.State == RolloutCanary && r.Target.Checksum == canary.Checksum && r.Target.includes(canary) {
		return r
	}
	return nil
}

func (s *step) judgeCanary(g *Group, i *Instance) {
	r, h := g.trialOf(i), s.hosts[i.Host]
	switch choice, _ := choiceAmong(g.Variants, i.Variant); {
	case r == nil || !g.Enabled || !choice.Enabled:
		s.dismiss(i, DrainRollout)
	case h.Admin != HostActive:
		s.dismiss(i, DrainMaintenance)
	case i.booting() || i.Silent || h.Health != HostOnline:
	case s.hasOnlyCanary(g), !r.Paused && s.soaked(i, r.Soak):
		advanced := r.advanced()
		advanced.SoakEnd = i.ReadyAt.Add(r.Soak)
		s.changeRollout(g, i.Variant, ReleaseAdvanced, advanced)
		if s.emit(&InstanceAdmitted{i.ID}); s.hasStrangers(i) { // matchmaking comes before the server is settled
			s.emit(&InstanceDraining{Instance: i.ID, Reason: DrainStrangers})
		}
	}
}

// soaked reports whether the canary has stayed up for the soak. A new owner first waits one [ReportRound], since the
// canary may have crashed while no owner was listening.
func (s *step) soaked(canary *Instance, soak Duration) bool {
	if canary.ReadyAt < s.listeningSince && !s.reached(s.listeningSince.Add(ReportRound)) {
		return false
	}
	return s.reached(canary.ReadyAt.Add(soak))
}

// hasOnlyCanary says that players would have no server at all while the canary soaks.
func (s *step) hasOnlyCanary(g *Group) bool {
	if g.serving()+g.pool.silent > 0 { // a passing silence must not cut the soak short
		return false
	}
	s.awaitingRoom[g.ID] = g.ID // while it rests, others may take the room that it has now
	options, cause := s.findStart(g, 0)
	return cause == GroupMaximumReached || options == nil && g.Plan().Start > 0
}

// dismiss takes a server out of service, whether or not it has booted.
func (s *step) dismiss(i *Instance, reason DrainReason) {
	if i.booting() {
		s.cancelStart(i, "its release is no longer wanted there")
	} else {
		s.drain(i, reason)
	}
}

func (s *step) completeRollout(g *Group, variant VariantID, r Rollout) {
	// After a restart, the release before is the same one.
	r.Earlier = slices.DeleteFunc(slices.Clone(r.Earlier), func(earlier Release) bool { return earlier.sameContent(r.Serving) })
	r.State, r.Paused = RolloutCompleted, false
	s.changeRollout(g, variant, ReleaseCompleted, r)
}

// watches reports whether the server has one of the first matches of the release.
func (r Rollout) watches(i *Instance) bool {
	return r.MatchesToWatch > 0 && r.targetServes() && r.reversible() && r.Target.includes(i) && i.Session != "" && i.ReadyAt != 0
}

// creditRelease is for a server whose match has finished.
func (s *step) creditRelease(i *Instance) {
	g := s.groups[i.Group]
	if r := g.Rollouts[i.Variant]; r != nil && r.watches(i) {
		played := *r
		played.MatchesToWatch--
		s.changeRollout(g, i.Variant, ReleasePlayed, played)
	}
}

// blameRelease rolls a release back for one server that failed to start, within the soak, or in one of its first matches.
// A process or container that has vanished is its host's fault, not the release's.
func (s *step) blameRelease(i *Instance) {
	g := s.groups[i.Group]
	r := g.Rollouts[i.Variant]
	if g.Type == Persistent { // the release may have converted its world, so only an operator goes back
		return
	}
	if r == nil || !i.Failure.Reason.blamesVariant() || i.Failure.Reason == RuntimeMissing || i.DrainReason != "" {
		return
	}
	failedAt := s.now
	if i.Failure.Reason == HealthTimeout { // a freeze is known only long after
		failedAt = s.sinceListening(s.watch(i).HeardAt)
	}
	young := i.ReadyAt == 0 || failedAt < i.ReadyAt.Add(r.Soak)
	replacing := r.State == RolloutReplacing && r.reversible() && r.Target.includes(i)
	if i.Soaking && g.trialOf(i) != nil || replacing && young || r.watches(i) {
		back := r.reversed(RolloutRolledBack)
		back.Culprit, back.Failure = i.ID, i.Failure
		s.withdraw(g, i.Variant, ReleaseRolledBack, back)
	}
}

// withdraw goes back to an earlier release. Servers that already run the other are replaced like any outdated one.
func (s *step) withdraw(g *Group, variant VariantID, change RolloutChange, back Rollout) {
	if g.Rollouts[variant].State != RolloutCanary && back.Serving.Revision == back.Target.Revision && !back.Serving.sameContent(back.Target) {
		// The two differ only in downloads, which servers do not record, so count every existing server as outdated.
		back.Serving.Since = s.now
	}
	s.changeRollout(g, variant, change, back)
	for i := range byID(g.pool.members) {
		if i.Variant == variant && i.booting() && (back.Withheld() || !back.Serving.includes(i)) {
			s.dismiss(i, DrainRollout)
		}
	}
}

// wantedForRollout returns the choices of which a rollout needs a server now, if it needs one.
func (s *State) wantedForRollout(g *Group) []VariantChoice {
	if canary := g.wantedCanary(); canary != nil {
		return canary
	}
	if old := g.pool.outdated.first(); old != nil && g.Type != Persistent && g.pool.booting.len() == 0 && !s.canSpare(g, old) {
		return g.choices
	}
	return nil
}

// RolloutBlocker says why a rollout of the group cannot start the server that it needs next, if it cannot.
func (s *State) RolloutBlocker(g *Group, now Time) Blocker {
	if wanted := s.wantedForRollout(g); wanted != nil {
		return s.blockerAmong(wanted, g, now, s.nextHandover(g, now).overrides())
	}
	return Blocker{}
}

// DownloadGivenUp reports whether a release lacks a file that will not come until an operator acts.
func (s *State) DownloadGivenUp(release Release) bool {
	missing := s.missingDownload(release.Checksum)
	return missing != nil && missing.State == DownloadGivenUp
}

func rollbackTrouble(g *Group, variant VariantID) trouble {
	return trouble{topic: "rollout", scope: ScopeVariant, id: string(variant), group: g.ID, detail: string(variant)}
}

func (s *step) watchRollouts(g *Group) {
	if len(g.Rollouts) == 0 && len(s.incidents)+len(s.observations.troubles) == 0 {
		return
	}
	for _, choice := range g.Variants {
		if r := g.Rollouts[choice.ID]; r != nil {
			s.watchRollback(g, choice.ID, r)
		}
	}
	s.watchRolloutRoom(g)
}

func (s *step) watchRollback(g *Group, variant VariantID, r *Rollout) {
	t := rollbackTrouble(g, variant)
	if r.State != RolloutRolledBack {
		s.clear(t)
		return
	}
	s.raise(t, symptom{kind: RolloutFailed, severity: Warning, explain: func() (string, string) {
		serving := fmt.Sprintf("revision %d keeps", r.Serving.Revision)
		if r.Newcomer {
			serving = "the other variants keep"
		}
		return string(r.Failure.Reason), fmt.Sprintf(
			"Revision %d of variant %s was rolled back in group %s, where %s serving. Its server %s failed with %s. "+
				"Read `spawner logs %[5]s`, then apply a mended revision, or run `spawner rollout resume %[3]s` to try again.",
			r.Target.Revision, variant, g.ID, serving, r.Culprit, r.Failure.headline())
	}})
}

// watchRolloutRoom leaves out a wait that ends by itself, for a game or a drain.
func (s *step) watchRolloutRoom(g *Group) {
	t, remedy := groupTrouble("rollout-blocked", g, ""), ""
	if wanted := s.wantedForRollout(g); wanted != nil {
		switch options, cause := s.findStartAmong(wanted, g, s.nextHandover(g, s.now).overrides()); {
		case options == nil && g.Type == Proxy && firstLingering(g.pool.members) != nil:
			s.raise(t, s.heldUpBy(firstLingering(g.pool.members), RolloutBlocked, "The rollout in group "+string(g.ID)))
			return
		case g.pool.draining > 0 || g.pool.booting.len() > 0:
		case cause == InsufficientResources:
			remedy = "Add a host or make room on one."
		case cause == GroupMaximumReached && (g.Type != Minigame || g.pool.ready.len() > 0):
			remedy = "Raise " + g.maximumKey() + ", and see that a host has room."
		}
	}
	if remedy == "" {
		s.clear(t)
		return
	}
	s.raise(t, symptom{kind: RolloutBlocked, severity: Warning, activateAfter: s.settings.BlockedAfter, explain: func() (string, string) {
		blocker := s.RolloutBlocker(g, s.now)
		return string(blocker.Cause), fmt.Sprintf("The rollout in group %s has no room for a new server: %s. %s", g.ID, blocker.Message, remedy)
	}})
}
