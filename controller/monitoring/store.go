package monitoring

import (
	"context"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/domain"
)

type metric string

const (
	players   metric = "players"
	queued    metric = "queued"
	active    metric = "active"
	warm      metric = "warm"
	expected  metric = "expected"
	came      metric = "came"
	wanted    metric = "wanted"
	queueWait metric = "queue_wait"
	startup   metric = "startup"
	boot      metric = "boot"
	tps1      metric = "tps_1m"
	tps5      metric = "tps_5m"
	tps15     metric = "tps_15m"
)

// source is a variant, a group if it has no variant, or else the whole network.
type source struct {
	group   domain.GroupID
	variant domain.VariantID
}

// bucket names what one source showed of one metric in one step.
type bucket struct {
	source
	metric metric
	at     domain.Time
}

type tally struct {
	total float64
	count int64
}

func (t tally) plus(other tally) tally { return tally{t.total + other.total, t.count + other.count} }

// mean has two decimals.
func (t tally) mean() float64 { return math.Round(100*t.total/float64(max(t.count, 1))) / 100 }

type tallies map[bucket]tally

// Store holds one network's samples.
type Store struct {
	Pool    *pgxpool.Pool
	Network domain.NetworkID
	// Cache is optional.
	Cache Cache
}

// add takes buckets of the shortest span, and adds each to its step in every span.
func (s Store) add(ctx context.Context, fresh tallies) error {
	var (
		spans, groups, variants, metrics []string
		times, counts                    []int64
		totals                           []float64
	)
	for _, span := range Spans {
		for b, t := range fresh {
			spans, metrics = append(spans, span.Name), append(metrics, string(b.metric))
			groups, variants = append(groups, string(b.group)), append(variants, string(b.variant))
			times, totals, counts = append(times, int64(span.floor(b.at))), append(totals, t.total), append(counts, t.count)
		}
	}
	_, err := s.Pool.Exec(ctx, `
		INSERT INTO samples
		SELECT $1, span, group_id, variant_id, metric, at, sum(total), sum(count)
		FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::float8[], $8::bigint[])
			AS fresh (span, group_id, variant_id, metric, at, total, count)
		GROUP BY span, group_id, variant_id, metric, at
		ON CONFLICT (network, span, group_id, at, variant_id, metric)
		DO UPDATE SET total = samples.total + excluded.total, count = samples.count + excluded.count`,
		s.Network, spans, groups, variants, metrics, times, totals, counts)
	return err
}

// prune deletes what no chart can show any more.
func (s Store) prune(ctx context.Context, now domain.Time) error {
	var batch pgx.Batch
	for _, span := range Spans {
		batch.Queue(`DELETE FROM samples WHERE network = $1 AND span = $2 AND at < $3`, s.Network, span.Name, int64(span.oldest(now)))
	}
	s.queueOverviewPruning(&batch, now)
	return s.Pool.SendBatch(ctx, &batch).Close()
}

// read returns the buckets from a time on that meet a condition on $4.
func (s Store) read(ctx context.Context, span Span, from domain.Time, condition string, argument any) (tallies, error) {
	return s.cached(ctx, fmt.Sprintf("%s:%d:%v", span.Name, int64(from), argument), func() (tallies, error) {
		return s.query(ctx, span, from, condition, argument)
	})
}

func (s Store) query(ctx context.Context, span Span, from domain.Time, condition string, argument any) (tallies, error) {
	rows, _ := s.Pool.Query(ctx, `
		SELECT group_id, variant_id, metric, at, total, count FROM samples WHERE network = $1 AND span = $2 AND at >= $3 AND `+condition,
		s.Network, span.Name, int64(from), argument)
	var (
		found = tallies{}
		b     bucket
		t     tally
	)
	_, err := pgx.ForEachRow(rows, []any{&b.group, &b.variant, &b.metric, (*int64)(&b.at), &t.total, &t.count}, func() error {
		found[b] = t
		return nil
	})
	return found, err
}
