package e2e

import (
	"encoding/json"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/cmd/spawner/bench"
	"spawner/domain"
	"spawner/internal/testkit/pgtest"
)

// smallBench has games of less than a second.
var smallBench = []string{
	"bench", "--hosts", "2", "--servers", "8", "--players", "40", "--rate", "8",
	"--teams", "2", "--team-size", "2", "--interval", "1s",
}

func TestBenchMeasuresAThrowawayInstallationAndLeavesNothing(t *testing.T) {
	t.Parallel()
	pgtest.Require(t)
	temp := t.TempDir()
	// Its controller must not take the settings of the user's own.
	args := append([]string{"TMPDIR=" + temp, "SPAWNER_DATABASE_URL=no database"}, smallBench...)
	var result bench.Result
	require.NoError(t, json.Unmarshal([]byte(run(t, append(args, "--duration", "6s", "--json")...)), &result))

	total := result.Total
	assert.Len(t, result.Samples, 6)
	for _, waits := range []bench.Percentiles{total.MatchToTransfer, total.Enqueue, total.Report, total.ProjectionLag} {
		assert.Positive(t, waits.P50)
		assert.IsNonDecreasing(t, []float64{waits.P50, waits.P90, waits.P99, waits.Max})
	}
	var started int64
	for _, sample := range result.Samples {
		started += sample.MatchToTransfer.Count
	}
	assert.Equal(t, started, total.MatchToTransfer.Count)
	for _, figure := range []float64{
		total.MatchesFinished, total.Controller.Events,
		total.Controller.MemoryMB, total.Controller.Goroutines, total.Controller.CPUPerRequest,
	} {
		assert.Positive(t, figure)
	}
	assertNothingIsLeft(t, temp)
}

func TestBenchDeletesItsNetworkAfterCtrlCAndFailsNoServer(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	db := startDatabase(t, newDatabaseDir(t))
	controller, conn := s.controller("--tls", "--database-url", db.URL()), db.connect()
	p := start(t, append(smallBench, "--duration", "1h", "--data-dir", s.data)...)
	networks := func() (listed []wire.Network) {
		require.NoError(t, json.Unmarshal([]byte(s.run("network", "list", "--json")), &listed))
		return listed
	}
	p.await(t, "STARTED/S")
	assert.Len(t, networks(), 2)
	// The eighth match needs a server that replaced another, and the eleventh players who have come back.
	eventually(t, func(c *assert.CollectT) {
		var finished int
		require.NoError(c, conn.QueryRow(t.Context(), `SELECT count(*) FROM sessions WHERE state = 'FINISHED'`).Scan(&finished))
		assert.Greater(c, finished, 11)
	})

	// The network takes its history with it, so the test keeps a copy.
	db.exec(`
		CREATE TABLE erased (type text, body bytea);
		CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO erased VALUES (old.type, old.body); RETURN old; END';
		CREATE TRIGGER keep AFTER DELETE ON events FOR EACH ROW EXECUTE FUNCTION keep()`)
	p.signal(syscall.SIGINT)
	require.EqualError(t, p.exit(t), "exit status 1")
	assert.Regexp(t, `Match to transfer +\d+ `, p.output.String())
	assert.Contains(t, p.output.String(), "spawner: interrupted\n")
	assert.Len(t, networks(), 1)
	var types []string
	require.NoError(t, conn.QueryRow(t.Context(), `SELECT array_agg(DISTINCT type) FROM erased`).Scan(&types))
	assert.Contains(t, types, string(new(domain.InstanceStopped).Type()))
	// A start that is under way at the end is called off, which is no fault of its server's.
	var failures []string
	require.NoError(t, conn.QueryRow(t.Context(), `
		SELECT array_agg(reason) FROM (SELECT convert_from(body, 'UTF8')::jsonb ->> 'reason' AS reason FROM erased WHERE type = $1) AS failed
		WHERE reason IS DISTINCT FROM $2`, new(domain.InstanceFailed).Type(), domain.CreateCancelled).Scan(&failures))
	assert.Empty(t, failures)
	assert.NotContains(t, controller.output.String(), "level=ERROR")
}

func TestBenchNamesTheFlagThatCannotWork(t *testing.T) {
	t.Parallel()
	for flag, complaint := range map[string]string{
		"--rate=NaN":       "--rate must be from 0.1 to 100000, not NaN",
		"--hosts=0":        "--hosts must be from 1 to 10000, not 0",
		"--players=15":     "--players must be at least 16",
		"--players=100000": "--servers must be at least 502",
		"--interval=0":     "--duration and --interval must be at least 1s",
		"--data-dir=none":  "no controller has run in none",
	} {
		_, err := tryRun("bench", flag)
		assert.ErrorContains(t, err, complaint)
	}
}
