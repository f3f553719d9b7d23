package e2e

import (
	"bufio"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	processes "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	keys "spawner/controller/installation"
	"spawner/domain"
	store "spawner/internal/database"
	"spawner/internal/testkit/natstest"
)

var countReaders = flag.Int("lobbies", 10_000, "how many servers follow the counts in BenchmarkCounts; at least 50")

// BenchmarkCounts measures what a controller spends on servers that follow the counts, each with its own token, while a
// queue changes them five times a second. It takes off what the same changes cost with nobody reading.
func BenchmarkCounts(b *testing.B) {
	const span = 30 * time.Second
	ctx := b.Context()
	s := newSite(b, minigame("games", 0, *countReaders, 2, 1))
	s.write(waitingRoom("growing"))
	for n := range 10 {
		s.write(waitingRoom(domain.GroupID(fmt.Sprint("mode-", n))))
	}
	i := newInstallation(s, natstest.Options{Lone: true}, "--host-offline-timeout", "24h")
	seedGames(b, i, *countReaders, 2)
	i.addReplicas(1)
	operator := i.operator()
	controller, err := processes.NewProcess(int32(i.owner(operator).Process.Pid))
	require.NoError(b, err)
	shareOfCore := func() float64 {
		before, err := controller.Times()
		require.NoError(b, err)
		began := time.Now()
		for ; time.Since(began) < span; time.Sleep(200 * time.Millisecond) {
			_, err := operator.Enqueue(ctx, partyOf("growing", newPlayers(1)...))
			require.NoError(b, err)
		}
		after, err := controller.Times()
		require.NoError(b, err)
		return (after.User + after.System - before.User - before.System) / time.Since(began).Seconds()
	}

	pool, err := store.Open(ctx, i.database.URL())
	require.NoError(b, err)
	defer pool.Close()
	opened, err := keys.Open(ctx, pool)
	require.NoError(b, err)
	servers, err := operator.Instances(ctx, client.Filter{Group: "games"})
	require.NoError(b, err)
	require.Len(b, servers, *countReaders)
	shareOfCore() // which lets the controller's start pass
	unread := shareOfCore()

	var heard atomic.Int64
	for _, server := range servers {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, i.urls(0)+"/api/v1/counts/events?servers="+server.Name, nil)
		require.NoError(b, err)
		request.Header.Set("Authorization", "Bearer "+opened.Key.InstanceToken(domain.DefaultNetwork, server.ID))
		response, err := http.DefaultClient.Do(request) //nolint:bodyclose // its reader does
		require.NoError(b, err)
		require.Equal(b, http.StatusOK, response.StatusCode)
		go func() {
			defer response.Body.Close()
			for lines := bufio.NewScanner(response.Body); lines.Scan(); {
				if strings.Contains(lines.Text(), `"name":"`+server.Name+`"`) {
					heard.Add(1)
				}
			}
		}()
	}
	for b.Loop() {
		heard.Store(0)
		b.ReportMetric(100*(shareOfCore()-unread), "%core")
		b.ReportMetric(span.Seconds()*float64(len(servers))/float64(heard.Load()), "s/update")
	}
	b.ReportMetric(0, "ns/op")
}
