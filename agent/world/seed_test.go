package world

import (
	"context"
	"errors"
	"io/fs"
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
		if err != nil || entry.IsDir() || entry.Name() == downloadsFile {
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
	require.NoError(w.t, w.Seed(w.t.Context(), w.store, stack, w.t.TempDir()))
	return treeOf(w.t, w.Data())
}

func TestATemplateAddsOnlyWhatAWorldLacks(t *testing.T) {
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
	own["a.yml"], own["config/b.yml"], own["config/c.yml"], own["config/d.yml"] = "over", "1", "2", "2"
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
	require.ErrorContains(t, w.Seed(t.Context(), interrupted{w.store}, stack, t.TempDir()), "interrupted")
	assert.Empty(t, treeOf(t, w.Data()))
	assert.Equal(t, tree{"world/level.dat": "whole", "new.jar": "second"}, w.seed(stack...))
}
