package domain

import "slices"

func scheduleLandmarks() []landmark {
	return slices.Concat(
		landmarksOf("scheduled", ScheduleActions()...),
		landmarksOf("run", RunDone, RunSkipped, RunEnded),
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
		if !w.healed && w.chance(40) && (action != ScheduledBackup || groupType == Persistent) && action != ScheduledCapacity {
			schedule = append(schedule, entry)
		}
	}
	return schedule
}

// drawRaise is for a minigame, whose maximum is five at most.
func (w *world) drawRaise() []ScheduleEntry {
	if w.healed || w.chance(70) {
		return nil
	}
	raised := Capacity{MaximumInstances: 6, MinimumWarm: 2}
	return []ScheduleEntry{{Cron: "*/2 0 * * *", TimeZone: "UTC", Action: ScheduledCapacity, Capacity: raised, Duration: Minute}}
}

// checkSchedule sees that no run is early or repeated, and that none but a backup is long overdue.
func (w *world) checkSchedule(event storedEvent, fact Fact) {
	e, advanced := fact.(*GroupScheduleAdvanced)
	if !advanced || e.Outcome == "" {
		return
	}
	w.reached.note("run", string(e.Outcome))
	now := event.header.Time
	if e.Entry.Action == ScheduledCapacity && e.Outcome == RunDone { // which holds again for a group that is enabled during it
		w.reached.note("scheduled", string(e.Entry.Action))
		w.expect(e.Due <= now && now < e.Until && e.Until == e.Due.Add(e.Entry.Duration), "%s holds from %s to %s", e.Entry, now, e.Until)
		return
	}
	w.expect(e.Due <= now && e.Due < e.Next, "a run that was due at %s was handled at %s, and the next is at %s", e.Due, now, e.Next)
	if e.Outcome == RunDone {
		w.reached.note("scheduled", string(e.Entry.Action))
		w.expect(e.Entry.Action == ScheduledBackup || now < e.Due.Add(scheduleLateness), "%s ran long after its time", e.Entry)
		last := trait{"run", string(e.Group) + e.Entry.String()}
		w.expect(e.Due > w.history.deadlines[last], "%s ran twice for %s", e.Entry, e.Due)
		w.history.deadlines[last] = e.Due
	}
}
