package domain

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// applyOf is the apply of a duel whose files have some content, and no revision.
func (n *scene) applyOf(content Checksum) ApplyFiles {
	c := configuration(duel()).Configuration
	c.Variants[0].Revision, c.Variants[0].Checksum, c.Groups[0].Variants[0].Checksum = 0, content, content
	c.Variants[0].Origin.ChangedFiles = NameFiles([]string{"templates/duel/" + string(content)})
	return ApplyFiles{Configuration: c, Tree: "tree of " + content, Basis: n.LatestApply().Number}
}

func TestChangedContentIsAReleaseWithTheNextRevisionAndItsOrigin(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	do(n, n.applyOf("edited"))
	canary := n.creating()[0]
	assert.True(t, canary.Soaking)
	assert.Equal(t, 2, canary.Revision)
	assert.Equal(t, "apply 1 by operator, which changed templates/duel/edited", n.Variant(canary.Checksum).Origin.String())

	do(n, n.applyOf("edited"))
	assert.Empty(t, n.last.Events, "the same files are no new apply")

	labelled := n.applyOf("labelled")
	labelled.Configuration.Variants[0].Revision = 7
	do(n, labelled)
	assert.Equal(t, 7, n.Group("duel").Rollouts["duel"].Target.Revision)
}

func TestTheNumberOfARevisionThatWasGivenUpIsNotUsedAgain(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	first := n.Group("duel").Variants[0].Checksum
	do(n, DrainHost{"host-a"}) // so that no canary holds on to the revision
	do(n, n.applyOf("bad"))
	do(n, n.applyOf(first))
	assert.Equal(t, RolloutUndone, n.Group("duel").Rollouts["duel"].State)
	do(n, CollectVariants{})
	do(n, n.applyOf("mended"))
	assert.Equal(t, 3, n.Variant("mended").Revision)
}

func TestAnApplyOverwritesNoneThatItsCallerHasNotSeen(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	ours, theirs := n.applyOf("ours"), n.applyOf("theirs")
	do(n, theirs)
	refused(n, ours, Stale, "operator made apply 1 meanwhile")
	do(n, theirs)
	assert.Empty(t, n.last.Events, "a retry")
}

func TestAGroupInUseIsDisabledOnlyByName(t *testing.T) {
	n := newScene(t, duel(), lobby()).bootAll()
	apply := n.applyOf("edited")
	refused(n, apply, Unconfirmed, "since it lacks their files: lobby")
	apply.Remove = []GroupID{"lobby"}
	do(n, apply)
	assert.False(t, n.Group("lobby").Enabled)
}

func TestOnlyTheLatestAppliesAndTheirFilesAreKept(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	for number := range AppliesKept + 1 {
		do(n, n.applyOf(Checksum(fmt.Sprint(number+1))))
	}
	require.Len(t, n.Applies(), AppliesKept)
	kept := do(n, CollectVariants{})
	assert.Contains(t, kept, Checksum("tree of 2"))
	assert.NotContains(t, kept, Checksum("tree of 1"))

	do(n, configuration(duel()))
	assert.Empty(t, n.LatestApply().Tree, "the kept files are no longer what runs")
}

func TestTwoContentsInOneApplyGetRevisionsOfTheirOwn(t *testing.T) {
	n := newScene(t, duel())
	apply := n.applyOf("first")
	apply.Configuration.Variants = append(apply.Configuration.Variants, n.applyOf("second").Configuration.Variants...)
	do(n, apply)
	assert.Equal(t, []int{2, 3}, []int{n.Variant("first").Revision, n.Variant("second").Revision})
}
