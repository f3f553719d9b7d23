package projections

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStreamEndsOnlyWhenItsReaderIsTooFarBehind(t *testing.T) {
	s, mebibyte := newSubscription(nil, nil), make([]byte, 1<<20)
	fallBehind := func(mebibytes int) ([]byte, error) {
		for range mebibytes {
			s.add(mebibyte)
		}
		return s.Take()
	}
	backlog, err := fallBehind(16)
	require.NoError(t, err)
	assert.Len(t, backlog, 16<<20)

	backlog, err = fallBehind(20)
	assert.ErrorIs(t, err, errTooSlow)
	assert.Empty(t, backlog)
}
