package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/domain"
)

func TestBotsPlayAGameThatHasNoBridge(t *testing.T) {
	t.Parallel()
	if paperJar != "" {
		t.Skip("the game is a Minestom server, which may speak another version than this Paper")
	}
	m := newMinecraft(t, lobbies(1, 10, forever))
	m.write(boughtGame(t))
	m.run("apply", m.dir)
	alice, bob, carol := m.join("Alice"), m.join("Bob"), m.join("Carol")
	hub, arena := m.running("lobby", 1)[0], m.running("bedwars", 1)[0]
	awaitState := func(state domain.SessionState) {
		m.eventually(func(c *assert.CollectT) {
			sessions, err := m.operator.Sessions(t.Context(), client.Filter{State: string(state)})
			require.NoError(c, err)
			assert.Len(c, sessions, 1)
		})
	}

	alice.asks("/play bedwars", "You are in the queue for bedwars")
	bob.asks("/play bedwars", "Match found!")
	alice.reads("Protect your bed!")
	awaitState(domain.SessionStateRunning)
	carol.asks("/play bedwars", "You are in the queue for bedwars")
	carol.reads("You are number 1 in the queue for bedwars")
	m.holds(2, arena)
	if velocityJar != "" { // the other proxies cannot tell which commands a server has
		alice.asks("/party", "This game has its own parties")
		alice.asks("/duel", "^/duel NAME")
		carol.asks("/party", "^/party invite NAME")
	}

	bob.say("/win")
	awaitState(domain.SessionStateFinished)
	m.holds(3, hub)
	m.running("bedwars", 1, arena)
	used, err := m.operator.Instance(t.Context(), string(arena.ID))
	require.NoError(t, err)
	assert.Zero(t, used.Failure)
}

// boughtGame has room for a third player, whom its started game must not get. It borrows Minestom from the example's jar.
func boughtGame(t *testing.T) files {
	java, classes := requireJava25(t), t.TempDir()
	minestom, err := filepath.Abs(cmp.Or(minestomJar, "../bridge/example-minestom/target/last-standing-minestom.jar"))
	require.NoError(t, err)
	outputOf(t, java+"c", "-Xlint:all", "-proc:none", "-cp", minestom, "-d", classes, filepath.Join(minecraftDir, "bought/Arena.java"))
	class, err := os.ReadFile(filepath.Join(classes, "Arena.class"))
	require.NoError(t, err)
	return files{
		"templates/bedwars/Arena.class": string(class),
		"templates/bedwars/variant.yml": fmt.Sprintf(`id: bedwars
docker: {image: 'eclipse-temurin:25-jre', memory: 512M, cpu: 1}
command: [%q, '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', -cp, %q, Arena]
environment: {PORT: '${SPAWNER_PORT}', SECRET: '${secret.%s}'}
game: {started: {motd: playing}}
`, java, minestom+":.", domain.ForwardingSecret),
		"groups/bedwars.yml": `id: bedwars
type: minigame
variants: [{id: bedwars}]
capacity: {minimum_instances: 0, maximum_instances: 1, minimum_warm_instances: 1, maximum_warm_instances: 1}
matchmaking: {minimum_players: 2, maximum_players: 3, team_count: 3, team_size: 1}
timeouts: {` + forever + `}
`,
	}
}
