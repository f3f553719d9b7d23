package eventstore

import (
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

// Search returns up to the query's limit of records, oldest first. It reads only the
// segments whose filters may hold a match, and those that have no filter yet.
func (l *Log) Search(ctx context.Context, q Query) (found []Record, _ error) {
	indexed, err := l.indexed(ctx)
	if err != nil {
		return nil, err
	}
	for q.After < q.UpTo && len(found) < q.Limit {
		var segments []segment
		if segments, err = l.candidates(ctx, q, indexed); err != nil {
			return nil, fmt.Errorf("search the log: %w", err)
		}
		for n := 0; n < len(segments) && len(found) < q.Limit; n++ {
			records, err := l.matches(ctx, q, segments[n], q.Limit-len(found))
			if err != nil {
				return nil, err
			}
			found = append(found, records...)
		}
		if len(segments) < candidatesAtOnce {
			break
		} else if last := segments[len(segments)-1]; q.Latest {
			q.UpTo = last.after()
		} else {
			q.After = (last + 1).after()
		}
	}
	slices.SortFunc(found, func(a, b Record) int { return cmp.Compare(a.Position, b.Position) })
	return found, nil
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

func (l *Log) matches(ctx context.Context, q Query, in segment, limit int) ([]Record, error) {
	var s statement
	conditions := []string{
		// Events that are still stored at or before the base are no part of what is verified, so nobody is shown them.
		"position > greatest(" + s.bind(max(q.After, in.after())) + "::bigint, (SELECT position FROM log_bases WHERE network = $1))",
		"position <= " + s.bind(min(q.UpTo, (in+1).after())),
	}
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
	rest := "AND " + strings.Join(conditions, " AND ") + " ORDER BY position " + q.direction() + " LIMIT " + s.bind(limit)
	return l.query(ctx, 0, rest, s.arguments...)
}
