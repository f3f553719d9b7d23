package agent_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent"
	"spawner/agent/mcping"
	"spawner/domain"
	"spawner/internal/testkit"
	"spawner/internal/testkit/dockertest"
)

// slowSaver is a server that saves on SIGTERM, and finishes once the test has written the file "disk".
const slowSaver = `trap 'echo saving > saves; until [ -e disk ]; do sleep 0.05; done; echo saved > saves; exit' TERM
echo launched >> launches
while :; do sleep 0.05; done`

// scripted is a persistent server behind a start script, with a grace that no test would outlast.
func (h *host) scripted(start, server string) domain.Order {
	order := h.persistentOrder()
	order.Grace, order.Variant.Command = domain.Hour, []string{"./start"}
	order.Variant.Layers = []domain.Layer{h.layer("start", "#!/bin/sh\n"+start), h.layer("server.sh", server)}
	return order
}

func loopingScriptIsStopped(t *testing.T, h *host) {
	order := h.scripted(`while :; do sh server.sh; sleep 0.6; echo tidied >> steps; done`,
		`echo launched >> launches; read line; echo "$line" >> steps`)
	h.obeyed(order, domain.RuntimeRunning)
	h.awaitLaunches(1)
	assert.Empty(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Cutoff)
	assert.Equal(t, "stop\ntidied\n", h.readWorld("steps"))
}

func TestAStartScriptThatLoopsIsStoppedOnceItHasDoneItsLastSteps(t *testing.T) {
	loopingScriptIsStopped(t, runningHost(t, script("")))
}

// loopingScriptHidesNoCrash has the agent restart in between, which must remember the server's process.
func loopingScriptHidesNoCrash(t *testing.T, h *host, puppet string) {
	program, err := os.ReadFile(puppet)
	require.NoError(t, err)
	order := h.startOrder()
	order.Variant.Command = []string{"./start"}
	order.Variant.Layers = []domain.Layer{
		h.layer("puppet", string(program)),
		h.layer("start", "#!/bin/sh\nfor n in 1 2 3; do sh -c 'sleep 0.3; :'; done\nwhile :; do ./puppet; sleep 0.1; done"),
	}
	endpoint := h.launch(order).Endpoint
	require.Eventually(t, func() bool { return strings.Contains(h.read(order.Instance, "../record.json"), `"served"`) }, patience, glance)
	assert.Equal(t, domain.RuntimeRunning, h.restart().Runtimes[0].State, "a step that a script repeats is no server")

	h.tell(order.Instance, "crash")
	ended := h.await(order.Instance, domain.RuntimeExited)
	assert.Equal(t, domain.ServerExited, ended.Failure.Reason)
	assert.Contains(t, ended.Failure.Detail, "its start script started it again")
	assert.Contains(t, ended.Failure.Detail, "was refused")
	assert.False(t, ended.Clean)
	_, err = mcping.Ping(t.Context(), endpoint)
	assert.Error(t, err, "the second server is stopped")
}

func TestACrashUnderAStartScriptThatLoopsIsACrash(t *testing.T) {
	t.Parallel()
	loopingScriptHidesNoCrash(t, runningHost(t, processes()), dockertest.BuildStatic(t, puppetPackage))
}

func TestAWorldSavesWhenItsStartScriptIsEndedUnderIt(t *testing.T) {
	h := runningHost(t, script(""))
	order := h.scripted("echo $$ > pid; sh server.sh; exit", slowSaver)
	h.obeyed(order, domain.RuntimeRunning)
	h.awaitLaunches(1)
	require.NoError(t, syscall.Kill(h.worldPID(), syscall.SIGTERM))
	h.awaitWorld("saves", "saving\n")
	h.writeWorld("disk", "")
	h.await(order.Instance, domain.RuntimeExited)
	assert.Equal(t, "saved\n", h.readWorld("saves"))
	assert.Empty(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Cutoff)
}

func (h *host) worldPID() int {
	pid, err := strconv.Atoi(strings.TrimSpace(h.readWorld("pid")))
	require.NoError(h.t, err)
	return pid
}

func TestAKillIsReportedAsACutoffWhoeverSawIt(t *testing.T) {
	h := runningHost(t, script("echo $$ > pid; "+idle))
	for n, want := range []domain.Cutoff{domain.CutByKill, domain.CutUnseen} {
		order := h.persistentOrder()
		h.obeyed(order, domain.RuntimeRunning)
		h.awaitLaunches(n + 1)
		if want == domain.CutUnseen {
			h.shutDown()
		}
		pid := h.worldPID()
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		if want == domain.CutByKill {
			h.await(order.Instance, domain.RuntimeExited)
		}
		require.Eventually(t, func() bool { return !lives(pid) }, patience, glance)
		h.shutDown()
		h.stopAll()
		h.restart()
		removed := h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
		assert.Equal(t, want, removed.Cutoff)
		assert.False(t, removed.Killed)
	}
}

func TestBungeeCordIsStoppedWithItsOwnCommand(t *testing.T) {
	h := runningHost(t, script(`echo launched >> launches; read line; echo "$line" > heard`))
	order := h.persistentOrder()
	order.Grace, order.Variant.Configurator = domain.Hour, domain.BungeeCordProxy
	h.mu.Lock()
	h.secrets = map[domain.SecretName]string{domain.ForwardingSecret: "shared"}
	h.mu.Unlock()
	h.obeyed(order, domain.RuntimeRunning)
	h.awaitLaunches(1)
	h.restart()
	assert.Empty(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Cutoff)
	assert.Equal(t, "end\n", h.readWorld("heard"))
}

func copyOwnsNothing(t *testing.T, h *host) {
	order := h.startOrder()
	running := h.launch(order)
	h.shutDown()
	copied := filepath.Join(t.TempDir(), "staging")
	require.NoError(t, exec.Command("cp", "-a", h.config.Dir, copied).Run())
	stopped, err := agent.StopAll(t.Context(), copied, h.runtime(t), h.config.Logger)
	require.NoError(t, err)
	assert.Zero(t, stopped)

	moved := filepath.Join(t.TempDir(), "moved")
	require.NoError(t, os.Rename(h.config.Dir, moved))
	h.config.Dir = moved
	running.Path = h.site().DataDir(order.Instance)
	assert.Equal(t, []domain.InstanceReport{running}, h.restart().Runtimes, "a directory that is moved keeps its servers")
	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
	h.shutDown()
}

func TestStartScriptsInContainers(t *testing.T) {
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		testkit.RequireProgram(t, "ps")
		engine.ImportPrograms(t, "shell:1", "sh", "sleep")
		shells := containersOf("shell:1")
		t.Run("one that loops is stopped", func(t *testing.T) { loopingScriptIsStopped(t, runningHost(t, shells)) })
		t.Run("one that loops hides no crash", func(t *testing.T) {
			h := runningHost(t, shells)
			loopingScriptHidesNoCrash(t, h, dockertest.BuildStatic(t, puppetPackage))
		})

		t.Run("a removal by hand is a cutoff", func(t *testing.T) {
			h := runningHost(t, shells)
			order := h.scripted("sh server.sh; exit", slowSaver)
			h.obeyed(order, domain.RuntimeRunning)
			require.NoError(t, engine.Client.ContainerRemove(t.Context(), onlyContainer(t, engine).ID, container.RemoveOptions{Force: true}))
			h.await(order.Instance, domain.RuntimeExited)
			assert.NotEmpty(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Cutoff)
		})

		t.Run("the world saves as the engine shuts down, and nothing starts meanwhile", func(t *testing.T) {
			h := runningHost(t, shells)
			order, late := h.scripted("sh server.sh; exit", slowSaver), h.startOrder()
			late.Variant.Command = []string{"sh", "-c", idle}
			h.obeyed(order, domain.RuntimeRunning)
			h.awaitLaunches(1)
			var stopping sync.WaitGroup
			stopping.Go(func() { engine.Stop(t) })
			h.awaitWorld("saves", "saving\n")
			h.obeyed(late, domain.RuntimePreparing)
			assert.Never(t, func() bool { return h.read(late.Instance, "launches") != "" }, 2*time.Second, glance)
			h.writeWorld("disk", "")
			stopping.Wait()
			assert.Equal(t, "saved\n", h.readWorld("saves"))

			engine.Start(t)
			h.await(late.Instance, domain.RuntimeRunning)
			assert.Empty(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Cutoff)
		})
	})
}
