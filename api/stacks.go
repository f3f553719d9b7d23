package api

import (
	"context"
	"iter"
	"sync"
)

// spareStacks is more than wait for one commit on a large network.
const spareStacks = 128

// stacks lends the stacks of coroutines to work that goes deep. If each server's stream grew its own, those would be the
// largest part of a controller's memory, and a new goroutine for each message spends longer growing than deciding.
type stacks struct {
	mu     sync.Mutex
	spare  []*coroutine
	closed bool
}

type coroutine struct {
	work   func()
	resume func() (none, bool)
	end    func()
}

func newStacks(ctx context.Context) *stacks {
	s := new(stacks)
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, c := range s.spare {
			c.end()
		}
		s.spare, s.closed = nil, true
	})
	return s
}

// run returns when work has.
func (s *stacks) run(work func()) {
	c := s.borrow()
	c.work = work
	c.resume()
	c.work = nil

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || len(s.spare) == spareStacks {
		c.end()
	} else {
		s.spare = append(s.spare, c)
	}
}

func (s *stacks) borrow() (c *coroutine) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.spare) - 1; last >= 0 {
		c, s.spare = s.spare[last], s.spare[:last]
		return c
	}
	c = new(coroutine)
	c.resume, c.end = iter.Pull(func(yield func(none) bool) {
		for c.work(); yield(none{}); {
			c.work()
		}
	})
	return c
}
