package dashboard

import (
	"cmp"
	"math"
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

const runsOnPage = 100

// Run is the next run of an entry of a group's schedule. It has no time while the group is disabled.
type Run struct {
	Group domain.GroupID
	domain.Booking
}

// Schedules lists what runs next, and what has run.
type Schedules struct {
	Runs   []Run
	Latest wire.Events
}

func (Schedules) heading() heading {
	return heading{template: "schedules", title: "Schedules", section: "schedules"}
}

// Soonest lists the first runs, in order.
func (s Schedules) Soonest() []Run {
	byTime := func(a, b Run) int { return cmp.Compare(cmp.Or(a.At, math.MaxInt64), cmp.Or(b.At, math.MaxInt64)) }
	return slices.SortedStableFunc(slices.Values(s.Runs), byTime)[:min(len(s.Runs), runsOnPage)]
}

// Headlines lists the latest events, newest first.
func (s Schedules) Headlines() []wire.Event { return newestFirst(s.Latest.Items) }

// Maintenance shows what is closed, and who is let in regardless.
type Maintenance struct {
	wire.GateStatus
	Groups []wire.Group
}

func (Maintenance) heading() heading {
	return heading{template: "maintenance", title: "Maintenance", section: "maintenance"}
}
