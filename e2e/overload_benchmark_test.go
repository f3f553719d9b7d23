package e2e

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

const (
	floodClients = 10_000
	floodLength  = 30 * time.Second
)

// timings collects how long calls took.
type timings struct {
	mu   sync.Mutex
	took []time.Duration
}

func (t *timings) since(began time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.took = append(t.took, time.Since(began))
}

// percentile is in milliseconds, and zero if there was no call.
func (t *timings) percentile(percent int) float64 {
	if len(t.took) == 0 {
		return 0
	}
	slices.Sort(t.took)
	return t.took[len(t.took)*percent/100].Seconds() * 1000
}

// BenchmarkOverload has far too many clients queue and withdraw on one network, and times what others get meanwhile.
func BenchmarkOverload(b *testing.B) {
	b.Run("processor", func(b *testing.B) { benchmarkOverload(b, "") })
	b.Run("database", func(b *testing.B) {
		benchmarkOverload(b, `
			CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(2); RETURN NEW; END';
			CREATE TRIGGER dawdle BEFORE UPDATE ON log_heads FOR EACH ROW WHEN (NEW.network = 'default') EXECUTE FUNCTION dawdle()`)
	})
}

func benchmarkOverload(b *testing.B, hindrance string) {
	s := newSite(b, hub("lobby"))
	s.write(waitingRoom("crowd"))
	db := startDatabase(b, newDatabaseDir(b))
	s.up("--database-url", db.URL())
	lobby, config := s.readyServers("lobby", 1)[0], s.config()
	config.Patience = 0
	calm := config
	calm.Network, calm.Secret = "calm", strings.TrimSpace(s.run("network", "create", "calm"))
	s.run("apply", s.dir, "--network", "calm", "--network-secret", calm.Secret)
	config.HTTP = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: floodClients}}
	flood, neighbour := connect(b, config), connect(b, calm)
	if hindrance != "" {
		db.exec(hindrance)
	}

	var (
		taken, refused, heartbeats, next timings
		peak                             float64
	)
	for b.Loop() {
		ctx, clients := within(b, floodLength), new(sync.WaitGroup)
		every := func(pause time.Duration, call func()) {
			clients.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(pause) {
					call()
				}
			})
		}
		for range floodClients {
			every(0, func() { queueAndLeave(b, flood, partyOf("crowd", newPlayers(1)...), &taken, &refused) })
		}
		every(100*time.Millisecond, func() {
			defer heartbeats.since(time.Now())
			assert.NoError(b, lobby.Report(b.Context(), lobby.id, wire.GameEvent{Type: wire.Heartbeat, Players: []domain.PlayerID{}}))
		})
		every(100*time.Millisecond, func() {
			defer next.since(time.Now())
			_, err := neighbour.Enqueue(b.Context(), partyOf("crowd", newPlayers(1)...))
			assert.NoError(b, err)
		})
		every(time.Second, func() {
			metrics, err := neighbour.Metrics(b.Context())
			assert.NoError(b, err)
			peak = max(peak, metrics["process_resident_memory_bytes"])
		})
		clients.Wait()
	}
	require.NotEmpty(b, taken.took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peak/(1<<20), "MB")
	b.ReportMetric(float64(len(taken.took))/b.Elapsed().Seconds(), "taken/s")
	b.ReportMetric(float64(len(refused.took))/b.Elapsed().Seconds(), "refused/s")
	for name, t := range map[string]*timings{"taken": &taken, "refused": &refused, "heartbeat": &heartbeats, "neighbour": &next} {
		b.ReportMetric(t.percentile(50), name+"-p50-ms")
		b.ReportMetric(t.percentile(99), name+"-p99-ms")
	}
}

// queueAndLeave waits after a refusal, as Retry-After asks.
func queueAndLeave(b *testing.B, flood *client.Client, party wire.Enqueue, taken, refused *timings) {
	for _, call := range []func(context.Context) error{
		func(ctx context.Context) error { _, err := flood.Enqueue(ctx, party); return err },
		func(ctx context.Context) error { _, err := flood.Leave(ctx, party.Group, party.Party); return err },
	} {
		began := time.Now()
		if err := call(b.Context()); client.HasCode(err, wire.CodeUnavailable) {
			refused.since(began)
			time.Sleep(time.Second)
			return
		} else if !assert.NoError(b, err) {
			return
		}
		taken.since(began)
	}
}
