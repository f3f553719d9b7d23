package domain

import (
	"strings"
	"time"
)

// Time is an instant in Unix milliseconds, and zero means unset. Unlike
// [time.Time] it survives JSON and PostgreSQL exactly, so a replay gives the same state.
type Time int64

const timeLayout = "2006-01-02T15:04:05.000Z"

// TimeOf cuts t to milliseconds.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// UTC converts to the standard library's type.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add returns the instant d later.
func (t Time) Add(d Duration) Time { return t + Time(time.Duration(d).Milliseconds()) }

// Until returns the whole seconds that are left before a deadline, or none once it has passed.
func (t Time) Until(deadline Time) Duration { return Duration(max(deadline-t+500, 0)/1000) * Second }

func (t Time) String() string { return t.UTC().Format(timeLayout) }

// MarshalText writes ISO 8601 in UTC with milliseconds.
func (t Time) MarshalText() ([]byte, error) {
	utc := t.UTC()
	text := utc.AppendFormat(make([]byte, 0, len(timeLayout)), time.RFC3339) // several times quicker than any other layout
	milli := utc.Nanosecond() / 1e6
	return append(text[:len(text)-1], '.', byte('0'+milli/100), byte('0'+milli/10%10), byte('0'+milli%10), 'Z'), nil
}

// UnmarshalText reads RFC 3339.
func (t *Time) UnmarshalText(text []byte) error {
	var parsed time.Time
	err := parsed.UnmarshalText(text)
	*t = TimeOf(parsed)
	return err
}

// Duration is a [time.Duration] that reads as "1m30s" in JSON.
type Duration time.Duration

// Units for durations.
const (
	Millisecond = Duration(time.Millisecond)
	Second      = Duration(time.Second)
	Minute      = Duration(time.Minute)
	Hour        = Duration(time.Hour)
)

func (d Duration) String() string { return time.Duration(d).String() }

var zeroUnits = strings.NewReplacer("h0m0s", "h", "m0s", "m")

// Brief writes 3m0s as 3m, as people do.
func (d Duration) Brief() string {
	return zeroUnits.Replace(d.String())
}

// MarshalText writes the form of [time.Duration.String].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads the form of [time.ParseDuration].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}
