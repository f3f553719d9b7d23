package domain

import "cmp"

// StartReason says which demand an instance was created for.
type StartReason string

// The reasons to create an instance.
const (
	StartForMinimum     StartReason = "MINIMUM_INSTANCES"
	StartForWarmPool    StartReason = "WARM_POOL"
	StartForForecast    StartReason = "FORECAST"
	StartForHubDemand   StartReason = "HUB_DEMAND"
	StartForPlayers     StartReason = "PLAYER_DEMAND"
	StartByOperator     StartReason = "OPERATOR"
	StartForSession     StartReason = "SESSION_DEMAND"
	StartForRenewal     StartReason = "HUB_RENEWAL"
	StartForMaintenance StartReason = "HOST_MAINTENANCE"
	StartForCanary      StartReason = "CANARY"
	StartForRollout     StartReason = "ROLLOUT"
)

// DrainReason says why an instance takes no more work.
type DrainReason string

// The reasons to drain.
const (
	DrainGameOver         DrainReason = "NORMAL"
	DrainSessionCancelled DrainReason = "SESSION_CANCELLED"
	DrainOtherVariant     DrainReason = "OTHER_VARIANT"
	DrainSurplus          DrainReason = "SURPLUS"
	DrainUnneeded         DrainReason = "UNNEEDED"
	DrainForRoom          DrainReason = "ROOM_NEEDED"
	DrainGroupDisabled    DrainReason = "GROUP_DISABLED"
	DrainRenewal          DrainReason = "HUB_RENEWAL"
	DrainMaintenance      DrainReason = "HOST_MAINTENANCE"
	DrainRollout          DrainReason = "ROLLOUT"
	DrainIdle             DrainReason = "IDLE"     // it has no deadline, and moves nobody
	DrainHandover         DrainReason = "HANDOVER" // nor has this, which is a proxy's whose heir has the port
	DrainStrangers        DrainReason = "STRANGERS"
	DrainMoved            DrainReason = "HOST_CHANGED"
	DrainScheduled        DrainReason = "SCHEDULED_RESTART"
	DrainForJob           DrainReason = "WORLD_JOB"
	DrainOrdered          DrainReason = "OPERATOR"
)

// patient drains have no deadline, and move nobody.
func (r DrainReason) patient() bool { return r == DrainIdle || r == DrainStrangers }

func (i *Instance) drainsEndlessly() bool {
	return i.State == InstanceStateDraining && i.DrainDeadline == 0
}

// StopReason says why an instance is stopped now.
type StopReason string

// The reasons to stop.
const (
	StopDrained       StopReason = "DRAINED"
	StopDrainDeadline StopReason = "DRAIN_DEADLINE"
	StopUnwanted      StopReason = "UNWANTED"
	StopAfterFailure  StopReason = "FAILED"
	StopExited        StopReason = "EXITED"    // it shut itself down
	StopShutDown      StopReason = "SHUT_DOWN" // `spawner down` stopped it
	StopOrphan        StopReason = "ORPHANED"
)

// InstanceCreated records that a server is wanted. It has no host yet.
type InstanceCreated struct {
	Instance InstanceID `json:"instanceId"`
	Origin
}

// Type implements [Fact].
func (*InstanceCreated) Type() EventType { return "instance.created" }

func (e *InstanceCreated) apply(s *State) {
	i := &Instance{
		ID: e.Instance, State: InstanceStateCreating, Origin: e.Origin, Soaking: e.Reason == StartForCanary,
		CreatedAt: s.time, UpdatedAt: s.time,
	}
	s.addInstance(i)
	note(s, &s.changes.Instances, i)
	if e.Replaces != "" {
		s.groups[e.Group].Replacement = i.ID
		note(s, &s.changes.Groups, s.groups[e.Group])
	}
}

// InstancePlaced reserves room on a host and orders the start.
type InstancePlaced struct {
	Instance InstanceID `json:"instanceId"`
	Host     HostID     `json:"hostId"`
	Command  CommandID  `json:"commandId"`
	// Content is set if the instance was queued.
	Content Content `json:"content,omitzero"`
}

// Type implements [Fact].
func (*InstancePlaced) Type() EventType { return "instance.placed" }

func (e *InstancePlaced) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		if i.Host = e.Host; e.Content != (Content{}) {
			i.Content, i.DequeuedAt = e.Content, s.time
		}
		if g := s.groups[i.Group]; g.Type == Persistent {
			g.Home = e.Host
			note(s, &s.changes.Groups, g)
		}
		i.Command = HostCommand{ID: e.Command, Operation: Start, State: CommandPending}
		s.occupy(i, enter)
	})
	note(s, &s.changes.Hosts, s.hosts[e.Host])
}

// InstanceCommandTaken records that an agent is at work on a slow command.
type InstanceCommandTaken struct {
	Instance InstanceID `json:"instanceId"`
	Command  CommandID  `json:"commandId"`
	Deadline Time       `json:"deadline,omitzero"`
}

// Type implements [Fact].
func (*InstanceCommandTaken) Type() EventType { return "instance.command_taken" }

func (e *InstanceCommandTaken) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) { i.Command.State, i.Command.Deadline = CommandRunning, e.Deadline })
}

// InstanceStarted records that the server was launched, and begins its startup time.
type InstanceStarted struct {
	Instance InstanceID `json:"instanceId"`
	Deadline Time       `json:"deadline"`
}

// Type implements [Fact].
func (*InstanceStarted) Type() EventType { return "instance.started" }

func (e *InstanceStarted) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		InstanceMachine.move(&i.State, InstanceStateStarting)
		i.StartedAt, i.StartupDeadline = s.time, e.Deadline
	})
}

// InstanceConfirmed completes the start command, once the agent reports the server running.
type InstanceConfirmed struct {
	Instance InstanceID `json:"instanceId"`
	Endpoint string     `json:"endpoint"`
	Stamp    Stamp      `json:"stamp"`
	Left     *LeftFiles `json:"left,omitzero"`
}

// Type implements [Fact].
func (*InstanceConfirmed) Type() EventType { return "instance.confirmed" }

func (e *InstanceConfirmed) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		i.Command.State, i.Confirmed, i.Left = CommandSucceeded, e.Stamp, e.Left
		i.Endpoint = cmp.Or(i.Endpoint, e.Endpoint)
	})
}

// InstanceReady records that the server can take players.
type InstanceReady struct {
	Instance InstanceID `json:"instanceId"`
	// Endpoint is set if the server named one, which outranks its agent's.
	Endpoint        string `json:"endpoint,omitempty"`
	RenewalDeadline Time   `json:"renewalDeadline,omitzero"`
}

// Type implements [Fact].
func (*InstanceReady) Type() EventType { return "instance.ready" }

func (e *InstanceReady) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		InstanceMachine.move(&i.State, InstanceStateRunning)
		i.ReadyAt, i.RenewalDeadline = s.time, e.RenewalDeadline
		i.Endpoint = cmp.Or(e.Endpoint, i.Endpoint)
	})
}

// InstanceSilenceChanged takes a server out of routing, or puts it back.
type InstanceSilenceChanged struct {
	Instance InstanceID `json:"instanceId"`
	Silent   bool       `json:"silent"`
	// Restored says that it has only yet to report since the database was restored, or may have been.
	Restored bool `json:"restored,omitzero"`
}

// Type implements [Fact].
func (*InstanceSilenceChanged) Type() EventType { return "instance.silence_changed" }

func (e *InstanceSilenceChanged) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) { i.Silent, i.Hung = e.Silent, false })
}

// InstanceHung takes a server out of routing, because its game thread stands still.
type InstanceHung struct {
	Instance InstanceID `json:"instanceId"`
}

// Type implements [Fact].
func (*InstanceHung) Type() EventType { return "instance.hung" }

func (e *InstanceHung) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) { i.Silent, i.Hung = true, true })
}

// InstanceCounted records a changed player count from a status ping or a proxy's heartbeat.
type InstanceCounted struct {
	Instance InstanceID `json:"instanceId"`
	Players  int        `json:"players"`
}

// Type implements [Fact].
func (*InstanceCounted) Type() EventType { return "instance.counted" }

func (e *InstanceCounted) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) { i.Headcount = e.Players })
}

// InstanceReserved gives an instance, which may still be booting, to a session.
type InstanceReserved struct {
	Instance InstanceID `json:"instanceId"`
	Session  SessionID  `json:"sessionId"`
}

// Type implements [Fact].
func (*InstanceReserved) Type() EventType { return "instance.reserved" }

func (e *InstanceReserved) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		if i.Session != "" {
			contradict("instance %s already belongs to session %s", i.ID, i.Session)
		}
		i.Session = e.Session
	})
	s.editSession(e.Session, func(session *Session) { session.Instance = e.Instance })
}

// InstanceReleased opens an instance again before any player was sent to it.
type InstanceReleased struct {
	Instance InstanceID `json:"instanceId"`
	Session  SessionID  `json:"sessionId"`
}

// Type implements [Fact].
func (*InstanceReleased) Type() EventType { return "instance.released" }

func (e *InstanceReleased) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) { i.Session = "" })
	s.editSession(e.Session, func(session *Session) { session.Instance = "" })
}

// InstanceDraining takes an instance out of service, to stop once it is empty.
type InstanceDraining struct {
	Instance   InstanceID  `json:"instanceId"`
	Reason     DrainReason `json:"reason"`
	EvacuateAt Time        `json:"evacuateAt,omitzero"`
	Deadline   Time        `json:"deadline,omitzero"`
}

// Type implements [Fact].
func (*InstanceDraining) Type() EventType { return "instance.draining" }

func (e *InstanceDraining) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		if !i.drainsEndlessly() { // an endless drain that gets a deadline is already DRAINING
			InstanceMachine.move(&i.State, InstanceStateDraining)
		}
		i.DrainReason, i.EvacuateAt, i.DrainDeadline = e.Reason, e.EvacuateAt, e.Deadline
	})
}

// InstanceFailed gives an instance up.
type InstanceFailed struct {
	Instance InstanceID `json:"instanceId"`
	Failure
	// SpareUntil is set if players may still be on it: it is stopped only when
	// it is seen to be empty, or then.
	SpareUntil Time `json:"spareUntil,omitzero"`
}

// Type implements [Fact].
func (*InstanceFailed) Type() EventType { return "instance.failed" }

func (e *InstanceFailed) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		InstanceMachine.move(&i.State, InstanceStateFailed)
		// The first failure is kept, so that a failed stop does not hide it.
		i.Failure, i.DrainDeadline = cmp.Or(i.Failure, e.Failure), e.SpareUntil
		switch {
		case !i.Command.unfinished():
		case e.Reason == CreateCancelled:
			i.Command.State = CommandCancelled
		default:
			i.Command.State = CommandFailed
			s.countFailedCommand(i)
		}
		s.clearPlayers(i)
	})
}

// InstanceStopping orders the server's end and the removal of its files.
type InstanceStopping struct {
	Instance InstanceID `json:"instanceId"`
	Reason   StopReason `json:"reason"`
	Command  CommandID  `json:"commandId"`
	Grace    Duration   `json:"grace"`
}

// Type implements [Fact].
func (*InstanceStopping) Type() EventType { return "instance.stopping" }

func (e *InstanceStopping) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		InstanceMachine.move(&i.State, InstanceStateStopping)
		i.Command = HostCommand{ID: e.Command, Operation: Stop, State: CommandPending, Grace: e.Grace}
		s.clearPlayers(i)
	})
}

// InstanceStopped records that nothing is left of the server, and frees its reservation.
type InstanceStopped struct {
	Instance InstanceID `json:"instanceId"`
	// Killed says that the server outstayed its grace.
	Killed bool `json:"killed,omitempty"`
	// Cutoff is set if a persistent server may have left its world unsaved.
	Cutoff Cutoff `json:"cutoff,omitzero"`
}

// Type implements [Fact].
func (*InstanceStopped) Type() EventType { return "instance.stopped" }

func (e *InstanceStopped) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		InstanceMachine.move(&i.State, InstanceStateStopped)
		i.StoppedAt, i.Killed = s.time, e.Killed
		if i.Command.unfinished() {
			i.Command.State = CommandSucceeded
		}
		s.indexMembership(i, takeOut)
		s.retireInstance(i)
		if g := s.groups[i.Group]; g != nil && g.Type == Persistent {
			s.noteEnding(g, i, e.Cutoff)
		}
		if i.Host != "" {
			note(s, &s.changes.Hosts, s.hosts[i.Host])
		}
	})
}

// InstanceOrphaned records a server that the log once ordered and no longer wants.
type InstanceOrphaned struct {
	Instance InstanceID `json:"instanceId"`
	Host     HostID     `json:"hostId"`
	Group    GroupID    `json:"groupId,omitempty"`
}

// Type implements [Fact].
func (*InstanceOrphaned) Type() EventType { return "instance.orphaned" }

func (e *InstanceOrphaned) apply(s *State) {
	i := &Instance{
		ID: e.Instance, State: InstanceStateOrphaned, Origin: Origin{Group: e.Group}, Host: e.Host,
		CreatedAt: s.time, UpdatedAt: s.time,
	}
	s.addInstance(i)
	note(s, &s.changes.Instances, i)
	note(s, &s.changes.Hosts, s.hosts[e.Host])
}

func (s *State) clearPlayers(i *Instance) {
	for player := range i.Players {
		s.indexPresence(i, player, takeOut)
	}
	i.Players, i.Leaving, i.Headcount = nil, nil, 0
}
