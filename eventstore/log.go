// Package eventstore keeps each network's events in PostgreSQL, which is the
// truth, and relays them over JetStream, which only delivers.
//
// A [Writer] appends under an epoch that fences off earlier owners. Readers
// check what they get with a [Chain]. A snapshot only shortens [Log.Load], and
// the index only shortens [Log.Search]. Old events are packed, which no reader
// notices. A pruned log starts at its [Log.Base].
package eventstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/domain"
)

// queryTimeout frees a reader from a server that has vanished without a word.
const queryTimeout = 10 * time.Second

// Log is one network's events.
type Log struct {
	pool    *pgxpool.Pool
	network domain.NetworkID
	logger  *slog.Logger

	snapshotInterval domain.Position
	volumeSegments   segment
}

// NewLog returns a network's log, which is empty until its first append.
func NewLog(pool *pgxpool.Pool, network domain.NetworkID, logger *slog.Logger) *Log {
	return &Log{pool: pool, network: network, logger: logger, snapshotInterval: snapshotInterval, volumeSegments: volumeSegments}
}

// Head returns the mark of the last committed event, which always ends a step.
func (l *Log) Head(ctx context.Context) (head Mark, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err = l.pool.QueryRow(ctx, `SELECT position, hash FROM log_heads WHERE network = $1`, l.network).Scan(&head.Position, &head.Hash)
	if errors.Is(err, pgx.ErrNoRows) {
		return Mark{}, nil
	}
	return head, err
}

// PastHead returns the position of the first event that is stored after the head, or zero. No append leaves one.
func (l *Log) PastHead(ctx context.Context) (first domain.Position, err error) {
	err = l.pool.QueryRow(ctx, `
		SELECT coalesce(min(position), 0) FROM events
		WHERE network = $1 AND position > coalesce((SELECT position FROM log_heads WHERE network = $1), 0)`, l.network).Scan(&first)
	return first, err
}

// Holds reports whether the log still has the event at a mark.
func (l *Log) Holds(ctx context.Context, mark Mark) (bool, error) {
	records, err := l.At(ctx, []domain.Position{mark.Position})
	return len(records) == 1 && records[0].Hash == mark.Hash, err
}

// HoldsIn is [Log.Holds] for a transaction. It takes no second connection for a loose event, which could wait for the first.
func (l *Log) HoldsIn(ctx context.Context, tx pgx.Tx, mark Mark) (held bool, _ error) {
	err := tx.QueryRow(ctx, `SELECT hash = $3 FROM events WHERE network = $1 AND position = $2`,
		l.network, mark.Position, mark.Hash[:]).Scan(&held)
	if errors.Is(err, pgx.ErrNoRows) {
		return l.Holds(ctx, mark)
	}
	return held, err
}

// Contains reports whether a mark belongs to this history, even to a part that was pruned.
func (l *Log) Contains(ctx context.Context, mark Mark) (found bool, err error) {
	if mark == (Mark{}) {
		return true, nil
	}
	if found, err = l.Holds(ctx, mark); found || err != nil {
		return found, err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err = l.pool.QueryRow(ctx, `
		SELECT EXISTS (
			SELECT FROM (SELECT * FROM pruned_marks WHERE network = $1 AND first <= $2 ORDER BY first DESC LIMIT 1) AS run
			WHERE substr(hashes, (least($2 - first, length(hashes)) * $4 + 1)::integer, $4::integer) = substr($3::bytea, 1, $4::integer))`,
		l.network, mark.Position, mark.Hash[:], keptOfHash).Scan(&found)
	return found, err
}

// ContainsLogMark is [Log.Contains] for a mark that a host has kept. An empty or malformed one belongs to no history.
func (l *Log) ContainsLogMark(ctx context.Context, kept domain.LogMark) (bool, error) {
	if mark, err := MarkOf(kept); err == nil && mark.Position > 0 {
		return l.Contains(ctx, mark)
	}
	return false, nil
}

// FirstAtOrAfter returns the first position whose time is at or after t, or the one after head if there is none.
// What a clock wrote while it was ahead counts as written when it was set back.
func (l *Log) FirstAtOrAfter(ctx context.Context, t domain.Time, head domain.Position) (domain.Position, error) {
	first, err := l.bisect(ctx, t, 1, head)
	if err != nil {
		return 0, err
	}
	setBacks, err := l.Search(ctx, Query{
		After: first, UpTo: head, Types: []domain.EventType{new(domain.ClockSetBack).Type()}, Limit: pageSize, Latest: true,
	})
	for _, setBack := range slices.Backward(setBacks) {
		if setBack.Time < t {
			return l.bisect(ctx, t, setBack.Position, head)
		}
	}
	return first, err
}

// bisect needs no index, since only a clock that is set back makes time go back. What was pruned counts as earlier.
// The query takes a packed event to be as late as the last of its pack, so it may stop short in one.
func (l *Log) bisect(ctx context.Context, t domain.Time, from, head domain.Position) (first domain.Position, err error) {
	err = l.pool.QueryRow(ctx, `
		WITH RECURSIVE search (low, high) AS (
			VALUES ($4::bigint, $3::bigint + 1)
			UNION ALL
			SELECT CASE WHEN late THEN low ELSE middle + 1 END, CASE WHEN late THEN middle ELSE high END
			FROM search, LATERAL (SELECT (low + high) / 2 AS middle) AS half,
				LATERAL (
					SELECT EXISTS (SELECT FROM events WHERE network = $1 AND position = middle AND time >= $2) OR
					EXISTS (SELECT FROM log_packs WHERE network = $1 AND segment = (middle - 1) / $5 AND last_time >= $2) AS late
				) AS probe
			WHERE low < high
		)
		SELECT max(low) FROM search`, l.network, t.UTC(), head, from, segmentSize).Scan(&first)
	if err != nil || first > head {
		return first, err
	}
	packed, err := l.unpackRange(ctx, first-1, segmentOf(first).last())
	if n := slices.IndexFunc(packed, func(r Record) bool { return r.Time >= t }); n >= 0 {
		first = min(packed[n].Position, head+1)
	}
	return first, err
}

// LastStepEnd returns the mark of the last step that ends at or before the position.
func (l *Log) LastStepEnd(ctx context.Context, position domain.Position) (mark Mark, err error) {
	err = l.pool.QueryRow(ctx,
		`SELECT position, hash FROM events WHERE network = $1 AND position <= $2 AND ends_step ORDER BY position DESC LIMIT 1`,
		l.network, position).Scan(&mark.Position, &mark.Hash)
	if !errors.Is(err, pgx.ErrNoRows) {
		return mark, err
	}
	for ; position > 0; position = segmentOf(position).after() {
		packed, err := l.unpackRange(ctx, segmentOf(position).after(), position)
		if err != nil {
			return Mark{}, err
		}
		for _, record := range slices.Backward(packed) {
			if record.EndsStep {
				return record.Mark(), nil
			}
		}
		if err := l.checkKept(ctx, position-1); err != nil {
			return Mark{}, err
		}
	}
	return Mark{}, l.checkKept(ctx, 0)
}

// Load returns the state at a mark that ends a step.
func (l *Log) Load(ctx context.Context, at Mark) (*domain.State, error) {
	state, from, err := l.readSnapshot(ctx, at.Position)
	if err != nil {
		return nil, err
	}
	if err := l.Advance(ctx, state, from, at); err != nil {
		return nil, err
	}
	return state, nil
}

// Advance brings a state from one mark to a later one. After an error the state is of no use.
func (l *Log) Advance(ctx context.Context, state *domain.State, from, to Mark) error {
	return l.Replay(ctx, state, from, to, nil)
}

// Replay is [Log.Advance] that calls seen after it applies each event.
func (l *Log) Replay(ctx context.Context, state *domain.State, from, to Mark, seen func(*domain.Event, *domain.Changes) error) error {
	chain := Chain{Last: from}
	err := l.Feed(ctx, &chain, to.Position, func(step []domain.Event) error {
		for n := range step {
			changes, err := state.Apply(&step[n])
			if err != nil {
				return &DamageError{step[n].Position, Contradictory, err.Error()}
			}
			if seen != nil {
				if err := seen(&step[n], changes); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil && (chain.Last != to || state.Position() != to.Position) {
		err = damage(to.Position, Altered, "its events do not lead to the step that should end at position %d", to.Position)
	}
	if err != nil {
		return fmt.Errorf("load network %s: %w", l.network, err)
	}
	return nil
}
