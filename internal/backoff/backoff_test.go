package backoff

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPausesDoubleUpToTheLimitAndEndWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
		defer cancel()
		pauses, began := Between(time.Second, 5*time.Second), time.Now()
		var attempts []float64
		for pauses.Wait(ctx) {
			attempts = append(attempts, time.Since(began).Seconds())
		}
		assert.Equal(t, []float64{1, 3, 7, 12}, attempts)
		assert.Equal(t, 15*time.Second, time.Since(began))

		pauses.Reset()
		assert.Equal(t, time.Second, pauses.Next())
	})
}
