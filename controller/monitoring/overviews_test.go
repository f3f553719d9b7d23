package monitoring

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

func TestALargeNetworksOverviewsAreKeptAndThinnedWithAge(t *testing.T) {
	r := newRig(t)
	second := func(n int) domain.Time { return noon.Add(domain.Duration(n) * domain.Second) }
	shownFor := func(wanted, now domain.Time) domain.Position {
		overview, at, err := r.store.OverviewAt(t.Context(), wanted, now)
		require.NoError(t, err)
		require.Equal(t, overview.Position != 0, at == second(int(overview.Position)))
		return overview.Position
	}
	for n := 3; n < 600; n += 10 {
		overview := wire.Overview{Position: domain.Position(n), Totals: domain.Census{Active: largeNetwork}}
		require.NoError(t, r.store.keepOverview(t.Context(), second(n), overview))
	}
	require.NoError(t, r.sample(t.Context(), second(700)))

	assert.EqualValues(t, 403, shownFor(second(412), second(800)))
	assert.Zero(t, shownFor(second(2), second(800)), "nothing later than what was asked for")
	assert.Zero(t, shownFor(second(701), second(800)), "a small network is replayed")

	tomorrow, nextWeek := noon.Add(25*domain.Hour), noon.Add(8*24*domain.Hour)
	require.NoError(t, r.store.prune(t.Context(), tomorrow))
	assert.EqualValues(t, 303, shownFor(second(599), tomorrow))
	require.NoError(t, r.store.prune(t.Context(), nextWeek))
	assert.Zero(t, shownFor(second(599), nextWeek))
}
