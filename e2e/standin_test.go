package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/standin"
	"spawner/domain"
)

// standInImage is the name under which a test imports [binary] into its engine.
const standInImage = "stand-in:1"

// standInNetwork is a hub and a duel whose servers run under either runtime.
// No game is given up for its silence, and a hub soon is.
func standInNetwork(bind string, gameLength time.Duration) files {
	return files{
		"templates/stand-in/variant.yml": fmt.Sprintf(`id: stand-in
revision: 1
docker: {image: %q, memory: 128M, cpu: 0.5}
command: [spawner, stand-in, --bind, %s, --game-length, %s]
environment: {PATH: %q}
`, standInImage, bind, gameLength, filepath.Dir(binary())+":/bin"),
		"groups/lobby.yml": `id: lobby
type: hub
variants: [{id: stand-in}]
capacity: {minimum_instances: 1, maximum_instances: 2, minimum_warm_instances: 1, maximum_warm_instances: 1}
routing: {maximum_players_per_instance: 100, target_players_per_instance: 70}
timeouts: {startup: 30m, health: 4s, drain: 5s, shutdown: 1m}
`,
		"groups/duel.yml": `id: duel
type: minigame
variants: [{id: stand-in}]
capacity: {minimum_instances: 0, maximum_instances: 20, minimum_warm_instances: 1, maximum_warm_instances: 1}
matchmaking: {minimum_players: 2, maximum_players: 2, team_count: 2, team_size: 1}
timeouts: {startup: 30m, transfer: 30m, player_stale: 30m, instance_acquisition: 30m, lobby_stale: 2h, shutdown: 1m}
`,
	}
}

// playDuels has players connect to stand-in servers until leave is called, or the test ends.
func playDuels(t testing.TB, operator *client.Client, players int) (leave func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var playing sync.WaitGroup
	playing.Go(func() {
		crowd := standin.Crowd{API: operator, Connector: standin.Sockets{}, Parties: standin.Parties("duel", players, 1), Rest: time.Second}
		assert.NoError(t, crowd.Run(ctx))
	})
	leave = func() {
		cancel()
		playing.Wait()
	}
	t.Cleanup(leave)
	return leave
}

// awaitSession waits for a match to be in a state.
func awaitSession(t *testing.T, operator *client.Client, state domain.SessionState) (session wire.Session) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		sessions, err := operator.Sessions(t.Context(), client.Filter{State: string(state), Ended: true})
		require.NoError(c, err)
		require.NotEmpty(c, sessions)
		session = sessions[len(sessions)-1]
	})
	return session
}
