package api

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAStreamThatStaysSilentIsEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			silent, talking, closed silence
			ended                   [3]atomic.Bool
		)
		w := watchIdle(t.Context())
		w.watch(&silent, func() { ended[0].Store(true) })
		w.watch(&talking, func() { ended[1].Store(true) })
		w.watch(&closed, func() { ended[2].Store(true) })()

		time.Sleep(idleLimit + time.Second)
		assert.False(t, ended[0].Load())
		talking.end()
		time.Sleep(idleRound)
		assert.Equal(t, []bool{true, false, false}, []bool{ended[0].Load(), ended[1].Load(), ended[2].Load()})
	})
}
