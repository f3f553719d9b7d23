package domain

import "slices"

func scheduleLandmarks() []landmark {
	return slices.Concat(
		landmarksOf("scheduled", ScheduleActions()...),
		landmarksOf("run", RunDone, RunSkipped),
		landmarksOf("drain", DrainScheduled),
	)
}

func (w *world) drawSchedule(groupType GroupType) (schedule []ScheduleEntry) {
	for _, action := range ScheduleActions() {
		entry := ScheduleEntry{Cron: pick(w, "* * * * *", "*/2 * * * *"), TimeZone: pick(w, "UTC", "Asia/Kathmandu"), Action: action}
		if action == ScheduledCommand {
			entry.Command = "say hello"
		} else if action == ScheduledRestart && groupType == Persistent {
			entry.Countdown = pick(w, 0, 10*Second, 2*Minute)
		}
		if !w.healed && w.chance(40) && (action != ScheduledBackup || groupType == Persistent) {
			schedule = append(schedule, entry)
		}
	}
	return schedule
}

// checkSchedule sees that no run is early or repeated, and that none but a backup is long overdue.
func (w *world) checkSchedule(event storedEvent, fact Fact) {
	e, advanced := fact.(*GroupScheduleAdvanced)
	if !advanced || e.Outcome == "" {
		return
	}
	w.reached.note("run", string(e.Outcome))
	now := event.header.Time
	w.expect(e.Due <= now && e.Due < e.Next, "a run that was due at %s was handled at %s, and the next is at %s", e.Due, now, e.Next)
	if e.Outcome == RunDone {
		w.reached.note("scheduled", string(e.Entry.Action))
		w.expect(e.Entry.Action == ScheduledBackup || now < e.Due.Add(scheduleLateness), "%s ran long after its time", e.Entry)
		last := trait{"run", string(e.Group) + e.Entry.String()}
		w.expect(e.Due > w.history.deadlines[last], "%s ran twice for %s", e.Entry, e.Due)
		w.history.deadlines[last] = e.Due
	}
}
