// Package cron says when a cron line comes due in a time zone.
//
// When the clocks change, a line that names its hours runs once for each: an hour that is skipped
// runs at the change, and one that is repeated runs the first time. Any other line goes on by the new time.
package cron

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A machine may have no zones of its own.

	"github.com/hashicorp/cronexpr"
)

// Line is a parsed cron line. It is not safe for concurrent use.
type Line struct {
	expression *cronexpr.Expression
	namesHours bool
}

var shorthands = map[string]string{"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}

// Parse reads five fields, or a shorthand. Its error follows the name of a key.
func Parse(text string) (Line, error) {
	if long, short := shorthands[text]; short {
		text = long
	}
	fields := strings.Fields(text)
	if len(fields) != 5 {
		return Line{}, fmt.Errorf(`must be a minute, hour, day of the month, month and weekday, such as "30 4 * * *", not %.80q`, text)
	}
	expression, err := cronexpr.Parse(text)
	if err != nil {
		return Line{}, fmt.Errorf("is no cron line: %w", err)
	}
	if expression.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return Line{}, errors.New("names a day that never comes")
	}
	return Line{expression, fields[1] != "*"}, nil
}

// Zone finds a time zone by its name. Its error follows the name of a key.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" { // which would differ between controllers
		return nil, fmt.Errorf("must be a time zone such as Europe/Berlin or UTC, not %.80q", name)
	}
	return zone, nil
}

// Next returns the first run after a time, by the clocks of its zone, or the zero time if there is none.
// It asks the expression only about readings of those clocks, for one stretch between two changes at a time.
func (l Line) Next(after time.Time) time.Time {
	for from := after.Add(time.Nanosecond); ; {
		start, end := from.ZoneBounds()
		if !end.IsZero() && !end.After(from) { // as on the last day of a leap year
			end = from.Add(time.Hour)
		}
		earliest := reading(from)
		if shown := reading(start.Add(-time.Nanosecond)); l.namesHours && !start.IsZero() && shown.After(earliest) {
			earliest = shown
		}
		next := l.expression.Next(earliest.Add(-time.Nanosecond))
		switch at := from.Add(next.Sub(reading(from))); {
		case next.IsZero():
			return next
		case end.IsZero() || at.Before(end):
			return at
		case l.namesHours && next.Before(reading(end)):
			return end
		}
		from = end
	}
}

// reading is what the clocks of its zone show at a time, as a time in UTC.
func reading(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
