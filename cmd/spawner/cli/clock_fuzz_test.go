package cli

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAnAgeIsNeverNegative(f *testing.F) {
	for _, text := range []string{"90d", "1d12h", "1m30s", "1d-1h", "16383d2562047h"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if age, err := parseAge(text); err == nil {
			require.GreaterOrEqual(t, int64(age), int64(0))
		}
	})
}
