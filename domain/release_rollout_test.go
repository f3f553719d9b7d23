package domain

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (n *scene) rollout() Rollout {
	g := n.Group(n.specs[0].ID)
	return n.RolloutOf(g, g.Variants[0])
}

// revisions lists the active servers, as in "duel-1 r2 RUNNING".
func (n *scene) revisions() (lines []string) {
	for i := range n.Instances() {
		if i.State.Active() {
			lines = append(lines, fmt.Sprintf("%s r%d %s", i.Name(), i.Revision, i.State))
		}
	}
	slices.Sort(lines)
	return lines
}

// tidy has the hosts carry out every start and stop, until none is left.
func (n *scene) tidy() *scene {
	for before := -1; before != len(n.log); {
		before = len(n.log)
		for i := range n.Instances() {
			if i.State == InstanceStateStopping {
				n.remove(i)
			}
		}
		n.bootAll()
	}
	return n
}

// soak takes a canary that has just been ordered to the end of its soak.
func (n *scene) soak() *scene {
	n.tidy().pass(DefaultSoak)
	return n
}

func (n *scene) rollOut(revision int) {
	n.t.Helper()
	n.release(revision)
	n.soak().tidy()
	require.Equal(n.t, RolloutCompleted, n.rollout().State)
}

func (n *scene) finish(session *Session, players ...int) {
	i := n.Instance(session.Instance)
	do(n, GameFinished{Instance: i.ID, Session: session.ID})
	n.quit(i, players...)
}

func TestACanarySoaksWithoutPlayersAndThenOldServersGiveWay(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 6, 2, 2})).bootAll()
	n.release(2)
	canary := n.boot("duel-3")
	session, _ := n.play(1, 2)
	n.tidy().pass(DefaultSoak - Second)
	assert.False(t, n.Registered(canary))
	assert.Equal(t, []string{"duel-1 r1 RUNNING", "duel-2 r1 RUNNING", "duel-3 r2 RUNNING", "duel-4 r1 RUNNING"}, n.revisions())

	n.pass(Second)
	assert.True(t, n.Registered(canary))
	assert.Equal(t, []string{"duel-1 r1 RUNNING", "duel-3 r2 RUNNING", "duel-4 r1 RUNNING", "duel-5 r2 CREATING"}, n.revisions())
	n.tidy()
	assert.Equal(t, []string{"duel-1 r1 RUNNING", "duel-3 r2 RUNNING", "duel-5 r2 RUNNING"}, n.revisions())
	assert.Equal(t, RolloutReplacing, n.rollout().State)
	n.finish(session, 1, 2)
	assert.Equal(t, RolloutCompleted, n.rollout().State)
}

func TestServersLeftFromAVariantsLastListingGiveWayToItsNewRevision(t *testing.T) {
	for revision, expected := range map[int]string{1: "lobby-1 r1 RUNNING", 2: "lobby-2 r2 RUNNING"} {
		n := newScene(t, lobby()).bootAll()
		for _, listed := range []Variant{variantOf("other", 1), variantOf("lobby", revision)} {
			n.edit(func(g *GroupSpec) { g.Variants = []VariantChoice{choiceOf(listed, 1)} })
		}
		assert.Contains(t, n.revisions(), "lobby-1 r1 RUNNING")
		assert.Equal(t, []string{expected}, n.tidy().revisions())
		assert.Equal(t, RolloutCompleted, n.rollout().State)
	}
}

func TestARevisionThatBootsSlowlyOrNeverLeavesTheOldServersAlone(t *testing.T) {
	n := newScene(t, lobby()).bootAll()
	old := n.named("lobby-1")
	n.release(2)
	canary := n.launch(n.named("lobby-2"))
	n.pass(89 * Second)
	assert.Equal(t, RolloutCanary, n.rollout().State)
	n.pass(Second)
	n.tidy().pass(Hour)

	assert.Equal(t, []string{"lobby-1 r1 RUNNING"}, n.revisions())
	assert.True(t, n.Registered(old))
	assert.Equal(t, RolloutRolledBack, n.rollout().State)
	incident := n.incidents["rollout:lobby:lobby"]
	require.NotNil(t, incident)
	assert.Equal(t, IncidentStateActive, incident.State)
	assert.Contains(t, incident.Summary, string(canary.ID)+" failed with STARTUP_TIMEOUT")

	assert.Empty(t, n.eventsIn(func() { n.release(2) }), "the same files try nothing again")
	n.exit(old, ServerExited)
	assert.Equal(t, 1, n.creating()[0].Revision)
	n.rollOut(3)
	assert.Empty(t, n.incidents)
	assert.Equal(t, []Release{{Revision: 1, Checksum: "lobby@1"}}, n.rollout().Earlier, "the broken one is not gone back to")
}

func TestAReleaseCompletesWhileEveryServerPlaysAndTheQueueIsBusy(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 3, 1, 1}))
	next, played := 1, map[int]int{}
	var games []*Session
	round := func() {
		for n.tidy(); n.Group("duel").Census().QueuedTickets < 6; next++ {
			n.enqueue(next)
		}
		n.tidy()
		for session := range n.Sessions() {
			if i := n.Instance(session.Instance); session.State == SessionStateTransferring {
				n.join(i, int(session.Members[0].Player[15]), int(session.Members[1].Player[15]))
				do(n, GameStarting{i.ID, session.ID})
				do(n, GameStarted{i.ID, session.ID})
				games = append(games, session)
			}
		}
		n.pass(15 * Second)
		game := games[0]
		require.Equal(t, SessionStateRunning, game.State)
		games, played[n.Instance(game.Instance).Revision] = games[1:], played[n.Instance(game.Instance).Revision]+1
		n.finish(game, int(game.Members[0].Player[15]), int(game.Members[1].Player[15]))
	}
	round()
	n.release(2)
	require.Equal(t, GroupMaximumReached, n.RolloutBlocker(n.Group("duel"), n.now).Cause)
	for rounds := 0; n.rollout().State != RolloutCompleted; rounds++ {
		require.Less(t, rounds, 12)
		round()
	}
	old := played[1]
	round()
	round()
	assert.Equal(t, old, played[1])
	assert.GreaterOrEqual(t, played[2], 2)
	assert.Nil(t, n.incidents["rollout-blocked:duel"])
}

func TestWhichFailuresRollAReleaseBack(t *testing.T) {
	replacement := func(n *scene) *Instance { return n.soak().creating()[0] }
	for name, c := range map[string]struct {
		fail func(n *scene, canary *Instance)
		want RolloutState
	}{
		"the canary cannot launch":   {func(n *scene, i *Instance) { n.exit(i, CreateFailed) }, RolloutRolledBack},
		"the canary crashes":         {func(n *scene, i *Instance) { n.tidy().pass(59 * Second); n.exit(i, OutOfMemory) }, RolloutRolledBack},
		"the canary freezes":         {func(n *scene, i *Instance) { n.tidy().frozen[i.ID] = true; n.pass(2 * Minute) }, RolloutRolledBack},
		"a later one fails to start": {func(n *scene, _ *Instance) { n.exit(replacement(n), ServerExited) }, RolloutRolledBack},
		"a later one crashes soon":   {func(n *scene, _ *Instance) { n.exit(n.boot(replacement(n).Name()), ServerExited) }, RolloutRolledBack},
		"a later one freezes soon": {func(n *scene, _ *Instance) {
			n.frozen[n.boot(replacement(n).Name()).ID] = true
			n.pass(70 * Second)
		}, RolloutRolledBack},
		"one crashes after its soak":  {func(n *scene, i *Instance) { n.soak().exit(i, ServerExited) }, RolloutReplacing},
		"the canary's host is faulty": {func(n *scene, i *Instance) { n.exit(i, HostFault) }, RolloutCanary},
		"an old one crashes":          {func(n *scene, _ *Instance) { n.exit(n.named("duel-1"), ServerExited) }, RolloutCanary},
	} {
		t.Run(name, func(t *testing.T) {
			n := newScene(t, with(duel(), Capacity{0, 6, 3, 3})).bootAll()
			n.release(2)
			c.fail(n, n.named("duel-4"))
			require.Equal(t, c.want, n.rollout().State)
			if c.want == RolloutRolledBack {
				assert.Zero(t, n.policy())
				assert.Len(t, n.tidy().revisions(), 3)
				assert.NotContains(t, fmt.Sprint(n.revisions()), "r2")
			}
		})
	}
}

func TestANewOwnerListensBeforeItAdmitsACanary(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	n.release(2)
	canary := n.boot("duel-2")
	n.restart(DefaultSoak - Second)
	n.pass(2 * Second)
	assert.True(t, canary.Soaking && n.rollout().State == RolloutCanary)
	n.pass(ReportRound)
	assert.Equal(t, RolloutCompleted, n.rollout().State)
}

func TestAHubDrainsIntoItsReplacement(t *testing.T) {
	n := newScene(t, lobby()).bootAll()
	old := n.named("lobby-1")
	n.join(old, 1)
	n.release(2)
	n.soak()
	require.Equal(t, DrainRollout, old.DrainReason)
	n.pass(15*Minute - 20*Second)
	assert.Equal(t, "lobby-2", n.headedFor(1))
}

func TestAFullGroupMakesWayOneServerAtATime(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 3, 3, 3})).bootAll()
	n.release(2)
	assert.Equal(t, []string{"duel-2 r1 RUNNING", "duel-3 r1 RUNNING", "duel-4 r2 CREATING"}, n.revisions())
	n.soak()
	assert.Empty(t, n.incidents)
	assert.Equal(t, 2, n.Group("duel").Census().WarmReady)
	n.tidy()
	assert.Equal(t, RolloutCompleted, n.rollout().State)
}

func TestTheLastHubNeverMakesWay(t *testing.T) {
	n := newScene(t, with(lobby(), Capacity{1, 1, 1, 1})).bootAll()
	n.release(2)
	n.pass(Minute)
	assert.Equal(t, []string{"lobby-1 r1 RUNNING"}, n.revisions())
	assert.Contains(t, n.incidents["rollout-blocked:lobby"].Summary, "Raise capacity.maximum_instances")

	n.exit(n.named("lobby-1"), ServerExited)
	assert.True(t, n.Registered(n.boot("lobby-2")), "a canary that is all there is serves at once")
	n.pass(DefaultSoak - Second)
	n.exit(n.named("lobby-2"), ServerExited)
	assert.Equal(t, 1, n.creating()[0].Revision, "and is judged all the same")
}

func TestProxiesOnEveryHostTakeTurnsToFreeTheirPort(t *testing.T) {
	n := newScene(t, proxyOf("edge", Capacity{2, 4, 2, 2}, 25565))
	n.addHost("host-b", 10)
	n.bootAll().release(2)
	assert.Equal(t, []string{"edge-1 STOPPING", "edge-2 RUNNING"}, n.fleet())
	assert.Equal(t, []string{"edge-1 r2 RUNNING", "edge-2 r2 RUNNING"}, n.soak().tidy().revisions())
}

func TestPauseAndResume(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 6, 3, 3})).bootAll()
	refused(n, PauseRollout{"duel"}, Conflict, "no rollout under way")
	refused(n, ResumeRollout{"duel"}, Conflict, "no rollout that is paused")
	refused(n, PauseRollout{"other"}, NotFound, "no group")
	n.release(2)
	do(n, PauseRollout{"duel"})
	assert.Equal(t, RolloutCanary, n.soak().rollout().State)
	do(n, ResumeRollout{"duel"})
	do(n, PauseRollout{"duel"})
	assert.Equal(t, []string{"duel-3 r1 RUNNING", "duel-4 r2 RUNNING", "duel-5 r2 RUNNING"}, n.soak().revisions())
	do(n, ResumeRollout{"duel"})
	assert.Equal(t, RolloutCompleted, n.tidy().rollout().State)
}

func TestUndoGoesBackThroughTheGoodReleasesThatAreKept(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	refused(n, UndoRollout{"duel"}, Conflict, "no earlier good release")
	for revision := 2; revision <= 5; revision++ {
		n.rollOut(revision)
	}
	refused(n, CancelRollout{"duel"}, Conflict, "no rollout under way")
	n.release(6)
	n.exit(n.creating()[0], CreateFailed)
	n.release(7)
	n.tidy().pass(RetentionWindow - Second)
	do(n, CancelRollout{"duel"})
	n.pass(Second)
	n.tidy()
	do(n, CollectVariants{})
	assert.Nil(t, n.Variant("duel@1"))
	assert.Nil(t, n.Variant("duel@6"))

	for revision := 4; revision >= 2; revision-- {
		do(n, UndoRollout{"duel"})
		require.Len(t, n.tidy().revisions(), 1)
		assert.Contains(t, n.revisions()[0], fmt.Sprintf("r%d RUNNING", revision))
	}
	refused(n, UndoRollout{"duel"}, Conflict, "no earlier good release")
	do(n, ResumeRollout{"duel"})
	assert.Contains(t, n.soak().tidy().revisions()[0], "r7 RUNNING")
}

func TestUndoAfterARollbackOnlyEndsTheIncident(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	n.rollOut(2)
	n.release(3)
	n.exit(n.creating()[0], CreateFailed)
	do(n, UndoRollout{"duel"})
	assert.Empty(t, n.incidents)
	assert.Equal(t, 2, n.rollout().Serving.Revision)
}

func TestARestartReplacesEveryServerOnce(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{0, 4, 2, 2})).bootAll()
	do(n, RestartGroup{"duel"})
	refused(n, RestartGroup{"duel"}, Conflict, "under way")
	n.soak().tidy()
	assert.Len(t, n.take(Start), 4)
	assert.Len(t, n.take(Stop), 2)
	assert.Equal(t, RolloutCompleted, n.rollout().State)
	assert.Empty(t, n.rollout().Earlier)
}

func TestANewRevisionOfADisabledVariantHoldsUpNoRestart(t *testing.T) {
	spec := func(revision int) GroupSpec {
		shelved := choiceOf(variantOf("winter", revision), 1)
		shelved.Enabled = false
		return withVariants(duel(), choiceOf(variantOf("duel", 1), 1), shelved)
	}
	n := newScene(t, spec(1)).bootAll()
	do(n, configuration(spec(2)))
	do(n, RestartGroup{"duel"})
	assert.Equal(t, []string{"duel-2 r1 RUNNING"}, n.soak().tidy().revisions())
}

func TestAPreviewTellsWhatTheRulesThenDo(t *testing.T) {
	n := newScene(t, duel(), lobby()).bootAll()
	n.play(1, 2)
	n.tidy()
	c := configuration(with(withVariants(duel(), choiceOf(variantOf("duel", 2), 1)), Capacity{0, 6, 1, 2}), squads())
	plan, err := Preview(n.replay(), n.settings, n.now, c.Configuration)
	require.NoError(t, err)
	assert.Equal(t, []GroupPreview{
		{
			Group: "duel", Change: GroupEdited, Servers: 2, Settings: []SettingChange{{"capacity.maximum_instances", "5", "6"}},
			Releases: []ReleasePreview{{Variant: "duel", Effect: RollsOut, From: 1, To: 2, Replace: []string{"duel-2"}, Finish: []string{"duel-1"}}},
			Start:    []ServerPreview{{"duel-3", "duel", 2, "host-a", 0, "CANARY"}},
		},
		{Group: "lobby", Change: GroupRemoved, Servers: 1, Drain: []ServerPreview{{"lobby-1", "lobby", 1, "host-a", 0, "GROUP_DISABLED"}}},
		{Group: "squads", Change: GroupAdded, Start: []ServerPreview{{"squads-1", "squads", 1, "host-a", 0, "WARM_POOL"}}},
	}, plan)
	do(n, c)
	assert.Equal(t, []string{"duel-1 RUNNING", "duel-2 RUNNING", "duel-3 CREATING", "lobby-1 STOPPING", "squads-1 CREATING"}, n.fleet())

	n.exit(n.named("duel-3"), CreateFailed)
	plan, err = Preview(n.replay(), n.settings, n.now, c.Configuration)
	require.NoError(t, err)
	withheld := []ReleasePreview{{Variant: "duel", Effect: Withheld, From: 1, To: 2}}
	assert.Equal(t, []GroupPreview{{Group: "duel", Change: GroupUnchanged, Servers: 2, Releases: withheld}}, plan)

	c.Groups[0].Capacity.MinimumWarm = 9
	_, err = Preview(n.replay(), n.settings, n.now, c.Configuration)
	assert.ErrorContains(t, err, "capacity.minimum_warm_instances is 9")
}
