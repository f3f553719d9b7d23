package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAGameThatNeverLeavesStartingFails(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	session := n.match(1, 2)
	i := n.Instance(session.Instance)
	n.join(i, 1, 2)
	do(n, GameStarting{i.ID, session.ID})
	n.tidy().pass(n.specs[0].Timeouts.Drain - Second)
	require.Equal(t, SessionStateStarting, session.State)
	n.pass(Second)
	assert.Equal(t, EndStartTimeout, session.EndReason)
	assert.Equal(t, InstanceStateDraining, i.State)
}

func TestAGameWithOnlySpectatorsLeftFails(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	session, i := n.play(1, 2)
	do(n, PlayerEliminated{i.ID, session.ID, playerID(1)})
	n.tidy().pass(Hour)
	n.quit(i, 2)
	n.pass(n.specs[0].Timeouts.LobbyStale)
	require.Equal(t, SessionStateRunning, session.State)
	n.pass(10 * Second)
	assert.Equal(t, EndNoPlayersLeft, session.EndReason)
}

func TestAPlayerCannotQueueAndLeaveWithoutEnd(t *testing.T) {
	n := newScene(t, duel())
	for range withdrawalsPerMinute {
		n.enqueue(1)
		require.True(t, do(n, Leave{"duel", partyOf(1)}))
	}
	refused(n, Enqueue{Group: "duel", Party: "another", Players: playerIDs(1)}, Conflict, "may queue again in 1m")
	n.enqueue(2)
	n.pass(Minute)
	n.enqueue(1)
}

func (n *scene) inflate(i *Instance, players int) {
	do(n, Heartbeat{Instance: i.ID, Players: playerIDs(numbersTo(1, players)...)})
}

func TestARosterFarBeyondAServersPlacesIsCutShortAndNamed(t *testing.T) {
	n := newScene(t, hubOf("lobby", Capacity{1, 50, 0, 50}, Routing{100, 80})).bootAll()
	i := n.named("lobby-1")

	events := n.eventsIn(func() { n.inflate(i, RosterLimit) })

	assert.Less(t, len(events), 320)
	assert.Equal(t, 300, i.PlayerCount())
	assert.Contains(t, n.activeIncident("roster:lobby").Summary, "lobby-1 lists 10000 players")
	assert.Empty(t, n.eventsIn(func() { n.inflate(i, RosterLimit) }))
	assert.Empty(t, n.eventsIn(func() { do(n, ReportJoin{Instance: i.ID, Player: playerID(9999)}) }))
}
