package controller

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
)

func TestUpkeepGivesWayToASurgeButNotForEver(t *testing.T) {
	for surge, wait := range map[time.Duration]time.Duration{0: surgeLook, time.Second: time.Second + surgeLook, time.Hour: surgePatience} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			awaitCalm(t.Context(), func() domain.Position {
				return domain.Position(10 * min(time.Since(began), surge).Milliseconds())
			})
			assert.Equal(t, wait, time.Since(began), "a surge of %s", surge)
		})
	}
}

func TestDeadlinesShareATickUnlessTheLastLeftThemOver(t *testing.T) {
	rang := domain.TimeOf(time.Now())
	for after, rings := range map[domain.Duration]domain.Duration{0: 0, domain.Millisecond: tickPause, domain.Second: domain.Second} {
		c := newClock()
		c.rangAt = rang
		c.wakeAt(rang.Add(after))
		assert.Equal(t, rang.Add(rings), c.ringsAt)
	}
}
