package installation

import (
	"bytes"
	"io"
	"io/fs"
	"math/rand/v2"
	"strconv"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/database"
	"spawner/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// withNetwork returns an installation that has the network "ours".
func withNetwork(t *testing.T) *Installation {
	ctx := t.Context()
	pool, err := database.Open(ctx, pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	i, err := Open(ctx, pool)
	require.NoError(t, err)
	_, err = i.CreateNetwork(ctx, "ours", "")
	require.NoError(t, err)
	return i
}

func TestTheArchiveKeepsContentOfAnySizeWholeAndToItsNetwork(t *testing.T) {
	ctx, i := t.Context(), withNetwork(t)
	archive := i.Archive("ours")

	for _, size := range []int{0, 1, partSize - 1, partSize, partSize + 1, 2 * partSize} {
		content, name := make([]byte, size), domain.Checksum(strconv.Itoa(size))
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		require.Error(t, archive.Write(ctx, name, io.MultiReader(bytes.NewReader(content), iotest.ErrReader(io.ErrUnexpectedEOF))))
		lacking, err := archive.Lacking(ctx, []domain.Checksum{name, name})
		require.NoError(t, err)
		require.Equal(t, []domain.Checksum{name}, lacking, "a write that is cut short leaves nothing")

		require.NoError(t, archive.Write(ctx, name, bytes.NewReader(content)))
		require.NoError(t, archive.Write(ctx, name, bytes.NewReader(content)))
		stored, err := io.ReadAll(archive.Open(ctx, name))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(content, stored), size)
		_, err = io.ReadAll(i.Archive("theirs").Open(ctx, name))
		assert.ErrorIs(t, err, fs.ErrNotExist)
	}
}
