package agent_test

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent"
	"spawner/agent/process"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/layers"
	"spawner/internal/restic"
	"spawner/internal/testkit"
)

// backend is a runtime, and a variant that it can run.
type backend struct {
	runtime func(t testing.TB) agent.Runtime
	variant domain.Variant
	grace   domain.Duration
}

func processes(command ...string) backend {
	return backend{
		runtime: func(testing.TB) agent.Runtime { return process.New() },
		variant: domain.Variant{ID: "test", Command: command, Environment: map[string]string{"PUPPET_HOST": "127.0.0.1"}},
		grace:   10 * domain.Second,
	}
}

// host is an agent's directory, the agent that runs in it now, and its controller.
type host struct {
	*controller
	backend
	config agent.Config
	store  *layers.Store
	// busURL is where the agent dials.
	busURL   string
	shutDown func()
	// running is the runtime of the agent that runs now.
	running agent.Runtime
}

// answering returns the URL of an API that answers every call with one status.
func answering(t testing.TB, status int) string {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
	t.Cleanup(api.Close)
	return api.URL
}

// neverBackedUp stands for a controller that has no place for backups. The end-to-end tests have real ones.
type neverBackedUp struct{}

func (neverBackedUp) TraceWorld(context.Context, domain.GroupID) (wire.WorldTrace, error) {
	return wire.WorldTrace{}, nil
}
func (neverBackedUp) BackupFiles(domain.GroupID, wire.PlaceID) restic.Store { return nil }
func (neverBackedUp) OpenBackups(context.Context, domain.GroupID, wire.BackupRequest) (wire.BackupAccess, error) {
	return wire.BackupAccess{}, errors.New("no place can take the backup")
}

func newHost(t testing.TB, backend backend) *host {
	store, err := layers.Open(t.TempDir())
	require.NoError(t, err)
	// A range of its own keeps this agent from racing another test's for a port.
	first := uint16(23000 + 100*mathrand.N(80))
	h := &host{controller: newController(t), backend: backend, store: store, shutDown: func() {}, config: agent.Config{
		Network: domain.DefaultNetwork, Host: hostID, Dir: t.TempDir(), Layers: store, ControllerURLs: []string{answering(t, http.StatusTeapot)},
		Ports: agent.PortRange{First: first, Last: first + 99}, Version: "1.2.3", FreezeLimit: patience, Logger: testkit.Logger(t),
	}}
	h.busURL, h.config.Backups = h.server.URL(), neverBackedUp{}
	t.Cleanup(func() {
		h.shutDown()
		h.stopAll()
	})
	return h
}

func runningHost(t testing.TB, backend backend) *host {
	h := newHost(t, backend)
	h.restart()
	return h
}

func (h *host) busConfig() bus.HostConfig {
	return bus.HostConfig{
		URL: h.busURL, Network: domain.DefaultNetwork, Host: hostID,
		Password: "any", Logger: slog.New(slog.DiscardHandler),
	}
}

// restart ends any agent, starts a new one and returns its first keep-alive.
func (h *host) restart() domain.KeepAlive {
	h.shutDown()
	link, err := bus.DialHost(h.t.Context(), h.busConfig())
	require.NoError(h.t, err)
	config := h.config
	config.Link, config.Runtime = link, h.runtime(h.t)
	h.running = config.Runtime
	running, err := agent.New(config)
	require.NoError(h.t, err)
	ctx, cancel := context.WithCancel(h.t.Context())
	ended := make(chan error)
	h.shutDown = func() {
		h.shutDown = func() {}
		cancel()
		assert.NoError(h.t, <-ended)
		link.Close()
	}
	return h.boot(func() { go func() { ended <- running.Run(ctx) }() })
}

func (h *host) stopAll() int {
	stopped, err := agent.StopAll(context.Background(), h.config.Dir, h.runtime(h.t), h.config.Logger)
	assert.NoError(h.t, err)
	return stopped
}

// startOrder is for a new instance, with more variables as NAME=value.
func (h *host) startOrder(environment ...string) domain.Order {
	variant := h.variant
	variant.Environment = maps.Clone(variant.Environment)
	maps.Copy(variant.Environment, variables(environment))
	return domain.Order{
		Operation: domain.Start, Instance: domain.InstanceID(rand.Text()[:16]), Group: "lobby", Variant: &variant,
		Mark: domain.LogMark{Position: 42, Hash: "abc"}, Grace: h.grace,
	}
}

func stopOrder(id domain.InstanceID) domain.Order {
	return domain.Order{Operation: domain.Stop, Instance: id}
}

// launch returns once the server has written the file "launches".
func (h *host) launch(order domain.Order) domain.InstanceReport {
	h.t.Helper()
	running := h.obeyed(order, domain.RuntimeRunning)
	h.awaitFile(order.Instance, "launches", "launched\n")
	return running
}

func (h *host) layer(name, content string) domain.Layer {
	dir := h.t.TempDir()
	require.NoError(h.t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
	require.NoError(h.t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755))
	return h.layerOf(dir)
}

func (h *host) layerOf(dir string) domain.Layer {
	manifest, err := layers.Scan(dir)
	require.NoError(h.t, err)
	require.NoError(h.t, layers.Send(h.t.Context(), h.store, dir, manifest, func(layers.Entry) {}))
	return domain.Layer{ID: "test", Checksum: manifest.Checksum()}
}

func (h *host) site() agent.Site { return agent.Site{Dir: h.config.Dir} }

func (h *host) path(id domain.InstanceID, name string) string {
	return filepath.Join(h.site().DataDir(id), name)
}

func (h *host) read(id domain.InstanceID, name string) string {
	text, _ := os.ReadFile(h.path(id, name))
	return string(text)
}

func (h *host) awaitFile(id domain.InstanceID, name, want string) {
	h.t.Helper()
	require.EventuallyWithT(h.t, func(t *assert.CollectT) { assert.Equal(t, want, h.read(id, name)) }, patience, glance)
}

func (h *host) tell(id domain.InstanceID, action string) {
	require.NoError(h.t, os.WriteFile(h.path(id, "do"), []byte(action), 0o644))
}

func (h *host) environment(id domain.InstanceID) map[string]string {
	return variables(strings.Split(strings.TrimSpace(h.read(id, "environment")), "\n"))
}

func variables(lines []string) map[string]string {
	values := map[string]string{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, "=")
		values[name] = value
	}
	return values
}
