package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// movableProxy is a network whose one proxy has a player, and can hand its port over.
func movableProxy(t *testing.T, spec GroupSpec) (*scene, *Instance) {
	n := newScene(t, spec).bootAll()
	old := n.named("edge-1")
	do(n, OfferPort{Instance: old.ID})
	n.carry(old, 1)
	return n, old
}

// handedOver is that network once revision 2 has the port.
func handedOver(t *testing.T) (n *scene, old, heir *Instance) {
	n, old = movableProxy(t, edge())
	n.release(2)
	n.soak()
	require.Equal(t, DrainHandover, old.DrainReason)
	return n, old, n.named("edge-2")
}

func (n *scene) mustClose(proxy *Instance) bool { return do(n, OfferPort{Instance: proxy.ID}).Close }

func TestAProxyHandsItsPortToACanaryThatHasSoaked(t *testing.T) {
	n, old := movableProxy(t, edge())
	n.addHost("host-b", 4)
	n.take(Start)
	n.release(2)
	assert.True(t, n.take(Start)[0].SharesPort)
	heir := n.boot("edge-2")
	assert.Equal(t, old.Host, heir.Host, "the address stays, though the port is free elsewhere")
	n.pass(DefaultSoak - Second)
	assert.False(t, n.mustClose(old))

	n.pass(Second)
	assert.True(t, n.mustClose(old))
	assert.False(t, n.mustClose(heir))
	n.pass(60 * Minute)
	assert.Equal(t, []string{"edge-1 r1 DRAINING", "edge-2 r2 RUNNING"}, n.revisions(), "nobody is disconnected, however long they stay")
	assert.Equal(t, RolloutCompleted, n.rollout().State)
	assert.Contains(t, n.InstanceBlocker(old, n.now).Message, "it has handed port 25565 over, and keeps its players (1)")

	n.carry(old)
	assert.Equal(t, InstanceStateDraining, old.State, "somebody may have logged in since that count")
	do(n, OfferPort{Instance: old.ID, Vacated: true})
	assert.Equal(t, InstanceStateStopping, old.State)
}

func TestAnHeirThatFailsOrFreezesLeavesThePortWhereItIs(t *testing.T) {
	for name, spoil := range map[string]func(*scene, *Instance){
		"crash":  func(n *scene, heir *Instance) { n.exit(heir, ServerExited) },
		"freeze": func(n *scene, heir *Instance) { n.mute[heir.ID] = true; n.pass(2 * Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			n, old := movableProxy(t, edge())
			n.release(2)
			spoil(n, n.boot("edge-2"))
			assert.Equal(t, RolloutRolledBack, n.rollout().State)
			assert.Equal(t, []string{"edge-1 r1 RUNNING"}, n.tidy().revisions())
			assert.False(t, do(n, OfferPort{Instance: old.ID, Vacated: true}).Close)
			assert.Equal(t, InstanceStateRunning, old.State)
		})
	}
}

func TestALingeringProxyHoldsUpNeitherARestartNorTheNextRelease(t *testing.T) {
	n, old, heir := handedOver(t)
	n.pass(DefaultSoak)
	n.exit(heir, ServerExited)
	assert.False(t, n.mustClose(old), "nobody would take the port")
	n.pass(Minute)
	assert.Equal(t, []string{"edge-1 r1 DRAINING", "edge-2 r2 RUNNING"}, n.tidy().revisions())
	assert.True(t, n.mustClose(old))

	do(n, OfferPort{Instance: n.named("edge-2").ID})
	n.release(3)
	assert.Equal(t, []string{"edge-1 r1 DRAINING", "edge-2 r2 DRAINING", "edge-3 r3 RUNNING"}, n.soak().revisions())
}

func TestALingeringProxyGetsADeadlineWhenItMustGo(t *testing.T) {
	for name, press := range map[string]func(*scene, *Instance){
		"operator": func(n *scene, old *Instance) { do(n, StopInstance{Instance: old.ID}) },
		"disabled": func(n *scene, _ *Instance) { n.edit(func(g *GroupSpec) { g.Enabled = false }) },
		"silent":   func(n *scene, old *Instance) { n.mute[old.ID] = true; n.pass(deadBridgeAfter + Second) },
	} {
		t.Run(name, func(t *testing.T) {
			n, old, _ := handedOver(t)
			press(n, old)
			assert.Equal(t, InstanceStateDraining, old.State)
			n.pass(15 * Minute)
			assert.Equal(t, InstanceStateStopping, old.State)
		})
	}
}

func TestAProxyIsRenewedInPlace(t *testing.T) {
	spec := edge()
	spec.Timeouts.InstanceLifetime = Minute
	n, old := movableProxy(t, spec)
	n.pass(Minute)
	assert.Equal(t, []string{"edge-1 DRAINING", "edge-2 RUNNING"}, n.bootAll().fleet())
	assert.True(t, n.mustClose(old))
}

func TestAHandoverNeedsTheBridgeAndRoom(t *testing.T) {
	n := newScene(t, edge(), lobby()).bootAll()
	refused(n, OfferPort{Instance: n.named("lobby-1").ID}, Conflict, "is no proxy")
	n.release(2)
	assert.NotContains(t, n.fleet(), "edge-2 CREATING", "the old proxy has made no offer")

	n = emptyScene(t)
	n.addHost("host-a", 1)
	n.configure(edge())
	do(n, OfferPort{Instance: n.boot("edge-1").ID})
	n.release(2)
	assert.Equal(t, []string{"edge-1 RUNNING"}, n.fleet())
	assert.Contains(t, n.RolloutBlocker(n.Group("edge"), n.now).Message, "of memory")
}

func TestAProxyIsRenewedOnTimeWhileAnotherWaitsToLeaveItsHost(t *testing.T) {
	spec := with(edge(), Capacity{2, 2, 0, 2})
	spec.Timeouts.InstanceLifetime = 47 * Second
	n := newScene(t, spec)
	do(n, OfferPort{Instance: n.boot("edge-1").ID})
	n.pass(Second)
	n.addHost("host-b", 4)
	n.boot("edge-2")
	do(n, DrainHost{"host-b"})
	n.pass(46 * Second)
	assert.Contains(t, n.fleet(), "edge-3 CREATING")
}
