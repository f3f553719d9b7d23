package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit/natstest"
	"spawner/migrations"
)

func TestCommandsThatOnlyReadLeaveAnOlderSchemaAsItIs(t *testing.T) {
	t.Parallel()
	db, data, file := startDatabase(t, newDatabaseDir(t)), newDataDir(t), filepath.Join(t.TempDir(), "before-upgrade.zip")
	pool, err := pgxpool.New(t.Context(), db.URL())
	require.NoError(t, err)
	defer pool.Close()
	on := func(args ...string) error {
		_, err := tryRun(append(args, "--database-url", db.URL(), "--data-dir", data)...)
		return err
	}
	assert.ErrorContains(t, on("backup", file, "--offline"), "holds no installation")

	require.NoError(t, migrations.ApplyUpTo(t.Context(), pool, 4))
	assert.NoError(t, on("backup", file, "--offline"))
	assert.NoError(t, on("restore", file, "--dry-run"))
	assert.ErrorContains(t, on("audit", "verify", "--offline"), "use the release that wrote it")
	schema, err := migrations.Stored(t.Context(), pool)
	require.NoError(t, err)
	assert.EqualValues(t, 4, schema)

	db.exec(`INSERT INTO ` + migrations.VersionTable + ` (version_id, is_applied) VALUES (9999, true)`)
	assert.ErrorContains(t, on("audit", "verify", "--offline"), "of a newer Spawner")
	assert.ErrorContains(t, on("controller", "--listen", newAddress()), "of a newer Spawner")
}

func TestAControllerBesideANewerOneDropsNoPartOfARequest(t *testing.T) {
	t.Parallel()
	i := newInstallation(newSite(t, waitingRoom("duel")), natstest.Options{Lone: true})
	i.addReplicas(1)
	put := func(c require.TestingT, body string) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut,
			i.replicas[0].url()+wire.Prefix+"/gate/maintenance", strings.NewReader(body))
		require.NoError(c, err)
		request.Header.Set("X-Network-ID", string(domain.DefaultNetwork))
		request.Header.Set("X-Network-Secret", sharedSecret)
		reply, err := http.DefaultClient.Do(request)
		require.NoError(c, err)
		require.NoError(c, reply.Body.Close())
		return reply.StatusCode
	}
	const known, newer = `{"on":true}`, `{"on":true,"until":"tomorrow"}`
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, http.StatusNoContent, put(c, newer)) })

	i.addReplicas(1)
	i.database.exec(`CREATE FUNCTION upgraded() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		IF NEW.document->>'name' = 'c2' THEN NEW.document = jsonb_set(NEW.document, '{format}', '1000000'); END IF;
		RETURN NEW; END $$;
		CREATE TRIGGER upgraded BEFORE UPDATE ON controllers FOR EACH ROW EXECUTE FUNCTION upgraded()`)
	eventually(t, func(c *assert.CollectT) {
		assert.Equal(c, http.StatusServiceUnavailable, put(c, newer))
		assert.Equal(c, http.StatusNoContent, put(c, known))
	})
}
