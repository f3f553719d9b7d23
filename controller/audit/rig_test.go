package audit

import (
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/controller/freetext"
	"spawner/controller/players"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/database"
	"spawner/internal/testkit/pgtest"
	"spawner/projections/stage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func newPool(t *testing.T) *pgxpool.Pool {
	t.Helper()
	pool, err := database.Open(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

// rig is a network of a hub and a duel on one host.
type rig struct {
	*stage.Stage
	*Maintenance
	t *testing.T
}

func newRig(t *testing.T) rig {
	t.Helper()
	t.Parallel()
	return newNetwork(t, newPool(t), domain.DefaultNetwork)
}

func newNetwork(t *testing.T, pool *pgxpool.Pool, network domain.NetworkID) rig {
	s := stage.New(t, pool, network, domain.TimeOf(time.Now().Add(-10*time.Minute)))
	s.AddHost("host-a", 5)
	s.Configure(stage.Hub("lobby", 1), stage.Duel("duel", 1))
	s.Obey()
	return rig{s, NewMaintenance(pool, network, t.TempDir(), slog.New(slog.DiscardHandler)), t}
}

// play has so many duels played, a second apart, among ten players.
func (r rig) play(duels int) (last *domain.Session) {
	for n := range duels {
		last = r.Begin("duel", stage.Player(n%5), stage.Player(5+n%5))
		r.Wait(domain.Second)
		r.Finish(last)
	}
	return last
}

func (r rig) history() History {
	return History{
		Log: r.Log, Follower: r.Follower(), Names: players.Names{Pool: r.Pool, Network: r.Network},
		Texts: freetext.Store{Pool: r.Pool, Network: r.Network}, Trusted: true,
	}
}

func (r rig) sql(statement string, arguments ...any) {
	r.t.Helper()
	result, err := r.Pool.Exec(r.t.Context(), statement, arguments...)
	require.NoError(r.t, err)
	require.Positive(r.t, result.RowsAffected(), statement)
}

func (r rig) verify(earlier eventstore.Mark) wire.Report {
	r.t.Helper()
	report, err := r.Verify(r.t.Context(), Heads{Against: earlier}, func(wire.Progress) {})
	require.NoError(r.t, err)
	return report
}

func (r rig) faults() []wire.Fault { return r.verify(eventstore.Mark{}).Faults }
