package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServerRunsOnlyOnceItIsReady(t *testing.T) {
	n := newScene(t, lobby())
	i := n.named("lobby-1")
	assert.Equal(t, HostCommand{ID: n.take(Start)[0].Command, Operation: Start, State: CommandPending}, i.Command)
	n.report(i, InstanceReport{State: RuntimePreparing})
	n.pass(10 * Minute)
	assert.Equal(t, InstanceStateCreating, i.State, "a download does not use up the startup time")
	assert.Equal(t, CommandRunning, i.Command.State)
	assert.Empty(t, n.take(Start))

	n.launch(i)
	n.pass(89 * Second)
	assert.Equal(t, InstanceStateStarting, i.State)
	assert.Equal(t, CommandSucceeded, i.Command.State)
	refused(n, ServerReady{i.ID, "no port"}, Invalid, "host:port")
	do(n, ServerReady{i.ID, "lobby.internal:25565"})
	assert.Equal(t, "lobby.internal:25565", n.Registry().Servers[0].Endpoint)
}

func TestALostOrderIsSentAgainUnderItsID(t *testing.T) {
	n := newScene(t, lobby())
	first := n.take(Start)
	n.restart(Second)
	n.pass(5 * Second)
	assert.Equal(t, first, n.take(Start))
}

func TestAnOldInventoryDeclaresNoServerMissing(t *testing.T) {
	n := newScene(t, lobby())
	i, old := n.named("lobby-1"), n.keepAlive("host-a")
	do(n, ServerReady{Instance: i.ID})
	do(n, old)
	assert.Equal(t, InstanceStateRunning, i.State, "it took both arrows, ahead of its agent's report")
	assert.False(t, n.Registered(i), "its endpoint is unknown")
	n.launch(i)
	do(n, old)
	assert.True(t, n.Registered(i))

	n.agents["host-a"].blind = "no runtime"
	n.pass(5 * Second)
	assert.True(t, n.Registered(i), "unknown is not empty")
	n.agents["host-a"].blind = ""
	delete(n.runtimes, i.ID)
	n.pass(5 * Second)
	assert.Equal(t, RuntimeMissing, i.Failure.Reason)
}

func TestAStopThatOvertakesItsStartCountsNoFailure(t *testing.T) {
	n := newScene(t, lobby())
	i := n.named("lobby-1")
	n.edit(func(g *GroupSpec) { g.Enabled = false })
	assert.Equal(t, CreateCancelled, i.Failure.Reason)
	refused(n, AuthorizeLaunch{"host-a", i.ID}, Forbidden, "not wanted")
	n.remove(i)
	assert.Equal(t, InstanceStateStopped, i.State)
	assert.Empty(t, n.Group("lobby").Startup)
	assert.Zero(t, n.Group("lobby").Failures)

	n.orders = nil
	n.launch(i)
	n.pass(5 * Second)
	assert.Len(t, n.take(Stop), 1, "a late container is stopped")
}

func TestAStopIsRetriedAndHoldsItsResourcesUntilDone(t *testing.T) {
	n := newScene(t, lobby()).bootAll()
	i, h := n.named("lobby-1"), n.Host("host-a")
	n.edit(func(g *GroupSpec) { g.Enabled = false })
	first := n.take(Stop)
	assert.Equal(t, 20*Second, first[0].Grace)
	n.pass(5 * Second)
	assert.Equal(t, first, n.take(Stop))

	n.report(i, InstanceReport{State: RuntimeStopping})
	n.pass(90 * Second)
	assert.Equal(t, StopFailed, i.Failure.Reason)
	assert.NotEqual(t, first[0].Command, n.take(Stop)[0].Command)
	assert.Equal(t, i.Resources, h.Reserved())

	n.report(i, InstanceReport{State: RuntimeRemoved, Killed: true})
	assert.True(t, i.Killed)
	assert.Zero(t, h.Reserved())
}

func TestALeftoverIsRecordedAsAnOrphanAndStopped(t *testing.T) {
	n := newScene(t)
	leftover, k := InstanceReport{Instance: "LEFTOVERLEFTOVER", State: RuntimeRunning}, n.keepAlive("host-a")
	k.Runtimes = []InstanceReport{leftover}
	assert.Equal(t, UnknownInstances{leftover}, do(n, k))
	assert.Empty(t, n.orders, "not before the log is known to have ordered it")
	assert.Equal(t, []EventType{"instance.orphaned", "instance.stopping"}, n.eventsIn(func() { do(n, RecordOrphan{"host-a", leftover}) }))
	assert.Len(t, n.take(Stop), 1)
}

func TestAHostCannotSpeakForAnothersServer(t *testing.T) {
	n := newScene(t, lobby()).bootAll()
	i := n.named("lobby-1")
	n.addHost("host-b", 1)
	do(n, n.look("host-b", InstanceReport{Instance: i.ID, State: RuntimeExited}))
	assert.Equal(t, InstanceStateRunning, i.State)
	refused(n, AuthorizeLaunch{"host-b", i.ID}, Forbidden, "not wanted")
}

func TestAFrozenServerLeavesRoutingAndThenFails(t *testing.T) {
	n := newScene(t, lobby())
	i := n.boot("lobby-1")
	n.frozen[i.ID] = true
	n.pass(30*Second - Millisecond)
	assert.True(t, n.Registered(i))
	n.pass(Millisecond)
	assert.False(t, n.Registered(i))
	n.pass(30*Second - Millisecond)
	assert.Equal(t, InstanceStateRunning, i.State)
	n.pass(6 * Second)
	assert.Equal(t, HealthTimeout, i.Failure.Reason)
	require.ErrorContains(t, n.CheckToken(i.ID), "has failed")
}

func TestAnExitSaysWhy(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateRunning)
	n.exit(i, OutOfMemory)
	assert.False(t, n.Registered(i))
	assert.Equal(t, OutOfMemory, i.Failure.Reason)
	assert.Equal(t, "OUT_OF_MEMORY", session.EndDetail)

	n, _, i = sceneAt(t, SessionStateFinished)
	n.exit(i, ServerExited)
	assert.Zero(t, i.Failure, "a finished game may shut its server down")
}

func TestOneKindOfSilenceEndsNoGame(t *testing.T) {
	for name, silence := range map[string]func(n *scene, i *Instance, on bool){
		"the bridge's": func(n *scene, i *Instance, on bool) { n.mute[i.ID] = on },
		"the agent's":  func(n *scene, _ *Instance, on bool) { n.agents["host-a"].cut = on },
	} {
		t.Run(name, func(t *testing.T) {
			n, session, i := sceneAt(t, SessionStateRunning)
			silence(n, i, true)
			n.pass(10 * Minute)
			silence(n, i, false)
			n.pass(5 * Second)
			assert.Equal(t, SessionStateRunning, session.State)
			assert.Equal(t, 2, session.Assignment().Connected)
			assert.True(t, n.Registered(i))
			assert.Equal(t, HostOnline, n.Host("host-a").Health)
		})
	}
}

func TestNobodyIsBlamedForTheOwnersAbsence(t *testing.T) {
	n, _, _ := sceneAt(t, SessionStateRunning)
	n.bootAll().match(3, 4)
	n.launch(n.named("duel-3"))
	assert.Empty(t, n.eventsIn(func() {
		n.restart(100 * Second)
		n.pass(ReportRound - Second)
	}), "although a transfer and a startup are overdue")
	n.join(n.named("duel-2"), 3)
	do(n, ServerReady{Instance: n.named("duel-3").ID})
	n.pass(Second)
	assert.NotNil(t, n.TicketOf(playerID(3)))
	assert.Nil(t, n.TicketOf(playerID(4)), "one round is all that it waits")

	n.restart(2 * Minute)
	n.pass(Minute)
	assert.Equal(t, 2, n.named("duel-1").PlayerCount())
	assert.Equal(t, SessionStateRunning, n.Session(n.named("duel-1").Session).State)
}

// lostHost has a lobby-1 with one player that was given up with host-a, and replaced on host-b.
func lostHost(t *testing.T) (*scene, *Instance) {
	t.Helper()
	n := newScene(t, lobby())
	old := n.boot("lobby-1")
	n.join(old, 1)
	n.addHost("host-b", 10)
	n.agents["host-a"].cut, n.mute[old.ID] = true, true
	n.pass(Minute)
	require.Equal(t, HostLost, old.Failure.Reason)
	require.Equal(t, HostID("host-b"), n.boot("lobby-2").Host)
	require.Equal(t, old.Resources, n.Host("host-a").Reserved())
	return n, old
}

func TestAServerThatWasGivenUpIsRetiredOnceWhenItsHostReturns(t *testing.T) {
	for name, end := range map[string]func(*scene, *Instance){
		"when it is empty":   func(n *scene, old *Instance) { n.vanish(old, 1); n.pass(10 * Second) },
		"or after its drain": func(n *scene, _ *Instance) { n.pass(5 * Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			n, old := lostHost(t)
			n.agents["host-a"].cut = false
			n.pass(10 * Minute)
			require.Equal(t, InstanceStateFailed, old.State)
			assert.Equal(t, []EventType{"instance.stopping"}, n.eventsIn(func() { end(n, old) }))
			n.remove(old)
			assert.Equal(t, []string{"lobby-2 RUNNING"}, n.fleet())
		})
	}
}

func TestOnlyAnEmptyOrOfflineHostIsRemoved(t *testing.T) {
	n, old := lostHost(t)
	refused(n, RemoveHost{"host-b"}, Conflict, "drain it first")
	refused(n, RemoveHost{"host-c"}, NotFound, "no host")
	do(n, RemoveHost{"host-a"})
	assert.Equal(t, InstanceStateStopped, old.State)
	assert.Empty(t, n.incidents)

	do(n, n.keepAlive("host-a"))
	assert.Equal(t, 20*Second, n.take(Stop)[0].Grace)
}

// drainingHost has a full group of one hub, with a player, whose host is being drained.
func drainingHost(t *testing.T) (n *scene, old, replacement *Instance) {
	t.Helper()
	n = newScene(t, with(lobby(), Capacity{1, 1, 1, 1}))
	old = n.boot("lobby-1")
	n.join(old, 1)
	n.addHost("host-b", 10)
	do(n, DrainHost{"host-a"})
	require.Equal(t, []string{"lobby-1 RUNNING", "lobby-2 CREATING"}, n.fleet())
	return n, old, n.named("lobby-2")
}

func TestAHostDrainStartsReplacementsFirst(t *testing.T) {
	n, old, replacement := drainingHost(t)
	refused(n, DrainHost{"host-a"}, Conflict, "is DRAINING")
	refused(n, ActivateHost{"host-b"}, Conflict, "is ACTIVE")
	assert.Equal(t, HostID("host-b"), replacement.Host)
	assert.True(t, n.Registered(old))
	n.boot("lobby-2")
	assert.Equal(t, DrainMaintenance, old.DrainReason)
	n.quit(old, 1)
	assert.Equal(t, HostDraining, n.Host("host-a").Admin)
	n.remove(old)
	assert.Equal(t, HostMaintenance, n.Host("host-a").Admin)
	do(n, ActivateHost{"host-a"})
	assert.True(t, n.Host("host-a").takesWork())
}

func TestCallingADrainOffKeepsTheOldServer(t *testing.T) {
	n, _, replacement := drainingHost(t)
	n.launch(replacement)
	do(n, ActivateHost{"host-a"})
	assert.Equal(t, []string{"lobby-1 RUNNING", "lobby-2 STOPPING"}, n.fleet())
	assert.Empty(t, n.Group("lobby").Startup)
}

func TestAHostDrainLetsGamesFinishAndTakesNoNewOnes(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 5, 2, 2})).bootAll()
	session, i := n.play(1, 2)
	idle, booting := n.named("duel-2"), n.named("duel-3")
	n.addHost("host-b", 10)
	do(n, DrainHost{"host-a"})
	assert.Equal(t, CreateCancelled, booting.Failure.Reason)
	assert.Equal(t, HostID("host-b"), n.Instance(n.match(3, 4).Instance).Host)
	n.bootAll()
	assert.Equal(t, DrainMaintenance, idle.DrainReason)
	n.pass(Hour)
	assert.Equal(t, SessionStateRunning, session.State)
	assert.Equal(t, InstanceStateRunning, i.State)
}

func pingedLobby() GroupSpec { return withVariants(lobby(), choiceOf(variantOf("pinged", 1), 1)) }

func (n *scene) ping(i *Instance, result PingResult) {
	runtime := n.runtimes[i.ID]
	runtime.Ping, n.mute[i.ID] = &result, true
	do(n, n.look(i.Host, runtime))
}

func TestPingsGiveReadinessCountAndHealth(t *testing.T) {
	n := newScene(t, pingedLobby())
	i := n.launch(n.named("lobby-1"))
	n.ping(i, PingResult{})
	assert.Equal(t, InstanceStateStarting, i.State)
	for range 12 {
		n.ping(i, PingResult{true, 6})
		n.pass(5 * Second)
	}
	assert.Equal(t, 6, n.Registry().Servers[0].PlayerCount)
	assert.Empty(t, n.eventsIn(func() { n.ping(i, PingResult{true, 6}) }))
	n.ping(i, PingResult{true, 7})
	assert.Equal(t, StartForHubDemand, n.named("lobby-2").Reason)

	n.frozen[i.ID] = true
	n.pass(65 * Second)
	assert.Equal(t, HealthTimeout, i.Failure.Reason)
}

func TestAPingDoesNotMakeABridgedServerReady(t *testing.T) {
	n := newScene(t, lobby())
	i := n.launch(n.named("lobby-1"))
	n.ping(i, PingResult{true, 3})
	assert.Equal(t, InstanceStateStarting, i.State)
}

func TestAPingedServerDrainsUntilItsCountIsZero(t *testing.T) {
	n := newScene(t, pingedLobby())
	i := n.launch(n.named("lobby-1"))
	n.ping(i, PingResult{true, 1})
	n.configure()
	assert.Equal(t, InstanceStateDraining, i.State)
	n.ping(i, PingResult{true, 0})
	assert.Equal(t, InstanceStateStopping, i.State)
}

func TestLeavingTheSourceCompletesATransferToAPingedHub(t *testing.T) {
	n := newScene(t, duel(), pingedLobby())
	n.ping(n.launch(n.named("lobby-1")), PingResult{Answered: true})
	_, i := n.bootAll().play(1, 2)
	do(n, SendToHub{i.ID, playerIDs(1)})
	transfer := n.transferOf[playerID(1)]
	n.quit(i, 1)
	assert.Equal(t, TransferCompleted, transfer.State)
}

func TestAHostDrainReplacesNoServerThatTheGroupCanSpare(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	n.edit(func(g *GroupSpec) { g.Capacity.MinimumWarm = 0 })
	do(n, DrainHost{"host-a"})
	assert.Equal(t, []string{"duel-1 STOPPING"}, n.fleet())
}

func TestADeadTokenStaysDeadWhenItsServerTurnsUpAsAnOrphan(t *testing.T) {
	n := newScene(t, lobby())
	i := n.boot("lobby-1")
	do(n, ForgetInstance{i.ID})
	n.pass(RetentionWindow)
	n.boot("lobby-1")
	require.Nil(t, n.Instance(i.ID))
	do(n, RecordOrphan{"host-a", InstanceReport{Instance: i.ID, State: RuntimeRunning, Group: "lobby"}})
	assert.ErrorContains(t, n.CheckToken(i.ID), "has failed or stopped")
}

func TestAHeldServerDoesNotHoldUpTheRenewalOfOthers(t *testing.T) {
	n := newScene(t, lobby())
	held := n.boot("lobby-1")
	n.pass(4 * Hour)
	require.Equal(t, held.ID, n.named("lobby-2").Replaces)
	do(n, AdjustInstance{Instance: held.ID, To: Adjustments{Held: true}})
	second := n.boot("lobby-2")
	n.pass(4 * Hour)
	assert.Equal(t, second.ID, n.boot("lobby-3").Replaces)
	assert.Equal(t, []string{"lobby-1 RUNNING", "lobby-2 STOPPING", "lobby-3 RUNNING"}, n.fleet())
}
