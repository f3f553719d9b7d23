package audit

import (
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"spawner/controller/freetext"
	"spawner/controller/players"
	"spawner/domain"
	"spawner/domain/teams"
	"spawner/internal/database"
	"spawner/internal/testkit/pgtest"
	"spawner/projections/stage"
)

var packedMatches = flag.Int("packed-matches", 2000, "how many matches BenchmarkPackedHistory plays")

// evening has 2,000 players go from a hub to 4v4 matches and back, 200 matches at a time. Each request has a random ID.
type evening struct {
	*stage.Stage
	hub     domain.InstanceID
	idle    []domain.PlayerID
	running []*domain.Session
	random  *rand.Rand
}

func send[R any](e *evening, from domain.InstanceID, command domain.Command[R]) R {
	e.Now += domain.Time(e.random.IntN(100))
	return stage.Ask(e.Stage, domain.Request{Actor: domain.InstanceActor(from), ID: domain.RequestID(uuid.NewString())}, command)
}

func (e *evening) move(player domain.PlayerID, from, to domain.InstanceID) {
	send(e, from, domain.ReportQuit{Instance: from, Player: player})
	send(e, to, domain.ReportJoin{Instance: to, Player: player})
}

func (e *evening) playOne() *domain.Session {
	e.random.Shuffle(len(e.idle), func(a, b int) { e.idle[a], e.idle[b] = e.idle[b], e.idle[a] })
	var ticket domain.TicketID
	for _, player := range e.idle[:8] {
		ticket = send(e, e.hub, domain.Enqueue{Group: "fours", Party: domain.PartyID(player.String()), Players: []domain.PlayerID{player}}).Ticket
	}
	session := e.Session(e.Ticket(ticket).Session)
	for _, player := range e.idle[:8] {
		e.move(player, e.hub, session.Instance)
	}
	send(e, session.Instance, domain.GameStarting{Instance: session.Instance, Session: session.ID})
	send(e, session.Instance, domain.GameStarted{Instance: session.Instance, Session: session.ID})
	if e.idle, e.running = e.idle[8:], append(e.running, session); len(e.running) > 200 {
		e.finish(e.running[0])
		e.running = e.running[1:]
	}
	e.Obey()
	return session
}

func (e *evening) finish(session *domain.Session) {
	server := session.Instance
	results := fmt.Appendf(nil, `{"winner":%q}`, session.Members[0].Player)
	send(e, server, domain.GameFinished{Instance: server, Session: session.ID, Results: results})
	for _, member := range session.Members {
		e.move(member.Player, server, e.hub)
		e.idle = append(e.idle, member.Player)
	}
}

// BenchmarkPackedHistory gives the bytes that a match leaves in all tables, and times why on the oldest and the latest.
func BenchmarkPackedHistory(b *testing.B) {
	ctx := b.Context()
	pool, err := database.Open(ctx, pgtest.URL(b))
	require.NoError(b, err)
	defer pool.Close()
	size := func() (bytes float64) {
		_, err := pool.Exec(ctx, `VACUUM (FULL, ANALYZE)`)
		require.NoError(b, err)
		require.NoError(b, pool.QueryRow(ctx, `SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables`).Scan(&bytes))
		return bytes
	}
	empty := size()
	e := &evening{
		Stage: stage.New(b, pool, domain.DefaultNetwork, domain.TimeOf(time.Now().Add(-90*24*time.Hour))), random: rand.New(rand.NewPCG(1, 1)),
	}
	hub, fours := stage.Hub("lobby", 1), stage.Duel("fours", 2)
	hub.Routing = domain.Routing{MaximumPlayers: 2000, TargetPlayers: 2000}
	fours.Matchmaking.Rules = teams.Rules{MinimumPlayers: 8, MaximumPlayers: 8, TeamCount: 2, TeamSize: 4, MaximumSpread: 1}
	e.AddHost("host-a", 300)
	e.Configure(hub, fours)
	e.Obey()
	e.hub = e.Named("lobby-1").ID
	for range 2000 {
		e.idle = append(e.idle, domain.PlayerID(uuid.New()))
		e.Join(e.hub, e.idle[len(e.idle)-1])
	}
	oldest := e.playOne()
	for n := 1; n < *packedMatches; n++ {
		if e.playOne(); n%100 == 0 {
			e.Commit()
		}
		if n%4000 == 0 {
			e.Follower()
			require.NoError(b, e.Log.RefreshSnapshot(ctx, e.Commit(), e.Recent))
		}
	}
	for _, session := range e.running {
		e.finish(session)
	}
	e.Obey()
	history := History{
		Log: e.Log, Follower: e.Follower(), Names: players.Names{Pool: pool, Network: e.Network},
		Texts: freetext.Store{Pool: pool, Network: e.Network},
	}
	require.NoError(b, e.Log.Index(ctx))
	measure := func(b *testing.B) {
		stored := (size() - empty) / float64(*packedMatches)
		for name, subject := range map[string]string{
			"player": e.idle[0].String(), "oldest-match": string(oldest.ID), "latest-match": string(e.running[0].ID), "group": "fours",
		} {
			b.Run("why-"+name, func(b *testing.B) {
				for b.Loop() {
					_, err := history.Why(ctx, subject, 30)
					require.NoError(b, err)
				}
				b.ReportMetric(stored, "B/match")
				b.ReportMetric(float64(e.Position()), "events")
			})
		}
	}
	b.Run("loose", measure)
	require.NoError(b, NewMaintenance(pool, e.Network, "", slog.New(slog.DiscardHandler)).Pack(ctx, e.Now))
	b.Run("packed", measure)
}
