package e2e

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/internal/testkit/natstest"
)

// BenchmarkInterfaces times commands, as whole processes, and routes, on a small network and a large one.
func BenchmarkInterfaces(b *testing.B) {
	for _, servers := range []int{100, 10_000} {
		b.Run(fmt.Sprint("servers=", servers), func(b *testing.B) { benchmarkInterfaces(b, servers) })
	}
}

func benchmarkInterfaces(b *testing.B, servers int) {
	s := newSite(b, minigame("games", 0, servers, 2, 1))
	s.write(waitingRoom("growing"))
	i := newInstallation(s, natstest.Options{Lone: true}, "--host-offline-timeout", "24h")
	seedGames(b, i, servers, 2)
	i.addReplicas(1)
	operator, url := i.operator(), i.urls(0)
	i.owner(operator)
	for range servers / 10 {
		_, err := operator.Enqueue(b.Context(), partyOf("growing", newPlayers(1)...))
		require.NoError(b, err)
	}
	server, err := operator.Instance(b.Context(), "games-50")
	require.NoError(b, err)

	serial, scratch := 0, b.TempDir()
	fill := func(text string) string {
		serial++
		return strings.NewReplacer("SERVER", string(server.ID), "MATCH", string(server.Session), "NEW", fmt.Sprint("new-", serial),
			"DIR", i.dir, "FILE", filepath.Join(scratch, fmt.Sprint(serial)), "PLAYER", newPlayers(1)[0].String(),
			"HALFWAY", fmt.Sprint(10*servers)).Replace(text)
	}
	timed := func(name string, once func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				once(b)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms")
		})
	}
	for _, path := range []string{
		"/api/v1/groups", "/api/v1/hosts", "/api/v1/instances", "/api/v1/instances/SERVER", "/api/v1/sessions", "/api/v1/proxy/servers",
		"/api/v1/dashboard/cluster", "/api/v1/events?latest=true", "/metrics", "/openapi.json",
		"/v0/server-groups", "/v0/serverhosts", "/v0/servers?server_id=SERVER", "/v0/servers?limit=100", "/v0/servers",
	} {
		timed("GET "+path, func(b *testing.B) { fetchAsOperator(b, url+fill(path)) })
	}
	for _, line := range []string{
		"version", "status", "groups", "groups show games", "servers", "servers show SERVER", "sessions", "sessions show MATCH", "queues",
		"queues show growing", "queues join growing PLAYER", "host list", "incidents", "rollout status", "downloads", "world list",
		"why games", "why SERVER", "why MATCH", "why host-1", "events", "events --instance SERVER", "logs SERVER",
		"secret list", "key create NEW --role viewer", "blueprints create NEW", "groups create NEW",
		"validate DIR", "apply DIR --dry-run", "apply DIR",
		"replay --at HALFWAY", "audit verify", "projections rebuild", "backup FILE",
	} {
		timed(line, func(b *testing.B) {
			arguments := []string{"SPAWNER_URL=" + url, "SPAWNER_NETWORK_SECRET=" + sharedSecret, "SPAWNER_ADMIN_TOKEN=" + adminToken}
			for word := range strings.FieldsSeq(line) {
				arguments = append(arguments, fill(word))
			}
			run(b, arguments...)
		})
	}
}

func fetchAsOperator(b *testing.B, url string) {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
	require.NoError(b, err)
	request.Header.Set(wire.HeaderNetwork, "default")
	request.Header.Set(wire.HeaderSecret, sharedSecret)
	response, err := http.DefaultClient.Do(request)
	require.NoError(b, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(b, err)
	require.Equal(b, http.StatusOK, response.StatusCode, url)
}
