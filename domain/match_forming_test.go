package domain

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain/teams"
)

func TestTheEnqueueThatCompletesAMatchSendsItToTheLongestReadyServer(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 5, 2, 2}))
	longest := n.boot("duel-2")
	n.pass(Second)
	n.boot("duel-1")
	n.enqueue(1)
	assert.Equal(t, []EventType{
		"ticket.queued", "session.formed", "instance.reserved", "session.advanced", "transfer.ordered", "instance.created", "instance.placed",
	}, n.eventsIn(func() { n.enqueue(2) }))
	assert.Equal(t, "duel-2", n.headedFor(1))
	assert.Equal(t, Reserved, longest.Availability())
	assert.Equal(t, n.named("duel-1").ID, n.match(3, 4).Instance, "a reserved server takes no second session")
}

func TestSelection(t *testing.T) {
	full := teamsOf(2, 4, 8)
	for name, c := range map[string]struct {
		rules    teams.Rules
		queue    []int // party sizes, oldest first
		selected []int // their indexes
	}{
		"too few players":                 {teamsOf(2, 4, 4), []int{2, 1}, nil},
		"a party is never split":          {teamsOf(2, 3, 6), []int{2, 2, 2}, nil},
		"the most players":                {teamsOf(2, 4, 2), []int{1, 2, 4, 3}, []int{0, 2, 3}},
		"the oldest before the most":      {teamsOf(2, 4, 4), []int{3, 4, 4}, []int{0, 1}},
		"then the oldest others":          {teamsOf(2, 1, 2), []int{1, 1, 1}, []int{0, 1}},
		"a head that fits nowhere":        {full, []int{3, 4, 4}, []int{1, 2}},
		"more such heads than the window": {full, append(slices.Repeat([]int{3}, 30), 4, 4), []int{30, 31}},
		"the spread between teams is limited": {
			teams.Rules{MinimumPlayers: 2, MaximumPlayers: 8, TeamCount: 2, TeamSize: 4, MaximumSpread: 1}, []int{4, 1, 1}, []int{1, 2},
		},
		"each team has its minimum": {
			teams.Rules{MinimumPlayers: 2, MaximumPlayers: 8, TeamCount: 2, TeamSize: 4, MinimumPerTeam: 2, MaximumSpread: 4}, []int{4, 1}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := emptyScene(t)
			n.configure(minigameOf("game", Capacity{0, 1, 0, 0}, c.rules))
			var tickets []*Ticket
			for index, size := range c.queue {
				tickets = append(tickets, n.enqueue(numbersTo(10*index+1, 10*index+size)...))
			}
			require.Empty(t, n.sessions, "with no server in reach, tickets stay queued")
			n.addHost("host-a", 1)
			var selected []int
			for index, ticket := range tickets {
				if ticket.State == TicketStateSelected {
					selected = append(selected, index)
				}
			}
			assert.Equal(t, c.selected, selected)
		})
	}
}

func TestTheWindowBoundsAStepAndNotTheThroughput(t *testing.T) {
	spec := with(duel(), Capacity{0, 5, 0, 0})
	spec.Matchmaking.CandidateWindow = 2
	n := emptyScene(t)
	n.configure(spec)
	for _, player := range numbersTo(1, 6) {
		n.enqueue(player)
	}
	n.addHost("host-a", 5)
	assert.Len(t, n.sessions, 1)
	n.pass(0)
	assert.Len(t, n.sessions, 3)
}

func TestAMatchStartsAServerFromZero(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 5, 0, 0}))
	n.enqueue(1)
	require.Empty(t, n.fleet(), "one player is no demand")
	session, i := n.match(2), n.named("duel-1")
	assert.Equal(t, SessionStateWaitingForInstance, session.State)
	assert.Equal(t, MemberSelected, memberOf(session, 1).State)
	assert.Equal(t, InstanceStateCreating, i.State)
	assert.Equal(t, Reserved, i.Availability())
	assert.Empty(t, n.Registry().Servers)

	n.join(n.boot("duel-1"), 1, 2)
	do(n, GameStarting{i.ID, session.ID})
	do(n, GameFinished{Instance: i.ID, Session: session.ID})
	assert.Equal(t, SessionStateFinished, session.State)
}

func TestABootThatOutlastsAcquisitionStillGetsItsMatch(t *testing.T) {
	spec := with(duel(), Capacity{0, 5, 0, 0})
	spec.Timeouts.Startup = 5 * Minute
	n := newScene(t, spec)
	ticket := n.enqueue(1)
	n.enqueue(2)
	i := n.launch(n.named("duel-1"))
	n.pass(4 * Minute)
	do(n, ServerReady{Instance: i.ID})
	assert.Equal(t, "duel-1", n.headedFor(1))
	assert.Equal(t, []string{"duel-1 RUNNING"}, n.fleet())
	assert.Zero(t, ticket.Retries)
}

func TestAWaitingSessionMovesToTheServerThatIsReadyFirst(t *testing.T) {
	n := newScene(t, duel())
	session, slow := n.match(1, 2), n.named("duel-1")
	require.Equal(t, slow.ID, session.Instance)
	assert.Equal(t, n.boot("duel-2").ID, session.Instance)
	assert.Equal(t, SessionStateTransferring, session.State)
	assert.Equal(t, Open, slow.Availability())
}

func TestAWaitingSessionOutlivesItsServer(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 5, 0, 0}))
	session := n.match(1, 2)
	deadline := session.Acquisition
	n.exit(n.named("duel-1"), ServerExited)
	assert.Empty(t, session.Instance)
	n.pass(Second)
	assert.Equal(t, deadline, session.Acquisition)
	assert.Equal(t, n.boot("duel-2").ID, session.Instance)
	assert.Equal(t, SessionStateTransferring, session.State)
}

func TestASessionThatLosesAPartyIsRefilledAtOnceOrCancelled(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 1, 0, 1}))
	stayer := n.enqueue(1)
	session, place := n.match(2), stayer.Place
	spare := n.enqueue(3)
	do(n, Disconnect{Player: playerID(2)})
	assert.Equal(t, session.ID, spare.Session)
	assert.Equal(t, SessionStateWaitingForInstance, session.State)

	do(n, Disconnect{Player: playerID(3)})
	assert.Equal(t, EndTooFewPlayers, session.EndReason)
	assert.Equal(t, TicketStateQueued, stayer.State)
	assert.Equal(t, place, stayer.Place)
	assert.Zero(t, stayer.Retries)
	assert.Equal(t, Open, n.named("duel-1").Availability())
}

func TestATicketReturnsToItsOldPlaceTwiceAtMost(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 1, 0, 1}))
	ticket := n.enqueue(1)
	n.enqueue(2)
	later := n.enqueue(3)
	n.enqueue(4)
	for retries := range 3 {
		require.Equal(t, retries, ticket.Retries)
		require.Equal(t, TicketStateQueued, later.State)
		i := n.boot(n.Instance(n.Session(ticket.Session).Instance).Name())
		n.exit(i, ServerExited)
		n.remove(i)
	}
	assert.Equal(t, ClosedRetriesExhausted, ticket.CloseReason)
	assert.Equal(t, TicketStateSelected, later.State)
}

func TestOnlyWholeTicketsReturn(t *testing.T) {
	n := newScene(t, squads()).bootAll()
	broken, whole := n.enqueue(1, 2), n.enqueue(3, 4)
	do(n, Disconnect{Player: playerID(1)})
	n.exit(n.named("squads-1"), ServerExited)
	assert.Equal(t, ClosedPartyIncomplete, broken.CloseReason)
	assert.Equal(t, TicketStateQueued, whole.State)
}

func TestAnOpponentWhoWalksOutCostsNoRetry(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	stayer, i := n.enqueue(1), n.named("duel-1")
	session := n.match(2)
	n.join(i, 1, 2)
	n.quit(i, 2)
	n.pass(135 * Second)
	assert.Equal(t, EndLobbyTimeout, session.EndReason)
	assert.Equal(t, TicketStateQueued, stayer.State)
	assert.Zero(t, stayer.Retries)
}

func TestBackfillLastsUntilTheGameStarts(t *testing.T) {
	n := newScene(t, squads())
	session := n.match(1, 2, 3, 4)
	backfills := func(state SessionState, player int) {
		t.Helper()
		require.Equal(t, state, session.State)
		lobby := session.Lobby
		assert.Equal(t, session.ID, n.enqueue(player).Session)
		assert.Equal(t, state, session.State)
		assert.Equal(t, lobby, session.Lobby)
	}
	backfills(SessionStateWaitingForInstance, 5)
	i := n.boot("squads-1")
	n.pass(Second)
	backfills(SessionStateTransferring, 6)
	n.join(i, numbersTo(1, 6)...)
	backfills(SessionStateWaiting, 7)
	assert.Equal(t, "squads-1", n.headedFor(7))
	assert.True(t, session.Assignment().AcceptingTickets)

	do(n, GameStarting{i.ID, session.ID})
	assert.False(t, session.Assignment().AcceptingTickets)
	assert.Equal(t, TicketStateQueued, n.enqueue(8).State)
}

func TestBackfillNeedsTimeForTheTransfer(t *testing.T) {
	n := newScene(t, squads()).bootAll()
	session := n.match(1, 2, 3, 4)
	n.join(n.named("squads-1"), 1, 2, 3, 4)
	n.pass(135*Second - 20*Second - Millisecond)
	assert.Equal(t, TicketStateSelected, n.enqueue(5).State)
	n.pass(Millisecond)
	assert.False(t, session.Assignment().AcceptingTickets)
	assert.Equal(t, TicketStateQueued, n.enqueue(6).State)
}

func TestBackfillKeepsTeamsBalancedAndWhole(t *testing.T) {
	spec := squads()
	spec.Matchmaking.MaximumSpread = 1
	n := newScene(t, spec).bootAll()
	n.enqueue(1, 2)
	session := n.enqueue(3, 4).Session
	assert.Equal(t, TicketStateQueued, n.enqueue(5, 6).State, "4 against 2")
	assert.Equal(t, session, n.enqueue(7).Session, "3 against 2")
	assert.Equal(t, session, n.TicketOf(playerID(5)).Session, "4 against 3, now that it fits")
	assert.Equal(t, TicketStateQueued, n.enqueue(8, 9).State, "one place is left")
}

func TestBackfillPrefersTheFullestSessionThenBetterTeamsThenAge(t *testing.T) {
	n := newScene(t, minigameOf("game", Capacity{4, 4, 0, 4}, teamsOf(2, 4, 8))).bootAll()
	var sessions []SessionID
	for first := 0; first < 40; first += 10 {
		n.enqueue(numbersTo(first+1, first+4)...)
		sessions = append(sessions, n.enqueue(numbersTo(first+5, first+8)...).Session)
	}
	// They are left with 2+2, 4+1, 3+2 and 3+2 players.
	for _, player := range playerIDs(1, 2, 5, 6, 15, 16, 17, 21, 25, 26, 31, 35, 36) {
		do(n, Disconnect{Player: player})
	}
	assert.Equal(t, sessions[2], n.enqueue(99).Session)
}
