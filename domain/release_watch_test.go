package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (n *scene) playToTheEnd(players ...int) {
	session, i := n.play(players...)
	do(n, GameFinished{Instance: i.ID, Session: session.ID})
	n.quit(i, players...)
	n.tidy()
}

func TestAReleaseIsTakenBackIfOneOfItsFirstMatchesCrashes(t *testing.T) {
	for finished, state := range []RolloutState{RolloutRolledBack, RolloutRolledBack, RolloutRolledBack, RolloutCompleted} {
		n := newScene(t, duel()).bootAll()
		n.rollOut(2)
		for range finished {
			n.playToTheEnd(1, 2)
		}
		n.pass(Hour)
		n.restart(Second)
		_, i := n.play(1, 2)
		n.exit(i, ServerExited)
		assert.Equal(t, state, n.rollout().State, "after %d matches", finished)
		assert.Equal(t, state == RolloutCompleted, n.rollout().Serving.Revision == 2)
	}
}

func TestOnlyACrashInAMatchOfNewContentTakesACompletedReleaseBack(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	n.rollOut(2)
	n.crash(n.Group("duel").pool.ready.first())
	require.Equal(t, RolloutCompleted, n.tidy().rollout().State, "a warm server crashed")
	for range watchedMatches {
		n.playToTheEnd(1, 2)
	}
	do(n, RestartGroup{"duel"})
	n.soak().tidy()
	_, i := n.play(1, 2)
	n.exit(i, ServerExited)
	assert.Equal(t, RolloutCompleted, n.rollout().State, "a restart has nothing to prove")
}

func addForest(t *testing.T) *scene {
	n := newScene(t, duel()).bootAll()
	n.edit(func(g *GroupSpec) { g.Variants = []VariantChoice{choiceOf(variantOf("forest", 1), 100), g.Variants[0]} })
	require.Equal(t, StartForCanary, n.named("duel-2").Reason)
	return n
}

func TestANewVariantGetsNoPlayersBeforeItsCanaryHasSoaked(t *testing.T) {
	n := addForest(t)
	canary := n.boot("duel-2")
	n.play(1, 2)
	assert.Equal(t, VariantID("duel"), n.named("duel-3").Variant)
	n.soak()
	assert.Equal(t, RolloutCompleted, n.rollout().State)
	assert.True(t, canary.routable())
}

func TestAGroupDoesWithoutANewVariantThatFails(t *testing.T) {
	for name, fail := range map[string]func(*scene){
		"its canary": func(n *scene) { n.crash(n.named("duel-2")) },
		"its first match": func(n *scene) {
			n.soak().playToTheEnd(1, 2)
			_, i := n.play(1, 2)
			require.Equal(n.t, VariantID("forest"), i.Variant)
			n.crash(i)
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := addForest(t)
			fail(n)
			n.tidy().pass(Hour)
			for i := range n.tidy().Group("duel").Members() {
				assert.Equal(t, VariantID("duel"), i.Variant)
			}
			assert.Contains(t, n.activeIncident("rollout:duel:forest").Summary, "the other variants keep serving")

			n.edit(func(g *GroupSpec) { g.Variants = []VariantChoice{choiceOf(variantOf("forest", 2), 100), g.Variants[1]} })
			n.soak().tidy()
			assert.Equal(t, RolloutCompleted, n.rollout().State)
			assert.True(t, n.Group("duel").serves("forest", "forest@2"))
		})
	}
}

func TestANewVariantThatIsAllItsGroupHasIsStarted(t *testing.T) {
	n := addForest(t)
	n.crash(n.named("duel-2"))
	n.edit(func(g *GroupSpec) { g.Variants = g.Variants[:1] })
	n.play(1, 2)
	assert.Equal(t, VariantID("forest"), n.creating()[0].Variant)
	assert.Empty(t, n.incidents)
}
