package agent_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/layers"
	"spawner/internal/testkit"
	"spawner/internal/testkit/dockertest"
	"spawner/internal/testkit/downloadtest"
)

// paperlike is a launcher that behaves as Paper's does, and the site that has its original.
type paperlike struct {
	java, jar string
	downloads atomic.Int64
	// refusals is how many more downloads fail.
	refusals atomic.Int64
}

func newPaperlike(t *testing.T, siteAddress string) *paperlike {
	javac, err := filepath.EvalSymlinks(testkit.RequireProgram(t, "javac"))
	require.NoError(t, err)
	classes := t.TempDir()
	output, err := exec.Command(javac, "-J-XX:TieredStopAtLevel=1", "-d", classes,
		"testdata/paperlike/Launcher.java", "testdata/paperlike/Server.java").CombinedOutput()
	require.NoError(t, err, "%s", output)
	class := func(name string) string {
		content, err := os.ReadFile(filepath.Join(classes, name))
		require.NoError(t, err)
		return string(content)
	}

	const vanilla, launcher = "vanilla", "io/papermc/paperclip/Launcher.class"
	library := downloadtest.Jar("library")
	original := downloadtest.Zip("server.jar", vanilla, "library.jar", string(library))
	server := downloadtest.Zip("Server.class", class("Server.class"), "META-INF/mappings/reobf.tiny", "mappings")
	patch := slices.Clone(server)
	for at := range patch {
		patch[at] ^= vanilla[at%len(vanilla)]
	}

	p := &paperlike{java: filepath.Join(filepath.Dir(javac), "java")}
	listener, err := net.Listen("tcp", siteAddress+":0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if p.refusals.Add(-1) >= 0 {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			p.downloads.Add(1)
			_, _ = w.Write(original)
		}))
	}()
	p.jar = string(downloadtest.Zip(
		"META-INF/MANIFEST.MF", "Main-Class: io.papermc.paperclip.Launcher\r\n", launcher, class(launcher),
		"META-INF/download-context", fmt.Sprintf("%s\thttp://%s/\tmojang_1.21.jar", layers.ChecksumOf(original), listener.Addr()),
		"META-INF/hashes", fmt.Sprintf("%s\t%s", layers.ChecksumOf(library), layers.ChecksumOf(server)),
		"META-INF/server.patch", string(patch),
	))
	return p
}

func (p *paperlike) hostFor(t *testing.T, backend backend) *host {
	h := newHost(t, backend)
	h.grace, h.variant.Resources = domain.Millisecond, domain.Resources{CPU: 2000, Memory: 512 * domain.MiB}
	h.variant.Command = []string{p.java, "-Xmx64M", "-XX:TieredStopAtLevel=1", "-Xlog:class+load:file=loaded", "-jar", "server.jar", "nogui"}
	h.variant.Layers = []domain.Layer{h.layer("server.jar", p.jar), h.layer("plugins/game.jar", "first")}
	return h
}

func (h *host) preparedFiles(pattern string) []string {
	names, err := filepath.Glob(filepath.Join(h.config.Dir, "prepared", pattern))
	require.NoError(h.t, err)
	return names
}

func (h *host) awaitPrepared(step string) {
	h.t.Helper()
	require.Eventually(h.t, func() bool { return h.preparedFiles(step+"-*") != nil }, 4*patience, glance, step)
}

// startPrepared starts a server, which must find all its work done, and done right.
func (h *host) startPrepared(plugin string) domain.InstanceID {
	h.t.Helper()
	id := h.launch(h.startOrder()).Instance
	assert.Empty(h.t, h.read(id, "work"))
	assert.Equal(h.t, "remapped "+plugin, h.read(id, "plugins/.paper-remapped/game.jar"))
	return id
}

func (h *host) usesArchive(id domain.InstanceID) bool {
	return strings.Contains(h.read(id, "loaded"), "paperclip.Launcher source: shared objects file")
}

func overwriteAll(t *testing.T, dir string, chosen func(name string, info fs.FileInfo) bool) {
	require.NoError(t, filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err != nil || !info.Mode().IsRegular() || !chosen(name, info) {
			return err
		}
		return cmp.Or(os.Chmod(name, 0o644), os.WriteFile(name, make([]byte, info.Size()), 0o644), os.Chmod(name, info.Mode()))
	}))
}

// startsArePrepared returns one library as two servers had it.
func startsArePrepared(t *testing.T, p *paperlike, h *host) (_, _ fs.FileInfo) {
	h.restart()
	first, second := h.startOrder(), h.startOrder()
	h.send(first)
	h.launch(second)
	h.awaitFile(first.Instance, "launches", "launched\n")
	library := func(id domain.InstanceID) fs.FileInfo {
		assert.Empty(t, h.read(id, "work"))
		info, err := os.Stat(h.path(id, "libraries/org/library.jar"))
		require.NoError(t, err)
		return info
	}
	one, other := library(first.Instance), library(second.Instance)
	h.awaitPrepared("archive")

	// A match changes every jar that is its own, and leaves a file.
	overwriteAll(t, h.path(first.Instance, ""), func(name string, info fs.FileInfo) bool {
		return filepath.Ext(name) == ".jar" && info.Mode()&0o200 != 0
	})
	require.NoError(t, os.WriteFile(h.path(first.Instance, "plugins/.paper-remapped/left.jar"), []byte("left"), 0o644))
	h.obeyed(stopOrder(first.Instance), domain.RuntimeRemoved)
	h.obeyed(stopOrder(second.Instance), domain.RuntimeRemoved)
	h.restart()
	next := h.startPrepared("first")
	assert.NoFileExists(t, h.path(next, "plugins/.paper-remapped/left.jar"))
	assert.True(t, h.usesArchive(next))
	if exec.Command(p.java+"c", "--release", "21", "--version").Run() == nil { // An older JVM lists only its own loaders' classes.
		assert.Contains(t, h.read(next, "loaded"), " Server source: shared objects file")
	}

	h.variant.Layers = []domain.Layer{h.variant.Layers[0], h.layer("plugins/game.jar", "second")}
	h.obeyed(stopOrder(h.startPrepared("second")), domain.RuntimeRemoved)
	assert.EqualValues(t, 1, p.downloads.Load())
	h.obeyed(stopOrder(next), domain.RuntimeRemoved)
	return one, other
}

func TestPaperIsDownloadedPatchedRemappedAndArchivedOnce(t *testing.T) {
	t.Parallel()
	p := newPaperlike(t, "127.0.0.1")
	h := p.hostFor(t, processes())
	assert.False(t, os.SameFile(startsArePrepared(t, p, h)), "a process could write to a shared file")

	h.shutDown()
	overwriteAll(t, filepath.Join(h.config.Dir, "prepared"), func(name string, _ fs.FileInfo) bool { return filepath.Ext(name) != ".json" })
	h.variant.Layers[1] = h.layer("plugins/game.jar", "first")
	h.restart()
	assert.False(t, h.usesArchive(h.startPrepared("first")), "what is damaged is made again, and never used")

	require.NoError(t, os.RemoveAll(filepath.Join(h.config.Dir, "prepared")))
	h.startPrepared("first")
}

func TestStartsInContainersArePreparedAndShareTheirJars(t *testing.T) {
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		const site = "10.99.0.1" // in the test's own network namespace
		require.NoError(t, exec.Command("ip", "address", "add", site+"/32", "dev", "lo").Run())
		p := newPaperlike(t, site)
		engine.ImportJava(t, "java:1", filepath.Dir(filepath.Dir(p.java)))
		containers := containersOf("java:1")
		containers.variant.Environment["PUPPET_HOST"] = "0.0.0.0"
		h := p.hostFor(t, containers)
		one, other := startsArePrepared(t, p, h)
		assert.True(t, os.SameFile(one, other))
		assert.Equal(t, "0 -r--r--r--", fmt.Sprint(one.Sys().(*syscall.Stat_t).Uid, " ", one.Mode()), "a server cannot change it")
		h.shutDown()
		assert.Empty(t, engine.Containers(t))
	})
}

func TestAStepThatFailsLeavesItsWorkToTheServer(t *testing.T) {
	t.Parallel()
	p := newPaperlike(t, "127.0.0.1")
	p.refusals.Store(1)
	h := p.hostFor(t, processes())
	h.restart()
	assert.Equal(t, "download extract patch remap-server remap-plugin", h.read(h.launch(h.startOrder()).Instance, "work"))
}

func TestTheStartAfterAnEarlyCrashDoesWithoutTheArchive(t *testing.T) {
	t.Parallel()
	h := newPaperlike(t, "127.0.0.1").hostFor(t, processes())
	h.restart()
	h.startPrepared("first")
	h.awaitPrepared("archive")
	crashing := h.startPrepared("first")
	require.True(t, h.usesArchive(crashing))
	require.NoError(t, syscall.Kill(h.pidOf(crashing), syscall.SIGKILL))
	h.await(crashing, domain.RuntimeExited)
	assert.False(t, h.usesArchive(h.startPrepared("first")))
}

func (h *host) pidOf(id domain.InstanceID) int {
	var leader struct{ PID int }
	require.NoError(h.t, json.Unmarshal([]byte(h.read(id, "../process.json")), &leader))
	require.Positive(h.t, leader.PID)
	return leader.PID
}

func TestAHostGetsReadyForAReleaseBeforeItsFirstStart(t *testing.T) {
	t.Parallel()
	p := newPaperlike(t, "127.0.0.1")
	h := p.hostFor(t, processes())
	h.variant.Layers = append(h.variant.Layers, h.layer("world/level.dat", "map"))
	var requests atomic.Int64
	h.downloadFrom(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		layers.Handler(h.store).ServeHTTP(w, r)
	}))
	h.mu.Lock()
	h.upcoming = []domain.Variant{h.variant}
	h.mu.Unlock()
	h.restart()
	h.awaitPrepared("remap")

	ahead := requests.Load() + p.downloads.Load()
	assert.Equal(t, "map", h.read(h.startPrepared("first"), "world/level.dat"))
	assert.Equal(t, ahead, requests.Load()+p.downloads.Load())
}
