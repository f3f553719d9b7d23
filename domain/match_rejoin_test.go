package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fight has players 1 and 2, both on the proxy "a", in a running duel that keeps places and has one seat.
func fight(t *testing.T) (n *scene, session *Session, arena, hub *Instance) {
	spec := duel()
	spec.Timeouts.Rejoin, spec.Matchmaking.Spectators = 2*Minute, 1
	n, hub = gathering(t, spec)
	n.quit(hub, 1, 2)
	session, arena = n.play(1, 2)
	for _, player := range playerIDs(1, 2) {
		do(n, ReportConnection{Player: player, Instance: arena.ID, Proxy: "a"})
	}
	return n, session, arena, hub
}

func TestALoginOnAnyProxyLeadsBackToTheMatch(t *testing.T) {
	for name, dropOut := range map[string]func(*scene, *Instance){
		"a disconnect": func(n *scene, arena *Instance) {
			do(n, Disconnect{Player: playerID(1), Proxy: "a"})
			n.quit(arena, 1)
		},
		"a proxy's crash, which empties the server": func(n *scene, arena *Instance) { n.quit(arena, 1, 2) },
		"a controller's crash as well": func(n *scene, arena *Instance) {
			n.quit(arena, 1)
			n.restart(Second)
		},
		"silence": func(n *scene, arena *Instance) { n.vanish(arena, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			n, session, arena, hub := fight(t)
			dropOut(n, arena)
			n.pass(90 * Second)
			session = n.Session(session.ID)
			require.Equal(t, MemberAway, memberOf(session, 1).State)
			denied(n, Enqueue{Group: "duel", Party: "p", Players: playerIDs(1)}, DeniedBusy)

			do(n, ReportConnection{Player: playerID(1), Proxy: "b"})
			do(n, ReportConnection{Player: playerID(1), Instance: hub.ID, Proxy: "b"})
			require.Equal(t, arena.Name(), n.headedFor(1))
			n.join(arena, 1)
			do(n, ReportConnection{Player: playerID(1), Instance: arena.ID, Proxy: "b"})
			n.pass(5 * Minute)
			assert.Equal(t, MemberConnected, memberOf(session, 1).State)
			assert.Equal(t, SessionStateRunning, session.State)
		})
	}
}

func TestAPlaceIsKeptOnlySoLong(t *testing.T) {
	n, session, arena, _ := fight(t)
	n.quit(arena, 1)
	n.pass(2 * Minute)
	assert.Equal(t, LeftQuit, memberOf(session, 1).Left)
	do(n, ReportConnection{Player: playerID(1), Proxy: "b"})
	assert.Empty(t, n.headedFor(1))
	n.enqueue(1)
}

func TestOnlyWhoeverStaysAwayHasAbandonedARatedMatch(t *testing.T) {
	for comesBack, departure := range map[bool]Departure{true: "", false: Abandoned} {
		spec := duel()
		spec.Timeouts.Rejoin, spec.Matchmaking.Rating = 2*Minute, &RatingWindow{}
		n := newScene(t, spec).bootAll()
		session, arena := n.play(1, 2)
		do(n, ReportConnection{Player: playerID(1), Instance: arena.ID, Proxy: "a"})
		do(n, Disconnect{Player: playerID(1), Proxy: "a"})
		require.Equal(t, MemberAway, memberOf(session, 1).State)
		if comesBack {
			n.join(arena, 1)
		}
		do(n, GameFinished{Instance: arena.ID, Session: session.ID, Score: Score{Placements: []TeamPlace{{1, playerIDs(1)}}}})
		assert.True(t, session.Scored)
		assert.Equal(t, departure, memberOf(session, 1).Departure)
	}
}

func TestAnEliminationDoesNotExcuseAMemberWhoIsAway(t *testing.T) {
	spec := byRating(duel())
	spec.Timeouts.Rejoin = 2 * Minute
	n := newScene(t, spec).bootAll()
	session, arena := n.play(1, 2)
	n.reach("a", arena, 1, 2)
	do(n, Disconnect{Player: playerID(1), Proxy: "a"})
	do(n, PlayerEliminated{arena.ID, session.ID, playerID(1)})
	assert.Equal(t, MemberLeft, memberOf(session, 1).State)
	do(n, GameFinished{Instance: arena.ID, Session: session.ID, Score: inOrder(playerIDs(2))})
	assert.Equal(t, playerIDs(1), n.results()[0].Abandoned)
}

func TestWhoeverWalksOutIsNotCalledBack(t *testing.T) {
	for _, proxyIsFirst := range []bool{true, false} {
		n, session, arena, hub := fight(t)
		moved := ReportConnection{Player: playerID(1), Instance: hub.ID, Proxy: "a"}
		if proxyIsFirst {
			do(n, moved)
		}
		n.quit(arena, 1)
		n.join(hub, 1)
		do(n, moved)
		assert.Equal(t, MemberLeft, memberOf(session, 1).State)
		assert.Empty(t, n.headedFor(1))
	}
}

func TestASpectatorHasASeatAndIsNoMember(t *testing.T) {
	n, session, arena, hub := fight(t)
	watch := func(player, of int) WatchMatch { return WatchMatch{playerID(player), playerID(of)} }
	assert.Equal(t, 3, n.Places(arena))
	denied(n, watch(3, 4), DeniedNotPlaying)
	denied(n, watch(2, 1), DeniedBusy)

	do(n, watch(3, 1))
	denied(n, watch(4, 1), DeniedNoSeat)
	n.pass(n.specs[0].Timeouts.Transfer)
	do(n, watch(4, 1)) // the first never came
	n.quit(hub, 4)
	n.join(arena, 4)
	a := session.Assignment()
	assert.Equal(t, playerIDs(4), a.Spectators)
	assert.Equal(t, []int{2, 2, 2}, []int{a.Expected, a.Connected, len(a.Players)})
	assert.Equal(t, TicketStateQueued, n.enqueue(4).State)

	n.quit(arena, 4)
	assert.Empty(t, session.Spectators)
	do(n, PlayerEliminated{Instance: arena.ID, Session: session.ID, Player: playerID(2)})
	denied(n, watch(2, 1), DeniedOwnMatch)
}

func TestOnlyItsPlayersPartiesWatchAPrivateMatch(t *testing.T) {
	spec := duel()
	spec.Matchmaking.Spectators = 2
	n, _ := gathering(t, spec)
	n.party(1, 3)
	session := n.private([]int{1}, []int{2})
	n.join(n.Instance(session.Instance), 1, 2)
	do(n, GameStarting{session.Instance, session.ID})
	denied(n, WatchMatch{playerID(4), playerID(2)}, DeniedPrivate)
	do(n, WatchMatch{playerID(3), playerID(2)})
}
