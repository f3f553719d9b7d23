package node

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAHeapOfMiddlingSizeIsCollectedSooner(t *testing.T) {
	for megabytes, percent := range map[uint64]int{0: 300, 20: 200, 40: 100, 50: 80, 100: 60, 200: 110, 1 << 20: 110} {
		assert.Equal(t, percent, gcPercent(megabytes<<20), "%d MB", megabytes)
	}
}
