package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func foresee[R any](n *scene, command Command[R]) Foresight {
	f, err := Foresee(n.replay(), n.settings, n.now, command)
	require.NoError(n.t, err)
	return f
}

func TestStoppingTheLastHubForeseesWhoIsLeftWithoutOne(t *testing.T) {
	n := newScene(t, with(lobby(), Capacity{1, 1, 1, 1})).bootAll()
	hub := n.named("lobby-1")
	n.join(hub, 1, 2, 3)

	f := foresee(n, StopInstance{Instance: hub.ID})

	assert.True(t, f.NoHub)
	assert.Equal(t, 3, f.Homeless)
	assert.Empty(t, f.Sent)
}

func TestAForesightNamesWhatThenReallyHappens(t *testing.T) {
	n := newScene(t, with(lobby(), Capacity{2, 4, 1, 1})).bootAll()
	hub := n.named("lobby-1")
	n.join(hub, 1, 2)

	f := foresee(n, StopInstance{Instance: hub.ID})
	do(n, StopInstance{Instance: hub.ID})

	assert.False(t, f.NoHub)
	assert.Zero(t, f.Homeless)
	assert.Equal(t, map[string]int{n.headedFor(1): 2}, f.Sent)
	assert.Empty(t, f.Start)
	assert.Len(t, n.fleet(), 2, "a draining hub still counts")
}

func TestAForesightNamesTheServerThatThenStarts(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	stop := StopInstance{Instance: n.named("duel-1").ID, Force: true}

	f := foresee(n, stop)
	do(n, stop)

	require.Len(t, f.Start, 1, n.fleet())
	assert.Equal(t, InstanceStateCreating, n.named(f.Start[0].Name).State)
}

func TestAKickForeseesTheLossOfAPlayerToTheMatch(t *testing.T) {
	n := newScene(t, duel(), lobby()).bootAll()
	_, game := n.play(1, 2)

	f := foresee(n, NoteStaffAct{Act: ActKick, Player: playerID(1)})

	assert.Equal(t, []string{game.Name()}, f.Left)
	assert.Equal(t, map[PlayerID]bool{playerID(1): true}, f.Dropouts)
}
