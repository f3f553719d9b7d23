package eventstore

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
	"spawner/eventstore/bulk"
)

const (
	// pageSize bounds the time for which a reader holds a connection.
	pageSize = 2 * segmentSize
	// pagesAhead lets the database and the decoder work while events are applied.
	pagesAhead = 2

	selectRecords = `SELECT position, time, version, fingerprint, cause, ends_step, hash, body, type, actor, request_id, concerns
		FROM events WHERE network = $1 `
)

// Read passes on, in order, the records after one position up to and including another.
func (l *Log) Read(ctx context.Context, after, upTo domain.Position, handle func(*Record) error) error {
	return l.read(ctx, after, upTo, false, func(record *Record, _ domain.Fact) error { return handle(record) })
}

// Feed adds to the chain the records up to a position, and passes on each step that they complete.
func (l *Log) Feed(ctx context.Context, chain *Chain, upTo domain.Position, handle func(step []domain.Event) error) error {
	return l.read(ctx, chain.Last.Position, upTo, true, func(record *Record, fact domain.Fact) error {
		step, err := chain.add(record, fact)
		if step == nil {
			return err
		}
		return handle(step)
	})
}

// page is a range of the log that is being fetched.
type page struct {
	after, upTo domain.Position

	done    chan struct{}
	records []Record
	facts   []domain.Fact // nil where none was decoded
	err     error
}

func (l *Log) read(ctx context.Context, after, upTo domain.Position, decode bool, handle func(*Record, domain.Fact) error) error {
	var (
		fetchers sync.WaitGroup
		pages    []*page
	)
	defer fetchers.Wait()
	for after < upTo || len(pages) > 0 {
		for ; after < upTo && len(pages) <= pagesAhead; after = pages[len(pages)-1].upTo {
			p := &page{after: after, upTo: min(upTo, segmentOf(after+1).after()+pageSize), done: make(chan struct{})}
			pages = append(pages, p)
			fetchers.Go(func() { l.fetch(ctx, p, decode) })
		}
		p := pages[0]
		pages = pages[1:]
		if <-p.done; p.err != nil {
			return p.err
		}
		for n := range p.records {
			if err := handle(&p.records[n], p.facts[n]); err != nil {
				return err
			}
			p.after = p.records[n].Position
		}
		if p.after < p.upTo {
			return damage(p.after+1, Missing, "it should reach position %d, but event %d is missing", upTo, p.after+1)
		}
	}
	return nil
}

func (l *Log) fetch(ctx context.Context, p *page, decode bool) {
	defer close(p.done)
	p.records, p.err = l.between(ctx, p.after, p.upTo)
	p.facts = make([]domain.Fact, len(p.records))
	for n := 0; decode && n < len(p.records); n++ {
		p.facts[n], _ = p.records[n].Fact() // the chain says what is wrong, in the log's order
	}
}

// between returns what the log holds after one position up to and including another.
func (l *Log) between(ctx context.Context, after, upTo domain.Position) ([]Record, error) {
	wanted := int(upTo - after)
	loose, err := l.query(ctx, wanted, `AND position > $2 AND position <= $3 ORDER BY position`, after, upTo)
	if err != nil || len(loose) == wanted {
		return loose, err
	}
	if len(loose) > 0 {
		upTo = loose[0].Position - 1
	}
	packed, err := l.unpackRange(ctx, after, upTo)
	if err == nil && len(packed)+len(loose) < wanted {
		err = l.checkKept(ctx, after)
	}
	return append(packed, loose...), err
}

// At returns those of the records at the positions that the log holds, in its order.
func (l *Log) At(ctx context.Context, positions []domain.Position) ([]Record, error) {
	found, err := l.query(ctx, len(positions), `AND position = ANY($2) ORDER BY position`, positions)
	if err != nil || len(found) == len(positions) {
		return found, err
	}
	missing := map[segment][]domain.Position{}
	for _, position := range positions {
		if _, loose := slices.BinarySearchFunc(found, Record{Position: position}, byPosition); !loose {
			missing[segmentOf(position)] = append(missing[segmentOf(position)], position)
		}
	}
	for s, wanted := range missing {
		records, err := l.unpack(ctx, s)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(records, func(r Record) bool { return !slices.Contains(wanted, r.Position) })...)
	}
	slices.SortFunc(found, byPosition)
	return found, nil
}

func byPosition(a, b Record) int { return cmp.Compare(a.Position, b.Position) }

// query reads loose events, and takes the rest of [selectRecords].
// It reads the wire's own bytes, since scanning would double the cost of a replay.
func (l *Log) query(ctx context.Context, expected int, rest string, arguments ...any) ([]Record, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	rows, _ := l.pool.Query(ctx, selectRecords+rest, append([]any{pgx.QueryResultFormats{pgx.BinaryFormatCode}, l.network}, arguments...)...)
	defer rows.Close()
	records, bodies := make([]Record, 0, expected), make([]byte, 0, usualBodySize*expected)
	for rows.Next() {
		columns, start := rows.RawValues(), len(bodies)
		bodies = append(bodies, columns[7]...)
		records = append(records, recordOf(columns, bodies[start:len(bodies):len(bodies)]))
	}
	if err := rows.Err(); err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	return records, nil
}

func recordOf(columns [][]byte, body []byte) Record {
	number := func(n int) int64 { return int64(binary.BigEndian.Uint64(columns[n])) }
	texts := string(columns[8]) + string(columns[9]) + string(columns[10]) + string(columns[11]) // one allocation
	text := func(n int) (next string) {
		next, texts = texts[:len(columns[n])], texts[len(columns[n]):]
		return next
	}
	r := Record{
		Position: domain.Position(number(0)), Time: domain.Time((bulk.EpochMicros + number(1)) / 1000),
		Version:     int16(binary.BigEndian.Uint16(columns[2])),
		Fingerprint: domain.Fingerprint(number(3)), Cause: domain.Position(number(4)), EndsStep: columns[5][0] != 0, Body: body,
		Type: domain.EventType(text(8)), Actor: domain.Actor(text(9)), Request: domain.RequestID(text(10)), Concerns: text(11),
	}
	copy(r.Hash[:], columns[6])
	return r
}

// usualBodySize saves most reads from growing their buffer.
const usualBodySize = 192
