package secrets_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/controller/installation"
	"spawner/controller/secrets"
	"spawner/domain"
	"spawner/internal/database"
	"spawner/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type values = map[domain.SecretName]string

var first, second = secrets.NewKey([]byte("first")), secrets.NewKey([]byte("second"))

// newStore has the networks "ours" and "theirs".
func newStore(t *testing.T) (*secrets.Store, *pgxpool.Pool) {
	t.Parallel()
	pool, err := database.Open(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	networks, err := installation.Open(t.Context(), pool)
	require.NoError(t, err)
	for _, id := range []domain.NetworkID{"ours", "theirs"} {
		_, err = networks.CreateNetwork(t.Context(), id, "")
		require.NoError(t, err)
	}
	return open(t, pool, first), pool
}

func open(t *testing.T, pool *pgxpool.Pool, keys ...secrets.Key) *secrets.Store {
	store, err := secrets.Open(t.Context(), pool, keys)
	require.NoError(t, err)
	return store
}

func reveal(t *testing.T, store *secrets.Store, network domain.NetworkID, names ...domain.SecretName) values {
	revealed, err := store.Reveal(t.Context(), network, names)
	assert.NoError(t, err)
	return revealed
}

func TestASecretBelongsToItsNameAndNetwork(t *testing.T) {
	store, pool := newStore(t)
	ctx := t.Context()
	require.NoError(t, store.Set(ctx, "ours", "DB", "old"))
	require.NoError(t, store.Set(ctx, "ours", "DB", "né\nw"))
	require.NoError(t, store.Set(ctx, "ours", "API", "unasked"))
	assert.Equal(t, values{"DB": "né\nw"}, reveal(t, store, "ours", "DB", "UNSET"))
	assert.Empty(t, reveal(t, store, "theirs", "DB"))
	require.ErrorIs(t, store.Delete(ctx, "theirs", "DB"), secrets.ErrNotSet)

	_, err := pool.Exec(ctx, `UPDATE secrets SET network = 'theirs' WHERE name = 'API'`)
	require.NoError(t, err)
	_, err = store.Reveal(ctx, "theirs", []domain.SecretName{"API"})
	require.ErrorContains(t, err, "secret API of network theirs is damaged")

	require.NoError(t, store.Delete(ctx, "ours", "DB"))
	assert.Empty(t, reveal(t, store, "ours", "DB"))
}

func TestLaunchesAtOnceShareOneForwardingSecret(t *testing.T) {
	store, _ := newStore(t)
	drawn := make([]string, 16)
	var launches sync.WaitGroup
	for n := range drawn {
		launches.Go(func() { drawn[n] = reveal(t, store, "ours", domain.ForwardingSecret)[domain.ForwardingSecret] })
	}
	launches.Wait()
	assert.Len(t, slices.Compact(drawn), 1)
	require.NoError(t, secrets.Check(domain.ForwardingSecret, drawn[0]))
	assert.NotEqual(t, drawn[0], reveal(t, store, "theirs", domain.ForwardingSecret)[domain.ForwardingSecret])
	assert.ErrorIs(t, store.Delete(t.Context(), "ours", domain.ForwardingSecret), secrets.ErrNeeded)
}

func TestANewKeyTakesOverAndTheOldOneThenOpensNothing(t *testing.T) {
	old, pool := newStore(t)
	require.NoError(t, old.Set(t.Context(), "ours", "DB", "value"))
	_, err := secrets.Open(t.Context(), pool, []secrets.Key{second})
	require.ErrorIs(t, err, secrets.ErrOtherKey)

	open(t, pool, second, first)
	assert.Equal(t, values{"DB": "value"}, reveal(t, open(t, pool, second), "ours", "DB"))
	_, err = old.Reveal(t.Context(), "ours", []domain.SecretName{"DB"})
	assert.ErrorIs(t, err, secrets.ErrOtherKey)
}

func TestValuesThatCouldNotReachAServerAreRefused(t *testing.T) {
	for _, value := range []string{"", "nul\x00", "caf\xe9", strings.Repeat("x", wire.SecretLimit+1)} {
		require.Error(t, secrets.Check("DB", value), "%.20q", value)
	}
	for _, value := range []string{"", "            ", "short", "twelve chars\nand more"} {
		require.Error(t, secrets.Check(domain.ForwardingSecret, value), "%q", value)
	}
	assert.ErrorContains(t, secrets.Check("../DB", "value"), "is not a secret's name")
}

func TestAKeyFileNeedsLongKeys(t *testing.T) {
	read := func(content string) ([]secrets.Key, error) {
		file := filepath.Join(t.TempDir(), "keys")
		require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
		return secrets.ReadKeys(file)
	}
	keys, err := read(strings.Repeat("a", 32) + "\r\n\r\n" + strings.Repeat("b", 64))
	require.NoError(t, err)
	assert.Len(t, keys, 2)
	_, err = read("hunter2\n")
	require.ErrorContains(t, err, "has a key of 7 characters")
	_, err = read("\n")
	assert.ErrorContains(t, err, "holds no key")
}
