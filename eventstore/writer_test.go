package eventstore

import (
	"log/slog"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/database"
	"spawner/internal/testkit"
	"spawner/internal/testkit/pgtest"
)

func TestOnlyTheFirstClaimAfterPgRestoreFindsTheLogRestored(t *testing.T) {
	t.Parallel()
	run := func(program string, arguments ...string) {
		output, err := exec.CommandContext(t.Context(), testkit.RequireProgram(t, program), arguments...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	url, dump := pgtest.URL(t), filepath.Join(t.TempDir(), "dump")
	pool, err := database.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	findsRestored := func() bool {
		pool.Reset()
		writer := NewLog(pool, "default", slog.New(slog.DiscardHandler)).NewWriter("next")
		_, err := writer.Claim(t.Context())
		require.NoError(t, err)
		return writer.FoundRestored()
	}
	first := newGrowingLog(t, pool, "default")
	assert.False(t, first.writer.FoundRestored())
	first.grow(t)
	run("pg_dump", "--format", "custom", "--file", dump, "--dbname", url)
	assert.False(t, findsRestored())

	run("pg_restore", "--clean", "--single-transaction", "--dbname", url, dump)
	assert.True(t, findsRestored())
	assert.False(t, findsRestored())
}
