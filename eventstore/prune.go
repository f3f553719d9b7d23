package eventstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
)

const (
	// keptOfHash is how many bytes of a pruned event's hash stay.
	keptOfHash = 8
	// prunedAtOnce keeps each transaction short.
	prunedAtOnce = 10_000
)

// ErrPruned means that the events asked for lie before the log's base.
var ErrPruned = errors.New("that part of the log has been archived and pruned")

func prunedBefore(base Mark) error {
	return fmt.Errorf("%w: what is kept starts at position %d", ErrPruned, base.Position)
}

// Base returns the mark from which the log can be replayed, which is zero until it is pruned.
// The event at the base stays, so that checkpoints and snapshots there remain provable.
func (l *Log) Base(ctx context.Context) (base Mark, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err = l.pool.QueryRow(ctx, `SELECT position, hash FROM log_bases WHERE network = $1`, l.network).Scan(&base.Position, &base.Hash)
	if errors.Is(err, pgx.ErrNoRows) {
		return Mark{}, nil
	}
	return base, err
}

// checkKept fails if a replay cannot go on from the position.
func (l *Log) checkKept(ctx context.Context, from domain.Position) error {
	base, err := l.Base(ctx)
	if err == nil && from < base.Position {
		return prunedBefore(base)
	}
	return err
}

// LoadBase returns the state at the base.
func (l *Log) LoadBase(ctx context.Context) (_ *domain.State, base Mark, _ error) {
	var encoded []byte
	err := l.pool.QueryRow(ctx, `SELECT position, hash, state FROM log_bases WHERE network = $1`, l.network).
		Scan(&base.Position, &base.Hash, &encoded)
	if errors.Is(err, pgx.ErrNoRows) {
		return domain.NewState(), Mark{}, nil
	} else if err != nil {
		return nil, base, fmt.Errorf("read the log's base: %w", err)
	}
	state, err := decodeState(encoded, base)
	if err != nil {
		return nil, base, damage(base.Position, Altered,
			"the state at position %d, from which the pruned log starts, is damaged or of a newer Spawner: %v", base.Position, err)
	}
	return state, base, nil
}

// MoveBase makes the log start at a later mark, whose state is given. [Log.Prune] then frees the room.
func (l *Log) MoveBase(ctx context.Context, state *domain.State, to Mark) error {
	encoded, err := encodeState(state.Snapshot(), unthrottled)
	if err != nil {
		return err
	}
	_, err = l.pool.Exec(ctx, `
		WITH dropped AS (DELETE FROM snapshots WHERE network = $1 AND position < $2)
		INSERT INTO log_bases AS old VALUES ($1, $2, $3, $4)
		ON CONFLICT (network) DO UPDATE SET position = $2, hash = $3, state = $4 WHERE old.position < $2`,
		l.network, to.Position, to.Hash[:], encoded)
	return err
}

// Prune deletes the events before the base. If it is cut short, the next call goes on.
func (l *Log) Prune(ctx context.Context) error {
	base, err := l.Base(ctx)
	for more := base.Position > 0; more && err == nil; {
		err = l.pool.QueryRow(ctx, `
			WITH pruned AS (
				DELETE FROM events WHERE network = $1
					AND position < least($2, (SELECT min(position) FROM events WHERE network = $1) + $3)
				RETURNING position, hash
			), kept AS (
				INSERT INTO pruned_marks SELECT $1, min(position), string_agg(substr(hash, 1, $4), '' ORDER BY position)
				FROM pruned HAVING count(*) > 0
			)
			SELECT count(*) > 0 FROM pruned`, l.network, base.Position, prunedAtOnce, keptOfHash).Scan(&more)
	}
	if err != nil {
		return err
	}
	_, err = l.pool.Exec(ctx, `DELETE FROM log_index WHERE network = $1 AND segment < $2`, l.network, segmentOf(base.Position))
	return errors.Join(err, l.pruneVolumes(ctx, base.Position), l.prunePacks(ctx, base.Position))
}
