package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServerThatHangsIsOutOfRoutingUntilItsNextHeartbeat(t *testing.T) {
	n := newScene(t, lobby()).bootAll()
	hub := n.named("lobby-1")
	n.join(hub, 1)

	do(n, ReportHang{hub.ID})
	assert.False(t, n.Registered(hub))
	assert.Equal(t, "its game thread hangs, so it gets no players", n.InstanceBlocker(hub, n.now).Message)
	assert.Empty(t, n.eventsIn(func() { do(n, ReportHang{hub.ID}) }))

	n.restart(Second)
	n.quit(hub, 1)
	assert.False(t, n.Registered(n.Instance(hub.ID)), "another thread may report a quit")

	do(n, Heartbeat{Instance: hub.ID})
	assert.True(t, n.Registered(n.Instance(hub.ID)))
	assert.False(t, n.Instance(hub.ID).Hung)
}

func TestADrainingHubThatHangsIsEmptiedAtOnce(t *testing.T) {
	n := newScene(t, lobby()).bootAll()
	hub := n.named("lobby-1")
	n.join(hub, 1)
	n.release(2)
	n.soak()
	require.Equal(t, InstanceStateDraining, hub.State)
	require.Empty(t, n.headedFor(1))

	do(n, ReportHang{hub.ID})

	assert.Equal(t, "lobby-2", n.headedFor(1))
}

func TestAServerWithoutABridgeOutlivesItsAgentWhileAProxyHasPlayersOnIt(t *testing.T) {
	n, hub, arena := withoutBridges(t)
	session := n.match(1, 2)
	n.reach("a", arena, 1, 2)
	n.agents["host-a"].cut, n.mute[hub.ID], n.mute[arena.ID] = true, true, true
	for range 60 {
		n.pass(5 * Second)
		do(n, ProxyRoster{Proxy: "a", Servers: map[InstanceID][]PlayerID{arena.ID: playerIDs(1, 2)}})
	}
	assert.Equal(t, HostLost, hub.Failure.Reason, "nobody is on it")
	assert.Equal(t, SessionStateRunning, session.State)
	assert.False(t, n.Registered(arena))

	n.pass(loginLifetime)
	assert.Equal(t, HostLost, arena.Failure.Reason)
}
