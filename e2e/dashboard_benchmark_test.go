package e2e

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit/natstest"
)

// BenchmarkDashboard has 20,000 players in games on 10,000 servers of 200 hosts, and a week of samples.
func BenchmarkDashboard(b *testing.B) {
	s := newSite(b, minigame("games", 0, 10_000, 2, 1))
	s.write(waitingRoom("growing"))
	i := newInstallation(s, natstest.Options{Lone: true}, "--host-offline-timeout", "24h")
	seedGames(b, i, 10_000, 2)
	i.database.exec(`
		INSERT INTO samples
		SELECT 'default', span, group_id, CASE WHEN group_id <> '' AND metric ~ 'tps|startup|boot' THEN 'mute' ELSE '' END, metric,
			(extract(epoch FROM now())::bigint / step - back) * step * 1000, 19.5 + random(), 1
		FROM (VALUES ('1h', 60), ('7d', 3600)) AS spans (span, step), generate_series(1, 168) AS back, unnest('{"",games}'::text[]) AS group_id,
			unnest('{players,queued,active,warm,queue_wait,startup,boot,tps_1m,tps_5m,tps_15m}'::text[]) AS metric`)
	i.addReplicas(1)
	operator, url, v := i.operator(), i.urls(0), newVisitor(b)
	i.owner(operator)
	v.logIn(url, "default", sharedSecret)
	for range 1000 {
		_, err := operator.Enqueue(b.Context(), partyOf("growing", newPlayers(1)...))
		require.NoError(b, err)
	}
	server, err := operator.Instance(b.Context(), "games-5000")
	require.NoError(b, err)
	match, err := operator.Session(b.Context(), server.Session)
	require.NoError(b, err)
	player := match.Members[0].Player
	i.database.exec(`INSERT INTO player_names (network, player, name, folded, seen_at)
		SELECT 'default', gen_random_uuid(), 'Player' || n, 'player' || n, now() FROM generate_series(1, 200000) AS n; ANALYZE player_names`)
	require.NoError(b, operator.Connected(b.Context(), player, wire.Connection{Name: "Herobrin"}))
	pages := []string{
		"/", "/?range=7d", "/groups", "/groups/games", "/servers", "/servers/games-5000", "/matches", "/matches/" + string(server.Session),
		"/persistent", "/queues", "/hosts", "/incidents", "/charts?range=7d", "/events", "/why?q=host-7",
		"/players", "/players?on=games", "/why?q=herobrin", "/crashes", "/schedules", "/maintenance", "/leaderboards",
		"/servers?state=FAILED", "/why?q=" + string(match.ID[:domain.ShortIDLength]), "/why?q=player19x", "/why?q=playe", "/why?q=notknown",
	}

	time.Sleep(11 * time.Second) // until the owner has kept an overview
	for _, page := range append(pages, "/?at="+time.Now().UTC().Format(time.RFC3339Nano)) {
		b.Run("page="+strings.TrimPrefix(page, "/"), func(b *testing.B) {
			var shown visit
			for b.Loop() {
				shown = v.get(url + page)
			}
			require.Equal(b, http.StatusOK, shown.status)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms")
			b.ReportMetric(float64(len(shown.body))/1000, "KB")
		})
	}

	b.Run("plan", func(b *testing.B) {
		csrf := v.get(url + "/hosts").csrf()
		for b.Loop() {
			plan := v.ask(http.MethodPost, url+wire.Prefix+"/instances/"+string(server.ID)+"/stop"+wire.PlanSuffix, `{"force": true}`,
				wire.HeaderNetwork, "default", "X-CSRF-Token", csrf)
			require.Contains(b, plan.body, "This ends 1 match early")
		}
	})

	// Rounds with and without them alternate, so that a busy machine slows both alike.
	b.Run("rush", func(b *testing.B) {
		var alone, watched time.Duration
		for b.Loop() {
			alone += rush(b, operator)
			ctx, closeAll := context.WithCancel(b.Context())
			for _, page := range pages[:20] {
				updates := v.watch(ctx, url+page)
				go func() {
					defer updates.Close()
					_, _ = io.Copy(io.Discard, updates) // it ends in an error, with ctx
				}()
			}
			watched += rush(b, operator)
			closeAll()
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(b.N*rushers*rushRounds*2)/alone.Seconds(), "writes/s")
		b.ReportMetric(100*(1-alone.Seconds()/watched.Seconds()), "%-lost-to-20-dashboards")
	})
}

const rushers, rushRounds = 64, 800

// rush has players join and leave a queue as fast as they can, for long enough that every page is drawn several times.
func rush(b *testing.B, operator *client.Client) time.Duration {
	var players sync.WaitGroup
	began := time.Now()
	for range rushers {
		players.Go(func() {
			for range rushRounds {
				party := partyOf("growing", newPlayers(1)...)
				_, err := operator.Enqueue(b.Context(), party)
				assert.NoError(b, err)
				_, err = operator.Leave(b.Context(), party.Group, party.Party)
				assert.NoError(b, err)
			}
		})
	}
	players.Wait()
	return time.Since(began)
}
