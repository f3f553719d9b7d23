package layers

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

// The files are sparse, and hashing them would outlast the test.
func TestALayerThatIsTooLargeIsRefusedUnread(t *testing.T) {
	dir := t.TempDir()
	for name, size := range map[string]domain.Bytes{
		"a": FileSizeLimit, "b": FileSizeLimit, "c": FileSizeLimit, "d": FileSizeLimit, "e": 1, "world.zip": 1 << 40,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		require.NoError(t, os.Truncate(filepath.Join(dir, name), int64(size)))
	}
	_, err := Scan(dir)
	assert.EqualError(t, err, "scan world.zip: has 1099511627776 bytes, and a layer's file can have at most 16G\n"+
		"the layer has 68719476737 bytes, and the limit is 64G")
}

// endless is a tree in which each directory holds two more.
type endless struct{ fstest.MapFS }

func (e endless) ReadDir(name string) ([]fs.DirEntry, error) {
	if strings.Count(name, "/") > 30 {
		return nil, nil
	}
	return e.MapFS.ReadDir(".")
}

func TestALayerWithTooManyFilesIsRefusedAtTheLimit(t *testing.T) {
	manifest, refusals := list(endless{fstest.MapFS{"a/file": {}, "b/file": {}}})
	assert.Empty(t, manifest)
	assert.Equal(t, []error{errTooManyEntries}, refusals)

	encoded := []byte(manifestHeader + strings.Repeat("   \x00", entryLimit+1))
	_, err := DecodeManifest(encoded, ChecksumOf(encoded))
	assert.ErrorIs(t, err, errTooManyEntries)
}

func TestTheLargestLayerFitsAManifest(t *testing.T) {
	widest := Manifest{{Size: int64(FileSizeLimit), Hash: ChecksumOf(nil)}}
	assert.LessOrEqual(t, entryLimit*(len(widest.Encode())-len(manifestHeader))+len(manifestHeader)+int(pathsLimit), ManifestLimit)
	assert.ErrorContains(t, Manifest{{Path: strings.Repeat("a", int(pathsLimit)+1)}}.check(), "paths have 41943041 bytes in all")
}

func BenchmarkScaleLayer(b *testing.B) {
	for _, count := range []int{2000, 20_000} {
		b.Run(strconv.Itoa(count)+"_files", func(b *testing.B) {
			dir := b.TempDir()
			for n := range count {
				require.NoError(b, os.WriteFile(filepath.Join(dir, strconv.Itoa(n)), []byte(strconv.Itoa(n)), 0o600))
			}
			for b.Loop() {
				manifest, err := Scan(dir)
				require.NoError(b, err)
				_, err = DecodeManifest(manifest.Encode(), manifest.Checksum())
				require.NoError(b, err)
			}
		})
	}
}
