package monitoring

import (
	"context"
	"errors"
	"sync"
	"time"

	"spawner/domain"
	"spawner/projections"
)

const (
	sampleInterval = 10 * time.Second
	pruneInterval  = 5 * time.Minute
)

// Sampler fills a [Store]. Only a network's owner runs one, so nothing counts twice.
type Sampler struct {
	store    Store
	follower *projections.Follower

	mu      sync.Mutex
	unsaved tallies
	// seen is the time of the latest event. Earlier ones are repeats.
	seen domain.Time
	// flows has an entry for each group that floated at the last sample.
	flows     map[domain.GroupID]flow
	sampledAt domain.Time
}

// NewSampler returns a sampler of what the follower sees.
func NewSampler(store Store, follower *projections.Follower) *Sampler {
	return &Sampler{store: store, follower: follower, unsaved: tallies{}, flows: map[domain.GroupID]flow{}}
}

// Run samples until ctx ends, and reports the outcome of each save.
func (s *Sampler) Run(ctx context.Context, saved func(error)) {
	defer s.follower.Watch(s.hearEvent)()
	var pruned time.Time
	for ticks := time.Tick(sampleInterval); ; {
		var now time.Time
		select {
		case <-ctx.Done():
			return
		case now = <-ticks:
		}
		err := s.sample(ctx, domain.TimeOf(now))
		if now.Sub(pruned) >= pruneInterval {
			pruned, err = now, errors.Join(err, s.store.prune(ctx, domain.TimeOf(now)))
		}
		saved(err)
	}
}

// sample drops what it cannot save, since a write that failed may yet have counted.
func (s *Sampler) sample(ctx context.Context, now domain.Time) error {
	overview := s.follower.Overview()
	s.mu.Lock()
	for _, g := range overview.Groups {
		s.noteCensus(source{group: g.ID}, g.Census, now)
	}
	s.noteOutlooks(overview.Groups, now)
	s.noteCensus(source{}, overview.Totals, now)
	fresh := s.unsaved
	s.unsaved = tallies{}
	s.mu.Unlock()
	return errors.Join(s.store.add(ctx, fresh), s.store.keepOverview(ctx, now, overview))
}

func (s *Sampler) noteCensus(from source, census domain.Census, now domain.Time) {
	counts := map[metric]int{players: census.Players, queued: census.QueuedPlayers, active: census.Active, warm: census.WarmReady}
	for m, value := range counts {
		s.note(from, m, now, tally{float64(value), 1})
	}
}

func (s *Sampler) note(from source, m metric, at domain.Time, values tally) {
	b := bucket{from, m, Spans[0].floor(at)}
	s.unsaved[b] = s.unsaved[b].plus(values)
}

// observe counts values for their source and for the whole network.
func (s *Sampler) observe(from source, m metric, at domain.Time, values tally) {
	s.note(from, m, at, values)
	s.note(source{}, m, at, values)
}

func (s *Sampler) hearEvent(event *domain.Event, changes *domain.Changes) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if event.Time < s.seen {
		return
	}
	s.seen = event.Time
	switch fact := event.Fact.(type) {
	case *domain.TicketQueued:
		if f, floats := s.flows[fact.Group]; floats {
			f.queued += len(fact.Players)
			s.flows[fact.Group] = f
		}
	case *domain.InstanceReady:
		for _, i := range changes.Instances {
			s.observe(source{i.Group, i.Variant}, startup, event.Time, milliseconds(i.CreatedAt, i.ReadyAt))
			s.observe(source{i.Group, i.Variant}, boot, event.Time, milliseconds(i.StartedAt, i.ReadyAt))
		}
	case *domain.SessionFormed, *domain.TicketBackfilled:
		for _, t := range changes.Tickets {
			s.observe(source{group: t.Group}, queueWait, event.Time, milliseconds(t.QueuedAt, event.Time))
		}
	}
}

func milliseconds(from, to domain.Time) tally { return tally{float64(max(to-from, 0)), 1} }

// HearTPS counts the heartbeats that came shortly before a time.
func (s *Sampler) HearTPS(totals map[domain.TPSSource]domain.TPSTotal, at domain.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for of, total := range totals {
		for m, sum := range map[metric]float64{tps1: total.Sum.OneMinute, tps5: total.Sum.FiveMinutes, tps15: total.Sum.FifteenMinutes} {
			s.observe(source{of.Group, of.Variant}, m, at, tally{sum, total.Heartbeats})
		}
	}
}
