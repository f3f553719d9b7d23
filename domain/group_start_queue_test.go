package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (n *scene) hostsOf(group GroupID) map[HostID]int {
	hosts := map[HostID]int{}
	for i := range n.Group(group).Members() {
		hosts[i.Host]++
	}
	return hosts
}

func TestAServerWaitsQueuedForAHostAndThenTakesTheContentOfTheDay(t *testing.T) {
	n := emptyScene(t)
	spec := plainOf("shop", 2, 2, slots(0, 0))
	n.define(spec)
	first := n.named("shop-1")
	assert.Equal(t, PhaseQueued, first.Phase())
	assert.Equal(t, NoOnlineHost, n.InstanceBlocker(first, n.now).Cause)
	refused(n, ServerReady{Instance: first.ID}, Conflict, "never given a host")
	n.pass(Hour)

	spec.Recipe.Image = "newer"
	n.define(spec)
	n.addHost("host-a", 1)
	assert.Equal(t, PhasePreparing, first.Phase())
	assert.Equal(t, "newer", n.take(Start)[0].Variant.Image)
	assert.Equal(t, PhaseQueued, n.named("shop-2").Phase())

	spec.Capacity = CapacityOf(1, 2)
	n.define(spec)
	assert.Equal(t, []string{"shop-1 CREATING"}, n.fleet())
	assert.Empty(t, n.Group("shop").Startup)
}

func TestPreferredHostsFillFirstAndDeniedOnesNever(t *testing.T) {
	n := emptyScene(t)
	for _, id := range []HostID{"host-a", "host-b", "host-c", "host-d"} {
		n.addHost(id, 2)
	}
	spec := plainOf("shop", 3, 9, slots(0, 0))
	spec.Placement.Hosts = []HostRule{{Name: "host-a", Denied: true}, {Name: "host-b", Rank: 2}, {Name: "host-d", Rank: 1}}
	n.define(spec)
	assert.Equal(t, map[HostID]int{"host-d": 2, "host-b": 1}, n.hostsOf("shop"))

	spec.Capacity, spec.Placement.Exclusive = CapacityOf(7, 9), true
	n.define(spec)
	assert.Equal(t, map[HostID]int{"host-d": 2, "host-b": 2, "": 3}, n.hostsOf("shop"))
	assert.Contains(t, n.GroupBlocker(n.Group("shop"), n.now).Message, "no host that it may use has")
	refused(n, StartInstance{Group: "shop", Host: "host-c"}, Conflict, "does not allow host host-c")

	spec.Placement.Exclusive = false
	n.define(spec)
	assert.Equal(t, map[HostID]int{"host-d": 2, "host-b": 2, "host-c": 2, "": 1}, n.hostsOf("shop"))
}

func TestRoomGoesToTheHighestPriorityEvenIfAnotherGroupFreedIt(t *testing.T) {
	n := emptyScene(t)
	n.addHost("host-a", 1)
	low, high := plainOf("aa-low", 1, 1, slots(0, 0)), plainOf("zz-high", 1, 1, slots(0, 0))
	high.Priority = 1
	n.define(low)
	n.define(high)
	i := n.boot("aa-low-1")
	do(n, StopInstance{Instance: i.ID, Force: true})
	n.remove(i)
	assert.Equal(t, map[HostID]int{"host-a": 1}, n.hostsOf("zz-high"))
	assert.Equal(t, map[HostID]int{"": 1}, n.hostsOf("aa-low"))
}

func TestAnOperatorsStartOutlastsTheWarmBoundAndIsRefusedAtTheMaximum(t *testing.T) {
	n := newScene(t, with(lobby(), Capacity{1, 2, 1, 1})).bootAll()
	request := Request{Actor: Operator, ID: "once"}
	id, err := attempt(n, request, StartInstance{Group: "lobby", Properties: `{"map":"snow"}`})
	require.NoError(t, err)
	again, _ := attempt(n, request, StartInstance{Group: "lobby", Properties: `{"map":"snow"}`})
	assert.Equal(t, id, again)
	assert.JSONEq(t, `{"map":"snow"}`, string(n.boot("lobby-2").Properties))

	refused(n, StartInstance{Group: "lobby"}, Conflict, "at its maximum of 2")
	assert.Empty(t, do(n, StartInstance{Group: "lobby", KeepRefusal: true}))
	assert.Len(t, n.Group("lobby").RefusedStarts(n.now.Add(Hour-Millisecond)), 1)
	assert.Empty(t, n.Group("lobby").RefusedStarts(n.now.Add(Hour)))

	n.pass(3*Minute - Millisecond)
	assert.Equal(t, []string{"lobby-1 RUNNING", "lobby-2 RUNNING"}, n.fleet())
	n.pass(Millisecond)
	assert.Equal(t, []string{"lobby-1 STOPPING", "lobby-2 RUNNING"}, n.fleet())
}

func TestAStartForABusyHostHoldsUpNoOtherAndCanBeCalledOff(t *testing.T) {
	n := newScene(t)
	n.addHost("host-b", 1)
	n.define(plainOf("shop", 0, 9, slots(0, 0)))
	for _, host := range []HostID{"host-b", "host-b", ""} {
		do(n, StartInstance{Group: "shop", Host: host})
	}
	assert.Equal(t, map[HostID]int{"host-a": 1, "host-b": 1, "": 1}, n.hostsOf("shop"))
	do(n, ClearStarts{"shop"})
	assert.Equal(t, map[HostID]int{"host-a": 1, "host-b": 1}, n.hostsOf("shop"))
}

func TestAForgottenServerFreesItsRoomAndIsStoppedIfItIsSeen(t *testing.T) {
	n := newScene(t, lobby())
	i := n.boot("lobby-1")
	do(n, ForgetInstance{i.ID})
	assert.Equal(t, PhaseStopped, i.Phase())
	assert.Equal(t, 1, n.Host("host-a").InstanceCount())
	n.take(Stop)
	n.pass(5 * Second)
	assert.Equal(t, i.ID, n.take(Stop)[0].Instance)
}
