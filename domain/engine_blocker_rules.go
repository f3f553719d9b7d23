package domain

import (
	"cmp"
	"fmt"
)

// GroupBlocker says why a group lacks a server that it wants, for its pool, its queue, a replacement or a rollout.
func (s *State) GroupBlocker(g *Group, now Time) Blocker {
	variants, matchWaits := g.awaitedVariants(now)
	if matchWaits && variants != nil {
		return s.blockerAmong(g.choicesAmong(variants), g, now, startOverrides{})
	}
	old, _ := s.replacementUnderWay(g)
	switch oldest := g.pool.renewals.first(); {
	case !matchWaits && g.resting(now) > 0 && g.Plan().Start > 0:
		return cmp.Or(s.StartBlocker(g, now), g.restBlocker(now))
	case g.Plan().Start > 0, matchWaits:
	case g.pool.requested.len() > 0:
		return s.InstanceBlocker(g.pool.requested.first(), now)
	case g.Enabled && g.awaitsPredecessor() && g.serving() == 0:
	case old != nil, g.Type == Persistent:
		return Blocker{}
	case g.pool.onDrainingHost.len() > 0:
		return s.blockerAmong(g.choices, g, now, startOverrides{surge: maintenanceSurge})
	case s.wantedForRollout(g) != nil:
		return s.RolloutBlocker(g, now)
	case oldest == nil || oldest.RenewalDeadline > now:
		return Blocker{}
	}
	return s.StartBlocker(g, now)
}

// SessionBlocker says what keeps a session's game from starting.
func (s *State) SessionBlocker(session *Session, now Time) Blocker {
	switch i := s.instances[session.Instance]; {
	case !session.State.Open():
		return Blocker{}
	case i == nil:
		return s.serverBlocker(s.groups[session.Group], session.Variants, now)
	case session.State == SessionStateWaitingForInstance:
		return Blocker{AwaitingBoot, "server " + i.Name() + " is starting"}
	case session.State == SessionStateTransferring:
		return Blocker{AwaitingArrivals, "players are on their way to " + i.Name()}
	default:
		return Blocker{AwaitingGame, s.awaitedStart(i)}
	}
}

// InstanceBlocker says what keeps a server from taking players, or from being gone.
func (s *State) InstanceBlocker(i *Instance, now Time) Blocker {
	blocked := func(cause BlockerCause, format string, args ...any) Blocker {
		return Blocker{cause, fmt.Sprintf(format, args...)}
	}
	switch h := s.hosts[i.Host]; {
	case i.queued():
		g := s.groups[i.Group]
		return s.blockerAmong(g.choices, g, now, startOverrides{host: i.WantedHost})
	case i.State == InstanceStateStopped || h == nil:
		return Blocker{}
	case h.Health != HostOnline:
		return h.healthBlocker()
	case i.State == InstanceStateCreating:
		return blocked(AwaitingLaunch, "host %s has yet to launch it", h.ID)
	case i.State == InstanceStateStarting:
		return cmp.Or(s.bridgeBlocker(i), blocked(AwaitingBoot, "it has yet to report ready, and has %s left", now.Until(i.StartupDeadline)))
	case i.State == InstanceStateFailed && s.retains(i):
		return blocked(AwaitingDiagnosis, "its failure blocked variant %s, so its files are kept for you to look at", i.Variant)
	case i.State == InstanceStateFailed:
		return blocked(AwaitingDepartures, "players may still be on it, so it is spared for up to %s more", now.Until(i.DrainDeadline))
	case !i.State.Active():
		return blocked(AwaitingRemoval, "host %s has yet to stop and remove it", h.ID)
	case i.Hung:
		return blocked(AwaitingHeartbeat, "its game thread hangs, so it gets no players")
	case i.Silent:
		return blocked(AwaitingHeartbeat, "it has stopped reporting, so it gets no players")
	case len(i.Leaving) > 0:
		return blocked(AwaitingHub, "no hub has room for its players (%d), who go as soon as one does", len(i.Leaving))
	case i.State != InstanceStateDraining:
		return Blocker{}
	case i.DrainReason == DrainHandover:
		return blocked(AwaitingDepartures, "it has handed port %d over, and keeps its players (%d) until they leave or can follow from a hub",
			i.Public.Port, i.PlayerCount())
	case i.proxy() && i.drainsEndlessly() && !i.DrainReason.patient():
		return blocked(AwaitingDepartures, "it stops once its players (%d) have left, and takes logins until DNS or your load balancer "+
			"leads to other proxies", i.PlayerCount())
	case i.DrainReason == DrainStrangers:
		return blocked(AwaitingDepartures, "it has players (%d) of no known match, so it gets none, and stops once they have left",
			i.PlayerCount())
	case i.DrainReason == DrainIdle:
		return blocked(AwaitingDepartures, "it is no longer needed, and stops once it is seen to be empty")
	case !i.proxy() && i.EvacuateAt <= now && s.hubsFor(i).firstWhere(func(hub *Instance) bool { return s.room(hub) > 0 }) == nil:
		return blocked(AwaitingHub, "no hub has room for its players (%d), and it is stopped in %s regardless",
			i.PlayerCount(), now.Until(i.DrainDeadline))
	default:
		return blocked(AwaitingDepartures, "it waits for its players (%d) to leave, for up to %s more",
			i.PlayerCount(), now.Until(i.DrainDeadline))
	}
}

func (h *Host) healthBlocker() Blocker {
	message := fmt.Sprintf("host %s is %s", h.ID, h.Health)
	if h.Doubt != "" {
		message += ": " + h.Doubt
	}
	return Blocker{AwaitingHost, message}
}

// HostBlocker says what keeps a host from taking servers, or its drain from ending.
func (s *State) HostBlocker(h *Host, now Time) Blocker {
	switch {
	case h.Admin == HostMaintenance:
		return Blocker{HostOutOfService, "it is in maintenance"}
	case h.Health != HostOnline:
		return h.healthBlocker()
	case h.Admin == HostDraining:
		return s.drainBlocker(h, now)
	case h.Settings.Deactivated:
		return Blocker{HostDeactivated, "it is deactivated"}
	case h.LowDisk != Disk{}:
		message := fmt.Sprintf("its disk fell to %d MiB free, below its headroom of %d MiB", h.LowDisk.Free/MiB, h.LowDisk.Headroom/MiB)
		return Blocker{HostDiskFull, message}
	case h.PausedUntil != 0:
		return Blocker{HostPaused, fmt.Sprintf("it failed a start by its own fault, and is left alone for %s more", now.Until(h.PausedUntil))}
	default:
		return Blocker{}
	}
}

// drainBlocker names a server that will never leave by itself, before one that only needs time.
func (s *State) drainBlocker(h *Host, now Time) (passing Blocker) {
	if g := s.worldLeaving(h); g != nil {
		return Blocker{AwaitingJob, fmt.Sprintf("the world of %s is on its way to host %s", g.ID, g.Job().To)}
	}
	for i := range h.Instances() {
		switch {
		case i.State != InstanceStateRunning:
			blocker := s.InstanceBlocker(i, now)
			passing = Blocker{blocker.Cause, fmt.Sprintf("%s is %s: %s", i.Name(), i.State, blocker.Message)}
		case i.reserved():
			passing = Blocker{AwaitingMatchEnd, "the match on " + i.Name() + " plays to its end"}
		default:
			if blocker := s.GroupBlocker(s.groups[i.Group], now); blocker.Cause != "" {
				return Blocker{blocker.Cause, i.Name() + " has no replacement: " + blocker.Message}
			}
			passing = Blocker{AwaitingBoot, i.Name() + " stays until its replacement is ready"}
		}
	}
	return passing
}
