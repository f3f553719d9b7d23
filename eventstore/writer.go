package eventstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/domain"
	"spawner/eventstore/bulk"
)

var (
	// ErrFenced means that the log is no longer as this writer left it.
	ErrFenced = errors.New("the log has moved on without this owner")
	// ErrDeposed means that another writer has claimed the log.
	ErrDeposed = errors.New("another controller has taken over the network")
)

// mayClaim is the SQL condition for a claim, with the writer's name and epoch as $2 and $3. A stored epoch below the
// writer's means that the database was restored.
const mayClaim = `$3::bigint = 0 OR head.owner = $2 OR head.epoch < $3`

// thisCopy is the SQL for a name that changes when the tables are loaded from a dump. A restart or a standby keeps it.
const thisCopy = `(SELECT concat_ws('/', system_identifier, current_database(), pg_relation_filenode('log_heads'))
	FROM pg_control_system())`

// Writer appends to a log. After any error the outcome is unknown, and its owner
// must call [Writer.Claim] and reload. It is not safe for concurrent use.
type Writer struct {
	log   *Log
	name  string
	epoch int64
	head  Mark
	// restored is what the last claim found.
	restored bool

	sealer    sealer
	arguments bulk.Arguments
}

// NewWriter returns a writer that has yet to claim the log. No two writers of a
// log may have the same name at the same time.
func (l *Log) NewWriter(name string) *Writer { return &Writer{log: l, name: name} }

// Claim begins a new epoch and returns the head. It waits out any append in
// flight, and fences off those still to arrive. The first claim deposes whoever
// owns the log; a later one does not, and fails with [ErrDeposed].
func (w *Writer) Claim(ctx context.Context) (Mark, error) {
	err := w.log.pool.QueryRow(ctx, `
		WITH before AS (SELECT owner, claimed_in FROM log_heads WHERE network = $1)
		INSERT INTO log_heads AS head VALUES ($1, $2, $3::bigint + 1, 0, $4, `+thisCopy+`)
		ON CONFLICT (network) DO UPDATE SET owner = $2, epoch = greatest(head.epoch, $3) + 1, claimed_in = excluded.claimed_in
		WHERE `+mayClaim+`
		RETURNING epoch, position, hash, EXISTS (SELECT FROM before WHERE before.owner = $5 OR before.claimed_in NOT IN ('', head.claimed_in))`,
		w.log.network, w.name, w.epoch, make([]byte, len(Hash{})), restoredOwner,
	).Scan(&w.epoch, &w.head.Position, &w.head.Hash, &w.restored)
	if errors.Is(err, pgx.ErrNoRows) {
		return Mark{}, ErrDeposed
	}
	return w.head, err
}

// restoredOwner stands in for the owner of a log that came from a backup. No writer has that name.
const restoredOwner = "(restored)"

// MarkRestored lets the next owner of each log know that it came from a backup, whatever its schema.
func MarkRestored(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `UPDATE log_heads SET owner = $1`, restoredOwner)
	return err
}

// MarkDoubtful is [MarkRestored] for logs that may only have stood still, and deposes no owner.
func MarkDoubtful(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, `UPDATE log_heads SET claimed_in = '(unknown)'`)
	return err
}

// FoundRestored reports whether the last claim was the first since either mark, or since a dump was loaded.
func (w *Writer) FoundRestored() bool { return w.restored }

// CheckClaim returns [ErrDeposed] if a claim would, and changes nothing.
func (w *Writer) CheckClaim(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var deposed bool
	err := w.log.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM log_heads AS head WHERE network = $1 AND NOT (`+mayClaim+`))`,
		w.log.network, w.name, w.epoch).Scan(&deposed)
	if deposed {
		return ErrDeposed
	}
	return err
}

// Head is the mark of the last event that this writer knows to be committed.
func (w *Writer) Head() Mark { return w.head }

// Append commits whole steps, all or nothing, in one round trip. With no events it only proves
// that this writer still owns the log. The records are valid until the next call.
func (w *Writer) Append(ctx context.Context, steps ...[]domain.Event) ([]Record, error) {
	records, err := w.sealer.seal(w.head, steps)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, w.checkEpoch(ctx)
	}
	head := records[len(records)-1].Mark()
	result, err := w.insert(ctx, records, head)
	if err != nil {
		return nil, fmt.Errorf("append to the log: %w", err)
	}
	if result.RowsAffected() == 0 {
		return nil, ErrFenced
	}
	w.head = head
	return records, nil
}

func (w *Writer) insert(ctx context.Context, records []Record, head Mark) (pgconn.CommandTag, error) {
	conn, err := w.log.pool.Acquire(ctx)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	defer conn.Release()
	a := &w.arguments
	bulk.Add(a, bulk.Text, string(w.log.network))
	bulk.Add(a, bulk.Bigint, w.epoch)
	bulk.Add(a, bulk.Bigint, int64(w.head.Position))
	bulk.Add(a, bulk.Bigint, int64(head.Position))
	bulk.Add(a, bulk.Bytea, head.Hash[:])
	bulk.AddColumn(a, bulk.Bigint, records, func(r *Record) int64 { return int64(r.Position) })
	bulk.AddColumn(a, bulk.Timestamp, records, func(r *Record) time.Time { return r.Time.UTC() })
	bulk.AddColumn(a, bulk.Text, records, func(r *Record) string { return string(r.Type) })
	bulk.AddColumn(a, bulk.Smallint, records, func(r *Record) int16 { return r.Version })
	bulk.AddColumn(a, bulk.Text, records, func(r *Record) string { return string(r.Actor) })
	bulk.AddColumn(a, bulk.Text, records, func(r *Record) string { return string(r.Request) })
	bulk.AddColumn(a, bulk.Bigint, records, func(r *Record) int64 { return int64(r.Fingerprint) })
	bulk.AddColumn(a, bulk.Bigint, records, func(r *Record) int64 { return int64(r.Cause) })
	bulk.AddColumn(a, bulk.Text, records, func(r *Record) string { return r.Concerns })
	bulk.AddColumn(a, bulk.Boolean, records, func(r *Record) bool { return r.EndsStep })
	bulk.AddColumn(a, bulk.Bytea, records, func(r *Record) []byte { return r.Body })
	bulk.AddColumn(a, bulk.Bytea, records, func(r *Record) []byte { return r.Hash[:] })
	return a.Exec(ctx, conn.Conn(), `
		WITH fence AS (
			UPDATE log_heads SET position = $4::bigint, hash = $5::bytea
			WHERE network = $1::text AND epoch = $2::bigint AND position = $3::bigint RETURNING network
		)
		INSERT INTO events (network, position, time, type, version, actor, request_id, fingerprint, cause, concerns, ends_step, body, hash)
		SELECT network, unnest($6::bigint[]), unnest($7::timestamptz[]), unnest($8::text[]), unnest($9::smallint[]),
			unnest($10::text[]), unnest($11::text[]), unnest($12::bigint[]), unnest($13::bigint[]),
			unnest($14::text[]), unnest($15::boolean[]), unnest($16::bytea[]), unnest($17::bytea[])
		FROM fence`)
}

func (w *Writer) checkEpoch(ctx context.Context) error {
	var owned bool
	err := w.log.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM log_heads WHERE network = $1 AND epoch = $2 AND position = $3)`,
		string(w.log.network), w.epoch, int64(w.head.Position)).Scan(&owned)
	if err == nil && !owned {
		return ErrFenced
	}
	return err
}
