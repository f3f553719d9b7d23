package agent_test

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent/mcping"
	"spawner/domain"
	"spawner/internal/testkit/dockertest"
)

const puppetPackage = "spawner/agent/testdata/puppet"

func TestTheProcessRuntimeKeepsTheContract(t *testing.T) {
	testContract(t, processes(dockertest.BuildStatic(t, puppetPackage)))
}

// testContract is what must hold under every runtime.
func testContract(t *testing.T, backend backend) {
	for name, test := range map[string]func(*testing.T, *host){
		"a server runs with its files and environment, and leaves nothing": serverRunsAndLeavesNothing,
		"a server gets the pin, and a way to every controller":             serverReachesEveryController,
		"a crash is reported with clean last words, and its files stay":    crashIsReported,
		"a restarted agent adopts servers and launches none again":         restartedAgentAdopts,
		"a server that ended while no agent ran is reported":               unwatchedEndIsReported,
		"a server that ignores its stop is killed":                         stubbornServerIsKilled,
		"the next agent finishes an interrupted stop":                      interruptedStopIsFinished,
		"a server that is ready by ping is pinged unasked":                 serverIsPinged,
		"a game's signs are reported, also by the next agent":              gameShowsItsSigns,
		"a game's last line is read before its exit is reported":           lastLineIsASign,
		"a command that does not exist is the variant's fault":             missingCommandFails,
		"output arrives as bounded plain text, with the token masked":      outputIsClean,
		"a backlog drains once after a cut-off and after a restart":        backlogDrains,
		"an adopted server has its console, and stops by it":               adoptedServerHasConsole,
		"a server that reads no input is signalled in time":                deafServerIsSignalled,
		"a halted server keeps its files until it is stopped":              haltKeepsFiles,
		"a copy of the directory owns no server":                           copyOwnsNothing,
		"StopAll ends its own directory's servers only":                    stopAllEndsItsOwn,

		"a world outlives stops, crashes, StopAll and a new template":   worldOutlivesItsServers,
		"a second server waits for a world, whatever the agent forgets": secondServerWaits,
		"a persistent server has its whole grace undisturbed":           wholeGraceIsUndisturbed,
		"a kill by StopAll is reported by the next agent":               killIsRemembered,
		"a running server's backup is consistent, and can be restored":  runningWorldIsBackedUp,
		"a database that never rests is backed up whole":                restlessDatabaseIsBackedUp,
		"a server that an agent left frozen goes on":                    frozenServerIsThawed,
		"a restore gets in between two servers, and never under one":    restoreWaitsForItsTurn,
		"saving comes back on when a backup fails":                      savingComesBackOn,
	} {
		t.Run(name, func(t *testing.T) { test(t, runningHost(t, backend)) })
	}
}

func serverRunsAndLeavesNothing(t *testing.T, h *host) {
	t.Setenv("SPAWNER_NETWORK_SECRET", "not for servers")
	t.Setenv("TZ", "Europe/Oslo")
	order := h.startOrder("MOTD=${SPAWNER_GROUP} for $5 ${OTHER}", "SPAWNER_TOKEN=forged")
	order.Variant.Layers = []domain.Layer{h.layer("server.properties", "pvp=true")}
	id := order.Instance

	running := h.launch(order)
	assert.Equal(t, domain.InstanceReport{
		Instance: id, State: domain.RuntimeRunning, Group: "lobby", Mark: order.Mark, Endpoint: running.Endpoint, Path: h.site().DataDir(id),
		Resources: order.Variant.Resources,
	}, running)
	status, err := mcping.Ping(t.Context(), running.Endpoint)
	require.NoError(t, err)
	assert.Equal(t, 7, status.Players.Online)
	assert.Equal(t, "pvp=true", h.read(id, "server.properties"))
	assert.Subset(t, h.environment(id), map[string]string{
		"SPAWNER_INSTANCE_ID": string(id), "SPAWNER_GROUP": "lobby", "SPAWNER_TOKEN": h.token(id),
		"TZ": "Europe/Oslo", "MOTD": "lobby for $5 ${OTHER}",
	})
	assert.NotContains(t, h.environment(id), "SPAWNER_NETWORK_SECRET")
	h.tell(id, "call")
	h.awaitFile(id, "calls", "418 I'm a teapot\n")

	assert.False(t, h.obeyed(stopOrder(id), domain.RuntimeRemoved).Killed)
	assert.NoDirExists(t, h.site().InstanceDir(id))
	assertClosed(t, running.Endpoint)
	assert.Empty(t, h.restart().Runtimes)
}

func serverReachesEveryController(t *testing.T, h *host) {
	h.config.ControllerURLs = append(h.config.ControllerURLs, answering(t, http.StatusGone))
	h.config.Pin = "sha256//key"
	h.restart()
	order := h.startOrder()
	h.launch(order)
	assert.Equal(t, "sha256//key", h.environment(order.Instance)[domain.EnvPin])

	h.restart()
	h.launch(h.startOrder()) // by now the ways are open again
	h.tell(order.Instance, "call")
	h.awaitFile(order.Instance, "calls", "418 I'm a teapot\n410 Gone\n")
}

func assertClosed(t *testing.T, endpoint string) {
	t.Helper()
	if conn, err := net.Dial("tcp", endpoint); !assert.Error(t, err, "%s still listens", endpoint) {
		_ = conn.Close()
	}
}

func crashIsReported(t *testing.T, h *host) {
	order := h.startOrder()
	id := order.Instance
	h.launch(order)
	h.tell(id, "crash")

	failure := h.await(id, domain.RuntimeExited).Failure
	assert.Equal(t, domain.ServerExited, failure.Reason)
	assert.Regexp(t, `(?s)^the server exited with status 3\n.*earlier line\n+token \[redacted\]� was refused$`, failure.Detail)
	assert.True(t, utf8.ValidString(failure.Detail))
	assert.LessOrEqual(t, len(failure.Detail), domain.FailureDetailLimit)
	records, err := filepath.Glob(filepath.Join(h.site().InstanceDir(id), "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, records)
	for _, record := range records {
		text, err := os.ReadFile(record)
		require.NoError(t, err)
		assert.NotContains(t, string(text), h.token(id))
	}

	h.restart()
	assert.Equal(t, failure, h.obeyed(order, domain.RuntimeExited).Failure)
	assert.Equal(t, "launched\n", h.read(id, "launches"))
	assert.False(t, h.obeyed(stopOrder(id), domain.RuntimeRemoved).Killed)
	assert.NoDirExists(t, h.site().InstanceDir(id))
}

func restartedAgentAdopts(t *testing.T, h *host) {
	first, second := h.startOrder(), h.startOrder()
	running := h.launch(first)
	assert.Equal(t, running, h.obeyed(first, domain.RuntimeRunning))

	assert.Equal(t, []domain.InstanceReport{running}, h.restart().Runtimes)
	assert.Equal(t, running, h.obeyed(first, domain.RuntimeRunning))
	assert.NotEqual(t, running.Endpoint, h.launch(second).Endpoint)
	assert.Equal(t, "launched\n", h.read(first.Instance, "launches"))
	h.tell(first.Instance, "call")
	h.awaitFile(first.Instance, "calls", "418 I'm a teapot\n")

	h.restart()
	assert.False(t, h.obeyed(stopOrder(second.Instance), domain.RuntimeRemoved).Killed)
	h.tell(first.Instance, "crash")
	assert.Contains(t, h.await(first.Instance, domain.RuntimeExited).Failure.Detail, "token [redacted]")
}

func unwatchedEndIsReported(t *testing.T, h *host) {
	order := h.startOrder()
	endpoint := h.launch(order).Endpoint
	h.shutDown()
	h.tell(order.Instance, "crash")
	require.Eventually(t, func() bool {
		_, err := mcping.Ping(t.Context(), endpoint)
		return err != nil
	}, patience, glance)

	h.restart()
	failure := h.await(order.Instance, domain.RuntimeExited).Failure
	assert.Equal(t, domain.ServerExited, failure.Reason)
	assert.True(t, strings.HasSuffix(failure.Detail, "was refused"), failure.Detail)
}

func stubbornServerIsKilled(t *testing.T, h *host) {
	order := h.startOrder("PUPPET_STUBBORN=yes")
	running := h.launch(order)
	stop := stopOrder(order.Instance)
	stop.Grace = 200 * domain.Millisecond
	assert.True(t, h.obeyed(stop, domain.RuntimeRemoved).Killed)
	assertClosed(t, running.Endpoint)
	assert.True(t, h.obeyed(stop, domain.RuntimeRemoved).Killed, "a repeated stop gets the same answer")
}

func interruptedStopIsFinished(t *testing.T, h *host) {
	order := h.startOrder("PUPPET_STUBBORN=yes")
	order.Grace = 200 * domain.Millisecond
	running := h.launch(order)
	stop := stopOrder(order.Instance)
	stop.Grace = domain.Hour
	h.obeyed(stop, domain.RuntimeStopping)

	h.restart()
	assert.True(t, h.await(order.Instance, domain.RuntimeRemoved).Killed)
	assertClosed(t, running.Endpoint)
}

func serverIsPinged(t *testing.T, h *host) {
	order := h.startOrder()
	order.Variant.Ready = domain.ReadyByPing
	h.launch(order)
	answered := func(account domain.InstanceReport) bool { return account.Ping != nil && account.Ping.Answered }
	assert.Equal(t, 7, h.awaitAccount(order.Instance, 0, answered).Ping.Players)

	h.shutDown()
	heard := len(h.history(order.Instance))
	assert.Nil(t, h.restart().Runtimes[0].Ping)
	h.awaitAccount(order.Instance, heard, answered)
}

func missingCommandFails(t *testing.T, h *host) {
	order := h.startOrder()
	order.Variant.Command = []string{"no-such-program"}
	failure := h.obeyed(order, domain.RuntimeExited).Failure
	assert.Equal(t, domain.CreateFailed, failure.Reason)
	assert.Contains(t, failure.Detail, "no-such-program")
	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
}

func stopAllEndsItsOwn(t *testing.T, h *host) {
	neighbour := runningHost(t, h.backend)
	first, second := h.startOrder(), h.startOrder()
	endpoints := []string{h.launch(first).Endpoint, h.launch(second).Endpoint}
	spared := neighbour.launch(first)

	h.shutDown()
	assert.Equal(t, 2, h.stopAll())
	for _, endpoint := range endpoints {
		assertClosed(t, endpoint)
	}
	assert.Equal(t, []domain.InstanceReport{spared}, neighbour.restart().Runtimes)
	assert.Empty(t, h.restart().Runtimes)
	h.obeyed(first, domain.RuntimeRemoved)
}
