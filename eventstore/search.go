package eventstore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
)

// Query selects the events that meet all its conditions. One that is empty selects all.
type Query struct {
	After, UpTo domain.Position
	// Concerns must all be among the event's.
	Concerns []domain.Ref
	// Types lists types and families, of which the event must have one. It must have none of Except.
	Types, Except []domain.EventType
	Actor         domain.Actor

	Limit int
	// Latest takes the last events that match instead of the first.
	Latest bool
}

// candidatesAtOnce lets a search that soon has enough stop reading filters.
const candidatesAtOnce = 64

// Search returns up to the query's limit of records, oldest first. It reads only the volumes and
// segments whose filters may hold a match, and those that have no filter yet.
func (l *Log) Search(ctx context.Context, q Query) ([]Record, error) {
	s, err := l.beginSearch(ctx, q)
	if err != nil {
		return nil, err
	}
	boundary := l.start(s.volumes).after()
	parts := []func() error{
		func() error { return s.readVolumes(ctx, s.within(0, boundary)) },
		func() error { return s.readSegments(ctx, s.within(boundary, q.UpTo)) },
	}
	if q.Latest {
		slices.Reverse(parts)
	}
	for _, read := range parts {
		if err := read(); err != nil {
			return nil, fmt.Errorf("search the log: %w", err)
		}
	}
	slices.SortFunc(s.found, byPosition)
	return s.found, nil
}

// search is a query under way.
type search struct {
	Query
	log *Log
	// These are the first that have no filter.
	segments segment
	volumes  volume
	found    []Record
}

func (l *Log) beginSearch(ctx context.Context, q Query) (*search, error) {
	s := &search{Query: q, log: l}
	base, err := l.Base(ctx)
	s.After = max(s.After, base.Position) // what is still stored up to there is no part of what is verified
	if err == nil {
		s.segments, err = l.indexed(ctx)
	}
	if err == nil && l.volumeOf(s.After+1) < l.volumeOf(s.segments.after()+1) {
		s.volumes, err = l.indexedVolumes(ctx)
	}
	return s, err
}

func (q Query) within(after, upTo domain.Position) Query {
	q.After, q.UpTo = max(q.After, after), min(q.UpTo, upTo)
	return q
}

func (s *search) wants(q Query) bool { return q.After < q.UpTo && len(s.found) < q.Limit }

func (s *search) readVolumes(ctx context.Context, q Query) error {
	if !s.wants(q) {
		return nil
	}
	volumes, err := s.log.candidateVolumes(ctx, q)
	for n := 0; n < len(volumes) && err == nil; n++ {
		err = s.readSegments(ctx, q.within(s.log.start(volumes[n]).after(), s.log.start(volumes[n]+1).after()))
	}
	return err
}

func (s *search) readSegments(ctx context.Context, q Query) error {
	for s.wants(q) {
		segments, err := s.log.candidates(ctx, q, s.segments)
		if err != nil {
			return err
		}
		for n := 0; n < len(segments) && s.wants(q); n++ {
			part := q.within(segments[n].after(), segments[n].last())
			part.Limit -= len(s.found)
			records, err := s.log.matches(ctx, part)
			if err != nil {
				return err
			}
			s.found = append(s.found, records...)
		}
		if len(segments) < candidatesAtOnce {
			break
		} else if last := segments[len(segments)-1]; q.Latest {
			q.UpTo = last.after()
		} else {
			q.After = last.last()
		}
	}
	return nil
}

// statement gathers the arguments of a query whose first is the network.
type statement struct{ arguments []any }

func (s *statement) bind(argument any) string {
	s.arguments = append(s.arguments, argument)
	return "$" + strconv.Itoa(len(s.arguments)+1)
}

// mayHold is the condition that a filter has one of the terms.
func (s *statement) mayHold(terms ...term) string {
	alternatives := make([]string, len(terms))
	for n, t := range terms {
		bits := make([]string, probes)
		for probe := range bits {
			bits[probe] = "get_bit(filter, " + s.bind(t.probe(probe)) + "::integer % bits) = 1"
		}
		alternatives[n] = strings.Join(bits, " AND ")
	}
	return " AND (" + strings.Join(alternatives, " OR ") + ")"
}

// terms returns sets of terms. A matching event has at least one term from every set.
func (q Query) terms() (sets [][]term) {
	var types, families []term
	for _, t := range q.Types {
		types, families = append(types, typeTerm(t)), append(families, typeTerm(Family(t)))
	}
	slices.Sort(families)
	families = slices.Compact(families)
	for _, ref := range q.Concerns {
		set := []term{termOf(ref.String())}
		if alone := set[0]; livesLong(ref.Kind) && families != nil {
			set = nil
			for _, family := range families {
				set = append(set, alone.with(family))
			}
		}
		sets = append(sets, set)
	}
	if q.Actor != "" {
		sets = append(sets, []term{actorTerm(q.Actor)})
	}
	if types != nil {
		sets = append(sets, types)
	}
	return sets
}

func (q Query) direction() string {
	if q.Latest {
		return "DESC"
	}
	return "ASC"
}

// candidates returns the next segments to read, in the query's direction.
func (l *Log) candidates(ctx context.Context, q Query, indexed segment) ([]segment, error) {
	var s statement
	first, last, boundary, condition := s.bind(segmentOf(q.After+1)), s.bind(segmentOf(q.UpTo)), s.bind(indexed), ""
	for _, set := range q.terms() {
		condition += s.mayHold(set...)
	}
	order := " ORDER BY segment " + q.direction() + " LIMIT " + strconv.Itoa(candidatesAtOnce)
	rows, _ := l.pool.Query(ctx, `
		(SELECT segment FROM log_index WHERE network = $1
		AND segment BETWEEN `+first+` AND least(`+last+`, `+boundary+`::bigint - 1)`+condition+order+`)
		UNION ALL SELECT generate_series(greatest(`+first+`, `+boundary+`), `+last+`)`+order, append([]any{l.network}, s.arguments...)...)
	return pgx.CollectRows(rows, pgx.RowTo[segment])
}

// matches answers a query that lies within one segment.
func (l *Log) matches(ctx context.Context, q Query) ([]Record, error) {
	found, err := l.looseMatches(ctx, q)
	if err != nil || len(found) > 0 {
		return found, err
	}
	packed, err := l.unpackRange(ctx, q.After, q.UpTo)
	found = slices.DeleteFunc(packed, func(r Record) bool { return !q.selects(&r) })
	if q.Latest {
		slices.Reverse(found)
	}
	found = slices.Clone(found[:min(len(found), q.Limit)])
	for n := range found {
		found[n].Body = bytes.Clone(found[n].Body) // or each would keep its whole pack in memory
	}
	return found, err
}

// selects says of a packed record what [Log.looseMatches] has the database say.
func (q Query) selects(r *Record) bool {
	lacks := func(ref domain.Ref) bool { return !strings.Contains(" "+r.Concerns+" ", " "+ref.String()+" ") }
	return (q.Types == nil || slices.Contains(q.Types, r.Type) || slices.Contains(q.Types, Family(r.Type))) &&
		!slices.Contains(q.Except, r.Type) && cmp.Or(q.Actor, r.Actor) == r.Actor && !slices.ContainsFunc(q.Concerns, lacks)
}

func (l *Log) looseMatches(ctx context.Context, q Query) ([]Record, error) {
	var s statement
	conditions := []string{"position > " + s.bind(q.After), "position <= " + s.bind(q.UpTo)}
	for _, ref := range q.Concerns {
		conditions = append(conditions, "strpos(' ' || concerns || ' ', "+s.bind(" "+ref.String()+" ")+") > 0")
	}
	if q.Actor != "" {
		conditions = append(conditions, "actor = "+s.bind(q.Actor))
	}
	if q.Types != nil {
		conditions = append(conditions, "ARRAY[type, split_part(type, '.', 1)] && "+s.bind(q.Types)+"::text[]")
	}
	if q.Except != nil {
		conditions = append(conditions, "type <> ALL ("+s.bind(q.Except)+"::text[])")
	}
	rest := "AND " + strings.Join(conditions, " AND ") + " ORDER BY position " + q.direction() + " LIMIT " + s.bind(q.Limit)
	return l.query(ctx, 0, rest, s.arguments...)
}
