package installation

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"spawner/domain"
	"spawner/internal/disk"
	"spawner/internal/layers"
)

// replica is one controller's library of the network "ours".
type replica struct {
	*layers.Library
	t            *testing.T
	installation *Installation
	store        *layers.Store
}

func newReplica(t *testing.T, i *Installation) replica {
	store, err := layers.Open(t.TempDir())
	require.NoError(t, err)
	return replica{layers.NewLibrary(store, i.Archive("ours")), t, i, store}
}

// upload adds a layer that has a file for each content.
func (r replica) upload(contents ...string) layers.Manifest {
	dir := r.t.TempDir()
	for _, content := range contents {
		require.NoError(r.t, os.WriteFile(filepath.Join(dir, content[:3]), []byte(content), 0o600))
	}
	manifest, err := layers.Scan(dir)
	require.NoError(r.t, err)
	require.NoError(r.t, layers.Send(r.t.Context(), r, dir, manifest, func(layers.Entry) {}))
	return manifest
}

func (r replica) age() {
	_, err := r.installation.pool.Exec(r.t.Context(), `UPDATE layer_parts SET wanted_at = now() - interval '2 hours'`)
	require.NoError(r.t, err)
}

func (r replica) collect(inUse ...domain.Checksum) error {
	return r.Collect(r.t.Context(), time.Hour, func() ([]domain.Checksum, error) { return inUse, nil })
}

func stackOf(manifest layers.Manifest) []domain.Layer {
	return []domain.Layer{{ID: "layer", Checksum: manifest.Checksum()}}
}

func TestCollectionSparesWhatIsInUseOrOnItsWay(t *testing.T) {
	ctx, i := t.Context(), withNetwork(t)
	owner, other := newReplica(t, i), newReplica(t, i)
	used, unused, reused := other.upload("shared", "used"), other.upload("shared", strings.Repeat("x", 2*partSize)), other.upload("again")
	other.age()
	fresh := other.upload("fresh")
	require.NoError(t, owner.Collect(ctx, time.Hour, func() ([]domain.Checksum, error) {
		return []domain.Checksum{used.Checksum()}, other.Check(ctx, stackOf(reused)) // an apply that comes just after the look
	}))
	require.NoError(t, other.Prune(ctx))

	for _, kept := range []layers.Manifest{used, reused, fresh} {
		_, err := other.store.Manifest(kept.Checksum())
		assert.NoError(t, err)
		assert.NoError(t, newReplica(t, i).LayOut(ctx, stackOf(kept), t.TempDir()))
	}
	assert.ErrorIs(t, other.Check(ctx, stackOf(unused)), fs.ErrNotExist)
	_, err := other.store.OpenBlob(unused[1].Hash)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	var parts int
	require.NoError(t, i.pool.QueryRow(ctx, `SELECT count(*) FROM layer_parts WHERE checksum = $1`, unused[1].Hash).Scan(&parts))
	assert.Zero(t, parts)
}

func TestAnUploadThatRacesWithCollectionArrivesWhole(t *testing.T) {
	ctx, i := t.Context(), withNetwork(t)
	owner, other := newReplica(t, i), newReplica(t, i)
	contents := []string{"one", "two", strings.Repeat("x", partSize+1)}
	for range 20 {
		other.age()
		var racing errgroup.Group
		racing.Go(func() error { return owner.collect() })
		racing.Go(func() error { return other.Prune(ctx) })
		manifest := other.upload(contents...)
		require.NoError(t, other.Check(ctx, stackOf(manifest)))
		require.NoError(t, racing.Wait())
		for _, file := range manifest {
			size, err := io.Copy(io.Discard, i.Archive("ours").Open(ctx, file.Hash))
			require.NoError(t, err)
			require.Equal(t, file.Size, size)
		}
	}
}

func TestALayerMustGiveItsFilesTheirStoredSizes(t *testing.T) {
	r := newReplica(t, withNetwork(t))
	manifest := r.upload("big"+strings.Repeat("x", 2*partSize), "small")
	for n := range manifest {
		wrong := slices.Clone(manifest)
		wrong[n].Size--
		_, err := r.AddManifest(t.Context(), wrong)
		require.ErrorIs(t, err, fs.ErrInvalid)
		assert.ErrorContains(t, err, wrong[n].Path)
	}
}

func TestAnUploadNeedsRoomForAllItsCopies(t *testing.T) {
	r := newReplica(t, withNetwork(t))
	free, err := disk.Free(t.TempDir())
	require.NoError(t, err)
	assert.NoError(t, r.CheckRoom(1<<20))
	assert.ErrorIs(t, r.CheckRoom(int64(free*2/3)), disk.ErrFull, "the store could take it, but not the database too")
}
