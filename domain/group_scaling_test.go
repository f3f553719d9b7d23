package domain

import (
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func slots(threshold float64, available int) Scaling {
	return Scaling{Mode: ScaleBySlots, Threshold: threshold, AvailableSlots: available, IdleTime: 3 * Minute}
}

// scaled has a group "shop" whose servers have a bridge, and 100 places each.
func scaled(t *testing.T, minimum, maximum int, scaling Scaling) *scene {
	spec := groupOf("shop", Plain, CapacityOf(minimum, maximum))
	spec.Scaling, spec.Routing = scaling, Routing{MaximumPlayers: 100}
	return newScene(t, spec).bootAll()
}

func (n *scene) count(name string, players int) {
	n.t.Helper()
	i := n.named(name)
	counted := Adjustments{MaximumPlayers: i.MaximumPlayers, SelfCounted: true}
	do(n, AdjustInstance{Instance: i.ID, From: i.Adjustments, To: counted, Players: &players})
}

func TestSlotsGrowAtTheThresholdAndNeverPastTheMaximum(t *testing.T) {
	n := scaled(t, 1, 3, slots(0.8, 0))
	n.count("shop-1", 79)
	assert.Equal(t, []string{"shop-1 RUNNING"}, n.fleet())
	n.count("shop-1", 80)
	assert.Equal(t, []string{"shop-1 RUNNING", "shop-2 CREATING"}, n.fleet())
	assert.Equal(t, StartForPlayers, n.named("shop-2").Reason)
	n.count("shop-1", 100)
	assert.Len(t, n.fleet(), 2, "a server that boots counts as empty")
	n.bootAll().count("shop-2", 900)
	assert.Len(t, n.fleet(), 3)
	assert.Equal(t, GroupMaximumReached, n.GroupBlocker(n.Group("shop"), n.now).Cause)
}

func TestAvailableSlotsOutrankTheThreshold(t *testing.T) {
	n := scaled(t, 0, 5, slots(0.1, 50))
	n.count("shop-1", 50)
	assert.Len(t, n.fleet(), 1)
	n.count("shop-1", 51)
	assert.Len(t, n.fleet(), 2)
}

func TestAServersOwnLimitCountsTowardItsGroupsPlaces(t *testing.T) {
	n := scaled(t, 1, 5, slots(0.8, 0))
	i := n.named("shop-1")
	do(n, AdjustInstance{Instance: i.ID, To: Adjustments{MaximumPlayers: 200}, Players: new(159)})
	assert.Len(t, n.fleet(), 1)
	assert.Equal(t, 200, n.Registry().Servers[0].MaximumPlayers)
	refused(n, AdjustInstance{Instance: i.ID, To: Adjustments{Held: true}}, Stale, "changed meanwhile")
	n.count("shop-1", 160)
	assert.Len(t, n.fleet(), 2)
}

func TestByServersKeepsTheMinimumWithRoomAndStopsNone(t *testing.T) {
	n := scaled(t, 2, 4, Scaling{Mode: ScaleByServers, Threshold: 0.75})
	n.count("shop-1", 74)
	assert.Len(t, n.fleet(), 2)
	n.count("shop-1", 75)
	assert.Len(t, n.fleet(), 3)
	do(n, AdjustInstance{Instance: n.named("shop-2").ID, To: Adjustments{Held: true}})
	assert.Equal(t, PhaseInGame, n.named("shop-2").Phase())
	assert.Len(t, n.bootAll().fleet(), 4)
	n.count("shop-1", 0)
	assert.Empty(t, n.eventsIn(func() { n.pass(Hour) }))

	n.edit(func(g *GroupSpec) { g.Capacity = CapacityOf(2, 3) })
	assert.Equal(t, InstanceStateStopping, n.named("shop-4").State, "a lowered maximum holds")
}

func TestOneSpareServerAndNobodyOnlineStartsAndStopsNothing(t *testing.T) {
	for _, n := range []*scene{scaled(t, 0, 5, slots(0, 1)), scaled(t, 0, 5, slots(0, 100)), scaled(t, 1, 5, slots(0.8, 0))} {
		assert.Equal(t, []string{"shop-1 RUNNING"}, n.fleet())
		assert.Empty(t, n.eventsIn(func() { n.pass(Hour) }))
	}
}

func TestPlayersWhoComeAndGoAroundTheThresholdCostOneStart(t *testing.T) {
	n := scaled(t, 1, 5, slots(0.8, 0))
	n.count("shop-1", 80)
	second := n.bootAll().named("shop-2")
	for range 20 {
		n.count("shop-1", 79)
		n.pass(3*Minute - Second)
		n.count("shop-1", 80)
	}
	require.Equal(t, InstanceStateRunning, second.State)

	n.count("shop-1", 79)
	n.pass(3*Minute - Millisecond)
	require.Equal(t, InstanceStateRunning, second.State)
	n.pass(Millisecond)
	assert.Equal(t, []string{"shop-1 RUNNING", "shop-2 STOPPING"}, n.fleet())
}

func TestScalingDownTakesTheHighestServerThatHasBeenEmptyForLong(t *testing.T) {
	n := scaled(t, 4, 5, slots(0.8, 0))
	n.join(n.named("shop-4"), 1)
	n.join(n.named("shop-3"), 2)
	n.edit(func(g *GroupSpec) { g.Capacity = CapacityOf(3, 5) })
	n.pass(Minute)
	n.quit(n.named("shop-3"), 2)
	n.pass(2 * Minute)
	assert.Equal(t, []string{"shop-1 RUNNING", "shop-2 STOPPING", "shop-3 RUNNING", "shop-4 RUNNING"}, n.fleet())
}

func TestAPlayerWhomTheLastPingMissedKeepsTheServer(t *testing.T) {
	n := newScene(t)
	n.define(plainOf("shop", 0, 2, slots(0.8, 0)))
	i := n.launch(n.Instance(do(n, StartInstance{Group: "shop"})))
	n.pings(i, 3*Minute-Second, 0)
	require.Equal(t, PhaseAvailable, i.Phase(), "an operator's server has its idle time")
	n.rosters[i.ID] = playerIDs(1)
	n.frozen[i.ID] = true // keeps its bridge out of it
	n.pass(Second)
	require.Equal(t, DrainIdle, i.DrainReason)
	n.take(Ping)

	n.pings(i, Hour, 1)
	require.Equal(t, InstanceStateDraining, i.State)
	n.pings(i, 5*Second, 0)
	assert.Equal(t, InstanceStateStopping, i.State)
}

// pings has a server answer every second for a while.
func (n *scene) pings(i *Instance, span Duration, players int) {
	n.mute[i.ID] = true
	for end := n.now.Add(span); n.now < end && i.State.Active(); n.pass(Second) {
		n.take(Ping)
		runtime := n.runtimes[i.ID]
		runtime.Ping = &PingResult{true, players}
		do(n, n.look(i.Host, runtime))
	}
}

func TestAnUnansweredPingDoesNotProveAServerEmpty(t *testing.T) {
	n := newScene(t)
	n.define(plainOf("shop", 0, 2, slots(0.8, 0)))
	i := n.launch(n.Instance(do(n, StartInstance{Group: "shop"})))
	do(n, AdjustInstance{Instance: i.ID, To: Adjustments{SelfCounted: true}})
	n.rosters[i.ID] = playerIDs(1)
	n.pings(i, 10*Minute, 1)
	require.Equal(t, InstanceStateDraining, i.State, "nobody told its count, but its pings show a player")
	do(n, n.look(i.Host, InstanceReport{Instance: i.ID, State: RuntimeRunning, Ping: &PingResult{}}))
	assert.Equal(t, InstanceStateDraining, i.State)
}

func TestARaisedLimitCountsOnlyForServersThatWereStartedWithIt(t *testing.T) {
	n := newScene(t)
	n.defineBlueprint(BlueprintSpec{ID: "paper", Name: "Paper"})
	spec := plainOf("shop", 1, 3, slots(0.8, 0))
	spec.Recipe.Image, spec.Recipe.Blueprint = "", "paper"
	n.define(spec)
	n.boot("shop-1")
	spec.Routing.MaximumPlayers = 100
	n.define(spec)
	n.count("shop-1", 8)
	assert.Equal(t, []int{10, 100}, []int{n.Places(n.named("shop-1")), n.Places(n.named("shop-2"))})
}

func TestAHeartbeatOutranksACountThatWasSetByHand(t *testing.T) {
	n := scaled(t, 1, 1, slots(0, 0))
	i := n.named("shop-1")
	do(n, AdjustInstance{Instance: i.ID, Players: new(7)})
	n.pass(5 * Second)
	assert.Zero(t, i.PlayerCount())
}

func TestALonePlainServerMakesWayForAReleaseOnceItIsEmpty(t *testing.T) {
	n := scaled(t, 1, 1, slots(0, 0))
	i := n.named("shop-1")
	n.join(i, 1)
	n.release(2)
	n.pass(Minute)
	assert.Contains(t, n.activeIncident("rollout-blocked:shop").Summary, "scaling.max_servers")
	n.quit(i, 1)
	n.remove(i)
	assert.Equal(t, 2, n.named("shop-2").Revision)
}

func TestASurplusDoesNotOutlastItsScalingMode(t *testing.T) {
	n := scaled(t, 2, 5, slots(0.8, 0))
	n.edit(func(g *GroupSpec) { g.Capacity = CapacityOf(1, 5) })
	n.edit(func(g *GroupSpec) { g.Scaling = Scaling{} })
	n.pass(10 * Minute)
	n.edit(func(g *GroupSpec) { g.Scaling = slots(0.8, 0) })
	assert.Equal(t, InstanceStateRunning, n.named("shop-2").State)
	n.pass(3 * Minute)
	assert.Equal(t, InstanceStateStopping, n.named("shop-2").State)
}

func TestAJoinCostsTheSameInALargeGroupWhoseRolloutWaitsForRoom(t *testing.T) {
	bytesPerJoin := func(servers int) uint64 {
		n := emptyScene(t)
		n.addHost("host-a", servers+1)
		spec := groupOf("shop", Plain, CapacityOf(servers, servers))
		spec.Scaling, spec.Routing = slots(0, 0), Routing{MaximumPlayers: 100}
		n.configure(spec)
		n.pass(Millisecond)
		for i := range n.Instances() {
			do(n, ServerReady{Instance: n.launch(i).ID})
			n.join(i, i.Number)
		}
		n.release(2)
		require.Equal(t, GroupMaximumReached, n.RolloutBlocker(n.Group("shop"), n.now).Cause)
		i := n.named("shop-1")
		return allocated(func() { n.join(i, 9999); n.quit(i, 9999) })
	}
	assert.Less(t, bytesPerJoin(300), bytesPerJoin(10)+1000)
}

// allocated takes the least of several runs, since some also grow a list.
func allocated(action func()) uint64 {
	least := uint64(math.MaxUint64)
	for range 20 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		action()
		runtime.ReadMemStats(&after)
		least = min(least, after.TotalAlloc-before.TotalAlloc)
	}
	return least
}
