package wire

import "spawner/domain"

// Connection is a proxy's report of a login, or of a move to a server.
type Connection struct {
	Name     string            `json:"name" minLength:"1" maxLength:"64"`
	Instance domain.InstanceID `json:"instanceId,omitempty" doc:"The server that the player has reached. A login has none."`
}

// Roster says where all of a proxy's players are.
type Roster struct {
	Servers   map[domain.InstanceID][]domain.PlayerID `json:"servers,omitempty"`
	Elsewhere []domain.PlayerID                       `json:"elsewhere,omitempty" doc:"Those on none of Spawner's servers."`
}

// ProxyHeartbeat is the heartbeat of a proxy that only counts its players.
type ProxyHeartbeat struct {
	Ready   bool `json:"ready"`
	Players int  `json:"playerCount" minimum:"0"`
}

// Player is somebody, and where they are now.
type Player struct {
	ID   domain.PlayerID `json:"playerId"`
	Name string          `json:"name,omitempty" doc:"Absent unless a proxy has reported it."`
	// Server is the server's name, and like the next two is absent for a player who is on none.
	Server   string            `json:"server,omitempty"`
	Instance domain.InstanceID `json:"instanceId,omitempty"`
	Group    domain.GroupID    `json:"groupId,omitempty"`

	HeadingTo   string             `json:"headingTo,omitempty" doc:"The server that the player is being sent to."`
	QueuedFor   domain.GroupID     `json:"queuedFor,omitempty"`
	Session     domain.SessionID   `json:"sessionId,omitempty"`
	Watching    domain.SessionID   `json:"watching,omitempty" doc:"The match in which the player has a spectator's seat."`
	Party       *Party             `json:"party,omitempty" doc:"Lists leave it out."`
	Invitations []PlayerInvitation `json:"invitations,omitempty" doc:"Those that the player can accept, newest first. Lists leave them out."`
	SeenAt      domain.Time        `json:"seenAt,omitzero" doc:"The last login or move, to within a minute. Lists leave it out."`
}

// Players lists some of those who are online, by server.
type Players struct {
	Total int      `json:"total" doc:"It includes those who are known only from a server's count."`
	Items []Player `json:"items"`
}

// Staff is part of each order that may be given in the game.
type Staff struct {
	By domain.PlayerID `json:"by,omitzero" doc:"The member of staff who gave the order, for the log."`
}

// SendRequest names a group or a server.
type SendRequest struct {
	To string `json:"to"`
	Staff
}

// Words are a kick's reason, or a broadcast. Players read them as plain text.
type Words struct {
	Text string `json:"text,omitempty" maxLength:"1000"`
	Staff
}

// GroupCommand is a line for the console of each server of a group.
type GroupCommand struct {
	Line string `json:"line"`
	Staff
}

// Typing is what became of a [GroupCommand] on one server.
type Typing struct {
	Server string `json:"server"`
	Error  string `json:"error,omitempty"`
}

// MaintenanceRequest begins or ends maintenance.
type MaintenanceRequest struct {
	On      bool           `json:"on"`
	Group   domain.GroupID `json:"groupId,omitempty" doc:"Without one it is the whole network."`
	Message string         `json:"message,omitempty" maxLength:"1000" doc:"For those who are turned away, in MiniMessage."`
}

// ListingChange leaves alone what it does not give. With an empty text or 0, each proxy shows its own again.
type ListingChange struct {
	MOTD           *string `json:"motd,omitempty" maxLength:"1000" doc:"One or two lines of MiniMessage."`
	MaximumPlayers *int    `json:"maximumPlayers,omitempty" minimum:"0"`
}

// GateStatus is the gate, with names.
type GateStatus struct {
	Maintenance []domain.Closure `json:"maintenance"`
	Exempt      []Player         `json:"exempt"`
	domain.Listing
	Players int `json:"players"`
}
