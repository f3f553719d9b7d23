package domain

import (
	"fmt"
	"slices"
)

// scheduleLateness is how late a restart or a command may still run. Players expect neither long after its time.
const scheduleLateness = 30 * Minute

// keepSchedule runs an entry once, however many of its runs have come due while no owner listened.
func (s *step) keepSchedule(g *Group) {
	if !g.Enabled {
		return
	}
	cause := s.cause
	defer s.because(cause)
	for _, entry := range g.Schedule {
		b, booked := g.BookingOf(entry)
		if s.because(cause); booked {
			s.apart() // only its time has come
		}
		switch {
		case entry.Action == ScheduledCapacity:
			s.keepRaise(g, entry)
		case booked && (b.At == 0 || !s.reached(b.At.Add(-b.Countdown))):
		case !booked, s.now >= b.At && entry.next(b.At-1) != b.At: // The clock was set back, or the zone's rules have changed.
			s.emit(&GroupScheduleAdvanced{Group: g.ID, Entry: entry, Next: entry.next(s.now)})
		case entry.Action == ScheduledBackup:
			s.runBackup(g, b)
		case b.At.Add(scheduleLateness) <= s.now:
			obstacle := fmt.Sprintf("it could not be carried out within %s", spoken(scheduleLateness))
			s.skipRun(g, b, obstacle, s.now.Add(-scheduleLateness))
		case entry.Action == ScheduledCommand:
			s.runCommand(g, b)
		case g.Type == Persistent:
			s.runRestart(g, b)
		default:
			s.runRollingRestart(g, b)
		}
	}
}

// run records a run, as the cause of its action.
func (s *step) run(g *Group, b Booking, action func()) {
	s.emit(&GroupScheduleAdvanced{Group: g.ID, Entry: b.ScheduleEntry, Due: b.At, Outcome: RunDone, Next: b.next(s.now)})
	action()
}

// skipRun also passes over the entry's other runs up to a time.
func (s *step) skipRun(g *Group, b Booking, obstacle string, upTo Time) {
	s.emit(&GroupScheduleAdvanced{Group: g.ID, Entry: b.ScheduleEntry, Due: b.At, Outcome: RunSkipped, Obstacle: obstacle, Next: b.next(upTo)})
}

// runBackup waits for as long as it must, since a late backup is better than none.
func (s *step) runBackup(g *Group, b Booking) {
	switch {
	case !g.HasWorld():
		s.skipRun(g, b, "it has no world yet", s.now)
	case g.restartsAround(b.At): // whose players would otherwise be counted down twice
	case s.canBackUp(g):
		s.run(g, b, func() { s.backUp(g, JobScheduled) })
	default:
		s.awaitingRoom[g.ID] = g.ID // its host may be away
	}
}

// restartsAround says that a scheduled restart was counting down at a time, and has yet to stop its server.
func (g *Group) restartsAround(at Time) bool {
	for _, i := range g.pool.members {
		if i.DrainReason == DrainScheduled {
			return true
		}
	}
	return slices.ContainsFunc(g.Bookings, func(b Booking) bool {
		return b.Action == ScheduledRestart && b.At != 0 && b.At.Add(-b.Countdown) < at
	})
}

// runningMembers lists the servers that have booted and take players.
func (g *Group) runningMembers() (running []*Instance) {
	for i := range byID(g.pool.members) {
		if i.State == InstanceStateRunning && !i.booting() {
			running = append(running, i)
		}
	}
	return running
}

// runCommand waits for a host that is offline only if nobody would get the command otherwise.
func (s *step) runCommand(g *Group, b Booking) {
	var reached []*Instance
	var missed []string
	for _, i := range g.runningMembers() {
		if s.hosts[i.Host].Health == HostOffline {
			missed = append(missed, i.Name())
		} else {
			reached = append(reached, i)
		}
	}
	switch {
	case reached == nil && missed == nil:
		s.skipRun(g, b, "no server was running", s.now)
	case reached == nil:
		s.awaitingRoom[g.ID] = g.ID // its host may return
	default:
		s.emit(&GroupScheduleAdvanced{Group: g.ID, Entry: b.ScheduleEntry, Due: b.At, Outcome: RunDone, Missed: missed, Next: b.next(s.now)})
		for _, i := range reached {
			s.typeInto(i, b.Command)
		}
	}
}

// runRestart stops a persistent server at the entry's time. If its countdown could not begin in time, the players still get a short one.
func (s *step) runRestart(g *Group, b Booking) {
	running := g.runningMembers()
	if running == nil {
		if s.reached(b.At) {
			s.skipRun(g, b, "its server was not running", s.now)
		}
		return
	}
	i := running[0]
	w, obstacle := s.watch(i), s.obstacleOn(i.Host, g)
	s.awaitingRoom[g.ID] = g.ID // its host may stop taking work, or take it again in time
	if g.Job() != nil || obstacle != "" {
		if w.restartHeldAt = s.now; s.reached(b.At) && obstacle != "" {
			s.skipRun(g, b, "it would have stayed down, since "+obstacle, s.now)
		}
		return
	}
	warnedFrom := s.sinceListening(max(b.BookedAt, w.restartHeldAt))
	deadline := max(b.At, warnedFrom.Add(min(b.Countdown, DefaultCountdown)))
	if over := s.countDown(i, deadline, "restarts"); s.reached(b.At) && over {
		s.run(g, b, func() {
			s.emit(&InstanceDraining{Instance: i.ID, Reason: DrainScheduled, EvacuateAt: s.now, Deadline: s.now.Add(g.Timeouts.Transfer)})
		})
	}
}

func (s *step) runRollingRestart(g *Group, b Booking) {
	if g.anyRollout(RolloutState.UnderWay) {
		s.skipRun(g, b, "a rollout was under way", s.now)
		return
	}
	s.run(g, b, func() { _, _ = RestartGroup{g.ID}.decide(s) }) // Nothing else keeps an enabled group from it.
}
