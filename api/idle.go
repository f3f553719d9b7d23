package api

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// idleLimit ends the stream of a server that has vanished. A living one sends heartbeats, or else connects again.
	idleLimit = 2 * time.Minute
	idleRound = 5 * time.Second
)

// idleWatch ends streams that have fallen silent. With a deadline for each, Go would go through thousands of timers
// whenever a short one is set.
type idleWatch struct {
	mu      sync.Mutex
	streams map[*silence]func()
}

// silence counts the rounds since a stream's last message.
type silence struct{ rounds atomic.Int32 }

func (s *silence) end() { s.rounds.Store(0) }

func (w *idleWatch) watch(s *silence, hangUp func()) (stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.streams[s] = hangUp
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.streams, s)
	}
}

func watchIdle(ctx context.Context) *idleWatch {
	w := &idleWatch{streams: map[*silence]func(){}}
	go func() {
		for rounds := time.Tick(idleRound); ; {
			select {
			case <-ctx.Done():
				return
			case <-rounds:
				w.endRound()
			}
		}
	}()
	return w
}

func (w *idleWatch) endRound() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for s, hangUp := range w.streams {
		if time.Duration(s.rounds.Add(1))*idleRound > idleLimit {
			go hangUp() // closing TLS may wait for a peer that is gone
		}
	}
}
