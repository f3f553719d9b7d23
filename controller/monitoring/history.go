package monitoring

import (
	"context"
	"maps"
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

// History returns a group's points up to now, or with no group the whole network's.
func (s Store) History(ctx context.Context, group domain.GroupID, span Span, now domain.Time) (wire.Monitoring, error) {
	history := wire.Monitoring{
		Range: span.Name, Step: span.Step, From: span.first(now), To: now,
		Load: []wire.LoadPoint{}, QueueWait: []wire.WaitPoint{}, Variants: []wire.VariantHistory{}, Forecast: []wire.ForecastPoint{},
	}
	found, err := s.read(ctx, span, span.oldest(now), `group_id = $4`, group)
	for at := history.From; at <= now; at = at.Add(span.Step) {
		of := func(m metric) tally { return found[bucket{source{group: group}, m, at}] }
		if of(players).count > 0 {
			history.Load = append(history.Load, wire.LoadPoint{
				At: at, Players: of(players).mean(), Queued: of(queued).mean(), Active: of(active).mean(), Warm: of(warm).mean(),
			})
		}
		if of(expected).count > 0 {
			history.Forecast = append(history.Forecast, wire.ForecastPoint{
				At: at, Expected: of(expected).mean(), Came: of(came).mean(), Wanted: of(wanted).mean(),
			})
		}
		if waits := of(queueWait); waits.count > 0 {
			history.QueueWait = append(history.QueueWait, wire.WaitPoint{At: at, Average: waits.mean(), Samples: waits.count})
		}
	}
	variants := map[domain.VariantID]bool{}
	for b := range found {
		if b.metric == tps1 || b.metric == startup {
			variants[b.variant] = true
		}
	}
	for _, variant := range slices.Sorted(maps.Keys(variants)) {
		history.Variants = append(history.Variants, found.ofVariant(source{group, variant}, span, now))
	}
	return history, err
}

func (found tallies) ofVariant(from source, span Span, now domain.Time) wire.VariantHistory {
	history := wire.VariantHistory{ID: from.variant, TPS: []wire.TPSPoint{}, Startup: []wire.StartupPoint{}}
	for at := span.first(now); at <= now; at = at.Add(span.Step) {
		of := func(m metric) tally { return found[bucket{from, m, at}] }
		if of(tps1).count > 0 {
			history.TPS = append(history.TPS, wire.TPSPoint{
				At: at, Samples: of(tps1).count,
				TPS: domain.TPS{OneMinute: of(tps1).mean(), FiveMinutes: of(tps5).mean(), FifteenMinutes: of(tps15).mean()},
			})
		}
		if starts := found.overWindow(bucket{from, startup, at}, span); starts.count > 0 {
			history.Startup = append(history.Startup, wire.StartupPoint{
				At: min(at.Add(span.Step), now), Total: starts.mean(),
				Boot: found.overWindow(bucket{from, boot, at}, span).mean(), Samples: starts.count,
			})
		}
	}
	return history
}

// overWindow sums the [startupWindow] that ends with a bucket.
func (found tallies) overWindow(last bucket, span Span) (sum tally) {
	for range startupWindow / span.Step {
		sum, last.at = sum.plus(found[last]), last.at.Add(-span.Step)
	}
	return sum
}
