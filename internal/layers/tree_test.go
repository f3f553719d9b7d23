package layers_test

import (
	"io/fs"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/layers"
)

func TestATreeHoldsEachTemplateAsTheLayerThatItIs(t *testing.T) {
	dir := write(t, fstest.MapFS{
		"groups/a.yml": file("a"), "templates/a/b/c": file("c"), "templates/a/b.sh": {Mode: 0o755}, "templates/a-b/logs": {Mode: fs.ModeDir},
	})
	all := scan(t, dir)
	tree, err := layers.NewTree(all)
	require.NoError(t, err)
	assert.Equal(t, all, tree.Entries())
	layer := scan(t, filepath.Join(dir, "templates/a"))
	assert.Equal(t, layer, tree.Layer("templates/a"))
	assert.Equal(t, "templates/a", tree.DirectoryOf(layer.Checksum()))
	assert.Len(t, all.Within("templates/a"), 3)
	assert.Equal(t, hashOf(t, "c"), tree.File("templates/a/b/c").Hash)
	assert.Zero(t, tree.File("templates/a"))
}

func TestLitterIsNoContentAndIsLeftOutOfLayersThatHaveIt(t *testing.T) {
	files := fstest.MapFS{"plugins/a.jar": file("a"), "world/level.dat.bak": file("kept"), ".gitignore": file("kept")}
	clean := scan(t, write(t, files))
	require.Len(t, clean, 5)
	for _, litter := range []string{
		".git/HEAD", "plugins/.git", "plugins/._a.jar", "plugins/.DS_Store", "world/Thumbs.db", "__MACOSX/a", ".idea/a.xml",
		"plugins/.a.yml.swp", "plugins/a.yml~", "plugins/#a.yml#", "plugins/a.jar:Zone.Identifier", "variant.yml.bak",
	} {
		files[litter] = file("litter")
	}
	assert.Equal(t, clean, scan(t, write(t, files)))

	stored := layers.Manifest{{Path: ".git", Directory: true}, {Path: ".git/HEAD", Hash: domain.Checksum("head")}}
	merged, _ := layers.Merge([]layers.Content{{Manifest: append(stored, clean...)}})
	assert.Equal(t, clean, merged)
}

func TestABatchArrivesAsItWasSentUnlessAFileIsTooLarge(t *testing.T) {
	for size, fits := range map[int]bool{0: true, layers.SmallLimit: true, layers.SmallLimit + 1: false} {
		batch := layers.Batch{"one": make([]byte, size), "two": []byte("2")}
		encoded, err := batch.Encode()
		require.NoError(t, err)
		decoded, err := layers.DecodeBatch(encoded)
		if assert.Equal(t, fits, err == nil, size); fits {
			assert.Equal(t, batch, decoded)
		}
	}
}
