package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

// squidProtocol is that of Minecraft 1.20.2, which the template asks for.
const squidProtocol = 764

func TestAnUnmodifiedServerIsWatchedByPingAndRunByItsConsole(t *testing.T) {
	t.Parallel()
	bots := newCrowd(t)
	packages, err := filepath.Abs(filepath.Join(minecraftDir, "node_modules"))
	require.NoError(t, err)
	s, ctx := newSite(t, files{
		"groups/world.yml": `id: world
type: hub
variants: [{id: squid}]
capacity: {minimum_instances: 1, maximum_instances: 3, minimum_warm_instances: 1, maximum_warm_instances: 1}
routing: {target_players_per_instance: 2, maximum_players_per_instance: 10}
timeouts: {startup: 30m, health: 30m, shutdown: 2m}
`,
		"templates/squid/variant.yml": fmt.Sprintf(`id: squid
revision: 1
docker: {image: 'node:20', memory: 256M, cpu: 0.5}
command: [node, server.js]
ready: ping
environment: {PORT: '${SPAWNER_PORT}', NODE_PATH: %q}
`, packages),
	}), t.Context()
	require.NoError(t, os.CopyFS(filepath.Join(s.dir, "templates/squid"), os.DirFS(filepath.Join(minecraftDir, "template"))))
	s.up()
	operator := s.operator()
	// awaitRegistry waits for the servers to have these numbers of players, oldest first.
	awaitRegistry := func(players ...int) (servers []domain.Server) {
		eventually(t, func(c *assert.CollectT) {
			registry, err := operator.Registry(ctx)
			require.NoError(c, err)
			servers = registry.Servers
			require.Len(c, servers, len(players))
			for n, server := range servers {
				assert.Equal(c, players[n], server.PlayerCount)
			}
		})
		return servers
	}

	first := awaitRegistry(0)[0]
	bot1 := bots.connect("bot1", first.Endpoint, squidProtocol)
	bot1.spawns()
	awaitRegistry(1)
	bot2 := bots.connect("bot2", first.Endpoint, squidProtocol)
	bot2.spawns()
	second, err := operator.Instance(ctx, string(awaitRegistry(2, 0)[1].Instance))
	require.NoError(t, err)
	assert.Equal(t, domain.StartForHubDemand, second.StartReason)

	attach := command(within(t, patience), "attach", "world-1", "--data-dir", s.data)
	attach.Stdin = strings.NewReader("say the harvest is in\n")
	console, err := attach.CombinedOutput()
	require.NoError(t, err, "%s", console)
	bot1.reads(`\[Server\] the harvest is in`)
	bot2.reads(`\[Server\] the harvest is in`)
	eventually(t, func(c *assert.CollectT) {
		logs, err := tryRun("logs", "world-1", "--data-dir", s.data)
		require.NoError(c, err)
		assert.Contains(c, logs, "[INFO]: Server listening on port "+strings.TrimPrefix(first.Endpoint, "127.0.0.1:"))
		assert.Contains(c, logs, "[INFO]: bot2 (127.0.0.1) connected")
		assert.NotContains(c, logs, "\x1b")
	})

	bot2.quit()
	assert.Equal(t, first.Instance, awaitRegistry(1)[0].Instance, "the empty server is the one to go")
	eventually(t, func(c *assert.CollectT) {
		stopped, err := operator.Instance(ctx, string(second.ID))
		require.NoError(c, err)
		assert.Equal(c, domain.InstanceStateStopped, stopped.State)
		assert.False(c, stopped.Killed)
		assert.Zero(c, stopped.Failure)
	})
	assert.Contains(t, s.run("logs", string(second.ID)), "Server is closed.")

	assert.Contains(t, s.run("down"), "Game servers stopped: 1.")
	bot1.await(botKicked, "^Server closed$")
}
