package domain

// IncidentState says whether a trouble has lasted long enough to matter, and whether it is over.
type IncidentState string

// The states of an incident.
const (
	IncidentStatePending  IncidentState = "PENDING"
	IncidentStateActive   IncidentState = "ACTIVE"
	IncidentStateResolved IncidentState = "RESOLVED"
)

// IncidentMachine declares an incident's lifecycle.
var IncidentMachine = newMachine(IncidentStatePending,
	arrow("activate", IncidentStateActive, IncidentStatePending),
	arrow("resolve", IncidentStateResolved, IncidentStateActive),
	arrow("dismiss", IncidentStateResolved, IncidentStatePending),
)

// IncidentKind classifies a trouble.
type IncidentKind string

// The kinds of incident.
const (
	CapacityBlocked        IncidentKind = "CAPACITY_BLOCKED"
	InstanceFailureLoop    IncidentKind = "INSTANCE_FAILURE_LOOP"
	ServersCrashing        IncidentKind = "SERVERS_CRASHING"
	RosterTooLarge         IncidentKind = "ROSTER_TOO_LARGE"
	HostUnavailable        IncidentKind = "HOST_UNAVAILABLE"
	HostRecoveryStuck      IncidentKind = "HOST_RECOVERY_STUCK"
	HostMaintenanceBlocked IncidentKind = "HOST_MAINTENANCE_BLOCKED"
	HostDiskLow            IncidentKind = "HOST_DISK_LOW"
	HostClockSkew          IncidentKind = "HOST_CLOCK_SKEW"
	HostCloned             IncidentKind = "HOST_CLONED"
	ControllerUnhealthy    IncidentKind = "CONTROLLER_UNHEALTHY"
	ForeignRuntimes        IncidentKind = "FOREIGN_RUNTIMES"
	TransferFailureLoop    IncidentKind = "TRANSFER_FAILURE_LOOP"
	CommandFailureLoop     IncidentKind = "COMMAND_FAILURE_LOOP"
	ControlLoopFailure     IncidentKind = "CONTROL_LOOP_FAILURE"
	RolloutFailed          IncidentKind = "ROLLOUT_FAILED"
	DownloadFailed         IncidentKind = "DOWNLOAD_FAILED"
	RolloutBlocked         IncidentKind = "ROLLOUT_BLOCKED"
	WorldUnsaved           IncidentKind = "WORLD_UNSAVED"
	WorldMissing           IncidentKind = "WORLD_MISSING"
	BackupMissed           IncidentKind = "BACKUP_MISSED"
	MoveFailed             IncidentKind = "MOVE_FAILED"
)

// IncidentKinds lists every kind of incident.
func IncidentKinds() []IncidentKind {
	return []IncidentKind{
		ServersCrashing, RosterTooLarge,
		ControllerUnhealthy, HostCloned,
		CapacityBlocked, InstanceFailureLoop, HostUnavailable, HostRecoveryStuck, HostMaintenanceBlocked, HostDiskLow,
		HostClockSkew, ForeignRuntimes, TransferFailureLoop, CommandFailureLoop, ControlLoopFailure, RolloutFailed, RolloutBlocked,
		DownloadFailed, WorldUnsaved,
		WorldMissing, BackupMissed, MoveFailed,
	}
}

// IncidentScope says what kind of thing an incident is about.
type IncidentScope string

// The scopes of an incident.
const (
	ScopeGroup   IncidentScope = "GROUP"
	ScopeVariant IncidentScope = "VARIANT"
	ScopeHost    IncidentScope = "HOST"
	ScopeCluster IncidentScope = "CLUSTER"
)

// Severity says how urgently an incident needs a person.
type Severity string

// The severities.
const (
	Warning  Severity = "WARNING"
	Critical Severity = "CRITICAL"
)

// IncidentFingerprint names a trouble, such as "capacity:lobby". It has at most one unresolved incident.
type IncidentFingerprint string

// Incident is one occurrence of an operational trouble. It leaves the state as it is
// resolved, so [Changes] is the last to show it.
type Incident struct {
	ID IncidentID `json:"id"`
	Tracked
	State IncidentState `json:"state"`
	Subject
	Finding

	OpenedAt Time `json:"openedAt"`
	// Deadline is when a pending incident becomes active, if time decides that.
	Deadline Time `json:"deadline,omitzero"`
	// ActivatedAt stays zero if the trouble passed while pending. Nobody needs to see such an incident.
	ActivatedAt Time `json:"activatedAt,omitzero"`
	UpdatedAt   Time `json:"updatedAt"`
	ResolvedAt  Time `json:"resolvedAt,omitzero"`
}

// Subject is what an incident is about, which never changes.
type Subject struct {
	Fingerprint IncidentFingerprint `json:"fingerprint"`
	Scope       IncidentScope       `json:"scope"`
	// ScopeID is the ID of the group, variant or host, or the name of the task or controller.
	ScopeID string  `json:"scopeId"`
	Group   GroupID `json:"groupId,omitempty"`
}

// Finding is the latest description of an incident.
type Finding struct {
	Kind     IncidentKind `json:"kind"`
	Severity Severity     `json:"severity"`
	// Cause is a code for programs, such as "INSUFFICIENT_MEMORY".
	Cause string `json:"cause"`
	// Summary is one line that tells a person what is wrong and what to do.
	Summary     string `json:"summary"`
	Occurrences int    `json:"occurrenceCount"`
}

// IncidentRef names the incident that an event changes.
type IncidentRef struct {
	Incident    IncidentID          `json:"incidentId"`
	Fingerprint IncidentFingerprint `json:"fingerprint"`
}

func (i *Incident) ref() IncidentRef { return IncidentRef{i.ID, i.Fingerprint} }

func (s *State) editIncident(ref IncidentRef, edit func(*Incident)) {
	incident := existing(s.incidents, ref.Fingerprint)
	edit(incident)
	incident.UpdatedAt = s.time
	note(s, &s.changes.Incidents, incident)
}

// IncidentOpened records a trouble as pending.
type IncidentOpened struct {
	Incident IncidentID `json:"incidentId"`
	Subject
	Finding
	Deadline Time `json:"deadline,omitzero"`
}

// Type implements [Fact].
func (*IncidentOpened) Type() EventType { return "incident.opened" }

func (e *IncidentOpened) apply(s *State) {
	incident := &Incident{
		ID: e.Incident, State: IncidentStatePending, Subject: e.Subject, Finding: e.Finding,
		OpenedAt: s.time, Deadline: e.Deadline, UpdatedAt: s.time,
	}
	insert(s.incidents, e.Fingerprint, incident)
	note(s, &s.changes.Incidents, incident)
}

// IncidentActivated records that a trouble has lasted, or is grave enough not to wait.
type IncidentActivated struct{ IncidentRef }

// Type implements [Fact].
func (*IncidentActivated) Type() EventType { return "incident.activated" }

func (e *IncidentActivated) apply(s *State) {
	s.editIncident(e.IncidentRef, func(incident *Incident) {
		IncidentMachine.move(&incident.State, IncidentStateActive)
		incident.ActivatedAt, incident.Deadline = s.time, 0
	})
}

// IncidentUpdated replaces an incident's finding.
type IncidentUpdated struct {
	IncidentRef
	Finding
}

// Type implements [Fact].
func (*IncidentUpdated) Type() EventType { return "incident.updated" }

func (e *IncidentUpdated) apply(s *State) {
	s.editIncident(e.IncidentRef, func(incident *Incident) { incident.Finding = e.Finding })
}

// IncidentResolved records that a trouble is over. If it returns, that is a new incident.
type IncidentResolved struct{ IncidentRef }

// Type implements [Fact].
func (*IncidentResolved) Type() EventType { return "incident.resolved" }

func (e *IncidentResolved) apply(s *State) {
	s.editIncident(e.IncidentRef, func(incident *Incident) {
		IncidentMachine.move(&incident.State, IncidentStateResolved)
		incident.ResolvedAt, incident.Deadline = s.time, 0
	})
	delete(s.incidents, e.Fingerprint)
}
