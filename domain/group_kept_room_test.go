package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// crowded has six duels fill a host, with many more queued. A match of squads, whose server is three times as large, waits.
func crowded(t *testing.T, edit func(duel *GroupSpec), others ...GroupSpec) *tide {
	small := with(duel(), Capacity{0, 50, 0, 0})
	edit(&small)
	files := configuration(append(others, small, with(squads(), Capacity{0, 5, 0, 0}))...)
	files.Variants[len(files.Variants)-1].Resources.Memory = 3 * GiB
	n := newTide(t, 10*Second, 6)
	do(n.scene, files)
	n.bootAll()
	n.queueFor("duel", 100)
	n.queueFor("squads", 4)
	return n
}

// endOldestMatch frees one server's room.
func (n *tide) endOldestMatch() {
	var oldest *Session
	for session := range n.Sessions() {
		if !session.State.Terminal() && (oldest == nil || session.Place < oldest.Place) {
			oldest = session
		}
	}
	i := n.Instance(oldest.Instance)
	do(n.scene, ServerReady{Instance: n.launch(i).ID})
	do(n.scene, GameStarting{i.ID, oldest.ID})
	do(n.scene, GameFinished{Instance: i.ID, Session: oldest.ID})
	n.remove(i)
}

func (n *tide) servers(group GroupID) int { return n.Group(group).Census().Active }

func TestRoomIsKeptForALargerServerThatWasPassedOver(t *testing.T) {
	for _, restart := range []bool{false, true} {
		n := crowded(t, func(*GroupSpec) {})
		n.endOldestMatch()
		require.Equal(t, KeptRoom{"host-a", Resources{1000, 3 * GiB}}, n.Group("squads").KeptRoom)
		if restart {
			n.restart(0)
		}
		n.endOldestMatch()
		assert.Equal(t, "the room on host-a is kept for group squads, which waits to start a larger server",
			n.GroupBlocker(n.Group("duel"), n.now).Message)
		n.endOldestMatch()
		n.endOldestMatch()
		assert.Equal(t, [2]int{3, 1}, [2]int{n.servers("duel"), n.servers("squads")})
		assert.Zero(t, n.Group("squads").KeptRoom)
	}
}

func TestKeptRoomIsGivenBackWhenNobodyWaitsForIt(t *testing.T) {
	n := crowded(t, func(*GroupSpec) {})
	n.endOldestMatch()
	n.endOldestMatch()
	require.Equal(t, 5, n.servers("duel"))
	do(n.scene, Leave{"squads", partyOf(n.players)})
	assert.Equal(t, 6, n.servers("duel"))
}

func TestLongQueuesOfLargeAndSmallServersBothMove(t *testing.T) {
	n := crowded(t, func(*GroupSpec) {})
	n.queueFor("squads", 100)
	for range 30 {
		n.endOldestMatch()
	}
	assert.Less(t, n.Group("squads").Census().QueuedPlayers, 104-3*8)
	assert.Less(t, n.Group("duel").Census().QueuedPlayers, 88-10*2)
}

func TestNoRoomIsKeptFromAHigherPriorityOrThatWouldNeverSuffice(t *testing.T) {
	for name, n := range map[string]*tide{
		"priority": crowded(t, func(duel *GroupSpec) { duel.Priority = 1 }),
		"hubs":     crowded(t, func(*GroupSpec) {}, with(lobby(), Capacity{4, 4, 4, 4})),
	} {
		before := n.servers("duel")
		n.endOldestMatch()
		n.endOldestMatch()
		assert.Equal(t, before, n.servers("duel"), name)
	}
}
