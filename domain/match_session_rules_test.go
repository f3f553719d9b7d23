package domain

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain/teams"
)

// sceneAt has a duel of players 1 and 2 in the given state, and a hub.
func sceneAt(t *testing.T, state SessionState) (*scene, *Session, *Instance) {
	t.Helper()
	n := newScene(t, duel(), lobby()).bootAll()
	session, i := n.match(1, 2), n.named("duel-1")
	for _, advance := range []func(){
		func() { n.join(i, 1, 2) },
		func() { do(n, GameStarting{i.ID, session.ID}) },
		func() { do(n, GameStarted{i.ID, session.ID}) },
		func() { do(n, GameFinished{Instance: i.ID, Session: session.ID}) },
	} {
		if session.State != state {
			advance()
		}
	}
	require.Equal(t, state, session.State)
	return n, session, i
}

func gameEvents(i InstanceID, session SessionID) [4]Command[Done] {
	return [...]Command[Done]{
		GameStarting{i, session},
		GameStarted{i, session},
		GameFinished{Instance: i, Session: session},
		GameCancelled{Instance: i, Session: session},
	}
}

func TestEachGameEventInEachState(t *testing.T) {
	const conflict SessionState = ""
	for from, outcomes := range map[SessionState][4]SessionState{ // of starting, started, finished and cancelled
		SessionStateTransferring: {SessionStateStarting, conflict, conflict, SessionStateCancelled},
		SessionStateWaiting:      {SessionStateStarting, conflict, conflict, SessionStateCancelled},
		SessionStateStarting:     {SessionStateStarting, SessionStateRunning, SessionStateFinished, SessionStateCancelled},
		SessionStateRunning:      {conflict, SessionStateRunning, SessionStateFinished, SessionStateCancelled},
		SessionStateFinished:     {conflict, conflict, SessionStateFinished, conflict},
	} {
		for index, want := range outcomes {
			n, session, i := sceneAt(t, from)
			event := gameEvents(i.ID, session.ID)[index]
			if want == conflict {
				refused(n, event, Conflict, "which is "+string(from))
				continue
			}
			do(n, event)
			assert.Equal(t, want, session.State, "%T in %s", event, from)
			do(n, event)
			assert.Empty(t, n.last.Events, "%T was repeated", event)
		}
	}
}

func TestAnEventForAnotherSessionChangesNothing(t *testing.T) {
	n, _, i := sceneAt(t, SessionStateRunning)
	stale, player := n.match(3, 4).ID, playerID(1)
	events := gameEvents(i.ID, stale)
	reports := append(events[:], PlayerEliminated{i.ID, stale, player}, ReportJoin{i.ID, player, stale}, ReportQuit{i.ID, player, stale})
	for _, event := range reports {
		refused(n, event, Conflict, "is not the one on instance")
	}
	refused(n, GameStarted{i.ID, ""}, Invalid, "sessionId is required")
	refused(n, GameStarted{"unknown", stale}, Conflict, "no instance")
}

func TestOnlyThePluginStartsAGame(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateWaiting)
	require.True(t, session.Assignment().LockEligible)
	ticket := n.TicketOf(playerID(1))
	n.pass(135*Second - Millisecond)
	assert.Equal(t, SessionStateWaiting, session.State)
	n.pass(Millisecond)
	assert.Equal(t, EndLobbyTimeout, session.EndReason)
	assert.Equal(t, DrainSessionCancelled, i.DrainReason)
	assert.Equal(t, 1, ticket.Retries)
}

func TestAStartLeavesLatecomersBehind(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateTransferring)
	late := n.TicketOf(playerID(2))
	n.join(i, 1)
	require.False(t, session.Assignment().LockEligible, "which is only a hint")
	do(n, GameStarting{i.ID, session.ID})
	assert.Empty(t, n.headedFor(2))
	assert.Equal(t, ClosedMissedStart, late.CloseReason)
	n.join(i, 2)
	assert.Equal(t, LeftBehind, memberOf(session, 2).Left)
}

func TestAFinishedGameKeepsItsFirstResultsAndFreesItsPlayers(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateRunning)
	for results, message := range map[string]string{
		`{"winner":`: "not valid JSON",
		strings.Repeat("[", 101) + strings.Repeat("]", 101): "nested",
		strings.Repeat("1", ResultsLimit+1):                 "the limit is",
	} {
		refused(n, GameFinished{Instance: i.ID, Session: session.ID, Results: json.RawMessage(results)}, Invalid, message)
	}
	do(n, GameFinished{Instance: i.ID, Session: session.ID, Results: json.RawMessage(`{"winner": 1}`)})
	do(n, GameFinished{Instance: i.ID, Session: session.ID, Results: json.RawMessage(`{"winner": 2}`)})
	assert.JSONEq(t, `{"winner": 1}`, string(session.Results))
	assert.Equal(t, DrainGameOver, i.DrainReason)
	assert.Empty(t, n.headedFor(1), "the plugin decides when they go")
	assert.NotEqual(t, i.ID, n.match(1, 2).Instance)
}

func TestACancelledGameIsEvacuatedAndNotRequeued(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateTransferring)
	ticket := n.TicketOf(playerID(1))
	n.join(i, 1)
	refused(n, GameCancelled{i.ID, session.ID, strings.Repeat("é", 513)}, Invalid, "at most 512")
	do(n, GameCancelled{i.ID, session.ID, "no map"})
	assert.Empty(t, session.EndDetail, "a game's own words stay out of the log")
	assert.Equal(t, ClosedGameCancelled, ticket.CloseReason)
	assert.Equal(t, "lobby-1", n.headedFor(1))
	assert.True(t, n.transferOf[playerID(1)].Evacuation)
	assert.Empty(t, n.headedFor(2))

	n.join(i, 2)
	n.pass(Second)
	assert.Equal(t, "lobby-1", n.headedFor(2), "who was already on the way")
	n.pass(9 * Second)
	assert.Equal(t, InstanceStateStopping, i.State)
}

func TestAGameThatLosesItsServerFailsAndIsNotReplayed(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateStarting)
	n.exit(i, ServerExited)
	assert.Equal(t, SessionStateFailed, session.State)
	assert.Nil(t, n.TicketOf(playerID(1)))
}

func TestAGameThatNeverReportsItsEndFreesItsServerOnceEmpty(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateRunning)
	n.pass(Hour)
	n.quit(i, 1, 2)
	n.pass(25 * Second)
	n.join(i, 3)
	n.quit(i, 3)
	n.pass(30 * Second)
	require.Equal(t, SessionStateRunning, session.State, "a visitor begins the count afresh")
	n.pass(5 * Second)
	assert.Equal(t, SessionStateFailed, session.State)
	assert.Equal(t, EndAbandoned, session.EndReason)
	assert.Equal(t, InstanceStateStopping, i.State)
}

func TestASessionWithNoServerIsCancelledAtItsDeadline(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 1, 0, 0}))
	n.settings.StartRetryLimit = 0
	ticket := n.enqueue(1)
	session := n.match(2)
	n.exit(n.named("duel-1"), CreateFailed)
	n.pass(45 * Second)
	assert.Equal(t, EndAcquisitionTimeout, session.EndReason)
	assert.Equal(t, VariantsFailing, n.TicketStatus(ticket, n.now).WaitingFor.Cause)
}

func TestTheAssignmentDescribesTheConnectedPlayers(t *testing.T) {
	n := newScene(t, squads()).bootAll()
	pair, i := n.enqueue(2, 1), n.named("squads-1")
	n.pass(Second)
	session := n.match(3, 4)
	a := session.Assignment()
	assert.Equal(t, []teams.Profile{{0, 0}}, a.Feasible)
	assert.Equal(t, AssignedPlayer{playerID(1), pair.Party, pair.ID, MemberTransferring}, a.Players[0])

	n.join(i, 1, 2, 3, 4)
	a = session.Assignment()
	a.Players = nil
	assert.Equal(t, Assignment{
		Session: session.ID, Group: "squads", State: SessionStateWaiting, Revision: 5, Version: n.Position(),
		Expected: 4, Connected: 4, AcceptingTickets: true, LockEligible: true,
		Feasible: []teams.Profile{{0, 4}, {1, 3}, {2, 2}}, Recommended: teams.Profile{2, 2},
	}, a)
}

func TestLockEligibleNeedsEnoughConnectedPlayersInBalance(t *testing.T) {
	n := newScene(t, even(squads())).bootAll()
	n.enqueue(1, 2, 3)
	session, i := n.Session(n.enqueue(4, 5, 6).Session), n.named("squads-1")
	for index, eligible := range []bool{false, false, false, true, false, true} {
		n.join(i, []int{1, 4, 2, 5, 3, 6}[index])
		assert.Equal(t, eligible, session.Assignment().LockEligible, "with %d connected", index+1)
	}
}

func TestALargeShapeListsItsBestProfiles(t *testing.T) {
	n := newScene(t, minigameOf("game", Capacity{1, 1, 0, 1}, teamsOf(10, 10, 40))).bootAll()
	session := n.match(numbersTo(1, 40)...)
	n.join(n.named("game-1"), numbersTo(1, 40)...)
	a := session.Assignment()
	assert.Len(t, a.Feasible, 256)
	assert.Equal(t, teams.Profile{4, 4, 4, 4, 4, 4, 4, 4, 4, 4}, a.Recommended)
}

func TestTheRevisionFollowsMembershipAndIsAcknowledged(t *testing.T) {
	n := newScene(t, squads()).bootAll()
	session, i := n.match(1, 2, 3, 4), n.named("squads-1")
	assert.Equal(t, 1, session.Revision)
	assert.True(t, do(n, Acknowledge{i.ID, 1}))
	assert.Empty(t, n.last.Events)

	for index, change := range []func(){func() { n.enqueue(5) }, func() { n.join(i, 5) }, func() { n.quit(i, 5) }} {
		change()
		assert.Equal(t, 2+index, session.Revision)
	}
	assert.False(t, do(n, Acknowledge{i.ID, 1}))
	refused(n, Acknowledge{i.ID, 0}, Invalid, "1 or more")

	n.join(i, 1, 2, 3, 4)
	before := session.Assignment()
	do(n, GameStarting{i.ID, session.ID})
	assert.Equal(t, before.Revision, session.Revision)
	assert.Greater(t, session.Assignment().Version, before.Version)
}

func TestNeitherARestartNorAnEditExtendsADeadline(t *testing.T) {
	for name, c := range map[string]struct {
		timeout Duration
		begin   func(*scene)
		ends    EventType
	}{
		"startup":     {90 * Second, func(n *scene) { n.launch(n.named("duel-1")) }, "instance.failed"},
		"queue":       {Hour, func(n *scene) { n.enqueue(1) }, "ticket.closed"},
		"acquisition": {45 * Second, func(n *scene) { n.match(1, 2) }, "session.ended"},
		"transfer":    {20 * Second, func(n *scene) { n.bootAll().match(1, 2) }, "transfer.ended"},
		"lobby":       {135 * Second, func(n *scene) { n.bootAll().match(1, 2) }, "session.ended"},
		"drain": {15 * Minute, func(n *scene) {
			session, i := n.bootAll().play(1, 2)
			do(n, GameFinished{Instance: i.ID, Session: session.ID})
		}, "instance.stopping"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newScene(t, duel())
			c.begin(n)
			n.edit(func(g *GroupSpec) {
				long := &g.Timeouts
				long.Startup, long.Queue, long.InstanceAcquisition = 2*Hour, 2*Hour, 2*Hour
				long.Transfer, long.LobbyStale, long.Drain = 2*Hour, 2*Hour, 2*Hour
			})
			n.restart(5 * Second)
			assert.NotContains(t, n.eventsIn(func() { n.pass(c.timeout - 5*Second - Millisecond) }), c.ends)
			assert.Contains(t, n.eventsIn(func() { n.pass(Millisecond) }), c.ends)
		})
	}
}

func TestNewWorkTakesTheNewTimeoutAndAGameKeepsItsRules(t *testing.T) {
	n, session, _ := sceneAt(t, SessionStateWaiting)
	n.edit(func(g *GroupSpec) { g.Timeouts.Queue, g.Matchmaking.Rules = Minute, teamsOf(4, 1, 4) })
	ticket := n.enqueue(3)
	assert.Equal(t, n.now.Add(Minute), ticket.ExpiresAt)
	assert.Equal(t, TicketStateQueued, ticket.State)
	assert.True(t, session.Assignment().LockEligible)
}
