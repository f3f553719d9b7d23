package v0

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

// network runs the real rules, without hosts.
type network struct {
	*domain.Decider
	t   testing.TB
	now domain.Time
}

func newNetwork(t testing.TB) *network {
	const began = 1_800_000_000_000
	n := &network{domain.NewDecider(domain.NewState(), domain.DefaultSettings(), rand.NewPCG(1, 2), began), t, began}
	require.NoError(t, n.decide(domain.Resume{}, nil))
	return n
}

func (n *network) decide(command domain.Command[domain.Done], err error) error {
	if n.now++; err == nil {
		_, _, err = domain.Decide(n.Decider, n.now, domain.Request{Actor: domain.Operator}, command)
	}
	return err
}

func decode[T any](t testing.TB, text string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

func (n *network) create(body string) error {
	return n.decide(decode[NewGroup](n.t, body).Create(n.State, RandomIDs()))
}

func (n *network) change(id string, write Write, body string) *domain.Group {
	g, err := ServerGroup.Find(n.State, id)
	require.NoError(n.t, err)
	require.NoError(n.t, n.decide(decode[GroupInput](n.t, body).Change(n.State, g, write)))
	return g
}

func (n *network) servers(filter string) Servers {
	parameters, err := url.ParseQuery(filter)
	require.NoError(n.t, err)
	selection, err := SelectServers(n.State, parameters)
	require.NoError(n.t, err)
	return selection.List("default")
}

func TestPuttingBackWhatWasReadChangesNothing(t *testing.T) {
	n := newNetwork(t)
	common := domain.GroupSpec{
		Enabled: true, Timeouts: domain.UsualTimeouts(domain.Hub), Rollout: domain.RolloutPolicy{Soak: domain.Second},
		Capacity: domain.Capacity{MinimumInstances: 1, MaximumInstances: 9, MinimumWarm: 2, MaximumWarm: 3},
		Routing:  domain.Routing{MaximumPlayers: 90, TargetPlayers: 70},
		Recipe:   domain.Recipe{Image: "hub:1", Resources: domain.Resources{CPU: 2000, Memory: 3 * domain.GiB}},
	}
	hub, proxy := common, common
	hub.ID, hub.Type = "hub", domain.Hub
	hub.Placement = domain.Placement{Hosts: []domain.HostRule{{Name: "near", Rank: 1}, {Name: "far", Denied: true}}}
	proxy.ID, proxy.Type, proxy.Public = "edge", domain.Proxy, domain.PublicEndpoint{Address: "127.0.0.1", Port: 25577}
	require.NoError(t, n.decide(domain.Define{Groups: []domain.Change[domain.GroupSpec]{{Spec: hub}, {Spec: proxy}}}, nil))
	require.NoError(t, n.create(`{"name": "Full", "type": "lobby", "priority": -2, "min_memory": 512, "tags": [],
		"properties": {"n": 12345678901234567890},
		"deployment": {"strategy": "whitelist", "hosts": [{"name": "a", "priority": 2}]},
		"scaling": {"scaling_mode": "SERVERS", "scale_down": {"idle_time": "1h30m"}}}`))

	for g := range n.Groups() {
		before := g.Edition
		read, err := json.Marshal(GroupOf(n.State, g))
		require.NoError(t, err)
		assert.Equal(t, before, n.change(string(g.ID), Replace, string(read)).Edition, "%s", read)
		assert.Equal(t, before, n.change(string(g.ID), Patch, string(read)).Edition, "%s", read)
	}

	changed := n.change("hub", Patch,
		`{"type": "SERVER", "max_players": 60, "scaling": {"max_servers": 5}, "deployment": {"hosts": [{"name": "old"}]}}`)
	hub.Capacity.MaximumInstances, hub.Routing = 5, domain.Routing{MaximumPlayers: 60, TargetPlayers: 60}
	hub.Placement.Hosts, hub.Variants = []domain.HostRule{{Name: "old", Denied: true}, {Name: "near", Rank: 1}}, changed.Variants
	assert.Equal(t, hub, changed.GroupSpec, "a write keeps what it cannot name")
}

func TestAProxysPortFollowsItsProperty(t *testing.T) {
	n := newNetwork(t)
	require.NoError(t, n.create(`{"name": "edge", "type": "PROXY"}`))
	assert.Equal(t, domain.PublicEndpoint{Address: "0.0.0.0", Port: 25565}, n.Group("edge").Public)
	assert.EqualValues(t, 25577, n.change("edge", Patch, `{"properties": {"start-port": "25577"}}`).Public.Port)
	command, _, err := PropertyEdit{removed: []string{"start-port"}}.OfGroup(n.Group("edge"))
	require.NoError(t, n.decide(command, err))
	assert.EqualValues(t, 25565, n.Group("edge").Public.Port)
	assert.Equal(t, domain.Proxy, n.change("edge", Replace, `{}`).Type)
	assert.Zero(t, n.change("edge", Patch, `{"type": "SERVER"}`).Public)
}

func TestAnIDOutranksAnotherGroupsName(t *testing.T) {
	n := newNetwork(t)
	require.NoError(t, n.create(`{"name": "lobby"}`))
	n.change("lobby", Patch, `{"name": "old"}`)
	require.NoError(t, n.create(`{"name": "lobby"}`))
	for ref, id := range map[GroupRef]domain.GroupID{
		{ID: "lobby"}: "lobby", {ID: "OLD"}: "lobby", {Name: "lobby"}: "lobby-2", {Alias: "lobby"}: "lobby-2",
	} {
		g, err := ref.Find(n.State)
		require.NoError(t, err)
		assert.Equal(t, id, g.ID, "%+v", ref)
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	n := newNetwork(t)
	for fields, cause := range map[string]string{
		`"type": "HUB"`: "type must be one of", `"max_players": 0`: "max_players must be", `"priority": 3000000000`: "priority must be",
		`"min_memory": 2048, "max_memory": 1024`: "min_memory must be", `"max_memory": -1`: "max_memory must be",
		`"scaling": {"mode": "FAST"}`: "scaling.scaling_mode", `"scaling": {"player_threshold": 80}`: "from 0 to 1",
		`"scaling": {"min_servers": 3, "max_servers": 2}`: "min_servers is 3", `"scaling": {"scale_down": {"idle_time": "3"}}`: "idle_time",
		`"deployment": {"strategy": "any"}`: "deployment.strategy", `"plugin_collection_ids": ["a"]`: "no plugin collections",
		`"source": {"type": "image"}`: "source.image is required", `"source": {"type": "git"}`: "source.type",
		`"source": {"blueprint": "gone"}`:                      "no blueprint",
		`"type": "PROXY", "properties": {"start-port": 70000}`: "start-port", `"plugins": [{"plugin_name": "a"}]`: "needs a plugin_id",
	} {
		assert.ErrorContains(t, n.create(`{"name": "group", `+fields+`}`), cause, fields)
	}
	assert.Zero(t, n.Position())
}

func TestServersAreFilteredSortedAndPaged(t *testing.T) {
	n := newNetwork(t)
	require.NoError(t, n.create(`{"name": "Zoo", "type": "LOBBY", "tags": ["a", "b"], "scaling": {"min_servers": 2}}`))
	require.NoError(t, n.create(`{"name": "edge", "type": "PROXY", "tags": ["b"], "scaling": {"min_servers": 1}}`))
	require.NoError(t, n.decide(decode[NewPersistent](t, `{"name": "world"}`).Create(n.State, RandomIDs())))
	for filter, want := range map[string]string{
		"": "zoo1 zoo2 edge1 world1 ", "sort_order=DESC&limit=2&offset=1": "edge1 zoo2 ",
		"limit=1&offset=9": "", "sort_by=numerical_id&tags=b": "edge1 zoo1 zoo2 ",
		"tags=a,world": "zoo1 zoo2 world1 ", "tags=a&tags=world&numerical_id=1": "zoo1 world1 ",
		"type=server": "zoo1 zoo2 world1 ", "type=LOBBY": "zoo1 zoo2 ",
		"name=zoo": "", "server_group_id=Zoo,world": "zoo1 zoo2 ", "persistent_server_id=world": "world1 ",
		"state=AVAILABLE,INGAME": "", "serverhost_id=x": "",
		"server_id=" + string(n.servers("name=edge").Servers[0].ID) + ",gone": "edge1 ",
	} {
		var got strings.Builder
		for _, server := range n.servers(filter).Servers {
			fmt.Fprint(&got, string(server.Group+server.Persistent), server.Number, " ")
		}
		assert.Equal(t, want, got.String(), filter)
	}
	for _, name := range []string{"state", "type", "numerical_id", "sort_by", "sort_order", "limit", "offset"} {
		_, err := SelectServers(n.State, url.Values{name: {"-1"}})
		assert.ErrorContains(t, err, name)
	}
}

func TestPropertiesMergeAtEveryDepthAndKeepTheirDigits(t *testing.T) {
	//nolint:testifylint // JSONEq would round the number
	assert.EqualValues(t, `{"a":{"b":{"c":1,"d":2},"e":null},"l":[3],"n":12345678901234567890.50,"s":{"t":1}}`,
		domain.Properties(`{"a":{"b":{"c":1},"e":{"f":1}},"l":[1,2],"n":12345678901234567890.50,"s":"text"}`).Merge(
			`{"a":{"b":{"d":2},"e":null},"l":[3],"s":{"t":1}}`))
}

func TestABlueprintShowsWhatWasChangedInAnotherWay(t *testing.T) {
	spec := domain.BlueprintSpec{
		Runtime:  `{"gc":"z","options":["-Da"],"version":21}`,
		Software: domain.Software{JavaVersion: "21", Options: []string{"-Db"}, Arguments: []string{}},
	}
	assert.JSONEq(t, `{"args":[],"gc":"z","options":["-Db"],"version":21}`, string(runtimeOf(spec)))
}

func TestAJarsChecksumLastsAsLongAsItsURL(t *testing.T) {
	software := domain.Software{JarURL: "https://example.com/a.jar", JarSHA256: "abc"}
	b := &domain.Blueprint{BlueprintSpec: domain.BlueprintSpec{Name: "paper", Software: software}}
	for address, want := range map[string]domain.Checksum{"https://example.com/a.jar": "abc", "https://example.com/b.jar": ""} {
		command, err := BlueprintInput{JarURL: &address}.Change(b, Replace)
		require.NoError(t, err)
		assert.Equal(t, want, command.Blueprints[0].Spec.Software.JarSHA256)
	}
}

// BenchmarkListing10000Servers sets the time for which the state is held beside that of the whole reply.
func BenchmarkListing10000Servers(b *testing.B) {
	n := newNetwork(b)
	for group := range 400 {
		require.NoError(b, n.create(fmt.Sprintf(`{"name": "group-%d", "properties": {"map": "dune"}, "scaling": {"min_servers": 25}}`, group)))
	}
	require.Equal(b, 10_000, n.servers("").Count)
	b.Run("held", func(b *testing.B) {
		for b.Loop() {
			_, _ = SelectServers(n.State, nil)
		}
	})
	for name, filter := range map[string]string{"page": "limit=100", "whole": ""} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, json.NewEncoder(io.Discard).Encode(n.servers(filter)))
			}
		})
	}
}
