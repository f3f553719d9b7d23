package players

import (
	"flag"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/database"
	"spawner/internal/testkit/pgtest"
)

var nameCount = flag.Int("names", 1_000_000, "how many names the benchmark searches")

func TestMain(m *testing.M) { pgtest.Main(m) }

func newNames(t testing.TB) (ours, theirs Names) {
	pool, err := database.Open(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	_, err = pool.Exec(t.Context(), `INSERT INTO networks (id, secret_hash) VALUES ('ours', ''), ('theirs', '')`)
	require.NoError(t, err)
	return Names{pool, "ours"}, Names{pool, "theirs"}
}

func TestANameMeansWhoeverHadItLastUntilItIsForgotten(t *testing.T) {
	names, theirs := newNames(t)
	ctx, first, second := t.Context(), domain.PlayerID{1}, domain.PlayerID{2}
	find := func(text string) Known {
		known, err := names.Find(ctx, text)
		require.NoError(t, err, text)
		return known
	}
	for _, holder := range []domain.PlayerID{first, second, first} {
		require.NoError(t, names.Remember(ctx, holder, ".Ülf 100%"))
		assert.Equal(t, holder, find(".üLF 100%").ID)
	}
	assert.Equal(t, ".Ülf 100%", find(second.String()).Name)
	for _, unknown := range []string{"%", ".Ülf"} {
		_, err := names.Find(ctx, unknown)
		assert.ErrorContains(t, err, "no proxy has seen")
	}
	_, err := theirs.Find(ctx, ".Ülf 100%")
	assert.ErrorContains(t, err, "no proxy has seen")

	require.NoError(t, names.Forget(ctx, first))
	left, err := names.Of(ctx, []domain.PlayerID{first, second})
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.Equal(t, Known{ID: first}, find(first.String()))

	require.NoError(t, names.Remember(ctx, second, "Old"))
	require.NoError(t, names.Remember(ctx, second, "New"))
	_, err = names.Find(ctx, "Old")
	assert.ErrorContains(t, err, "no proxy has seen")

	require.NoError(t, names.Remember(ctx, first, "New"))
	require.NoError(t, names.Forget(ctx, second))
	assert.Equal(t, first, find("New").ID, "whoever has taken the name since keeps it")
}

func TestEarlierNamesAreKeptWithinABoundAndForgottenToo(t *testing.T) {
	names, _ := newNames(t)
	ctx, player, other := t.Context(), domain.PlayerID{1}, domain.PlayerID{2}
	ever := func(player domain.PlayerID, more ...string) []string {
		for _, name := range more {
			require.NoError(t, names.Remember(ctx, player, name))
		}
		all, err := names.Ever(ctx, player)
		require.NoError(t, err)
		return all
	}
	ever(other, "Ann", "Bob", "Dan")
	assert.Equal(t, []string{"ann", "cat"}, ever(player, "Ann", "Cat", "Ann", "ANN"))

	require.NoError(t, names.Forget(ctx, player))
	assert.Empty(t, ever(player))
	assert.Equal(t, []string{"dan", "bob"}, ever(other))

	for n := range 2 * earlierLimit {
		ever(other, "Name"+strconv.Itoa(n))
	}
	assert.Len(t, ever(other), 1+earlierLimit)
}

func BenchmarkFindAPlayerByName(b *testing.B) {
	names, _ := newNames(b)
	_, err := names.Pool.Exec(b.Context(), `INSERT INTO player_names (network, player, name, folded)
		SELECT 'ours', md5(n::text)::uuid, 'Player' || n, 'player' || n FROM generate_series(0, $1 - 1) n`, *nameCount)
	require.NoError(b, err)
	for b.Loop() {
		_, err := names.Find(b.Context(), "PLAYER"+strconv.Itoa(rand.IntN(*nameCount)))
		require.NoError(b, err)
	}
}
