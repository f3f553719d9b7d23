package domain

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// restartWorld returns the revision on which it comes back.
func (n *scene) restartWorld() int {
	n.t.Helper()
	n.pass(Second)
	i := n.named("survival-1")
	do(n, StopInstance{Instance: i.ID})
	n.remove(i)
	return n.boot("survival-1").Revision
}

func (n *scene) divergence() []string { return n.Divergence(n.Group("survival")) }

func TestAWorldsReleaseIsNotCompleteUntilItsServerHasRestartedAndCanBeUndone(t *testing.T) {
	n := newScene(t, survival(""))
	n.boot("survival-1")
	n.release(2)
	assert.Empty(t, n.eventsIn(func() { n.pass(5 * Minute) }))
	assert.Equal(t, RolloutReplacing, n.rollout().State)
	assert.Equal(t, []string{"it runs revision 1, and takes revision 2 at its next start"}, n.divergence())

	assert.Equal(t, 2, n.restartWorld())
	assert.Equal(t, RolloutCompleted, n.rollout().State)
	assert.Empty(t, n.divergence())
	do(n, UndoRollout{"survival"})
	assert.Equal(t, 1, n.restartWorld())
}

func TestAWorldStartsOnWhatItHadWhileAPluginCannotBeFetched(t *testing.T) {
	n := newScene(t, survival(""))
	i := n.boot("survival-1")
	n.releaseWith(2, chatPlugin)
	do(n, StopInstance{Instance: i.ID})
	n.remove(i)
	assert.Equal(t, []string{"survival-1 CREATING"}, n.fleet())
	assert.Empty(t, n.named("survival-1").Host, "it waits for the first attempt")

	n.failDownload(chatPlugin, notFound)
	assert.Equal(t, 1, n.boot("survival-1").Revision)
	assert.Equal(t, []string{"it starts on revision 1, since revision 2 lacks a download"}, n.divergence())
	assert.Equal(t, Warning, n.incidents["download:survival"].Severity)
	do(n, CollectVariants{})
	assert.Equal(t, 1, n.restartWorld())

	do(n, RetryDownload{n.recordOf(chatPlugin).ID})
	n.pin(chatPlugin, "chat")
	assert.Equal(t, 2, n.restartWorld())
}

func TestTheFilesThatAWorldLeftAreLoggedWithinABound(t *testing.T) {
	n := newScene(t, survival(""))
	left := &LeftFiles{Files: slices.Repeat([]LeftFile{{"ops\x00.json", LeftChanged}}, leftFilesLimit+2), More: 1}
	n.report(n.named("survival-1"), InstanceReport{State: RuntimeRunning, Endpoint: "10.0.0.1:1", Left: left})
	assert.Equal(t,
		append(slices.Repeat([]string{"ops.json stays, since the server has changed it"}, leftFilesLimit), "3 more are left as they are"),
		n.divergence())
}
