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

func (s segment) last() domain.Position { return (s + 1).after() }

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

type terms map[term]struct{}

func (found terms) add(eventType domain.EventType, actor domain.Actor, concerns string) {
	family := typeTerm(Family(eventType))
	for _, t := range [...]term{family, typeTerm(eventType), actorTerm(actor)} {
		found[t] = struct{}{}
	}
	for ref := range strings.SplitSeq(concerns, " ") {
		t := termOf(ref)
		found[t] = struct{}{}
		if kind, _, _ := strings.Cut(ref, ":"); livesLong(domain.Kind(kind)) {
			found[t.with(family)] = struct{}{}
		}
	}
}

func (found terms) filter() bloomFilter {
	filter := make(bloomFilter, min(len(found)*bitsPerTerm/8+1, filterLimit))
	for t := range found {
		for n := range probes {
			bit := int(t.probe(n)) % (8 * len(filter))
			filter[bit/8] |= 1 << (bit % 8)
		}
	}
	return filter
}

// termsIn has loose events joined into one text, which costs a fraction of reading their rows.
func (l *Log) termsIn(ctx context.Context, s segment) (terms, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var lines string
	err := l.pool.QueryRow(ctx, `
		SELECT coalesce(string_agg(type || E'\t' || actor || E'\t' || concerns, E'\n'), '') FROM events
		WHERE network = $1 AND position > $2 AND position <= $3`, l.network, s.after(), s.last()).Scan(&lines)
	if err != nil {
		return nil, err
	}
	found := make(terms, segmentSize)
	if lines == "" {
		packed, err := l.unpack(ctx, s)
		for n := range packed {
			found.add(packed[n].Type, packed[n].Actor, packed[n].Concerns)
		}
		return found, err
	}
	for line := range strings.SplitSeq(lines, "\n") {
		eventType, line, _ := strings.Cut(line, "\t")
		actor, concerns, _ := strings.Cut(line, "\t")
		found.add(domain.EventType(eventType), domain.Actor(actor), concerns)
	}
	return found, nil
}

// filters builds those of the segments from one up to, but without, another.
func (l *Log) filters(ctx context.Context, from, to segment) (filters []bloomFilter, _ error) {
	for s := from; s < to; s++ {
		found, err := l.termsIn(ctx, s)
		if err != nil {
			return nil, err
		}
		filters = append(filters, found.filter())
	}
	return filters, nil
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

// CheckIndex returns the first position of each segment and volume whose filter is missing or wrong, among those
// that end after a position. With mend it replaces those.
func (l *Log) CheckIndex(ctx context.Context, after domain.Position, mend bool) (wrong []domain.Position, _ error) {
	base, err := l.Base(ctx)
	if err != nil {
		return nil, err
	}
	upTo, err := l.indexed(ctx)
	if err != nil {
		return nil, err
	}
	// The filter of a segment that is partly pruned still holds the terms of all its events.
	for from := max(segmentOf(after+1), segmentOf(base.Position+segmentSize-1)); from < upTo; from += segmentsAtOnce {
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
	volumes, err := l.checkVolumes(ctx, after, base.Position, mend)
	return append(wrong, volumes...), err
}
