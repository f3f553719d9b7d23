package units_test

import (
	"testing"

	"spawner/internal/units"

	"github.com/stretchr/testify/require"
)

func FuzzADurationIsNeverNegative(f *testing.F) {
	for _, text := range []string{"90d", "1d12h", "1m30s", "1d-1h", "16383d2562047h"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if duration, err := units.ParseDuration(text); err == nil {
			require.GreaterOrEqual(t, int64(duration), int64(0))
		}
	})
}
