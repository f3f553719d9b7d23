package domain

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEnqueueIsRefusedWhole(t *testing.T) {
	small := minigameOf("small", Capacity{0, 1, 0, 0}, teamsOf(2, 4, 2))
	closed := minigameOf("closed", Capacity{0, 1, 0, 0}, teamsOf(2, 1, 2))
	small.Matchmaking.MaximumPlayers, closed.Enabled = 3, false
	n := newScene(t, squads(), small, closed, lobby())
	n.enqueue(1)
	for _, c := range []struct {
		command Enqueue
		kind    RefusalKind
		message string
	}{
		{Enqueue{Group: "squads", Party: "p", Players: nil}, Invalid, "must list 1 to"},
		{Enqueue{Group: "squads", Party: "p", Players: playerIDs(2, 2)}, Invalid, "twice"},
		{Enqueue{Group: "squads", Party: "", Players: playerIDs(2)}, Invalid, "1 to 128 characters"},
		{Enqueue{Group: "squads", Party: PartyID(strings.Repeat("é", 129)), Players: playerIDs(2)}, Invalid, "not 129"},
		{Enqueue{Group: "squads", Party: "a\x00b", Players: playerIDs(2)}, Invalid, "control characters"},
		{Enqueue{Group: "squads", Party: "\xff", Players: playerIDs(2)}, Invalid, "UTF-8"},
		{Enqueue{Group: "nothing", Party: "p", Players: playerIDs(2)}, Conflict, "no group"},
		{Enqueue{Group: "closed", Party: "p", Players: playerIDs(2)}, Conflict, "disabled"},
		{Enqueue{Group: "lobby", Party: "p", Players: playerIDs(2)}, Conflict, "only a minigame"},
		{Enqueue{Group: "squads", Party: "p", Players: playerIDs(2, 3, 4, 5, 6)}, Conflict, "up to 4"},
		{Enqueue{Group: "small", Party: "p", Players: playerIDs(2, 3, 4, 5)}, Conflict, "up to 3"}, // it fits a team, but not a match
		{Enqueue{Group: "squads", Party: partyOf(1), Players: playerIDs(1, 2)}, Conflict, "with other players"},
		{Enqueue{Group: "small", Party: "p", Players: playerIDs(2, 1)}, Conflict, "already has ticket"},
	} {
		refused(n, c.command, c.kind, c.message)
	}
}

func TestAPlayerInASessionCannotQueue(t *testing.T) {
	n := newScene(t, duel(), squads()).bootAll()
	n.play(1, 2)
	refused(n, Enqueue{Group: "squads", Party: "other", Players: playerIDs(1)}, Conflict, "SELECTED in group duel")
}

func TestARepeatedEnqueueFindsItsTicket(t *testing.T) {
	n := newScene(t, squads()).bootAll()
	ticket, again := n.enqueue(1, 2), Enqueue{Group: "squads", Party: partyOf(1), Players: playerIDs(2, 1)}
	assert.Equal(t, Entry{ticket.ID, TicketStateQueued}, do(n, again))
	n.enqueue(3, 4)
	assert.Equal(t, Entry{ticket.ID, TicketStateSelected}, do(n, again))
	assert.Empty(t, n.last.Events)
}

func TestARetriedRequestTakesEffectOnce(t *testing.T) {
	n := newScene(t, duel())
	request, command := Request{Actor: Operator, ID: "request-1"}, Enqueue{Group: "duel", Party: "p", Players: playerIDs(1)}
	first, err := attempt(n, request, command)
	require.NoError(t, err)
	do(n, Leave{"duel", "p"})
	n.restart(Second)

	again, err := attempt(n, request, command)
	require.NoError(t, err)
	assert.Equal(t, Entry{first.Ticket, TicketStateLeft}, again)
	assert.Nil(t, n.TicketOf(playerID(1)))

	other, err := attempt(n, request, Enqueue{Group: "duel", Party: "q", Players: playerIDs(2)})
	require.NoError(t, err)
	assert.Equal(t, TicketStateQueued, n.Ticket(other.Ticket).State, "another command under the same ID is not lost")
}

func TestEachAttemptOfAPartyHasItsOwnTicket(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	first := n.enqueue(1)
	do(n, Leave{"duel", first.Party})
	second := n.enqueue(1)
	assert.NotEqual(t, first.ID, second.ID)
	require.NoError(t, CheckGeneratedID(second.ID))
	assert.Equal(t, AssignedPlayer{playerID(1), first.Party, second.ID, MemberTransferring}, n.match(2).Assignment().Players[0])
}

func TestOnlyAQueuedTicketCanLeave(t *testing.T) {
	n := newScene(t, duel())
	assert.True(t, do(n, Leave{"duel", "absent"}))

	ticket := n.enqueue(1)
	assert.True(t, do(n, Leave{"duel", ticket.Party}))
	assert.Equal(t, ClosedWithdrawn, ticket.CloseReason)

	session := n.match(1, 2)
	require.Equal(t, SessionStateWaitingForInstance, session.State)
	assert.False(t, do(n, Leave{"duel", partyOf(1)}))
	n.bootAll()
	assert.False(t, do(n, Leave{"duel", partyOf(1)}))
	assert.Equal(t, MemberTransferring, memberOf(session, 1).State)
}

func TestADisconnectTakesThePartyBeforeItsTransferAndOnePlayerAfter(t *testing.T) {
	n := newScene(t, squads()).bootAll()
	queued := n.enqueue(1, 2)
	do(n, Disconnect{Player: playerID(1)})
	assert.Equal(t, ClosedDisconnected, queued.CloseReason)
	assert.Nil(t, n.TicketOf(playerID(2)))

	sent := n.enqueue(1, 2)
	session := n.match(3, 4)
	do(n, Disconnect{Player: playerID(1)})
	assert.Equal(t, LeftDisconnected, memberOf(session, 1).Left)
	assert.Empty(t, n.headedFor(1))
	assert.Equal(t, sent, n.TicketOf(playerID(2)))

	do(n, Disconnect{Player: playerID(99)})
	assert.Empty(t, n.last.Events)
}

func TestALateDisconnectSparesATicketFromAfterThePlayerLeft(t *testing.T) {
	for age, want := range map[Duration]TicketState{
		0: TicketStateLeft, 5 * Second: TicketStateLeft, 6 * Second: TicketStateLeft, 6*Second + Millisecond: TicketStateQueued,
	} {
		n := newScene(t, squads()).bootAll()
		ticket := n.enqueue(1)
		n.pass(5 * Second)
		_, err := attempt(n, Request{Actor: Operator, Age: age}, Disconnect{Player: playerID(1)})
		require.NoError(t, err)
		assert.Equal(t, want, ticket.State, age)
	}
}

func TestAQueuedTicketCloses(t *testing.T) {
	for reason, cause := range map[CloseReason]func(*scene){
		ClosedExpired:       func(n *scene) { n.pass(Millisecond) },
		ClosedGroupDisabled: func(n *scene) { n.edit(func(g *GroupSpec) { g.Enabled = false }) },
		ClosedPartyTooLarge: func(n *scene) { n.edit(func(g *GroupSpec) { g.Matchmaking.Rules = teamsOf(4, 1, 4) }) },
	} {
		t.Run(string(reason), func(t *testing.T) {
			n := newScene(t, with(squads(), Capacity{0, 1, 0, 0}))
			ticket := n.enqueue(1, 2)
			n.pass(Hour - Millisecond)
			require.Equal(t, TicketStateQueued, ticket.State)
			cause(n)
			assert.Equal(t, reason, ticket.CloseReason)
			assert.Nil(t, n.TicketOf(playerID(1)))
		})
	}
}

func TestEachTicketExpiresOnTimeWhateverThoseAheadOfItDo(t *testing.T) {
	n, random := newScene(t, minigameOf("crowd", Capacity{0, 1, 0, 0}, teamsOf(100, 2, 200))), rand.New(rand.NewPCG(1, 1))
	var tickets []*Ticket
	for player := range 200 {
		n.edit(func(g *GroupSpec) { g.Timeouts.Queue = Duration(1+random.IntN(60)) * Second })
		tickets = append(tickets, n.enqueue(player+1))
		if leaver := tickets[random.IntN(len(tickets))]; random.IntN(2) == 0 {
			do(n, Leave{leaver.Group, leaver.Party})
		}
		n.pass(Duration(random.IntN(4000)) * Millisecond)
	}
	n.pass(Minute)
	expired := slices.DeleteFunc(tickets, func(t *Ticket) bool { return t.CloseReason == ClosedWithdrawn })
	require.Greater(t, len(expired), 100)
	for _, ticket := range expired {
		assert.Equal(t, ticket.ExpiresAt, ticket.ClosedAt)
	}
}

func TestATicketSaysItsPlaceAndWhatItWaitsFor(t *testing.T) {
	n := newScene(t, with(even(squads()), Capacity{0, 1, 0, 0}))
	is := func(ticket *Ticket, place int, cause BlockerCause) {
		t.Helper()
		status := n.TicketStatus(ticket, n.now)
		assert.Equal(t, place, status.Place)
		assert.Equal(t, cause, status.WaitingFor.Cause)
	}
	trio := n.enqueue(1, 2, 3)
	assert.Equal(t, Blocker{AwaitingPlayers, "needs 1 more player"}, n.TicketStatus(trio, n.now).WaitingFor)
	is(n.enqueue(4), 2, AwaitingParties)
	n.enqueue(5, 6, 7)
	is(trio, 0, AwaitingBoot)
	n.enqueue(11, 12, 13, 14)
	is(n.enqueue(15, 16, 17, 18), 3, GroupMaximumReached)
	i := n.boot("squads-1")
	is(trio, 0, AwaitingArrivals)
	n.join(i, 1, 2, 3, 5, 6, 7)
	is(trio, 0, AwaitingGame)
}

func TestFinishedThingsLeaveTheState(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{1, 1, 0, 1})).bootAll()
	session, i := n.play(1, 2)
	do(n, GameFinished{Instance: i.ID, Session: session.ID})
	n.quit(i, 1, 2)
	n.remove(i)
	n.pass(RetentionWindow)
	n.bootAll()
	snapshot := n.Snapshot()
	assert.Len(t, snapshot.Instances, 1)
	assert.Empty(t, snapshot.Sessions)
	assert.Empty(t, snapshot.Tickets)
}

func TestAnyUUIDIsAPlayer(t *testing.T) {
	for _, text := range []string{
		"00000000-0000-0000-0009-01f64f65c7c3", "c06f8906-4c8a-3911-9c29-ea1dbd1aab82", "C06F89064C8A49119C29EA1DBD1AAB82",
	} {
		player, err := ParsePlayerID(text)
		require.NoError(t, err)
		assert.Equal(t, strings.ToLower(strings.ReplaceAll(text, "-", "")), strings.ReplaceAll(player.String(), "-", ""))
	}
	_, err := ParsePlayerID("somebody")
	require.ErrorContains(t, err, "not a player UUID")
}

func TestConfigurationIDs(t *testing.T) {
	for id, valid := range map[string]bool{
		"a1": true, "bed-wars": true, strings.Repeat("a", 63): true,
		"a": false, strings.Repeat("a", 64): false, "-a": false, "Lobby": false, "a.b": false, "ab\n": false,
	} {
		assert.Equal(t, valid, CheckConfigID(id) == nil, "%q", id)
	}
}

func TestTimesAreWrittenInUTCWithMilliseconds(t *testing.T) {
	for at, want := range map[Time]string{
		epoch: "2030-01-01T00:00:00.000Z", epoch + 61_987: "2030-01-01T00:01:01.987Z", -1: "1969-12-31T23:59:59.999Z",
	} {
		assert.Equal(t, `"`+want+`"`, string(toJSON(at)))
		assert.Equal(t, want, at.String())
	}
}
