package cron

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunsAcrossClockChanges(t *testing.T) {
	const layout = "2006-01-02T15:04-0700"
	// Each lists a time, and the runs that follow it.
	for _, c := range []struct{ line, zone, times string }{
		{"0 4 * * *", "Europe/Berlin", "2027-03-27T04:00+0100 2027-03-28T04:00+0200 2027-03-29T04:00+0200"},
		{"30 2 * * *", "Europe/Berlin", "2027-03-27T02:30+0100 2027-03-28T03:00+0200 2027-03-29T02:30+0200"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-30T02:30+0200 2027-10-31T02:30+0200 2027-11-01T02:30+0100"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-31T02:10+0100 2027-11-01T02:30+0100"},
		{"30 * * * *", "Europe/Berlin", "2027-10-31T01:30+0200 2027-10-31T02:30+0200 2027-10-31T02:30+0100 2027-10-31T03:30+0100"},
		{"30 * * * *", "Europe/Berlin", "2027-03-28T01:30+0100 2027-03-28T03:30+0200"},
		{"@daily", "America/Santiago", "2027-09-04T00:00-0400 2027-09-05T01:00-0300 2027-09-06T00:00-0300"},
		{"15 2 * * *", "Australia/Lord_Howe", "2027-10-02T02:15+1030 2027-10-03T02:30+1100 2027-10-04T02:15+1100"},
		{"0 12 * * 7", "America/New_York", "2040-12-30T12:00-0500 2041-01-06T12:00-0500"},
		{"0 0 29 feb *", "Asia/Kolkata", "2027-01-01T00:00+0530 2028-02-29T00:00+0530 2032-02-29T00:00+0530"},
	} {
		line, err := Parse(c.line)
		require.NoError(t, err)
		zone, err := Zone(c.zone)
		require.NoError(t, err)
		times := strings.Fields(c.times)
		at, err := time.Parse(layout, times[0])
		require.NoError(t, err)
		for _, want := range times[1:] {
			at = line.Next(at.In(zone))
			assert.Equal(t, want, at.Format(layout), "%s in %s", c.line, c.zone)
		}
	}
}

func FuzzALineThatParsesComesDue(f *testing.F) {
	for _, seed := range []string{
		"* * * * *", "*/0 * * * *", "5-1 * * * *", "0 0 L * *", "0 0 31W * 5#5", "0 0 30 2 *", "60 * * * *", ", * * * *",
	} {
		f.Add(seed)
	}
	zone, err := Zone("Europe/Berlin")
	require.NoError(f, err)
	now := time.Date(2027, 3, 28, 1, 59, 59, 0, zone)
	f.Fuzz(func(t *testing.T, text string) {
		if line, err := Parse(text); err == nil {
			assert.True(t, line.Next(now).After(now), text)
		}
	})
}
