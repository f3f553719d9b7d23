package wire

import (
	"encoding/json"

	"spawner/domain"
)

// Enqueue puts a party in a minigame's queue.
type Enqueue struct {
	Group    domain.GroupID              `json:"groupId"`
	Party    domain.PartyID              `json:"partyId" minLength:"1" maxLength:"128"`
	Players  []domain.PlayerID           `json:"players" minItems:"1"`
	Ratings  map[domain.PlayerID]float64 `json:"ratings,omitempty" doc:"By player, in place of Spawner's own. Only a ranked group uses them."`
	Variants []domain.VariantID          `json:"variants,omitempty" doc:"The variants that the party accepts. Without any, it accepts all."`
}

// Removal is false only if it was too late to leave the queue.
type Removal struct {
	Removed bool `json:"removed"`
}

// Acknowledgement is false unless the revision was the current one.
type Acknowledgement struct {
	Acknowledged bool `json:"acknowledged"`
}

// HubRequest names players to send from a server to hubs.
type HubRequest struct {
	Players []domain.PlayerID `json:"playerIds" minItems:"1"`
}

// Abandonment quotes the generation of the move that a proxy gives up.
type Abandonment struct {
	Generation domain.Position `json:"generation" minimum:"1"`
	// Refused says that the server turned the player away, as with a ban.
	Refused bool `json:"refused,omitempty"`
}

// GameEventType is something that a game server reports.
type GameEventType string

// What a game server reports.
const (
	ServerReady      GameEventType = "SERVER_READY"
	Heartbeat        GameEventType = "HEARTBEAT"
	ServerHung       GameEventType = "SERVER_HUNG"
	PlayerJoined     GameEventType = "PLAYER_JOINED"
	PlayerLeft       GameEventType = "PLAYER_LEFT"
	PlayerEliminated GameEventType = "PLAYER_ELIMINATED"
	GameStarting     GameEventType = "GAME_STARTING"
	GameStarted      GameEventType = "GAME_STARTED"
	GameFinished     GameEventType = "GAME_FINISHED"
	GameCancelled    GameEventType = "GAME_CANCELLED"
)

// GameEventTypes lists every [GameEventType].
var GameEventTypes = []GameEventType{
	ServerReady, Heartbeat, ServerHung, PlayerJoined, PlayerLeft, PlayerEliminated, GameStarting, GameStarted, GameFinished, GameCancelled,
}

// GameEvent is a game server's report. Its type says which other fields count.
type GameEvent struct {
	Type     GameEventType     `json:"type"`
	Session  domain.SessionID  `json:"sessionId,omitempty" doc:"Required by GAME_* and PLAYER_ELIMINATED; checked if given with PLAYER_JOINED and PLAYER_LEFT."`
	Player   domain.PlayerID   `json:"playerId,omitzero" doc:"Required by PLAYER_*."`
	Players  []domain.PlayerID `json:"playerIds,omitempty" doc:"HEARTBEAT: everybody on the server."`
	TPS      *domain.TPS       `json:"tps,omitempty" doc:"HEARTBEAT."`
	Endpoint string            `json:"endpoint,omitempty" doc:"SERVER_READY: a host:port to use in place of the agent's."`
	Reason   string            `json:"reason,omitempty" doc:"GAME_CANCELLED." maxLength:"512"`
	Results  json.RawMessage   `json:"results,omitempty" doc:"GAME_FINISHED: any JSON up to 512 KiB."`

	Placements []domain.TeamPlace                             `json:"placements,omitempty" doc:"GAME_FINISHED: each team, or each player of a free-for-all, with its place."`
	Statistics map[domain.PlayerID]map[domain.Statistic]int64 `json:"statistics,omitempty" doc:"GAME_FINISHED: whole numbers to add to each player's, such as kills."`
}
