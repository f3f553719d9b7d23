package domain

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// worldScene has survival running on host-a, and an idle host-b.
func worldScene(t *testing.T) (*scene, *Group, *Instance) {
	n := newScene(t, survival("host-a"))
	n.addHost("host-b", 10)
	return n, n.Group("survival"), n.boot("survival-1")
}

// tellOfWorlds has a host send a keep-alive with this inventory, and with no other from then on.
func (n *scene) tellOfWorlds(host HostID, inventory WorldInventory) {
	n.agents[host].worlds = inventory
	do(n, n.keepAlive(host))
}

func (n *scene) endStep(g *Group, step JobStep, report JobReport) {
	n.t.Helper()
	j := g.Job()
	require.NotNil(n.t, j, "no job is under way")
	require.Equal(n.t, step, j.Step)
	report.Group, report.Job, report.StepBegan, report.Ended = g.ID, j.ID, j.StepBegan, true
	n.tellOfWorlds(j.Worker(), WorldInventory{Jobs: []JobReport{report}})
}

func (n *scene) finishSteps(g *Group, steps ...JobStep) {
	n.t.Helper()
	for _, step := range steps {
		n.endStep(g, step, JobReport{})
	}
}

func holding(position Position) WorldInventory {
	return WorldInventory{Held: map[GroupID]LogMark{"survival": {Position: position}}}
}

func (n *scene) troubles() (kinds []IncidentKind) {
	for incident := range n.Incidents() {
		kinds = append(kinds, incident.Kind)
	}
	return kinds
}

func TestAMoveCopiesWarnsStopsSavesAndOnlyThenStartsElsewhere(t *testing.T) {
	n, g, i := worldScene(t)
	n.join(i, 1)
	job := do(n, StartJob{Group: g.ID, Kind: MoveJob, Host: "host-b"})
	assert.Equal(t, job, do(n, StartJob{Group: g.ID, Kind: MoveJob, Host: "host-b"}), "asking again joins it")
	n.finishSteps(g, StepDraft)
	assert.NotNil(t, n.last.Orders[0].Variant, "the new host gets ready while the server still runs")
	n.finishSteps(g, StepFetch)
	assert.Equal(t, "say The server moves to another machine in 1 minute.", n.take(Type)[0].Line)

	n.restart(Second)
	g, i = n.Group(g.ID), n.Instance(i.ID)
	n.pass(DefaultCountdown + g.Timeouts.Transfer)
	assert.Equal(t, []string{"survival-1 STOPPING"}, n.fleet())
	assert.Equal(t, StepStop, g.Job().Step, "the last save waits for the server's end")
	n.remove(i)
	n.endStep(g, StepSave, JobReport{JobOutcome: JobOutcome{Backup: "last"}})
	assert.Equal(t, AwaitingJob, n.GroupBlocker(g, n.now).Cause)
	orders := n.take(Work)
	assert.EqualValues(t, "last", orders[len(orders)-1].Job.Backup)

	n.finishSteps(g, StepInstall)
	assert.Equal(t, map[HostID]int{"host-b": 1}, n.hostsOf(g.ID))
	assert.EqualValues(t, "host-a", n.take(SetAside)[0].Host)
	n.configure(n.specs...)
	assert.Nil(t, g.Job(), "the unchanged file does not take it back")
}

func TestAMoveThatIsCalledOffOrFailsLeavesTheServerWhereItWas(t *testing.T) {
	n, g, i := worldScene(t)
	job := do(n, StartJob{Group: g.ID, Kind: MoveJob, Host: "host-b"})
	n.finishSteps(g, StepDraft, StepFetch)
	assert.Empty(t, n.take(Type), "nobody is on")
	n.remove(i)
	n.finishSteps(g, StepSave)
	installed := n.Position()
	do(n, CancelJob{g.ID, job})
	assert.Equal(t, map[HostID]int{"host-a": 1}, n.hostsOf(g.ID))
	n.tellOfWorlds("host-b", holding(installed))
	assert.EqualValues(t, "host-b", n.take(SetAside)[0].Host, "it had been put in place already")

	n.boot("survival-1")
	n.edit(func(g *GroupSpec) { g.Host = "host-b" })
	for range stepRetries + 1 {
		n.endStep(g, StepDraft, JobReport{JobOutcome: JobOutcome{Problem: "no room"}, Transient: true})
	}
	assert.Equal(t, []IncidentKind{MoveFailed}, n.troubles())
	assert.Equal(t, []string{"survival-1 RUNNING"}, n.fleet())
}

func TestAWorldThatIsComingBackIsNotTakenForTheCopyThatItLeft(t *testing.T) {
	n, g, i := worldScene(t)
	moveUpToInstall := func(to HostID) {
		do(n, StartJob{Group: g.ID, Kind: MoveJob, Host: to})
		n.finishSteps(g, StepDraft, StepFetch)
		n.remove(i)
		n.finishSteps(g, StepSave)
	}
	moveUpToInstall("host-b")
	n.finishSteps(g, StepInstall)
	i = n.boot("survival-1")
	moveUpToInstall("host-a")

	n.orders = nil
	n.tellOfWorlds("host-a", holding(0)) // its agent died between the swap and the mark
	assert.Empty(t, n.take(SetAside))
	assert.Len(t, n.take(Work), 1)
}

func TestAWorldOnTheTargetIsNeverReplacedUnasked(t *testing.T) {
	n, g, _ := worldScene(t)
	n.tellOfWorlds("host-b", holding(1))
	refused(n, StartJob{Group: g.ID, Kind: MoveJob, Host: "host-b"}, Conflict, "--replace")
	refused(n, DrainHostAndWorlds{"host-a"}, Conflict, "no other host")
	do(n, NoteWorld{Act: WorldRestored, Group: g.ID, Host: "host-b"})
	assert.EqualValues(t, "host-a", g.Home, "an archive that is tried out elsewhere does not displace a running server")
	do(n, StartJob{Group: g.ID, Kind: MoveJob, Host: "host-b", Replace: true})
}

func TestADrainMovesWorldsWhenAskedAndEndsOnceTheyHaveLeft(t *testing.T) {
	n, g, i := worldScene(t)
	do(n, DrainHostAndWorlds{"host-a"})
	n.pass(5 * Minute)
	assert.Equal(t, []string{"survival-1 RUNNING"}, n.fleet())
	assert.Empty(t, n.troubles())
	n.finishSteps(g, StepDraft, StepFetch)
	n.remove(i)
	n.pass(5 * Minute)
	assert.Empty(t, n.troubles(), "a server that its move holds down lacks no capacity")
	assert.Equal(t, HostDraining, n.Host("host-a").Admin)
	n.finishSteps(g, StepSave, StepInstall)
	assert.Equal(t, HostMaintenance, n.Host("host-a").Admin)
	assert.Equal(t, map[HostID]int{"host-b": 1}, n.hostsOf(g.ID))
}

func TestARunningWorldIsNotStoppedForAHostThatCannotRunIt(t *testing.T) {
	n, g, i := worldScene(t)
	refused(n, configuration(survival("hots-a")), Conflict, "hots-a, which does not exist")

	do(n, DrainHost{"host-b"})
	n.edit(func(g *GroupSpec) { g.Host = "host-b" })
	assert.Equal(t, AwaitingTarget, n.JobBlocker(g).Cause)
	do(n, ConfigureHost{Host: "host-a", HostEdit: HostEdit{Deactivated: new(true)}})
	refused(n, StopInstance{Instance: i.ID}, Forbidden, "would stay down")
	refused(n, StopMembers{Group: g.ID}, Forbidden, "would stay down")
	assert.Equal(t, []string{"survival-1 RUNNING"}, n.fleet())

	do(n, ActivateHost{"host-b"})
	assert.Equal(t, JobForHostKey, g.Job().Reason)
	n.edit(func(g *GroupSpec) { g.Host = "host-a" })
	assert.Nil(t, g.Job())
}

func TestAMissingWorldWaitsForItsFilesOrForAnOperator(t *testing.T) {
	n, g, i := worldScene(t)
	assert.True(t, n.take(Start)[0].World.Fresh)
	lose := func() {
		n.exit(i, ServerExited)
		n.remove(i)
		n.pass(Minute)
		i = n.named("survival-1")
		assert.False(t, n.take(Start)[0].World.Fresh)
		n.exit(i, WorldAbsent)
		n.remove(i)
		n.pass(20 * Minute)
		assert.Equal(t, []IncidentKind{WorldMissing}, n.troubles())
		assert.Empty(t, n.take(Start))
		assert.Empty(t, n.take(Work), "nothing is backed up as if it were the world")
	}
	lose()
	n.tellOfWorlds("host-a", holding(n.Position()))
	n.finishSteps(g, StepSave)
	i = n.boot("survival-1")
	n.orders = nil

	lose()
	do(n, StartJob{Group: g.ID, Kind: ResetJob})
	n.finishSteps(g, StepInstall)
	assert.Len(t, n.take(Start), 1)
	assert.Empty(t, n.troubles())
}

func TestANewLogLearnsOfAWorldFromAnyHost(t *testing.T) {
	n := emptyScene(t)
	n.configure(survival(""))
	n.agents["host-b"] = &sceneAgent{id: "host-b", offer: offerOf(10)}
	n.tellOfWorlds("host-b", WorldInventory{Known: map[GroupID]HostID{"survival": "host-a"}})
	assert.Empty(t, n.take(Start))
	n.addHost("host-a", 10)
	start := n.take(Start)[0]
	assert.EqualValues(t, "host-a", start.Host)
	assert.False(t, start.World.Fresh)
}

func TestAWorldThatIsOlderThanItsRecordIsLearnedAtTheUpgrade(t *testing.T) {
	n, _, i := worldScene(t)
	do(n, StopInstance{Instance: i.ID, Force: true})
	released := n.Snapshot().Copy()
	released.Groups[0].World = WorldRecord{}
	d := NewDecider(Restore(released), n.settings, rand.NewPCG(3, 4), n.now)
	_, _, _ = Decide(d, n.now, Request{Actor: Spawner}, Resume{})
	_, effects, err := Decide(d, n.now, Request{Actor: Spawner}, n.look(i.Host, InstanceReport{Instance: i.ID, State: RuntimeRemoved}))
	require.NoError(t, err)
	assert.Equal(t, Start, effects.Orders[0].Operation)
	assert.False(t, effects.Orders[0].World.Fresh)
	assert.Equal(t, n.now.Add(firstBackupDelay), d.Group("survival").NextBackup())
}

func TestARestoreLeavesADeadHostBehindForGood(t *testing.T) {
	n, g, i := worldScene(t)
	restore := StartJob{Group: g.ID, Kind: RestoreJob, Host: "host-b", Backup: "yesterday"}
	refused(n, restore, Conflict, "--stop")
	n.agents["host-a"].cut, n.mute[i.ID] = true, true
	n.pass(Minute)
	refused(n, StartJob{Group: g.ID, Kind: MoveJob, Host: "host-b"}, Conflict, "spawner world restore")
	do(n, restore)
	n.finishSteps(g, StepFetch, StepInstall)
	assert.Equal(t, map[HostID]int{"host-b": 1}, n.hostsOf(g.ID))
	assert.Error(t, n.CheckBackupAccess("host-a", g.ID, false))

	n.orders = nil
	n.tellOfWorlds("host-a", holding(1))
	assert.Equal(t, i.ID, n.take(Stop)[0].Instance)
	assert.Len(t, n.take(SetAside), 1)
}

func TestAWorldIsBackedUpDailyAndAMissedBackupIsAnIncident(t *testing.T) {
	n, g, _ := worldScene(t)
	n.pass(firstBackupDelay)
	n.finishSteps(g, StepSave)
	assert.Equal(t, n.now.Add(24*Hour), g.NextBackup())

	n.restart(30 * Hour)
	g = n.Group(g.ID)
	assert.Empty(t, n.troubles(), "a controller that was down catches up first")
	n.endStep(g, StepSave, JobReport{JobOutcome: JobOutcome{Problem: "no room"}})
	assert.Equal(t, []IncidentKind{BackupMissed}, n.troubles())
	n.pass(backupRetryDelay)
	n.finishSteps(g, StepSave)
	assert.Empty(t, n.troubles())

	n.edit(func(g *GroupSpec) { g.NoDailyBackup = true })
	assert.Zero(t, g.NextBackup())
}

func TestATornBackupIsKeptButIsNoSuccess(t *testing.T) {
	n, g, _ := worldScene(t)
	n.pass(firstBackupDelay)
	n.endStep(g, StepSave, JobReport{JobOutcome: JobOutcome{Backup: "torn", Unsteady: 1}})
	assert.Equal(t, JobStateFailed, g.Jobs[0].State)
	n.pass(backupRetryDelay)
	assert.Nil(t, g.Job(), "players are not frozen again and again")
	assert.Equal(t, []IncidentKind{BackupMissed}, n.troubles())
	do(n, StartJob{Group: g.ID, Kind: BackupJob})
	n.finishSteps(g, StepSave)
	assert.Empty(t, n.troubles())
}

func TestAWorldThatReplacesAnotherDoesNotWaitADayForItsBackup(t *testing.T) {
	n, g, i := worldScene(t)
	n.pass(firstBackupDelay)
	n.finishSteps(g, StepSave)
	do(n, StartJob{Group: g.ID, Kind: RestoreJob, Stop: true, Backup: "older"})
	n.finishSteps(g, StepFetch)
	n.remove(i)
	n.finishSteps(g, StepInstall)
	n.boot("survival-1")
	n.pass(firstBackupDelay)
	n.finishSteps(g, StepSave)

	do(n, NoteWorld{Act: WorldRestored, Group: g.ID, Host: "host-a"})
	assert.Equal(t, n.now.Add(firstBackupDelay), g.NextBackup())
}

func TestAWorldIsNotGivenTheLatestOfAnotherServer(t *testing.T) {
	n := newScene(t)
	running := func(revision int, kind, version string) Configure {
		c := configuration(withVariants(survival(""), choiceOf(variantOf("survival", revision), 1)))
		c.Variants[0].Image, c.Variants[0].Command = "itzg/minecraft-server", nil
		c.Variants[0].Environment = map[string]string{"TYPE": kind, "VERSION": version}
		return c
	}
	do(n, running(1, "", "SNAPSHOT"))
	n.boot("survival-1")
	refused(n, running(2, "", "LATEST"), Conflict, "give VERSION a number")
	do(n, running(2, "", "26.1"))
	do(n, running(3, "vanilla", ""))
	do(n, running(4, "", "latest"))
	refused(n, running(5, "PAPER", "LATEST"), Conflict, "give VERSION a number")
}

func TestAWorldIsBackedUpBeforeAnUpgradeAndNeverDowngraded(t *testing.T) {
	n := newScene(t)
	running := func(revision int, version string) Configure {
		c := configuration(withVariants(survival(""), choiceOf(variantOf("survival", revision), 1)))
		c.Variants[0].Image, c.Variants[0].Command = "itzg/minecraft-server", nil
		c.Variants[0].Environment = map[string]string{"VERSION": version}
		return c
	}
	do(n, running(1, "1.21.4"))
	g, i := n.Group("survival"), n.boot("survival-1")
	refused(n, running(2, "1.21"), Conflict, "would damage it")
	do(n, running(2, "1.21.10"))
	do(n, StopInstance{Instance: i.ID})
	n.orders = nil
	n.remove(i)
	n.endStep(g, StepSave, JobReport{JobOutcome: JobOutcome{Problem: "no room"}})
	assert.Equal(t, AwaitingBackup, n.GroupBlocker(g, n.now).Cause)
	n.pass(upgradeRetryDelay)
	assert.Empty(t, n.take(Start))
	assert.Equal(t, "1.21.4", n.take(Work)[0].Job.Minecraft)
	n.finishSteps(g, StepSave)
	n.boot("survival-1")
	refused(n, running(3, "1.21.4"), Conflict, "would damage it")
	refused(n, UndoRollout{g.ID}, Conflict, "would damage it")
	refused(n, StartJob{Group: g.ID, Kind: RestoreJob, Stop: true, Backup: "newer", Minecraft: "26.1"}, Conflict, "would damage it")

	for version, want := range map[string]Blocker{"26.1": {Cause: WorldTooNew}, "1.20.1": {Cause: AwaitingBackup}, "1.21.10": {}, "": {}} {
		do(n, NoteWorld{Act: WorldRestored, Group: g.ID, Host: g.Home, Minecraft: version})
		assert.Equal(t, want.Cause, n.WorldBlocker(g).Cause, "an archive of Minecraft %q", version)
	}
}

func TestAJobFailsAsSoonAsItsHostIsRemoved(t *testing.T) {
	n, g, i := worldScene(t)
	do(n, StartJob{Group: g.ID, Kind: ResetJob, Stop: true})
	n.remove(i)
	n.agents["host-a"].cut = true
	n.pass(Minute)
	require.Equal(t, StepInstall, g.Job().Step, "the world may have been swapped already")
	do(n, RemoveHost{"host-a"})
	assert.Nil(t, g.Job())
}

func TestDrainingADeadHostDoesNotResolveTheIncidentOfItsServer(t *testing.T) {
	n, _, i := worldScene(t)
	n.agents["host-a"].cut, n.mute[i.ID] = true, true
	n.pass(2 * Minute)
	require.Contains(t, n.troubles(), CapacityBlocked)
	require.Equal(t, InstanceStateRunning, i.State)
	do(n, DrainHost{"host-a"})
	assert.Contains(t, n.troubles(), CapacityBlocked)
}
