package e2e

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/datadir"
)

func TestKillingUpInAFloodLosesNoTicketAndNoServer(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, waitingRoom("growing")), t.Context()
	s.write(minigame("duel", 2, 2, 2, 1))
	up := s.up()
	servers, operator := s.readyServers("duel", 2), s.operator()

	var (
		flood   sync.WaitGroup
		over    atomic.Bool
		mu      sync.Mutex
		tickets = map[domain.PlayerID]domain.TicketID{}
	)
	awaitMore := func() {
		count := func() int { mu.Lock(); defer mu.Unlock(); return len(tickets) }
		before := count()
		eventually(t, func(c *assert.CollectT) { assert.Greater(c, count(), before+200) })
	}
	for range 16 {
		flood.Go(func() {
			for !over.Load() {
				player := newPlayers(1)[0]
				entry, err := operator.Enqueue(ctx, partyOf("growing", player))
				if !assert.NoError(t, err) {
					return
				}
				mu.Lock()
				tickets[player] = entry.Ticket
				mu.Unlock()
				time.Sleep(time.Millisecond)
			}
		})
	}
	for _, loseJetStream := range []bool{false, true} {
		awaitMore()
		up.kill()
		if store := datadir.Dir(s.data).NATS(); loseJetStream {
			require.DirExists(t, store)
			require.NoError(t, os.RemoveAll(store))
		}
		up = s.up()
	}
	awaitMore()
	over.Store(true)
	flood.Wait()
	assertQueuedOnce(t, operator, "growing", tickets)

	// The servers are the same processes, with their tokens and consoles, and orders reach their agent.
	assert.Len(t, s.serversSoFar("duel"), 2)
	for _, server := range servers {
		assert.NoError(t, syscall.Kill(server.pid, 0))
		server.report(wire.GameEvent{Type: wire.Heartbeat})
	}
	eventually(t, func(c *assert.CollectT) { assert.NoError(c, operator.Console(ctx, string(servers[0].id), "stop")) })
	s.servers("duel", 3)

	up.stop(t)
	assert.NoError(t, syscall.Kill(servers[1].pid, 0), "servers outlive up")
	assert.Contains(t, s.run("down"), "Game servers stopped: 2")
	eventually(t, func(c *assert.CollectT) { assert.ErrorIs(c, syscall.Kill(servers[1].pid, 0), syscall.ESRCH) })
}

func TestGamesOutliveAnOutageOfEveryController(t *testing.T) {
	t.Parallel()
	const silence, outage = "6s", 15 * time.Second // longer than twice the silence that a listening owner forgives
	network := standInNetwork("127.0.0.1", outage+10*time.Second)
	network["groups/duel.yml"] = `id: duel
type: minigame
variants: [{id: stand-in}]
capacity: {minimum_instances: 0, maximum_instances: 1, minimum_warm_instances: 1, maximum_warm_instances: 1}
matchmaking: {minimum_players: 2, maximum_players: 2, team_count: 2, team_size: 1}
timeouts: {startup: 30m, player_stale: ` + silence + `, health: ` + silence + `}
`
	s := newSite(t, network)
	up := s.up("--host-offline-timeout", "12s")
	operator := s.operator()
	playDuels(t, operator, 2)
	game := awaitSession(t, operator, domain.SessionStateRunning)

	up.kill()
	time.Sleep(outage)
	s.up("--host-offline-timeout", "12s")

	finished := awaitSession(t, operator, domain.SessionStateFinished)
	assert.Equal(t, game.ID, finished.ID)
	instances, err := operator.Instances(t.Context(), client.Filter{Ended: true})
	require.NoError(t, err)
	for _, instance := range instances {
		assert.Zero(t, instance.Failure, instance.Name)
	}
}

func TestARestartWithAnUnchangedDirectoryUndoesNoApply(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	up := s.up()
	s.servers("lobby", 1)
	enabled := func() (ids []domain.GroupID) {
		groups, err := s.operator().Groups(t.Context())
		require.NoError(t, err)
		for _, g := range groups {
			if g.Enabled {
				ids = append(ids, g.ID)
			}
		}
		return ids
	}

	laptop := newSite(t, minigame("duel", 1, 1, 2, 1))
	_, err := tryRun("apply", laptop.dir, "--data-dir", s.data)
	require.ErrorContains(t, err, "group lobby has servers (1), and would be disabled")
	assert.Contains(t, s.run("apply", laptop.dir, "--yes"), "Group lobby is disabled")
	assert.Contains(t, s.run("apply", laptop.dir), "Files uploaded: 0")
	eventually(t, func(c *assert.CollectT) {
		announced, _ := os.ReadDir(laptop.announced)
		assert.NotEmpty(c, announced, "a server runs from the uploaded template")
	})

	up.stop(t)
	up = s.up()
	assert.Equal(t, []domain.GroupID{"duel"}, enabled())

	up.stop(t)
	s.write(hub("second"))
	s.up()
	assert.Equal(t, []domain.GroupID{"duel"}, enabled(), "nor does one with an edit of the older files")
}

func TestAnInstallationStartsAgainWithoutItsDirectory(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	up := s.up()
	s.run("down")
	<-up.ended

	flags := s.controllerFlags()
	dir := slices.Index(flags, "--dir")
	s.startRole(slices.Concat([]string{"controller"}, slices.Delete(flags, dir, dir+2)))
	assert.Contains(t, s.run("groups", "show", "lobby"), "(hub)", "it is neither lost nor disabled")
}
