package cli

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATimeIsReadAsAnOperatorMeansItJustAfterMidnight(t *testing.T) {
	present := time.Date(2027, 3, 1, 0, 10, 0, 0, time.FixedZone("CET", 3600))
	for text, expected := range map[string]string{
		"21:04":                "2027-02-28T20:04:00Z",
		"00:05:30.250":         "2027-02-28T23:05:30.25Z",
		"10m":                  "2027-02-28T23:00:00Z",
		"1d2h ago":             "2027-02-27T21:10:00Z",
		"2027-01-31":           "2027-01-30T23:00:00Z",
		"2027-01-31 21:04":     "2027-01-31T20:04:00Z",
		"2027-01-31T21:04:00Z": "2027-01-31T21:04:00Z",
	} {
		instant, err := parseInstant(text, present)
		require.NoError(t, err, text)
		assert.Equal(t, expected, instant.UTC().Format(time.RFC3339Nano), text)
	}
	for _, text := range []string{"", "25:00", "-5m", "d", "1d5", "999999d", "9999999d", "yesterday"} {
		_, err := parseInstant(text, present)
		assert.ErrorContains(t, err, "must be a time such as", text)
	}
}
