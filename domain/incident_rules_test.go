package domain

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// spell is one trouble from its beginning to its end.
type spell struct {
	fingerprint IncidentFingerprint
	severity    Severity
	cause       string
	begin       func(*scene)
	// activeAfter counts from the end of begin.
	activeAfter Duration
	end         func(*scene)
}

var spells = map[IncidentKind]spell{
	WorldMissing: {
		"world-missing:survival", Critical, "WORLD_ABSENT",
		func(n *scene) { n.configure(survival("")); n.exit(n.named("survival-1"), WorldAbsent) }, 0,
		func(n *scene) { do(n, NoteWorld{Act: WorldAdopted, Group: "survival", Host: "host-a"}) },
	},
	BackupMissed: {
		"backup:survival", Warning, "OVERDUE",
		func(n *scene) { n.configure(survival("")); n.boot("survival-1") }, firstBackupDelay + backupLateness,
		func(n *scene) { n.finishSteps(n.Group("survival"), StepSave) },
	},
	MoveFailed: {
		"world-move:survival", Warning, "DRAFT",
		func(n *scene) {
			n.configure(survival(""))
			n.boot("survival-1")
			n.addHost("host-b", 10)
			n.configure(survival("host-b"))
			n.endStep(n.Group("survival"), StepDraft, JobReport{JobOutcome: JobOutcome{Problem: "no room"}})
		}, 0,
		func(n *scene) { do(n, StartJob{Group: "survival", Kind: MoveJob, Host: "host-b"}) },
	},
	CapacityBlocked: {
		"capacity:lobby", Critical, "INSUFFICIENT_RESOURCES",
		func(n *scene) { n.edit(func(g *GroupSpec) { g.Capacity = Capacity{11, 11, 0, 11} }) }, 30 * Second,
		func(n *scene) { n.addHost("host-b", 1) },
	},
	InstanceFailureLoop: {
		"instance-failure:lobby:lobby:1", Critical, "RUNTIME_EXITED",
		func(n *scene) { n.exit(n.named("lobby-1"), ServerExited); n.block() }, 0,
		func(n *scene) { n.release(2) },
	},
	ServersCrashing: {
		"crash:lobby", Warning, "OUT_OF_MEMORY",
		func(n *scene) { n.exit(n.named("lobby-1"), OutOfMemory) }, 0,
		func(n *scene) { n.tidy().pass(crashMemory) },
	},
	RosterTooLarge: {
		"roster:lobby", Warning, "BEYOND_PLACES",
		func(n *scene) { n.inflate(n.named("lobby-1"), 200) }, 0,
		func(n *scene) { n.pass(Minute) },
	},
	RolloutFailed: {
		"rollout:lobby:lobby", Warning, "RUNTIME_EXITED",
		func(n *scene) { n.release(2); n.exit(n.named("lobby-2"), ServerExited) }, 0,
		func(n *scene) { n.release(3) },
	},
	RolloutBlocked: {
		"rollout-blocked:lobby", Warning, "GROUP_MAXIMUM_REACHED",
		func(n *scene) { n.edit(func(g *GroupSpec) { g.Capacity = Capacity{1, 1, 1, 1} }); n.release(2) }, 30 * Second,
		func(n *scene) { n.edit(func(g *GroupSpec) { g.Capacity.MaximumInstances = 2 }) },
	},
	DownloadFailed: {
		"download:lobby", Warning, "GIVEN_UP",
		func(n *scene) { n.releaseWith(2, paperJar); n.failDownload(paperJar, notFound) }, 0,
		func(n *scene) { n.release(3) },
	},
	ControllerUnhealthy: {
		"controller:c1:DISK_FULL", Critical, "DISK_FULL",
		func(n *scene) {
			do(n, ReportControllers{[]ControllerTrouble{{Controller: "c1", Cause: DiskFull, Summary: "The disk of c1 is full."}}})
		}, 0,
		func(n *scene) { do(n, ReportControllers{}) },
	},
	HostCloned: {
		"host-cloned:host-a", Critical, "SECOND_AGENT",
		func(n *scene) {
			keepAlive := n.keepAlive("host-a")
			keepAlive.Twin = "spare-box"
			do(n, keepAlive)
		}, 0,
		func(*scene) {},
	},
	HostUnavailable: {
		"host-health:host-a", Critical, "HOST_OFFLINE",
		func(n *scene) { n.agents["host-a"].cut = true }, 30 * Second,
		func(n *scene) { n.agents["host-a"].cut = false },
	},
	HostRecoveryStuck: {
		"host-health:host-a", Warning, "HOST_RECOVERING",
		func(n *scene) { n.agents["host-a"].blind = "no runtime" }, 5*Second + Minute,
		func(n *scene) { n.agents["host-a"].blind = "" },
	},
	HostMaintenanceBlocked: {
		"host-maintenance:host-a", Warning, "REPLACEMENT_NOT_CREATED",
		func(n *scene) { do(n, DrainHost{"host-a"}) }, 30 * Second,
		func(n *scene) { n.addHost("host-b", 1) },
	},
	HostDiskLow: {
		"host-disk:host-a", Warning, "DISK_BELOW_HEADROOM",
		func(n *scene) { n.agents["host-a"].disk = Disk{GiB - 1, GiB} }, 5 * Second,
		func(n *scene) { n.agents["host-a"].disk.Free = 2 * GiB },
	},
	HostClockSkew: {
		"host-clock:host-a", Warning, "CLOCK_SKEW",
		func(n *scene) { n.agents["host-a"].skew = -20 * Minute }, 35 * Second,
		func(n *scene) { n.agents["host-a"].skew = 0 },
	},
	ForeignRuntimes: {
		"host-foreign:host-a", Critical, "UNKNOWN_LOG_MARK",
		func(n *scene) { do(n, ReportForeign{"host-a", []InstanceID{foreignInstance}}) }, 0,
		func(*scene) {},
	},
	TransferFailureLoop: {
		"transfer-failure:lobby", Warning, "TRANSFER_COMMAND_EXPIRED",
		func(n *scene) { n.configure(lobby(), duel()); n.bootAll().strand(1, 2, 3) }, 20 * Second,
		func(n *scene) {
			n.quit(n.named("duel-1"), 1, 2, 3)
			n.join(n.named("lobby-1"), 1, 2, 3)
			n.pass(failureWindow)
		},
	},
	CommandFailureLoop: {
		"command-failure:lobby:start", Warning, "START_COMMAND_FAILED",
		func(n *scene) {
			n.edit(func(g *GroupSpec) { g.Capacity = Capacity{4, 4, 0, 4} })
			for _, i := range n.creating() {
				n.exit(i, HostFault)
			}
		}, 0,
		func(n *scene) { n.pass(hostFaultPause); n.tidy() },
	},
	WorldUnsaved: {
		"world-unsaved:survival", Critical, "KILLED_AT_DEADLINE",
		func(n *scene) { n.configure(lobby(), survival("")); n.stopWorld(true) }, 0,
		func(n *scene) { n.stopWorld(false) },
	},
	ControlLoopFailure: {
		"control-loop:snapshot", Critical, "SCHEDULED_TASK_FAILED",
		func(n *scene) { n.failTask(3) }, 0,
		func(n *scene) { do(n, TaskRan{Task: "snapshot"}) },
	},
}

// strand sends each player to a hub, and none arrives.
func (n *scene) strand(players ...int) {
	source := n.named("duel-1")
	for _, player := range players {
		n.join(source, player)
		do(n, SendToHub{source.ID, playerIDs(player)})
	}
}

func (n *scene) stopWorld(killed bool) {
	i := n.boot("survival-1")
	do(n, StopInstance{Instance: i.ID})
	n.report(i, InstanceReport{State: RuntimeRemoved, Killed: killed})
}

func (n *scene) failTask(times int) {
	for range times {
		do(n, TaskRan{"snapshot", "no room"})
	}
}

func (n *scene) activeIncident(fingerprint IncidentFingerprint) *Incident {
	if incident := n.incidents[fingerprint]; incident != nil && incident.State == IncidentStateActive {
		return incident
	}
	return nil
}

func TestEveryKindOfIncidentBecomesActiveAndResolves(t *testing.T) {
	for _, kind := range IncidentKinds() {
		t.Run(string(kind), func(t *testing.T) {
			require.Contains(t, spells, kind)
			c, n := spells[kind], newScene(t, lobby())
			n.boot("lobby-1")
			c.begin(n)
			if c.activeAfter > 0 {
				n.pass(c.activeAfter - Millisecond)
				require.Nil(t, n.activeIncident(c.fingerprint))
				n.pass(Millisecond)
			}
			incident := n.activeIncident(c.fingerprint)
			require.NotNil(t, incident)
			assert.Equal(t, Finding{kind, c.severity, c.cause, incident.Summary, incident.Occurrences}, incident.Finding)
			assert.Contains(t, incident.Summary, incident.ScopeID)
			assert.NotContains(t, incident.Summary, "its last line", "a server's output stays out of summaries")

			n.restart(0)
			require.Equal(t, incident.ID, n.activeIncident(c.fingerprint).ID, "a new owner keeps it")
			incident = n.incidents[c.fingerprint]
			c.end(n)
			n.pass(5 * Second)
			assert.Equal(t, IncidentStateResolved, incident.State)
			assert.Nil(t, n.incidents[c.fingerprint])
		})
	}
}

func TestALastingTroubleAddsNothingToTheLog(t *testing.T) {
	for _, kind := range []IncidentKind{
		CapacityBlocked, HostUnavailable, HostRecoveryStuck, HostMaintenanceBlocked, HostDiskLow, HostClockSkew,
	} {
		n := newScene(t, lobby()).bootAll()
		spells[kind].begin(n)
		n.pass(2 * Minute)
		assert.Empty(t, n.eventsIn(func() { n.pass(30 * Minute) }), kind)
	}
}

func TestOccurrencesAreCountedInOneRecordWithoutFloodingTheLog(t *testing.T) {
	n := newScene(t)
	n.failTask(2)
	incident := n.incidents["control-loop:snapshot"]
	assert.Equal(t, IncidentStatePending, incident.State)
	n.failTask(1)
	assert.Len(t, n.eventsIn(func() {
		for range 600 {
			n.pass(100 * Millisecond)
			n.failTask(1)
		}
	}), 2)
	assert.Equal(t, 603, incident.Occurrences)

	do(n, TaskRan{Task: "snapshot"})
	n.failTask(3)
	assert.NotEqual(t, incident.ID, n.activeIncident(incident.Fingerprint).ID, "a recurrence is a new incident")
}

func TestTheIncidentOfATaskThatNoLongerRunsEnds(t *testing.T) {
	n := newScene(t)
	n.failTask(3)
	n.restart(Hour)
	n.pass(failureWindow - Millisecond)
	assert.Len(t, n.incidents, 1)
	n.pass(Millisecond)
	assert.Empty(t, n.incidents)
}

func TestTheCountOfAFailureLoopCatchesUp(t *testing.T) {
	n := newScene(t, lobby(), duel()).bootAll()
	n.strand(1, 2, 3)
	n.pass(Second)
	n.strand(4, 5)
	n.pass(20 * Second)
	n.quit(n.named("duel-1"), 1, 2, 3, 4, 5)
	n.join(n.named("lobby-1"), 1, 2, 3, 4, 5)
	n.pass(Minute)
	assert.Equal(t, 5, n.activeIncident("transfer-failure:lobby").Occurrences)
}

func TestAShortTroubleIsNeverActive(t *testing.T) {
	for lasts, want := range map[Duration][]EventType{4 * Second: nil, 29 * Second: {"incident.opened", "incident.resolved"}} {
		c, n := spells[CapacityBlocked], newScene(t, lobby())
		events := n.eventsIn(func() {
			c.begin(n)
			n.pass(lasts)
			c.end(n)
		})
		assert.ElementsMatch(t, want, slices.DeleteFunc(events, func(e EventType) bool { return e[:3] != "inc" }))
	}
}

func TestAHostsHealthIsOneIncidentThatChangesKind(t *testing.T) {
	n := newScene(t)
	agent := n.agents["host-a"]
	agent.cut = true
	n.pass(30 * Second)
	incident := n.activeIncident("host-health:host-a")
	assert.Equal(t, Warning, incident.Severity, "it has no servers")
	agent.cut, agent.blind = false, "no runtime"
	n.pass(5 * Second)
	assert.Equal(t, HostRecoveryStuck, incident.Kind)
}

func TestAHostInMaintenanceMayBeSwitchedOff(t *testing.T) {
	n := newScene(t)
	do(n, DrainHost{"host-a"})
	n.agents["host-a"].cut = true
	n.pass(5 * Minute)
	assert.Equal(t, HostOffline, n.Host("host-a").Health)
	assert.Empty(t, n.incidents)
}

func TestAFullDiskTakesNoServersAndDoesNotFlap(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	agent := n.agents["host-a"]
	agent.disk = Disk{GiB - 1, GiB}
	n.pass(5 * Second)
	assert.Equal(t, SessionStateTransferring, n.match(1, 2).State, "what runs there is still used")
	agent.disk.Free = GiB + MiB
	n.pass(5 * Second)
	assert.Empty(t, n.creating())
	agent.disk.Free = 2 * GiB
	n.pass(5 * Second)
	assert.Len(t, n.creating(), 1)
}

func TestAWrongClockIsNamedAndMovesNoDeadline(t *testing.T) {
	n := newScene(t, lobby())
	n.agents["host-a"].skew = 20 * Minute
	i := n.launch(n.named("lobby-1"))
	n.pass(89 * Second)
	assert.Contains(t, n.activeIncident("host-clock:host-a").Summary, "20m0s ahead of")
	assert.Equal(t, InstanceStateStarting, i.State)
	assert.Equal(t, epoch.Add(90*Second), i.StartupDeadline)
}

func TestAHostThatCannotLookIsDescribedByItsLatestReason(t *testing.T) {
	n := emptyScene(t)
	agent := &sceneAgent{id: "host-a", offer: offerOf(1), blind: "Docker is down"}
	n.agents[agent.id] = agent
	n.pass(2 * Minute)
	assert.Contains(t, n.activeIncident("host-health:host-a").Summary, "Docker is down")
	agent.blind = "permission denied"
	n.pass(Minute)
	assert.Contains(t, n.activeIncident("host-health:host-a").Summary, "permission denied")
}
