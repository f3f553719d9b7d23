package wire

import (
	"fmt"

	"spawner/domain"
)

// GroupDefinition is a group as its file would describe it, with the same keys and defaults.
// Only name, runs and edition are not in a file.
type GroupDefinition struct {
	ID      domain.GroupID   `json:"id,omitempty" doc:"If it is left out, it comes from the path, or else is made from the name."`
	Name    string           `json:"name,omitempty" doc:"Unlike the ID, it can change."`
	Edition domain.Position  `json:"edition,omitempty" doc:"To change a group, send the edition that you read."`
	Type    domain.GroupType `json:"type" enum:"hub,minigame,proxy,plain,persistent"`
	Enabled *bool            `json:"enabled,omitempty"`
	Open    bool             `json:"open,omitempty"`

	Variants []GroupChoice `json:"variants,omitzero" doc:"Variants that a group file lists too. Give this or runs."`
	Runs     *GroupRuns    `json:"runs,omitempty"`

	Capacity    *GroupCapacity    `json:"capacity,omitempty"`
	Scaling     *GroupScaling     `json:"scaling,omitempty"`
	Routing     GroupRouting      `json:"routing,omitzero"`
	Matchmaking *GroupMatchmaking `json:"matchmaking,omitempty"`
	Public      *GroupPublic      `json:"public,omitempty"`
	Timeouts    GroupTimeouts     `json:"timeouts,omitzero"`
	Rollout     GroupRollout      `json:"rollout,omitzero"`

	Placement   GroupPlacement `json:"placement,omitzero"`
	Priority    int            `json:"priority,omitempty"`
	Host        domain.HostID  `json:"host,omitempty"`
	DailyBackup *bool          `json:"daily_backup,omitempty" doc:"For a persistent server. Without it, true."`

	Schedule []GroupScheduleEntry `json:"schedule,omitempty"`

	Tags       []string          `json:"tags,omitempty"`
	Properties domain.Properties `json:"properties,omitempty"`
	Workflows  domain.Workflows  `json:"workflows,omitzero"`
}

// GroupChoice is an item of a group's variants.
type GroupChoice struct {
	ID      domain.VariantID `json:"id"`
	Enabled *bool            `json:"enabled,omitempty"`
	Weight  int              `json:"weight,omitempty"`
}

// GroupRuns says what a group runs that lists no variants.
type GroupRuns struct {
	Blueprint   string  `json:"blueprint,omitempty" doc:"Its ID or name."`
	Image       string  `json:"image,omitempty" doc:"In place of a blueprint."`
	Memory      string  `json:"memory,omitempty" example:"2G"`
	CPU         float64 `json:"cpu,omitempty"`
	InitialHeap string  `json:"initial_heap,omitempty" example:"512M"`
}

// GroupCapacity is the section capacity.
type GroupCapacity struct {
	MinimumInstances int `json:"minimum_instances"`
	MaximumInstances int `json:"maximum_instances"`
	MinimumWarm      int `json:"minimum_warm_instances"`
	MaximumWarm      int `json:"maximum_warm_instances"`
}

// GroupScaling is the section scaling.
type GroupScaling struct {
	Mode           domain.ScalingMode `json:"mode" enum:"SLOTS,SERVER"`
	MinServers     int                `json:"min_servers"`
	MaxServers     int                `json:"max_servers"`
	Threshold      *float64           `json:"player_threshold,omitempty"`
	AvailableSlots int                `json:"available_slots,omitempty"`
	ScaleDown      GroupScaleDown     `json:"scale_down,omitzero"`
}

// GroupScaleDown is the section scaling.scale_down.
type GroupScaleDown struct {
	IdleTime *FileDuration `json:"idle_time,omitempty"`
}

// GroupRouting is the section routing.
type GroupRouting struct {
	MaximumPlayers int `json:"maximum_players_per_instance,omitempty"`
	TargetPlayers  int `json:"target_players_per_instance,omitempty"`
}

// GroupMatchmaking is the section matchmaking.
type GroupMatchmaking struct {
	MinimumPlayers  int              `json:"minimum_players"`
	MaximumPlayers  int              `json:"maximum_players"`
	TeamCount       int              `json:"team_count"`
	TeamSize        int              `json:"team_size"`
	TeamBalance     GroupTeamBalance `json:"team_balance,omitzero"`
	CandidateWindow int              `json:"candidate_window,omitempty"`
	Spectators      int              `json:"spectators,omitempty"`
	Rating          *GroupRating     `json:"rating,omitempty"`
	Season          domain.Season    `json:"season,omitempty"`
}

// GroupRating is the section matchmaking.rating.
type GroupRating struct {
	Window         *int     `json:"window,omitempty"`
	WidenPerSecond *float64 `json:"widen_per_second,omitempty"`
}

// GroupTeamBalance is the section matchmaking.team_balance.
type GroupTeamBalance struct {
	MinimumPerTeam int  `json:"minimum_players_per_team,omitempty"`
	MaximumSpread  *int `json:"maximum_team_spread,omitempty"`
}

// GroupPublic is the section public.
type GroupPublic struct {
	Address string `json:"address,omitempty"`
	Port    int    `json:"port,omitempty"`
}

// GroupTimeouts is the section timeouts.
type GroupTimeouts struct {
	Startup             FileDuration `json:"startup,omitempty"`
	Drain               FileDuration `json:"drain,omitempty"`
	CancelledDrain      FileDuration `json:"cancelled_drain,omitempty"`
	Shutdown            FileDuration `json:"shutdown,omitempty"`
	Transfer            FileDuration `json:"transfer,omitempty"`
	PlayerStale         FileDuration `json:"player_stale,omitempty"`
	Health              FileDuration `json:"health,omitempty"`
	InstanceLifetime    FileDuration `json:"instance_lifetime,omitempty"`
	InstanceAcquisition FileDuration `json:"instance_acquisition,omitempty"`
	LobbyStale          FileDuration `json:"lobby_stale,omitempty"`
	Queue               FileDuration `json:"queue,omitempty"`
	Rejoin              FileDuration `json:"rejoin,omitempty"`
}

// GroupScheduleEntry is an item of a group's schedule.
type GroupScheduleEntry struct {
	Cron      string                `json:"cron" example:"30 4 * * *"`
	TimeZone  string                `json:"time_zone,omitempty" example:"Europe/Berlin"`
	Action    domain.ScheduleAction `json:"action" enum:"backup,restart,command,capacity"`
	Command   string                `json:"command,omitempty"`
	Countdown *FileDuration         `json:"countdown,omitempty"`
	Capacity  GroupRaise            `json:"capacity,omitzero"`
	Duration  FileDuration          `json:"duration,omitempty"`
}

// GroupRaise holds the bounds that an entry of a schedule raises.
type GroupRaise struct {
	MinimumInstances int `json:"minimum_instances,omitempty"`
	MaximumInstances int `json:"maximum_instances,omitempty"`
	MinimumWarm      int `json:"minimum_warm_instances,omitempty"`
	MaximumWarm      int `json:"maximum_warm_instances,omitempty"`
}

// GroupRollout is the section rollout.
type GroupRollout struct {
	Soak FileDuration `json:"soak,omitempty"`
}

// GroupPlacement is the section placement.
type GroupPlacement struct {
	Allow  []string `json:"allow,omitzero"`
	Deny   []string `json:"deny,omitempty"`
	Prefer []string `json:"prefer,omitempty"`
}

// FileDuration is spelt as in a file, which has no fractions: 1m30s, or 1500ms.
type FileDuration domain.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d FileDuration) MarshalText() ([]byte, error) {
	duration := domain.Duration(d)
	if duration%domain.Second != 0 {
		return fmt.Appendf(nil, "%dms", duration/domain.Millisecond), nil
	}
	return []byte(duration.Brief()), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *FileDuration) UnmarshalText(text []byte) error {
	return (*domain.Duration)(d).UnmarshalText(text)
}

// StartRequest asks a group for one more server.
type StartRequest struct {
	Host domain.HostID `json:"hostId,omitempty" doc:"Without it, the best host is chosen."`
}
