package domain

import (
	"cmp"
	"errors"
	"fmt"

	"spawner/domain/teams"
)

// GroupType decides which demand a group has and how players reach it.
type GroupType string

// The types of group.
const (
	Hub      GroupType = "hub"
	Minigame GroupType = "minigame"
	Proxy    GroupType = "proxy"
	// Plain servers are listed to proxies, and Spawner sends nobody there.
	Plain GroupType = "plain"
	// Persistent is one plain server or proxy whose files outlast it.
	Persistent GroupType = "persistent"
)

// GroupTypes lists them all.
func GroupTypes() []GroupType { return []GroupType{Hub, Minigame, Proxy, Plain, Persistent} }

// Far above any real network, these bounds catch slips and keep arithmetic from overflowing.
const (
	InstancesLimit = 100_000
	PlayersLimit   = 1_000_000
)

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
	// Priority is higher for a group that gets room first, when several wait for it.
	Priority int `json:"priority,omitempty"`
	// Host holds a persistent server's world. If it is empty, the server stays where it was last placed.
	Host HostID `json:"hostId,omitempty"`
	Labels
	Recipe Recipe `json:"recipe,omitzero"`
}

// IsProxy includes a persistent one.
func (g GroupSpec) IsProxy() bool { return g.Public.Port != 0 }

// check refuses what the rules could not work with. Files meet stricter checks, with better messages, as they load.
func (g GroupSpec) check() error {
	t, match := g.Timeouts, g.Matchmaking
	shortest := min(t.Startup, t.Drain, t.CancelledDrain, t.Shutdown, t.Transfer, t.PlayerStale, t.Health, cmp.Or(g.Rollout.Soak, DefaultSoak))
	switch g.Type {
	case Hub:
		shortest = min(shortest, t.InstanceLifetime)
	case Proxy, Plain, Persistent:
		shortest = min(shortest, cmp.Or(t.InstanceLifetime, shortest))
	case Minigame:
		if min(match.MinimumPlayers, match.TeamCount, match.TeamSize, match.CandidateWindow) < 1 || match.MaximumPlayers < match.MinimumPlayers ||
			max(match.MaximumPlayers, match.TeamCount, match.TeamSize) > matchLimit {
			return fmt.Errorf("matchmaking needs a candidate window, and players, teams and a team size from 1 to %d", matchLimit)
		}
		shortest = min(shortest, t.InstanceAcquisition, t.LobbyStale, t.Queue)
	default:
		return fmt.Errorf("the type must be one of %q, not %.80q", GroupTypes(), g.Type)
	}
	if err := cmp.Or(g.checkDemand(), g.checkPublicEndpoint(), g.Placement.check(), g.CheckLabels()); err != nil {
		return err
	}
	if shortest < Millisecond {
		return errors.New("every timeout must be at least 1ms")
	}
	for _, choice := range g.Variants {
		if choice.Weight < 1 || choice.Weight > weightLimit {
			return fmt.Errorf("the weight of variant %.80q must be from 1 to %d", choice.ID, weightLimit)
		}
	}
	return CheckConfigID(g.ID)
}

func (g GroupSpec) checkDemand() error {
	bounds, r, scaled := g.Capacity, g.Routing, g.Scaling != Scaling{}
	switch {
	case bounds.MinimumInstances < 0 || bounds.MinimumInstances > bounds.MaximumInstances || bounds.MaximumInstances > InstancesLimit:
		return fmt.Errorf("its minimum of servers, %d, must be from 0 to its maximum, %d, and that at most %d",
			bounds.MinimumInstances, bounds.MaximumInstances, InstancesLimit)
	case bounds.MinimumWarm < 0 || bounds.MinimumWarm > bounds.MaximumWarm:
		return errors.New("its minimum of warm servers must be from 0 to their maximum")
	case r.MaximumPlayers < 0 || r.MaximumPlayers > PlayersLimit || r.MaximumPlayers == 0 && (scaled || g.Type == Hub):
		return fmt.Errorf("its maximum of players must be from 1 to %d", PlayersLimit)
	case r.TargetPlayers < 0 || r.TargetPlayers > r.MaximumPlayers || r.TargetPlayers == 0 && g.Type == Hub && !scaled:
		return errors.New("the target of players must be from 1 to the maximum")
	case scaled && (g.Type == Minigame || g.Type == Persistent):
		return fmt.Errorf("a %s group has no scaling mode", g.Type)
	case g.Type == Persistent && bounds != CapacityOf(1, 1):
		return errors.New("a persistent server is exactly one")
	case g.Type != Persistent && g.Host != "":
		return errors.New("only a persistent server is pinned to a host")
	case g.Host != "":
		return CheckConfigID(g.Host)
	}
	return g.Scaling.check()
}

const (
	matchLimit  = 1000
	weightLimit = 1_000_000
)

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
}

// Configuration is a whole network directory, resolved and checked.
type Configuration struct {
	Groups []GroupSpec `json:"groups"`
	// Variants holds each variant that a group refers to, once.
	Variants []Variant `json:"variants"`
	// Templates holds the layers that groups without a file take by name, sorted by ID.
	Templates []Layer `json:"templates,omitempty"`
}
