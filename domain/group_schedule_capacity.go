package domain

import "fmt"

// raiseLimit is a week, after which any weekly entry has come round again.
const raiseLimit = 7 * 24 * Hour

// Bounds is the group's capacity, as its schedule has raised it for now.
func (g *Group) Bounds() Capacity {
	bounds := g.Capacity
	for n := range g.Bookings {
		if b := &g.Bookings[n]; b.Until != 0 {
			bounds = bounds.raisedTo(b.Capacity)
		}
	}
	return bounds
}

func (c Capacity) raisedTo(other Capacity) Capacity {
	return Capacity{
		MinimumInstances: max(c.MinimumInstances, other.MinimumInstances),
		MaximumInstances: max(c.MaximumInstances, other.MaximumInstances),
		MinimumWarm:      max(c.MinimumWarm, other.MinimumWarm),
		MaximumWarm:      max(c.MaximumWarm, other.MaximumWarm, other.MinimumWarm),
	}
}

// bound is one number of a [Capacity], under its key in a file.
type bound struct {
	key string
	n   int
}

func (c Capacity) byKey() [4]bound {
	return [...]bound{
		{"minimum_instances", c.MinimumInstances},
		{"maximum_instances", c.MaximumInstances},
		{"minimum_warm_instances", c.MinimumWarm},
		{"maximum_warm_instances", c.MaximumWarm},
	}
}

// Raises lists what the entry raises, as in "minimum_instances to 4".
func (e ScheduleEntry) Raises() (raises []string) {
	for _, b := range e.Capacity.byKey() {
		if b.n != 0 {
			raises = append(raises, fmt.Sprintf("%s to %d", b.key, b.n))
		}
	}
	return raises
}

// keepRaise goes by the clock alone, so a raise holds for the rest of its time even if it was applied late, or no
// controller ran when it began.
func (s *step) keepRaise(g *Group, entry ScheduleEntry) {
	b, booked := g.BookingOf(entry)
	if booked && (b.At == 0 || !s.reached(b.At)) && (b.Until == 0 || !s.reached(b.Until)) {
		return
	}
	advanced := &GroupScheduleAdvanced{Group: g.ID, Entry: entry}
	began, next := entry.around(s.now.Add(-entry.Duration), s.now)
	switch advanced.Next = next; {
	case began != 0:
		advanced.Due, advanced.Outcome, advanced.Until = began, RunDone, began.Add(entry.Duration)
	case b.Until != 0:
		advanced.Due, advanced.Outcome = min(b.Until, s.now), RunEnded
	case booked && entry.next(b.At-1) == b.At:
		advanced.Due, advanced.Outcome, advanced.Obstacle = b.At, RunSkipped, "no controller ran until its time was over"
	}
	s.emit(advanced)
}

func (c *groupCheck) raise(key string, e ScheduleEntry) {
	switch {
	case e.Action != ScheduledCapacity:
		if e.Capacity != (Capacity{}) {
			c.fail(key+"capacity", "is only for the action capacity")
		}
		if e.Duration != 0 {
			c.fail(key+"duration", "is only for the action capacity")
		}
		return
	case c.Type == Persistent:
		c.fail(key+"action", "cannot be capacity for a persistent server, which is exactly one")
		return
	case e.Duration < Minute || e.Duration > raiseLimit:
		c.fail(key+"duration", "must be from 1m to %s, not %s", raiseLimit.Brief(), e.Duration.Brief())
	}
	usual, raised, anySet := c.Capacity.byKey(), c.Capacity.raisedTo(e.Capacity), false
	for n, b := range e.Capacity.byKey() {
		at := key + "capacity." + b.key
		if anySet = anySet || b.n != 0 || c.failed(at); b.n == 0 {
			continue
		}
		switch c.number(at, b.n); {
		case c.Scaling.Mode != "" && n >= 2:
			c.fail(at, "does not apply beside scaling, which has no warm pool")
		case b.n < usual[n].n:
			c.fail(at, "is %d, which is less than the group's own %d: a schedule can only raise it", b.n, usual[n].n)
		case b.n > raised.MaximumInstances && c.Capacity.MaximumInstances > 0:
			c.fail(at, "is %d, which is more than the group's maximum of %d: raise maximum_instances here too", b.n, raised.MaximumInstances)
		}
	}
	if !anySet {
		c.fail(key+"capacity", "must raise at least one bound, such as minimum_warm_instances")
	}
}
