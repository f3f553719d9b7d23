package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/cmd/spawner/standin"
	"spawner/domain"
)

// standInSource makes a blueprint for [fakeJava], and returns the source that names it.
func (c v0Client) standInSource() string {
	blueprint := c.do(201, "POST /blueprints",
		`{"name": "stand-in", "runtime_config": {"type": "java", "with": {"options": ["-Dmode=test"]}}}`)
	return fmt.Sprintf(`"source": {"type": "blueprint", "blueprint": %q}`, blueprint.text("blueprint_id"))
}

// enter connects players to the first server of a list.
func enter(t *testing.T, list document, players int) (visits []standin.Connection) {
	for _, player := range newPlayers(players) {
		endpoint := list.text("servers.0.ip") + ":" + list.text("servers.0.port")
		visit, err := standin.Sockets{}.Connect(t.Context(), domain.Server{Endpoint: endpoint}, player)
		require.NoError(t, err)
		t.Cleanup(visit.Leave)
		visits = append(visits, visit)
	}
	return visits
}

func TestV0ListsAndStartsTheExampleNetworksLobby(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.dir = filepath.Join(t.TempDir(), "example")
	run(t, "init", s.dir)
	s.controller()
	config := s.config()
	headers := []string{"X-Network-ID", "default", "X-Network-Secret", config.Secret, "Content-Type", "application/json"}
	c := v0Client{t, config.URL, headers}
	assert.Contains(t, c.get("/server-groups").column("server_groups", "name"), "lobby")
	c.get("/server-groups?type=PROXY").has(t, `{"count": 1, "server_groups.0.name": "proxy"}`)
	c.do(http.StatusOK, "POST /servers", `{"group_id": "lobby"}`).has(t, `{"server.server_group_id": "lobby", "server.state": "QUEUED"}`)
}

func TestV0ScalesBySlotsAndByServers(t *testing.T) {
	t.Parallel()
	s := newSite(t, waitingRoom("duel"))
	javaHome, _ := fakeJava(t)
	s.startRole(slices.Concat([]string{javaHome, "up"}, s.controllerFlags(), agentFlags(s.ports)))
	c := s.v0()
	source := c.standInSource()
	c.do(201, "POST /server-groups", `{"name": "slots", "max_players": 5, "min_memory": 64, %s,
		"scaling": {"mode": "SLOTS", "min_servers": 1, "max_servers": 5, "player_threshold": 0.8}}`, source)
	c.do(201, "POST /server-groups", `{"name": "fixed", %s, "scaling": {"mode": "SERVER", "min_servers": 2, "max_servers": 2}}`, source).
		has(t, `{"scaling.scaling_mode": "SERVERS"}`)
	c.do(201, "POST /persistent-servers", `{"name": "world", %s}`, source)

	first := c.awaitStates("name=slots", "AVAILABLE")
	enter(t, first, 3)
	eventually(t, func(t *assert.CollectT) {
		c.get("/servers?name=slots").has(t, `{"count": 1, "servers.0.player_count": 3}`)
	})
	fourth := enter(t, first, 1)[0]
	c.awaitStates("name=slots", "INGAME", "AVAILABLE")
	fourth.Leave()
	c.do(200, "PATCH /server-groups?server_group_id=slots", `{"scaling": {"scale_down": {"idle_time": "1ms"}}}`)
	c.awaitStates("name=slots", "INGAME")

	id := first.text("servers.0.server_id")
	c.do(200, "POST /servers/command?server_id="+id, `{"command": "say hello"}`).has(t, `{"command": "say hello"}`)
	eventually(t, func(t *assert.CollectT) {
		logs, _ := tryRun("logs", "slots-1", "--data-dir", s.data)
		assert.Contains(t, logs, "java -Xms64M -Dmode=test -jar server.jar nogui")
		assert.Contains(t, logs, "[Server] hello")
	})

	before := c.awaitStates("name=fixed", "AVAILABLE", "AVAILABLE").column("servers", "server_id")
	c.do(200, "POST /server-groups/stop-all?server_group_id=fixed", "").has(t, `{"servers_stopped": 2}`)
	assert.NotContains(t, before, c.awaitStates("name=fixed", "AVAILABLE", "AVAILABLE").text("servers.0.server_id"))

	const restart = "/server-groups/rolling-restart?group_id=fixed"
	c.do(202, "POST /server-groups/rolling-restart", `{"server_group_id": "fixed"}`).has(t, `{"group_id": "fixed", "status": "started"}`)
	assert.NotNil(t, c.get(restart).has(t, `{"active": true}`).at("timestamp"))
	c.do(200, "DELETE "+restart, "").has(t, `{"status": "cancelled"}`)
	c.get(restart).has(t, `{"active": false}`)
	c.do(200, "DELETE "+restart, "").has(t, `{"status": "inactive"}`)

	world := c.awaitStates("persistent_server_id=world", "AVAILABLE")
	assert.Equal(t, world.text("servers.0.serverhost_id"), c.get("/persistent-servers").text("persistent_servers.0.serverhost_id"))
	c.refused(403, "DELETE /servers/database?server_id="+world.text("servers.0.server_id"), "", "may still hold its world")
}

func TestV0ShowsAServerInEachOfItsStates(t *testing.T) {
	t.Parallel()
	s := newSite(t, waitingRoom("duel"))
	s.controller("--host-offline-timeout", "30m")
	c := s.v0()
	javaHome, gate := fakeJava(t)
	require.NoError(t, os.WriteFile(gate, nil, 0o644))
	c.do(201, "POST /serverhosts/register", `{"host_name": "Rack 1", "maximum_memory": 4096}`)
	invitation, err := s.operator().AddHost(t.Context(), "rack-1")
	require.NoError(t, err)
	join := []string{javaHome, "agent", "--join", invitation.Token, "--data-dir", newDataDir(t)}
	agent := start(t, slices.Concat(join, agentFlags(s.ports))...)
	agent.await(t, "takes orders")
	eventually(t, func(t *assert.CollectT) { assert.Contains(t, s.run("host", "list"), "ONLINE") })
	assert.NotNil(t, c.get("/serverhosts").has(t, `{"count": 1, "serverhosts.0.maximum_memory": 4096}`).at("serverhosts.0.last_keep_alive"))

	const activity = "PATCH /serverhosts/deactivate?serverhost_id=rack-1"
	c.do(200, activity, `{"deactivated": true}`)
	c.do(201, "POST /server-groups", `{"name": "life", %s, "scaling": {"max_servers": 2, "scale_down": {"idle_time": "1h"}}}`,
		c.standInSource())
	var one, other string
	for _, filter := range []*string{&one, &other} {
		*filter = "server_id=" + c.do(200, "POST /servers", `{"group_id": "life"}`).has(t, `{"server.state": "QUEUED"}`).text("server.server_id")
	}

	agent.signal(syscall.SIGSTOP)
	c.do(200, activity, `{"deactivated": false}`)
	c.awaitStates("", "PREPARING", "PREPARING")
	c.do(200, "DELETE /servers?"+other, "")
	c.awaitStates(other, "CLEANUP")
	agent.signal(syscall.SIGCONT)
	c.awaitStates("", "STARTING")
	require.NoError(t, os.Remove(gate))
	visit := enter(t, c.awaitStates(one, "AVAILABLE"), 1)[0]
	c.awaitStates(one, "INGAME")
	visit.Leave()
	c.awaitStates(one, "AVAILABLE")

	c.do(200, "PATCH /servers?"+one, `{"state": "INGAME", "max_players": 9, "max_memory": 1024}`).
		has(t, `{"server.state": "INGAME", "server.max_players": 9}`)
	c.do(200, "PATCH /servers?"+one, `{"state": "AVAILABLE"}`).has(t, `{"server.state": "AVAILABLE", "server.max_players": 9}`)
	c.refused(400, "PATCH /servers?"+one, `{"max_memory": 2048}`, "cannot change")
	c.refused(400, "PATCH /servers?"+one, `{"state": "QUEUED"}`, "state must be one of")
	c.do(200, "PATCH /servers/properties?"+one, `{"properties": {"player-count-ping": "skip", "player-count": 4}}`)
	c.get("/servers?"+one).has(t, `{"servers.0.player_count": 4, "servers.0.state": "INGAME"}`)

	agent.signal(syscall.SIGSTOP)
	c.do(200, "PATCH /servers?"+one, `{"state": "STOPPING"}`).has(t, `{"server.state": "STOPPING"}`)
	c.do(200, "DELETE /servers?"+one, "").has(t, `{"state": "STOPPING"}`)
	agent.signal(syscall.SIGCONT)
	c.awaitStates("state=STOPPED&"+one, "STOPPED")
	c.get("/servers").has(t, `{"count": 0}`)
}

func TestV0EndsAMatchOnlyWhenForced(t *testing.T) {
	t.Parallel()
	s := newSite(t, minigame("duel", 1, 1, 2, 1))
	s.up()
	c, game := s.v0(), s.readyServers("duel", 1)[0]
	for _, player := range newPlayers(2) {
		_, err := game.Enqueue(t.Context(), partyOf("duel", player))
		require.NoError(t, err)
	}
	one := "?server_id=" + string(game.id)
	c.awaitStates("name=duel", "INGAME")
	c.refused(409, "DELETE /servers"+one, "", "force=true")
	assert.Contains(t, c.do(200, "POST /server-groups/stop-all?server_group_id=duel", "").has(t, `{"servers_stopped": 0}`).text("message"),
		"finish their matches: 1")

	itself := v0Client{t, c.url, []string{"Authorization", "Bearer " + game.environment[domain.EnvToken]}}
	itself.do(200, "PATCH /servers/properties"+one, `{"properties": {"map": "dune"}}`).has(t, `{"properties.map": "dune"}`)
	itself.refused(403, "PATCH /servers/properties?server_id="+strings.Repeat("a", 16), `{"properties": {}}`, "this token belongs to")
	game.report(wire.GameEvent{Type: wire.Heartbeat})

	c.do(200, "DELETE /servers"+one+"&force=true", "")
	c.awaitStates("state=STOPPED", "STOPPED")
}
