package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

var halfPastRaise = ScheduleEntry{
	Cron: "30 * * * *", TimeZone: "UTC", Action: ScheduledCapacity, Duration: 20 * Minute,
	Capacity: Capacity{MaximumInstances: 8, MinimumWarm: 6},
}

func TestAScheduleRaisesCapacityForItsDuration(t *testing.T) {
	n := scheduled(t, duel(), halfPastRaise)
	due := n.nextRun(halfPastRaise)
	n.passTo(due - 1)
	assert.Len(t, n.fleet(), 1)
	n.passTo(due)
	assert.Equal(t, Capacity{0, 8, 6, 6}, n.Group("duel").Bounds())
	n.bootAll().passTo(due.Add(20*Minute) - 1)
	assert.Equal(t, 6, n.Group("duel").Census().WarmReady)
	n.pass(Minute)
	assert.Equal(t, 1, n.Group("duel").Census().WarmReady)
	assert.Equal(t, due.Add(Hour), n.nextRun(halfPastRaise))
}

func TestARaiseGoesByTheClock(t *testing.T) {
	n := scheduled(t, duel(), halfPastRaise)
	raised := func() bool { return n.Group("duel").Bounds() != duel().Capacity }
	n.restart(45 * Minute)
	assert.True(t, raised(), "a controller came back during it")

	n.bootAll()
	longer := halfPastRaise
	longer.Duration = 25 * Minute
	assert.NotContains(t, n.eventsIn(func() { n.edit(func(g *GroupSpec) { g.Schedule = []ScheduleEntry{longer} }) }),
		new(InstanceDraining).Type(), "it was edited meanwhile")

	n.restart(15 * Minute)
	assert.False(t, raised(), "a controller came back after it")
	n.restart(Hour)
	assert.False(t, raised(), "no controller ran during it")

	longer.Duration = 90 * Minute
	n.edit(func(g *GroupSpec) { g.Schedule = []ScheduleEntry{longer} })
	assert.NotContains(t, n.bootAll().eventsIn(func() { n.pass(2 * Hour) }), new(InstanceDraining).Type(), "its runs overlap")
	n.edit(func(g *GroupSpec) { g.Schedule = nil })
	assert.False(t, raised(), "it was removed")
}

func TestABadRaiseIsRefused(t *testing.T) {
	n := newScene(t, duel())
	for message, spoil := range map[string]func(*ScheduleEntry){
		"duration must be from 1m to 168h, not 0s": func(e *ScheduleEntry) { e.Duration = 0 },
		"must raise at least one bound":            func(e *ScheduleEntry) { e.Capacity = Capacity{} },
		"a schedule can only raise it":             func(e *ScheduleEntry) { e.Capacity = Capacity{MaximumInstances: 2} },
		"raise maximum_instances here too":         func(e *ScheduleEntry) { e.Capacity.MaximumInstances = 0 },
		"must be at least 0, not -1":               func(e *ScheduleEntry) { e.Capacity.MinimumInstances = -1 },
		"is only for the action capacity":          func(e *ScheduleEntry) { e.Action = ScheduledRestart },
	} {
		spec := duel()
		spec.Schedule = []ScheduleEntry{halfPastRaise}
		spoil(&spec.Schedule[0])
		refused(n, configuration(spec), Invalid, message)
	}
}
