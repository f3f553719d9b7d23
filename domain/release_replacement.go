package domain

import (
	"cmp"
	"slices"
)

// maintenanceSurge lets a group exceed its maximum, or a full one could never leave a host.
const maintenanceSurge = 1

// replaceOutdated is the one way in which a working server gives way to a new
// one: the replacement starts first, and the old one drains once that can take
// players. A group has one replacement under way at a time.
func (s *step) replaceOutdated(g *Group) {
	if s.handOver(g) && g.pool.onDrainingHost.len() == 0 {
		return
	}
	old, replacement := s.replacementUnderWay(g)
	if old != nil && s.calledOff(old, replacement) {
		s.cancelStart(replacement, "the drain of host "+string(old.Host)+" was called off")
		return
	}
	if old != nil && old.State == InstanceStateRunning && replacement.routable() {
		s.drain(old, replacement.Reason.drainReason())
		return
	}
	if displaced := g.pool.onDrainingHost.firstWhere(func(i *Instance) bool { return i != old }); displaced != nil {
		if s.canSpare(g, displaced) {
			s.drain(displaced, DrainMaintenance)
		} else if old == nil {
			s.startReplacement(g, displaced, StartForMaintenance, maintenanceSurge)
		}
		return
	}
	if outdated := g.pool.outdated.first(); outdated != nil && s.canSpare(g, outdated) {
		s.drain(outdated, DrainRollout)
		return
	}
	if wanted := s.wantedForRollout(g); wanted != nil && s.awaitedDownload(wanted) == nil {
		s.makeRoomForRollout(g, wanted)
		return
	}
	if oldest := g.pool.renewals.first(); old == nil && oldest != nil && s.due(oldest.RenewalDeadline) {
		s.startReplacement(g, oldest, StartForRenewal, 0)
	}
}

// calledOff says that the old server may stay after all, and that nobody waits for the new one.
func (s *State) calledOff(old, replacement *Instance) bool {
	return replacement.Reason == StartForMaintenance && replacement.booting() && replacement.Session == "" &&
		old.State == InstanceStateRunning && s.hosts[old.Host].Admin == HostActive
}

// canSpare says that other servers already stand in for an open one.
func (s *State) canSpare(g *Group, i *Instance) bool {
	others := g.pool.ready.len()
	if s.usable(i) {
		others--
	}
	return !g.Enabled || others >= max(g.Bounds().MinimumWarm, g.required()) && g.spare() > g.pool.booting.len()
}

// makeRoomForRollout starts the server that a rollout needs. If only the group's own servers block that start, it
// first drains an old one, one at a time.
func (s *step) makeRoomForRollout(g *Group, wanted []VariantChoice) {
	options, cause := s.findStartAmong(wanted, g, startOverrides{})
	if options != nil && g.wantedCanary() == nil {
		if g.resting(s.now) == 0 {
			s.start(g, options, StartForRollout, g.pool.outdated.first().ID)
		}
		return
	}
	if cause == GroupMaximumReached && g.Scaling.Mode != "" {
		s.hastenIdleDrains(g)
	}
	if g.pool.draining > 0 || g.pool.booting.len() > 0 || g.pool.canary != nil {
		return
	}
	candidate := cmp.Or(g.pool.outdated.first(), g.pool.idle.first(), g.pool.ready.first())
	if candidate != nil && s.canDoWithout(g, candidate) && s.standsInTheWay(candidate, wanted, cause) {
		s.drain(candidate, DrainRollout)
	}
}

// standsInTheWay says that a new server could start once this one has gone. A lack
// of CPU or memory does not count, since any group might take what it leaves.
func (s *step) standsInTheWay(i *Instance, wanted []VariantChoice, cause BlockerCause) bool {
	if cause != GroupMaximumReached && cause != InsufficientResources {
		return false
	}
	g := s.groups[i.Group]
	if options, _ := s.findStartAmong(wanted, g, startOverrides{surge: g.pool.active}); options != nil {
		return true
	}
	if !i.proxy() || i.Public != g.Public || !s.usable(i) || len(g.pool.members) > g.Bounds().MaximumInstances-g.room() {
		return false
	}
	everyPortTaken := s.describeShortage(g, startOverrides{}, Resources{}).Cause == PublicPortTaken
	return everyPortTaken && slices.ContainsFunc(wanted, func(choice VariantChoice) bool {
		return s.mayStart(g, choice, s.now) && s.hosts[i.Host].free().plus(i.Resources).covers(s.variants[choice.Checksum].Resources)
	})
}

// canDoWithout reports whether stopping a server would at worst make players wait, since the others have room for them.
func (s *State) canDoWithout(g *Group, i *Instance) bool {
	if g.Type == Minigame || g.Type == Plain && i.load() == 0 || !s.usable(i) {
		return true
	}
	others, limit := g.pool.ready.len()-1, g.Routing.MaximumPlayers
	return others > 0 && (limit == 0 || g.demandingPlayers() < others*limit)
}

func (s *step) startReplacement(g *Group, old *Instance, reason StartReason, surge int) {
	if options, _ := s.findStart(g, surge); options != nil {
		s.start(g, options, reason, old.ID)
	}
}

// replacementUnderWay returns the old server and its replacement for as long as both are active. In a rollout, or
// while the old one is reserved or lingers, nothing waits for a drain, so it is over once the new one has booted.
func (s *State) replacementUnderWay(g *Group) (old, replacement *Instance) {
	if replacement = s.instances[g.Replacement]; replacement == nil || !replacement.State.Active() {
		return nil, nil
	}
	if old = s.instances[replacement.Replaces]; old == nil || !old.State.Active() || old.Port == PortPassed {
		return nil, nil
	}
	if !replacement.booting() && (replacement.Reason == StartForRollout || old.reserved() || old.lingers()) {
		return nil, nil
	}
	return old, replacement
}

func (r StartReason) drainReason() DrainReason {
	if r == StartForRenewal {
		return DrainRenewal
	}
	return DrainMaintenance
}
