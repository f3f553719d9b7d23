package node

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheHeapGetsItsHeadroomWithinBounds(t *testing.T) {
	for megabytes, percent := range map[uint64]int{0: 200, 20: 200, 30: 100, 40: 50, 50: 30, 100: 35, 220: 55, 1 << 20: 60} {
		assert.Equal(t, percent, gcPercent(megabytes<<20), "%d MB", megabytes)
	}
}
