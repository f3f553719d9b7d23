package backup

import (
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/zip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/database"
	"spawner/internal/datadir"
	"spawner/internal/durable"
	"spawner/internal/testkit/pgtest"
	"spawner/migrations"
	"spawner/projections/stage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var quiet = slog.New(slog.DiscardHandler)

// site is a database and a data directory.
type site struct {
	t    *testing.T
	pool *pgxpool.Pool
	dir  datadir.Dir
}

func newSite(t *testing.T) site { return newSiteAt(t, migrations.Latest()) }

// newSiteAt is as an older release left it, or empty at version zero.
func newSiteAt(t *testing.T, schema int64) site {
	pool, err := database.Connect(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	if schema > 0 {
		require.NoError(t, migrations.ApplyUpTo(t.Context(), pool, schema))
	}
	return site{t, pool, datadir.Dir(t.TempDir())}
}

func (s site) withHistory() site {
	network := stage.New(s.t, s.pool, "default", 1)
	network.AddHost("host-a", 5)
	network.Configure(stage.Hub("lobby", 2))
	network.Follower()
	return s
}

// stageInFirstSchema lends that schema the column which a claim now writes.
func (s site) stageInFirstSchema(network domain.NetworkID) *stage.Stage {
	s.column(`ALTER TABLE log_heads ADD claimed_in text`)
	defer s.column(`ALTER TABLE log_heads DROP claimed_in`)
	return stage.New(s.t, s.pool, network, 1)
}

func (s site) backUp() *File {
	path := filepath.Join(s.t.TempDir(), "backup.zip")
	require.NoError(s.t, durable.WriteFile(path, func(w io.Writer) error { return Write(s.t.Context(), w, s.pool, s.dir, quiet) }))
	file, err := Open(path)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, file.Close()) })
	return file
}

func (s site) column(query string) []string {
	rows, _ := s.pool.Query(s.t.Context(), query)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(s.t, err)
	return values
}

const (
	allTables = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1`
	allEvents = `SELECT events::text FROM events ORDER BY position`
)

func TestEveryTableIsBackedUpButThoseOfRunningControllers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	assert.ElementsMatch(t, s.column(allTables), slices.Concat(s.backUp().Manifest.Tables, transient, []string{migrations.VersionTable}))
}

func (s site) schema() int64 {
	version, err := migrations.Stored(s.t.Context(), s.pool)
	require.NoError(s.t, err)
	return version
}

// replaceWith checks on the way that planning changes nothing.
func (s site) replaceWith(file *File) (replaced string) {
	schema, tables := s.schema(), s.column(allTables)
	plan, err := file.Plan(s.t.Context(), s.pool, s.dir, quiet)
	require.NoError(s.t, err)
	require.Equal(s.t, schema, s.schema())
	require.Equal(s.t, tables, s.column(allTables))
	replaced, err = file.Replace(s.t.Context(), s.pool, s.dir, plan, quiet)
	require.NoError(s.t, err)
	require.Equal(s.t, migrations.Latest(), s.schema())
	return replaced
}

func TestEverySchemaIsBackedUpAsItIsAndMigratedByARestore(t *testing.T) {
	t.Parallel()
	source, target := newSiteAt(t, 1), newSiteAt(t, 0)
	network := source.stageInFirstSchema("default")
	network.AddHost("host-a", 5)
	network.Configure(stage.Hub("lobby", 2))
	network.Commit()
	target.column(`CREATE TABLE shop AS SELECT 'sword' AS item`)
	for _, script := range migrations.Scripts() {
		require.NoError(t, migrations.ApplyUpTo(t.Context(), source.pool, script.Version))
		file := source.backUp()
		assert.Equal(t, script.Version, source.schema())
		assert.Equal(t, script.Version, file.Manifest.Schema)
		assert.Len(t, serversOf(file.Manifest.Networks), 2)

		target.replaceWith(file)
		assert.Equal(t, source.column(allEvents), target.column(allEvents))
		assert.ElementsMatch(t, append(migrations.Tables(migrations.Latest()), migrations.VersionTable, "shop"), target.column(allTables))
	}
}

func TestWhatARestoreReplacesIsKeptInItsOwnSchema(t *testing.T) {
	t.Parallel()
	source, target := newSite(t).withHistory(), newSiteAt(t, 1)
	target.stageInFirstSchema("older")
	replaced, err := Open(target.replaceWith(source.backUp()))
	require.NoError(t, err)
	defer replaced.Close()
	assert.EqualValues(t, 1, replaced.Manifest.Schema)
	assert.Equal(t, source.column(allEvents), target.column(allEvents))
}

func TestARestoreThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	file, target := newSite(t).backUp(), newSite(t).withHistory()
	before := target.column(allEvents)
	conn, err := target.pool.Acquire(t.Context())
	require.NoError(t, err)
	defer conn.Release()
	_, err = conn.Exec(t.Context(), `INSERT INTO controllers VALUES ('a', 'c1', '', 7, now(), '{}'); SELECT pg_advisory_lock(7)`)
	require.NoError(t, err)
	assert.ErrorContains(t, file.restore(t.Context(), target.pool, target.dir), "in use by c1")

	_, err = conn.Exec(t.Context(), `SELECT pg_advisory_unlock_all()`)
	require.NoError(t, err)
	file.Manifest.Tables = append(file.Manifest.Tables, "absent")
	assert.ErrorContains(t, file.restore(t.Context(), target.pool, target.dir), "nothing was restored")
	assert.Equal(t, before, target.column(allEvents))
}

func TestABackupOfANewerReleaseIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "backup.zip")
	file, err := os.Create(path)
	require.NoError(t, err)
	archive := zip.NewWriter(file)
	require.NoError(t, writeJSON(archive, manifestEntry, Manifest{Version: "v9.0.0", Schema: 9999}))
	require.NoError(t, writeJSON(archive, credentialsEntry, credentials{}))
	require.NoError(t, archive.Close())
	require.NoError(t, file.Close())
	_, err = Open(path)
	assert.ErrorContains(t, err, "was made by Spawner v9.0.0, whose schema this one does not know")
}

func TestASchemaThatANewerControllerMigratedIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	file := s.backUp()
	s.column(`INSERT INTO ` + migrations.VersionTable + ` (version_id, is_applied) VALUES (9999, true)`)
	_, planning := file.Plan(t.Context(), s.pool, s.dir, quiet)
	for _, err := range []error{
		planning, file.restore(t.Context(), s.pool, s.dir),
		Write(t.Context(), io.Discard, s.pool, s.dir, quiet), migrations.Apply(t.Context(), s.pool),
	} {
		assert.ErrorContains(t, err, "of a newer Spawner: it has schema version 9999")
	}
}
