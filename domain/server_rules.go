package domain

import "cmp"

const (
	// orphanGrace is for an orphan whose group, and so its timeouts, are unknown.
	orphanGrace = 20 * Second
	// evacuationInterval paces new attempts for players whom no hub had room for.
	evacuationInterval = Second
)

func (s *step) settleInstance(i *Instance) {
	if i.State != InstanceStateRunning {
		s.cancelTransfersTo(i)
	}
	if i.proxy() && !i.State.Active() {
		delete(s.observations.proxies, ProxyID(i.ID))
	}
	switch i.State {
	case InstanceStateCreating, InstanceStateStarting:
		s.settleBooting(i)
	case InstanceStateRunning:
		s.settleRunning(i)
	case InstanceStateDraining:
		s.settleDraining(i)
	case InstanceStateFailed:
		s.settleFailed(i)
	case InstanceStateOrphaned:
		s.stop(i, StopOrphan)
	case InstanceStateStopped:
		delete(s.observations.instances, i.ID)
	case InstanceStateStopping: // compareInventory resends the stop and records its end
	}
	if len(i.Leaving) > 0 && s.every(evacuationInterval, &s.watch(i).soughtHubsAt) {
		s.sendToHubs(i, i.Leaving.Sorted())
	}
}

func (s *step) settleRunning(i *Instance) {
	switch session := s.sessions[i.Session]; {
	case session != nil && session.State.Terminal():
		s.drainAfter(i, session)
	case i.booting():
		s.settleBooting(i)
	case i.Held && !s.groups[i.Group].Enabled:
		s.drain(i, DrainGroupDisabled)
	case s.hasStrangers(i):
		s.emit(&InstanceDraining{Instance: i.ID, Reason: DrainStrangers})
	default:
		s.proveContent(i)
		s.watchHealth(i)
	}
}

func (s *step) settleBooting(i *Instance) {
	h := s.hosts[i.Host]
	switch {
	case !s.groups[i.Group].Enabled:
		s.cancelStart(i, "its group was disabled")
	case h == nil:
	case h.Admin != HostActive:
		s.cancelStart(i, "its host is being drained")
	case h.Health == HostOffline:
		s.because(s.watchHost(h.ID).wentOffline)
		s.fail(i, Failure{HostLost, "its host went offline while it was starting"})
	case i.State == InstanceStateCreating && h.Health == HostRecovering &&
		s.due(s.sinceListening(s.watchHost(h.ID).inventoryAt).Add(s.settings.HostOfflineAfter)):
		s.fail(i, Failure{HostLost, "its host could not reach its runtime to start it"})
	case i.State == InstanceStateStarting && s.due(i.StartupDeadline):
		s.fail(i, s.startupTimeout(i))
	}
}

func (s *step) cancelStart(i *Instance, why string) {
	if i.State == InstanceStateCreating {
		s.fail(i, Failure{CreateCancelled, why})
	} else {
		s.stop(i, StopUnwanted)
	}
}

func (s *step) beginStartup(i *Instance) {
	s.emit(&InstanceStarted{Instance: i.ID, Deadline: s.now.Add(s.timeouts(i).Startup)})
}

func (s *step) markReady(i *Instance, endpoint string) {
	if i.State == InstanceStateCreating {
		s.beginStartup(i)
	}
	ready := &InstanceReady{Instance: i.ID, Endpoint: endpoint}
	if lifetime := s.timeouts(i).InstanceLifetime; lifetime != 0 {
		ready.RenewalDeadline = s.now.Add(lifetime)
	}
	s.emit(ready)
	s.clearVariantFailures(i)
	s.noteHostSuccess(i, Start)
}

func (s *step) drainAfter(i *Instance, session *Session) {
	if session.State == SessionStateFinished {
		s.drain(i, DrainGameOver)
	} else {
		s.drain(i, DrainSessionCancelled)
	}
}

// drain gives a proxy no deadline unless its group is disabled. It takes logins for as long as an address leads to it,
// and its players can be sent nowhere else.
func (s *step) drain(i *Instance, reason DrainReason) {
	if s.groups[i.Group].Type == Proxy && reason != DrainGroupDisabled {
		s.emit(&InstanceDraining{Instance: i.ID, Reason: reason})
	} else {
		s.drainWithDeadline(i, reason)
	}
}

func (s *step) drainWithDeadline(i *Instance, reason DrainReason) {
	timeouts := s.timeouts(i)
	began := &InstanceDraining{Instance: i.ID, Reason: reason, EvacuateAt: s.now, Deadline: s.now.Add(timeouts.CancelledDrain)}
	if reason != DrainSessionCancelled {
		began.Deadline = s.now.Add(timeouts.Drain)
		began.EvacuateAt = max(s.now, began.Deadline.Add(-timeouts.Transfer))
	}
	s.emit(began)
}

func (s *step) settleDraining(i *Instance) {
	w := s.watch(i)
	switch {
	case i.DrainReason == DrainHandover:
		s.settleHandedOver(i)
		return
	case i.PlayerCount() == 0 && !i.Silent && !w.emptyUnconfirmed && !s.awaitsEmptyPing(i):
		s.stop(i, StopDrained)
		return
	case s.due(i.DrainDeadline):
		s.stop(i, StopDrainDeadline)
		return
	case i.drainsEndlessly() && !s.groups[i.Group].Enabled:
		s.drain(i, DrainGroupDisabled)
	case i.DrainReason.patient() && s.hosts[i.Host].Admin == HostDraining:
		s.drain(i, DrainMaintenance)
	case i.Hung && s.groups[i.Group].Type == Hub:
		if s.every(evacuationInterval, &w.evacuatedAt) {
			s.sendToHubs(i, i.Players.Sorted()) // it has left the registry, so proxies hear nothing of its silence
		}
	case i.DrainReason.patient():
	case !i.proxy() && s.reached(i.EvacuateAt) && s.every(evacuationInterval, &w.evacuatedAt):
		s.sendToHubs(i, i.Players.Sorted())
	}
	s.watchHealth(i)
}

func (s *step) fail(i *Instance, failure Failure) {
	failed := &InstanceFailed{Instance: i.ID, Failure: failure}
	if failure.Reason == HostLost && !i.booting() {
		failed.SpareUntil = cmp.Or(i.DrainDeadline, s.now.Add(s.timeouts(i).Drain))
		s.watch(i).pingEmpty = false
	}
	s.clearOut(i, failed)
	if failure.Reason == HostFault {
		s.noteHostFailure(i, Start)
	}
	if failure.Reason == HostFault && s.hosts[i.Host].PausedUntil == 0 {
		s.emit(&HostPauseChanged{Host: i.Host, Until: s.now.Add(hostFaultPause), Fault: failure.Detail})
	}
	s.blameRelease(i)
	s.blameVariant(i)
	if failure.Reason.IsCrash() {
		s.countCrash(i)
	}
}

func (s *step) settleFailed(i *Instance) {
	w := s.watch(i)
	switch {
	case i.Host == "":
		s.emit(&InstanceStopped{Instance: i.ID})
	case s.retains(i):
		s.halt(i)
	case i.DrainDeadline == 0 || w.pingEmpty || s.due(i.DrainDeadline):
		s.stop(i, StopAfterFailure)
	case s.hosts[i.Host].Health == HostOnline:
		s.keepPinging(i)
	}
}

func (s *step) stop(i *Instance, reason StopReason) {
	s.clearOut(i, &InstanceStopping{Instance: i.ID, Reason: reason, Command: newID[CommandID](s), Grace: s.grace(i)})
	s.sendCommand(i)
}

func (s *step) sendCommand(i *Instance) {
	s.watch(i).orderedAt = s.now
	order := s.order(i, i.Command.Operation)
	if order.Operation == Start {
		order.Delay = s.launchDelay(i)
	}
	s.Orders = append(s.Orders, order)
}

func (s *State) order(i *Instance, operation Operation) Order {
	order := Order{Operation: operation, Host: i.Host, Instance: i.ID}
	switch operation {
	case Start:
		order.Command, order.Grace = i.Command.ID, s.grace(i)
		order.Group, order.Name, order.Variant = i.Group, s.ProxyName(i), s.variantToLaunch(i)
		order.Public, order.MaximumPlayers = i.Public, s.Places(i)
		order.Persistent, order.World = s.groups[i.Group].Type == Persistent, s.groups[i.Group].World.WorldClaim
		order.SharesPort = i.proxy() && s.sharesPort(i)
	case Stop, Halt:
		order.Command, order.Grace = i.Command.ID, cmp.Or(i.Command.Grace, s.grace(i)) // a removed host's servers never got a stop
		order.Diagnose = i.Failure.Reason == HealthTimeout || i.Failure.Reason == StartupTimeout
	default:
	}
	return order
}

func (s *State) timeouts(i *Instance) *Timeouts { return &s.groups[i.Group].Timeouts }

func (s *State) grace(i *Instance) Duration {
	if s.groups[i.Group] == nil {
		return orphanGrace
	}
	return s.timeouts(i).Shutdown
}
