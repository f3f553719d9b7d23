package domain

import (
	"bytes"
	"slices"

	"spawner/domain/teams"
)

// step is one command with all its reactions.
type step struct {
	*Decider
	Effects
	now         Time
	request     Request
	fingerprint Fingerprint

	cause Position // of the events emitted next
	// strand is the one that those events belong to, and strands how many the step has begun.
	strand, strands int
	wake            Time // the earliest deadline that the entity being settled waits for

	settling bool // the command is done, and its reactions have begun

	seated, compared, started int // work done so far, which is bounded

	arrivingAt *Instance // where this step has sent a match's players
	placed     *Instance // the latest that it has given a host
}

// scratch is memory that steps share, so that each allocates little.
type scratch struct {
	step     step
	events   []Event
	concerns []Ref // the unused rest of a block, from which events are given their lists
	encoded  bytes.Buffer

	neighbours neighbourhood
}

const concernsPerBlock = 256

func (d *Decider) beginStep(now Time, request Request) *step {
	s := &d.scratch.step
	*s = step{Decider: d, now: max(now, d.time, d.listeningSince), request: request}
	s.Events = d.scratch.events
	return s
}

// finish returns effects that later steps do not touch.
func (s *step) finish() Effects {
	events := s.Events
	if s.Events, s.scratch.events = nil, events[:0]; len(events) > 0 {
		events[len(events)-1].EndsStep = true
		s.endStep()
		s.Events = slices.Clone(events)
		clear(events)
	}
	return s.Effects
}

func (s *scratch) listConcerns(changes *Changes) []Ref {
	if cap(s.concerns) < concernsPerBlock/16 {
		s.concerns = make([]Ref, 0, concernsPerBlock)
	}
	refs := changes.appendConcerns(s.concerns)
	s.concerns = refs[len(refs):]
	return slices.Clip(refs)
}

// emit applies a fact at once, so that the rule that called it sees its effect,
// and puts what it changed on the agenda.
func (s *step) emit(fact Fact) {
	s.Events = append(s.Events, Event{
		Position:    s.position + 1,
		Time:        s.now,
		Actor:       s.request.Actor,
		Request:     s.request.ID,
		Fingerprint: s.fingerprint,
		Cause:       s.cause,
		Fact:        fact,
	})
	s.fingerprint = 0
	event := &s.Events[len(s.Events)-1]
	changes, err := s.Apply(event)
	if err != nil {
		panic(err) // a rule is wrong; the owner drops this state
	}
	s.measure(fact, changes)
	event.Concerns = s.scratch.listConcerns(changes)
	cause := event.Position
	if _, proven := fact.(*GroupContentProven); proven || len(changes.Incidents) > 0 { // these only take note, and explain nothing
		cause = event.Cause
	}
	if s.cause == 0 && !s.settling {
		s.cause = cause
	}
	for _, ref := range event.Concerns {
		if ref.Kind != KindPlayer {
			s.schedule(task{ref: ref, cause: cause})
		}
	}
	// The rules of an instance read its session, and the other way round, so a change to one settles both.
	for _, i := range changes.Instances {
		if i.Session != "" {
			s.schedule(task{ref: refTo(KindSession, i.Session), cause: cause})
		}
	}
	for _, session := range changes.Sessions {
		if session.Instance != "" {
			s.schedule(task{ref: refTo(KindInstance, session.Instance), cause: cause})
		}
	}
}

// because names the cause of the events that are emitted next. With zero they have none, except that a
// command's next event is the cause of the rest.
func (s *step) because(cause Position) { s.cause = cause }

// apart is for a rule that turns to something which does not follow from what it has emitted so far.
func (s *step) apart() {
	s.strands++
	s.cause, s.strand = 0, s.strands
}

// touch puts an entity on the agenda although no event changed it.
func (s *step) touch(ref Ref) {
	if ref.ID != "" {
		s.schedule(task{ref: ref, cause: s.cause})
	}
}

func (s *step) schedule(t task) {
	if t.strand = s.strand; t.ref.Kind != KindGroup {
		s.agenda.entities.push(t)
	} else if g := s.groups[GroupID(t.ref.ID)]; g != nil {
		if _, waits := s.awaitingRoom[g.ID]; waits {
			t.servers = g.pool.active
		}
		if t.priority = g.Priority; s.agenda.groups.push(t) && s.strands > 0 {
			s.agenda.groups.disown(t)
		}
	}
}

// settle runs the rules of each entity on the agenda until none has more to
// say. A rule that emits puts its entity back, so one action a call is enough.
func (s *step) settle() {
	s.request.Actor, s.fingerprint, s.settling = Spawner, 0, true
	for {
		next, ok := s.agenda.take()
		if !ok {
			return
		}
		if s.cause, s.strand, s.wake = next.cause, next.strand, 0; s.timers.overdue(next.ref, s.now) {
			s.apart() // the event only happens to come before the tick
		}
		switch id := next.ref.ID; next.ref.Kind {
		case KindGroup:
			ifPresent(s.groups[GroupID(id)], s.settleGroup)
		case KindHost:
			ifPresent(s.hosts[HostID(id)], s.settleHost)
		case KindInstance:
			ifPresent(s.instances[InstanceID(id)], s.settleInstance)
		case kindRoster:
			ifPresent(s.instances[InstanceID(id)], s.settleRoster)
		case KindSession:
			ifPresent(s.sessions[SessionID(id)], s.settleSession)
		case KindTicket:
			ifPresent(s.tickets[TicketID(id)], s.settleTicket)
		case KindTransfer:
			ifPresent(s.transfers[TransferID(id)], s.settleTransfer)
		case kindParty:
			ifPresent(s.parties[PartyID(id)], s.settleParty)
		case kindTask:
			s.settleTask(id)
		case KindIncident, KindPlayer: // an incident is settled with its subject
		}
		if s.wake > s.now { // what a deadline brings about follows from no event, unlike work that was only put off
			next.cause = 0
		}
		s.timers.set(next, s.wake)
	}
}

func ifPresent[T any](entity *T, settle func(*T)) {
	if entity != nil {
		settle(entity)
	}
}

// due reports whether a deadline has come. If not, it books a wake-up for the entity being settled, so a rule states
// each deadline only once. A deadline that passed before this owner took over is put off by one [ReportRound], since
// the report that would have met it may have gone unheard.
func (s *step) due(deadline Time) bool {
	return deadline != 0 && s.reached(s.actsAt(deadline))
}

func (s *step) actsAt(deadline Time) Time {
	if deadline < s.listeningSince {
		return s.listeningSince.Add(ReportRound)
	}
	return deadline
}

// reached is [step.due] without the delay after a takeover. Use it where acting at once cannot wrongly fail or expire anything.
func (s *step) reached(at Time) bool {
	if at > s.now {
		s.wakeAt(at)
	}
	return at <= s.now
}

// every returns true at most once an interval, records that time in last, and books a wake-up for the next.
func (s *step) every(interval Duration, last *Time) bool {
	passed := last.Add(interval) <= s.now
	if passed {
		*last = s.now
	}
	s.wakeAt(last.Add(interval))
	return passed
}

// wakeAt books a wake-up for the entity being settled, unless it has an earlier one.
func (s *step) wakeAt(at Time) {
	if s.wake == 0 || at < s.wake {
		s.wake = at
	}
}

func newID[ID ~string](s *step) ID {
	var id [generatedIDLength]byte
	for half := range slices.Chunk(id[:], generatedIDLength/2) {
		const base = uint64(len(generatedIDAlphabet))
		digits := s.random.Uint64N(base * base * base * base * base * base * base * base)
		for n := range half {
			half[n], digits = generatedIDAlphabet[digits%base], digits/base
		}
	}
	return ID(id[:])
}

func (d *Decider) matcher(rules teams.Rules) *teams.Matcher {
	m := d.matchers[rules]
	if m == nil {
		m = teams.NewMatcher(rules)
		d.matchers[rules] = m
	}
	return m
}
