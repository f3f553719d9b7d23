// Package health is a controller's watch over itself. What it finds is kept in memory, so that it can be told
// while nothing can be stored.
package health

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/backoff"
	"spawner/internal/bus"
	"spawner/internal/datadir"
)

const (
	checkInterval = time.Second
	// Patience is how long an outage lasts before it is a trouble. It outlasts a takeover, or a restart of PostgreSQL.
	Patience = 10 * time.Second
)

// Config is what there is to watch.
type Config struct {
	Controller string
	Dir        datadir.Dir
	// OwnDatabase is set if the database lies in Dir.
	OwnDatabase *pgxpool.Pool
	Conn        *nats.Conn
	// Embedded is set if the controller runs NATS itself.
	Embedded *bus.Embedded
	Logger   *slog.Logger
}

// Check finds what is wrong now. It may take its time, since each runs by itself.
type Check func(context.Context) []domain.ControllerTrouble

// Watch holds a controller's troubles.
type Watch struct {
	config   Config
	diskFull atomic.Bool
	jump     atomic.Pointer[clockJump]

	mu       sync.Mutex
	troubles []*spell // oldest first
	readers  []*Notices
}

// spell is a trouble, from when it was first found.
type spell struct {
	domain.ControllerTrouble
	since time.Time
	// incident is set once it has lasted.
	incident *wire.Incident
	// recalled says that only the last run has found it.
	recalled bool
}

func (s *spell) is(t domain.ControllerTrouble) bool {
	return s.Cause == t.Cause && s.Network == t.Network
}

// NewWatch returns a watch that has found nothing yet.
func NewWatch(config Config) *Watch {
	w := &Watch{config: config}
	w.recall()
	return w
}

// Run makes its own checks and the given ones, until ctx ends.
func (w *Watch) Run(ctx context.Context, checks ...Check) {
	var checking sync.WaitGroup
	for _, check := range append(checks, w.diskCheck(), w.busCheck(), w.clockCheck()) {
		checking.Go(func() {
			var before []domain.ControllerTrouble
			for found := check(ctx); ctx.Err() == nil; found = check(ctx) {
				w.update(before, found, time.Now())
				before = found
				backoff.Sleep(ctx, checkInterval)
			}
		})
	}
	if backoff.Sleep(ctx, Patience) {
		w.endRecalled(time.Now())
	}
	checking.Wait()
}

// update replaces what one check found before.
func (w *Watch) update(before, found []domain.ControllerTrouble, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range found {
		n := slices.IndexFunc(w.troubles, func(s *spell) bool { return s.is(t) })
		if n < 0 {
			n, w.troubles = len(w.troubles), append(w.troubles, &spell{since: now})
		}
		s := w.troubles[n]
		s.ControllerTrouble, s.Controller, s.recalled = t, w.config.Controller, false
		mayPass := t.Cause == domain.WritesFailing || t.Cause == domain.NATSFailing || t.Cause == domain.ClockSkewed
		if s.incident == nil && (!mayPass || now.Sub(s.since) >= Patience) {
			w.config.Logger.Error(t.Summary, "trouble", t.Cause)
			w.activate(s, now)
			w.remember()
		}
	}
	w.end(now, func(s *spell) bool { return slices.ContainsFunc(before, s.is) && !slices.ContainsFunc(found, s.is) })
}

// Troubles lists those that have lasted.
func (w *Watch) Troubles() (troubles []domain.ControllerTrouble) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.troubles {
		if s.incident != nil && !s.recalled {
			troubles = append(troubles, s.ControllerTrouble)
		}
	}
	return troubles
}

func trouble(cause domain.TroubleCause, format string, args ...any) []domain.ControllerTrouble {
	return []domain.ControllerTrouble{{Cause: cause, Summary: fmt.Sprintf(format, args...)}}
}
