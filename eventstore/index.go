package eventstore

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"spawner/domain"
)

// The index has one Bloom filter for each full segment of the log. It holds terms: each
// event's type, family, actor and concerns. An entity that lives long would be in every
// segment, so it is also entered together with the family of each event that concerns it.
const (
	segmentSize = 1024
	bitsPerTerm = 16
	probes      = 8 // with those bits, one segment in 1,700 is read in vain
	filterLimit = 7 << 10

	segmentsAtOnce = 16
)

// segment numbers the log's ranges of [segmentSize] events from zero.
type segment int64

func segmentOf(position domain.Position) segment { return segment((position - 1) / segmentSize) }

// after is the position just before the segment.
func (s segment) after() domain.Position { return domain.Position(s) * segmentSize }

// Family is the part of a type before its dot, such as "instance".
func Family(eventType domain.EventType) domain.EventType {
	family, _, _ := strings.Cut(string(eventType), ".")
	return domain.EventType(family)
}

func livesLong(kind domain.Kind) bool {
	return kind == domain.KindInstance || kind == domain.KindGroup || kind == domain.KindHost
}

// term is the hash of something that can be searched for.
type term uint64

func termOf(text string) term           { return term(xxhash.Sum64String(text)) }
func typeTerm(t domain.EventType) term  { return termOf("type").with(termOf(string(t))) }
func actorTerm(actor domain.Actor) term { return termOf("actor").with(termOf(string(actor))) }
func (t term) with(other term) term     { return (t^other>>29)*0x9e3779b97f4a7c15 ^ other }
func (t term) probe(n int) (bit int32)  { return int32((uint32(t) + uint32(n)*uint32(t>>32)) >> 1) }

// bloomFilter numbers its bits as PostgreSQL's get_bit does.
type bloomFilter []byte

// filterOf takes a line for each event: its type, actor and concerns, with tabs between them.
func filterOf(lines string) bloomFilter {
	terms := make(map[term]struct{}, segmentSize)
	for line := range strings.SplitSeq(lines, "\n") {
		eventType, line, _ := strings.Cut(line, "\t")
		actor, concerns, _ := strings.Cut(line, "\t")
		family := typeTerm(Family(domain.EventType(eventType)))
		for _, t := range [...]term{family, typeTerm(domain.EventType(eventType)), actorTerm(domain.Actor(actor))} {
			terms[t] = struct{}{}
		}
		for ref := range strings.SplitSeq(concerns, " ") {
			t := termOf(ref)
			terms[t] = struct{}{}
			if kind, _, _ := strings.Cut(ref, ":"); livesLong(domain.Kind(kind)) {
				terms[t.with(family)] = struct{}{}
			}
		}
	}
	filter := make(bloomFilter, min(len(terms)*bitsPerTerm/8+1, filterLimit))
	for t := range terms {
		for n := range probes {
			bit := int(t.probe(n)) % (8 * len(filter))
			filter[bit/8] |= 1 << (bit % 8)
		}
	}
	return filter
}

// filters builds those of the segments from one up to, but without, another.
func (l *Log) filters(ctx context.Context, from, to segment) ([]bloomFilter, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	rows, _ := l.pool.Query(ctx, `
		SELECT (
			SELECT coalesce(string_agg(type || E'\t' || actor || E'\t' || concerns, E'\n'), '') FROM events
			WHERE network = $1 AND position > segment * $4 AND position <= (segment + 1) * $4
		) FROM generate_series($2::bigint, $3::bigint - 1) AS segment ORDER BY segment`, l.network, from, to, segmentSize)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (bloomFilter, error) {
		return filterOf(string(row.RawValues()[0])), nil
	})
}

// indexed returns the first segment that has no filter and may hold events.
func (l *Log) indexed(ctx context.Context) (upTo segment, err error) {
	err = l.pool.QueryRow(ctx, `
		SELECT greatest(0, (SELECT max(segment) + 1 FROM log_index WHERE network = $1),
		(SELECT (position - 1) / $2 FROM log_bases WHERE network = $1))`,
		l.network, segmentSize).Scan(&upTo)
	return upTo, err
}

// Index enters the segments that have filled since its last call. Any replica may call it at any time.
func (l *Log) Index(ctx context.Context) error {
	head, err := l.Head(ctx)
	if err != nil {
		return err
	}
	from, err := l.indexed(ctx)
	for full := segmentOf(head.Position + 1); err == nil && from < full; from += segmentsAtOnce {
		var filters []bloomFilter
		if filters, err = l.filters(ctx, from, min(from+segmentsAtOnce, full)); err == nil {
			err = l.writeFilters(ctx, from, filters)
		}
	}
	if err != nil {
		return fmt.Errorf("index the log: %w", err)
	}
	return nil
}

func (l *Log) writeFilters(ctx context.Context, from segment, filters []bloomFilter) error {
	_, err := l.pool.Exec(ctx, `
		INSERT INTO log_index SELECT $1, $2 + n - 1, 8 * length(filter), filter FROM unnest($3::bytea[]) WITH ORDINALITY AS given (filter, n)
		ON CONFLICT (network, segment) DO UPDATE SET bits = excluded.bits, filter = excluded.filter`, l.network, from, filters)
	return err
}

// CheckIndex returns the first position of each segment whose filter is missing or wrong. With mend it replaces those.
func (l *Log) CheckIndex(ctx context.Context, mend bool) (wrong []domain.Position, _ error) {
	base, err := l.Base(ctx)
	if err != nil {
		return nil, err
	}
	upTo, err := l.indexed(ctx)
	if err != nil {
		return nil, err
	}
	// The filter of a segment that is partly pruned still holds the terms of all its events.
	for from := segmentOf(base.Position + segmentSize - 1); from < upTo; from += segmentsAtOnce {
		filters, err := l.filters(ctx, from, min(from+segmentsAtOnce, upTo))
		if err != nil {
			return nil, err
		}
		rows, _ := l.pool.Query(ctx, `
			SELECT (SELECT filter FROM log_index WHERE network = $1 AND segment = $2 + n AND bits = 8 * length(filter))
			FROM generate_series(0, $3::bigint - 1) AS n ORDER BY n`, l.network, from, len(filters))
		stored, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
		if err != nil {
			return nil, err
		}
		before := len(wrong)
		for n, filter := range filters {
			if !bytes.Equal(filter, stored[n]) {
				wrong = append(wrong, (from+segment(n)).after()+1)
			}
		}
		if mend && len(wrong) > before {
			if err := l.writeFilters(ctx, from, filters); err != nil {
				return nil, err
			}
		}
	}
	return wrong, nil
}
