package world

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

func TestAnInstallThatWasCutBeforeItsMarkSucceedsOnlyIfTheWorldIsThere(t *testing.T) {
	files, mark := tree{"world/level.dat": "moved"}, domain.LogMark{Position: 7}
	cut := func() (Home, Arrival) {
		home, arrival := Home(t.TempDir()), Arrival(t.TempDir())
		files.writeTo(t, arrival.Files())
		require.NoError(t, Home(arrival).SetMark(mark))
		_, err := home.Replace(arrival.Files())
		require.NoError(t, err)
		return home, arrival
	}

	home, arrival := cut()
	_, err := home.Install(arrival, "", mark)
	require.NoError(t, err)
	assert.Equal(t, files, treeOf(t, home.Data()))
	assert.False(t, arrival.Begun())

	home, arrival = cut()
	_, err = home.Retire()
	require.NoError(t, err)
	_, err = home.Install(arrival, "", mark)
	assert.ErrorContains(t, err, "no longer in")
}
