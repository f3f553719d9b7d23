package monitoring

import (
	"context"
	"encoding/json"
	"time"

	"spawner/domain"
)

// Cache lets replicas share what one of them has read. Get returns nil for a miss, and neither method blocks for long.
type Cache interface {
	Get(ctx context.Context, key string) []byte
	Set(ctx context.Context, key string, value []byte, lifetime time.Duration)
}

type cachedTally struct {
	Group   domain.GroupID   `json:"g,omitempty"`
	Variant domain.VariantID `json:"v,omitempty"`
	Metric  metric           `json:"m"`
	At      int64            `json:"a"`
	Total   float64          `json:"t"`
	Count   int64            `json:"n"`
}

// cached keeps a read for as long as the next sample takes to come.
func (s Store) cached(ctx context.Context, key string, read func() (tallies, error)) (tallies, error) {
	if s.Cache == nil {
		return read()
	}
	key = "samples:" + key
	var rows []cachedTally
	if json.Unmarshal(s.Cache.Get(ctx, key), &rows) == nil {
		found := make(tallies, len(rows))
		for _, r := range rows {
			found[bucket{source{r.Group, r.Variant}, r.Metric, domain.Time(r.At)}] = tally{r.Total, r.Count}
		}
		return found, nil
	}
	found, err := read()
	if err != nil {
		return nil, err
	}
	rows = make([]cachedTally, 0, len(found))
	for b, t := range found {
		rows = append(rows, cachedTally{Group: b.group, Variant: b.variant, Metric: b.metric, At: int64(b.at), Total: t.total, Count: t.count})
	}
	if encoded, err := json.Marshal(rows); err == nil {
		s.Cache.Set(ctx, key, encoded, sampleInterval)
	}
	return found, nil
}
