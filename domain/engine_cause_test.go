package domain

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// causesOf lists the types that led to each event of a type, nearest first.
func (n *scene) causesOf(eventType EventType) (chains [][]EventType) {
	for _, event := range n.log {
		if event.eventType != eventType {
			continue
		}
		chain := []EventType{}
		for cause := event.header.Cause; cause != 0; cause = n.log[cause-1].header.Cause {
			chain = append(chain, n.log[cause-1].eventType)
		}
		chains = append(chains, chain)
	}
	return chains
}

func TestServersThatEndInOneReportDoNotExplainEachOther(t *testing.T) {
	n := newScene(t, lobby(), duel()).bootAll()
	exited := func(name string) InstanceReport {
		return InstanceReport{Instance: n.named(name).ID, State: RuntimeExited}
	}
	do(n, n.look("host-a", exited("lobby-1"), exited("duel-1")))
	assert.Equal(t, [][]EventType{{}, {}}, n.causesOf("instance.failed"))
}

func TestAReplacementIsNotExplainedByAnotherServerOfTheSameReport(t *testing.T) {
	n := newScene(t, with(lobby(), Capacity{2, 2, 0, 2}))
	crashed := InstanceReport{Instance: n.boot("lobby-1").ID, State: RuntimeExited}
	launched := InstanceReport{Instance: n.named("lobby-2").ID, State: RuntimeRunning, Endpoint: "10.0.0.1:1"}
	do(n, n.look("host-a", launched, crashed))
	assert.Empty(t, n.causesOf("instance.created")[2])
}

func TestACleanDownIsNoFailure(t *testing.T) {
	n := newScene(t, lobby(), duel()).bootAll()
	stopped := []InstanceID{n.named("lobby-1").ID, n.named("duel-1").ID}
	clear(n.runtimes)
	n.restart(Hour)
	keepAlive := n.keepAlive("host-a")
	keepAlive.ShutDown = stopped

	events := n.eventsIn(func() { do(n, keepAlive) })

	assert.NotContains(t, events, EventType("instance.failed"))
	assert.Equal(t, [][]EventType{{}, {}}, n.causesOf("instance.stopping"))
	assert.Len(t, n.creating(), 2)
}

func TestThePlayersOfAServerThatFreezesAreLostToThat(t *testing.T) {
	for cause, hostDies := range map[EventType]bool{"instance.silence_changed": false, "host.health_changed": true} {
		n := newScene(t, duel()).bootAll()
		session, i := n.play(1, 2)
		n.frozen[i.ID], n.agents["host-a"].cut = true, hostDies
		n.pass(75 * Second)

		require.Equal(t, EndInstanceLost, session.EndReason)
		assert.Equal(t, slices.Repeat([][]EventType{{"instance.silence_changed"}}, 2), n.causesOf("player.left"))
		assert.Equal(t, [][]EventType{{"instance.failed", cause}}, n.causesOf("session.ended"))
	}
}
