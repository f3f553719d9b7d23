package fair

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
)

// ask spreads requests over a round, and returns how many were taken.
func ask(s *Share, caller domain.Actor, requests int) (taken int) {
	impatient, cancel := context.WithCancel(context.Background())
	cancel()
	for range requests {
		if s.Admit(impatient, caller) == nil {
			taken++
		}
		time.Sleep(round / time.Duration(requests))
	}
	return taken
}

func TestOnlyTheBusiestNetworkIsHeldAndOnlyWhileTheControllerIsBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flood, calm := new(Share), new(Share)
		play := func(rounds int, behind bool) (flooded int) {
			for range rounds {
				assert.Equal(t, 30, ask(calm, domain.Operator, 30))
				flooded = ask(flood, domain.Operator, 1000)
				assert.Equal(t, modestPerRound, ask(flood, "key:staff", modestPerRound))
				adjust([]*Share{calm, flood}, behind)
			}
			return flooded
		}
		assert.Equal(t, 1000, play(3, false))
		assert.InDelta(t, leastPerRound, play(10, true), leastPerRound/2)
		assert.Equal(t, 1000, play(60, false))
		assert.Nil(t, flood.limit.Load())
	})
}

func TestANetworkWhoseNeighboursAreUnusedIsNeverHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flood, unused := new(Share), new(Share)
		for range 5 {
			assert.Equal(t, 1000, ask(flood, domain.Operator, 1000))
			adjust([]*Share{flood, unused}, true)
		}
	})
}
