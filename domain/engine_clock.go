package domain

import "reflect"

// ClockSlack is how far an owner's clock may be behind the log. Time then stands still until the clock has caught up.
const ClockSlack = 5 * Second

// SetClockBack lets an owner go on whose clock is further behind the log than [ClockSlack]. Otherwise no deadline
// would come until the clock had caught up. It comes before [Resume].
type SetClockBack struct {
	// To is the time by the owner's clock.
	To Time
	// Since is the time of the first event that lies after it. If that is a [ClockSetForward], which has moved earlier
	// times too, it is the first moment after To.
	Since Time
}

func (c SetClockBack) decide(s *step) (Done, error) {
	from := s.time
	s.now, s.listeningSince = c.To, c.To
	s.emit(&ClockSetBack{From: from, Since: c.Since})
	return Done{}, nil
}

// ClockSetBack is the one event whose time lies before that of the last. What the clock wrote while it was ahead moves
// back with it, so that each deadline keeps the time that it had left.
type ClockSetBack struct {
	// From is the time of the event before.
	From Time `json:"from"`
	// Since is the earliest time that the clock gave while it was ahead. What lies before it stays.
	Since Time `json:"since"`
}

// Type implements [Fact].
func (*ClockSetBack) Type() EventType { return "clock.set_back" }

func (e *ClockSetBack) apply(s *State) {
	now := s.time
	move := func(t Time) Time {
		if t < e.Since {
			return t
		}
		return max(now, t-(e.From-now))
	}
	s.moveAll(func(v reflect.Value) bool { return moveTimes(v, move) })
}

// SetClockForward tells that the time of day has run ahead of the time that has passed. It comes before [Resume].
type SetClockForward struct{ By Duration }

func (c SetClockForward) decide(s *step) (Done, error) {
	s.emit(&ClockSetForward{From: s.now.Add(-c.By)})
	return Done{}, nil
}

// ClockSetForward moves the deadlines along with a clock that has jumped, so that each keeps the time that it had left.
type ClockSetForward struct {
	// From is what the clock would have shown without the jump.
	From Time `json:"from"`
}

// Type implements [Fact].
func (*ClockSetForward) Type() EventType { return "clock.set_forward" }

// apply leaves the record of the past alone, but not the start of a wait that goes on, since rules count from it.
func (e *ClockSetForward) apply(s *State) {
	by := s.time - e.From
	since := func(earliest Time) func(Time) Time {
		return func(t Time) Time {
			if t < earliest {
				return t
			}
			return t + by
		}
	}
	deadlines, all := since(e.From+1), since(1)
	s.moveAll(func(v reflect.Value) bool {
		underWay := false
		switch part := v.Interface().(type) {
		case *Ticket:
			underWay = part.ClosedAt == 0
		case *Session:
			underWay = !part.State.Terminal()
		case *Instance:
			underWay = part.Soaking && part.State.Active()
		case []Receipt:
			underWay = true
		case *Group: // its schedule goes by the time of day
			defer func(bookings []Booking) { part.Bookings = bookings }(part.Bookings)
			part.Bookings = nil
		}
		if underWay {
			return moveTimes(v, all)
		}
		return moveTimes(v, deadlines)
	})
}

// moveAll hands each entity, the receipts and then the rest to move, which says whether it changed them.
// It builds the state anew, since many of its indexes are ordered by time.
func (s *State) moveAll(move func(reflect.Value) bool) {
	moved := s.Snapshot().Copy()
	changes := Changes{
		Groups: moveEach(s, moved.Groups, move), Hosts: moveEach(s, moved.Hosts, move), Instances: moveEach(s, moved.Instances, move),
		Sessions: moveEach(s, moved.Sessions, move), Tickets: moveEach(s, moved.Tickets, move),
		Transfers: moveEach(s, moved.Transfers, move), Incidents: moveEach(s, moved.Incidents, move),
	}
	move(reflect.ValueOf(moved.Receipts))
	rest := moved
	rest.Groups, rest.Hosts, rest.Instances, rest.Sessions, rest.Tickets, rest.Transfers, rest.Incidents = nil, nil, nil, nil, nil, nil, nil
	rest.Receipts = nil
	move(reflect.ValueOf(&rest))
	decides := s.decides
	if *s = *Restore(moved); decides {
		s.beginDeciding()
	}
	s.changes = changes
}

// moveEach returns the entities that changed.
func moveEach[E interface{ track(Position) bool }](s *State, entities []E, move func(reflect.Value) bool) (changed []E) {
	for _, entity := range entities {
		if move(reflect.ValueOf(entity)) {
			note(s, &changed, entity)
		}
	}
	return changed
}

// moveTimes goes by reflection, so that no new deadline can be forgotten.
func moveTimes(v reflect.Value, move func(Time) Time) (changed bool) {
	switch v.Kind() {
	case reflect.Int64:
		if t, isTime := reflect.TypeAssert[Time](v); isTime && move(t) != t {
			v.SetInt(int64(move(t)))
			return true
		}
	case reflect.Pointer:
		return moveTimes(v.Elem(), move)
	case reflect.Struct:
		for field, value := range v.Fields() {
			changed = field.IsExported() && moveTimes(value, move) || changed
		}
	case reflect.Slice:
		for n := range v.Len() {
			changed = moveTimes(v.Index(n), move) || changed
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			edited := reflect.New(value.Type()).Elem()
			if edited.Set(value); moveTimes(edited, move) {
				v.SetMapIndex(key, edited)
				changed = true
			}
		}
	default:
	}
	return changed
}
