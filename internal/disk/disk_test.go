package disk

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
)

func TestRoomIsCheckedWhereADirectoryWouldBeMade(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	assert.NoError(t, CheckRoom(dir, domain.KiB, domain.KiB))
	assert.ErrorIs(t, CheckRoom(dir, math.MaxInt64, domain.KiB), ErrFull)
	assert.ErrorContains(t, CheckRoom(dir, domain.KiB, 1<<60), "this needs 1.0 kB")
}
