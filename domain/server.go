package domain

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// InstanceState says where a server is between its creation and its removal.
type InstanceState string

// The states of an instance.
const (
	InstanceStateCreating InstanceState = "CREATING"
	InstanceStateStarting InstanceState = "STARTING"
	InstanceStateRunning  InstanceState = "RUNNING"
	InstanceStateDraining InstanceState = "DRAINING"
	InstanceStateStopping InstanceState = "STOPPING"
	InstanceStateStopped  InstanceState = "STOPPED"
	InstanceStateFailed   InstanceState = "FAILED"
	InstanceStateOrphaned InstanceState = "ORPHANED" // a second initial state
)

// InstanceMachine declares an instance's lifecycle.
var InstanceMachine = newMachine(InstanceStateCreating,
	arrow("launch", InstanceStateStarting, InstanceStateCreating),
	arrow("ready", InstanceStateRunning, InstanceStateStarting),
	arrow("drain", InstanceStateDraining, InstanceStateRunning),
	arrow("stop", InstanceStateStopping,
		InstanceStateStarting, InstanceStateRunning, InstanceStateDraining, InstanceStateFailed, InstanceStateOrphaned),
	arrow("remove", InstanceStateStopped, InstanceStateStopping, InstanceStateFailed),
	arrow("fail", InstanceStateFailed,
		InstanceStateCreating, InstanceStateStarting, InstanceStateRunning, InstanceStateDraining, InstanceStateStopping),
)

// Active reports whether the state counts toward a group's bounds.
func (s InstanceState) Active() bool {
	return s.beforeReady() || s == InstanceStateRunning || s == InstanceStateDraining
}

func (s InstanceState) beforeReady() bool {
	return s == InstanceStateCreating || s == InstanceStateStarting
}

// Availability says whether new work can reserve an instance.
type Availability string

// The states of availability.
const (
	Open     Availability = "OPEN"
	Reserved Availability = "RESERVED"
)

// Instance is one desired server. It keeps the variant that it was created with.
type Instance struct {
	ID InstanceID `json:"id"`
	Tracked
	State InstanceState `json:"state"`
	Origin
	Adjustments

	Host     HostID      `json:"hostId,omitempty"`
	Command  HostCommand `json:"command,omitzero"`
	Endpoint string      `json:"endpoint,omitempty"`
	// Confirmed is when the agent saw it run. Only an inventory with a later stamp can prove it missing.
	Confirmed Stamp `json:"confirmed,omitzero"`
	// Left is set if its world does not wholly follow its template.
	Left *LeftFiles `json:"left,omitzero"`

	Port    PortState `json:"port,omitzero"`
	Session SessionID `json:"sessionId,omitempty"`
	// Soaking keeps a canary out of routing until it has proved its release.
	Soaking bool `json:"soaking,omitempty"`
	// Hung says that the server is silent because its game thread stands still. Only a heartbeat ends that.
	Hung bool `json:"hung,omitempty"`
	// Silent keeps a server that has stopped reporting out of routing.
	Silent  bool      `json:"silent,omitempty"`
	Players PlayerSet `json:"players,omitempty"`
	// Leaving holds those of them who are to go to a hub as soon as one has room.
	Leaving PlayerSet `json:"leaving,omitempty"`
	// Headcount stands in for Players on a proxy, and where a ping tells of more than proxies have named.
	Headcount int `json:"headcount,omitempty"`

	CreatedAt  Time `json:"createdAt"`
	DequeuedAt Time `json:"dequeuedAt,omitzero"`
	StartedAt  Time `json:"startedAt,omitzero"`
	ReadyAt    Time `json:"readyAt,omitzero"`
	// EmptiedAt is when its last player left.
	EmptiedAt Time `json:"emptiedAt,omitzero"`
	StoppedAt Time `json:"stoppedAt,omitzero"`
	UpdatedAt Time `json:"updatedAt"`

	StartupDeadline Time `json:"startupDeadline,omitzero"`
	RenewalDeadline Time `json:"renewalDeadline,omitzero"`
	EvacuateAt      Time `json:"evacuateAt,omitzero"`
	DrainDeadline   Time `json:"drainDeadline,omitzero"`

	DrainReason DrainReason `json:"drainReason,omitempty"`
	Failure     Failure     `json:"failure,omitzero"`
	// Ended says that it has exited during its stop.
	Ended bool `json:"ended,omitempty"`
	// ConsoleUsed says that somebody has typed into its console, and may have told it to stop.
	ConsoleUsed bool `json:"consoleUsed,omitempty"`
	Killed      bool `json:"killed,omitempty"`

	inbound map[TransferID]*Transfer
	awaited int // players whom those transfers still await
}

// Origin is what is fixed when an instance is created.
type Origin struct {
	Group GroupID `json:"groupId,omitempty"`
	// Number is the lowest that the group had free, and zero for an orphan.
	Number int `json:"number,omitempty"`
	Content
	Reason     StartReason `json:"reason,omitempty"`
	Replaces   InstanceID  `json:"replaces,omitempty"`
	WantedHost HostID      `json:"wantedHostId,omitempty"`
}

// Content is what an instance runs. A queued one has none yet.
type Content struct {
	Variant   VariantID      `json:"variantId,omitempty"`
	Revision  int            `json:"revision,omitempty"`
	Checksum  Checksum       `json:"checksum,omitempty"`
	Resources Resources      `json:"resources,omitzero"`
	Public    PublicEndpoint `json:"public,omitzero"`
	// Places is the limit of players that a configurator writes into its settings, which holds until it ends.
	Places int `json:"places,omitempty"`
}

// HostCommand is the latest durable request to an instance's host.
type HostCommand struct {
	ID        CommandID    `json:"id"`
	Operation Operation    `json:"operation"`
	State     CommandState `json:"state"`
	Grace     Duration     `json:"grace,omitzero"`
	// Deadline is when a stop that its agent has begun counts as failed.
	Deadline Time `json:"deadline,omitzero"`
}

// CommandState says how far a [HostCommand] has come.
type CommandState string

// The states of a command. One that ends quickly is never seen running.
const (
	CommandPending   CommandState = "PENDING"
	CommandRunning   CommandState = "RUNNING"
	CommandSucceeded CommandState = "SUCCEEDED"
	CommandFailed    CommandState = "FAILED"
	CommandCancelled CommandState = "CANCELLED"
)

func (c HostCommand) unfinished() bool { return c.State == CommandPending || c.State == CommandRunning }

// Name is the instance's short name, such as "lobby-1". A later instance reuses it.
func (i *Instance) Name() string {
	if i.orphan() {
		return string(i.ID)
	}
	return string(i.Group) + "-" + strconv.Itoa(i.Number)
}

// Availability is [Reserved] while a session or an operator holds the instance.
func (i *Instance) Availability() Availability {
	if i.reserved() {
		return Reserved
	}
	return Open
}

// PlayerCount counts the players who are present.
func (i *Instance) PlayerCount() int { return max(len(i.Players), i.Headcount) }

func (i *Instance) reserved() bool { return i.Session != "" || i.Held }

func (i *Instance) orphan() bool { return i.Number == 0 }

func (i *Instance) load() int { return i.PlayerCount() + i.awaited }

// booting includes a server whose SERVER_READY overtook its agent's report.
func (i *Instance) booting() bool {
	return i.State.beforeReady() || i.State == InstanceStateRunning && i.Endpoint == ""
}

// routable says that proxies can send players there.
func (i *Instance) routable() bool {
	return i.State == InstanceStateRunning && i.Endpoint != "" && !i.Silent && !i.Soaking
}

// usable says that it may be given new work.
func (s *State) usable(i *Instance) bool { return i.routable() && s.hosts[i.Host].takesWork() }

func (s *State) usableHub(i *Instance) bool {
	return s.usable(i) && !i.Held && s.takesLogins(s.groups[i.Group])
}

func (s *State) takesLogins(g *Group) bool {
	return g.Type == Hub && g.Enabled && !s.InMaintenance(g.ID)
}

func (i *Instance) confirmedBefore(look Stamp) bool {
	return i.Command.Operation != Stop && i.Confirmed != Stamp{} && i.Confirmed.Compare(look) < 0
}

// PlayerSet is a set of players that reads as a sorted list in JSON.
type PlayerSet map[PlayerID]struct{}

// Has reports whether the player is in the set.
func (p PlayerSet) Has(player PlayerID) bool {
	_, ok := p[player]
	return ok
}

func (p *PlayerSet) add(player PlayerID) {
	if *p == nil {
		*p = PlayerSet{}
	}
	(*p)[player] = struct{}{}
}

// Sorted lists the players.
func (p PlayerSet) Sorted() []PlayerID { return slices.SortedFunc(maps.Keys(p), PlayerID.Compare) }

// MarshalJSON implements [json.Marshaler].
func (p PlayerSet) MarshalJSON() ([]byte, error) { return json.Marshal(p.Sorted()) }

// UnmarshalJSON implements [json.Unmarshaler].
func (p *PlayerSet) UnmarshalJSON(data []byte) error {
	var players []PlayerID
	err := json.Unmarshal(data, &players)
	*p = make(PlayerSet, len(players))
	for _, player := range players {
		p.add(player)
	}
	return err
}

// InstanceDeadlines are those that a server is under now.
type InstanceDeadlines struct {
	Startup  Time `json:"startupDeadline,omitzero"`
	Renewal  Time `json:"renewalDeadline,omitzero"`
	Drain    Time `json:"drainDeadline,omitzero"`
	Shutdown Time `json:"shutdownDeadline,omitzero"`
}

// Deadlines leaves out those that no longer apply.
func (i *Instance) Deadlines() (d InstanceDeadlines) {
	switch i.State {
	case InstanceStateStarting:
		d.Startup = i.StartupDeadline
	case InstanceStateRunning:
		d.Renewal = i.RenewalDeadline
	case InstanceStateDraining, InstanceStateFailed:
		d.Drain = i.DrainDeadline
	case InstanceStateStopping:
		d.Shutdown = i.Command.Deadline
	default:
	}
	return d
}
