package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/cmd/spawner/netdir"
	keys "spawner/controller/installation"
	"spawner/domain"
	"spawner/eventstore"
	store "spawner/internal/database"
	"spawner/internal/testkit"
	"spawner/internal/testkit/natstest"
)

// BenchmarkFailover reports the longest wait of a client that writes without
// pause through a surviving replica, while 50,000 players are in 5,000 games.
func BenchmarkFailover(b *testing.B) {
	s := newSite(b, minigame("games", 0, 5000, 2, 5))
	s.write(waitingRoom("growing"))
	i := newInstallation(s, natstest.Options{}, "--host-offline-timeout", "24h")
	seedGames(b, i, 5000, 10)
	i.addReplicas(3)
	operator := i.operator()

	for name, end := range map[string]func(*replica){
		"kill": (*replica).kill, "stop": func(r *replica) { r.stop(b) }, "freeze": func(r *replica) { freeze(r) },
	} {
		b.Run(name, func(b *testing.B) {
			var waits []time.Duration
			for b.Loop() {
				owner := i.owner(operator)
				waits = append(waits, longestWait(b, i.other(owner), func() { end(owner) }))
				owner.kill()
				i.restart(owner)
			}
			slices.Sort(waits)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(waits[len(waits)/2].Milliseconds()), "median-ms")
			b.ReportMetric(float64(waits[len(waits)-1].Milliseconds()), "worst-ms")
		})
	}
}

func longestWait(b *testing.B, through *replica, disturb func()) (longest time.Duration) {
	c := connect(b, operatorAt(through.url()))
	var (
		writer sync.WaitGroup
		left   atomic.Int64
	)
	left.Store(1 << 60)
	writer.Go(func() {
		for left.Add(-1) > 0 {
			began := time.Now()
			_, err := c.Enqueue(b.Context(), partyOf("growing", newPlayers(1)...))
			assert.NoError(b, err)
			longest = max(longest, time.Since(began))
		}
	})
	time.Sleep(200 * time.Millisecond)
	disturb()
	left.Store(200)
	writer.Wait()
	return longest
}

// seedGames writes the log of running games with the real rules. Their hosts and servers never speak again.
func seedGames(b *testing.B, i *installation, games, playersEach int) {
	ctx := b.Context()
	pool, err := store.Open(ctx, i.database.URL())
	require.NoError(b, err)
	defer pool.Close()
	opened, err := keys.Open(ctx, pool)
	require.NoError(b, err)
	require.NoError(b, opened.DefaultSecret().Offer(ctx, sharedSecret))
	files, err := netdir.Load(i.dir)
	require.NoError(b, err)

	now := domain.TimeOf(time.Now())
	s := &seeder{b: b, now: now, Decider: domain.NewDecider(domain.NewState(), domain.DefaultSettings(), rand.NewPCG(1, 2), now)}
	seed(s, domain.Configure{Configuration: files.Configuration})
	for n := range games / 50 {
		seed(s, domain.KeepAlive{
			Report: domain.Report{Host: domain.HostID(fmt.Sprint("host-", n))},
			Offer:  domain.HostOffer{GameAddress: "127.0.0.1", Allocatable: domain.Resources{CPU: 64_000, Memory: 128 * domain.GiB}, Ports: 100},
		})
	}
	writer := eventstore.NewLog(pool, domain.DefaultNetwork, testkit.Logger(b)).NewWriter("seeder")
	_, err = writer.Claim(ctx)
	require.NoError(b, err)
	for range games {
		players := newPlayers(playersEach)
		for _, player := range players {
			seed(s, domain.Enqueue{Group: "games", Party: domain.PartyID(player.String()), Players: []domain.PlayerID{player}})
		}
		session := s.Session(s.TicketOf(players[0]).Session)
		server := s.Instance(session.Instance)
		running := []domain.InstanceReport{{Instance: server.ID, State: domain.RuntimeRunning, Endpoint: "127.0.0.1:25565"}}
		seed(s, domain.Report{Host: server.Host, Runtimes: running})
		seed(s, domain.ServerReady{Instance: server.ID})
		seed(s, domain.Heartbeat{Instance: server.ID, Players: players})
		seed(s, domain.GameStarting{Instance: server.ID, Session: session.ID})
		seed(s, domain.GameStarted{Instance: server.ID, Session: session.ID})
		_, err := writer.Append(ctx, s.events)
		require.NoError(b, err)
		s.events = nil
	}
}

type seeder struct {
	*domain.Decider
	b      *testing.B
	now    domain.Time
	events []domain.Event
}

func seed[R any](s *seeder, command domain.Command[R]) {
	_, effects, err := domain.Decide(s.Decider, s.now, domain.Request{Actor: domain.Operator}, command)
	require.NoError(s.b, err)
	s.events = append(s.events, effects.Events...)
}
