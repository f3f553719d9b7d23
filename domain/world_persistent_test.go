package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// survival is a persistent server from a file, with a bridge.
func survival(host HostID) GroupSpec {
	spec := groupOf("survival", Persistent, CapacityOf(1, 1))
	spec.Host, spec.Timeouts, spec.Routing.MaximumPlayers = host, UsualTimeouts(Persistent), DefaultMaximumPlayers
	return spec
}

func TestAPersistentServerGetsItsGraceAndStartsAgainOnlyWhenItHasGone(t *testing.T) {
	n := newScene(t, survival(""))
	first := n.boot("survival-1")
	assert.True(t, n.take(Start)[0].Persistent)
	n.addHost("host-empty", 100)
	refused(n, StartInstance{Group: "survival"}, Conflict, "persistent")
	refused(n, RestartGroup{"survival"}, Conflict, "persistent")
	refused(n, ForgetInstance{first.ID}, Forbidden, "may still hold its world")

	do(n, StopInstance{Instance: first.ID})
	assert.Equal(t, 5*Minute, n.take(Stop)[0].Grace)
	n.report(first, InstanceReport{State: RuntimeStopping})
	n.pass(4 * Minute)
	assert.Equal(t, []string{"survival-1 STOPPING"}, n.fleet())
	assert.Equal(t, PredecessorAlive, n.GroupBlocker(n.Group("survival"), n.now).Cause)

	n.remove(first)
	assert.Equal(t, map[HostID]int{"host-a": 1}, n.hostsOf("survival"), "it stays where it first ran")
	assert.Empty(t, n.incidents)
}

func TestNoSecondCopyStartsWhileAPersistentServersHostIsUnreachable(t *testing.T) {
	n := newScene(t, survival("host-a"))
	i := n.boot("survival-1")
	n.addHost("host-b", 10)
	n.agents["host-a"].cut, n.mute[i.ID] = true, true
	n.pass(Hour)
	assert.Equal(t, []string{"survival-1 RUNNING"}, n.fleet())

	n.agents["host-a"].cut, n.mute[i.ID] = false, false
	n.pass(5 * Second)
	require.True(t, n.Registered(i), "it is taken back as it is")

	n.agents["host-a"].cut, n.mute[i.ID] = true, true
	n.edit(func(g *GroupSpec) { g.Host = "host-b" })
	n.pass(Hour)
	assert.Equal(t, map[HostID]int{"host-a": 1}, n.hostsOf("survival"))
	assert.Equal(t, WorldOutOfReach, n.JobBlocker(n.Group("survival")).Cause)
}

func TestAPersistentServerSitsOutItsHostsDrain(t *testing.T) {
	n := newScene(t, survival(""))
	i := n.boot("survival-1")
	n.addHost("host-b", 10)
	do(n, DrainHost{"host-a"})
	n.remove(i)
	assert.Equal(t, HostMaintenance, n.Host("host-a").Admin)
	assert.Contains(t, n.InstanceBlocker(n.named("survival-1"), n.now).Message, "must run on host host-a")
	do(n, ActivateHost{"host-a"})
	assert.Equal(t, map[HostID]int{"host-a": 1}, n.hostsOf("survival"))
}

func TestAPersistentServerTakesANewRevisionAtItsNextStart(t *testing.T) {
	n := newScene(t, survival(""))
	i := n.boot("survival-1")
	n.release(2)
	assert.Empty(t, n.eventsIn(func() { n.pass(5 * Minute) }))
	n.exit(i, ServerExited)
	assert.Equal(t, PhaseCleanup, i.Phase())
	n.remove(i)
	assert.Equal(t, 2, n.named("survival-1").Revision)
}

func TestAWorldIsSaidToBeUnsavedOnItsAgentsWordIfItsServerWasEverReady(t *testing.T) {
	n := newScene(t, survival(""))
	end := func(i *Instance, cutoff Cutoff) {
		n.exit(i, ServerExited)
		n.report(i, InstanceReport{State: RuntimeRemoved, Cutoff: cutoff})
		n.pass(Minute)
	}
	end(n.launch(n.named("survival-1")), CutByCrash)
	end(n.boot("survival-1"), "")
	assert.NotContains(t, n.incidents, IncidentFingerprint("world-unsaved:survival"))
	end(n.boot("survival-1"), CutUnseen)
	assert.Contains(t, n.incidents["world-unsaved:survival"].Summary, "survival ended with no sign of having saved")
}

func TestAPersistentServerThatIsMadeAgainFindsItsWorld(t *testing.T) {
	n := newScene(t)
	n.define(persistentOf("survival", ""))
	i := n.boot("survival-1")
	do(n, DeleteGroup{"survival"})
	n.remove(i)
	n.pass(Hour)
	n.addHost("host-0", 100)
	do(n, CollectVariants{})
	n.define(persistentOf("survival", ""))
	assert.Equal(t, map[HostID]int{"host-a": 1}, n.hostsOf("survival"))
}

func TestAPreviewTellsWhenAPersistentServerWouldLeaveItsWorld(t *testing.T) {
	n := newScene(t, survival(""))
	n.boot("survival-1")
	n.addHost("host-b", 10)
	for host, move := range map[HostID]HostMove{"host-a": {}, "host-b": {"host-a", "host-b"}} {
		plan, err := Preview(n.replay(), n.settings, n.now, configuration(survival(host)).Configuration)
		require.NoError(t, err)
		require.Len(t, plan, 1)
		assert.Equal(t, move, plan[0].Move)
	}
}
