package api

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestStacksAreLentToAnyNumberAndOnlySomeAreKept(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := newStacks(ctx)
	spare := func() int {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(s.spare)
	}
	for range 2 {
		var begun, callers sync.WaitGroup
		begun.Add(2 * spareStacks)
		for range 2 * spareStacks {
			callers.Go(func() {
				done := false
				s.run(func() {
					begun.Done()
					begun.Wait()
					done = true
				})
				assert.True(t, done)
			})
		}
		callers.Wait()
		assert.Equal(t, spareStacks, spare())
	}

	cancel()
	assert.Eventually(t, func() bool { return spare() == 0 }, 10*time.Second, time.Millisecond)
	ran := false
	s.run(func() { ran = true })
	assert.True(t, ran)
	assert.Zero(t, spare())
}
