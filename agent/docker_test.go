package agent_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent"
	"spawner/agent/docker"
	"spawner/domain"
	"spawner/internal/testkit/dockertest"
)

func puppetContainers(t testing.TB, engine *dockertest.Engine) backend {
	engine.ImportImage(t, "puppet:1", dockertest.BuildStatic(t, puppetPackage))
	return containersOf("puppet:1")
}

func containersOf(image string) backend {
	return backend{
		runtime: func(t testing.TB) agent.Runtime {
			runtime, err := docker.New(context.Background())
			require.NoError(t, err)
			return runtime
		},
		variant: domain.Variant{
			ID: "puppet", Image: image, DataDirectory: "/data",
			Resources:   domain.Resources{CPU: 500, Memory: 64 * domain.MiB},
			Environment: map[string]string{"PUPPET_DIR": "/data"},
		},
		grace: 10 * domain.Second,
	}
}

func TestTheDockerRuntimeKeepsTheContract(t *testing.T) {
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		containers := puppetContainers(t, engine)
		testContract(t, containers)
		for name, test := range map[string]func(*testing.T, *host, *dockertest.Engine){
			"a container is confined":                                    containerIsConfined,
			"a crash is noticed from the engine's events":                crashIsNoticedFromEvents,
			"running out of memory is named":                             outOfMemoryIsNamed,
			"a container that was removed by hand is noticed":            removalByHandIsNoticed,
			"a container without a directory is adopted":                 strayContainerIsAdopted,
			"a root agent's server owns its files":                       rootAgentHandsOver,
			"an agent that is not root can remove what its server wrote": plainAgentRemoves,
			"a full disk is reported, and damages nothing":               fullDiskDamagesNothing,
			"only a missing image is pulled":                             onlyMissingImageIsPulled,
			"a registry's refusal is explained":                          registrysRefusalIsExplained,
			"an unreachable engine is unknown, and is retried":           unreachableEngineIsUnknown,
		} {
			t.Run(name, func(t *testing.T) { test(t, runningHost(t, containers), engine) })
		}

		assert.Empty(t, engine.Containers(t))
		networks, err := engine.Client.NetworkList(t.Context(), network.ListOptions{})
		require.NoError(t, err)
		for _, left := range networks {
			assert.NotContains(t, left.Name, "spawner")
		}
	})
}

func onlyContainer(t *testing.T, engine *dockertest.Engine) container.InspectResponse {
	containers := engine.Containers(t)
	require.Len(t, containers, 1)
	found, err := engine.Client.ContainerInspect(t.Context(), containers[0].ID)
	require.NoError(t, err)
	return found
}

func containerIsConfined(t *testing.T, h *host, engine *dockertest.Engine) {
	order := h.startOrder("PUPPET_DIR=")
	order.Variant.Command = []string{"/bin/puppet"}
	endpoint := h.launch(order).Endpoint

	found := onlyContainer(t, engine)
	limits := found.HostConfig
	assert.Equal(t, []int64{5e8, 64 << 20, 64 << 20, 4096}, []int64{limits.NanoCPUs, limits.Memory, limits.MemorySwap, *limits.PidsLimit})
	assert.Equal(t, container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "8m", "max-file": "2"}}, limits.LogConfig)
	assert.Subset(t, found.Config.Labels, map[string]string{
		"spawner.network": "default", "spawner.host": "host-1", "spawner.instance": string(order.Instance),
	})
	published := found.NetworkSettings.Ports["25565/tcp"]
	require.Len(t, published, 1)
	assert.Equal(t, endpoint, published[0].HostIP+":"+published[0].HostPort)

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", found.State.Pid))
	require.NoError(t, err)
	for _, line := range []string{"Uid:\t1000\t", "NoNewPrivs:\t1", "CapBnd:\t0000000000000000", "CapEff:\t0000000000000000"} {
		assert.Contains(t, string(status), line)
	}

	environment := h.environment(order.Instance)
	assert.Equal(t, "25565", environment["SPAWNER_PORT"])
	forwarded, err := url.Parse(environment["SPAWNER_URL"])
	require.NoError(t, err)
	assertClosed(t, "127.0.0.1:"+forwarded.Port())
}

// unlisted is a runtime whose list gives no cause to look at a server.
type unlisted struct{ agent.Runtime }

func (u unlisted) List(ctx context.Context) (map[domain.InstanceID]agent.Phase, error) {
	phases, err := u.Runtime.List(ctx)
	for id := range phases {
		phases[id] = agent.Running
	}
	return phases, err
}

func crashIsNoticedFromEvents(t *testing.T, h *host, engine *dockertest.Engine) {
	honest := h.runtime
	h.runtime = func(t testing.TB) agent.Runtime { return unlisted{honest(t)} }
	h.restart()
	order := h.startOrder()
	h.launch(order)
	require.NoError(t, engine.Client.ContainerKill(t.Context(), onlyContainer(t, engine).ID, "SIGKILL"))
	failure := h.await(order.Instance, domain.RuntimeExited).Failure
	assert.Equal(t, domain.Failure{Reason: domain.ServerExited, Detail: "the server exited with status 137"}, failure)
}

func outOfMemoryIsNamed(t *testing.T, h *host, _ *dockertest.Engine) {
	order := h.startOrder()
	h.launch(order)
	h.tell(order.Instance, "eat")
	failure := h.await(order.Instance, domain.RuntimeExited).Failure
	assert.Equal(t, domain.Failure{Reason: domain.OutOfMemory, Detail: "the server ran out of memory and exited with status 137"}, failure)
}

func removalByHandIsNoticed(t *testing.T, h *host, engine *dockertest.Engine) {
	order := h.startOrder()
	h.launch(order)
	h.shutDown()
	require.NoError(t, engine.Client.ContainerRemove(t.Context(), onlyContainer(t, engine).ID, container.RemoveOptions{Force: true}))
	h.restart()
	assert.Equal(t, domain.HostFault, h.obeyed(order, domain.RuntimeExited).Failure.Reason)
	assert.Empty(t, engine.Containers(t))
}

func strayContainerIsAdopted(t *testing.T, h *host, engine *dockertest.Engine) {
	order := h.startOrder()
	h.launch(order)
	h.shutDown()
	require.NoError(t, os.Rename(h.site().InstanceDir(order.Instance), filepath.Join(t.TempDir(), "moved")))
	adopted := domain.InstanceReport{Instance: order.Instance, State: domain.RuntimeRunning, Path: h.site().DataDir(order.Instance)}
	assert.Equal(t, []domain.InstanceReport{adopted}, h.restart().Runtimes)
	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
	assert.Empty(t, engine.Containers(t))
}

func onlyMissingImageIsPulled(t *testing.T, h *host, engine *dockertest.Engine) {
	var requests atomic.Int64
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	defer registry.Close()
	name := strings.TrimPrefix(registry.URL, "http://") + "/puppet:1"
	h.variant.Image = name

	failure := h.obeyed(h.startOrder(), domain.RuntimeExited).Failure
	assert.Equal(t, domain.CreateFailed, failure.Reason)
	assert.Contains(t, failure.Detail, name)
	assert.Positive(t, requests.Swap(0))

	require.NoError(t, engine.Client.ImageTag(t.Context(), "puppet:1", name))
	h.launch(h.startOrder())
	assert.Zero(t, requests.Load())
}

func registrysRefusalIsExplained(t *testing.T, h *host, _ *dockertest.Engine) {
	refusedWith := func(status int, code string) domain.Failure {
		registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v2/" {
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(status)
				_, _ = w.Write([]byte(`{"errors": [{"code": "` + code + `", "message": "no"}]}`))
			}
		}))
		defer registry.Close()
		h.variant.Image = strings.TrimPrefix(registry.URL, "http://") + "/puppet:1"
		return h.obeyed(h.startOrder(), domain.RuntimeExited).Failure
	}
	assert.Contains(t, refusedWith(http.StatusForbidden, "DENIED").Detail, "an agent pulls without a login")
	limited := refusedWith(http.StatusTooManyRequests, "TOOMANYREQUESTS")
	assert.Equal(t, domain.HostFault, limited.Reason, limited.Detail)

	closed := httptest.NewServer(nil)
	closed.Close()
	h.variant.Image = strings.TrimPrefix(closed.URL, "http://") + "/puppet:1"
	away := h.obeyed(h.startOrder(), domain.RuntimeExited).Failure
	assert.Equal(t, domain.HostFault, away.Reason, away.Detail)
	assert.Contains(t, away.Detail, "it cannot reach the registry")
}

func unreachableEngineIsUnknown(t *testing.T, h *host, engine *dockertest.Engine) {
	const socket = "/run/cable.sock"
	t.Setenv("DOCKER_HOST", "unix://"+socket)
	cut := plugCable(t, "unix", socket, dockertest.Socket)
	h.restart()
	kept, stopped, late := h.startOrder(), h.startOrder(), h.startOrder()
	running := h.launch(kept)
	h.launch(stopped)
	blind := func(keepAlive domain.KeepAlive) bool { return keepAlive.Blind != "" }

	// One agent loses its sight. The next has connected in time, but adopts blind.
	connected, reconnect := h.runtime(t), h.runtime
	assert.Empty(t, h.keepAliveAfter(cut, blind).Runtimes)
	h.runtime = func(testing.TB) agent.Runtime { return connected }
	assert.True(t, blind(h.restart()))
	h.runtime = reconnect
	h.obeyed(stopOrder(stopped.Instance), domain.RuntimeStopping)
	h.obeyed(late, domain.RuntimePreparing)
	assert.Len(t, engine.Containers(t), 2)
	assert.NotContains(t, states(h.history(stopped.Instance)), domain.RuntimeRemoved)

	sighted := func(keepAlive domain.KeepAlive) bool { return !blind(keepAlive) }
	seeing := h.keepAliveAfter(func() { plugCable(t, "unix", socket, dockertest.Socket) }, sighted)
	assert.Contains(t, seeing.Runtimes, running)
	h.await(stopped.Instance, domain.RuntimeRemoved)
	h.await(late.Instance, domain.RuntimeRunning)
	assert.NotContains(t, states(h.history(kept.Instance)), domain.RuntimeExited)
	h.shutDown()
}

func ownerOf(t *testing.T, path string) uint32 {
	var info syscall.Stat_t
	require.NoError(t, syscall.Stat(path, &info))
	return info.Uid
}

func rootAgentHandsOver(t *testing.T, h *host, _ *dockertest.Engine) {
	order := h.startOrder()
	order.Variant.Layers = []domain.Layer{h.layer("counts", "from the template\n"), h.layer("plugins/game/config.yml", "")}
	h.launch(order)
	h.tell(order.Instance, "count")
	h.awaitFile(order.Instance, "counts", "from the template\ncounted\n")
	for _, name := range []string{"world/region", "plugins/game", "plugins/game/config.yml"} {
		assert.EqualValues(t, 1000, ownerOf(t, h.path(order.Instance, name)), name)
	}
	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
	assert.NoDirExists(t, h.site().InstanceDir(order.Instance))
}

// The image names no user, so by itself it would run as root.
func plainAgentRemoves(t *testing.T, h *host, _ *dockertest.Engine) {
	const user = 1000
	h.shutDown()
	h.config.Dir = "/run/plain-agent"
	require.NoError(t, os.Mkdir(h.config.Dir, 0o700))
	require.NoError(t, os.Chown(h.config.Dir, user, user))
	require.NoError(t, os.Chown(dockertest.Socket, user, user))
	kill := h.startSeparately(user)
	defer kill(syscall.SIGKILL)

	order := h.startOrder()
	h.launch(order)
	assert.EqualValues(t, user, ownerOf(t, h.path(order.Instance, "world/region")))
	// Root leaves directories behind, as `docker cp` does: one that the engine can reach, and later one that it cannot.
	require.NoError(t, os.MkdirAll(h.path(order.Instance, "world/copied/inner"), 0o755))
	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
	assert.NoDirExists(t, h.site().InstanceDir(order.Instance))
	assert.NoDirExists(t, filepath.Join(h.config.Dir, "undeletable-"+string(order.Instance)))

	order = h.startOrder()
	h.launch(order)
	require.NoError(t, os.MkdirAll(h.path(order.Instance, "../copied/inner"), 0o755))
	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
	assert.DirExists(t, filepath.Join(h.config.Dir, "undeletable-"+string(order.Instance), "copied"))
}

// This needs Docker's test only for its mount namespace.
func fullDiskDamagesNothing(t *testing.T, h *host, _ *dockertest.Engine) {
	h.shutDown()
	h.config.Dir, h.config.DiskHeadroom = "/run/small-disk", 2*domain.MiB
	require.NoError(t, os.Mkdir(h.config.Dir, 0o700))
	require.NoError(t, exec.Command("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", h.config.Dir).Run())
	assert.Greater(t, h.restart().Disk.Free, 3*domain.MiB)
	kept, crashed := h.startOrder(), h.startOrder()
	running := h.launch(kept)
	h.launch(crashed)
	require.NoError(t, os.WriteFile(h.path(crashed.Instance, "soon"), []byte("crash"), 0o644))
	require.ErrorIs(t, os.WriteFile(filepath.Join(h.config.Dir, "ballast"), make([]byte, 4<<20), 0o600), syscall.ENOSPC)

	assert.Equal(t, domain.HostFault, h.obeyed(h.startOrder(), domain.RuntimeExited).Failure.Reason)
	keepAlive := h.restart()
	assert.Equal(t, domain.Disk{Free: 0, Headroom: 2 * domain.MiB}, keepAlive.Disk)
	assert.Contains(t, keepAlive.Runtimes, running)

	require.NoError(t, os.Rename(h.path(crashed.Instance, "soon"), h.path(crashed.Instance, "do")))
	failure := h.await(crashed.Instance, domain.RuntimeExited).Failure
	assert.Equal(t, domain.HostFault, failure.Reason)
	assert.Contains(t, failure.Detail, "the host's disk is full")
	h.obeyed(stopOrder(crashed.Instance), domain.RuntimeRemoved)
	assert.Equal(t, []domain.InstanceReport{running}, h.restart().Runtimes)
}
