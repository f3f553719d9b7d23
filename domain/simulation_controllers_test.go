package domain

import (
	"maps"
	"math/rand/v2"
)

// runClockAhead has an owner log one event by a clock that is ahead, and its successor set the clock back.
// It is ahead by seconds only, since such an event also forgets the receipts that look old by its time.
func (w *world) runClockAhead() {
	if w.owner == nil {
		return
	}
	w.crashOwner()
	right, ahead := w.now, w.now.Add(w.seconds(6, 20))
	w.logAlone(ahead, NoteSecret{Name: "OTHER"})
	w.logAlone(right, SetClockBack{To: right, Since: ahead})
	w.expect(w.replica.Time() == right, "the log's time is still ahead")
	w.takeOver()
}

// jumpClock has an owner's clock leap ahead under its eyes, and its successor's be right.
func (w *world) jumpClock() {
	if w.owner == nil {
		return
	}
	w.crashOwner()
	right, by := w.now, pick(w, w.seconds(6, 60), Hour, 24*Hour)
	left := w.timeLeft(right)
	before := w.history.deadlines // they may move now, and a schedule runs again when its true time comes
	w.history.deadlines = map[trait]Time{}
	w.now = right.Add(by)
	w.logAlone(w.now, SetClockForward{By: by})
	for deadline, now := range w.timeLeft(w.now) {
		had, known := left[deadline]
		w.expect(!known || now == had, "the jump left %v %d ms in place of %d", deadline, now, had)
		delete(left, deadline)
	}
	w.expect(len(left) == 0, "the jump used up %v", left)
	w.now = right
	w.logAlone(right, SetClockBack{To: right, Since: right + 1})
	maps.DeleteFunc(before, func(t trait, deadline Time) bool { return t.name != "run" && deadline <= right })
	w.history.deadlines = before
	w.takeOver()
}

// timeLeft lists the deadlines of play that have yet to come.
func (w *world) timeLeft(now Time) map[trait]Time {
	left := map[trait]Time{}
	for t := range w.replica.Tickets() {
		if t.State != TicketStateLeft { // the step of a jump may find it a match
			left[trait{"queue", string(t.ID)}] = t.ExpiresAt - now
		}
	}
	for session := range w.replica.Sessions() {
		if !session.State.Terminal() {
			left[trait{"lobby", string(session.ID)}] = session.Lobby - now
		}
	}
	for t := range w.replica.Transfers() {
		left[trait{"transfer", string(t.ID)}] = t.ExpiresAt - now
	}
	for i := range w.replica.Instances() {
		if i.State == InstanceStateStarting {
			left[trait{"startup", string(i.ID)}] = i.StartupDeadline - now
		}
	}
	maps.DeleteFunc(left, func(_ trait, span Time) bool { return span <= 0 })
	return left
}

// logAlone commits the one command of an owner that then dies.
func (w *world) logAlone(now Time, command Command[Done]) {
	w.owner = NewDecider(Restore(w.replica.Snapshot().Copy()), w.settings, rand.NewPCG(w.random.Uint64(), 0), now)
	_, effects, err := Decide(w.owner, now, Request{Actor: Spawner}, command)
	w.expect(err == nil, "%T failed: %v", command, err)
	for _, event := range effects.Events {
		w.tail = append(w.tail, store(event))
	}
	w.commit()
	w.owner = nil
}

func (w *world) troubleControllers() {
	trouble := ControllerTrouble{Controller: pick(w, "c1", "c2"), Cause: pick(w, DiskLow, DiskFull), Summary: "It is in trouble."}
	decide(w, Request{Actor: Spawner}, ReportControllers{[]ControllerTrouble{trouble}}, nil)
}

// findStrangers has an owner take over as it would after a restore, when a server may have players of a lost match.
func (w *world) findStrangers(server *simServer) {
	if w.owner == nil {
		return
	}
	w.crashOwner()
	w.logAlone(w.now, Resume{Restored: true})
	w.takeOver()
	if server == nil || len(w.players) == 0 {
		return
	}
	if i := w.owner.Instance(server.instance); i != nil && !i.reserved() && !i.orphan() && w.owner.Group(i.Group).Type == Minigame {
		decide(w, Request{Actor: InstanceActor(i.ID)}, Heartbeat{Instance: i.ID, Players: []PlayerID{pick(w, w.players...).id}}, nil)
	}
}

func (w *world) checkHealth(fact Fact) {
	switch e := fact.(type) {
	case *InstanceReserved:
		i := w.replica.Instance(e.Instance)
		w.expect(i.booting() || len(i.Players) == 0, "%s has strangers on it, and was given a match", i.Name())
	case *ClockSetBack, *ClockSetForward: // each makes every entity anew
		all := w.replica.Snapshot()
		for _, entity := range entitiesOf(Changes{
			Groups: all.Groups, Hosts: all.Hosts, Instances: all.Instances, Sessions: all.Sessions,
			Tickets: all.Tickets, Transfers: all.Transfers, Incidents: all.Incidents,
		}) {
			w.history.projected[entity] = string(toJSON(entity))
		}
	}
}

func (w *world) lacksItsMinimum(g *Group) bool {
	if g == nil || g.Deleted || !g.Enabled || g.Job() != nil && g.Job().holdsWorld() && w.owner.answers(g.Home) {
		return false
	}
	return g.pool.active-g.pool.silent < g.Bounds().MinimumInstances && g.pool.booting.len()+g.canaries() == 0
}

// forgetEndedShortages follows every step, since one may end and the next begin between two checks.
func (w *world) forgetEndedShortages() {
	maps.DeleteFunc(w.history.lackingSince, func(id GroupID, _ Time) bool { return !w.lacksItsMinimum(w.owner.Group(id)) })
}

// checkNoShortageIsSilent holds that a group which has lacked its minimum for a minute, with no server booting, has a
// critical incident. Only time in which an owner listened counts, and none in which a job worked on the stopped world.
func (w *world) checkNoShortageIsSilent() {
	for g := range byID(w.owner.groups) {
		since, lacked := w.history.lackingSince[g.ID]
		switch {
		case !w.lacksItsMinimum(g):
		case !lacked:
			w.history.lackingSince[g.ID] = w.now
		case w.owner.sinceListening(since).Add(Minute) <= w.now:
			alarmed := false
			for incident := range w.owner.Incidents() {
				alarmed = alarmed || incident.Group == g.ID && incident.State == IncidentStateActive && incident.Severity == Critical
			}
			w.expect(alarmed, "group %s has lacked its minimum since %s, and no critical incident says so", g.ID, since)
		}
	}
}
