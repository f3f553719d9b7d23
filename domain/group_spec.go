package domain

import "spawner/domain/teams"

// GroupType decides which demand a group has and how players reach it.
type GroupType string

// The types of group.
const (
	Hub      GroupType = "hub"
	Minigame GroupType = "minigame"
	Proxy    GroupType = "proxy"
	// Plain servers are listed to proxies, and Spawner sends nobody there unasked.
	Plain GroupType = "plain"
	// Persistent is one plain server or proxy whose files outlast it.
	Persistent GroupType = "persistent"
)

// GroupTypes lists them all.
func GroupTypes() []GroupType { return []GroupType{Hub, Minigame, Proxy, Plain, Persistent} }

// GroupSpec is what an operator asks of a group, with every default filled in.
type GroupSpec struct {
	ID      GroupID   `json:"id"`
	Type    GroupType `json:"type"`
	Enabled bool      `json:"enabled"`
	// File is the file that owns the group, such as "groups/lobby.yml". The API owns one that has none.
	File        string          `json:"file,omitempty"`
	Variants    []VariantChoice `json:"variants"`
	Capacity    Capacity        `json:"capacity"`
	Timeouts    Timeouts        `json:"timeouts"`
	Rollout     RolloutPolicy   `json:"rollout,omitzero"`
	Routing     Routing         `json:"routing,omitzero"`
	Matchmaking Matchmaking     `json:"matchmaking,omitzero"`
	Public      PublicEndpoint  `json:"public,omitzero"`
	Scaling     Scaling         `json:"scaling,omitzero"`
	Placement   Placement       `json:"placement,omitzero"`
	// Open lets any player go to a plain or persistent group.
	Open bool `json:"open,omitzero"`
	// Priority is higher for a group that gets room first, when several wait for it.
	Priority int `json:"priority,omitempty"`
	// Host is where a persistent server's world begins. A change of it moves the world.
	Host HostID `json:"hostId,omitempty"`
	// NoDailyBackup leaves a persistent server's backups to its operator.
	NoDailyBackup bool            `json:"noDailyBackup,omitzero"`
	Schedule      []ScheduleEntry `json:"schedule,omitempty"`
	Labels
	Recipe Recipe `json:"recipe,omitzero"`
}

// IsProxy includes a persistent one.
func (g GroupSpec) IsProxy() bool { return g.Public.Port != 0 }

// HasRecipe reports whether the group's one variant is made from its [Recipe]. Any other group lists variants of the network directory.
func (g GroupSpec) HasRecipe() bool { return g.File == "" && g.Recipe.Resources.CPU != 0 }

// VariantChoice is one of the variants that a group may start.
type VariantChoice struct {
	ID       VariantID `json:"id"`
	Checksum Checksum  `json:"checksum"`
	Enabled  bool      `json:"enabled"`
	Weight   int       `json:"weight"`
}

// Capacity bounds a group's active instances and its warm pool.
type Capacity struct {
	MinimumInstances int `json:"minimumInstances"`
	MaximumInstances int `json:"maximumInstances"`
	MinimumWarm      int `json:"minimumWarmInstances"`
	MaximumWarm      int `json:"maximumWarmInstances"`
}

// CapacityOf returns bounds that leave the warm pool free, as a scaling mode needs.
func CapacityOf(minimum, maximum int) Capacity {
	return Capacity{MinimumInstances: minimum, MaximumInstances: maximum, MaximumWarm: maximum}
}

// Timeouts become absolute deadlines when the work that they bound begins.
// PlayerStale and Health are the exceptions: they measure silence.
type Timeouts struct {
	Startup        Duration `json:"startup"`
	Drain          Duration `json:"drain"`
	CancelledDrain Duration `json:"cancelledDrain"`
	Shutdown       Duration `json:"shutdown"`
	Transfer       Duration `json:"transfer"`
	PlayerStale    Duration `json:"playerStale"`
	Health         Duration `json:"health"`

	// Hubs, and proxies and plain servers that ask for it.
	InstanceLifetime Duration `json:"instanceLifetime,omitzero"`

	// Minigames only.
	InstanceAcquisition Duration `json:"instanceAcquisition,omitzero"`
	LobbyStale          Duration `json:"lobbyStale,omitzero"`
	Queue               Duration `json:"queue,omitzero"`
	// Rejoin is how long a started match keeps the place of a member who has dropped out.
	Rejoin Duration `json:"rejoin,omitzero"`
}

// UsualTimeouts returns those of a group that sets none.
func UsualTimeouts(groupType GroupType) Timeouts {
	t := Timeouts{
		Startup: 90 * Second, Drain: 15 * Minute, CancelledDrain: 10 * Second, Shutdown: 20 * Second,
		Transfer: 20 * Second, PlayerStale: 30 * Second, Health: 30 * Second,
	}
	switch groupType {
	case Hub:
		t.InstanceLifetime = 4 * Hour
	case Minigame:
		t.InstanceAcquisition, t.LobbyStale, t.Queue = 45*Second, 135*Second, Hour
	case Persistent: // a large world takes long to load, to upgrade and to save
		t.Startup, t.Shutdown = 10*Minute, 5*Minute
	case Proxy, Plain: // no lifetime, since renewing one would disconnect its players
	}
	return t
}

// Routing holds a hub's hard limit and its soft target for scaling out. Other groups but minigames may have them too.
type Routing struct {
	MaximumPlayers int `json:"maximumPlayersPerInstance"`
	TargetPlayers  int `json:"targetPlayersPerInstance"`
}

// Matchmaking holds the shape of a minigame's matches.
type Matchmaking struct {
	teams.Rules
	// CandidateWindow bounds the tickets that one step seats.
	CandidateWindow int `json:"candidateWindow"`
	// Rating makes the group ranked.
	Rating *RatingWindow `json:"rating,omitzero"`
	Season Season        `json:"season,omitzero"`
	// Spectators is the number of seats that a match has beside those of its players.
	Spectators int `json:"spectators,omitzero"`
}

// Configuration is a whole network directory, resolved and checked.
type Configuration struct {
	Groups []GroupSpec `json:"groups"`
	// Variants holds each variant that a group refers to, once.
	Variants []Variant `json:"variants"`
	// Templates holds the layers that groups without a file take by name, sorted by ID.
	Templates []Layer `json:"templates,omitempty"`
}
