package node

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheHeapGetsItsHeadroomWithinBounds(t *testing.T) {
	for megabytes, percent := range map[uint64]int{0: 200, 20: 200, 30: 100, 40: 50, 50: 30, 100: 40, 220: 65, 1 << 20: 70} {
		assert.Equal(t, percent, gcPercent(megabytes<<20), "%d MB", megabytes)
	}
}
