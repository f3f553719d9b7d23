package agent_test

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/testkit/backuptest"
	"spawner/internal/testkit/dockertest"
)

const survival domain.GroupID = "survival"

var vouched = domain.LogMark{Position: 77, Hash: "def"}

func (h *host) persistentOrder(environment ...string) domain.Order {
	order := h.startOrder(environment...)
	order.Group, order.Persistent, order.World.Fresh = survival, true, true
	return order
}

func (h *host) worlds() bus.Worlds { return h.fleet.Worlds(hostID) }

func (h *host) worldPath(name string) string {
	return filepath.Join(h.config.Dir, "worlds", string(h.config.Network), string(survival), "data", name)
}

func (h *host) readWorld(name string) string {
	text, _ := os.ReadFile(h.worldPath(name))
	return string(text)
}

func (h *host) writeWorld(name, content string) {
	require.NoError(h.t, os.MkdirAll(filepath.Dir(h.worldPath(name)), 0o755))
	require.NoError(h.t, os.WriteFile(h.worldPath(name), []byte(content), 0o644))
}

func (h *host) awaitWorld(name, want string) {
	h.t.Helper()
	require.EventuallyWithT(h.t, func(t *assert.CollectT) { assert.Equal(t, want, h.readWorld(name)) }, patience, glance)
}

// awaitLaunches waits until so many servers have ever run in the world.
func (h *host) awaitLaunches(count int) {
	h.t.Helper()
	h.awaitWorld("launches", strings.Repeat("launched\n", count))
}

func (h *host) begin(spec domain.WorldJobSpec) (domain.WorldJobID, error) {
	id := domain.WorldJobID(rand.Text()[:16])
	spec.Group = survival
	_, err := h.worlds().Begin(h.t.Context(), id, spec)
	return id, err
}

func (h *host) awaitJob(id domain.WorldJobID, phase domain.WorldJobPhase) (job domain.WorldJob) {
	h.t.Helper()
	require.EventuallyWithT(h.t, func(t *assert.CollectT) {
		var err error
		job, err = h.worlds().Job(h.t.Context(), id)
		require.NoError(t, err)
		assert.Contains(t, []domain.WorldJobPhase{phase, domain.JobFailed}, job.Phase)
	}, patience, glance)
	require.Equal(h.t, phase, job.Phase, job.Problem)
	return job
}

func (h *host) beginBackup(replaced string) domain.WorldJobID {
	id, err := h.begin(domain.WorldJobSpec{Act: domain.WorldBackedUp, Replaced: replaced})
	require.NoError(h.t, err)
	return id
}

func (h *host) download(id domain.WorldJobID) []byte {
	job := h.awaitJob(id, domain.JobReady)
	var archive bytes.Buffer
	require.NoError(h.t, h.worlds().Download(h.t.Context(), id, 0, &archive))
	require.EqualValues(h.t, fmt.Sprintf("%x", sha256.Sum256(archive.Bytes())), job.Checksum)
	return archive.Bytes()
}

func (h *host) upload(archive []byte, await bool) domain.WorldJobID {
	id, err := h.begin(domain.WorldJobSpec{Act: domain.WorldRestored, Size: domain.Bytes(len(archive)), Await: await})
	require.NoError(h.t, err)
	require.NoError(h.t, h.worlds().Upload(h.t.Context(), id, 0, bytes.NewReader(archive)))
	return id
}

func (h *host) finish(id domain.WorldJobID) domain.WorldJob {
	h.awaitJob(id, domain.JobReady)
	job, err := h.worlds().Finish(h.t.Context(), id, vouched)
	require.NoError(h.t, err)
	return job
}

// assertWaits sends a start, and sees a later one for another group overtake it.
func (h *host) assertWaits(order domain.Order) {
	h.t.Helper()
	h.obeyed(order, domain.RuntimePreparing)
	other := h.startOrder()
	h.launch(other)
	h.obeyed(stopOrder(other.Instance), domain.RuntimeRemoved)
	for _, account := range h.history(order.Instance) {
		require.Equal(h.t, domain.RuntimePreparing, account.State, account.Failure.Detail)
	}
}

func worldOutlivesItsServers(t *testing.T, h *host) {
	run := func(count int, stack ...domain.Layer) domain.InstanceID {
		order := h.persistentOrder()
		order.Variant.Layers = stack
		h.obeyed(order, domain.RuntimeRunning)
		h.awaitLaunches(count)
		return order.Instance
	}
	jar := func(content string) domain.Layer {
		layer := h.layer("server.jar", content)
		layer.Downloaded = true
		return layer
	}
	h.obeyed(stopOrder(run(1, h.layer("bukkit.yml", "first"), jar("1.20"))), domain.RuntimeRemoved)

	crashing := run(2, h.layer("bukkit.yml", "second"), h.layer("new.yml", "second"), jar("1.21"))
	contents := []string{h.readWorld("bukkit.yml"), h.readWorld("new.yml"), h.readWorld("server.jar")}
	assert.Equal(t, []string{"second", "second", "1.21"}, contents)
	h.writeWorld("bukkit.yml", "mine")
	h.writeWorld("do", "crash")
	h.await(crashing, domain.RuntimeExited)

	left := h.await(run(3, h.layer("bukkit.yml", "third")), domain.RuntimeRunning).Left
	assert.Equal(t, []string{"bukkit.yml stays, since the server has changed it"}, left.Clauses())
	h.shutDown()
	assert.Equal(t, 2, h.stopAll())
	h.restart()
	last := run(4)

	assert.ErrorContains(t, h.worlds().Delete(t.Context(), survival, ""), "is running in the world")
	h.obeyed(stopOrder(last), domain.RuntimeRemoved)
	assert.Equal(t, "mine", h.readWorld("bukkit.yml"))
	require.NoError(t, h.worlds().Delete(t.Context(), survival, ""))
	assert.NoDirExists(t, h.worldPath(".."))
}

func secondServerWaits(t *testing.T, h *host) {
	first, second := h.persistentOrder(), h.persistentOrder()
	h.obeyed(first, domain.RuntimeRunning)
	h.awaitLaunches(1)
	h.assertWaits(second)
	h.restart()
	h.assertWaits(second)

	h.shutDown()
	require.NoError(t, os.Remove(filepath.Join(h.site().InstanceDir(first.Instance), "record.json")))
	h.restart()
	assert.ErrorContains(t, h.worlds().Delete(t.Context(), survival, ""), "a server still runs in the world")
	h.assertWaits(second)
	h.awaitLaunches(1)

	h.obeyed(stopOrder(first.Instance), domain.RuntimeRemoved)
	h.await(second.Instance, domain.RuntimeRunning)
	h.awaitLaunches(2)
}

func wholeGraceIsUndisturbed(t *testing.T, h *host) {
	// An ordinary server would be signalled after half a second, and so lose its save.
	order := h.persistentOrder("PUPPET_SAVE_TIME=1500ms")
	h.obeyed(order, domain.RuntimeRunning)
	h.awaitLaunches(1)
	hurried := stopOrder(order.Instance)
	hurried.Grace = domain.Second
	assert.False(t, h.obeyed(hurried, domain.RuntimeRemoved).Killed)
	assert.Equal(t, "saved\n", h.readWorld("saves"))

	order = h.persistentOrder("PUPPET_SAVE_TIME=1h")
	order.Grace = domain.Second
	h.obeyed(order, domain.RuntimeRunning)
	h.awaitLaunches(2)
	assert.Empty(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Cutoff, "one that exits on the signal has saved")
}

func killIsRemembered(t *testing.T, h *host) {
	order := h.persistentOrder("PUPPET_STUBBORN=yes")
	order.Grace = 200 * domain.Millisecond
	h.obeyed(order, domain.RuntimeRunning)
	h.awaitLaunches(1)
	h.shutDown()
	h.stopAll()
	h.restart()
	assert.True(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Killed)
}

func runningWorldIsBackedUp(t *testing.T, h *host) {
	region := rand.Text() + strings.Repeat(rand.Text(), 1000)
	h.writeWorld("world/region/r.0.0.mca", region)
	order := h.persistentOrder("PUPPET_AUTOSAVE=yes")
	h.obeyed(order, domain.RuntimeRunning)
	h.awaitWorld("world/second", "unsaved")
	h.restart()

	const exchange = "save-off\nsave-all flush\nsave-off\nsave-on\n"
	earlier, backup := h.beginBackup(""), h.beginBackup("")
	h.awaitJob(earlier, domain.JobReady)
	h.awaitWorld("commands", exchange+exchange) // before any download
	archive := h.download(backup)
	h.awaitWorld("world/second", "unsaved")

	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
	h.writeWorld("world/region/r.0.0.mca", "griefed")
	replaced := h.finish(h.upload(archive, false)).Replaced
	assert.Equal(t, region, h.readWorld("world/region/r.0.0.mca"))
	assert.Regexp(t, `^\d+$`, h.readWorld("world/second"))
	assert.Equal(t, h.readWorld("world/first"), h.readWorld("world/second"))

	h.finish(h.upload(h.download(h.beginBackup(replaced)), false))
	assert.Equal(t, "griefed", h.readWorld("world/region/r.0.0.mca"), "a restore can be undone")
}

func restlessDatabaseIsBackedUp(t *testing.T, h *host) {
	order := h.persistentOrder("PUPPET_AUTOSAVE=yes", "PUPPET_DATABASE=yes")
	h.obeyed(order, domain.RuntimeRunning)
	h.awaitWorld("world/second", "unsaved")
	h.awaitCommit()
	archive := h.download(h.beginBackup(""))
	h.awaitCommit()
	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
	h.finish(h.upload(archive, false))
	assert.Contains(t, []int{0, 1}, len(h.readWorld("homes.db-wal"))-len(h.readWorld("homes.db")))
}

func (h *host) awaitCommit() {
	h.t.Helper()
	before := h.readWorld("homes.db")
	require.Eventually(h.t, func() bool { return h.readWorld("homes.db") != before }, patience, glance)
}

func frozenServerIsThawed(t *testing.T, h *host) {
	order := h.persistentOrder("PUPPET_DATABASE=yes")
	h.obeyed(order, domain.RuntimeRunning)
	h.awaitCommit()
	require.NoError(t, h.running.Freeze(t.Context(), order.Instance))
	h.shutDown()
	require.NoError(t, os.WriteFile(filepath.Join(h.site().InstanceDir(order.Instance), "frozen"), nil, 0o600))
	h.restart()
	h.awaitCommit()
}

func restoreWaitsForItsTurn(t *testing.T, h *host) {
	h.writeWorld("level.dat", "backed up")
	archive := h.download(h.beginBackup(""))
	h.writeWorld("level.dat", "later")
	first, second := h.persistentOrder(), h.persistentOrder()
	h.obeyed(first, domain.RuntimeRunning)
	h.awaitLaunches(1)

	_, err := h.begin(domain.WorldJobSpec{Act: domain.WorldRestored, Size: 1})
	assert.ErrorContains(t, err, "is running in the world")
	restore := h.upload(archive, true)
	assert.Equal(t, first.Instance, h.awaitJob(restore, domain.JobWaiting).Instance)
	_, err = h.worlds().Finish(t.Context(), restore, vouched)
	assert.ErrorContains(t, err, "not yet ready")

	h.obeyed(stopOrder(first.Instance), domain.RuntimeRemoved)
	h.assertWaits(second)
	assert.Equal(t, "later", h.readWorld("level.dat"))
	done := h.finish(restore)
	h.await(second.Instance, domain.RuntimeRunning)
	h.awaitLaunches(1)
	assert.Equal(t, "backed up", h.readWorld("level.dat"))
	again, err := h.worlds().Finish(t.Context(), restore, vouched)
	require.NoError(t, err)
	assert.Equal(t, done.WorldHandled, again.WorldHandled, "a repeat swaps nothing")
}

func savingComesBackOn(t *testing.T, h *host) {
	const exchange = "save-off\nsave-all flush\nsave-on\n"
	order := h.persistentOrder("PUPPET_AUTOSAVE=never confirms")
	order.Grace = domain.Hour
	h.obeyed(order, domain.RuntimeRunning)
	h.awaitLaunches(1)
	backup := h.beginBackup("")
	h.awaitWorld("commands", "save-off\nsave-all flush\n")
	require.NoError(t, h.worlds().Drop(t.Context(), backup))
	h.awaitWorld("commands", exchange)

	h.beginBackup("")
	h.awaitWorld("commands", exchange+"save-off\nsave-all flush\n")
	h.shutDown()
	h.awaitWorld("commands", exchange+exchange)
}

func puppetHost(t *testing.T) *host {
	return runningHost(t, processes(dockertest.BuildStatic(t, puppetPackage)))
}

func TestABackupFailsAtOnceIfTheWorldWasNotSavedOrNotStill(t *testing.T) {
	h := puppetHost(t)
	for manner, problem := range map[string]string{
		"is meddled with":      `told to save during the backup: it said "[12:00:00 INFO]: [Steve: Saved the game]"`,
		"comes on unannounced": `told to save during the backup: it said "[12:00:00 INFO]: Automatic saving is now disabled"`,
		"has a full disk":      `could not save its world: it said "[12:00:00 INFO]: Unable to save the game (is there enough disk space?)"`,
	} {
		h.writeWorld("commands", "")
		order := h.persistentOrder("PUPPET_AUTOSAVE=" + manner)
		order.Grace = domain.Hour
		h.obeyed(order, domain.RuntimeRunning)
		assert.Contains(t, h.awaitJob(h.beginBackup(""), domain.JobFailed).Problem, problem)
		require.Eventually(t, func() bool { return strings.HasSuffix(h.readWorld("commands"), "save-on\n") }, patience, glance, manner)
		h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
	}
}

func TestABackupAsksABootingServerAgain(t *testing.T) {
	h := puppetHost(t)
	order := h.persistentOrder("PUPPET_AUTOSAVE=boots slowly")
	order.Grace = domain.Hour
	h.obeyed(order, domain.RuntimeRunning)
	h.awaitWorld("world/second", "unsaved")
	h.awaitJob(h.beginBackup(""), domain.JobReady)
}

func TestAWorldStartsOnlyForTheLogThatStartedItLast(t *testing.T) {
	h := puppetHost(t)
	foreign := h.persistentOrder()
	foreign.Mark.Hash = foreignHash
	h.obeyed(foreign, domain.RuntimeRunning)
	h.awaitLaunches(1)
	h.obeyed(stopOrder(foreign.Instance), domain.RuntimeRemoved)

	refused := h.persistentOrder()
	refused.Variant.Layers = []domain.Layer{h.layer("new.yml", "")}
	failure := h.obeyed(refused, domain.RuntimeExited).Failure
	assert.Equal(t, domain.WorldForeign, failure.Reason)
	assert.NoFileExists(t, h.worldPath("new.yml"))

	h.config.Network = "another"
	h.restart()
	h.obeyed(h.persistentOrder(), domain.RuntimeRunning)
	h.awaitLaunches(1)
	h.shutDown()
	h.stopAll()

	h.config.Network = domain.DefaultNetwork
	h.restart()
	require.NoError(t, h.worlds().Adopt(t.Context(), survival, vouched))
	h.obeyed(h.persistentOrder(), domain.RuntimeRunning)
	h.awaitLaunches(2)
}

func TestAWorldThatHasExistedStartsOnlyFromItsOwnFiles(t *testing.T) {
	h := puppetHost(t)
	first := h.persistentOrder()
	first.Variant.Layers = []domain.Layer{h.layer("bukkit.yml", "")}
	h.obeyed(first, domain.RuntimeRunning)
	h.awaitLaunches(1)
	h.writeWorld("server.properties", "level-name=smp")
	h.writeWorld("smp/level.dat", "played")
	h.obeyed(stopOrder(first.Instance), domain.RuntimeRemoved)
	start := func(since domain.Position, want domain.RuntimeState) domain.FailureReason {
		order := h.persistentOrder()
		order.World = domain.WorldClaim{Since: since}
		return h.obeyed(order, want).Failure.Reason
	}
	own := first.Mark.Position
	assert.Equal(t, domain.WorldAbsent, start(own+1, domain.RuntimeExited), "an older copy")

	data, away := h.worldPath("."), filepath.Join(h.config.Dir, "unmounted")
	require.NoError(t, os.Rename(data, away))
	assert.Equal(t, domain.WorldAbsent, start(own, domain.RuntimeExited), "no directory")
	require.NoError(t, os.Mkdir(data, 0o755))
	assert.Equal(t, domain.WorldAbsent, start(own, domain.RuntimeExited), "an empty one")

	require.NoError(t, os.Remove(data), "a refused start has written to it")
	require.NoError(t, os.Rename(away, data))
	require.NoError(t, os.Rename(h.worldPath("smp"), away))
	assert.Equal(t, domain.WorldAbsent, start(own, domain.RuntimeExited), "no level")

	require.NoError(t, os.Rename(away, h.worldPath("smp")))
	start(own, domain.RuntimeRunning)
	h.awaitLaunches(2)
}

func TestAHostKeepsOlderSoftwareOutOfAWorldWhoseVersionTheLogLacks(t *testing.T) {
	h := runningHost(t, processes("sh", "-c", "exec sleep 3600 # java -jar server.jar"))
	h.writeWorld("world/level.dat", backuptest.Level(t, "1.21.4"))
	start := func(declared, jar string, want domain.RuntimeState) string {
		h.writeWorld("server.jar", backuptest.Jar(t, jar))
		order := h.persistentOrder()
		order.World.Fresh, order.Variant.Minecraft = false, declared
		return h.obeyed(order, want).Failure.Detail
	}
	assert.Contains(t, start("1.21", "", domain.RuntimeExited), "has run on Minecraft 1.21.4, and 1.21 would damage it")
	assert.Contains(t, start("1.21.4", "1.20.4", domain.RuntimeExited), "1.20.4 would damage it")
	assert.Contains(t, start("", "1.21.10", domain.RuntimeExited), "is backed up before it leaves Minecraft 1.21.4, and that failed")
	start("", "1.21.4", domain.RuntimeRunning)
}

func TestARestoreThatFailsOrIsInterruptedChangesNothing(t *testing.T) {
	h := runningHost(t, script(idle))
	noise := make([]byte, 3<<20)
	_, _ = rand.Read(noise)
	h.writeWorld("level.dat", string(noise))
	archive := h.download(h.beginBackup(""))
	h.writeWorld("level.dat", "later")

	damaged := slices.Clone(archive)
	damaged[len(damaged)/2]++
	assert.Contains(t, h.awaitJob(h.upload(damaged, false), domain.JobFailed).Problem, "damaged")
	unfinished := h.upload(archive, false)
	h.awaitJob(unfinished, domain.JobReady)
	h.restart()
	_, err := h.worlds().Finish(t.Context(), unfinished, vouched)
	assert.ErrorContains(t, err, "does not know that backup or restore")
	assert.Equal(t, "later", h.readWorld("level.dat"))
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		left, err := os.ReadDir(filepath.Join(h.config.Dir, "worlds", ".scratch"))
		require.NoError(t, err)
		assert.Empty(t, left)
	}, patience, glance)

	// The pieces of an upload that broke off come late, twice and out of order.
	resumed, err := h.begin(domain.WorldJobSpec{Act: domain.WorldRestored, Size: domain.Bytes(len(archive))})
	require.NoError(t, err)
	send := func(from, to int) {
		require.NoError(t, h.worlds().Upload(t.Context(), resumed, int64(from), bytes.NewReader(archive[from:to])))
	}
	send(2_000_000, len(archive))
	send(0, 700_001)
	assert.EqualValues(t, 700_001, h.awaitJob(resumed, domain.JobReceiving).Done)
	send(500_000, 2_000_000)
	h.finish(resumed)
	assert.True(t, bytes.Equal(noise, []byte(h.readWorld("level.dat"))))
}

func TestABackupLeavesTheDiskItsHeadroom(t *testing.T) {
	h := newHost(t, script(idle))
	h.config.DiskHeadroom = 1 << 60
	h.restart()
	h.writeWorld("level.dat", "level")
	_, err := h.begin(domain.WorldJobSpec{Act: domain.WorldBackedUp})
	assert.ErrorContains(t, err, "is too full")
}
