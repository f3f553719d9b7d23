package monitoring

import (
	"context"
	"fmt"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

const (
	// LeastTPS is the five-minute mean below which a variant is lagging.
	LeastTPS = 19
	// tpsFreshness is how old a bucket may be and still count as the current TPS.
	tpsFreshness = 2 * domain.Minute
	// bootShare is the part of its startup timeout that a variant may use on average.
	bootShare = 0.6
)

// Alerts judges the enabled variants of the enabled groups.
func (s Store) Alerts(ctx context.Context, groups []wire.Group, now domain.Time) ([]wire.Alert, error) {
	span, alerts := Spans[0], []wire.Alert{}
	found, err := s.read(ctx, span, span.first(now), `metric = ANY($4)`, []string{string(tps5), string(boot)})
	for _, g := range groups {
		for _, variant := range g.Variants {
			if !g.Enabled || !variant.Enabled {
				continue
			}
			from := source{g.ID, variant.ID}
			if tps := found.newestTPS(from, now); tps.count > 0 && tps.mean() < LeastTPS {
				alerts = append(alerts, wire.Alert{
					Kind: wire.LowTPS, Group: g.ID, Variant: variant.ID, Value: tps.mean(), Threshold: LeastTPS,
					Summary: fmt.Sprintf("Servers of %s average %g TPS over five minutes, which is below %d.", variant.ID, tps.mean(), LeastTPS),
				})
			}
			limit := bootShare * milliseconds(0, domain.Time(0).Add(g.Timeouts.Startup)).total
			if mean := found.overWindow(bucket{from, boot, span.floor(now)}, span).mean(); mean > limit {
				alerts = append(alerts, wire.Alert{
					Kind: wire.SlowBoot, Group: g.ID, Variant: variant.ID, Value: mean, Threshold: limit,
					Summary: fmt.Sprintf("Servers of %s took %s to boot in the last hour, on average, and are given up after %s.",
						variant.ID, (time.Duration(mean) * time.Millisecond).Round(100*time.Millisecond), g.Timeouts.Startup),
				})
			}
		}
	}
	return alerts, err
}

func (found tallies) newestTPS(from source, now domain.Time) tally {
	span := Spans[0]
	for at := span.floor(now); at >= now.Add(-tpsFreshness); at = at.Add(-span.Step) {
		if newest, sampled := found[bucket{from, tps5, at}]; sampled {
			return newest
		}
	}
	return tally{}
}
