package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"spawner/domain"
	"spawner/internal/units"
)

func now() domain.Time { return domain.TimeOf(time.Now()) }

func ago(t domain.Time) time.Duration { return time.Duration(t.Until(now())) }

func localTime(t domain.Time) time.Time { return t.UTC().Local() }

func ageFlag(value *time.Duration) parsed[time.Duration] {
	return parsed[time.Duration]{value, "duration", units.ParseDuration}
}

func durationFlag(flags *pflag.FlagSet, value *time.Duration, name string, usual time.Duration, usage string) {
	*value = usual
	flags.Var(ageFlag(value), name, usage)
}

const instantForms = `21:04, "2027-01-31 21:04", 2027-01-31T20:04:00Z, or 10m for so long ago`

// parseInstant reads a time as an operator would type it, in the zone of the present. A time of day is its latest occurrence.
func parseInstant(text string, present time.Time) (time.Time, error) {
	if age, err := units.ParseDuration(strings.TrimSuffix(text, " ago")); err == nil {
		return present.Add(-age), nil
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			on := func(daysBack int) time.Time {
				return time.Date(present.Year(), present.Month(), present.Day()-daysBack,
					clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), present.Location())
			}
			if on(0).After(present) {
				return on(1), nil
			}
			return on(0), nil
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if instant, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), present.Location()); err == nil {
			return instant, nil
		}
	}
	return time.Time{}, errors.New("must be a time such as " + instantForms)
}

// instant is a flag's time.
type instant domain.Time

func (i *instant) Set(text string) error {
	parsed, err := parseInstant(text, time.Now())
	*i = instant(domain.TimeOf(parsed))
	return err
}

func (i *instant) String() string {
	if *i == 0 {
		return ""
	}
	return domain.Time(*i).String()
}

func (*instant) Type() string { return "time" }

// timeline writes times of day, and the date whenever that changes.
type timeline struct{ date string }

const clockLayout = "15:04:05.000"

func (t *timeline) stamp(w io.Writer, at domain.Time) string {
	local := localTime(at)
	if date := local.Format("Monday 2 January 2006, MST"); date != t.date {
		t.date = date
		fmt.Fprintln(w, date)
	}
	return local.Format(clockLayout)
}
