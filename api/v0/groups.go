package v0

import (
	"cmp"
	"net/url"
	"slices"

	"spawner/domain"
	"spawner/internal/units"
)

// GroupInput is a group's settings.
type GroupInput struct {
	Settings
	Deployment Deployment `json:"deployment,omitzero"`
	Scaling    Scaling    `json:"scaling,omitzero"`
}

// NewGroup asks for a group.
type NewGroup struct {
	GroupInput
	InitialPlugins
}

// Group is a set of like servers.
type Group struct {
	ID domain.GroupID `json:"server_group_id"`
	GroupInput
	Times
	Stats GroupStats `json:"stats"`
}

// GroupStats counts the servers that have not stopped.
type GroupStats struct {
	Servers int                  `json:"total_servers"`
	Players int                  `json:"online_players"`
	ByState map[domain.Phase]int `json:"servers_by_state"`
}

// Groups is a list of groups.
type Groups struct {
	Count  int     `json:"count"`
	Groups []Group `json:"server_groups"`
}

// GroupOf describes a group that is no persistent server.
func GroupOf(s *domain.State, g *domain.Group) Group {
	stats := GroupStats{Players: g.Census().Players, ByState: map[domain.Phase]int{}}
	for i := range g.Members() {
		stats.Servers++
		stats.ByState[i.Phase()]++
	}
	return Group{g.ID, GroupInput{settingsOf(s, g), deploymentOf(g.Placement), scalingOf(g.GroupSpec)}, timesOf(g.Edited), stats}
}

// ListGroups applies a query's filters and paging.
func ListGroups(s *domain.State, parameters url.Values) (Groups, error) {
	groups, err := ServerGroup.list(s, &query{Values: parameters})
	list := Groups{len(groups), make([]Group, len(groups))}
	for n, g := range groups {
		list.Groups[n] = GroupOf(s, g)
	}
	return list, err
}

// Create returns the command that makes the group.
func (in NewGroup) Create(s *domain.State, ids IDs) (domain.Define, error) {
	return create(s, ids, domain.Plain, in.Name, in.InitialPlugins, in.applyTo)
}

// Change returns the command that lays the request over a group.
func (in GroupInput) Change(_ *domain.State, g *domain.Group, write Write) (domain.Define, error) {
	return change(g, write, in.applyTo)
}

func (in GroupInput) applyTo(spec *domain.GroupSpec, write Write) error {
	return cmp.Or(in.Scaling.applyTo(spec, write), in.Deployment.applyTo(&spec.Placement, write), in.Settings.applyTo(spec, write))
}

// Scaling says how many servers a group has.
type Scaling struct {
	Mode           string    `json:"scaling_mode,omitempty" enum:"SLOTS,SERVERS,SERVER"`
	ModeAlias      string    `json:"mode,omitempty" writeOnly:"true" doc:"Another name for scaling_mode."`
	MinServers     *int      `json:"min_servers,omitempty"`
	MaxServers     *int      `json:"max_servers,omitempty"`
	AvailableSlots *int      `json:"available_slots,omitempty"`
	Threshold      *float64  `json:"player_threshold,omitempty"`
	ScaleDown      ScaleDown `json:"scale_down,omitzero"`
}

// ScaleDown says when an empty server is stopped.
type ScaleDown struct {
	IdleTime      string `json:"idle_time,omitempty" example:"3m"`
	IgnorePlayers *bool  `json:"ignore_players,omitempty" doc:"Only stored: no occupied server is stopped."`
}

const modeServers = "SERVERS"

var defaultScaling = domain.Scaling{
	Mode: domain.ScaleBySlots, Threshold: domain.DefaultThreshold, IdleTime: domain.DefaultIdleTime, IgnorePlayers: true,
}

// nearestScaling gives a group that has a warm pool the mode that comes closest.
func nearestScaling(g domain.GroupSpec) domain.Scaling {
	switch {
	case g.Scaling != domain.Scaling{}:
		return g.Scaling
	case g.Routing.TargetPlayers > 0:
		return domain.Scaling{Mode: domain.ScaleBySlots, Threshold: float64(g.Routing.TargetPlayers) / float64(g.Routing.MaximumPlayers)}
	}
	return domain.Scaling{Mode: domain.ScaleByServers}
}

func scalingOf(g domain.GroupSpec) Scaling {
	scaling, mode := nearestScaling(g), modeServers
	if scaling.Mode == domain.ScaleBySlots {
		mode = string(scaling.Mode)
	}
	return Scaling{
		Mode: mode, MinServers: &g.Capacity.MinimumInstances, MaxServers: &g.Capacity.MaximumInstances,
		AvailableSlots: &scaling.AvailableSlots, Threshold: &scaling.Threshold,
		ScaleDown: ScaleDown{scaling.IdleTime.Brief(), &scaling.IgnorePlayers},
	}
}

func (in Scaling) applyTo(spec *domain.GroupSpec, write Write) error {
	shown := nearestScaling(*spec)
	scaling, bounds := shown, spec.Capacity
	if write == Replace {
		scaling, bounds.MinimumInstances, bounds.MaximumInstances = defaultScaling, 0, 0
	}
	if text := cmp.Or(in.Mode, in.ModeAlias); text != "" {
		mode, err := word("scaling.scaling_mode", domain.ScalingMode(text), domain.ScaleBySlots, modeServers, domain.ScaleByServers)
		if err != nil {
			return err
		}
		if scaling.Mode = mode; mode == modeServers {
			scaling.Mode = domain.ScaleByServers
		}
	}
	if text := in.ScaleDown.IdleTime; text != "" {
		idle, err := units.ParseDuration(text)
		if err != nil {
			return invalid("scaling.scale_down.idle_time must be a duration such as 3m, not %.80q", text)
		}
		scaling.IdleTime = domain.Duration(idle)
	}
	set(&scaling.AvailableSlots, in.AvailableSlots)
	set(&scaling.Threshold, in.Threshold)
	set(&scaling.IgnorePlayers, in.ScaleDown.IgnorePlayers)
	set(&bounds.MinimumInstances, in.MinServers)
	bounds.MaximumInstances = max(bounds.MaximumInstances, bounds.MinimumInstances)
	set(&bounds.MaximumInstances, in.MaxServers)

	keepsWarmPool := spec.ID != "" && spec.Scaling == domain.Scaling{} && scaling == shown
	if spec.Capacity = bounds; !keepsWarmPool {
		spec.Scaling, spec.Capacity, spec.Routing.TargetPlayers = scaling, domain.CapacityOf(bounds.MinimumInstances, bounds.MaximumInstances), 0
	}
	return nil
}

// Deployment says which hosts a group may use.
type Deployment struct {
	Strategy string           `json:"strategy,omitempty" enum:"whitelist,blacklist"`
	Hosts    []DeploymentHost `json:"hosts,omitzero"`
}

// DeploymentHost is a host in a [Deployment].
type DeploymentHost struct {
	Name     string `json:"name" doc:"The host's name or ID."`
	Priority int32  `json:"priority" required:"false" doc:"In a whitelist, lower is filled sooner."`
}

const (
	whitelist = "whitelist"
	blacklist = "blacklist"
)

func deploymentOf(p domain.Placement) Deployment {
	d := Deployment{blacklist, []DeploymentHost{}}
	if p.Exclusive {
		d.Strategy = whitelist
	}
	for _, rule := range p.Hosts {
		if rule.Denied != p.Exclusive {
			d.Hosts = append(d.Hosts, DeploymentHost{rule.Name, int32(rule.Rank)})
		}
	}
	return d
}

// applyTo keeps the rules that /v0 cannot express, such as preferred hosts
// beside a blacklist, unless the strategy changes.
func (in Deployment) applyTo(p *domain.Placement, write Write) error {
	shown := deploymentOf(*p)
	d := shown
	if write == Replace {
		d = Deployment{Strategy: blacklist}
	}
	strategy, err := word("deployment.strategy", cmp.Or(in.Strategy, d.Strategy), whitelist, blacklist)
	if setList(&d.Hosts, in.Hosts); err != nil || strategy == shown.Strategy && slices.Equal(d.Hosts, shown.Hosts) {
		return err
	}
	after := domain.Placement{Exclusive: strategy == whitelist}
	for _, host := range d.Hosts {
		after.Hosts = append(after.Hosts, domain.HostRule{Name: host.Name, Rank: int(host.Priority), Denied: !after.Exclusive})
	}
	for _, rule := range p.Hosts {
		if strategy == shown.Strategy && rule.Denied == p.Exclusive {
			after.Hosts = append(after.Hosts, rule)
		}
	}
	*p = after
	return nil
}

// GroupStopped is the reply to an order to stop all of a group's servers.
type GroupStopped struct {
	ID      domain.GroupID `json:"server_group_id"`
	Stopped int            `json:"servers_stopped"`
	Note
}

// StopsOf says so if matches go on.
func StopsOf(group domain.GroupID, stops domain.Stops) GroupStopped {
	if stops.Spared > 0 {
		return GroupStopped{group, stops.Stopped, Notef("servers left to finish their matches: %d; force=true ends those too", stops.Spared)}
	}
	return GroupStopped{group, stops.Stopped, Notef("the servers are stopping, and an active group starts as many as it needs")}
}
