package wire

import "spawner/domain"

// Named is a player whom a reply mentions.
type Named struct {
	ID   domain.PlayerID `json:"playerId"`
	Name string          `json:"name,omitempty" doc:"Absent unless a proxy has reported it."`
}

// Party is players who stay together from game to game.
type Party struct {
	ID      domain.PartyID `json:"id"`
	Members []PartyMember  `json:"members" doc:"In the order in which they joined. The first leads."`
}

// PartyMember is a player of a [Party].
type PartyMember struct {
	Named
	Server string `json:"server,omitempty" doc:"Absent for a member who is on none."`
}

// PlayerInvitation is one to a party, or a challenge to a duel.
type PlayerInvitation struct {
	From      Named          `json:"from"`
	Duel      domain.GroupID `json:"groupId,omitempty" doc:"The game of a duel. An invitation to a party has none."`
	ExpiresAt domain.Time    `json:"expiresAt"`
}

// Other names the player whom another acts on.
type Other struct {
	Player string `json:"player" doc:"A name, in any case, or a UUID."`
}

// Acceptance accepts an invitation to a party.
type Acceptance struct {
	Player string `json:"player,omitempty" doc:"Whose invitation, by name or UUID. Without it, the newest."`
}

// Challenge asks a player for a duel.
type Challenge struct {
	Other
	Group domain.GroupID `json:"groupId,omitempty" doc:"Without it, the smallest minigame that has two teams."`
}

// PrivateMatchRequest asks for a match that nobody else joins.
type PrivateMatchRequest struct {
	Group   domain.GroupID      `json:"groupId"`
	Teams   [][]domain.PlayerID `json:"teams,omitempty"`
	Leader  domain.PlayerID     `json:"leaderId,omitzero" doc:"In place of teams: deal this leader's party into them."`
	Variant domain.VariantID    `json:"variantId,omitempty" doc:"The map. Without it, any."`
	Rated   bool                `json:"rated,omitempty" doc:"Have the match count. The group must have ratings."`
	Duel    bool                `json:"duel,omitempty" doc:"Start only if the player of the first team has challenged that of the second."`
}

// PartyNews tells players what another has done.
type PartyNews struct {
	Kind    PartyNewsKind     `json:"kind"`
	Player  domain.PlayerID   `json:"playerId"`
	Players []domain.PlayerID `json:"players" doc:"Those to tell."`
	Group   domain.GroupID    `json:"groupId,omitempty"`
}

// PartyNewsKind says what the player of a [PartyNews] has done, or what has happened to them.
type PartyNewsKind string

// The kinds of news. Each [domain.PartyExit] is one too.
const (
	NewsInvited    PartyNewsKind = "INVITED"
	NewsChallenged PartyNewsKind = "CHALLENGED"
	NewsJoined     PartyNewsKind = "JOINED"
	NewsLeads      PartyNewsKind = "LEADS"
	NewsEnded      PartyNewsKind = "ENDED"
	NewsWarped     PartyNewsKind = "WARPED"
)
