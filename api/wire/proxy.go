package wire

import "spawner/domain"

// SchemaVersion is the version of every [Envelope].
const SchemaVersion = 2

// EnvelopeType says what an envelope's payload is.
type EnvelopeType string

// The types of envelope, each with its payload.
const (
	RegistrySnapshot   EnvelopeType = "REGISTRY_SNAPSHOT"   // [Snapshot]
	ServerRegistered   EnvelopeType = "SERVER_REGISTERED"   // [domain.Server]
	ServerUpdated      EnvelopeType = "SERVER_UPDATED"      // [domain.Server]
	ServerUnregistered EnvelopeType = "SERVER_UNREGISTERED" // [Unregistration]
	TransferPlayers    EnvelopeType = "TRANSFER_PLAYERS"    // [Transfer]
	TicketClosed       EnvelopeType = "TICKET_CLOSED"       // [ClosedTicket]
	PlayersWaiting     EnvelopeType = "PLAYERS_WAITING"     // [Wait]
	PartyChanged       EnvelopeType = "PARTY_CHANGED"       // [PartyNews]
	GamesChanged       EnvelopeType = "GAMES_CHANGED"       // [Games]
	GateChanged        EnvelopeType = "GATE_CHANGED"        // [Gate]
	PlayersCounted     EnvelopeType = "PLAYERS_COUNTED"     // [PlayerCount]
	KickPlayer         EnvelopeType = "KICK_PLAYER"         // [StaffOrder]
	Broadcast          EnvelopeType = "BROADCAST"           // [StaffOrder]
)

// Envelope is one message of the proxy stream.
type Envelope[P any] struct {
	SchemaVersion int `json:"schemaVersion"`
	// ID stays the same when a message is repeated.
	ID               string       `json:"eventId"`
	Type             EnvelopeType `json:"type"`
	OccurredAt       domain.Time  `json:"occurredAt"`
	RegistryRevision int64        `json:"registryRevision,omitempty"`
	Payload          P            `json:"payload"`
}

// Snapshot opens the stream.
type Snapshot struct {
	domain.Registry
	Games
	PlayerCount
	Gate Gate `json:"gate"`
}

// Gate tells proxies where players may go, and what to show of the network.
type Gate struct {
	// Groups lists the enabled ones but proxies, whether or not they have a server.
	Groups []Destination `json:"groups"`
	domain.Gate
}

// Destination is a group as players see it.
type Destination struct {
	Group domain.GroupID   `json:"groupId"`
	Type  domain.GroupType `json:"groupType"`
	// Open is false if only staff may go there.
	Open bool `json:"open"`
}

// PlayerCount is that of the whole network.
type PlayerCount struct {
	Players int `json:"playerCount"`
}

// StaffOrder is a kick or a broadcast. It reaches only the proxies that are listening.
type StaffOrder struct {
	// Request is the same if the order is repeated.
	Request string          `json:"requestId"`
	Player  domain.PlayerID `json:"playerId,omitzero"`
	Text    string          `json:"text,omitempty"`
}

// Games lists the groups that players can queue for, whether or not they have a server.
type Games struct {
	Groups []domain.GroupID `json:"games"`
}

// Unregistration takes a server out of the registry.
type Unregistration struct {
	Instance domain.InstanceID `json:"instanceId"`
	// Silent says that the server has stopped reporting or hangs, so its players may be stuck.
	Silent bool `json:"silent,omitempty"`
}

// Transfer asks proxies to move players. It repeats for those who have yet to arrive.
type Transfer struct {
	Command  domain.TransferID `json:"commandId"`
	Instance domain.InstanceID `json:"instanceId"`
	Endpoint string            `json:"endpoint"`
	Players  []domain.PlayerID `json:"players"`
	// Generations orders the moves of each player: only the highest counts.
	Generations map[domain.PlayerID]domain.Position `json:"playerGenerations"`
	ExpiresAt   domain.Time                         `json:"expiresAt"`
	// Session is set if the move leads to the players' match.
	Session domain.SessionID `json:"sessionId,omitempty"`
	// Rejoin says that the player has been in that match before.
	Rejoin bool `json:"rejoin,omitempty"`
	// Source, if set, is where a player must still be for the move to apply.
	Source domain.InstanceID  `json:"sourceInstanceId,omitempty"`
	Reason domain.DrainReason `json:"reason,omitempty"`
}

// ClosedTicket tells of a party that will not get the game that it queued for.
type ClosedTicket struct {
	Ticket  domain.TicketID    `json:"ticketId"`
	Group   domain.GroupID     `json:"groupId"`
	Party   domain.PartyID     `json:"partyId"`
	Players []domain.PlayerID  `json:"players"`
	Reason  domain.CloseReason `json:"reason"`
}

// Wait tells of players who have begun to wait.
type Wait struct {
	Reason  WaitReason        `json:"reason"`
	Group   domain.GroupID    `json:"groupId,omitempty"`
	Players []domain.PlayerID `json:"players"`
}

// WaitReason says why players wait.
type WaitReason string

// The reasons to wait. All but the last concern a game, which the group names.
const (
	WaitQueued         WaitReason = "QUEUED"
	WaitReturned       WaitReason = "RETURNED" // to the queue, from a match that could not start
	WaitServerStarting WaitReason = "SERVER_STARTING"
	WaitPlayerMissing  WaitReason = "PLAYER_MISSING" // their match has lost a player, and has too few
	WaitNoHub          WaitReason = "NO_HUB"
)

// PortOffer is what a proxy repeats for as long as it can hand its port over.
type PortOffer struct {
	Vacated bool `json:"vacated,omitempty" doc:"It has closed the port and has nobody left, so it may be stopped."`
}
