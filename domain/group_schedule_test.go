package domain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	hourlyRestart = ScheduleEntry{Cron: "0 * * * *", TimeZone: "UTC", Action: ScheduledRestart, Countdown: 2 * Minute}
	hourlyBackup  = ScheduleEntry{Cron: "0 * * * *", TimeZone: "UTC", Action: ScheduledBackup}
	dailyGreeting = ScheduleEntry{Cron: "0 4 * * *", TimeZone: "Asia/Kolkata", Action: ScheduledCommand, Command: "say hello"}
)

// scheduled has booted all its servers, and is at the beginning of an hour.
func scheduled(t *testing.T, spec GroupSpec, entries ...ScheduleEntry) *scene {
	spec.NoDailyBackup = spec.Type == Persistent
	n := newScene(t, spec).bootAll()
	n.passTo(TimeOf(n.now.UTC().Truncate(time.Hour)).Add(Hour))
	n.edit(func(g *GroupSpec) { g.Schedule = entries })
	return n
}

func (n *scene) passTo(at Time) { n.pass(Duration(at-n.now) * Millisecond) }

func (n *scene) nextRun(entry ScheduleEntry) Time {
	b, booked := n.Group(n.specs[0].ID).BookingOf(entry)
	require.True(n.t, booked)
	return b.At
}

func (n *scene) typedLines() (lines []string) {
	for _, order := range n.take(Type) {
		lines = append(lines, order.Line)
	}
	return lines
}

func TestAScheduledRestartCountsDownToItsTime(t *testing.T) {
	n := scheduled(t, survival(""), hourlyRestart)
	i, due := n.named("survival-1"), n.nextRun(hourlyRestart)
	n.join(i, 1)
	n.passTo(due.Add(-2*Minute - Second))
	assert.Empty(t, n.typedLines())
	n.pass(Minute + Second)
	assert.Equal(t, []string{"say The server restarts in 2 minutes.", "say The server restarts in 1 minute."}, n.typedLines())
	n.passTo(due - 1)
	assert.Equal(t, InstanceStateRunning, i.State)
	n.pass(Millisecond)
	assert.Equal(t, DrainScheduled, i.DrainReason)
	assert.Equal(t, due.Add(Hour), n.nextRun(hourlyRestart))

	n.quit(i, 1)
	n.remove(i)
	empty := n.boot("survival-1")
	n.take(Type)
	n.passTo(due.Add(Hour) - 1)
	assert.Equal(t, InstanceStateRunning, empty.State, "an empty server is not restarted early")
	n.pass(Millisecond)
	assert.Equal(t, InstanceStateStopping, empty.State)
	assert.Empty(t, n.typedLines())
}

func TestPlayersAreWarnedOfARestartThatAnOutageHasDelayed(t *testing.T) {
	n := scheduled(t, survival(""), hourlyRestart)
	n.join(n.named("survival-1"), 1)
	n.restart(Hour + 5*Minute)
	i := n.named("survival-1")
	assert.Equal(t, []string{"say The server restarts in 1 minute."}, n.typedLines())
	n.pass(Minute - Second)
	assert.Equal(t, InstanceStateRunning, i.State)
	n.pass(Second)
	assert.Equal(t, DrainScheduled, i.DrainReason)
}

func TestAfterALongOutageOnlyABackupIsMadeUpFor(t *testing.T) {
	n := scheduled(t, survival(""), hourlyRestart, dailyGreeting, hourlyBackup)
	n.restart(48*Hour + 45*Minute)
	n.pass(ReportRound)
	assert.Equal(t, []string{"survival-1 RUNNING"}, n.fleet())
	assert.Empty(t, n.typedLines())
	assert.Equal(t, JobScheduled, n.Group("survival").Job().Reason)
	for _, entry := range n.specs[0].Schedule {
		assert.Greater(t, n.nextRun(entry), n.now)
	}
}

func TestABackupAndARestartTakeTurns(t *testing.T) {
	n := scheduled(t, survival(""), hourlyBackup, hourlyRestart)
	g := n.Group("survival")
	n.pass(Hour)
	assert.Equal(t, []string{"survival-1 STOPPING"}, n.fleet())
	assert.Nil(t, g.Job())
	n.remove(n.named("survival-1"))
	require.NotNil(t, g.Job())

	n.boot("survival-1")
	n.pass(Hour + Minute)
	assert.Equal(t, []string{"survival-1 RUNNING"}, n.fleet())
	n.finishSteps(g, StepSave)
	assert.Equal(t, []string{"survival-1 STOPPING"}, n.fleet())
}

func TestARestartIsSkippedIfTheServerWouldStayDown(t *testing.T) {
	n := scheduled(t, survival(""), hourlyRestart)
	n.agents["host-a"].disk = Disk{Free: 1, Headroom: GiB}
	n.pass(Hour)
	assert.Equal(t, []string{"survival-1 RUNNING"}, n.fleet())
	assert.Greater(t, n.nextRun(hourlyRestart), n.now)
}

func TestACommandIsTypedOnceIntoEachServerAtItsZonesTime(t *testing.T) {
	n := scheduled(t, with(lobby(), Capacity{2, 2, 2, 2}), dailyGreeting)
	due := n.nextRun(dailyGreeting)
	require.Len(t, n.fleet(), 2)
	assert.Equal(t, "22:30", due.UTC().Format("15:04"))
	n.restart(Duration(due-n.now)*Millisecond + Minute)
	assert.Equal(t, []string{"say hello", "say hello"}, n.typedLines())
	n.restart(Second)
	n.pass(Minute)
	assert.Empty(t, n.typedLines())

	n.edit(func(g *GroupSpec) { g.Enabled = false })
	assert.Empty(t, n.Group("lobby").Bookings)
}

func TestACommandWaitsForItsOnlyHost(t *testing.T) {
	n := scheduled(t, survival(""), dailyGreeting)
	due := n.nextRun(dailyGreeting)
	n.passTo(due.Add(-5 * Minute))
	n.agents["host-a"].cut = true
	n.passTo(due.Add(Minute))
	assert.Equal(t, due, n.nextRun(dailyGreeting))
	n.agents["host-a"].cut = false
	n.pass(Minute)
	assert.Equal(t, []string{"say hello"}, n.typedLines())
}

func TestOtherGroupsRestartAsARolloutWould(t *testing.T) {
	n := scheduled(t, lobby(), ScheduleEntry{Cron: "@hourly", TimeZone: "UTC", Action: ScheduledRestart})
	n.pass(Hour)
	assert.Equal(t, RolloutCanary, n.rollout().State)
}

func TestALateRestartIsSkippedAsSoonAsItsHostCouldNotStartTheServerAgain(t *testing.T) {
	n := scheduled(t, survival(""), hourlyRestart)
	n.join(n.named("survival-1"), 1)
	due := n.nextRun(hourlyRestart)
	n.restart(Hour + Minute)
	require.Equal(t, due, n.nextRun(hourlyRestart), "its players get a countdown")
	full := n.keepAlive("host-a")
	full.Disk = Disk{MiB, GiB}
	do(n, full)
	assert.Equal(t, due.Add(Hour), n.nextRun(hourlyRestart))
}
