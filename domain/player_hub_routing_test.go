package domain

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHubRouting(t *testing.T) {
	for name, c := range map[string]struct {
		loads             [2]int // of two hubs that hold 10
		sent              int
		first, second, no int
	}{
		"the least loaded":             {[2]int{5, 2}, 1, 0, 1, 0},
		"strangers one by one":         {[2]int{4, 5}, 5, 3, 2, 0},
		"to even the hubs out":         {[2]int{5, 7}, 6, 4, 2, 0},
		"never past the hard limit":    {[2]int{9, 8}, 5, 1, 2, 2},
		"nowhere when all are at that": {[2]int{10, 10}, 1, 0, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			n := newScene(t, duel(), with(lobby(), Capacity{2, 2, 0, 2})).bootAll()
			n.join(n.named("lobby-1"), numbersTo(101, 100+c.loads[0])...)
			n.join(n.named("lobby-2"), numbersTo(201, 200+c.loads[1])...)
			source, players := n.named("duel-1"), numbersTo(1, c.sent)
			n.join(source, players...)
			result := do(n, SendToHub{source.ID, playerIDs(players...)})
			headed := map[string]int{}
			for _, player := range players {
				headed[n.headedFor(player)]++
			}
			assert.Equal(t, [3]int{c.first, c.second, c.no}, [3]int{headed["lobby-1"], headed["lobby-2"], headed[""]})
			assert.Len(t, result.Accepted, c.sent)
			assert.Len(t, source.Leaving, c.no)
			assert.Equal(t, result, do(n, SendToHub{source.ID, playerIDs(players...)}))
			assert.Empty(t, n.last.Events)
		})
	}
}

func TestOnlyAPartyReturnsToOneHub(t *testing.T) {
	n := newScene(t, squads(), with(lobby(), Capacity{3, 3, 0, 3})).bootAll()
	n.enqueue(1, 2, 3)
	session := n.match(4, 5)
	arena := n.Instance(session.Instance)
	n.join(arena, 1, 2, 3, 4, 5)
	do(n, GameCancelled{Instance: arena.ID, Session: session.ID})
	hubs := map[string][]int{}
	for player := 1; player <= 5; player++ {
		hubs[n.headedFor(player)] = append(hubs[n.headedFor(player)], player)
	}
	assert.ElementsMatch(t, [][]int{{1, 2, 3}, {4}, {5}}, slices.Collect(maps.Values(hubs)))
}

func TestPlayersOnTheirWayWeighOnAHub(t *testing.T) {
	n := newScene(t, duel(), with(lobby(), Capacity{2, 2, 0, 2})).bootAll()
	source := n.named("duel-1")
	n.join(source, 1, 2)
	assert.Equal(t, HubTransfer{playerIDs(1), playerIDs(9)}, do(n, SendToHub{source.ID, playerIDs(1, 9)}))
	do(n, SendToHub{source.ID, playerIDs(2)})
	assert.ElementsMatch(t, []string{"lobby-1", "lobby-2"}, []string{n.headedFor(1), n.headedFor(2)})

	hub := n.named("lobby-1")
	n.join(hub, 3)
	assert.Equal(t, playerIDs(3), do(n, SendToHub{hub.ID, playerIDs(3)}).Accepted)
	assert.Empty(t, n.headedFor(3))
}

// finishedWithNoHub has the players of a finished duel waiting for the lobby, which has yet to boot.
func finishedWithNoHub(t *testing.T) (*scene, *Instance) {
	t.Helper()
	n := newScene(t, duel(), lobby())
	n.boot("duel-1")
	session, arena := n.play(1, 2)
	do(n, GameFinished{Instance: arena.ID, Session: session.ID})
	require.Equal(t, playerIDs(1, 2), do(n, SendToHub{arena.ID, playerIDs(1, 2)}).Accepted)
	return n, arena
}

func TestTheWishForAHubIsKeptUntilThereIsRoom(t *testing.T) {
	n, arena := finishedWithNoHub(t)
	assert.Equal(t, AwaitingHub, n.InstanceBlocker(arena, n.now).Cause)
	assert.Empty(t, n.eventsIn(func() { n.pass(6 * Second) }))
	n.quit(arena, 2)
	n.restart(Second)

	n.boot("lobby-1")
	n.pass(evacuationInterval)

	assert.Equal(t, []string{"lobby-1", ""}, []string{n.headedFor(1), n.headedFor(2)})
	assert.Empty(t, n.Instance(arena.ID).Leaving)
}

func TestTheWishForAHubOutlastsTheHubAndTheTransfer(t *testing.T) {
	n, arena := finishedWithNoHub(t)
	hub := n.boot("lobby-1")
	n.pass(evacuationInterval)
	n.pass(lobby().Timeouts.Transfer)
	assert.Equal(t, "lobby-1", n.headedFor(1), "after its first transfer expired")

	n.exit(hub, ServerExited)

	assert.Equal(t, playerIDs(1, 2), arena.Leaving.Sorted())
}

func TestTheWishForAHubPullsNobodyOutOfANewerMatch(t *testing.T) {
	n, _ := finishedWithNoHub(t)
	n.boot("duel-2")
	n.match(1, 3)

	n.boot("lobby-1")
	n.pass(evacuationInterval)

	assert.Equal(t, []string{"duel-2", "lobby-1"}, []string{n.headedFor(1), n.headedFor(2)})
}

func TestPlayersBoundForAHubThatFailsGoToAnother(t *testing.T) {
	n := newScene(t, duel(), with(lobby(), Capacity{2, 2, 0, 2})).bootAll()
	n.join(n.named("duel-1"), 1)
	do(n, SendToHub{n.named("duel-1").ID, playerIDs(1)})
	failed := n.headedFor(1)
	n.exit(n.named(failed), ServerExited)
	assert.NotContains(t, []string{"", failed}, n.headedFor(1))
}

func TestHubsScaleOnTheSoftTargetAndOnlyEmptyOnesGo(t *testing.T) {
	n := newScene(t, lobby()).bootAll()
	first := n.named("lobby-1")
	n.join(first, numbersTo(1, 6)...)
	require.Len(t, n.fleet(), 1)
	n.join(first, 7, 8)
	assert.Equal(t, []string{"lobby-1 RUNNING", "lobby-2 CREATING"}, n.fleet(), "a starting hub counts")
	second := n.boot("lobby-2")
	assert.Equal(t, StartForHubDemand, second.Reason)
	assert.Empty(t, n.transfers, "players above the target stay")

	n.join(second, 9)
	n.quit(first, 2, 3, 4, 5, 6, 7, 8)
	assert.Equal(t, []string{"lobby-1 RUNNING", "lobby-2 RUNNING"}, n.fleet())
	n.quit(second, 9)
	assert.Equal(t, DrainSurplus, second.DrainReason)
}

func TestAHubWhosePlayersOnlyWentStaleIsNoSurplus(t *testing.T) {
	spec := lobby()
	spec.Timeouts.Health = 5 * Minute
	n := newScene(t, spec).bootAll()
	first := n.named("lobby-1")
	n.join(first, numbersTo(1, 7)...)
	n.join(n.boot("lobby-2"), 8)
	n.mute[first.ID] = true
	n.pass(Minute)
	require.Zero(t, first.PlayerCount())
	assert.Equal(t, InstanceStateRunning, first.State)

	n.vanish(first, numbersTo(1, 7)...)
	n.mute[first.ID] = false
	n.pass(5 * Second)
	assert.Equal(t, DrainSurplus, first.DrainReason)
}

// renewing has an overdue lobby-1 with one player on it, and its replacement ordered.
func renewing(t *testing.T) (*scene, *Instance) {
	t.Helper()
	n := newScene(t, lobby())
	old := n.boot("lobby-1")
	n.join(old, 1)
	n.pass(4*Hour - Millisecond)
	require.Len(t, n.fleet(), 1)
	n.pass(Millisecond)
	require.Equal(t, old.ID, n.named("lobby-2").Replaces)
	return n, old
}

func TestAnOverdueHubServesUntilAReplacementIsReady(t *testing.T) {
	n, old := renewing(t)
	n.exit(n.named("lobby-2"), ServerExited)
	n.pass(Second)
	assert.True(t, n.Registered(old))
	n.boot("lobby-3")
	assert.Equal(t, DrainRenewal, old.DrainReason)
}

func TestADrainingHubIsEmptiedBeforeItStops(t *testing.T) {
	n, old := renewing(t)
	n.boot("lobby-2")
	assert.False(t, n.Registered(old))
	n.pass(15*Minute - 20*Second - Millisecond)
	assert.Empty(t, n.headedFor(1))
	n.pass(Millisecond)
	assert.Equal(t, "lobby-2", n.headedFor(1))
	assert.Equal(t, old.DrainDeadline, n.transferOf[playerID(1)].ExpiresAt)
	assert.Equal(t, InstanceStateDraining, old.State)
	n.quit(old, 1)
	assert.Equal(t, InstanceStateStopping, old.State)
}

func TestANewOwnerEvacuatesBeforeAnOverdueStop(t *testing.T) {
	n, old := renewing(t)
	n.boot("lobby-2")
	n.restart(Hour)
	assert.Equal(t, "lobby-2", n.headedFor(1))
	assert.Equal(t, InstanceStateDraining, n.Instance(old.ID).State)
}

func TestHubsAreRenewedOneAtATimeAndWithinTheMaximum(t *testing.T) {
	for maximum, servers := range map[int]int{2: 2, 4: 3} {
		n := newScene(t, with(lobby(), Capacity{2, maximum, 0, 2})).bootAll()
		n.pass(4*Hour + Second)
		assert.Len(t, n.fleet(), servers)
	}
}

func TestTheRegistryListsWhatTakesPlayers(t *testing.T) {
	n, session, i := sceneAt(t, SessionStateRunning)
	before := n.Registry()
	assert.Equal(t, Server{i.ID, "duel-1", "duel", "duel", Minigame, "10.0.0.1:20001", InstanceStateRunning, Reserved, 2, 2, false},
		before.Servers[0])
	do(n, GameFinished{Instance: i.ID, Session: session.ID})
	assert.Equal(t, Registry{before.Revision + 1, before.Servers[1:]}, n.Registry())
}
