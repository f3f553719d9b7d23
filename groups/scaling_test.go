package groups_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

const (
	plain      = "id: shop\ntype: plain\nvariants: [{id: map}]\n"
	persistent = "id: survival\ntype: persistent\nvariants: [{id: map}]\n"
	bySlots    = "scaling:\n  mode: SLOTS\n  min_servers: 1\n  max_servers: 5\n  player_threshold: 0.8\n"
	byServers  = "scaling:\n  mode: SERVER\n  min_servers: 2\n  max_servers: 2\n"
)

func TestAScalingModeTakesThePlaceOfCapacity(t *testing.T) {
	spec := load(t, plain+bySlots)
	assert.Equal(t, domain.Scaling{Mode: domain.ScaleBySlots, Threshold: 0.8, IdleTime: 3 * domain.Minute}, spec.Scaling)
	assert.Equal(t, domain.Capacity{MinimumInstances: 1, MaximumInstances: 5, MaximumWarm: 5}, spec.Capacity)
	assert.Equal(t, domain.Routing{MaximumPlayers: 50}, spec.Routing)
	assert.Equal(t, spec, load(t, plain+edit(edit(bySlots, "0.8", "80%"), "SLOTS", "slots")))

	spec = load(t, edit(plain, "plain", "hub")+byServers+"routing: {maximum_players_per_instance: 100}")
	assert.Equal(t, domain.Scaling{Mode: domain.ScaleByServers, Threshold: 0.75, IdleTime: 3 * domain.Minute}, spec.Scaling)
	assert.Equal(t, domain.Routing{MaximumPlayers: 100}, spec.Routing)
	assert.Equal(t, load(t, plain+byServers), load(t, plain+edit(byServers, "SERVER", "SERVERS")))

	spec = load(t, plain+bySlots+"  available_slots: 30\n  scale_down: {idle_time: 90s}")
	assert.Equal(t, domain.Scaling{Mode: domain.ScaleBySlots, Threshold: 0.8, AvailableSlots: 30, IdleTime: 90 * domain.Second}, spec.Scaling)
}

func TestAPersistentServerIsOneWithALongGrace(t *testing.T) {
	spec := load(t, persistent+"host: host-a\npublic: {port: 25577}")
	assert.Equal(t, domain.CapacityOf(1, 1), spec.Capacity)
	assert.Equal(t, domain.HostID("host-a"), spec.Host)
	assert.Equal(t, 5*domain.Minute, spec.Timeouts.Shutdown)
	assert.True(t, spec.IsProxy())
	assert.False(t, load(t, persistent).IsProxy())
}

func TestPlacementAndLabelsAreRead(t *testing.T) {
	spec := load(t, hub+"priority: -3\nplacement: {allow: [aa, bb, cc], prefer: [cc, aa]}\n"+
		"tags: [eu, 7]\nproperties: {version: 1.20, motd: <b>}\nworkflows: {stop: [default/backup]}")
	assert.Equal(t, domain.Workflows{Stop: []string{"default/backup"}}, spec.Workflows)
	assert.Equal(t, -3, spec.Priority)
	assert.Equal(t, domain.Placement{
		Exclusive: true, Hosts: []domain.HostRule{{Name: "aa", Rank: 1}, {Name: "bb", Rank: 2}, {Name: "cc"}},
	}, spec.Placement)
	assert.Equal(t, []string{"eu", "7"}, spec.Tags)
	assert.JSONEq(t, `{"motd": "<b>", "version": "1.20"}`, string(spec.Properties))

	assert.Equal(t, domain.Placement{Hosts: []domain.HostRule{{Name: "aa"}, {Name: "bb", Denied: true}}},
		load(t, hub+"placement: {prefer: [aa], deny: [bb]}").Placement)
}

func TestKeysThatCouldNotTakeEffectAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		plain:                                                         "capacity is required, or else scaling",
		proxy + bySlots:                                               "capacity cannot stand beside scaling",
		minigame + bySlots:                                            "scaling does not apply to a minigame",
		persistent + bySlots:                                          "scaling does not apply to a persistent server",
		hub + "host: host-a":                                          "host is only for persistent servers",
		plain + edit(bySlots, "0.8", "80"):                            `player_threshold must be from 0 to 1, such as 0.8 or 80%, not "80"`,
		plain + edit(bySlots, "0.8", "NaN"):                           "player_threshold must be from 0 to 1",
		plain + edit(bySlots, "SLOTS", "PLAYERS"):                     `mode must be SLOTS or SERVER, not "PLAYERS"`,
		plain + edit(bySlots, "s: 1", "s: 6"):                         "min_servers is 6, which is more than scaling.max_servers (5)",
		plain + byServers + "  available_slots: 5":                    "available_slots is only for the mode SLOTS",
		hub + "placement: {allow: []}":                                "allow lists no host",
		hub + "placement: {allow: [aa], prefer: [bb]}":                `"bb" is not among the hosts under allow`,
		hub + "placement: {prefer: [aa], deny: [aa]}":                 `"aa" is also allowed or preferred`,
		persistent + "timeouts: {instance_lifetime: 1h}":              "instance_lifetime does not apply to a persistent server",
		plain + bySlots + "routing: {target_players_per_instance: 5}": "applies only to a group that scales by capacity",
	} {
		_, err := loadAll(map[string]string{"a.yml": text})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "\n", "one slip gives one problem")
	}
}
