package eventstore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/domain"
	"spawner/eventstore/bulk"
	"spawner/internal/fastjson"
)

const (
	// snapshotInterval is about how many events a load may have to replay, at the head or anywhere before it.
	snapshotInterval = 200_000
	// Above usualSnapshotSize the interval grows with the snapshot's size, since each large one makes some players wait.
	usualSnapshotSize = 4 << 20
)

// usableSnapshots selects those of a network's snapshots that are of this history, whichever build wrote them.
// Those of packed events were checked when these were packed.
const usableSnapshots = `FROM snapshots WHERE network = $1 AND coalesce(
	(SELECT hash = snapshots.hash FROM events WHERE network = $1 AND position = snapshots.position),
	position < (SELECT min(position) FROM events WHERE network = $1))`

// dropForeignSnapshots drops those at the records' positions that are of another history.
func (l *Log) dropForeignSnapshots(ctx context.Context, tx pgx.Tx, records []Record) error {
	hashes := make([][]byte, len(records))
	for n := range records {
		hashes[n] = records[n].Hash[:]
	}
	_, err := tx.Exec(ctx, `DELETE FROM snapshots WHERE network = $1 AND position BETWEEN $2 AND $3 AND hash <> ALL($4)`,
		l.network, records[0].Position, records[len(records)-1].Position, hashes)
	return err
}

// RefreshSnapshot saves the snapshots that are due up to the mark. If it is nearly on time, it takes
// the one from recent, a committed state at or after the mark that nothing changes. Otherwise it replays the log.
func (l *Log) RefreshSnapshot(ctx context.Context, at Mark, recent func() (domain.Snapshot, Mark)) error {
	last, interval, err := l.snapshotSchedule(ctx)
	if err != nil || at.Position < last+interval {
		return err
	}
	if at.Position < last+interval*5/4 {
		snapshot, mark := recent()
		return l.writeSnapshot(ctx, snapshot, mark, throttled(ctx))
	}
	state, from, err := l.readSnapshot(ctx, at.Position)
	for err == nil && from.Position+interval <= at.Position {
		var next Mark
		if next, err = l.LastStepEnd(ctx, from.Position+interval); next.Position <= from.Position {
			next = at // one step is longer than the interval
		}
		if err == nil {
			err = l.Advance(ctx, state, from, next)
		}
		if from = next; err == nil {
			err = l.writeSnapshot(ctx, state.Snapshot(), next, unthrottled)
		}
	}
	return err
}

// snapshotSchedule returns the position of the last snapshot, or else the base, and how far after it the next is due.
func (l *Log) snapshotSchedule(ctx context.Context) (last, interval domain.Position, err error) {
	var size int64
	err = l.pool.QueryRow(ctx, `
		WITH latest AS (SELECT position, length(state) AS size `+usableSnapshots+` ORDER BY position DESC LIMIT 1)
		SELECT greatest(0, (SELECT position FROM latest), (SELECT position FROM log_bases WHERE network = $1)),
		coalesce((SELECT size FROM latest), 0)`,
		l.network).Scan(&last, &size)
	return last, max(l.snapshotInterval, l.snapshotInterval*domain.Position(size)/usualSnapshotSize), err
}

// SaveSnapshot builds the state at the mark from the log itself.
func (l *Log) SaveSnapshot(ctx context.Context, at Mark) error {
	state, err := l.Load(ctx, at)
	if err != nil {
		return err
	}
	return l.writeSnapshot(ctx, state.Snapshot(), at, unthrottled)
}

func (l *Log) writeSnapshot(ctx context.Context, snapshot domain.Snapshot, at Mark, pace pace) error {
	encoded, err := encodeState(snapshot, pace)
	if err != nil {
		return err
	}
	if held, err := l.Holds(ctx, at); !held { // the database was restored or pruned meanwhile
		return err
	}
	var a bulk.Arguments // pgx would keep the bytes for as long as the connection
	bulk.Add(&a, bulk.Text, string(l.network))
	bulk.Add(&a, bulk.Text, strconv.Itoa(Format()))
	bulk.Add(&a, bulk.Bigint, int64(at.Position))
	bulk.Add(&a, bulk.Bytea, at.Hash[:])
	bulk.Add(&a, bulk.Bytea, encoded)
	return l.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		_, err := a.Exec(ctx, conn.Conn(), `
			INSERT INTO snapshots (network, schema, position, hash, state) VALUES ($1::text, $2::text, $3::bigint, $4::bytea, $5::bytea)
			ON CONFLICT (network, position) DO UPDATE SET schema = $2, hash = $4, state = $5`)
		return err
	})
}

// readSnapshot returns the base if no snapshot up to the position can be used.
func (l *Log) readSnapshot(ctx context.Context, upTo domain.Position) (*domain.State, Mark, error) {
	var (
		mark    Mark
		encoded []byte
	)
	err := l.pool.QueryRow(ctx, `SELECT position, hash, state `+usableSnapshots+` AND position <= $2 ORDER BY position DESC LIMIT 1`,
		l.network, upTo).Scan(&mark.Position, &mark.Hash, &encoded)
	if errors.Is(err, pgx.ErrNoRows) {
		state, base, err := l.LoadBase(ctx)
		if err == nil && base.Position > upTo {
			return nil, Mark{}, prunedBefore(base)
		}
		return state, base, err
	} else if err != nil {
		return nil, Mark{}, fmt.Errorf("read the snapshot: %w", err)
	}
	switch state, err := decodeState(encoded, mark); {
	case err == nil:
		return state, mark, nil
	case !errors.Is(err, fastjson.ErrUnknownName): // a newer controller still has use for its own
		l.logger.Warn("dropping a damaged snapshot and replaying the log", "position", mark.Position, "error", err)
		if err := l.DropSnapshot(ctx, mark); err != nil {
			return nil, Mark{}, err
		}
	}
	return l.readSnapshot(ctx, mark.Position-1)
}

// Snapshots lists the marks of the snapshots that a load may use, oldest first.
func (l *Log) Snapshots(ctx context.Context) ([]Mark, error) {
	rows, _ := l.pool.Query(ctx, `SELECT position, hash `+usableSnapshots+` ORDER BY position`, l.network)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Mark])
}

// SnapshotAgrees reports whether the snapshot at the mark, if there still is one, holds that state.
func (l *Log) SnapshotAgrees(ctx context.Context, at Mark, state *domain.State) (bool, error) {
	var encoded []byte
	err := l.pool.QueryRow(ctx, `SELECT state `+usableSnapshots+` AND position = $2`, l.network, at.Position).Scan(&encoded)
	if errors.Is(err, pgx.ErrNoRows) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	decoded, err := decodeState(encoded, at)
	if err != nil {
		return errors.Is(err, fastjson.ErrUnknownName), nil // no load of this build would use it
	}
	stored, replayed := sha256.New(), sha256.New()
	err = errors.Join(fastjson.Write(stored, decoded.Snapshot()), fastjson.Write(replayed, state.Snapshot()))
	return bytes.Equal(stored.Sum(nil), replayed.Sum(nil)), err
}

// DropSnapshot forgets the snapshot at the mark.
func (l *Log) DropSnapshot(ctx context.Context, at Mark) error {
	_, err := l.pool.Exec(ctx, `DELETE FROM snapshots WHERE network = $1 AND position = $2`, l.network, at.Position)
	return err
}
