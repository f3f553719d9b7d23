package monitoring

import (
	"spawner/api/wire"
	"spawner/domain"
)

// flow is a group's outlook at the last sample, and the players who have joined its queue since.
type flow struct {
	domain.Outlook
	queued int
}

// noteOutlooks sets what was expected at the last sample beside what has come since.
func (s *Sampler) noteOutlooks(groups []wire.Group, now domain.Time) {
	last, minutes := s.flows, now.UTC().Sub(s.sampledAt.UTC()).Minutes()
	s.flows, s.sampledAt = map[domain.GroupID]flow{}, now
	for _, g := range groups {
		if g.Outlook == nil {
			continue
		}
		s.flows[g.ID] = flow{Outlook: *g.Outlook}
		before, known := last[g.ID]
		if !known || minutes <= 0 {
			continue
		}
		arrived := before.queued
		if g.Type == domain.Hub {
			arrived = g.Outlook.Present - before.Present
		}
		for m, value := range map[metric]float64{expected: before.PerMinute(), came: float64(arrived) / minutes, wanted: float64(before.Wanted)} {
			s.note(source{group: g.ID}, m, now, tally{value, 1})
		}
	}
}
