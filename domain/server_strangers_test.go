package domain

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAfterARestoreAWarmServerGetsAMatchOnlyOnceItsRosterIsEmpty(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 2, 2, 2})).bootAll()
	playing, waiting := n.named("duel-1"), n.named("duel-2")
	n.Decider = NewDecider(n.State, n.settings, rand.NewPCG(1, 2), n.now)
	do(n, Resume{Restored: true})
	ticket := n.enqueue(1)
	n.enqueue(2)
	require.Equal(t, TicketStateQueued, ticket.State)

	n.join(playing, 8, 9)
	assert.Equal(t, DrainStrangers, playing.DrainReason)
	require.Equal(t, TicketStateQueued, ticket.State)
	do(n, Heartbeat{Instance: waiting.ID})
	assert.Equal(t, waiting.ID, n.Session(ticket.Session).Instance)

	n.pass(Hour)
	assert.Equal(t, InstanceStateDraining, playing.State, "their game takes as long as it takes")
	assert.Nil(t, n.TransferOf(playerID(8)))
	n.quit(playing, 8, 9)
	assert.Equal(t, InstanceStateStopping, playing.State)
}

func TestAfterARestoreABoughtGameGetsNoMatchUnseen(t *testing.T) {
	for stage, matched := range map[GameStage]bool{GameStageWaiting: true, GameStageStarted: false} {
		n, server := boughtScene(t, showsPlaying)
		n.show(server, GameStageWaiting)
		n.Decider = NewDecider(n.State, n.settings, rand.NewPCG(3, 4), n.now)
		do(n, Resume{Restored: true})
		require.True(t, server.Silent)
		n.show(server, stage)
		assert.Equal(t, matched, n.match(1, 2).Instance == server.ID, stage)
	}
}

func TestACanaryWithStrangersGetsNoMatchWhenItIsAdmitted(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	n.release(2)
	canary := n.boot("duel-2")
	n.join(canary, 9)
	n.play(1, 2)
	n.pass(DefaultSoak - Second)
	waiting := n.match(3, 4)
	require.Equal(t, SessionStateWaitingForInstance, waiting.State)
	n.pass(Second)
	assert.Equal(t, DrainStrangers, canary.DrainReason)
	assert.NotEqual(t, canary.ID, waiting.Instance)
}
