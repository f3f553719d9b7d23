//go:build unix

package restic_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/disk"
	"spawner/internal/restic"
	"spawner/internal/testkit/backuptest"
)

const password = "a random password"

// fixture is a world and its repository.
type fixture struct {
	*testing.T
	restic.Repository
	path, world string
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	f := fixture{T: t, path: t.TempDir(), world: t.TempDir()}
	f.Repository = restic.Repository{Store: restic.Dir{Path: f.path}, Key: restic.DeriveKey(password, "survival")}
	require.NoError(t, f.Create(t.Context(), password))
	backuptest.Write(t, f.world, "world/region/r.0.0.mca", backuptest.Noise(1, 3<<20))
	backuptest.Write(t, f.world, "world/region/r.0.1.mca", backuptest.Noise(2, 1<<20+7))
	backuptest.Write(t, f.world, "world/playerdata/a.dat", []byte("a"))
	return f
}

func (f fixture) save(options restic.SaveOptions) restic.Saved {
	f.Helper()
	options.Label = restic.WorldLabel("survival", "alpha", "1.21.8", false)
	saved, err := f.Save(f.Context(), f.world, options)
	require.NoError(f, err)
	return saved
}

// fetched describes what a snapshot restores to.
func (f fixture) fetched(snapshot restic.Snapshot) map[string]string {
	f.Helper()
	dir := f.TempDir()
	_, err := f.Fetch(f.Context(), snapshot, dir, restic.FetchOptions{})
	require.NoError(f, err)
	return backuptest.Describe(f, dir)
}

func (f fixture) restic(args ...string) string {
	return backuptest.Restic(f, f.path, password, args...)
}

func (f fixture) in(name string) string { return filepath.Join(f.world, name) }

func (f fixture) overwrite(name string, offset int64, content []byte) {
	file, err := os.OpenFile(name, os.O_WRONLY, 0)
	require.NoError(f, err)
	_, err = file.WriteAt(content, offset)
	require.NoError(f, errors.Join(err, file.Close()))
}

func (f fixture) addOddities() {
	for _, name := range []string{"empty", `q"uote\`, "line\nbreak", "latin-\xe9", "日本", "private/secret", "sparse"} {
		backuptest.Write(f, f.world, name, []byte(strings.TrimPrefix(name, "empty")))
	}
	require.NoError(f, errors.Join(
		os.Mkdir(f.in("hollow"), 0o750), os.Chmod(f.in("private"), 0o700), os.Chmod(f.in("日本"), 0o500), os.Truncate(f.in("sparse"), 8<<20),
		os.Symlink("world/region", f.in("link")), os.Symlink("latin-\xe9", f.in("odd-link")), os.Link(f.in("private/secret"), f.in("twin")),
	))
}

func TestResticRestoresWhatIsSavedFromThePasswordAlone(t *testing.T) {
	f := newFixture(t)
	f.addOddities()
	saved, want := f.save(restic.SaveOptions{}), backuptest.Describe(t, f.world)

	f.restic("check", "--read-data")
	theirs, ours := t.TempDir(), t.TempDir()
	f.restic("restore", string(saved.BackupID()), "--target", theirs)
	_, err := f.Fetch(t.Context(), saved.Snapshot, ours, restic.FetchOptions{})
	require.NoError(t, err)
	for _, dir := range []string{theirs, ours} {
		assert.Equal(t, want, backuptest.Describe(t, dir))
		first, _ := os.Stat(filepath.Join(dir, "twin"))
		second, _ := os.Stat(filepath.Join(dir, "private/secret"))
		assert.True(t, os.SameFile(first, second), "a hard link stays one")
	}
	sparse, _ := os.Stat(filepath.Join(ours, "sparse"))
	assert.Less(t, sparse.Sys().(*syscall.Stat_t).Blocks*512, int64(1<<20), "a hole stays one")
}

func TestResticAndThisPackageShareARepository(t *testing.T) {
	f := newFixture(t)
	f.addOddities()
	first := f.save(restic.SaveOptions{})
	backuptest.Write(t, f.world, "world/region/r.0.0.mca", backuptest.Noise(3, 9<<20))
	f.restic("backup", f.world)
	require.NoError(t, f.Forget(t.Context(), first.ID))
	require.NoError(t, f.Prune(t.Context(), nil))
	f.restic("check", "--read-data")
	f.restic("prune", "--max-unused", "0")

	snapshots, err := f.Snapshots(t.Context())
	require.NoError(t, err)
	require.Len(t, snapshots, 1)
	dir := t.TempDir()
	_, err = f.Fetch(t.Context(), snapshots[0], dir, restic.FetchOptions{})
	require.NoError(t, err)
	assert.Equal(t, backuptest.Describe(t, f.world), backuptest.Describe(t, filepath.Join(dir, f.world)))
	assert.Equal(t, backuptest.Describe(t, f.world), f.fetched(f.save(restic.SaveOptions{}).Snapshot))
}

func TestOnlyWhatDiffersIsReadStoredAndFetched(t *testing.T) {
	f := newFixture(t)
	dir := t.TempDir()
	earlier, err := f.Fetch(t.Context(), f.save(restic.SaveOptions{}).Snapshot, dir, restic.FetchOptions{})
	require.NoError(t, err)

	region := f.in("world/region/r.0.0.mca")
	before, _ := os.Stat(region)
	f.overwrite(region, 1<<20, []byte("a chunk"))
	require.NoError(t, errors.Join(os.Chtimes(region, time.Time{}, before.ModTime()), os.RemoveAll(f.in("world/playerdata"))))
	backuptest.Write(t, f.world, "world/playerdata", []byte("a file where a folder was"))
	var read int64
	saved := f.save(restic.SaveOptions{Progress: func(done, _ int64) { read = done }})
	assert.InDelta(t, 3<<20, read, 100, "a change shows even if the size and the time are put back")
	assert.Less(t, saved.Summary.Stored, int64(600<<10))

	f.overwrite(filepath.Join(dir, "world/region/r.0.1.mca"), 1<<20, []byte("spoilt"))
	backuptest.Write(t, dir, "stray/file", nil)
	fetched, err := f.Fetch(t.Context(), saved.Snapshot, dir, restic.FetchOptions{Earlier: earlier})
	require.NoError(t, err)
	assert.Less(t, fetched.Downloaded, int64(600<<10))
	assert.Equal(t, backuptest.Describe(t, f.world), backuptest.Describe(t, dir))
}

func TestOnePathIsFetchedAndTheRestLeftAlone(t *testing.T) {
	f := newFixture(t)
	saved, old := f.save(restic.SaveOptions{}), backuptest.Describe(t, f.world)
	backuptest.Write(t, f.world, "world/playerdata/a.dat", []byte("robbed"))
	backuptest.Write(t, f.world, "world/playerdata/b.dat", []byte("new"))
	want := backuptest.Describe(t, f.world)
	want["world/playerdata/a.dat"] = old["world/playerdata/a.dat"]

	_, err := f.Fetch(t.Context(), saved.Snapshot, f.world, restic.FetchOptions{Path: "./world/playerdata/a.dat"})
	require.NoError(t, err)
	for _, path := range []string{"world/playerdata/b.dat", "world/play", "../world", "/world", "world/playerdata/a.dat/x"} {
		_, err := f.Fetch(t.Context(), saved.Snapshot, f.world, restic.FetchOptions{Path: path})
		assert.ErrorIs(t, err, fs.ErrNotExist, path)
	}
	assert.Equal(t, want, backuptest.Describe(t, f.world))
}

func TestASnapshotIsOfTheTimeWhenTheWriterPauses(t *testing.T) {
	f := newFixture(t)
	var want map[string]string
	var read, readBefore int64
	saved := f.save(restic.SaveOptions{
		Progress: func(done, _ int64) { read = done },
		Still: func(work func() error) error {
			backuptest.Write(t, f.world, "world/level.dat", []byte("flushed"))
			require.NoError(t, os.Remove(f.in("world/region/r.0.1.mca")))
			want, readBefore = backuptest.Describe(t, f.world), read
			defer backuptest.Write(t, f.world, "world/level.dat", []byte("later"))
			return work()
		},
	})
	assert.Equal(t, want, f.fetched(saved.Snapshot))
	assert.EqualValues(t, len("flushed"), read-readBefore, "only what changed is read during the pause")

	_, err := f.Save(t.Context(), f.world, restic.SaveOptions{Still: func(work func() error) error { return errors.Join(work(), io.EOF) }})
	require.ErrorIs(t, err, io.EOF)
	snapshots, _ := f.Snapshots(t.Context())
	assert.Len(t, snapshots, 1, "a pause that did not hold leaves no snapshot")
}

func TestAWriteThatEndsLongAfterItStampedItsFileIsSaved(t *testing.T) {
	f := newFixture(t)
	file, err := os.OpenFile(f.in("world/playerdata/a.dat"), os.O_RDWR, 0)
	require.NoError(t, err)
	defer file.Close()
	page, err := syscall.Mmap(int(file.Fd()), 0, 1, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	require.NoError(t, err)
	defer func() { assert.NoError(t, syscall.Munmap(page)) }()
	page[0]++ // Only this first change to the page stamps the file.

	live := restic.SaveOptions{Stall: time.Hour, Still: func(work func() error) error {
		page[0]++
		return work()
	}}
	saved := f.save(live)
	assert.Equal(t, backuptest.Describe(t, f.world), f.fetched(saved.Snapshot), "it ended before the pause")
	for _, earlier := range []restic.SaveOptions{live, {Stall: time.Hour, Rough: true}} {
		page[0]++
		require.NoError(t, file.Chmod(0o600))
		f.save(earlier)
		page[0]++
		saved = f.save(restic.SaveOptions{})
		assert.Equal(t, backuptest.Describe(t, f.world), f.fetched(saved.Snapshot), "it ended after an earlier save")
	}
}

func TestAQuietWorldIsReadOnce(t *testing.T) {
	f := newFixture(t)
	var read int64
	live := restic.SaveOptions{
		Stall: 50 * time.Millisecond, Still: func(work func() error) error { return work() }, Progress: func(done, _ int64) { read = done },
	}
	time.Sleep(live.Stall)
	saved := f.save(live)
	assert.Equal(t, saved.Summary.Size, read)
	read = 0
	f.save(live)
	assert.Zero(t, read)
}

// live has a server write whenever a file is read, unless it is frozen.
func (f fixture) live(write func(), freeze error) restic.SaveOptions {
	var frozen atomic.Bool
	var writing sync.Mutex
	goOn := func() {
		writing.Lock()
		defer writing.Unlock()
		if !frozen.Load() {
			write()
		}
	}
	return restic.SaveOptions{
		Still:   func(work func() error) error { return work() },
		Scratch: func(int64) (*os.File, error) { goOn(); return os.CreateTemp(f.TempDir(), "") },
		Freeze: func(ctx context.Context, work func(context.Context) error) error {
			if freeze != nil {
				return freeze
			}
			frozen.Store(true)
			defer frozen.Store(false)
			return work(ctx)
		},
		Progress: func(done, _ int64) {
			if done > 0 {
				goOn()
			}
		},
	}
}

func TestADatabaseThatNeverRestsIsSavedAsOfOneMoment(t *testing.T) {
	f := newFixture(t)
	var commits int
	commit := func() {
		_ = os.Remove(f.in(fmt.Sprint("plugins/homes.db-journal", commits)))
		commits++
		for _, name := range []string{"homes.db", "homes.db-wal", fmt.Sprint("homes.db-journal", commits)} {
			backuptest.Write(t, f.world, "plugins/"+name, fmt.Append(nil, commits))
		}
	}
	commit()
	options := f.live(commit, nil)
	var want map[string]string
	freeze := options.Freeze
	options.Freeze = func(ctx context.Context, work func(context.Context) error) error {
		want = backuptest.Describe(t, f.world)
		return freeze(ctx, work)
	}
	saved := f.save(options)
	assert.False(t, saved.IsTorn())
	assert.Equal(t, want, f.fetched(saved.Snapshot))
	assert.NotEqual(t, want, backuptest.Describe(t, f.world), "the server went on while the copies were stored")
}

func TestAFileThatNeverRestsAndCannotBeFrozenMarksOrFailsTheSave(t *testing.T) {
	f := newFixture(t)
	var writes int64
	restless := f.live(func() {
		writes++
		f.overwrite(f.in("world/playerdata/a.dat"), writes, []byte("a"))
	}, errors.ErrUnsupported)
	_, err := f.Save(t.Context(), f.world, restic.SaveOptions{Progress: restless.Progress})
	assert.ErrorContains(t, err, "nothing should write to it")

	require.NoError(t, syscall.Mkfifo(f.in("pipe"), 0o600))
	saved := f.save(restless)
	assert.True(t, saved.IsTorn())
	assert.Equal(t, []string{"world/playerdata/a.dat"}, saved.Restless.Names)
	assert.Equal(t, []string{"pipe"}, saved.Skipped)

	restless.Vital = func(string) bool { return true }
	_, err = f.Save(t.Context(), f.world, restless)
	assert.ErrorContains(t, err, `"world/playerdata/a.dat" kept changing`)
}

// dying is a store whose user dies after some changes. Its locks still go, as they would expire.
type dying struct {
	restic.Store
	left *atomic.Int64
}

var errDied = errors.New("died")

func (d dying) lives(name string) bool {
	return strings.HasPrefix(name, "locks/") || d.left.Add(-1) >= 0
}

func (d dying) Put(ctx context.Context, name string, content []byte) error {
	if !d.lives(name) {
		return errDied
	}
	return d.Store.Put(ctx, name, content)
}

func (d dying) Remove(ctx context.Context, name string) error {
	if !d.lives(name) {
		return errDied
	}
	return d.Store.Remove(ctx, name)
}

func TestSavingAndPruningCanBeCutAtEveryStep(t *testing.T) {
	for steps, ended := int64(0), false; !ended; steps++ {
		f := fixture{T: t, path: t.TempDir(), world: t.TempDir()}
		f.Repository = restic.Repository{Store: restic.Dir{Path: f.path}, Key: restic.DeriveKey(password, "survival")}
		for n := range byte(3) {
			backuptest.Write(t, f.world, fmt.Sprint(n), backuptest.Noise(n, 20_000))
		}
		first := f.save(restic.SaveOptions{})
		backuptest.Write(t, f.world, "0", backuptest.Noise(9, 20_000))
		second, secondWorld := f.save(restic.SaveOptions{}), backuptest.Describe(t, f.world)
		backuptest.Write(t, f.world, "1", backuptest.Noise(10, 20_000))

		cut, left := f.Repository, new(atomic.Int64)
		cut.Store = dying{f.Store, left}
		left.Store(steps)
		_, err := cut.Save(t.Context(), f.world, restic.SaveOptions{})
		err = errors.Join(err, cut.Forget(t.Context(), first.ID), cut.Prune(t.Context(), nil))
		if ended = err == nil; !ended {
			require.ErrorIs(t, err, errDied)
		}

		snapshots, err := f.Snapshots(t.Context())
		require.NoError(t, err)
		incomplete, err := f.Incomplete(t.Context(), snapshots)
		require.NoError(t, err)
		require.Empty(t, incomplete, "after %d steps", steps)
		last := f.save(restic.SaveOptions{})
		require.NoError(t, errors.Join(f.Forget(t.Context(), first.ID), f.Prune(t.Context(), nil)))
		require.Equal(t, secondWorld, f.fetched(second.Snapshot), "after %d steps", steps)
		require.Equal(t, backuptest.Describe(t, f.world), f.fetched(last.Snapshot), "after %d steps", steps)
		size, _ := f.Size(t.Context())
		require.Less(t, size, int64(5*20_000), "four contents are in use, after %d steps", steps)
	}
}

func TestPruningGivesWayToASave(t *testing.T) {
	f := newFixture(t)
	saved := f.save(restic.SaveOptions{Still: func(work func() error) error {
		assert.ErrorIs(t, f.Prune(t.Context(), nil), restic.ErrBusy)
		return work()
	}})
	assert.NoError(t, f.Prune(t.Context(), nil))
	assert.Equal(t, backuptest.Describe(t, f.world), f.fetched(saved.Snapshot))
}

func TestDamageIsFoundAndTheNextSaveMendsIt(t *testing.T) {
	f := newFixture(t)
	saved := f.save(restic.SaveOptions{})
	packs, _ := f.Store.List(t.Context(), "data")
	largest := slices.MaxFunc(packs, func(a, b restic.File) int { return int(a.Size - b.Size) })
	f.overwrite(filepath.Join(f.path, largest.Name), 1<<20, []byte("rot"))
	_, err := f.Fetch(t.Context(), saved.Snapshot, t.TempDir(), restic.FetchOptions{})
	require.ErrorIs(t, err, restic.ErrDamaged)

	damaged, err := f.Verify(t.Context(), func(restic.ID, restic.File) bool { return true })
	require.NoError(t, err)
	require.Len(t, damaged, 1)
	require.NoError(t, f.Prune(t.Context(), damaged))
	require.ErrorIs(t, f.Check(t.Context(), saved.Snapshot, ""), restic.ErrDamaged)
	assert.Less(t, f.save(restic.SaveOptions{}).Summary.Stored, int64(1100<<10), "what was sound in the pack has stayed")
	assert.Equal(t, backuptest.Describe(t, f.world), f.fetched(saved.Snapshot))
	f.restic("check", "--read-data")
}

func TestNoDiskIsTakenBelowItsHeadroom(t *testing.T) {
	f := newFixture(t)
	saved := f.save(restic.SaveOptions{})
	f.Store = restic.Dir{Path: f.path, Headroom: 1 << 30 * domain.GiB}
	backuptest.Write(t, f.world, "new", []byte("new"))
	_, err := f.Save(t.Context(), f.world, restic.SaveOptions{})
	assert.ErrorIs(t, err, disk.ErrFull)
	_, err = f.Fetch(t.Context(), saved.Snapshot, t.TempDir(), restic.FetchOptions{Room: func(int64) error { return disk.ErrFull }})
	assert.ErrorIs(t, err, disk.ErrFull)

	require.NoError(t, errors.Join(f.Forget(t.Context(), saved.ID), f.Prune(t.Context(), nil)), "room can still be freed")
	size, _ := f.Size(t.Context())
	assert.Zero(t, size)
}

func TestAStreamThatHasShiftedIsNotStoredAgain(t *testing.T) {
	f := newFixture(t)
	content, label := backuptest.Noise(1, 6<<20), restic.Label{Name: "all.zip"}
	_, err := f.SaveStream(t.Context(), label, bytes.NewReader(content))
	require.NoError(t, err)
	content = append([]byte("more"), content...)
	second, err := f.SaveStream(t.Context(), label, bytes.NewReader(content))
	require.NoError(t, err)
	assert.Less(t, second.Summary.Stored, int64(1<<20))

	cutShort := iotest.ErrReader(fmt.Errorf("copy: %w", io.ErrUnexpectedEOF))
	_, err = f.SaveStream(t.Context(), label, io.MultiReader(strings.NewReader("a beginning"), cutShort))
	assert.Error(t, err)
	assert.Equal(t, sha256.Sum256(content), sha256.Sum256([]byte(f.restic("dump", "latest", "all.zip"))))
}

func TestAnAppendOnlyStoreLosesNothing(t *testing.T) {
	f := newFixture(t)
	f.Store = restic.AppendOnly(f.Store)
	saved := f.save(restic.SaveOptions{})
	assert.ErrorIs(t, f.Forget(t.Context(), saved.ID), fs.ErrInvalid)
	for _, name := range []string{"snapshots/" + saved.ID.String(), "config", "keys/" + saved.ID.String(), "data/../config", ""} {
		assert.ErrorIs(t, f.Store.Put(t.Context(), name, []byte("other")), fs.ErrInvalid, name)
	}
	_, err := f.Store.List(t.Context(), "..")
	assert.ErrorIs(t, err, fs.ErrInvalid)
	assert.Equal(t, backuptest.Describe(t, f.world), f.fetched(saved.Snapshot))

	f.Key = restic.DeriveKey(password, "creative")
	_, err = f.Snapshots(t.Context())
	assert.ErrorIs(t, err, restic.ErrDamaged, "another world's key opens nothing")
}
