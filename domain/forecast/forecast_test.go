package forecast_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain/forecast"
)

// flow reads a meter for so many boots, with the same count at each reading.
func flow(m *forecast.Meter, boots, each int) {
	for range boots * forecast.ReadingsPerBoot {
		m.Read(each, 1.0/forecast.ReadingsPerBoot)
	}
}

func TestASteadyFlowIsExpectedToGoOn(t *testing.T) {
	var m forecast.Meter
	flow(&m, 40, 5)
	assert.InDelta(t, 5*forecast.ReadingsPerBoot, m.Arrivals(4), 0.1)
	assert.InDelta(t, 5*forecast.ReadingsPerBoot, m.Growth(), 0.1)
}

func TestARiseIsExpectedToGoOnRisingAndAFallNotToGoOnFalling(t *testing.T) {
	rising, falling := forecast.At(16), forecast.At(80)
	flow(&rising, 3, 5)
	flow(&falling, 3, 5)
	assert.Greater(t, rising.Arrivals(4), 42.0)
	assert.InDelta(t, 41, falling.Arrivals(4), 1)
}

func TestALoneBurstIsNoRate(t *testing.T) {
	for _, burst := range []int{1, 4, 16, 10_000} {
		var m forecast.Meter
		m.Read(burst, 1.0/forecast.ReadingsPerBoot)
		assert.LessOrEqual(t, m.Arrivals(4), float64(max(burst-4, 0)))
		assert.LessOrEqual(t, m.Growth(), float64(burst)/4)
		assert.False(t, m.Still())
		flow(&m, 45, 0)
		assert.True(t, m.Still())
	}
}

func TestPlayersWhoLeaveAreNoGrowth(t *testing.T) {
	m := forecast.At(20)
	flow(&m, 1, -2)
	assert.Zero(t, m.Growth())
	assert.Zero(t, m.Arrivals(2))
}

func TestMatchesBeginWithTheFewestPlayers(t *testing.T) {
	for players, matches := range map[int]int{0: 0, 1: 0, 2: 1, 9: 1, 10: 2, 18: 3} {
		assert.Equal(t, matches, forecast.Matches(players, 2, 8), players)
	}
}

func TestPartiesWidenTheMargin(t *testing.T) {
	var parties forecast.Samples[int]
	assert.Equal(t, 10.0, forecast.Margin(100, parties.Clump()))
	parties.Add(4)
	assert.Equal(t, 18.0, forecast.Margin(100, parties.Clump()))
	assert.Zero(t, forecast.Margin(0, parties.Clump()))
}

func TestTheMedianPassesOverOneOddSampleAndFollowsAChange(t *testing.T) {
	var boots forecast.Samples[int]
	boots.Add(300)
	boots.Add(30)
	assert.Equal(t, 30, boots.Median())
	for range 20 {
		boots.Add(30)
	}
	for range 8 {
		boots.Add(60)
	}
	assert.Equal(t, 60, boots.Median())
}
