package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (n *scene) crash(i *Instance) {
	n.exit(i, ServerExited)
	n.remove(i)
}

func (n *scene) exitInOrder(i *Instance) {
	n.report(i, InstanceReport{State: RuntimeExited, Failure: Failure{ServerExited, "the server exited with status 0"}, Orderly: true})
}

func TestCrashesAfterReadyBackOffToAMinuteAndNeverBlock(t *testing.T) {
	for _, spec := range []GroupSpec{lobby(), duel(), survival("")} {
		t.Run(string(spec.Type), func(t *testing.T) {
			n := newScene(t, spec)
			name := string(spec.ID) + "-1"
			n.crash(n.bootAll().named(name))
			for _, rest := range []Duration{2, 4, 8, 16, 32, 60, 60, 60, 60, 60} {
				require.Len(t, n.creating(), 1)
				n.crash(n.boot(n.creating()[0].Name()))
				n.pass(rest*Second - Millisecond)
				require.Equal(t, CrashBackoff, n.GroupBlocker(n.Group(spec.ID), n.now).Cause)
				require.Empty(t, placed(n.creating()))
				n.pass(Millisecond)
			}
			assert.Len(t, placed(n.creating()), 1)
			assert.Zero(t, n.policy())
			incident := n.activeIncident(IncidentFingerprint("crash:" + spec.ID))
			assert.Equal(t, Critical, incident.Severity)
			assert.Equal(t, 11, incident.Occurrences)
		})
	}
}

func placed(instances []*Instance) (withHost []*Instance) {
	for _, i := range instances {
		if i.Host != "" {
			withHost = append(withHost, i)
		}
	}
	return withHost
}

func TestServersThatCrashTogetherAreReplacedAtOnce(t *testing.T) {
	n := newScene(t, with(lobby(), Capacity{4, 4, 0, 4})).bootAll()
	for _, name := range []string{"lobby-1", "lobby-2", "lobby-3", "lobby-4"} {
		n.exit(n.named(name), ServerExited)
	}
	assert.Len(t, placed(n.creating()), 4)
}

func TestAPlayerWhoCrashesServersKeepsNobodyElseFromPlaying(t *testing.T) {
	n := newScene(t, duel())
	for range 8 {
		n.pass(Minute)
		n.crash(n.bootAll().Group("duel").pool.ready.first())
	}
	require.Equal(t, 1, n.Group("duel").resting(n.now.Add(59*Second)))

	session := n.match(1, 2)

	assert.Equal(t, StartForSession, n.Instance(session.Instance).Reason)
}

func TestANewReleaseEndsTheRest(t *testing.T) {
	n := newScene(t, lobby())
	n.crash(n.boot("lobby-1"))
	n.crash(n.boot(n.creating()[0].Name()))
	n.release(2)
	n.soak()
	assert.Zero(t, n.Group("lobby").Crashes)
	assert.Nil(t, n.incidents["crash:lobby"])
}

func TestAnOrderlyExitIsNoCrashUnlessItKeepsHappening(t *testing.T) {
	n := newScene(t, lobby())
	for range 4 {
		i := n.boot(n.creating()[0].Name())
		do(n, UseConsole{[]InstanceID{i.ID}, "aaaaaaaaaaaaaaaa"})
		assert.Equal(t, []EventType{"instance.stopping", "instance.created", "instance.placed"}, n.eventsIn(func() { n.exitInOrder(i) }))
		n.remove(i)
	}
	for range failureThreshold {
		require.Empty(t, n.incidents)
		n.pass(2 * Second)
		i := n.boot(n.creating()[0].Name())
		n.exitInOrder(i)
		assert.Zero(t, i.Failure)
	}
	assert.Equal(t, "EXITED_EARLY", n.activeIncident("crash:lobby").Cause)
}

func TestBlockedContentThatHasBeenReadyIsProbedEveryFiveMinutes(t *testing.T) {
	n := newScene(t, lobby()).bootAll()
	do(n, StopInstance{Instance: n.named("lobby-1").ID})
	for range 3 {
		retained := n.block()
		n.restart(0)
		n.pass(reprobeInterval - Millisecond)
		require.Empty(t, placed(n.creating()))
		require.Equal(t, InstanceStateFailed, n.Instance(retained.ID).State)
		n.pass(Millisecond)
		require.Equal(t, StartupProbing, n.policy().State)
		require.Equal(t, Critical, n.activeIncident("instance-failure:lobby:lobby:1").Severity)
		n.remove(retained)
	}
	n.bootAll()
	assert.Zero(t, n.policy())
	assert.Nil(t, n.incidents["instance-failure:lobby:lobby:1"])
}

func TestAReleaseThatIsGoneBackToHasBeenReady(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	n.rollOut(2)
	do(n, UndoRollout{Group: "duel"})
	n.block()
	assert.Equal(t, 1, n.policy().Revision)
	assert.Equal(t, n.now.Add(reprobeInterval), n.policy().RetryAt)
}

func TestContentThatRunsSinceBeforeAnUpgradeHasBeenReady(t *testing.T) {
	n := newScene(t, lobby()).bootAll()
	n.Group("lobby").Proven = nil
	do(n, Resume{})
	do(n, StopInstance{Instance: n.named("lobby-1").ID})
	n.block()
	assert.Equal(t, n.now.Add(reprobeInterval), n.policy().RetryAt)
}

func TestOneBadHostAmongGoodOnesKeepsItsIncident(t *testing.T) {
	n := newScene(t, with(lobby(), Capacity{3, 4, 0, 4}))
	bad := n.creating()
	n.addHost("host-b", 3)
	for _, i := range bad {
		n.exit(i, HostFault)
	}
	n.tidy()
	require.NotNil(t, n.activeIncident("command-failure:lobby:start"))
	n.pass(hostFaultPause)
	n.edit(func(g *GroupSpec) { g.Capacity.MinimumInstances = 4 })
	n.tidy()
	assert.Nil(t, n.incidents["command-failure:lobby:start"])
}

func TestACanaryIsAdmittedOnceItsRestingGroupHasNoRoomForAnotherServer(t *testing.T) {
	n := emptyScene(t)
	n.addHost("host-a", 3)
	n.configure(duel())
	n.crash(n.boot("duel-1"))
	old := n.boot(n.creating()[0].Name())
	n.release(2)
	canary := n.boot(n.creating()[0].Name())
	n.crash(old)
	require.True(t, canary.Soaking)
	n.agents["host-a"].offer = offerOf(1)
	do(n, n.keepAlive("host-a"))
	assert.False(t, canary.Soaking)
}
