package node

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheHeapGetsItsHeadroomWithinBounds(t *testing.T) {
	for megabytes, percent := range map[uint64]int{0: 200, 20: 160, 32: 100, 40: 80, 100: 50, 1 << 20: 50} {
		assert.Equal(t, percent, gcPercent(megabytes<<20), "%d MB", megabytes)
	}
}
