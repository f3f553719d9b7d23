package domain

import (
	"fmt"
	"slices"
	"strings"

	"spawner/domain/cron"
)

// ScheduleAction is what an entry of a schedule does.
type ScheduleAction string

// The actions.
const (
	ScheduledBackup   ScheduleAction = "backup"
	ScheduledRestart  ScheduleAction = "restart"
	ScheduledCommand  ScheduleAction = "command"
	ScheduledCapacity ScheduleAction = "capacity"
)

// ScheduleActions lists them all.
func ScheduleActions() []ScheduleAction {
	return []ScheduleAction{ScheduledBackup, ScheduledRestart, ScheduledCommand, ScheduledCapacity}
}

// DefaultTimeZone is that of an entry that names none.
const DefaultTimeZone = "UTC"

const (
	scheduleLimit  = 50
	cronLimit      = 200
	commandLimit   = 1000
	countdownLimit = Hour
)

// ScheduleEntry is an action with its times. Each field after Action belongs to one action.
type ScheduleEntry struct {
	Cron     string         `json:"cron"`
	TimeZone string         `json:"timeZone"`
	Action   ScheduleAction `json:"action"`

	Command string `json:"command,omitempty"`
	// Countdown is how long before its restart a persistent server's players are first warned.
	Countdown Duration `json:"countdown,omitzero"`
	// Capacity holds the bounds that are raised for Duration, and zero for the others.
	Capacity Capacity `json:"capacity,omitzero"`
	Duration Duration `json:"duration,omitzero"`
}

// Subject names the action, as in "the scheduled backup".
func (e ScheduleEntry) Subject() string {
	if e.Action == ScheduledCommand {
		return fmt.Sprintf("the scheduled command %q", e.Command)
	}
	if e.Action == ScheduledCapacity {
		return "the scheduled raise of " + strings.Join(e.Raises(), " and ")
	}
	return "the scheduled " + string(e.Action)
}

func (e ScheduleEntry) String() string {
	text := fmt.Sprintf("%s at %q in %s", e.Action, e.Cron, e.TimeZone)
	switch {
	case e.Command != "":
		text += ": " + e.Command
	case e.Countdown != 0:
		text += ", with a countdown of " + e.Countdown.Brief()
	case e.Duration != 0:
		text += fmt.Sprintf(": %s, for %s", strings.Join(e.Raises(), " and "), e.Duration.Brief())
	}
	return text
}

// Local writes a time as the entry's zone has it.
func (e ScheduleEntry) Local(t Time) string {
	zone, err := cron.Zone(e.TimeZone)
	if err != nil {
		return t.String()
	}
	return t.UTC().In(zone).Format("Mon 2 Jan 2006 15:04 MST")
}

// next is zero if the entry never runs again.
func (e ScheduleEntry) next(after Time) Time {
	_, next := e.around(after, after)
	return next
}

// around returns the last run after one time and up to another, and the first run after that. Each is zero if there is none.
func (e ScheduleEntry) around(after, upTo Time) (last, next Time) {
	line, unparsed := cron.Parse(e.Cron)
	zone, unknown := cron.Zone(e.TimeZone)
	if unparsed != nil || unknown != nil {
		return 0, 0
	}
	for at := line.Next(after.UTC().In(zone)); !at.IsZero(); at = line.Next(at.In(zone)) {
		if TimeOf(at) > upTo {
			return last, TimeOf(at)
		}
		last = TimeOf(at)
	}
	return last, 0
}

// Booking is the next run of an entry.
type Booking struct {
	ScheduleEntry
	At       Time `json:"at,omitzero"`
	BookedAt Time `json:"bookedAt"`
	// Until is set while the entry's capacity is in force.
	Until Time `json:"until,omitzero"`
}

// RunOutcome says what became of a run.
type RunOutcome string

// The outcomes.
const (
	RunDone    RunOutcome = "DONE"  // which for all but a command means begun
	RunEnded   RunOutcome = "ENDED" // a raise of capacity is over
	RunSkipped RunOutcome = "SKIPPED"
)

// GroupScheduleAdvanced books the next run of an entry, and tells of the one that was due, if any.
type GroupScheduleAdvanced struct {
	Group   GroupID       `json:"groupId"`
	Entry   ScheduleEntry `json:"entry"`
	Due     Time          `json:"due,omitzero"`
	Outcome RunOutcome    `json:"outcome,omitempty"`
	// Obstacle says why the run was skipped.
	Obstacle string `json:"obstacle,omitempty"`
	// Missed names the servers that a command did not reach, since their hosts were offline.
	Missed []string `json:"missed,omitempty"`
	Next   Time     `json:"next,omitzero"`
	// Until is when the capacity that this run raises falls back.
	Until Time `json:"until,omitzero"`
}

// Type implements [Fact].
func (*GroupScheduleAdvanced) Type() EventType { return "group.schedule_advanced" }

func (e *GroupScheduleAdvanced) apply(s *State) {
	g := existing(s.groups, e.Group)
	g.Bookings = slices.DeleteFunc(slices.Clone(g.Bookings), func(b Booking) bool { return b.ScheduleEntry == e.Entry })
	g.Bookings = append(g.Bookings, Booking{e.Entry, e.Next, s.time, e.Until})
	note(s, &s.changes.Groups, g)
}

// BookingOf returns the next run of an entry, if it has been booked.
func (g *Group) BookingOf(entry ScheduleEntry) (_ Booking, booked bool) {
	if n := slices.IndexFunc(g.Bookings, func(b Booking) bool { return b.ScheduleEntry == entry }); n >= 0 {
		return g.Bookings[n], true
	}
	return Booking{}, false
}

// dropUnlistedBookings leaves a disabled group none, so that it makes up for no run once it is enabled.
func (g *Group) dropUnlistedBookings() {
	var kept []Booking
	for _, b := range g.Bookings {
		if g.Enabled && slices.Contains(g.Schedule, b.ScheduleEntry) {
			kept = append(kept, b)
		}
	}
	g.Bookings = kept
}

func (c *groupCheck) schedule() {
	if len(c.Schedule) > scheduleLimit {
		c.fail("schedule", "has %d entries, and the limit is %d", len(c.Schedule), scheduleLimit)
		return
	}
	for n, e := range c.Schedule {
		key := fmt.Sprintf("schedule[%d].", n)
		if c.text(key+"cron", e.Cron, 1, cronLimit); !c.failed(key + "cron") {
			_, err := cron.Parse(e.Cron)
			c.include(key+"cron", "", err)
		}
		_, err := cron.Zone(e.TimeZone)
		c.include(key+"time_zone", "", err)
		switch {
		case c.failed(key + "action"):
			continue
		case !slices.Contains(ScheduleActions(), e.Action):
			c.fail(key+"action", "must be one of %q, not %.80q", ScheduleActions(), e.Action)
		case e.Action == ScheduledBackup && c.Type != Persistent:
			c.fail(key+"action", "can be backup only for a persistent server, since no other keeps a world")
		case slices.Index(c.Schedule, e) < n:
			c.fail(key+"cron", "repeats an earlier entry")
		}
		if e.Action == ScheduledCommand {
			c.text(key+"command", e.Command, 1, commandLimit)
		} else if e.Command != "" {
			c.fail(key+"command", "is only for the action command")
		}
		c.raise(key, e)
		if e.Countdown != 0 && (e.Action != ScheduledRestart || c.Type != Persistent) {
			c.fail(key+"countdown", "is only for the restart of a persistent server")
		} else if e.Countdown < 0 || e.Countdown > countdownLimit {
			c.fail(key+"countdown", "must be at most %s, not %s", countdownLimit.Brief(), e.Countdown.Brief())
		}
	}
}
