package eventstore

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
)

// A long log has too many segments for a search to ask each one's filter. So each volume of packed segments has a
// filter of its own, in parts. A term is in one part, and a search reads only that one of each volume.
const (
	volumeSegments = 256
	volumeParts    = 128
)

// volume numbers the log's ranges of [volumeSegments] segments from zero.
type volume int64

func (l *Log) volumeOf(position domain.Position) volume {
	return volume(segmentOf(position) / l.volumeSegments)
}

// start is the first segment of a volume.
func (l *Log) start(v volume) segment { return segment(v) * l.volumeSegments }

// part mixes the term again, or the terms of one part would agree in the bits that the probes use.
func (t term) part() int32 { return int32(t * 0x9e3779b97f4a7c15 >> 32 % volumeParts) }

// volumeFilters builds the parts of a volume's filter.
func (l *Log) volumeFilters(ctx context.Context, v volume, pace pace) ([]bloomFilter, error) {
	parts := make([]terms, volumeParts)
	for n := range parts {
		parts[n] = terms{}
	}
	for s := l.start(v); s < l.start(v+1); s++ {
		found, err := l.termsIn(ctx, s)
		if err == nil {
			err = pace()
		}
		if err != nil {
			return nil, err
		}
		for t := range found {
			parts[t.part()][t] = struct{}{}
		}
	}
	filters := make([]bloomFilter, volumeParts)
	for n, part := range parts {
		filters[n] = part.filter()
	}
	return filters, nil
}

// indexedVolumes returns the first volume that has no filter and may hold events.
func (l *Log) indexedVolumes(ctx context.Context) (upTo volume, err error) {
	err = l.pool.QueryRow(ctx, `
		SELECT greatest(0, (SELECT max(volume) + 1 FROM log_volumes WHERE network = $1 AND part = 0),
		(SELECT (position - 1) / $2 FROM log_bases WHERE network = $1))`,
		l.network, l.start(1).after()).Scan(&upTo)
	return upTo, err
}

// IndexVolumes enters the volumes that have been packed since its last call.
func (l *Log) IndexVolumes(ctx context.Context) error {
	var packed segment
	err := l.pool.QueryRow(ctx, `SELECT coalesce(max(segment) + 1, 0) FROM log_packs WHERE network = $1`, l.network).Scan(&packed)
	if err != nil {
		return err
	}
	next, err := l.indexedVolumes(ctx)
	for ; err == nil && l.start(next+1) <= packed; next++ {
		var filters []bloomFilter
		if filters, err = l.volumeFilters(ctx, next, throttled(ctx)); err == nil {
			err = l.writeVolume(ctx, next, filters)
		}
	}
	if err != nil {
		return fmt.Errorf("index the packed log: %w", err)
	}
	return nil
}

func (l *Log) writeVolume(ctx context.Context, v volume, filters []bloomFilter) error {
	_, err := l.pool.Exec(ctx, `
		INSERT INTO log_volumes SELECT $1, n - 1, $2, 8 * length(filter), filter FROM unnest($3::bytea[]) WITH ORDINALITY AS given (filter, n)
		ON CONFLICT (network, part, volume) DO UPDATE SET bits = excluded.bits, filter = excluded.filter`, l.network, v, filters)
	return err
}

// checkVolumes is [Log.CheckIndex] for the volumes that end after a position, and that no pruning has cut into.
func (l *Log) checkVolumes(ctx context.Context, after, base domain.Position, mend bool) (wrong []domain.Position, _ error) {
	upTo, err := l.indexedVolumes(ctx)
	if err != nil {
		return nil, err
	}
	for v := max(l.volumeOf(after+1), l.volumeOf(base+l.start(1).after()-1)); v < upTo; v++ {
		filters, err := l.volumeFilters(ctx, v, unthrottled)
		if err != nil {
			return nil, err
		}
		rows, _ := l.pool.Query(ctx, `
			SELECT (SELECT filter FROM log_volumes WHERE network = $1 AND part = n AND volume = $2 AND bits = 8 * length(filter))
			FROM generate_series(0, $3::integer - 1) AS n ORDER BY n`, l.network, v, volumeParts)
		stored, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
		if err != nil {
			return nil, err
		}
		if slices.EqualFunc(filters, stored, func(a bloomFilter, b []byte) bool { return bytes.Equal(a, b) }) {
			continue
		}
		if wrong = append(wrong, l.start(v).after()+1); mend {
			if err := l.writeVolume(ctx, v, filters); err != nil {
				return nil, err
			}
		}
	}
	return wrong, nil
}

// candidateVolumes returns those in the query's range that may hold a match, in its direction. All must have filters.
func (l *Log) candidateVolumes(ctx context.Context, q Query) ([]volume, error) {
	var s statement
	first, last := s.bind(l.volumeOf(q.After+1)), s.bind(l.volumeOf(q.UpTo))
	inPart := func(part int32) string {
		return `SELECT volume FROM log_volumes WHERE network = $1 AND part = ` + s.bind(part) + ` AND volume BETWEEN ` + first + ` AND ` + last
	}
	var sets []string
	for _, set := range q.terms() {
		alternatives := make([]string, len(set))
		for n, t := range set {
			alternatives[n] = inPart(t.part()) + s.mayHold(t)
		}
		sets = append(sets, "("+strings.Join(alternatives, " UNION ")+")")
	}
	if sets == nil {
		sets = []string{inPart(0)}
	}
	rows, _ := l.pool.Query(ctx, `SELECT volume FROM (`+strings.Join(sets, " INTERSECT ")+`) AS found ORDER BY volume `+q.direction(),
		append([]any{l.network}, s.arguments...)...)
	return pgx.CollectRows(rows, pgx.RowTo[volume])
}

// pruneVolumes drops the filters of the volumes that lie before the base.
func (l *Log) pruneVolumes(ctx context.Context, base domain.Position) error {
	_, err := l.pool.Exec(ctx, `DELETE FROM log_volumes WHERE network = $1 AND volume < $2`, l.network, l.volumeOf(base))
	return err
}
