package controller

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/controller/cluster"
	"spawner/domain"
	"spawner/internal/testkit"
)

func TestAClockThatIsFarFromTheDatabasesIsATrouble(t *testing.T) {
	r := newRig(t)
	// New sessions find this now() before PostgreSQL's own.
	_, err := r.pool.Exec(t.Context(), `
		CREATE TABLE skew AS SELECT interval '0' AS ahead;
		CREATE FUNCTION public.now() RETURNS timestamptz STABLE RETURN (SELECT pg_catalog.now() + ahead FROM skew);
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = public, pg_catalog', current_database()); END $$`)
	require.NoError(t, err)
	self := cluster.Controller{Name: "first"}
	member, err := cluster.Join(t.Context(), cluster.Config{
		Pool: r.open(r.url), Self: self, Lease: cluster.DefaultLease, Logger: testkit.Logger(t),
		Report: func() cluster.Report { return cluster.Report{} }, Lost: func() {},
	})
	require.NoError(t, err)
	r.background(member.Run)
	watched := &Replica{Member: member, config: Config{Self: self}}

	apart := []domain.ControllerTrouble{{
		Cause:   domain.ClockSkewed,
		Summary: "The clocks of controller first and of the database are about 1h0m0s apart. Synchronise both.",
	}}
	for _, step := range []struct {
		ahead time.Duration
		want  []domain.ControllerTrouble
	}{{time.Hour, apart}, {20 * time.Second, nil}, {-time.Hour, apart}, {0, nil}} {
		_, err := r.pool.Exec(t.Context(), `UPDATE skew SET ahead = $1`, step.ahead)
		require.NoError(t, err)
		member.Announce()
		eventually(t, func(c *assert.CollectT) { assert.Equal(c, step.want, watched.checkSkew(t.Context())) })
	}
}
