package backups

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/controller/installation"
	"spawner/domain"
	"spawner/internal/database"
	"spawner/internal/disk"
	"spawner/internal/restic"
	"spawner/internal/testkit"
	"spawner/internal/testkit/backuptest"
	"spawner/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const recoveryKey = "the recovery key"

// fixture is the controllers of one installation, and a world.
type fixture struct {
	*testing.T
	pool   *pgxpool.Pool
	living []*Network
	world  string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	pool, err := database.Open(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	i, err := installation.Open(t.Context(), pool)
	require.NoError(t, err)
	_, err = i.CreateNetwork(t.Context(), "ours", "")
	require.NoError(t, err)
	f := &fixture{T: t, pool: pool, world: t.TempDir()}
	backuptest.Write(t, f.world, "region", backuptest.Noise(1, 100_000))
	return f
}

// directPeer calls another controller without HTTP, which the end-to-end tests add.
type directPeer struct{ *Service }

func (p directPeer) BackupPlaces(context.Context) ([]wire.BackupPlace, error) {
	return p.OwnPlaces(), nil
}

func (p directPeer) PlaceFiles(id wire.PlaceID) restic.Store {
	files, _ := p.OwnFiles(id)
	return files
}

func (p directPeer) OwnTrace(ctx context.Context, network domain.NetworkID, world domain.GroupID) (wire.WorldTrace, error) {
	return p.Service.OwnTrace(ctx, network, world), nil
}

// controller shares its machine with the host of its name.
func (f *fixture) controller(name, to string) *Network {
	target, err := ParseTarget(to, func(name string) string { return backuptest.Credentials[name] })
	require.NoError(f, err)
	var n *Network
	n = New(Config{
		Options: Options{To: target, Keep: Keep{Days: 2}, InstallationEvery: time.Hour},
		Pool:    f.pool, Installation: "ab12", RecoveryKey: recoveryKey, Controller: name, Logger: testkit.Logger(f),
		Disk: Disk{Dir: filepath.Join(f.TempDir(), "backups"), Machine: name, Host: func() domain.HostID { return "" }},
		Peers: func() (peers []Peer) {
			for _, other := range f.living {
				if other != n {
					peers = append(peers, directPeer{other.Service})
				}
			}
			return peers
		},
	}).Network("ours", "ours")
	f.living = append(f.living, n)
	return n
}

func (f *fixture) open(through *Network, host string, wanted wire.BackupRequest) (restic.Repository, error) {
	wanted.Machine = host
	access, err := through.Open(f.Context(), "survival", domain.HostID(host), wanted)
	if err != nil {
		return restic.Repository{}, err
	}
	files, err := through.HostFiles(f.Context(), "survival", access.Place)
	return restic.Repository{Store: files, Key: restic.Key(access.Key)}, err
}

func (f *fixture) save(through *Network, host string, age time.Duration) domain.BackupID {
	f.Helper()
	repository, err := f.open(through, host, wire.BackupRequest{})
	require.NoError(f, err)
	label := restic.WorldLabel("survival", domain.HostID(host), "1.21.8", false)
	label.Skew = -age
	saved, err := repository.Save(f.Context(), f.world, restic.SaveOptions{Label: label})
	require.NoError(f, err)
	return saved.BackupID()
}

func (f *fixture) list(through *Network) wire.BackupList {
	f.Helper()
	list, err := through.List(f.Context(), "survival", "alpha")
	require.NoError(f, err)
	return list
}

func (f *fixture) last(through *Network) wire.Backup {
	f.Helper()
	listed := f.list(through).Backups
	require.NotEmpty(f, listed)
	return listed[len(listed)-1]
}

func idle(domain.GroupID) bool { return false }

func TestWhetherABackupIsOnTheWorldsOwnMachineFollowsAMove(t *testing.T) {
	f := newFixture(t)
	alpha := f.controller("alpha", "")
	onOwnHostAfterMove := func(from, to string) bool {
		_, err := f.open(alpha, to, wire.BackupRequest{Backup: f.save(alpha, from, 0)})
		require.NoError(t, err)
		list, err := alpha.List(t.Context(), "survival", domain.HostID(to))
		require.NoError(t, err)
		return list.Backups[len(list.Backups)-1].OnOwnHost
	}
	assert.True(t, onOwnHostAfterMove("beta", "alpha"))
	assert.False(t, onOwnHostAfterMove("alpha", "beta"))
}

func TestABackupIsKeptOffItsOwnMachineWhereverThereIsAnother(t *testing.T) {
	f := newFixture(t)
	alpha := f.controller("alpha", "")
	first := f.save(alpha, "alpha", 0)
	assert.True(t, f.last(alpha).OnOwnHost)

	beta := f.controller("beta", "")
	second := f.save(alpha, "alpha", 0)
	assert.Contains(t, f.last(alpha).Place, "on controller beta")
	assert.False(t, f.last(alpha).OnOwnHost)
	for range 3 {
		f.save(alpha, "gamma", 0)
		assert.Contains(t, f.last(beta).Place, "on controller beta", "a world stays with its repository")
	}
	assert.NoError(t, beta.Check(t.Context(), "survival", first, "region"))
	assert.ErrorContains(t, beta.Check(t.Context(), "survival", first, "other"), `no file or folder "other"`)
	assert.ErrorContains(t, beta.Check(t.Context(), "creative", first, ""), "creative has no backup")

	f.living = f.living[:1]
	list := f.list(alpha)
	assert.Len(t, list.Backups, 1)
	require.Len(t, list.Unreachable, 1, "an older backup must not pass for the latest")
	assert.ErrorContains(t, alpha.Check(t.Context(), "survival", second, ""), "on controller beta is away")
	f.save(alpha, "gamma", 0)
	assert.Empty(t, f.list(alpha).Unreachable)
}

func TestAWorldIsTracedInEveryPlaceWhicheverInstallationSavedIt(t *testing.T) {
	for name, to := range map[string]func(*testing.T) string{
		"a controller's disk": func(*testing.T) string { return "" },
		"a directory":         func(t *testing.T) string { return t.TempDir() },
		"a bucket":            func(t *testing.T) string { return backuptest.Bucket(t) + "/mc" },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			alpha := f.controller("alpha", to(t))
			alpha.folder = "ours.123"
			f.save(alpha, "gamma", 0)
			alpha.config.Installation = "cd34"
			for _, through := range []*Network{alpha, f.controller("beta", "")} {
				trace, err := through.Trace(t.Context(), "survival")
				require.NoError(t, err)
				assert.Contains(t, trace.Repository, "/ab12/worlds/ours.123/survival")
				trace, err = through.Trace(t.Context(), "creative")
				require.NoError(t, err)
				assert.Zero(t, trace)
			}
			assert.Zero(t, alpha.OwnTrace(t.Context(), "our", "survival"))
		})
	}
}

func TestADirectoryOnTheWorldsOwnDiskIsNoOtherPlace(t *testing.T) {
	f := newFixture(t)
	alpha := f.controller("alpha", t.TempDir())
	f.save(alpha, "alpha", 0)
	for home, want := range map[domain.HostID][]domain.GroupID{"alpha": {"survival"}, "beta": nil} {
		worlds, err := alpha.OnOwnMachine(t.Context(), map[domain.GroupID]domain.HostID{"survival": home, "creative": home})
		require.NoError(t, err)
		assert.Equal(t, want, worlds)
	}
}

func TestNothingStandsInForAChosenPlace(t *testing.T) {
	f, dir := newFixture(t), filepath.Join(t.TempDir(), "mount")
	f.controller("alpha", dir)
	beta := f.controller("beta", "")
	_, err := f.open(beta, "gamma", wire.BackupRequest{})
	require.ErrorContains(t, err, "is not there: mount its disk")
	assert.NoDirExists(t, dir)
	_, err = beta.Trace(t.Context(), "survival")
	require.ErrorContains(t, err, "cannot read the place for backups", "it may hold a world of that name")

	require.NoError(t, os.Mkdir(dir, 0o700))
	_, err = f.open(beta, "gamma", wire.BackupRequest{Size: 1 << 30 * domain.GiB})
	require.ErrorContains(t, err, "the disk is too full")
	f.save(beta, "gamma", 0)
	assert.Equal(t, dir+"/ab12 on controller alpha", f.last(beta).Place)

	f.living = f.living[1:]
	assert.Len(t, f.list(f.controller("delta", dir)).Backups, 1, "a directory is known again on another controller")
}

func TestABucketIsVerifiedThinnedAndOpensWithTheRecoveryKeyAlone(t *testing.T) {
	f, bucket := newFixture(t), backuptest.Bucket(t)
	alpha := f.controller("alpha", bucket+"/mc")
	var ids []domain.BackupID
	for age := range byte(4) {
		backuptest.Write(t, f.world, "region", backuptest.Noise(age, 100_000))
		ids = append(ids, f.save(alpha, "alpha", time.Duration(10-age)*day))
	}
	assert.True(t, f.list(alpha).RecoveryKeyUnseen)
	require.NoError(t, alpha.Upkeep(func(domain.GroupID) bool { return true }).Run(t.Context(), time.Now()))
	assert.Len(t, f.list(alpha).Backups, 4, "a job may be using any of them")
	assert.False(t, f.last(alpha).Verified)

	require.NoError(t, alpha.Upkeep(idle).Run(t.Context(), time.Now().Add(25*time.Hour)))
	listed := f.list(alpha).Backups
	require.Len(t, listed, 2)
	kept := []domain.BackupID{listed[0].ID, listed[1].ID}
	assert.Equal(t, ids[2:], kept)
	assert.True(t, listed[0].Verified && listed[1].Verified)
	repository, err := f.open(alpha, "beta", wire.BackupRequest{Backup: ids[3]})
	require.NoError(t, err)
	size, _ := repository.Size(t.Context())
	assert.InDelta(t, 200_000, size, 10_000)
	snapshot, _ := repository.Snapshot(t.Context(), string(ids[3]))
	ours, theirs := t.TempDir(), t.TempDir()
	_, err = repository.Fetch(t.Context(), snapshot, ours, restic.FetchOptions{})
	require.NoError(t, err)

	recovery, err := alpha.Recovery(t.Context())
	require.NoError(t, err)
	assert.False(t, f.list(alpha).RecoveryKeyUnseen)
	backuptest.Restic(t, recovery.Places[0].Location+"/worlds/ours/survival", recovery.Key, "restore", "latest", "--target", theirs)
	assert.Equal(t, backuptest.Describe(t, f.world), backuptest.Describe(t, ours))
	assert.Equal(t, backuptest.Describe(t, f.world), backuptest.Describe(t, theirs))

	_, err = f.open(f.controller("beta", bucket+"-typo"), "gamma", wire.BackupRequest{Backup: "0123"})
	assert.ErrorContains(t, err, "bucket backups-typo: ")
}

func TestOldDamageIsFoundWithinAMonthAndToldUntilTheNextBackup(t *testing.T) {
	f := newFixture(t)
	alpha := f.controller("alpha", "")
	upkeep, now := alpha.Upkeep(idle), time.Now()
	spoilt := f.save(alpha, "beta", 0)
	packs, _ := filepath.Glob(alpha.config.Disk.Dir + "/ab12/worlds/ours/survival/data/*/*")
	sizeOf := func(name string) int {
		info, _ := os.Stat(name)
		return int(info.Size())
	}
	largest := slices.MaxFunc(packs, func(a, b string) int { return sizeOf(a) - sizeOf(b) })
	require.NoError(t, upkeep.Run(t.Context(), now))
	require.NoError(t, os.WriteFile(largest, make([]byte, sizeOf(largest)), 0))
	require.NoError(t, os.Chtimes(largest, time.Time{}, now.Add(-day)))

	var err error
	for range rereadDays {
		now = now.Add(day)
		err = upkeep.Run(t.Context(), now.Add(time.Minute))
	}
	require.ErrorContains(t, err, "backup "+string(spoilt)+" is damaged")
	assert.ErrorContains(t, alpha.Upkeep(idle).Run(t.Context(), now), "is damaged", "the next owner knows it too")
	assert.True(t, f.last(alpha).Damaged)
	assert.ErrorContains(t, alpha.Check(t.Context(), "survival", spoilt, ""), `"region" is damaged`)

	f.save(alpha, "beta", 0)
	assert.NoError(t, upkeep.Run(t.Context(), time.Now()))
	assert.True(t, f.list(alpha).Backups[0].Verified, "the world still had what was lost")
}

func TestWhatABackupHasLeftOnAFullDiskGoesAtOnce(t *testing.T) {
	f := newFixture(t)
	alpha := f.controller("alpha", "")
	f.save(alpha, "beta", 0)
	repository, err := f.open(alpha, "beta", wire.BackupRequest{})
	require.NoError(t, err)
	before, _ := repository.Size(t.Context())
	sendPack := func(content []byte) error {
		name := fmt.Sprintf("%x", sha256.Sum256(content))
		return repository.Store.Put(t.Context(), "data/"+name[:2]+"/"+name, content)
	}
	require.NoError(t, sendPack([]byte("the first pack")))
	alpha.config.Headroom = 1 << 30 * domain.GiB
	_, err = f.open(alpha, "beta", wire.BackupRequest{})
	require.ErrorContains(t, err, "down to its headroom")
	repository, err = f.open(alpha, "beta", wire.BackupRequest{Backup: f.last(alpha).ID})
	require.NoError(t, err, "a full disk can still be read")
	require.ErrorIs(t, sendPack([]byte("the second")), disk.ErrFull)

	require.NoError(t, alpha.Upkeep(idle).Run(t.Context(), time.Now()))
	after, _ := repository.Size(t.Context())
	assert.Equal(t, before, after)
}

func TestTheInstallationIsBackedUpWhenThatIsDue(t *testing.T) {
	f := newFixture(t)
	alpha, writes, now := f.controller("alpha", ""), 0, time.Now()
	schedule := alpha.InstallationSchedule(func(_ context.Context, w io.Writer) error {
		writes++
		if _, err := io.WriteString(w, "the database"); writes > 1 {
			return err
		}
		return io.ErrUnexpectedEOF
	})
	alpha.config.InstallationDelay = time.Minute
	require.NoError(t, schedule.Run(t.Context(), now.Add(-time.Minute)))
	assert.ErrorIs(t, schedule.Run(t.Context(), now), io.ErrUnexpectedEOF)
	assert.Error(t, schedule.Run(t.Context(), now.Add(time.Second)))
	for _, after := range []int{10, 30, 90} {
		require.NoError(t, schedule.Run(t.Context(), now.Add(time.Duration(after)*time.Minute)))
	}
	snapshots, err := fs.ReadDir(os.DirFS(alpha.config.Disk.Dir), "ab12/installation/snapshots")
	require.NoError(t, err)
	assert.Len(t, snapshots, 2)
	assert.Equal(t, 3, writes)
}

func TestOnlyRecentBackupsOfTheInstallationStayOnAControllersOwnDisk(t *testing.T) {
	assert.Equal(t, Keep{}, Options{Keep: DefaultKeep}.keepOf(theInstallation))
	assert.Equal(t, DefaultKeep, Options{Keep: DefaultKeep}.keepOf("survival"))
	assert.Equal(t, DefaultKeep, Options{Keep: DefaultKeep, To: Target{dir: "/mnt/nas"}}.keepOf(theInstallation))
}
