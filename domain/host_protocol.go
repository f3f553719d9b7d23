package domain

import (
	"cmp"
	"strings"
)

// KeepAliveInterval is how often an agent sends a [KeepAlive].
const KeepAliveInterval = 5 * Second

// Operation is what an [Order] asks of an agent, and the last token of its subject.
type Operation string

// The operations.
const (
	// Start lays out and launches an instance. A repeat, or a start that arrives
	// after the instance's stop, launches nothing and reports how things stand.
	Start Operation = "start"
	// Stop ends an instance within its grace, removes all that is left of it and
	// reports [RuntimeRemoved], even if the agent never knew it.
	Stop Operation = "stop"
	// Halt ends an instance within its grace but keeps its files for diagnosis,
	// and reports [RuntimeExited] with its last output.
	Halt Operation = "halt"
	// Ping asks for a report that holds a fresh [PingResult].
	Ping Operation = "ping"
	// Type types a line into a running server's console, once however often the order arrives. It is not reported.
	Type Operation = "type"
	// Update has the agent run its update command and restart. It concerns no instance.
	Update Operation = "update"

	// Work has the agent carry out a step of a job, unless it has that step or a later one. A [JobReport] shows the effect.
	// If the order has a variant, the agent also gets ready to run that.
	Work Operation = "work"
	// Drop ends the agent's work on a job, and removes the job's files.
	Drop Operation = "drop"
	// SetAside keeps a copy of a world among the replaced ones, if it is older than the order's claim.
	SetAside Operation = "set-aside"
	// Remember has the agent note where a world is, for a log that may replace this one.
	Remember Operation = "remember"
)

// ConcernsWorlds is true of the operations that name no instance, but a group's world.
func (o Operation) ConcernsWorlds() bool {
	return o == Work || o == Drop || o == SetAside || o == Remember
}

// Order is a message to a host's agent. It may be lost, late or repeated; the
// owner sends it again until a report shows its effect.
type Order struct {
	Operation Operation  `json:"operation"`
	Command   CommandID  `json:"commandId,omitempty"`
	Host      HostID     `json:"hostId"`
	Instance  InstanceID `json:"instanceId"`

	// For a start.
	Group   GroupID        `json:"groupId,omitempty"`
	Name    string         `json:"name,omitempty"`
	Variant *Variant       `json:"variant,omitempty"`
	Mark    LogMark        `json:"mark,omitzero"`
	Public  PublicEndpoint `json:"public,omitzero"`
	// SharesPort says that other proxies of the host may have the public port, and hand it over.
	SharesPort bool `json:"sharesPort,omitzero"`
	// MaximumPlayers is zero if the group sets no limit.
	MaximumPlayers int `json:"maximumPlayers,omitempty"`
	// Delay is how long after the order the server is launched, at the earliest.
	Delay Duration `json:"delay,omitzero"`
	// Persistent runs the server in its group's world, which outlives the instance.
	Persistent bool `json:"persistent,omitempty"`
	// World says which files are that world's own.
	World WorldClaim `json:"world,omitzero"`

	// Grace is the time that the server gets to exit before it is killed. A start
	// carries it too, for stops that happen without the owner.
	Grace Duration `json:"grace,omitzero"`

	// Diagnose has a stop hand in the server's last output, since it failed while it ran.
	Diagnose bool `json:"diagnose,omitzero"`

	Update UpdateRequest `json:"update,omitzero"`
	// Line is what to type.
	Line string `json:"line,omitempty"`

	Job *JobOrder `json:"job,omitempty"`
	// Home is the host to remember for the group's world.
	Home HostID `json:"homeHostId,omitempty"`
}

// LogMark identifies a point in one history. An agent keeps the mark of each server's start, so that an empty, wrong
// or restored log cannot claim the server as an orphan.
type LogMark struct {
	Position Position `json:"position"`
	Hash     Checksum `json:"hash"`
}

// Stamp orders an agent's observations. Both numbers are taken when it looks,
// not when it sends.
type Stamp struct {
	// Boot rises with each start of the agent.
	Boot     int64 `json:"boot"`
	Sequence int64 `json:"sequence"`
}

// Compare orders stamps from earlier to later.
func (s Stamp) Compare(other Stamp) int {
	return cmp.Or(cmp.Compare(s.Boot, other.Boot), cmp.Compare(s.Sequence, other.Sequence))
}

// RuntimeState is how an agent finds an instance's process or container.
type RuntimeState string

// The states of a process or container.
const (
	RuntimePreparing RuntimeState = "PREPARING" // a start is under way
	RuntimeRunning   RuntimeState = "RUNNING"
	RuntimeExited    RuntimeState = "EXITED"   // it ended or never launched; its files remain
	RuntimeStopping  RuntimeState = "STOPPING" // a stop is under way
	RuntimeRemoved   RuntimeState = "REMOVED"  // nothing is left; never part of an inventory
)

// InstanceReport is an agent's account of one instance.
type InstanceReport struct {
	Instance InstanceID   `json:"instanceId"`
	State    RuntimeState `json:"state"`
	Group    GroupID      `json:"groupId,omitempty"`
	Mark     LogMark      `json:"mark,omitzero"`
	// Resources is what its start reserved, for a log that does not know it.
	Resources Resources `json:"resources,omitzero"`
	// Endpoint is the host:port at which proxies reach a running server.
	Endpoint string `json:"endpoint,omitempty"`
	// Left is set if a running server's world does not wholly follow its template.
	Left *LeftFiles `json:"left,omitempty"`
	// Failure says why an exited server ended.
	Failure Failure `json:"failure,omitzero"`
	// Clean says that it exited with status 0, or with one that nobody could collect.
	Clean bool `json:"clean,omitzero"`
	// Game is for a variant that has signs.
	Game GameStage `json:"game,omitzero"`
	// Orderly says that an exited server shut itself down, as after "stop" on its console, and left no crash report.
	Orderly bool `json:"orderly,omitzero"`
	// Ended says that a stopping server has exited, and that its files are being removed.
	Ended bool `json:"ended,omitzero"`
	// Path is the server's directory.
	Path string `json:"path,omitzero"`
	// Killed says that a removed server had to be killed, because it did not stop within its grace.
	Killed bool `json:"killed,omitempty"`
	// Cutoff is set if a removed server may not have saved.
	Cutoff Cutoff `json:"cutoff,omitempty"`
	// Ping is present only if the server was pinged since its last report.
	Ping *PingResult `json:"ping,omitempty"`
}

// PingResult is the outcome of a Minecraft status ping.
type PingResult struct {
	Answered bool `json:"answered"`
	Players  int  `json:"players"`
}

// Failure says why an instance failed.
type Failure struct {
	Reason FailureReason `json:"reason"`
	// Detail is one line for people. In an agent's report, and in older logs, the server's last output follows it.
	Detail string `json:"detail,omitempty"`
}

// WithoutOutput returns the failure as it may be logged, and shown to anybody.
func (f Failure) WithoutOutput() Failure {
	f.Detail, _, _ = strings.Cut(f.Detail, "\n")
	return f
}

// FailureDetailLimit bounds [Failure.Detail], in bytes.
const FailureDetailLimit = 4096

// FailureReason classifies a [Failure].
type FailureReason string

// The reasons that agents give.
const (
	CreateFailed FailureReason = "CREATE_FAILED"  // the variant cannot be launched
	HostFault    FailureReason = "HOST_FAULT"     // no free port, a full disk: not the variant's fault
	ServerExited FailureReason = "RUNTIME_EXITED" // the server ended by itself
	OutOfMemory  FailureReason = "OUT_OF_MEMORY"
)

// The reasons that the owner gives.
const (
	RuntimeMissing  FailureReason = "RUNTIME_MISSING"
	StartupTimeout  FailureReason = "STARTUP_TIMEOUT"
	HealthTimeout   FailureReason = "HEALTH_TIMEOUT"
	HostLost        FailureReason = "HOST_OFFLINE"
	CreateCancelled FailureReason = "CREATE_CANCELLED"
	Forgotten       FailureReason = "FORGOTTEN"
	StopFailed      FailureReason = "STOP_FAILED"
)

// Report tells of instances that changed, as soon as they do.
type Report struct {
	// Host comes from the message's subject, never from its body.
	Host     HostID           `json:"-"`
	Stamp    Stamp            `json:"stamp"`
	Runtimes []InstanceReport `json:"runtimes"`
}

// KeepAlive offers a host and lists all its instances, which makes up for any lost [Report].
type KeepAlive struct {
	Report
	Offer HostOffer `json:"offer"`
	// ShutDown lists the servers that `spawner down` stopped before this agent started.
	ShutDown []InstanceID `json:"shutDown,omitzero"`
	// Blind says why the agent could not list its instances. Its inventory is then unknown, not empty.
	Blind string `json:"blind,omitempty"`
	// Clock is the host's own time. It serves only to name a skew.
	Clock Time `json:"clock,omitzero"`
	Disk  Disk `json:"disk,omitzero"`
	// StartedAt is when the agent started, by the same clock.
	StartedAt Time            `json:"startedAt,omitzero"`
	Update    UpdateAttempt   `json:"update,omitzero"`
	Worlds    *WorldInventory `json:"worlds,omitempty"`
	// Twin names the machine of a second agent that has lately claimed to be this host.
	Twin string `json:"twin,omitempty"`
}

// Disk is the room on the file system that holds a host's instances. The zero value is unknown.
type Disk struct {
	Free Bytes `json:"freeBytes"`
	// Headroom is how much the operator wants left free.
	Headroom Bytes `json:"headroomBytes"`
}

// HostOffer is what a host can give.
type HostOffer struct {
	GameAddress string    `json:"gameAddress"`
	Allocatable Resources `json:"allocatable"`
	// Ports is the size of the host's port range; each instance takes one.
	Ports   int     `json:"ports"`
	Runtime string  `json:"runtime"`
	Version Version `json:"version"`
	// Updatable says that the operator has given the agent an update command.
	Updatable bool `json:"updatable,omitempty"`
	// JavaVersions lists the major versions of Java that are installed on the machine.
	JavaVersions []int `json:"javaVersions,omitempty"`
}
