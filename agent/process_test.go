package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	system "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent"
	"spawner/agent/docker"
	"spawner/agent/process"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/testkit"
	"spawner/internal/testkit/dockertest"
)

// separateAgent is an agent in a process of its own, which a test can kill.
type separateAgent struct {
	Dir, URL, Password string
	Ports              agent.PortRange
	Runtime            agent.RuntimeKind
	// User, unless it is zero, replaces the test's user and group.
	User int
}

const separateAgentVariable = "SEPARATE_AGENT"

func TestMain(m *testing.M) {
	if text := os.Getenv(separateAgentVariable); text != "" {
		panic(runSeparateAgent(text))
	}
	m.Run()
}

func runSeparateAgent(text string) error {
	var self separateAgent
	if err := json.Unmarshal([]byte(text), &self); err != nil {
		return err
	}
	if self.User != 0 {
		if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(self.User), syscall.Setuid(self.User)); err != nil {
			return err
		}
	}
	var runtime agent.Runtime = process.New()
	if self.Runtime == agent.Docker {
		var err error
		if runtime, err = docker.New(context.Background()); err != nil {
			return err
		}
	}
	link, err := bus.DialHost(context.Background(), bus.HostConfig{
		URL: self.URL, Network: domain.DefaultNetwork, Host: hostID, Password: self.Password, Logger: slog.Default(),
	})
	if err != nil {
		return err
	}
	running, err := agent.New(agent.Config{
		Host: hostID, Dir: self.Dir, Runtime: runtime, Link: link, ControllerURLs: []string{"unused"}, Ports: self.Ports,
		Layers: hookedLayers(func(context.Context) error { return nil }),
	})
	if err != nil {
		return err
	}
	return running.Run(context.Background())
}

// startSeparately returns a function that signals the agent's whole process
// group, as a terminal would, and waits for the agent's death.
func (h *host) startSeparately(user int) (kill func(syscall.Signal)) {
	config := separateAgent{h.config.Dir, h.busConfig().URL, h.busConfig().Password, h.config.Ports, h.runtime(h.t).Kind(), user}
	text, err := json.Marshal(config)
	require.NoError(h.t, err)
	command := exec.CommandContext(h.t.Context(), os.Args[0])
	command.Env = append(os.Environ(), separateAgentVariable+"="+string(text))
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	h.boot(func() { require.NoError(h.t, command.Start()) })
	h.t.Cleanup(func() { _ = command.Wait() })
	return func(signal syscall.Signal) {
		require.NoError(h.t, syscall.Kill(-command.Process.Pid, signal))
		require.Error(h.t, command.Wait())
	}
}

func (h *host) pid(id domain.InstanceID, file string) int {
	pid, err := strconv.Atoi(strings.TrimSpace(h.read(id, file)))
	require.NoError(h.t, err)
	return pid
}

func lives(pid int) bool {
	status, err := (&system.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, system.Zombie)
}

func TestAServerOutlivesAKilledAgentAndKeepsItsConsole(t *testing.T) {
	h := newHost(t, script(`echo $$ > pid; echo launched >> launches; while read line; do echo "$line" >> heard; done`))
	kill := h.startSeparately(0)
	order := h.startOrder()
	running := h.launch(order)
	kill(syscall.SIGKILL)

	assert.Equal(t, []domain.InstanceReport{running}, h.restart().Runtimes)
	for _, line := range []string{"say one", "say two"} {
		require.NoError(t, h.typeLine(order.Instance, line))
	}
	h.awaitFile(order.Instance, "heard", "say one\nsay two\n")

	require.NoError(t, syscall.Kill(h.pid(order.Instance, "pid"), syscall.SIGKILL))
	assert.Contains(t, h.await(order.Instance, domain.RuntimeExited).Failure.Detail, "its status is unknown")
}

func TestKillingTheAgentAmidLaunchesLosesAndDoublesNoServer(t *testing.T) {
	launches := filepath.Join(t.TempDir(), "launches")
	h := newHost(t, script(`echo $SPAWNER_INSTANCE_ID=$$ >> "$LAUNCHES"; exec sleep 600`))
	var orders []domain.Order
	for range 4 {
		kill := h.startSeparately(0)
		for range 20 {
			orders = append(orders, h.startOrder("LAUNCHES="+launches))
		}
		for _, order := range orders {
			h.send(order)
		}
		h.await(orders[len(orders)-18].Instance, domain.RuntimeRunning)
		kill(syscall.SIGKILL)
	}

	var want []string
	for _, account := range h.restart().Runtimes {
		if account.State == domain.RuntimeRunning {
			want = append(want, string(account.Instance))
		}
	}
	h.shutDown()
	var pids map[string]string
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		text, _ := os.ReadFile(launches)
		lines := strings.Fields(string(text))
		pids = variables(lines)
		assert.Len(t, lines, len(pids), "a server was launched twice")
		assert.Subset(t, slices.Collect(maps.Keys(pids)), want)
	}, patience, glance)
	h.stopAll()
	for id, text := range pids {
		pid, err := strconv.Atoi(text)
		require.NoError(t, err)
		assert.False(t, lives(pid), "%s was lost", id)
	}
}

func TestAServerWhosePIDWasNeverSavedIsFound(t *testing.T) {
	h := runningHost(t, script("echo $$ > pid; "+idle))
	order := h.startOrder()
	running, pid := h.launch(order), h.pid(order.Instance, "pid")
	h.shutDown()
	require.NoError(t, os.Remove(filepath.Join(h.site().InstanceDir(order.Instance), "process.json")))

	assert.Equal(t, []domain.InstanceReport{running}, h.restart().Runtimes)
	assert.False(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Killed)
	assert.False(t, lives(pid))
}

func TestAProcessThatInheritedAServersPIDIsLeftAlone(t *testing.T) {
	stranger := exec.CommandContext(t.Context(), "sleep", "600")
	stranger.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	require.NoError(t, stranger.Start())
	t.Cleanup(func() { _ = stranger.Wait() })
	h := runningHost(t, script("echo $$ > pid; "+idle))
	order := h.startOrder()
	h.launch(order)
	h.shutDown()
	require.NoError(t, syscall.Kill(h.pid(order.Instance, "pid"), syscall.SIGKILL))
	saved := fmt.Appendf(nil, `{"pid": %d, "birth": {"ticks": 1}}`, stranger.Process.Pid)
	require.NoError(t, os.WriteFile(filepath.Join(h.site().InstanceDir(order.Instance), "process.json"), saved, 0o600))

	assert.Equal(t, []domain.RuntimeState{domain.RuntimeExited}, states(h.restart().Runtimes))
	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
	assert.True(t, lives(stranger.Process.Pid))
}

func TestAServersChildrenEndWithIt(t *testing.T) {
	children := map[string]string{"plain": "sleep 600", "without the lock": "sleep 600 3<&-"}
	if runtime.GOOS == "linux" {
		children["in a session of its own"] = testkit.RequireProgram(t, "setsid") + " sleep 600"
		children["as a restart script leaves it"] = children["in a session of its own"] + " 3<&-"
	}
	for name, child := range children {
		t.Run(name, func(t *testing.T) {
			h := runningHost(t, script(child+` & echo $! > child; echo $$ > pid; `+idle))
			stopped, crashed := h.startOrder(), h.startOrder()
			h.launch(stopped)
			h.launch(crashed)

			pid := h.pid(stopped.Instance, "child")
			assert.False(t, h.obeyed(stopOrder(stopped.Instance), domain.RuntimeRemoved).Killed)
			assert.False(t, lives(pid))

			require.NoError(t, syscall.Kill(h.pid(crashed.Instance, "pid"), syscall.SIGKILL))
			assert.Equal(t, "the server was ended by SIGKILL", h.await(crashed.Instance, domain.RuntimeExited).Failure.Detail)
			assert.False(t, lives(h.pid(crashed.Instance, "child")))
		})
	}
}

func TestAServerBehindAStartScriptGetsItsGrace(t *testing.T) {
	h := runningHost(t, script("./server; echo ended"))
	saved := filepath.Join(t.TempDir(), "saved")
	order := h.startOrder("SAVED=" + saved)
	order.Variant.Layers = []domain.Layer{h.layer("server", `#!/bin/sh
trap 'sleep 0.2; touch "$SAVED"; exit' TERM
echo launched >> launches
while :; do sleep 0.05; done`)}
	h.launch(order)
	assert.False(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Killed)
	assert.FileExists(t, saved)
}

func TestAProcessGetsExactlyTheDocumentedEnvironment(t *testing.T) {
	puppet := dockertest.BuildStatic(t, puppetPackage) // first, since the compiler keeps its cache under HOME
	for _, name := range []string{"LANG", "TZ", "JAVA_HOME", "HOME"} {
		t.Setenv(name, "C")
	}
	h := runningHost(t, processes(puppet))
	order := h.startOrder("LANG=nb_NO", "server.port=${SPAWNER_PORT}")
	port := strings.TrimPrefix(h.launch(order).Endpoint, "127.0.0.1:")
	assert.Equal(t, map[string]string{
		"PATH": os.Getenv("PATH"), "LANG": "nb_NO", "TZ": "C", "JAVA_HOME": "C", "PUPPET_HOST": "127.0.0.1", "server.port": port,
		"SPAWNER_INSTANCE_ID": string(order.Instance), "SPAWNER_URL": h.config.ControllerURLs[0],
		"SPAWNER_TOKEN": h.token(order.Instance), "SPAWNER_PORT": port, "SPAWNER_GROUP": "lobby",
	}, h.environment(order.Instance))
}

func TestAServersOutputStaysBoundedAndAGapInItIsNamed(t *testing.T) {
	h := runningHost(t, script(`echo first; echo launched >> launches; until [ -e do ]; do sleep 0.01; done
		yes "$FILLER" | head -n 20000; echo last words; echo done > done; exec sleep 600`))
	order := h.startOrder("FILLER=" + strings.Repeat("y", 1000))
	id := order.Instance
	h.launch(order)
	h.awaitLine(id, "first")
	h.shutDown()
	h.tell(id, "go on")
	h.awaitFile(id, "done", "done\n")

	h.restart()
	require.Eventually(t, func() bool {
		var info syscall.Stat_t
		return syscall.Stat(filepath.Join(h.site().InstanceDir(id), "output.log"), &info) == nil && info.Blocks*512 < 9<<20
	}, patience, glance)
	h.awaitLine(id, "last words")
	assert.Equal(t, []string{
		"first", "[spawner] earlier output was dropped before it could be sent", strings.Repeat("y", 1000), "last words",
	}, slices.Compact(h.lines(id)))
}

func TestAServerThatNeverReadsItsInputBlocksNothing(t *testing.T) {
	h := runningHost(t, script(idle))
	order := h.startOrder()
	h.launch(order)
	var err error
	for err == nil {
		err = h.typeLine(order.Instance, strings.Repeat("x", bus.ConsoleLineLimit))
	}
	require.ErrorContains(t, err, "the server does not read its input")
	assert.False(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Killed)

	// Half of this grace would outlast the test's patience.
	order = h.startOrder()
	order.Grace = domain.Hour
	h.launch(order)
	assert.False(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Killed)
}

func TestAServerThatReadsItsStopIsLeftToSave(t *testing.T) {
	h := runningHost(t, script(`sleep 600 & echo launched >> launches; read line; sleep 1.2; echo "$line: saved"`))
	order := h.startOrder()
	order.Grace = domain.Hour
	h.launch(order)
	assert.False(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Killed)
	assert.Equal(t, []string{"stop: saved"}, h.lines(order.Instance))
}

func TestAFrozenServerFailsItsPingAndIsKilled(t *testing.T) {
	h := runningHost(t, script(`echo $$ > pid; exec "$PUPPET"`))
	order := h.startOrder("PUPPET=" + dockertest.BuildStatic(t, puppetPackage))
	order.Grace = 200 * domain.Millisecond
	h.launch(order)
	ping := domain.Order{Operation: domain.Ping, Instance: order.Instance}
	require.True(t, h.obeyed(ping, domain.RuntimeRunning).Ping.Answered)

	server := &system.Process{Pid: int32(h.pid(order.Instance, "pid"))}
	require.NoError(t, server.Suspend())
	h.until("the signal takes effect", func() bool {
		status, _ := server.Status()
		return slices.Contains(status, system.Stop)
	})
	assert.False(t, h.obeyed(ping, domain.RuntimeRunning).Ping.Answered)
	assert.True(t, h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved).Killed)
}

func BenchmarkSixHundredProcesses(b *testing.B) {
	const servers = 600
	for b.Loop() {
		h := newHost(b, script(idle))
		h.config.Ports, h.config.Logger = agent.PortRange{First: 31100, Last: 32000}, slog.New(slog.DiscardHandler)
		h.variant.Layers = []domain.Layer{h.layer("server.properties", "")}
		h.restart()
		began := time.Now()
		for range servers {
			h.send(h.startOrder())
		}
		h.until("all run", func() bool {
			return len(slices.DeleteFunc(states(h.reported), func(s domain.RuntimeState) bool { return s != domain.RuntimeRunning })) == servers
		})
		b.ReportMetric(float64(time.Since(began).Milliseconds()), "ms/start-all")

		before := cpuTime(b)
		time.Sleep(10 * time.Second)
		b.ReportMetric(float64((cpuTime(b)-before).Microseconds())/10e3, "idle-cpu-ms/s")
		b.ReportMetric(float64(pprof.Lookup("threadcreate").Count()), "threads")

		h.shutDown()
		began = time.Now()
		require.Equal(b, servers, h.stopAll())
		b.ReportMetric(float64(time.Since(began).Milliseconds()), "ms/stop-all")
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
