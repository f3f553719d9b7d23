package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// creating returns the instances whose start is ordered.
func (n *scene) creating() (instances []*Instance) {
	for i := range n.Instances() {
		if i.State == InstanceStateCreating {
			instances = append(instances, i)
		}
	}
	return instances
}

func (n *scene) policy() StartupPolicy {
	return n.Group(n.specs[0].ID).Startup[n.specs[0].Variants[0].ID]
}

// block crashes the first group's next server, with no retries allowed.
func (n *scene) block() *Instance {
	n.t.Helper()
	n.settings.StartRetryLimit = 0
	i := n.launch(n.creating()[0])
	n.exit(i, ServerExited)
	require.Equal(n.t, StartupBlocked, n.policy().State)
	return i
}

func TestFailedStartsBackOffProbeAloneAndBlock(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{3, 3, 0, 3}))
	for _, i := range n.creating() {
		n.exit(i, CreateFailed)
		n.remove(i)
	}
	var probe *Instance
	for index, wait := range []Duration{Second, 2 * Second, 4 * Second, 8 * Second, 16 * Second} {
		require.Equal(t, index+1, n.policy().Failures, "failures at one time count once")
		n.pass(wait - Millisecond)
		require.Empty(t, n.creating())
		n.pass(Millisecond)
		require.Len(t, n.creating(), 1)
		require.Equal(t, StartupProbing, n.policy().State)
		probe = n.launch(n.creating()[0])
		n.exit(probe, ServerExited)
	}
	n.pass(Hour)
	n.restart(Second)
	assert.Empty(t, n.creating())
	assert.Equal(t, StartupPolicy{
		State: StartupBlocked, Revision: 1, Checksum: "duel@1", Failures: 6, Retained: probe.ID, LastHost: "host-a",
		LastFailure: Failure{ServerExited, "the server exited"},
	}, n.policy())
	assert.Equal(t, InstanceStateFailed, n.Instance(probe.ID).State)
}

func TestAReadyProbeClearsTheHistory(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{3, 3, 0, 3}))
	for _, i := range n.creating() {
		n.exit(i, CreateFailed)
	}
	n.pass(Second)
	n.boot(n.creating()[0].Name())
	assert.Zero(t, n.policy())
	assert.Len(t, n.creating(), 2)
}

func TestWhichFailuresCountAgainstAVariant(t *testing.T) {
	for name, c := range map[string]struct {
		fail   func(*scene, *Instance)
		counts int
	}{
		"out of memory at boot": {func(n *scene, i *Instance) { n.exit(i, OutOfMemory) }, 1},
		"a startup timeout":     {func(n *scene, i *Instance) { n.launch(i); n.pass(90 * Second) }, 1},
		"a vanished runtime":    {func(n *scene, i *Instance) { n.remove(n.launch(i)) }, 1},
		"a crash once ready":    {func(n *scene, i *Instance) { n.exit(n.boot(i.Name()), ServerExited) }, 0},
		"the host's own fault":  {func(n *scene, i *Instance) { n.exit(i, HostFault) }, 0},
		"a lost host":           {func(n *scene, _ *Instance) { n.agents["host-a"].cut = true; n.pass(30 * Second) }, 0},
		"an older revision": {func(n *scene, i *Instance) {
			n.release(2)
			n.boot("lobby-2")
			n.pass(DefaultSoak)
			n.exit(i, CreateFailed)
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			n := newScene(t, lobby())
			i := n.named("lobby-1")
			c.fail(n, i)
			require.NotZero(t, i.Failure)
			assert.Equal(t, c.counts, n.policy().Failures)
		})
	}
}

func TestAHostAtFaultIsPassedOverForAWhile(t *testing.T) {
	n := newScene(t, lobby())
	n.exit(n.named("lobby-1"), HostFault)
	assert.Empty(t, n.creating())
	n.pass(hostFaultPause)
	assert.Len(t, n.creating(), 1)
}

func TestAProbeWhoseHostDiesIsTriedElsewhere(t *testing.T) {
	n := newScene(t, lobby())
	n.exit(n.named("lobby-1"), CreateFailed)
	n.pass(Second)
	n.addHost("host-b", 10)
	n.agents["host-a"].cut = true
	n.pass(31 * Second)
	assert.Equal(t, HostID("host-b"), n.Instance(n.policy().Probe).Host)
	assert.Equal(t, 1, n.policy().Failures)
}

func TestAPolicyBelongsToOneGroupAndVariant(t *testing.T) {
	other := with(duel(), Capacity{0, 1, 0, 0})
	other.ID = "other"
	n := newScene(t, duel(), other)
	n.block()
	assert.Zero(t, n.StartBlocker(n.Group("other"), n.now))
	n.edit(func(g *GroupSpec) { g.Variants = append(g.Variants[:1:1], choiceOf(variantOf("forest", 1), 1)) })
	assert.Equal(t, VariantID("forest"), n.creating()[0].Variant)
	assert.Equal(t, StartupBlocked, n.policy().State)
}

func TestAResetOrANewRevisionStartsAfreshAndTouchesNoGame(t *testing.T) {
	for name, reset := range map[string]func(*scene){
		"reset":    func(n *scene) { do(n, RetryStartup{"duel", "duel", 1}) },
		"revision": func(n *scene) { n.release(2) },
	} {
		t.Run(name, func(t *testing.T) {
			n := newScene(t, duel()).bootAll()
			session, playing := n.play(1, 2)
			refused(n, RetryStartup{"duel", "duel", 1}, Conflict, "not blocked")
			retained := n.block()
			refused(n, RetryStartup{"duel", "duel", 2}, NotFound, "at revision 1")
			refused(n, RetryStartup{"duel", "other", 1}, NotFound, "no variant")
			reset(n)
			assert.Zero(t, n.policy())
			assert.Equal(t, InstanceStateStopping, retained.State)
			assert.Len(t, n.creating(), 1)
			assert.Equal(t, SessionStateRunning, session.State)
			assert.Equal(t, InstanceStateRunning, playing.State)
		})
	}
}

func TestARetainedFailureDoesNotBlockADrain(t *testing.T) {
	n := newScene(t, lobby())
	retained := n.block()
	do(n, DrainHost{"host-a"})
	n.remove(retained)
	assert.Equal(t, HostMaintenance, n.Host("host-a").Admin)
	assert.Equal(t, StartupBlocked, n.policy().State)
}
