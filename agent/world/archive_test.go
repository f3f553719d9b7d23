package world

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func unwatched(int64) {}

func backUp(t *testing.T, dir string) (archive []byte, skipped []string) {
	snapshot := t.TempDir()
	skipped, err := Snapshot(t.Context(), dir, snapshot, nil, unwatched)
	require.NoError(t, err)
	var packed bytes.Buffer
	require.NoError(t, Pack(t.Context(), snapshot, "survival", &packed, unwatched))
	return packed.Bytes(), skipped
}

func unpack(t *testing.T, archive []byte, unsealed bool) (string, error) {
	dir := filepath.Join(t.TempDir(), "unpacked")
	require.NoError(t, os.Mkdir(dir, 0o755))
	options := UnpackOptions{Unsealed: unsealed, Group: "survival", Room: func(int64) error { return nil }, Progress: unwatched}
	return dir, Unpack(t.Context(), bytes.NewReader(archive), dir, options)
}

func compress(t *testing.T, content []byte) []byte {
	var archive bytes.Buffer
	w := gzip.NewWriter(&archive)
	_, err := w.Write(content)
	require.NoError(t, errors.Join(err, w.Close()))
	return archive.Bytes()
}

func tarOf(t *testing.T, entries ...tar.Header) []byte {
	var content bytes.Buffer
	w := tar.NewWriter(&content)
	for _, entry := range entries {
		require.NoError(t, w.WriteHeader(&entry))
	}
	require.NoError(t, w.Close())
	return content.Bytes()
}

func TestAWorldSurvivesItsArchive(t *testing.T) {
	files := tree{
		"world/level.dat": "level", "world/region/r.0.0.mca": strings.Repeat("chunk", copyStep/4), "empty": "", "start.sh": "#!/bin/sh",
		"plugins/" + strings.Repeat("long ", 40) + "/größe\n.yml": "named", "latin-\xe9/x": "not UTF-8", "plugins/level": "-> ../world/level.dat",
	}
	dir := files.writeTo(t, t.TempDir())
	tree{"absolute": "-> /dev/null", "plugins/up": "-> ../../nowhere", sealFile: "from unpacking by hand"}.writeTo(t, dir)
	written := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	script := filepath.Join(dir, "start.sh")
	require.NoError(t, errors.Join(
		syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600), os.Mkdir(filepath.Join(dir, "logs"), 0o755),
		os.Chmod(script, os.ModeSetuid|0o755), os.Chtimes(script, written, written),
	))

	archive, skipped := backUp(t, dir)
	assert.ElementsMatch(t, []string{"absolute", "plugins/up", "pipe"}, skipped)
	restored, err := unpack(t, archive, false)
	require.NoError(t, err)
	assert.True(t, assert.ObjectsAreEqual(files, treeOf(t, restored)), "the files differ")
	assert.DirExists(t, filepath.Join(restored, "logs"))
	info, err := os.Stat(filepath.Join(restored, "start.sh"))
	require.NoError(t, err)
	assert.EqualValues(t, 0o700, info.Mode()&^0o077)
	assert.Equal(t, written, info.ModTime().UTC())
}

func TestNoDamagedArchiveYieldsAnotherWorld(t *testing.T) {
	files := tree{"level.dat": "the level", "region/r.mca": "its chunks"}
	archive, _ := backUp(t, files.writeTo(t, t.TempDir()))
	for at := range archive {
		_, err := unpack(t, archive[:at], true)
		require.Error(t, err, "cut to %d bytes", at)
		flipped := slices.Clone(archive)
		flipped[at] ^= 0x10
		if dir, err := unpack(t, flipped, true); err == nil { // gzip's header has bytes that mean nothing
			require.Equal(t, files, treeOf(t, dir), "byte %d", at)
		}
	}

	content, err := gzip.NewReader(bytes.NewReader(archive))
	require.NoError(t, err)
	plain, err := io.ReadAll(content)
	require.NoError(t, err)
	_, err = unpack(t, compress(t, bytes.Replace(plain, []byte("its chunks"), []byte("our chunks"), 1)), true)
	assert.ErrorContains(t, err, "does not match its seal")
	const endMarker = 1024
	_, err = unpack(t, compress(t, slices.Concat(plain[:len(plain)-endMarker], tarOf(t, tar.Header{Name: "ops.json"}))), true)
	assert.ErrorContains(t, err, "follows its seal")
}

func TestAnArchiveOfAnotherMakeNeedsConsent(t *testing.T) {
	archive := compress(t, tarOf(t,
		tar.Header{Name: "/tmp/GlobalHead.1", Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "by GNU tar"}},
		tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "./world/level.dat"},
	))
	_, err := unpack(t, archive, false)
	assert.ErrorIs(t, err, ErrUnsealed)
	dir, err := unpack(t, archive, true)
	require.NoError(t, err)
	assert.Equal(t, tree{"world/level.dat": ""}, treeOf(t, dir))
}

func TestNothingInAnArchiveLeavesTheWorld(t *testing.T) {
	link := func(name, target string) tar.Header {
		return tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeSymlink}
	}
	for name, c := range map[string]struct {
		entries []tar.Header
		problem string
	}{
		"a path that climbs":         {[]tar.Header{{Name: "a/../../x"}}, "leads out"},
		"an absolute path":           {[]tar.Header{{Name: filepath.Join(t.TempDir(), "x")}}, "leads out"},
		"an absolute link":           {[]tar.Header{link("x", t.TempDir())}, "leads out"},
		"a link that climbs":         {[]tar.Header{link("a/x", "../..")}, "leads out"},
		"a link that climbs another": {[]tar.Header{link("here", "."), link("x", "here/..")}, "leads out"},
		"a link inside a link":       {[]tar.Header{link("here", "."), link("here/x", "..")}, "exists"},
		"a file inside a link":       {[]tar.Header{link("here", "."), {Name: "here/x"}}, "exists"},
		"a hard link":                {[]tar.Header{{Name: "x", Linkname: "../y", Typeflag: tar.TypeLink}}, "leads out"},
		"a device":                   {[]tar.Header{{Name: "x", Typeflag: tar.TypeChar}}, "holds only"},
		"a file twice":               {[]tar.Header{{Name: "ops.json"}}, "exists"},
	} {
		dir, err := unpack(t, compress(t, tarOf(t, append(c.entries, tar.Header{Name: "ops.json"})...)), true)
		assert.ErrorContains(t, err, c.problem, name)
		beside, _ := os.ReadDir(filepath.Dir(dir))
		assert.Len(t, beside, 1, name)
	}
}

func TestASwapThatIsInterruptedAnywhereLeavesAWholeWorld(t *testing.T) {
	old, fresh := tree{"level.dat": "old"}, tree{"level.dat": "new"}
	for name, c := range map[string]struct {
		left map[string]tree
		want tree
		kept int
	}{
		"before it was decided":      {map[string]tree{dataDir: old}, old, 0},
		"once it was decided":        {map[string]tree{dataDir: old, incomingDir: fresh}, fresh, 1},
		"with the old world aside":   {map[string]tree{replacedDir + "/earlier": old, incomingDir: fresh}, fresh, 1},
		"on a host that had nothing": {map[string]tree{incomingDir: fresh}, fresh, 0},
	} {
		home := Home(t.TempDir())
		for dir, files := range c.left {
			files.writeTo(t, home.join(dir))
		}
		_, err := home.Recover()
		require.NoError(t, err, name)
		assert.Equal(t, c.want, treeOf(t, home.Data()), name)
		names, err := home.ReplacedNames()
		require.NoError(t, err)
		require.Len(t, names, c.kept, name)
		for _, kept := range names {
			assert.Equal(t, old, treeOf(t, home.join(replacedDir, kept)), name)
		}
	}
}

func TestEachRestoreKeepsTheWorldThatItReplaced(t *testing.T) {
	home := Home(filepath.Join(t.TempDir(), "survival"))
	var kept []tree
	for _, level := range []string{"1", "2", "3"} {
		name, err := home.Replace(tree{"level.dat": level}.writeTo(t, t.TempDir()))
		require.NoError(t, err)
		if dir, err := home.Replaced(name); err == nil {
			kept = append(kept, treeOf(t, dir))
		}
	}
	assert.Equal(t, []tree{{"level.dat": "1"}, {"level.dat": "2"}}, kept)
	assert.Equal(t, tree{"level.dat": "3"}, treeOf(t, home.Data()))
	_, err := home.Replaced("../data")
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestADatabaseThatNeverRestsIsCopiedAsOfOneMomentOrNotAtAll(t *testing.T) {
	dir, snapshot := tree{"homes.db": "", "homes.db-wal": "x"}.writeTo(t, t.TempDir()), t.TempDir()
	content, frozen := "x", false
	commit := func(int64) {
		if !frozen {
			_ = os.Remove(filepath.Join(dir, "journal-"+content))
			content += "x"
			tree{"homes.db": content, "homes.db-wal": content, "journal-" + content: ""}.writeTo(t, dir)
		}
	}
	_, err := Snapshot(t.Context(), dir, t.TempDir(), unfrozen, commit)
	require.ErrorContains(t, err, "kept changing")
	_, err = Snapshot(t.Context(), dir, snapshot, func(ctx context.Context, work func(context.Context) error) error {
		frozen = true
		return work(ctx)
	}, commit)
	require.NoError(t, err)
	assert.Equal(t, treeOf(t, dir), treeOf(t, snapshot))
}

func unfrozen(ctx context.Context, work func(context.Context) error) error { return work(ctx) }

func TestAFileThatChangesAndThenGoesLeavesNoTornCopy(t *testing.T) {
	dir, snapshot := tree{"homes.db": "x"}.writeTo(t, t.TempDir()), t.TempDir()
	skipped, err := Snapshot(t.Context(), dir, snapshot, unfrozen, func(int64) {
		tree{"homes.db": "longer"}.writeTo(t, dir)
		require.NoError(t, os.Remove(filepath.Join(dir, "homes.db")))
	})
	require.NoError(t, err)
	assert.Zero(t, skipped)
	assert.Empty(t, treeOf(t, snapshot))
}

func TestASmallArchiveCannotFillTheMemoryWithLinks(t *testing.T) {
	link := tar.Header{Name: "x", Linkname: strings.Repeat("x", 512<<10), Typeflag: tar.TypeSymlink}
	_, err := unpack(t, compress(t, tarOf(t, slices.Repeat([]tar.Header{link}, 32)...)), true)
	assert.ErrorContains(t, err, "links have more than 16 MiB of paths")
}

func TestASwapThatCannotKeepTheOldWorldFailsAndLeavesIt(t *testing.T) {
	files := tree{dataDir + "/level.dat": "old", incomingDir + "/level.dat": "new", replacedDir: "no directory"}
	home := Home(files.writeTo(t, t.TempDir()))
	_, err := home.Recover()
	assert.ErrorIs(t, err, syscall.ENOTDIR)
	assert.Equal(t, files, treeOf(t, string(home)))
}

func TestALinkToDataOutsideFailsTheSnapshotAndOneToTheWorldItselfIsKept(t *testing.T) {
	elsewhere := tree{"level.dat": "level"}.writeTo(t, t.TempDir())
	for _, target := range []string{elsewhere, filepath.Join(elsewhere, "level.dat")} {
		_, err := Snapshot(t.Context(), tree{"world": "-> " + target}.writeTo(t, t.TempDir()), t.TempDir(), nil, unwatched)
		assert.ErrorContains(t, err, `"world" is a link to`)
	}

	dir := t.TempDir()
	archive, skipped := backUp(t, tree{"maps/a/level.dat": "level", "plugins/map": "-> " + dir + "/maps/a"}.writeTo(t, dir))
	assert.Empty(t, skipped)
	restored, err := unpack(t, archive, false)
	require.NoError(t, err)
	assert.Equal(t, tree{"maps/a/level.dat": "level", "plugins/map": "-> ../maps/a"}, treeOf(t, restored))
}

func TestAPlayerWhoIsBeingSavedIsInTheSnapshot(t *testing.T) {
	dir, snapshot := tree{"playerdata/a.dat_old": "old"}.writeTo(t, t.TempDir()), t.TempDir()
	copied := 0
	_, err := Snapshot(t.Context(), dir, snapshot, unfrozen, func(int64) {
		// The first listing misses both files, and the second still misses the player.
		if copied++; copied <= 2 {
			tree{[]string{"playerdata/b.dat", "playerdata/a.dat"}[copied-1]: "new"}.writeTo(t, dir)
		}
	})
	require.NoError(t, err)
	assert.Equal(t, treeOf(t, dir), treeOf(t, snapshot))
	assert.Len(t, treeOf(t, snapshot), 3)
}

func TestHolesHardLinksAndModesSurviveAnArchive(t *testing.T) {
	const size = 8 << 20
	dir := tree{"private/key": "key", "map.db": "head"}.writeTo(t, t.TempDir())
	in := func(dir, name string) fs.FileInfo {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		return info
	}
	require.NoError(t, errors.Join(
		os.Chmod(filepath.Join(dir, "private"), 0o700), os.Truncate(filepath.Join(dir, "map.db"), size),
		os.Link(filepath.Join(dir, "private/key"), filepath.Join(dir, "key")),
	))
	archive, _ := backUp(t, dir)
	restored, err := unpack(t, archive, false)
	require.NoError(t, err)

	assert.True(t, assert.ObjectsAreEqual(treeOf(t, dir), treeOf(t, restored)), "the files differ")
	assert.EqualValues(t, 0o700, in(restored, "private").Mode().Perm())
	assert.True(t, os.SameFile(in(restored, "key"), in(restored, "private/key")))
	_, _, sparse := inodeOf(in(restored, "map.db"))
	assert.True(t, sparse)
}

func TestAnotherGroupsArchiveIsRefused(t *testing.T) {
	archive, _ := backUp(t, tree{"world/level.dat": "level"}.writeTo(t, t.TempDir()))
	assert.EqualValues(t, "survival", GroupOf(bytes.NewReader(archive)))
	err := Unpack(t.Context(), bytes.NewReader(archive), t.TempDir(), UnpackOptions{Group: "creative", Progress: unwatched})
	assert.EqualError(t, err, "the archive holds the world of survival, not of creative")
}

func TestAnImportIsUnwrapped(t *testing.T) {
	imported := func(names string, links ...tar.Header) (tree, error) {
		for name := range strings.FieldsSeq(names) {
			links = append(links, tar.Header{Name: name})
		}
		dir, err := unpack(t, compress(t, tarOf(t, links...)), true)
		return treeOf(t, dir), err
	}
	for packed, want := range map[string]string{
		"world/level.dat":                              "world/level.dat",
		"mine/world/level.dat mine/mine/x ._mine":      "world/level.dat mine/x",
		"srv/mc/server.properties srv/mc/a/level.dat":  "server.properties a/level.dat",
		"level.dat region/r.0.0.mca":                   "world/level.dat world/region/r.0.0.mca",
		"proxy/velocity.toml":                          "velocity.toml",
		"plugins/a.jar":                                "plugins/a.jar",
		"server.properties backups/monday/a/level.dat": "server.properties backups/monday/a/level.dat",
	} {
		found, err := imported(packed)
		require.NoError(t, err, packed)
		assert.ElementsMatch(t, strings.Fields(want), slices.Collect(maps.Keys(found)), packed)
	}
	_, err := imported("notes.txt mine/world/level.dat")
	assert.ErrorContains(t, err, `more than the server in "mine"`)

	link := tar.Header{Name: "mine/map", Linkname: "world", Typeflag: tar.TypeSymlink}
	found, err := imported("mine/world/level.dat", link)
	require.NoError(t, err)
	assert.Equal(t, tree{"map": "-> world", "world/level.dat": ""}, found)
	link.Linkname = "../beside"
	_, err = imported("mine/world/level.dat", link)
	assert.ErrorContains(t, err, "leads out")
}
