package groups_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/domain/teams"
	"spawner/groups"
	"spawner/internal/yamlfile"
)

const (
	common = `variants: [{id: map}]
capacity:
  minimum_instances: 1
  maximum_instances: 9
  minimum_warm_instances: 2
  maximum_warm_instances: 3
`
	hub      = "id: lobby\ntype: hub\n" + common + "routing: {maximum_players_per_instance: 100, target_players_per_instance: 60}\n"
	proxy    = "id: edge\ntype: proxy\n" + common
	minigame = "id: game\ntype: minigame\n" + common +
		"matchmaking:\n  minimum_players: 5\n  maximum_players: 7\n  team_count: 4\n  team_size: 3\n"
)

func loadAll(files map[string]string) ([]domain.GroupSpec, error) {
	network := fstest.MapFS{}
	for name, text := range files {
		network["groups/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	var problems yamlfile.Problems
	specs := groups.Load(network, func(id domain.VariantID, _ *yamlfile.Value) domain.Checksum {
		return "sum of " + domain.Checksum(id)
	}, &problems)
	return specs, problems.Err()
}

func load(t *testing.T, text string) domain.GroupSpec {
	t.Helper()
	specs, err := loadAll(map[string]string{"a.yml": text})
	require.NoError(t, err)
	return specs[0]
}

func edit(text, from, to string) string { return strings.Replace(text, from, to, 1) }

func TestWhatIsLeftOutGetsItsUsualValue(t *testing.T) {
	usual := domain.GroupSpec{
		Enabled:  true,
		File:     "groups/a.yml",
		Variants: []domain.VariantChoice{{ID: "map", Checksum: "sum of map", Enabled: true, Weight: 1}},
		Rollout:  domain.RolloutPolicy{Soak: domain.Minute},
		Capacity: domain.Capacity{MinimumInstances: 1, MaximumInstances: 9, MinimumWarm: 2, MaximumWarm: 3},
		Timeouts: domain.Timeouts{
			Startup: 90 * domain.Second, Drain: 15 * domain.Minute, CancelledDrain: 10 * domain.Second, Shutdown: 20 * domain.Second,
			Transfer: 20 * domain.Second, PlayerStale: 30 * domain.Second, Health: 30 * domain.Second,
		},
	}

	want := usual
	want.ID, want.Type = "lobby", domain.Hub
	want.Routing = domain.Routing{MaximumPlayers: 100, TargetPlayers: 60}
	want.Timeouts.InstanceLifetime = 4 * domain.Hour
	assert.Equal(t, want, load(t, hub))
	assert.Equal(t, want, load(t, hub+"matchmaking: {team_size: 0}\ntimeouts: {lobby_stale: 1s}"), "a hub ignores what is a minigame's")

	want = usual
	want.ID, want.Type, want.Public = "edge", domain.Proxy, domain.PublicEndpoint{Address: "0.0.0.0", Port: 25565}
	assert.Equal(t, want, load(t, proxy))

	want = usual
	want.ID, want.Type = "game", domain.Minigame
	want.Matchmaking = domain.Matchmaking{
		Rules:           teams.Rules{MinimumPlayers: 5, MaximumPlayers: 7, TeamCount: 4, TeamSize: 3, MaximumSpread: 3},
		CandidateWindow: 20,
	}
	want.Timeouts.InstanceAcquisition, want.Timeouts.LobbyStale, want.Timeouts.Queue = 45*domain.Second, 135*domain.Second, domain.Hour
	assert.Equal(t, want, load(t, minigame))
	assert.Equal(t, want, load(t, minigame+"routing: {target_players_per_instance: 0}\ntimeouts:\n"), "a minigame ignores routing")
}

func TestEveryOptionalSettingIsRead(t *testing.T) {
	spec := load(t, edit(minigame, "[{id: map}]", "[{id: one, weight: 3, enabled: false}, {id: two}]")+
		`  candidate_window: 7
  team_balance: {minimum_players_per_team: 1, maximum_team_spread: 2}
enabled: false
rollout: {soak: 11ms}
timeouts: {startup: 1ms, drain: 2ms, cancelled_drain: 3ms, shutdown: 4ms, transfer: 5ms, player_stale: 6ms,
  health: 7ms, instance_acquisition: 8ms, lobby_stale: 9ms, queue: 10ms}
`)
	const ms = domain.Millisecond
	assert.False(t, spec.Enabled)
	assert.Equal(t, 11*ms, spec.Rollout.Soak)
	assert.Equal(t, []domain.VariantChoice{
		{ID: "one", Checksum: "sum of one", Weight: 3}, {ID: "two", Checksum: "sum of two", Enabled: true, Weight: 1},
	}, spec.Variants)
	assert.Equal(t, []int{7, 1, 2}, []int{spec.Matchmaking.CandidateWindow, spec.Matchmaking.MinimumPerTeam, spec.Matchmaking.MaximumSpread})
	assert.Equal(t, domain.Timeouts{
		Startup: ms, Drain: 2 * ms, CancelledDrain: 3 * ms, Shutdown: 4 * ms, Transfer: 5 * ms, PlayerStale: 6 * ms,
		Health: 7 * ms, InstanceAcquisition: 8 * ms, LobbyStale: 9 * ms, Queue: 10 * ms,
	}, spec.Timeouts)
	assert.Equal(t, 11*ms, load(t, hub+"timeouts: {instance_lifetime: 11ms}").Timeouts.InstanceLifetime)
}

func TestHealthFollowsPlayerStaleHoweverItIsSpelt(t *testing.T) {
	for _, text := range []string{"90s", "1m30s", "1m 30s", "'90000ms'", "90 s"} {
		assert.Equal(t, 90*domain.Second, load(t, hub+"timeouts: {player_stale: "+text+"}").Timeouts.Health, text)
	}
}

func TestADisabledGroupNeedsNoVariant(t *testing.T) {
	assert.Empty(t, load(t, edit(hub, "[{id: map}]", "[]\nenabled: false")).Variants)
}

func TestEachBrokenRuleIsOneProblem(t *testing.T) {
	for want, text := range map[string]string{
		":4: schedule[0].cron must be a minute, hour":   keptWorld + "schedule: [{cron: 0 0 4 * * *, action: backup}]",
		"schedule[0].cron names a day that never comes": keptWorld + "schedule: [{cron: 0 0 30 2 *, action: backup}]",
		"schedule[0].time_zone must be a time zone":     keptWorld + "schedule: [{cron: 0 0 * * *, time_zone: Berlin, action: backup}]",
		"schedule[0].command is required":               keptWorld + "schedule: [{cron: 0 0 * * *, action: command}]",
		"schedule[0].command must not contain control":  keptWorld + `schedule: [{cron: 0 0 * * *, action: command, command: "a\nop b"}]`,
		"schedule[0].countdown is only for the restart": keptWorld + "schedule: [{cron: 0 0 * * *, action: backup, countdown: 1m}]",
		"schedule[0].action can be backup only for":     hub + "schedule: [{cron: 0 0 * * *, action: backup}]",
		":1: id is required":                            edit(hub, "id: lobby\n", ""),
		`:1: id "My Lobby" is not an ID`:                edit(hub, "lobby", "My Lobby"),
		":1: type is required":                          edit(hub, "type: hub\n", ""),
		`:2: type must be one of`:                       edit(hub, "hub", "survival"),
		":9: public.port must be":                       proxy + "public: {port: 65536}",
		":9: public.address must be an IP":              proxy + "public: {address: example.com}",
		"public is only for proxies":                    hub + "\npublic: {port: 25565}",
		":1: variants is required":                      edit(hub, "variants: [{id: map}]\n", ""),
		":3: variants needs an enabled variant,":        edit(hub, "{id: map}", ""),
		":3: variants needs an enabled variant":         edit(hub, "id: map", "id: map, enabled: false"),
		`:3: variants[1].id "map" is listed twice`:      edit(hub, "{id: map}", "{id: map}, {id: map}"),
		`:3: variants[0] must be made of "key: value"`:  edit(hub, "{id: map}", "map"),
		":3: variants[0].id is required":                edit(hub, "id: map", "weight: 1"),
		":3: variants[0].weight must be at least 1":     edit(hub, "id: map", "id: map, weight: 0"),
		":1: capacity is required":                      edit(hub, common, "variants: [{id: map}]\n"),
		":4: capacity.minimum_instances is required":    edit(hub, "  minimum_instances: 1\n", ""),
		`did you mean "maximum_instances"?`:             edit(hub, "maximum_instances", "max_instances"),
		":5: capacity.minimum_instances must be at":     edit(hub, "instances: 1", "instances: -1"),
		":6: capacity.maximum_instances must be at":     edit(hub, "instances: 9", "instances: 0"),
		":5: capacity.minimum_instances is 10, which":   edit(hub, "instances: 1", "instances: 10"),
		":7: capacity.minimum_warm_instances is 4":      edit(hub, "instances: 2", "instances: 4"),
		":8: capacity.maximum_warm_instances is 10":     edit(hub, "instances: 3", "instances: 10"),
		":1: routing is required":                       edit(hub, "routing", "matchmaking"),
		"target_players_per_instance is 101":            edit(hub, "60", "101"),
		"maximum_players_per_instance must be at least": edit(hub, "100", "0"),
		":10: timeouts.drain must be a length of":       hub + "timeouts: {drain: 30}",
		`such as 90s or 1m30s, not "1m30"`:              hub + "timeouts: {drain: 1m30}",
		"startup_timeout as timeouts.startup":           hub + "lifecycle: {startup_timeout: 2m}",
		"is now timeouts.instance_acquisition":          minigame + "  instance_wait_timeout: 20s",
		"is now matchmaking.team_balance":               minigame + "  partial_start: {maximum_team_spread: 1}",
		"is now timeouts.lobby_stale":                   minigame + "timeouts: {ineligible_lobby: 1m}",
		`such as 90s or 1m30s, not "-1s"`:               hub + "timeouts: {drain: -1s}",
		"timeouts.drain must be at least 1ms":           hub + "timeouts: {drain: 0s}",
		"from 1ms to 596h31m23s, not 596h31m23.6":       hub + "timeouts: {drain: 2147483648ms}",
		"timeouts.instance_lifetime is only for hubs":   minigame + "timeouts: {instance_lifetime: 1h}",
		":1: matchmaking is required":                   edit(minigame, "matchmaking", "routing"),
		":9: matchmaking.team_size is required":         edit(minigame, "  team_size: 3\n", ""),
		":10: matchmaking.minimum_players is 8":         edit(minigame, "players: 5", "players: 8"),
		"is 13, but 4 teams of 3 seat only 12":          edit(minigame, "players: 7", "players: 13"),
		"maximum_players must be at most 1000":          edit(minigame, "players: 7", "players: 1001"),
		"team_count must be at least 1":                 edit(minigame, "count: 4", "count: 0"),
		"candidate_window must be at least 1":           minigame + "  candidate_window: 0",
		"minimum_players_per_team is 4, which is more":  minigame + "  team_balance: {minimum_players_per_team: 4}",
		"maximum_team_spread is 4, which is more":       minigame + "  team_balance: {maximum_team_spread: 4}",
		"4 teams of at least 2 need 8 players":          minigame + "  team_balance: {minimum_players_per_team: 2}",
		"from 5 to 7 makes 4 equal teams":               minigame + "  team_balance: {maximum_team_spread: 0}",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := loadAll(map[string]string{"a.yml": text})
			require.ErrorContains(t, err, want)
			assert.Len(t, err, 1)
		})
	}
}

func TestAShapeLoadsExactlyIfTheMatcherCanFillIt(t *testing.T) {
	for shape := range 3 * 3 * 9 * 9 * 4 * 2 {
		next := func(choices int) int { digit := shape % choices; shape /= choices; return digit }
		rules := teams.Rules{
			TeamCount: 1 + next(3), TeamSize: 1 + next(3), MinimumPlayers: 1 + next(9), MaximumPlayers: 1 + next(9),
			MinimumPerTeam: next(4), MaximumSpread: next(2),
		}
		if rules.MaximumPlayers > rules.TeamCount*rules.TeamSize {
			continue
		}
		playable := false
		for players := rules.MinimumPlayers; players <= rules.MaximumPlayers; players++ {
			playable = playable || teams.NewMatcher(rules).Dispatchable(teams.PartiesOf(slices.Repeat([]int{1}, players)...))
		}
		_, err := loadAll(map[string]string{"a.yml": "id: game\ntype: minigame\n" + common + fmt.Sprintf(
			"matchmaking: {minimum_players: %d, maximum_players: %d, team_count: %d, team_size: %d, "+
				"team_balance: {minimum_players_per_team: %d, maximum_team_spread: %d}}",
			rules.MinimumPlayers, rules.MaximumPlayers, rules.TeamCount, rules.TeamSize, rules.MinimumPerTeam, rules.MaximumSpread)})
		require.Equal(t, playable, err == nil, "%+v: %v", rules, err)
	}
}

func TestOnlyVisibleYAMLFilesAreGroups(t *testing.T) {
	specs, err := loadAll(map[string]string{
		"a b é.YML": hub, "z.yaml": minigame,
		"z.yaml~": hub, "z.yml.bak": hub, ".z.yml": hub, ".#z.yml": hub, "#z.yml#": hub, "README.md": "", "old.yml/z.yml": hub,
	})
	require.NoError(t, err)
	require.Len(t, specs, 2)
	assert.Equal(t, []string{"groups/z.yaml", "groups/a b é.YML"}, []string{specs[0].File, specs[1].File}, "in the order of their IDs")
}

func TestTwoFilesCannotShareAnID(t *testing.T) {
	_, err := loadAll(map[string]string{"a.yml": hub, "b.yml": hub})
	assert.EqualError(t, err, `groups/b.yml:1: id "lobby" is also the ID of the group in groups/a.yml`)
}
