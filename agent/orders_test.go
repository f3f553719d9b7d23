package agent_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent"
	"spawner/agent/docker"
	"spawner/agent/process"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/layers"
)

// script runs a shell script, which must go on to write the file "launches".
func script(text string) backend {
	scripts := processes("sh", "-c", text)
	scripts.grace = 3 * domain.Second // A tenth of it is spent on each that reads no input.
	return scripts
}

const idle = "echo launched >> launches; exec sleep 600"

func states(history []domain.InstanceReport) (states []domain.RuntimeState) {
	for _, account := range history {
		states = append(states, account.State)
	}
	return states
}

// hookedLayers lets a test stall or fail a layout.
type hookedLayers func(ctx context.Context) error

func (hookedLayers) Contents(context.Context, []domain.Layer) ([]layers.Content, error) {
	return nil, nil
}

func (hook hookedLayers) LayOutSome(ctx context.Context, _ []domain.Layer, _ layers.Selection, _ string) error {
	return hook(ctx)
}

func TestAStartThatArrivesAfterItsStopLaunchesNothing(t *testing.T) {
	h := runningHost(t, script(idle))
	order := h.startOrder()
	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
	h.obeyed(order, domain.RuntimeRemoved)
	h.restart()
	h.obeyed(order, domain.RuntimeRemoved)
	assert.NoDirExists(t, h.site().InstanceDir(order.Instance))
}

func TestATombstoneIsPrunedAfterADay(t *testing.T) {
	h := runningHost(t, script(idle))
	old, recent := h.startOrder().Instance, h.startOrder().Instance
	h.obeyed(stopOrder(old), domain.RuntimeRemoved)
	h.obeyed(stopOrder(recent), domain.RuntimeRemoved)
	tombstone := func(id domain.InstanceID) string { return filepath.Join(h.config.Dir, "stopped", string(id)) }
	require.NoError(t, os.Chtimes(tombstone(old), time.Time{}, time.Now().Add(-25*time.Hour)))

	h.restart()
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.NoFileExists(t, tombstone(old)) }, patience, glance)
	assert.FileExists(t, tombstone(recent))
}

func TestStopsCancelLaunchesAndWaitForNone(t *testing.T) {
	h := runningHost(t, script(idle))
	running := h.startOrder()
	h.launch(running)
	stalled := make(chan struct{}, 1000)
	h.config.Layers = hookedLayers(func(ctx context.Context) error {
		stalled <- struct{}{}
		<-ctx.Done()
		return ctx.Err()
	})
	h.restart()
	var orders []domain.Order
	for range 20 {
		orders = append(orders, h.startOrder())
		h.obeyed(orders[len(orders)-1], domain.RuntimePreparing)
	}
	<-stalled

	h.obeyed(stopOrder(running.Instance), domain.RuntimeRemoved)
	for _, order := range []domain.Order{orders[19], orders[0]} {
		h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
		allowed := []domain.RuntimeState{domain.RuntimePreparing, domain.RuntimeStopping, domain.RuntimeRemoved}
		assert.Subset(t, allowed, states(h.history(order.Instance)))
		assert.NoDirExists(t, h.site().InstanceDir(order.Instance))
	}

	// The others never got as far as a launch, so the next agent may still give them one.
	h.shutDown()
	h.config.Layers = h.store
	assert.Empty(t, h.restart().Runtimes)
	h.launch(orders[1])
}

func TestALaunchWaitsForAnAbsentControllerButNotForOneThatRefuses(t *testing.T) {
	h := runningHost(t, script(idle))
	h.withhold(bus.ErrUnavailable)
	order := h.startOrder()
	h.send(order)
	h.until("a second request", func() bool { return h.asked >= 2 })
	h.withhold(nil)
	h.await(order.Instance, domain.RuntimeRunning)

	h.withhold(bus.ErrRefused)
	assert.Equal(t, domain.HostFault, h.obeyed(h.startOrder(), domain.RuntimeExited).Failure.Reason)
}

func TestServersGetTheLowestPortThatNothingHolds(t *testing.T) {
	h := newHost(t, script(idle))
	h.config.Ports.Last = h.config.Ports.First + 2
	endpoint := func(offset uint16) string { return fmt.Sprintf("127.0.0.1:%d", h.config.Ports.First+offset) }
	squatter, err := net.Listen("tcp", endpoint(0))
	require.NoError(t, err)
	defer squatter.Close()
	assert.Equal(t, 3, h.restart().Offer.Ports)

	first := h.startOrder()
	assert.Equal(t, endpoint(1), h.launch(first).Endpoint)
	h.restart()
	assert.Equal(t, endpoint(2), h.launch(h.startOrder()).Endpoint, "an adopted server keeps its port, listening or not")
	failure := h.obeyed(h.startOrder(), domain.RuntimeExited).Failure
	assert.Equal(t, domain.HostFault, failure.Reason)
	assert.Contains(t, failure.Detail, "no port of "+h.config.Ports.String())

	h.obeyed(stopOrder(first.Instance), domain.RuntimeRemoved)
	assert.Equal(t, endpoint(1), h.launch(h.startOrder()).Endpoint)
}

func TestAProxyGetsItsPublicPortOrNone(t *testing.T) {
	h := runningHost(t, script(idle))
	proxyOrder := func() domain.Order {
		order := h.startOrder()
		order.Public = domain.PublicEndpoint{Address: "127.0.0.1", Port: h.config.Ports.Last}
		return order
	}
	refused := func(why string) {
		failure := h.obeyed(proxyOrder(), domain.RuntimeExited).Failure
		assert.Equal(t, domain.HostFault, failure.Reason, why)
		assert.Contains(t, failure.Detail, fmt.Sprintf("the public port %d is in use", h.config.Ports.Last))
	}
	first := proxyOrder()
	endpoint := first.Public.AddrPort().String()
	squatter, err := net.Listen("tcp", endpoint)
	require.NoError(t, err)
	refused("another program listens there")
	require.NoError(t, squatter.Close())

	assert.Equal(t, endpoint, h.launch(first).Endpoint)
	h.restart()
	refused("an adopted proxy keeps its port, listening or not")
	h.obeyed(stopOrder(first.Instance), domain.RuntimeRemoved)
	assert.Equal(t, endpoint, h.launch(proxyOrder()).Endpoint)
}

func TestAFailedStartNamesItsCause(t *testing.T) {
	h := runningHost(t, script(idle))
	for cause, spoil := range map[string]func(*domain.Order){
		"has no command":     func(order *domain.Order) { order.Variant.Command = nil },
		"refers to a secret": func(order *domain.Order) { order.Variant.Environment["KEY"] = "${secret.KEY}" },
		"layer lost":         func(order *domain.Order) { order.Variant.Layers = []domain.Layer{{ID: "lost"}} },
	} {
		order := h.startOrder()
		spoil(&order)
		failure := h.obeyed(order, domain.RuntimeExited).Failure
		assert.Equal(t, domain.CreateFailed, failure.Reason)
		assert.Contains(t, failure.Detail, cause)
	}

	h.config.Layers = hookedLayers(func(context.Context) error { return &os.PathError{Op: "write", Err: syscall.ENOSPC} })
	h.restart()
	assert.Equal(t, domain.HostFault, h.obeyed(h.startOrder(), domain.RuntimeExited).Failure.Reason)
}

func TestAServersReadOnlyDirectoriesAreRemovedToo(t *testing.T) {
	h := runningHost(t, script("mkdir -p world/region; chmod 0 world; "+idle))
	order := h.startOrder()
	h.launch(order)
	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)
	assert.NoDirExists(t, h.site().InstanceDir(order.Instance))
}

func TestAPingOrderReportsAServerThatDoesNotAnswer(t *testing.T) {
	h := runningHost(t, script(idle))
	order := h.startOrder()
	h.launch(order)
	pinged := h.obeyed(domain.Order{Operation: domain.Ping, Instance: order.Instance}, domain.RuntimeRunning)
	assert.Equal(t, &domain.PingResult{}, pinged.Ping)
	assert.Nil(t, h.obeyed(order, domain.RuntimeRunning).Ping, "a result is reported once")
}

func TestAKeepAliveOffersTheMachine(t *testing.T) {
	h := newHost(t, script(idle))
	h.config.Allocatable.CPU = 1500
	machine, err := agent.MachineResources()
	require.NoError(t, err)
	require.Positive(t, machine.Memory)
	keepAlive := h.restart()
	assert.WithinDuration(t, time.Now(), keepAlive.Clock.UTC(), time.Minute)
	assert.Equal(t, domain.GiB, keepAlive.Disk.Headroom)
	assert.Positive(t, keepAlive.Disk.Free)
	assert.Equal(t, domain.HostOffer{
		GameAddress: "127.0.0.1", Allocatable: domain.Resources{CPU: 1500, Memory: machine.Memory},
		Ports: 100, Runtime: "process", Version: "1.2.3",
	}, keepAlive.Offer)
}

func TestADirectoryKeepsItsRuntimeAndHasOneAgent(t *testing.T) {
	h := newHost(t, script(idle))
	kind, err := agent.RuntimeOf(h.config.Dir)
	require.NoError(t, err)
	assert.Empty(t, kind)
	h.restart()
	kind, err = agent.RuntimeOf(h.config.Dir)
	require.NoError(t, err)
	assert.Equal(t, agent.Process, kind)

	_, err = agent.StopAll(t.Context(), h.config.Dir, process.New(), h.config.Logger)
	assert.ErrorContains(t, err, "another agent is using")
	h.shutDown()
	config := h.config
	config.Runtime = new(docker.Runtime)
	_, err = agent.New(config)
	assert.ErrorContains(t, err, "with the process runtime, not docker")
}

func TestAPortRangeReadsOnlyWhatMakesSense(t *testing.T) {
	var ports agent.PortRange
	require.NoError(t, ports.Set("25565"))
	assert.Equal(t, 1, ports.Size())
	require.NoError(t, ports.Set("20000-21999"))
	for _, text := range []string{"", "-", "5-", "0-10", "10-5", "1-65536", "a-b", "1-2-3"} {
		assert.ErrorContains(t, ports.Set(text), "not a port range", text)
	}
	assert.Equal(t, agent.DefaultPorts, ports)
}
