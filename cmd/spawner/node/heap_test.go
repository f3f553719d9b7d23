package node

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAHeapThatIsLongToCollectGetsMoreRoom(t *testing.T) {
	for megabytes, percent := range map[uint64]int{0: 200, 40: 100, 50: 80, 100: 60, 200: 170, 350: 100, 1 << 20: 60} {
		assert.Equal(t, percent, gcPercent(megabytes<<20), "%d MB", megabytes)
	}
}
