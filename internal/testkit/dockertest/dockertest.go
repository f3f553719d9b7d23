// Package dockertest runs a test against a real Docker engine of its own. The
// test binary starts itself again in fresh network, mount and PID namespaces, so
// the machine's firewall, routes and engine are untouched and nothing survives.
// It needs Linux, root, dockerd, unshare and ip.
package dockertest

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/testkit"
)

// insideVariable tells a test binary that it has been started in the namespaces.
const insideVariable = "DOCKERTEST_INSIDE"

// Socket is where the engine listens, in a /run that only the test sees.
const Socket = "/run/dockertest.sock"

// enter runs as PID 1. It stays, to reap orphans and to take every process with
// it, and hides the directories in which an engine writes unasked, and the machine's firewall settings.
const enter = `set -e
mount -t tmpfs tmpfs /run
for dir in /etc/docker /opt/containerd /etc/ufw; do if [ -d $dir ]; then mount -t tmpfs tmpfs $dir; fi; done
ip link set lo up
"$@"
exit $?`

// Engine is a running Docker engine that no other test uses.
type Engine struct {
	Client *client.Client
	dir    string
	daemon *exec.Cmd
}

// Run calls test in a second copy of the test binary, with loopback as the only
// network and DOCKER_HOST set, and fails t if that fails. Whatever t does before
// or after happens in both copies, so make Run its only statement.
func Run(t *testing.T, test func(t *testing.T, engine *Engine)) {
	t.Helper()
	Isolate(t, nil, func(t *testing.T) { test(t, startEngine(t)) })
}

// Isolate is [Run] without an engine, for a test that mounts disks. The copy is given the flags.
func Isolate(t *testing.T, flags []string, test func(t *testing.T)) {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		test(t)
		return
	}
	arguments := append([]string{"-test.run=" + only(t, "test.run")}, flags...)
	if deadline, limited := t.Deadline(); limited {
		// The copy times out first, so that its stacks are shown and it does not linger.
		arguments = append(arguments, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	output, err := runInside(t, arguments...)
	logInside(t, output)
	require.NoError(t, err)
	if strings.Contains(output, "--- SKIP: "+t.Name()+" (") {
		t.SkipNow()
	}
	require.Contains(t, output, "--- PASS: "+t.Name()+" (", "the copy did not run this test")
}

// Measure is [Run] for a benchmark that makes its own rounds. It calls measure
// once, and reports as b's own the metrics that measure reported.
func Measure(b *testing.B, measure func(b *testing.B, engine *Engine)) {
	b.Helper()
	if os.Getenv(insideVariable) != "" {
		measure(b, startEngine(b))
		return
	}
	var result [][]string
	for b.Loop() {
		output, err := runInside(b, "-test.run=^$", "-test.benchtime=1x", "-test.bench="+only(b, "test.bench"))
		if result = metric.FindAllStringSubmatch(resultLine.FindString(output), -1); err != nil || result == nil {
			logInside(b, output)
			b.Fatalf("the copy gave no result: %v", err)
		}
	}
	for _, found := range result {
		value, err := strconv.ParseFloat(found[1], 64)
		require.NoError(b, err)
		b.ReportMetric(value, found[2])
	}
}

var (
	resultLine = regexp.MustCompile(`(?m)^Benchmark\S+\s+1\t.*$`)
	metric     = regexp.MustCompile(`\t *([0-9.]+) (\S+)`)
)

func runInside(t testing.TB, arguments ...string) (output string, err error) {
	t.Helper()
	requireNamespaces(t)
	self, err := os.Executable()
	require.NoError(t, err)
	inside := exec.CommandContext(t.Context(), "unshare", append([]string{
		"--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", enter, "sh", self, "-test.v",
	}, arguments...)...)
	inside.Env = append(os.Environ(), insideVariable+"=1", "DOCKER_HOST=unix://"+Socket,
		"DOCKER_API_VERSION=", "DOCKER_CERT_PATH=", "DOCKER_TLS_VERIFY=")
	text, err := inside.CombinedOutput()
	return string(text), err
}

func logInside(t testing.TB, output string) {
	t.Helper()
	// The bars keep tools from taking the copy's results for this binary's.
	t.Log("inside the namespaces:\n| " + strings.ReplaceAll(output, "\n", "\n| "))
}

// only selects t, and of its subtests those that the user asked for with a flag.
func only(t testing.TB, flagName string) string {
	levels := strings.Split(t.Name(), "/")
	for i, name := range levels {
		levels[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	if asked := strings.Split(flag.Lookup(flagName).Value.String(), "/"); len(asked) > len(levels) {
		levels = append(levels, asked[len(levels):]...)
	}
	return strings.Join(levels, "/")
}

func requireNamespaces(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		testkit.Missing(t, "root on Linux, to start a private Docker engine")
	}
	for _, program := range []string{"dockerd", "unshare", "ip"} {
		testkit.RequireProgram(t, program)
	}
	if output, err := exec.Command("unshare", "--net", "--mount", "--pid", "--fork", "true").CombinedOutput(); err != nil {
		testkit.Missing(t, "the right to create namespaces ("+strings.TrimSpace(string(output))+")")
	}
}

func startEngine(t testing.TB) *Engine {
	t.Helper()
	connection, err := client.NewClientWithOpts(client.WithHost("unix://"+Socket), client.WithAPIVersionNegotiation())
	require.NoError(t, err)
	engine := &Engine{Client: connection, dir: t.TempDir()}
	t.Cleanup(func() {
		engine.Stop(t)
		if text, err := os.ReadFile(engine.logPath()); err == nil && t.Failed() {
			t.Logf("dockerd:\n%s", text)
		}
	})
	engine.Start(t)
	t.Cleanup(func() {
		// Otherwise the engine's shutdown would wait out each one's grace.
		for _, left := range engine.Containers(t) {
			assert.NoError(t, connection.ContainerRemove(context.Background(), left.ID, container.RemoveOptions{Force: true}))
		}
		assert.NoError(t, connection.Close())
	})
	return engine
}

func (e *Engine) logPath() string { return filepath.Join(e.dir, "dockerd.log") }

// Start starts an engine that was stopped.
func (e *Engine) Start(t testing.TB) {
	t.Helper()
	log, err := os.OpenFile(e.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(t, err)
	defer log.Close()
	daemon := exec.Command("dockerd", "--host=unix://"+Socket, "--pidfile=/run/dockertest.pid",
		"--data-root="+filepath.Join(e.dir, "data"), "--exec-root=/run/dockertest",
		"--iptables=false", "--ip-masq=false", "--ip-forward=false", "--log-level=warn")
	daemon.Stdout, daemon.Stderr = log, log
	require.NoError(t, daemon.Start())
	e.daemon = daemon
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := e.Client.Ping(t.Context())
		assert.NoError(c, err)
	}, time.Minute, 50*time.Millisecond, "dockerd did not start")
}

// Stop shuts the engine down as systemd would, and with it every container.
func (e *Engine) Stop(t testing.TB) {
	if daemon := e.daemon; daemon != nil {
		e.daemon = nil
		assert.NoError(t, daemon.Process.Signal(syscall.SIGTERM))
		assert.NoError(t, daemon.Wait())
	}
}

// Containers lists every container, running or not.
func (e *Engine) Containers(t testing.TB) []container.Summary {
	t.Helper()
	containers, err := e.Client.ContainerList(context.Background(), container.ListOptions{All: true})
	require.NoError(t, err)
	return containers
}
