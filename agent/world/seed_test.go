package world

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/layers"
)

// tree maps paths to their content, or to "-> target" for a link.
type tree map[string]string

func (files tree) writeTo(t testing.TB, dir string) string {
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			require.NoError(t, os.Symlink(target, path))
		} else {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return dir
}

func treeOf(t testing.TB, dir string) tree {
	files := tree{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == ledgerFile {
			return err
		}
		name := strings.TrimPrefix(path, dir+"/")
		if entry.Type() == fs.ModeSymlink {
			target, err := os.Readlink(path)
			files[name] = "-> " + target
			return err
		}
		content, err := os.ReadFile(path)
		files[name] = string(content)
		return err
	}))
	return files
}

type workshop struct {
	Home
	t     *testing.T
	store *layers.Store
}

func newWorkshop(t *testing.T) workshop {
	store, err := layers.Open(t.TempDir())
	require.NoError(t, err)
	return workshop{Home(filepath.Join(t.TempDir(), "survival")), t, store}
}

func (w workshop) template(files tree) domain.Layer {
	dir := files.writeTo(w.t, w.t.TempDir())
	manifest, err := layers.Scan(dir)
	require.NoError(w.t, err)
	require.NoError(w.t, layers.Send(w.t.Context(), w.store, dir, manifest, func(layers.Entry) {}))
	return domain.Layer{ID: "layer", Checksum: manifest.Checksum()}
}

func (w workshop) download(name, content string) domain.Layer {
	layer := w.template(tree{name: content})
	layer.Downloaded = true
	return layer
}

func (w workshop) seed(stack ...domain.Layer) tree {
	w.seeded(stack...)
	return treeOf(w.t, w.Data())
}

func (w workshop) seeded(stack ...domain.Layer) *Seeded {
	seeded, err := w.Seed(w.t.Context(), w.store, domain.Variant{Layers: stack}, w.t.TempDir())
	require.NoError(w.t, err)
	return seeded
}

// follow seeds the world from one layer, and checks that a comparison beforehand names the same files as left.
func (w workshop) follow(files tree) map[string]domain.LeftReason {
	layer := w.template(files)
	manifest, err := w.store.Manifest(layer.Checksum)
	require.NoError(w.t, err)
	foretold, _ := w.Compare(layers.Outline(manifest)) // It fails before the world exists.
	left, reasons := w.seeded(layer).Left, map[string]domain.LeftReason{}
	assert.ElementsMatch(w.t, left, foretold)
	for _, file := range left {
		reasons[file.Path] = file.Reason
	}
	return reasons
}

func TestFilesFollowTheTemplateUnlessTheServerHasChangedThem(t *testing.T) {
	w := newWorkshop(t)
	w.follow(tree{
		"follows": "1", "changed": "1", "own settings": "1", "dropped": "1", "dropped and changed": "1", "becomes a directory": "1",
		"plugins/Ranks-1.0.jar": "1", "plugins/Homes-1.0.jar": "1",
	})
	own := tree{
		"changed": "mine", "own settings": "mine", "dropped and changed": "mine", "unknown": "mine", "equal": "2",
		"plugins/Homes-1.0.jar": "mine", "plugins/shop.jar": "mine",
	}
	own.writeTo(t, w.Data())
	second := tree{
		"follows": "2", "changed": "2", "own settings": "1", "unknown": "2", "equal": "2", "becomes a directory/file": "2",
		"plugins/Ranks-1.1.jar": "2", "plugins/Homes-1.1.jar": "2", "plugins/Shop-v2.jar": "2", "plugins/ShopGUI-2.jar": "2",
	}
	assert.Equal(t, map[string]domain.LeftReason{
		"changed": domain.LeftChanged, "dropped and changed": domain.LeftDropped, "unknown": domain.LeftUnknown,
		"plugins/Homes-1.0.jar": domain.LeftDropped, "plugins/Homes-1.1.jar": domain.LeftOtherVersion,
		"plugins/Shop-v2.jar": domain.LeftOtherVersion,
	}, w.follow(second))
	maps.Copy(own, tree{"follows": "2", "becomes a directory/file": "2", "plugins/Ranks-1.1.jar": "2", "plugins/ShopGUI-2.jar": "2"})
	assert.Equal(t, own, treeOf(t, w.Data()))

	require.NoError(t, os.Remove(filepath.Join(w.Data(), "changed")))
	second["equal"] = "3"
	assert.NotContains(t, w.follow(second), "changed")
	assert.Subset(t, treeOf(t, w.Data()), tree{"changed": "2", "equal": "3"})
}

func TestSpawnersOwnEditsAreNoChange(t *testing.T) {
	w := newWorkshop(t)
	first := w.template(tree{"a.yml": "1", "b.yml": "1"})
	w.seed(first)
	tree{"b.yml": "mine"}.writeTo(t, w.Data())
	seeded := w.seeded(first)
	require.NoError(t, os.Rename(tree{"a.yml": "1, configured"}.writeTo(t, t.TempDir())+"/a.yml", w.Data()+"/a.yml"))
	tree{"b.yml": "mine, configured"}.writeTo(t, w.Data())
	require.NoError(t, seeded.ClaimEdits())
	assert.Equal(t, tree{"a.yml": "2", "b.yml": "mine, configured"}, w.seed(w.template(tree{"a.yml": "2", "b.yml": "2"})))
}

func TestTerrainIsNeverMixed(t *testing.T) {
	template := tree{
		"world/level.dat": "t", "world/region/r.5.5.mca": "t", "world/datapacks/a.zip": "1", "world_nether/DIM-1/region/r.0.0.mca": "t",
	}
	imported := newWorkshop(t)
	tree{"world/level.dat": "mine", "world/region/r.0.0.mca": "mine"}.writeTo(t, imported.Data())
	assert.Equal(t, map[string]domain.LeftReason{"world": domain.LeftTerrain, "world_nether": domain.LeftTerrain}, imported.follow(template))
	assert.Equal(t, tree{"world/level.dat": "mine", "world/region/r.0.0.mca": "mine", "world/datapacks/a.zip": "1"},
		treeOf(t, imported.Data()))

	w := newWorkshop(t)
	w.follow(template)
	require.NoError(t, os.RemoveAll(filepath.Join(w.Data(), "world_nether")))
	assert.Empty(t, w.follow(template))
	assert.Equal(t, template, treeOf(t, w.Data()), "a dimension that is reset comes back whole")

	left := w.follow(tree{"world/level.dat": "new", "world/region/r.6.6.mca": "new", "world/datapacks/a.zip": "2"})
	assert.Equal(t, map[string]domain.LeftReason{"world": domain.LeftTerrain}, left)
	template["world/datapacks/a.zip"] = "2"
	assert.Equal(t, template, treeOf(t, w.Data()))
}

func TestALevelThatCameAloneTakesTheNameThatTheServerLoads(t *testing.T) {
	w := newWorkshop(t)
	tree{"My World/level.dat": "mine", "My World_nether/level.dat": "mine"}.writeTo(t, w.Data())
	const properties = "#level-name=no\r\nlevel-name=smp\r\n"
	assert.Equal(t, tree{"smp/level.dat": "mine", "smp_nether/level.dat": "mine", "server.properties": properties},
		w.seed(w.template(tree{"server.properties": properties, "smp/level.dat": "t"})))
}

func TestTheDownloadsThatAnEarlierReleaseListedStillFollow(t *testing.T) {
	w := newWorkshop(t)
	listed := fmt.Sprintf(`{"plugins/a-1.jar": "%x"}`, sha256.Sum256([]byte("1")))
	tree{downloadsFile: listed, "plugins/a-1.jar": "1"}.writeTo(t, w.Data())
	assert.Equal(t, tree{"plugins/a-2.jar": "2"}, w.seed(w.download("plugins/a-2.jar", "2")))
}

func TestATemplateReplacesNothingOfTheWorldsOwnAndFollowsNoLinkOutOfIt(t *testing.T) {
	w := newWorkshop(t)
	assert.Equal(t, tree{"a.yml": "over", "config/b.yml": "1"},
		w.seed(w.template(tree{"a.yml": "under", "config/b.yml": "1"}), w.template(tree{"a.yml": "over"})))

	outside := t.TempDir()
	own := tree{
		"empty": "", "file": "mine", "dir/kept": "mine",
		"away": "-> " + outside, "up": "-> ..", "dangling": "-> nowhere", "inner": "-> config",
	}
	own.writeTo(t, w.Data())
	found := w.seed(w.template(tree{
		"a.yml": "2", "config/b.yml": "2", "config/c.yml": "2", "empty": "2", "file/x": "2", "dir": "2",
		"away/x": "2", "up/x": "2", "dangling/x": "2", "inner/d.yml": "2",
	}))
	own["a.yml"], own["config/b.yml"], own["config/c.yml"], own["config/d.yml"] = "2", "2", "2", "2"
	assert.Equal(t, own, found)
	assert.Empty(t, treeOf(t, outside))
	assert.NoFileExists(t, w.join("x"))
}

func TestDownloadsFollowTheConfigurationAndTakeNothingElseWithThem(t *testing.T) {
	w := newWorkshop(t)
	w.seed(w.download("server.jar", "1.20"),
		w.download("plugins/a-1.jar", "a1"), w.download("plugins/b.jar", "b1"), w.download("plugins/c.jar", "c1"))
	tree{"plugins/a/config.yml": "mine", "plugins/own.jar": "mine", "plugins/c.jar": "patched", "plugins/d.jar": "mine"}.writeTo(t, w.Data())

	stack := []domain.Layer{w.download("server.jar", "1.21"), w.download("plugins/a-2.jar", "a2"), w.download("plugins/d.jar", "d1")}
	want := tree{
		"server.jar": "1.21", "plugins/a-2.jar": "a2", "plugins/a/config.yml": "mine", "plugins/own.jar": "mine",
		"plugins/c.jar": "patched", "plugins/d.jar": "d1", "plugins/d.jar.3fd30542.replaced": "mine",
	}
	assert.Equal(t, want, w.seed(stack...))
	assert.Equal(t, want, w.seed(stack...), "once more")

	want["server.jar"] = "the template's"
	assert.Equal(t, want, w.seed(append(stack, w.template(tree{"server.jar": "the template's"}))...))
}

// interrupted leaves every file half written, as a full disk or a kill would.
type interrupted struct{ *layers.Store }

func (i interrupted) LayOutSome(ctx context.Context, stack []domain.Layer, selection layers.Selection, dir string) error {
	err := i.Store.LayOutSome(ctx, stack, selection, dir)
	return errors.Join(err, errors.New("interrupted"), filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.Truncate(path, 2)
	}))
}

func TestAnInterruptedLayoutLeavesNothingThatWouldBeKept(t *testing.T) {
	w := newWorkshop(t)
	w.seed(w.download("old.jar", "first"))
	stack := []domain.Layer{w.template(tree{"world/level.dat": "whole"}), w.download("new.jar", "second")}
	_, err := w.Seed(t.Context(), interrupted{w.store}, domain.Variant{Layers: stack}, t.TempDir())
	require.ErrorContains(t, err, "interrupted")
	assert.Equal(t, tree{"old.jar": "first"}, treeOf(t, w.Data()))
	assert.Equal(t, tree{"world/level.dat": "whole", "new.jar": "second"}, w.seed(stack...))
}
