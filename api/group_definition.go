package api

import (
	"cmp"
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

// definitionOf is the reverse of reading a group. It leaves out the usual timeouts, as a file would.
func definitionOf(g domain.GroupSpec, edition domain.Position) wire.GroupDefinition {
	d := wire.GroupDefinition{
		ID: g.ID, Name: g.Name, Edition: edition, Type: g.Type, Enabled: &g.Enabled, Open: g.Open,
		Routing: wire.GroupRouting(g.Routing), Timeouts: timeoutsOf(g), Placement: placementOf(g.Placement), Priority: g.Priority, Host: g.Host,
		Scaling: scalingOf(g), Tags: g.Tags, Properties: g.Properties, Workflows: g.Workflows,
	}
	if g.HasRecipe() {
		d.Runs = runsOf(g.Recipe)
	} else {
		d.Variants = make([]wire.GroupChoice, len(g.Variants))
		for n, choice := range g.Variants {
			d.Variants[n] = wire.GroupChoice{ID: choice.ID, Enabled: &choice.Enabled, Weight: choice.Weight}
		}
	}
	if g.Type != domain.Persistent {
		d.Rollout.Soak = unlessUsual(g.Rollout.Soak, domain.DefaultSoak)
		if d.Scaling == nil {
			d.Capacity = new(wire.GroupCapacity(g.Capacity))
		}
	}
	if g.NoDailyBackup {
		d.DailyBackup = new(false)
	}
	if g.Type == domain.Minigame {
		d.Matchmaking = matchmakingOf(g.Matchmaking)
	}
	for _, e := range g.Schedule {
		entry := wire.GroupScheduleEntry{Cron: e.Cron, TimeZone: e.TimeZone, Action: e.Action, Command: e.Command}
		entry.Capacity, entry.Duration = wire.GroupRaise(e.Capacity), wire.FileDuration(e.Duration)
		if e.Action == domain.ScheduledRestart && g.Type == domain.Persistent {
			entry.Countdown = new(wire.FileDuration(e.Countdown))
		}
		d.Schedule = append(d.Schedule, entry)
	}
	if g.IsProxy() {
		d.Public = &wire.GroupPublic{Address: g.Public.Address, Port: int(g.Public.Port)}
	}
	return d
}

func runsOf(r domain.Recipe) *wire.GroupRuns {
	runs := &wire.GroupRuns{
		Blueprint: string(r.Blueprint), Image: r.Image, Memory: r.Resources.Memory.String(), CPU: float64(r.Resources.CPU) / 1000,
	}
	if r.InitialHeap != 0 {
		runs.InitialHeap = r.InitialHeap.String()
	}
	return runs
}

func scalingOf(g domain.GroupSpec) *wire.GroupScaling {
	s := g.Scaling
	if s.Mode == "" {
		return nil
	}
	scaling := &wire.GroupScaling{
		Mode: s.Mode, MinServers: g.Capacity.MinimumInstances, MaxServers: g.Capacity.MaximumInstances, Threshold: &s.Threshold,
	}
	if s.Mode == domain.ScaleBySlots {
		scaling.AvailableSlots = s.AvailableSlots
		if s.IdleTime != domain.DefaultIdleTime {
			scaling.ScaleDown.IdleTime = new(wire.FileDuration(s.IdleTime))
		}
	}
	return scaling
}

func matchmakingOf(m domain.Matchmaking) *wire.GroupMatchmaking {
	matchmaking := &wire.GroupMatchmaking{
		MinimumPlayers: m.MinimumPlayers, MaximumPlayers: m.MaximumPlayers, TeamCount: m.TeamCount, TeamSize: m.TeamSize,
		TeamBalance: wire.GroupTeamBalance{MinimumPerTeam: m.MinimumPerTeam}, CandidateWindow: m.CandidateWindow, Season: m.Season,
		Spectators: m.Spectators,
	}
	if m.Ranked() {
		matchmaking.Rating = &wire.GroupRating{Window: new(m.Rating.Window), WidenPerSecond: new(m.Rating.WidenPerSecond)}
	}
	if m.MaximumSpread != m.TeamSize {
		matchmaking.TeamBalance.MaximumSpread = &m.MaximumSpread
	}
	return matchmaking
}

func timeoutsOf(g domain.GroupSpec) wire.GroupTimeouts {
	t, usual := g.Timeouts, domain.UsualTimeouts(g.Type)
	return wire.GroupTimeouts{
		Startup:             unlessUsual(t.Startup, usual.Startup),
		Drain:               unlessUsual(t.Drain, usual.Drain),
		CancelledDrain:      unlessUsual(t.CancelledDrain, usual.CancelledDrain),
		Shutdown:            unlessUsual(t.Shutdown, usual.Shutdown),
		Transfer:            unlessUsual(t.Transfer, usual.Transfer),
		PlayerStale:         unlessUsual(t.PlayerStale, usual.PlayerStale),
		Health:              unlessUsual(t.Health, t.PlayerStale),
		InstanceLifetime:    unlessUsual(t.InstanceLifetime, usual.InstanceLifetime),
		InstanceAcquisition: unlessUsual(t.InstanceAcquisition, usual.InstanceAcquisition),
		LobbyStale:          unlessUsual(t.LobbyStale, usual.LobbyStale),
		Queue:               unlessUsual(t.Queue, usual.Queue),
		Rejoin:              unlessUsual(t.Rejoin, usual.Rejoin),
	}
}

func unlessUsual(duration, usual domain.Duration) wire.FileDuration {
	if duration == usual {
		return 0
	}
	return wire.FileDuration(duration)
}

// placementOf counts a host as preferred if some other that the group may use comes after it.
func placementOf(p domain.Placement) (placement wire.GroupPlacement) {
	if p.Exclusive {
		placement.Allow = []string{}
	}
	var usable []domain.HostRule
	for _, rule := range p.Hosts {
		if rule.Denied {
			placement.Deny = append(placement.Deny, rule.Name)
			continue
		}
		if usable = append(usable, rule); p.Exclusive {
			placement.Allow = append(placement.Allow, rule.Name)
		}
	}
	slices.SortStableFunc(usable, func(a, b domain.HostRule) int { return cmp.Compare(a.Rank, b.Rank) })
	for _, rule := range usable {
		if !p.Exclusive || rule.Rank < usable[len(usable)-1].Rank {
			placement.Prefer = append(placement.Prefer, rule.Name)
		}
	}
	return placement
}
