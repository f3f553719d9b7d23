package units_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/units"
)

func TestADurationLoadsAsPeopleTypeIt(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "30S": 30 * time.Second, "30sec": 30 * time.Second, "5min": 5 * time.Minute, "5 Minutes": 5 * time.Minute,
		"1.5m": 90 * time.Second, "1m 30s": 90 * time.Second, "1d12h": 36 * time.Hour, "2w": 336 * time.Hour, "250ms": 250 * time.Millisecond,
		"0.1s": 100 * time.Millisecond, "0": 0,
	} {
		got, err := units.ParseDuration(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
}

func TestADurationWithNoOneMeaningIsRefused(t *testing.T) {
	for _, text := range []string{"", "30", "-1s", "1m30", "1,5m", "1 month", "20t", "s", "1h and 5m", "1:30"} {
		_, err := units.ParseDuration(text)
		assert.ErrorContains(t, err, "must be a length of time", text)
	}
	_, err := units.ParseDuration("99999999999d")
	assert.ErrorContains(t, err, "is too long")
}
