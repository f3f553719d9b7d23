package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPresenceIsASetApartFromMembership(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateTransferring)
	n.join(i, 1, 1, 9)
	do(n, Heartbeat{Instance: i.ID, Players: playerIDs(1, 9, 9)})
	assert.Empty(t, n.last.Events, "a heartbeat that changes nothing is not recorded")
	assert.Equal(t, 2, i.PlayerCount())
	assert.Equal(t, 1, session.Assignment().Connected)
	assert.Nil(t, session.member(playerID(9)))

	do(n, Heartbeat{Instance: i.ID, Players: playerIDs(2)})
	assert.Equal(t, SessionStateWaiting, session.State, "a roster stands in for a lost join")
	assert.Equal(t, 3, i.PlayerCount(), "and removes nobody")
}

func TestAHeartbeatIsChecked(t *testing.T) {
	n := newScene(t, lobby())
	i := n.launch(n.named("lobby-1"))
	refused(n, Heartbeat{Instance: i.ID}, Conflict, "STARTING")
	do(n, ServerReady{Instance: i.ID})
	refused(n, Heartbeat{i.ID, nil, &TPS{OneMinute: 101}}, Invalid, "0 to 100")
	refused(n, Heartbeat{Instance: i.ID, Players: make([]PlayerID, RosterLimit+1)}, Invalid, "at most")
	do(n, Heartbeat{i.ID, nil, &TPS{20, 19, 18}})
	do(n, Heartbeat{i.ID, nil, &TPS{10, 19, 18}})
	assert.Equal(t, Vitals{HeardAt: n.now, TPS: TPS{10, 19, 18}}, do(n, ReadVitals{i.ID}))
	assert.Equal(t, map[TPSSource]TPSTotal{{i.Group, i.Variant}: {TPS{30, 38, 36}, 2}}, n.TakeTPS())
	assert.Empty(t, n.TakeTPS())
}

func TestAGhostExpiresAndCanQueueAgain(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateRunning)
	n.vanish(i, 1)
	n.pass(30*Second - Millisecond)
	require.Equal(t, 2, i.PlayerCount())
	n.pass(Millisecond)
	assert.Equal(t, playerIDs(2), i.Players.Sorted())
	assert.Equal(t, LeftStale, memberOf(session, 1).Left)
	assert.Equal(t, TicketStateQueued, n.enqueue(1).State)
}

func TestARosterThatAQuitOvertookBringsNobodyBack(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateWaiting)
	n.quit(i, 1)
	do(n, Heartbeat{Instance: i.ID, Players: playerIDs(1, 2)})
	assert.Equal(t, 1, i.PlayerCount())
	assert.Equal(t, LeftQuit, memberOf(session, 1).Left)
}

func TestWhoCanComeBackIntoASession(t *testing.T) {
	stale := func(n *scene, i *Instance) { n.vanish(i, 1); n.pass(30 * Second) }
	quit := func(n *scene, i *Instance) { n.quit(i, 1) }
	for name, c := range map[string]struct {
		state SessionState
		leave func(*scene, *Instance)
		back  bool
	}{
		"stale in a game":     {SessionStateRunning, stale, true},
		"stale, then queued":  {SessionStateRunning, func(n *scene, i *Instance) { stale(n, i); n.enqueue(1) }, false},
		"quit a game":         {SessionStateRunning, quit, false},
		"quit a lobby":        {SessionStateWaiting, quit, true},
		"quit, then replaced": {SessionStateWaiting, func(n *scene, i *Instance) { quit(n, i); n.enqueue(3) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			n, session, i := sceneAt(t, c.state)
			c.leave(n, i)
			require.Equal(t, MemberLeft, memberOf(session, 1).State)
			n.join(i, 1)
			assert.Equal(t, c.back, memberOf(session, 1).State == MemberConnected)
		})
	}
}

func TestAnEliminatedPlayerWhoRequeuesIsInOneSession(t *testing.T) {
	n, old, i := sceneAt(t, SessionStateStarting)
	refused(n, PlayerEliminated{i.ID, old.ID, playerID(1)}, Conflict, "STARTING")
	do(n, GameStarted{i.ID, old.ID})
	refused(n, PlayerEliminated{i.ID, old.ID, playerID(9)}, Conflict, "no member")
	do(n, PlayerEliminated{i.ID, old.ID, playerID(1)})
	assert.Equal(t, 2, i.PlayerCount())

	next := n.bootAll().match(1, 3)
	n.join(i, 1)
	n.pass(5 * Second)
	do(n, SendToHub{i.ID, playerIDs(1)})
	do(n, PlayerEliminated{i.ID, old.ID, playerID(1)})
	do(n, GameFinished{Instance: i.ID, Session: old.ID})
	n.quit(i, 1)
	assert.Equal(t, LeftEliminated, memberOf(old, 1).Left)
	assert.Equal(t, next.ID, n.TicketOf(playerID(1)).Session)
	assert.Equal(t, "duel-2", n.headedFor(1))
}

func TestATransferStandsUntilArrivalOrItsDeadline(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateTransferring)
	n.join(i, 1)
	n.restart(Second)
	session, transfer, ticket := n.Session(session.ID), n.transferOf[playerID(2)], n.TicketOf(playerID(2))
	assert.Equal(t, playerIDs(2), transfer.Awaited())
	assert.Equal(t, EventType("transfer.ordered"), n.log[transfer.Generation-1].eventType)

	n.pass(19 * Second)
	assert.Equal(t, TransferExpired, transfer.State)
	assert.Equal(t, LeftTransferTimeout, memberOf(session, 2).Left)
	assert.Equal(t, ClosedTransferFailed, ticket.CloseReason)
	assert.Equal(t, SessionStateWaiting, session.State)
}

func TestAStaleTransferDragsNobodyBack(t *testing.T) {
	for name, moveOn := range map[string]func(*scene){
		"a match":        func(n *scene) { n.match(1, 3) },
		"another server": func(n *scene) { n.join(n.named("duel-2"), 1) },
		"a disconnect":   func(n *scene) { do(n, Disconnect{Player: playerID(1)}) },
		"the arrival":    func(n *scene) { n.join(n.named("lobby-1"), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			n, _, i := sceneAt(t, SessionStateFinished)
			do(n.bootAll(), SendToHub{i.ID, playerIDs(1, 2)})
			toHub := n.transferOf[playerID(1)]
			moveOn(n)
			assert.Equal(t, playerIDs(2), toHub.Awaited())
		})
	}
}

func TestALateWishForAHubPullsNobodyOutOfANewerGame(t *testing.T) {
	n, _, old := sceneAt(t, SessionStateFinished)
	n.quit(old, 2)
	n.bootAll().play(1, 3) // and the old server's word of the quit is lost
	do(n, SendToHub{old.ID, playerIDs(1)})
	n.pass(15 * Minute)
	assert.Zero(t, n.Group("lobby").Failures, "no transfer was ordered, or it would have expired")
	assert.Empty(t, n.headedFor(1))
}

func TestAProxyAbandonsOnlyTheGenerationThatItQuotes(t *testing.T) {
	n, _, _ := sceneAt(t, SessionStateTransferring)
	transfer := n.transferOf[playerID(1)]
	refused(n, AbandonTransfer{transfer.ID, playerID(1), 0, false}, Invalid, "1 or more")
	do(n, AbandonTransfer{transfer.ID, playerID(1), transfer.Generation - 1, false})
	assert.Empty(t, n.last.Events)
	do(n, AbandonTransfer{transfer.ID, playerID(1), transfer.Generation, false})
	assert.Equal(t, playerIDs(2), transfer.Awaited())
}
