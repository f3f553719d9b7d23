package audit

import (
	"fmt"
	"strings"

	"spawner/domain"
)

func (n *narrator) ofSchedules(e decodedEvent) string {
	f, concerned := e.fact.(*domain.GroupScheduleAdvanced)
	if !concerned {
		return ""
	}
	run := fmt.Sprintf("%s of %s", subjectOf(f.Entry, n.trusted), f.Group)
	if f.Entry.Action == domain.ScheduledCapacity {
		run = fmt.Sprintf("%s in %s", subjectOf(f.Entry, n.trusted), f.Group)
	}
	switch f.Outcome {
	case domain.RunEnded:
		return run + " ended"
	case domain.RunDone:
		if f.Until != 0 {
			return run + " began, to last until " + f.Entry.Local(f.Until)
		}
		return fmt.Sprintf("%s ran for %s", run, f.Entry.Local(f.Due)) +
			when(f.Missed != nil, ", but not on offline hosts, which had "+strings.Join(f.Missed, ", "))
	case domain.RunSkipped:
		return fmt.Sprintf("%s was skipped for %s, since %s", run, f.Entry.Local(f.Due), f.Obstacle)
	default:
		return run + " was planned for " + f.Entry.Local(f.Next)
	}
}

func (o *currentStatus) ofSchedule(g *domain.Group) {
	for _, entry := range g.Schedule {
		subject := subjectOf(entry, o.trusted)
		switch b, _ := g.BookingOf(entry); {
		case b.Until != 0:
			o.say("%s is in force until %s, for another %s", subject, entry.Local(b.Until), span(o.now, b.Until))
		case b.At > o.now:
			o.say("the next run of %s is on %s, in %s", subject, entry.Local(b.At), span(o.now, b.At))
		case b.At != 0:
			o.say("%s was due on %s, and waits for a countdown, another job or its host", subject, entry.Local(b.At))
		}
	}
}

func subjectOf(entry domain.ScheduleEntry, trusted bool) string {
	if !trusted {
		entry = entry.Concealed()
	}
	return entry.Subject()
}
