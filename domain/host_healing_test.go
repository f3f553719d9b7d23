package domain

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStartOnAHostThatCannotReachItsRuntimeIsMadeElsewhere(t *testing.T) {
	n := newScene(t, lobby())
	stuck := n.named("lobby-1")
	n.agents["host-a"].blind = "Docker is down"
	n.addHost("host-b", 10)
	n.pass(25 * Second)
	assert.Equal(t, InstanceStateCreating, stuck.State)
	n.pass(10 * Second)
	assert.Equal(t, HostLost, stuck.Failure.Reason)
	assert.EqualValues(t, "host-b", n.named("lobby-2").Host)
	assert.Empty(t, n.Group("lobby").Startup, "the variant is not to blame")
}

func TestAHubWhoseBridgeHasDiedIsReplacedAndEndsOnceItIsEmpty(t *testing.T) {
	n := newScene(t, with(lobby(), Capacity{1, 4, 0, 1})).bootAll()
	hub := n.named("lobby-1")
	n.join(hub, 1)
	n.mute[hub.ID] = true
	n.pass(35 * Second)
	replacement := n.boot("lobby-2")
	n.pass(Hour)
	assert.Equal(t, InstanceStateRunning, hub.State, "its pings show a player")

	n.vanish(hub, 1)
	n.pass(10 * Second)
	assert.Equal(t, HealthTimeout, hub.Failure.Reason)
	assert.True(t, n.Registered(replacement))
}

func TestAGameWhoseBridgeHasDiedIsFreedOnceItsPlayersHaveLeft(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateRunning)
	n.mute[i.ID] = true
	n.vanish(i, 1, 2)
	n.pass(4 * Minute)
	assert.Equal(t, SessionStateRunning, session.State, "an outage of the API alone may yet end")
	n.pass(2 * Minute)
	assert.Equal(t, SessionStateFailed, session.State)
	assert.Equal(t, InstanceStateStopping, i.State)
}

func TestIdleServersOnALostHostGiveWayOnlyWhereAnotherCanStart(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 2, 2, 2})).bootAll()
	n.agents["host-a"].cut = true
	n.pass(10 * Minute)
	require.Equal(t, 2, n.Group("duel").Census().Active, "nothing could replace them")

	n.addHost("host-b", 10)
	ticket := n.enqueue(1)
	n.enqueue(2)
	n.pass(5 * Second)
	do(n, Reconcile{})
	require.Equal(t, TicketStateSelected, ticket.State)
	assert.EqualValues(t, "host-b", n.Instance(n.Session(ticket.Session).Instance).Host)
}

func TestOneBadHostDoesNotBlockAVariant(t *testing.T) {
	n := newScene(t, lobby())
	n.addHost("host-b", 10)
	first := n.named("lobby-1")
	n.exit(n.launch(first), CreateFailed)
	n.remove(first)
	n.pass(2 * Second)
	probe := n.Instance(n.Group("lobby").Startup["lobby"].Probe)
	require.NotNil(t, probe)
	assert.NotEqual(t, first.Host, probe.Host)
}

func TestADisabledGroupLetsGoOfItsRetainedFailure(t *testing.T) {
	n := newScene(t, lobby())
	n.settings.StartRetryLimit = 0
	failed := n.named("lobby-1")
	n.exit(n.launch(failed), ServerExited)
	require.Equal(t, InstanceStateFailed, failed.State)

	n.configure()
	assert.Equal(t, InstanceStateStopping, failed.State)
	assert.Empty(t, slices.Collect(n.Incidents()))
}

func TestPlayersGoToAHubOnADrainingHostIfThereIsNoOther(t *testing.T) {
	n := newScene(t, duel(), lobby()).bootAll()
	hub := n.named("lobby-1")
	_, game := n.play(1, 2)
	do(n, DrainHost{"host-a"})
	assert.Equal(t, playerIDs(1), do(n, SendToHub{game.ID, playerIDs(1)}).Accepted)
	assert.Equal(t, hub.Name(), n.headedFor(1))

	n.join(hub, 3)
	do(n, SendToHub{hub.ID, playerIDs(3)})
	assert.Empty(t, n.headedFor(3), "it is no better for those who are on it")
}

func TestProxiesKeepTheirPortsThroughAReleaseWhileNoHostTakesStarts(t *testing.T) {
	n := newScene(t, proxyOf("edge", Capacity{2, 4, 2, 2}, 25565))
	n.addHost("host-b", 10)
	n.bootAll().configure(n.specs[0], lobby())
	n.exit(n.creating()[0], HostFault)
	n.exit(n.creating()[0], HostFault)
	n.release(2)
	assert.Equal(t, 2, n.Group("edge").Census().WarmReady)
}

func TestAGroupThatNoHostTakesNamesEachHostsOwnReason(t *testing.T) {
	n := emptyScene(t)
	n.configure(lobby())
	reason := func() string { return n.StartBlocker(n.Group("lobby"), n.now).Message }
	assert.Equal(t, "no host that it may use has joined", reason())

	n.addHost("host-a", 10)
	n.exit(n.creating()[0], HostFault)
	assert.Equal(t, "no host takes work: host-a is paused after a failed start: the server exited", reason())

	full := n.keepAlive("host-a")
	full.Disk = Disk{Free: 5 * MiB, Headroom: GiB}
	do(n, full)
	assert.Equal(t, "no host takes work: host-a has 5 MiB of disk free, below its headroom of 1024 MiB", reason())
}
