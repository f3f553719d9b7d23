package wire

import (
	"cmp"
	"encoding/json"

	"spawner/domain"
)

// Page is part of a list, newest first.
type Page[T any] struct {
	Items []T `json:"items"`
	// Next is the cursor of the following page, if there is one.
	Next string `json:"nextCursor,omitempty"`
}

// Group is a group's specification, with what it has and what holds it back.
type Group struct {
	domain.GroupSpec
	Census domain.Census `json:"census"`
	// Raised takes the place of Capacity while the schedule raises that.
	Raised domain.Capacity `json:"raisedCapacity,omitzero"`
	// Outlook is set if the group's pool floats.
	Outlook *domain.Outlook `json:"outlook,omitempty"`
	// Blocker is set while the group wants a server that it cannot start.
	Blocker domain.Blocker                            `json:"blocker,omitzero"`
	Startup map[domain.VariantID]domain.StartupPolicy `json:"startup,omitempty"`
	// PinnedHost has a persistent server's world.
	PinnedHost domain.HostID `json:"pinnedHostId,omitempty"`
	// Divergence tells how a persistent server differs from what its applied files ask for.
	Divergence []string `json:"divergence,omitempty"`
}

// Bounds returns the capacity that is in force.
func (g Group) Bounds() domain.Capacity { return cmp.Or(g.Raised, g.Capacity) }

// PersistentServer is a persistent group with its server.
type PersistentServer struct {
	Group
	// Instance is zero while it has none.
	Instance Instance `json:"instance,omitzero"`
	// Killed is set if it has had no clean stop since it was killed.
	Killed domain.Killing `json:"killed,omitzero"`
}

// Host is a machine with an agent.
type Host struct {
	ID     domain.HostID     `json:"hostId"`
	Health domain.HostHealth `json:"health"`
	Admin  domain.HostAdmin  `json:"admin"`
	// Doubt says why the host is not online.
	Doubt    string              `json:"doubt,omitempty"`
	Offer    domain.HostOffer    `json:"offer"`
	Settings domain.HostSettings `json:"settings"`
	// Allocatable is the offer within the operator's cap.
	Allocatable domain.Resources `json:"allocatable"`
	Reserved    domain.Resources `json:"reserved"`
	Instances   int              `json:"instances"`

	CreatedAt domain.Time `json:"createdAt"`
	UpdatedAt domain.Time `json:"updatedAt"`
	// JoinedAt is unset for a host that is only registered.
	JoinedAt      domain.Time       `json:"joinedAt,omitzero"`
	DeactivatedAt domain.Time       `json:"deactivatedAt,omitzero"`
	Update        domain.HostUpdate `json:"update,omitzero"`

	// Outdated says that the agent is older than its target or, with none, than the controller that answers.
	// Like Vitals, which may be some seconds old, it is filled in only by the routes under /hosts.
	Outdated bool              `json:"outdated,omitempty"`
	Vitals   domain.HostVitals `json:"vitals,omitzero"`
}

// Instance is one server, now or as it ended.
type Instance struct {
	ID           domain.InstanceID    `json:"instanceId"`
	Name         string               `json:"name"`
	Group        domain.GroupID       `json:"groupId,omitempty"`
	Variant      domain.VariantID     `json:"variantId,omitempty"`
	Revision     int                  `json:"revision,omitempty"`
	State        domain.InstanceState `json:"lifecycleState"`
	Phase        domain.Phase         `json:"phase"`
	Availability domain.Availability  `json:"availabilityState"`
	Host         domain.HostID        `json:"hostId,omitempty"`
	Endpoint     string               `json:"endpoint,omitempty"`
	Resources    domain.Resources     `json:"resources"`
	Session      domain.SessionID     `json:"sessionId,omitempty"`
	PlayerCount  int                  `json:"playerCount"`
	Silent       bool                 `json:"silent,omitempty"`
	Command      domain.HostCommand   `json:"command,omitzero"`
	// Hung says that its game thread is stuck, and HostOffline that nothing is known of it for now. They are set until it stops.
	Hung        bool `json:"hung,omitempty"`
	HostOffline bool `json:"hostOffline,omitempty"`

	domain.Adjustments

	StartReason domain.StartReason `json:"startReason,omitempty"`
	DrainReason domain.DrainReason `json:"drainReason,omitempty"`
	Failure     domain.Failure     `json:"failure,omitzero"`
	Killed      bool               `json:"killed,omitempty"`

	CreatedAt domain.Time `json:"createdAt"`
	StartedAt domain.Time `json:"startedAt,omitzero"`
	ReadyAt   domain.Time `json:"readyAt,omitzero"`
	StoppedAt domain.Time `json:"stoppedAt,omitzero"`

	domain.InstanceDeadlines

	// Vitals is filled in when one instance is read, unless it has stopped.
	Vitals domain.Vitals `json:"vitals,omitzero"`
}

// Session is one match, now or as it ended.
type Session struct {
	ID       domain.SessionID    `json:"sessionId"`
	Group    domain.GroupID      `json:"groupId"`
	State    domain.SessionState `json:"state"`
	Instance domain.InstanceID   `json:"instanceId,omitempty"`
	Revision int                 `json:"revision"`
	Members  []domain.Member     `json:"members"`
	domain.Deadlines
	Private    bool              `json:"private,omitzero"`
	Spectators []domain.PlayerID `json:"spectators,omitempty"`

	FormedAt  domain.Time `json:"formedAt"`
	StartedAt domain.Time `json:"startedAt,omitzero"`
	EndedAt   domain.Time `json:"endedAt,omitzero"`

	EndReason domain.EndReason `json:"endReason,omitempty"`
	EndDetail string           `json:"endDetail,omitempty"`
	Results   json.RawMessage  `json:"results,omitempty"`
}

// Incident is one spell of an operational trouble.
type Incident struct {
	ID    domain.IncidentID    `json:"incidentId"`
	State domain.IncidentState `json:"state"`
	domain.Subject
	domain.Finding

	OpenedAt    domain.Time `json:"openedAt"`
	ActivatedAt domain.Time `json:"activatedAt"`
	UpdatedAt   domain.Time `json:"updatedAt"`
	ResolvedAt  domain.Time `json:"resolvedAt,omitzero"`
}

// NoticeType says what happened to an incident.
type NoticeType string

// The types of notice.
const (
	IncidentActivated NoticeType = "INCIDENT_ACTIVATED"
	IncidentEscalated NoticeType = "INCIDENT_ESCALATED"
	IncidentResolved  NoticeType = "INCIDENT_RESOLVED"
)

// Notice is what a webhook is sent.
type Notice struct {
	Type    NoticeType       `json:"type"`
	Network domain.NetworkID `json:"networkId"`
	// Position is that of the event, and the same if the notice is sent again. It is zero for a controller's own trouble.
	Position domain.Position `json:"position"`
	Incident Incident        `json:"incident"`
}

// LogLine is one line of a server's output, without colour or cursor codes.
type LogLine struct {
	Time domain.Time `json:"time"`
	Text string      `json:"text"`
}

// ConsoleInput is one line to type into a server's console.
type ConsoleInput struct {
	Line string `json:"line"`
}

// Queue is the line for a minigame.
type Queue struct {
	Group      domain.GroupID `json:"groupId"`
	Length     int            `json:"length"`
	Players    int            `json:"players"`
	WaitingFor domain.Blocker `json:"waitingFor,omitzero"`
	Tickets    []QueuedTicket `json:"tickets"`
}

// QueuedTicket is one party in a [Queue].
type QueuedTicket struct {
	ID       domain.TicketID   `json:"ticketId"`
	Party    domain.PartyID    `json:"partyId"`
	Players  []domain.PlayerID `json:"players"`
	QueuedAt domain.Time       `json:"queuedAt"`
	Retries  int               `json:"retries"`
}

// StopRequest says how a server is to be stopped.
type StopRequest struct {
	// Force waits for neither its players nor its match.
	Force bool `json:"force,omitempty"`
}

// CancelRequest says why a match is called off.
type CancelRequest struct {
	Reason string `json:"reason,omitempty"`
}
