package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent/mcping"
)

func TestBotsReachSurvivalByNameAndStaffFindThem(t *testing.T) {
	t.Parallel()
	m := newMinecraft(t, lobbies(1, 10, forever), permitStaff(t), files{
		"groups/survival.yml": "id: survival\ntype: persistent\nopen: true\nvariants: [{id: game}]\n" +
			"timeouts: {startup: 30m, player_stale: 30m}\n",
		"templates/proxy/velocity.toml": "online-mode = false\n[servers]\ntry = ['lobby']\n[forced-hosts]\nlocalhost = ['survival']\n" +
			"[advanced]\nlogin-ratelimit = 0\n",
	})
	alice, staff, first := m.join("Alice"), m.join("StaffSam"), m.running("survival", 1)[0]
	isOn := func(b *bot, server string) {
		m.eventually(func(c *assert.CollectT) {
			found, err := m.operator.Player(t.Context(), strings.ToLower(b.name))
			require.NoError(c, err)
			assert.Equal(c, server, found.Server)
		})
	}
	// A broadcast reaches the proxy after all that the test has seen or done.
	catchUp := func(b *bot) {
		m.run("players", "broadcast", "Caught up")
		b.reads("^Caught up$")
	}
	goesTo := func(server, command string) {
		catchUp(alice)
		alice.say(command)
		alice.spawns()
		isOn(alice, server)
	}

	goesTo("survival", "/play survival")
	m.holds(1, first)
	staff.asks("/spawner find ALICE", "^Alice is on survival")
	goesTo("lobby-1", "/server lobby")

	m.run("servers", "stop", "survival-1")
	second := m.running("survival", 1, first)[0]
	goesTo("survival", "/server survival")
	m.holds(1, second)

	staff.asks("/spawner send Alice lobby", "Alice is being sent to lobby-1")
	isOn(alice, "lobby-1")
	isOn(staff, "lobby-1")
	staff.asks("/spawner list", "^lobby-1: Alice, StaffSam$")
	staff.asks("/spawner why Alice", "The player is on lobby-1")
	staff.asks("/spawner run lobby marker", "reached 1 of 1 servers")
	staff.say("/spawner broadcast <b>Dinner")
	alice.reads("^<b>Dinner$")

	m.run("motd", "<gold>Season 2", "--max-players", "2000")
	m.run("maintenance", "allow", "StaffSam")
	m.run("maintenance", "on", "--message", "Back at six")
	m.run("maintenance", "on", "survival")
	assert.Contains(t, m.run("status"), "The network is in maintenance. Back at six")
	catchUp(alice)
	alice.asks("/play survival", "survival is closed for maintenance")
	m.run("players", "kick", "alice", "Time", "for", "bed")
	alice.await(botKicked, "^Time for bed$")
	isOn(alice, "")
	m.crowd.connect("Bob", m.endpoint, m.protocol).await(botKicked, "(?s)closed for maintenance.*Back at six")
	if velocityJar == "" {
		return // the test proxy has no settings, and answers no pings
	}

	m.eventually(func(c *assert.CollectT) {
		status, err := mcping.Ping(t.Context(), m.endpoint)
		require.NoError(c, err)
		assert.Equal(c, mcping.Status{Version: status.Version, MOTD: "Season 2", Players: mcping.Players{Online: 1, Max: 2000}}, status)
	})
	m.eventually(func(c *assert.CollectT) { assert.NoError(c, m.operator.SetExemption(t.Context(), "Bob", true)) })
	assert.Contains(t, m.run("maintenance"), "Bob")
	catchUp(staff)
	bob := m.crowd.connect("Bob", strings.Replace(m.endpoint, "127.0.0.1", "localhost", 1), m.protocol)
	isOn(bob, "survival")
}
