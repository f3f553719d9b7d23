package e2e

import (
	"errors"
	"flag"
	"log/slog"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/cmd/spawner/node"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/auth"
	"spawner/internal/datadir"
	"spawner/migrations"
	"spawner/projections/stage"
)

var longLog = flag.String("long-log", "", "the data directory of BenchmarkLongLog, which it fills on its first run and keeps")

const (
	// longLogEvents ends just before a snapshot is due, where a start has the most to replay.
	longLogEvents  = 5_195_000
	longLogPlayers = 50_000
)

// writeLongLog plays 500 duels at a time, 50 a second, so that each player has about ten.
func writeLongLog(b *testing.B, pool *pgxpool.Pool) error {
	require.NoError(b, migrations.Apply(b.Context(), pool))
	s := stage.New(b, pool, domain.DefaultNetwork, domain.TimeOf(time.Now().Add(-24*time.Hour)))
	for n := range 20 {
		s.AddHost(domain.HostID("host-"+strconv.Itoa(n)), 50)
	}
	s.Configure(stage.Hub("lobby", 2), stage.Duel("duel", 10))
	s.Obey()
	var running []*domain.Session
	for n := 0; s.Position() < longLogEvents; n++ {
		s.Now += 10
		running = append(running, s.Begin("duel", stage.Player(2*n%longLogPlayers), stage.Player((2*n+1)%longLogPlayers)))
		if len(running) > 500 {
			s.Finish(running[0])
			running = running[1:]
		}
		if n%500 == 0 {
			s.Commit()
		}
		if n%20_000 == 0 {
			s.Follower() // saves the read models
			require.NoError(b, s.Log.RefreshSnapshot(b.Context(), s.Commit(), s.Recent))
		}
	}
	s.Follower()
	require.NoError(b, errors.Join(s.Log.RefreshSnapshot(b.Context(), s.Commit(), s.Recent), s.Log.Index(b.Context())))
	_, err := pool.Exec(b.Context(), `UPDATE networks SET secret_hash = $1`, auth.HashSecret(sharedSecret))
	if err == nil {
		_, err = pool.Exec(b.Context(), `VACUUM ANALYZE`)
	}
	return err
}

// BenchmarkLongLog measures the tools of history on a log of five million events:
//
//	go test ./e2e -run '^$' -bench LongLog -benchtime 1x -timeout 30m -long-log /var/tmp/long-log
func BenchmarkLongLog(b *testing.B) {
	if *longLog == "" {
		b.Skip("it needs -long-log DIR, 4 GB there, and some minutes")
	}
	s, ctx, quiet := &site{t: b, data: *longLog, listen: newAddress(), nats: newAddress()}, b.Context(), slog.New(slog.DiscardHandler)
	withDatabase := func(job func(*pgxpool.Pool) error) {
		require.NoError(b, node.WithDatabase(ctx, datadir.Dir(s.data), "", quiet, job))
	}
	secret := datadir.Dir(s.data).NetworkSecret()
	if saved, _ := secret.Read(); saved == "" {
		withDatabase(func(pool *pgxpool.Pool) error { return writeLongLog(b, pool) })
		require.NoError(b, secret.Save(sharedSecret))
	}

	withDatabase(func(pool *pgxpool.Pool) error {
		b.Run("replay", func(b *testing.B) { benchmarkReplay(b, eventstore.NewLog(pool, domain.DefaultNetwork, quiet)) })
		return nil
	})
	// The log's hosts do not exist. Being given up for that would add to it.
	flags := []string{"--host-offline-timeout", "24h"}
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			controller := s.controller(flags...)
			b.StopTimer()
			controller.stop(b)
			b.StartTimer()
		}
	})

	s.controller(flags...)
	operator, random := s.operator(), rand.New(rand.NewPCG(1, 1))
	first, err := operator.Events(ctx, wire.EventFilter{}, 1, false)
	require.NoError(b, err)
	b.Run("why", func(b *testing.B) {
		reportLatencies(b, 200, func() {
			explanation, err := operator.Why(ctx, stage.Player(random.IntN(longLogPlayers)).String(), 30)
			require.NoError(b, err)
			require.Greater(b, len(explanation.History), 30)
		})
	})
	b.Run("replay-at", func(b *testing.B) {
		reportLatencies(b, 20, func() {
			moment, err := operator.ReplayAt(ctx, first.Items[0].Time.Add(domain.Minute+domain.Duration(random.Int64N(int64(domain.Hour)))))
			require.NoError(b, err)
			require.GreaterOrEqual(b, len(moment.Sessions), 500)
		})
	})
	b.Run("verify", func(b *testing.B) {
		for b.Loop() {
			report, err := operator.Verify(ctx, wire.Verification{}, func(wire.Progress) {})
			require.NoError(b, err)
			require.Empty(b, report.Faults)
			require.GreaterOrEqual(b, report.Events, int64(longLogEvents))
		}
	})
}

// benchmarkReplay also reports the most memory in use in each half of the log, which should be the same.
func benchmarkReplay(b *testing.B, log *eventstore.Log) {
	head, err := log.Head(b.Context())
	require.NoError(b, err)
	var peaks [2]uint64
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for b.Loop() {
		require.NoError(b, log.Replay(b.Context(), domain.NewState(), eventstore.Mark{}, head,
			func(event *domain.Event, _ *domain.Changes) error {
				if half := 2 * (event.Position - 1) / head.Position; event.Position%100_000 == 0 {
					metrics.Read(live)
					peaks[half] = max(peaks[half], live[0].Value.Uint64())
				}
				return nil
			}))
	}
	b.ReportMetric(float64(b.N)*float64(head.Position)/b.Elapsed().Seconds(), "events/s")
	b.ReportMetric(float64(peaks[0])/1e6, "MB-first-half")
	b.ReportMetric(float64(peaks[1])/1e6, "MB-second-half")
}

func reportLatencies(b *testing.B, calls int, call func()) {
	var took []time.Duration
	for b.Loop() {
		for range calls {
			began := time.Now()
			call()
			took = append(took, time.Since(began))
		}
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "ms-median")
	b.ReportMetric(took[len(took)-1].Seconds()*1000, "ms-worst")
}
