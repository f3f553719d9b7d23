package eventstore

import (
	"errors"
	"fmt"

	"spawner/domain"
)

// ErrUnreadable marks a record that is out of place, altered, or not for this
// build to read. Trying again does not help.
var ErrUnreadable = errors.New("the log is unreadable")

// DamageError is an [ErrUnreadable] at one position.
type DamageError struct {
	Position domain.Position
	Kind     DamageKind
	Detail   string
}

// DamageKind says what is wrong with an event.
type DamageKind string

// The kinds of damage.
const (
	Missing       DamageKind = "MISSING"
	Altered       DamageKind = "ALTERED"
	Contradictory DamageKind = "CONTRADICTORY" // it is sealed, but does not fit the state before it
	TooNew        DamageKind = "TOO_NEW"
)

func damage(at domain.Position, kind DamageKind, format string, args ...any) error {
	return &DamageError{at, kind, fmt.Sprintf(format, args...)}
}

func (d *DamageError) Error() string { return ErrUnreadable.Error() + ": " + d.Detail }
func (*DamageError) Unwrap() error   { return ErrUnreadable }

// Chain checks records one after another, and gathers them into whole steps.
type Chain struct {
	// Last is the last record accepted, which may lie within a step.
	Last Mark
	step []domain.Event
}

// Add accepts the record after [Chain.Last], or changes nothing. If the record
// ends a step it returns that step's events, which are valid until the next call.
// They lack their concerns, which no fold needs.
func (c *Chain) Add(record *Record) ([]domain.Event, error) { return c.add(record, nil) }

// add takes the record's fact, if that was decoded ahead.
func (c *Chain) add(r *Record, fact domain.Fact) (_ []domain.Event, err error) {
	if err := r.checkAfter(c.Last); err != nil {
		return nil, err
	}
	if fact == nil {
		if fact, err = r.Fact(); err != nil {
			return nil, err
		}
	}
	c.Last, c.step = r.Mark(), append(c.step, domain.Event{
		Position: r.Position, Time: r.Time, Actor: r.Actor, Request: r.Request,
		Fingerprint: r.Fingerprint, Cause: r.Cause, EndsStep: r.EndsStep, Fact: fact,
	})
	if !r.EndsStep {
		return nil, nil
	}
	step := c.step
	c.step = c.step[:0]
	return step, nil
}

func (r *Record) checkAfter(last Mark) error {
	if next := last.Position + 1; r.Position != next {
		return damage(next, Missing, "expected position %d, found %d", next, r.Position)
	}
	if !r.Follows(last) {
		return damage(r.Position, Altered, "the hash of event %d does not follow from its content and the event before", r.Position)
	}
	return nil
}

// Follows reports whether the record was sealed right after the mark, wherever it stands now.
func (r *Record) Follows(mark Mark) bool {
	moved := *r
	moved.Position = mark.Position + 1
	return moved.hashAfter(mark.Hash) == r.Hash
}
