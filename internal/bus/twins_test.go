package bus

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOfTwoAgentsThatMissedEachOtherTheLaterYields(t *testing.T) {
	r := newRig(t)
	first, second := r.dial(r.hostConfig("alpha")), r.dial(r.hostConfig("alpha"))
	require.NoError(t, first.Claim(t.Context(), "original"))
	require.NoError(t, first.conn.Flush())
	require.ErrorIs(t, second.Claim(t.Context(), "copy"), ErrTwin)

	second.twins.self.Since++ // even if both began in one millisecond
	_, err := second.conn.Subscribe(second.names.twins(), second.meetTwin)
	require.NoError(t, errors.Join(err, second.conn.Flush()))
	background(t, first.Guard)
	assert.ErrorContains(t, second.Guard(t.Context()), `on the machine "original"`)
	assert.Equal(t, "copy", first.twins.recent())
}
