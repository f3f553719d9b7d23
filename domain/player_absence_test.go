package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// queuedBehindAProxy has player 1 on the hub and the proxy, and waiting for a duel.
func queuedBehindAProxy(t *testing.T) (n *scene, hub, proxy *Instance, ticket TicketID) {
	t.Helper()
	n = newScene(t, duel(), edge(), lobby()).bootAll()
	hub, proxy = n.named("lobby-1"), n.named("edge-1")
	n.join(hub, 1)
	ticket = n.enqueue(1).ID
	n.carry(proxy, 1)
	return n, hub, proxy, ticket
}

func TestATicketClosesOnceItsPlayerIsOnNoRoster(t *testing.T) {
	for name, lose := range map[string]func(n *scene, hub, proxy *Instance){
		"the proxy is killed": func(n *scene, hub, proxy *Instance) {
			n.exit(proxy, ServerExited)
			n.quit(hub, 1)
		},
		"the quit and the disconnect are lost": func(n *scene, hub, proxy *Instance) {
			n.vanish(hub, 1)
			n.carry(proxy)
		},
		"the machine loses power": func(n *scene, hub, proxy *Instance) {
			n.restart(Minute)
			n.exit(hub, ServerExited)
			n.exit(proxy, ServerExited)
		},
		"the servers stop, and then the controller": func(n *scene, hub, proxy *Instance) {
			n.exit(hub, ServerExited)
			n.exit(proxy, ServerExited)
			n.restart(Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			n, hub, proxy, ticket := queuedBehindAProxy(t)
			lose(n, hub, proxy)
			n.pass(duel().Timeouts.PlayerStale - Second)
			require.Equal(t, TicketStateQueued, n.Ticket(ticket).State)
			n.pass(Second)
			assert.Equal(t, ClosedAbsent, n.Ticket(ticket).CloseReason)
			assert.Empty(t, n.observations.onProxyAt)
		})
	}
}

func TestATicketStaysWhileAnyRosterListsItsPlayer(t *testing.T) {
	n, hub, proxy, ticket := queuedBehindAProxy(t)
	n.exit(hub, ServerExited)
	n.pass(Minute)
	require.Equal(t, TicketStateQueued, n.Ticket(ticket).State, "on the proxy alone")

	n.exit(proxy, ServerExited)
	n.join(n.boot("lobby-2"), 1)
	n.pass(Minute)

	assert.Equal(t, TicketStateQueued, n.Ticket(ticket).State, "on a server alone")
	assert.Empty(t, n.Ticket(ticket).Absences)
}

func TestAPartyThatVanishesOnTheWayToItsMatchLeavesItWhole(t *testing.T) {
	pairs := duel()
	pairs.Matchmaking.TeamSize, pairs.Matchmaking.MaximumPlayers, pairs.Matchmaking.MinimumPlayers = 2, 4, 4
	pairs.Timeouts.Transfer, pairs.Timeouts.LobbyStale = 5*Minute, 10*Minute
	n := newScene(t, pairs, lobby()).bootAll()
	hub := n.named("lobby-1")
	n.join(hub, 1, 2)
	party := n.enqueue(1, 2)
	n.enqueue(3, 4)
	session := n.Session(party.Session)

	n.exit(hub, ServerExited)
	n.pass(pairs.Timeouts.PlayerStale)

	assert.Equal(t, LeftDisconnected, memberOf(session, 1).Left)
	assert.Equal(t, LeftDisconnected, memberOf(session, 2).Left)
}

func TestATicketFollowsAShorterPlayerStale(t *testing.T) {
	n, hub, proxy, ticket := queuedBehindAProxy(t)
	n.exit(proxy, ServerExited)
	n.quit(hub, 1)
	n.pass(20 * Second)

	n.edit(func(g *GroupSpec) { g.Timeouts.PlayerStale = 15 * Second })

	assert.Equal(t, ClosedAbsent, n.Ticket(ticket).CloseReason)
}

func TestATicketForAPlayerNeverSeenWaits(t *testing.T) {
	n := newScene(t, duel(), edge(), lobby()).bootAll()
	ticket := n.enqueue(1)
	n.restart(Second)
	n.pass(10 * Minute)
	assert.Equal(t, TicketStateQueued, n.Ticket(ticket.ID).State)
}

func TestAPlayerWhomOnlyAProxyEverListedIsMissedToo(t *testing.T) {
	n := newScene(t, squads(), edge()).bootAll()
	proxy := n.named("edge-1")
	before := n.enqueue(1)
	n.carry(proxy, 1, 2)
	after := n.enqueue(2, 3)

	n.exit(proxy, ServerExited)
	n.pass(squads().Timeouts.PlayerStale)

	assert.Equal(t, []CloseReason{ClosedAbsent, ClosedAbsent}, []CloseReason{before.CloseReason, after.CloseReason})
}

func TestAnAbsentPlayerWhoWasMatchedMeanwhileMakesWay(t *testing.T) {
	n, hub, proxy, _ := queuedBehindAProxy(t)
	n.exit(proxy, ServerExited)
	n.quit(hub, 1)
	n.pass(duel().Timeouts.PlayerStale - Second)
	session := n.match(2)

	n.pass(Second)

	assert.Equal(t, playerIDs(2), session.Stranded())
	assert.Equal(t, session, n.match(3))
}

func TestAnOrdinaryMoveMissesNobody(t *testing.T) {
	n, hub, proxy, _ := queuedBehindAProxy(t)
	session := n.match(2)
	events := n.eventsIn(func() {
		n.quit(hub, 1)
		n.carry(proxy, 1)
		n.join(n.Instance(session.Instance), 1)
	})
	assert.Equal(t, []EventType{"player.left", "player.joined"}, events)
}

func TestARefusalIsFinalAndCostsTheOpponentNoRetry(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	banned, opponent := n.enqueue(1), n.enqueue(2)
	session, transfer := n.Session(banned.Session), n.TransferOf(playerID(1))
	n.join(n.Instance(session.Instance), 2)

	do(n, AbandonTransfer{transfer.ID, playerID(1), transfer.Generation, true})

	assert.Equal(t, ClosedRefused, banned.CloseReason)
	assert.Empty(t, n.transfers)
	assert.Equal(t, playerIDs(2), session.Stranded())
	n.pass(duel().Timeouts.LobbyStale)
	assert.Equal(t, TicketStateQueued, opponent.State)
	assert.Zero(t, opponent.Retries)
}

func TestARequestPastItsDeadlineQueuesNobodyButStillGetsItsReceipt(t *testing.T) {
	n := newScene(t, duel())
	enqueue := Enqueue{Group: "duel", Party: "party", Players: playerIDs(1)}

	_, err := attempt(n, Request{Actor: Operator, ID: "late", Deadline: n.now - 1, Retry: true}, enqueue)
	var refusal *Refusal
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, Late, refusal.Kind)
	assert.Empty(t, n.last.Events)

	timely := Request{Actor: Operator, ID: "timely", Deadline: n.now}
	entry, err := attempt(n, timely, enqueue)
	require.NoError(t, err)
	n.pass(Second)
	again, err := attempt(n, timely, enqueue)
	require.NoError(t, err)
	assert.Equal(t, entry, again)
}
