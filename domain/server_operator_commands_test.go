package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnOperatorsStopMovesPlayersOffAndSparesAMatchUnlessForced(t *testing.T) {
	n := newScene(t, duel(), with(lobby(), Capacity{2, 4, 2, 2})).bootAll()
	hub := n.named("lobby-1")
	n.join(hub, 9)
	do(n, StopInstance{Instance: hub.ID})
	assert.Equal(t, "lobby-2", n.headedFor(9))
	assert.Equal(t, AwaitingDepartures, n.InstanceBlocker(hub, n.now).Cause)
	assert.Empty(t, n.eventsIn(func() { do(n, StopInstance{Instance: hub.ID}) }))

	session, game := n.play(1, 2)
	refused(n, StopInstance{Instance: game.ID}, Conflict, "duel-1 holds match")
	do(n, StopInstance{Instance: game.ID, Force: true})
	assert.Equal(t, EndInstanceLost, session.EndReason)
	assert.Equal(t, AwaitingRemoval, n.InstanceBlocker(game, n.now).Cause)
	refused(n, StopInstance{Instance: game.ID}, Conflict, "is not running")
	refused(n, StopInstance{Instance: "unknown"}, Conflict, "is not running")
}

func TestAPromptStopWaitsForNoPlayerAndStillSparesAMatch(t *testing.T) {
	n := newScene(t, duel(), with(lobby(), Capacity{2, 4, 2, 2})).bootAll()
	hub := n.named("lobby-1")
	n.join(hub, 9)
	assert.Equal(t, Stops{Stopped: 2}, do(n, StopMembers{Group: "lobby"}))
	assert.Equal(t, InstanceStateStopping, hub.State)

	session, game := n.play(1, 2)
	refused(n, StopInstance{Instance: game.ID, Prompt: true}, Conflict, "duel-1 holds match")
	assert.Equal(t, 1, do(n, StopMembers{Group: "duel"}).Spared)
	assert.Equal(t, SessionStateRunning, session.State)
	assert.Zero(t, do(n, StopMembers{Group: "duel", Force: true}).Spared)
	assert.Equal(t, EndInstanceLost, session.EndReason)
	refused(n, StopMembers{Group: "unknown"}, NotFound, "no group")
}

func TestStoppingABootingServerCostsNeitherItsVariantNorItsMatch(t *testing.T) {
	n := newScene(t, duel())
	session := n.match(1, 2)
	first := session.Instance
	assert.Equal(t, AwaitingLaunch, n.InstanceBlocker(n.Instance(first), n.now).Cause)
	do(n, StopInstance{Instance: first})
	assert.Empty(t, n.Group("duel").Startup)
	assert.Equal(t, SessionStateWaitingForInstance, session.State)
	assert.NotContains(t, []InstanceID{"", first}, session.Instance)
}

func TestAnOperatorCallsAMatchOffInAnyState(t *testing.T) {
	n := newScene(t, duel(), lobby())
	waiting := n.match(1, 2)
	refused(n, CancelSession{Session: waiting.ID, Reason: "a\x00b"}, Invalid, "reason")
	do(n, CancelSession{Session: waiting.ID})
	assert.Equal(t, ClosedGameCancelled, n.Ticket(waiting.Tickets[0]).CloseReason)
	assert.Equal(t, Open, n.named("duel-1").Availability())

	running, _ := n.bootAll().play(1, 2)
	do(n, CancelSession{Session: running.ID, Reason: "wrong map"})
	assert.Empty(t, running.EndDetail, "the words of staff stay out of the log")
	assert.Equal(t, "lobby-1", n.headedFor(1))
	refused(n, CancelSession{Session: running.ID}, Conflict, "is not under way")
}
