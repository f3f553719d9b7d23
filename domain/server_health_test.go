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
