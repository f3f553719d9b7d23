package installation

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"spawner/domain"
	"spawner/internal/layers"
)

// partSize bounds the memory of a transfer, and the time for which it holds a connection.
const partSize = 1 << 20

// Archive keeps one network's template files by their checksums, where every controller finds them.
type Archive struct {
	pool    *pgxpool.Pool
	network domain.NetworkID
	writes  *semaphore.Weighted
}

// Archive returns a network's archive.
func (i *Installation) Archive(network domain.NetworkID) Archive {
	return Archive{i.pool, network, i.archiving}
}

// inBulk runs a statement about many files. Right after a large upload the table's statistics still say
// that it is almost empty, and the query plan for that case takes quadratic time.
func (a Archive) inBulk(ctx context.Context, run func(pgx.Tx) error) error {
	options := pgx.TxOptions{BeginQuery: `BEGIN; SET LOCAL enable_nestloop = off; SET LOCAL plan_cache_mode = force_custom_plan`}
	return pgx.BeginTxFunc(ctx, a.pool, options, run)
}

// Lacking returns those of the checksums that the archive does not hold, and notes that the others are wanted.
func (a Archive) Lacking(ctx context.Context, checksums []domain.Checksum) (lacking []domain.Checksum, _ error) {
	err := a.inBulk(ctx, func(tx pgx.Tx) (err error) {
		// What was wanted a moment ago is far from being collected, and is not written again. Locking in order keeps two uploads from deadlock.
		rows, _ := tx.Query(ctx, `
			WITH held AS (
				SELECT checksum, wanted_at > now() - interval '10 minutes' AS fresh
				FROM layer_parts WHERE network = $1 AND part = 0 AND checksum = ANY ($2)
			), renewed AS (
				UPDATE layer_parts SET wanted_at = now() WHERE network = $1 AND part = 0 AND checksum = ANY (ARRAY(
					SELECT checksum FROM layer_parts
					WHERE network = $1 AND part = 0 AND checksum = ANY (ARRAY(SELECT checksum FROM held WHERE NOT fresh)) ORDER BY checksum FOR UPDATE))
				RETURNING checksum)
			SELECT unnest($2::text[]) EXCEPT SELECT checksum FROM held WHERE fresh EXCEPT SELECT checksum FROM renewed`, a.network, checksums)
		lacking, err = pgx.CollectRows(rows, pgx.RowTo[domain.Checksum])
		return err
	})
	return lacking, err
}

// Write stores content whole or not at all. It does not wait for the disk: the
// commit of the first event that refers to the content does that for it.
func (a Archive) Write(ctx context.Context, checksum domain.Checksum, content io.Reader) error {
	return a.write(ctx, func(tx pgx.Tx) error {
		// A part that is not full ends the content.
		for part := 0; ; part++ {
			piece, err := io.ReadAll(io.LimitReader(content, partSize))
			if err == nil {
				_, err = tx.Exec(ctx, `INSERT INTO layer_parts VALUES ($1, $2, $3, $4)
					ON CONFLICT (network, checksum, part) DO UPDATE SET wanted_at = now()`, a.network, checksum, part, piece)
			}
			if err != nil || len(piece) < partSize {
				return err
			}
		}
	})
}

// WriteBatch is [Archive.Write] for many files, each of which is smaller than a part.
func (a Archive) WriteBatch(ctx context.Context, batch layers.Batch) error {
	checksums := slices.Sorted(maps.Keys(batch)) // in the order of all other locks
	contents := make([][]byte, len(checksums))
	for n, checksum := range checksums {
		contents[n] = batch[checksum]
	}
	return a.write(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			INSERT INTO layer_parts SELECT $1, checksum, 0, coalesce(content, '') FROM unnest($2::text[], $3::bytea[]) AS batch (checksum, content)
			ON CONFLICT (network, checksum, part) DO UPDATE SET wanted_at = now()`, a.network, checksums, contents)
		return err
	})
}

func (a Archive) write(ctx context.Context, run func(pgx.Tx) error) error {
	if err := a.writes.Acquire(ctx, 1); err != nil {
		return err
	}
	defer a.writes.Release(1)
	return pgx.BeginTxFunc(ctx, a.pool, pgx.TxOptions{BeginQuery: `BEGIN; SET LOCAL synchronous_commit = off`}, run)
}

// ReadBatch returns those of some small files that the archive holds.
func (a Archive) ReadBatch(ctx context.Context, checksums []domain.Checksum) (layers.Batch, error) {
	rows, _ := a.pool.Query(ctx, `
		SELECT checksum, (SELECT content FROM layer_parts WHERE network = $1 AND checksum = wanted.checksum AND part = 0)
		FROM unnest($2::text[]) AS wanted (checksum)`, a.network, checksums)
	var (
		batch    = layers.Batch{}
		checksum domain.Checksum
		content  []byte
	)
	_, err := pgx.ForEachRow(rows, []any{&checksum, &content}, func() error {
		if content != nil {
			batch[checksum] = content
		}
		return nil
	})
	return batch, err
}

// Sizes measures those of the contents that the archive holds, without reading them.
func (a Archive) Sizes(ctx context.Context, checksums []domain.Checksum) (map[domain.Checksum]int64, error) {
	sizes := map[domain.Checksum]int64{}
	err := a.inBulk(ctx, func(tx pgx.Tx) error {
		var (
			checksum domain.Checksum
			size     int64
		)
		rows, _ := tx.Query(ctx, `
			SELECT checksum, sum(octet_length(content)) FROM layer_parts WHERE network = $1 AND checksum = ANY ($2) GROUP BY checksum`,
			a.network, checksums)
		_, err := pgx.ForEachRow(rows, []any{&checksum, &size}, func() error {
			sizes[checksum] = size
			return nil
		})
		return err
	})
	return sizes, err
}

// walLimit is PostgreSQL's default for max_wal_size, near which it reuses its write-ahead log.
const walLimit = domain.GiB

// LocalRoom counts the table and the write-ahead log, if the database runs on this machine.
func (a Archive) LocalRoom(size domain.Bytes) domain.Bytes {
	host := a.pool.Config().ConnConfig.Host
	if !filepath.IsAbs(host) && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return 0
	}
	return size + min(size, walLimit)
}

// List returns the checksums of all that the archive holds.
func (a Archive) List(ctx context.Context) ([]domain.Checksum, error) {
	rows, _ := a.pool.Query(ctx, `SELECT checksum FROM layer_parts WHERE network = $1 AND part = 0`, a.network)
	return pgx.CollectRows(rows, pgx.RowTo[domain.Checksum])
}

// Now reads the database's clock, which all controllers share.
func (a Archive) Now(ctx context.Context) (now time.Time, err error) {
	err = a.pool.QueryRow(ctx, `SELECT now()`).Scan(&now)
	return now, err
}

// DeleteAllBut spares what is kept, and what has been wanted since the time. The lock on
// a content's first part decides a race: an upload either spares it or finds it lacking.
func (a Archive) DeleteAllBut(ctx context.Context, kept []domain.Checksum, wantedSince time.Time) error {
	return a.inBulk(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			DELETE FROM layer_parts WHERE network = $1 AND checksum IN (
				SELECT checksum FROM layer_parts
				WHERE network = $1 AND part = 0 AND wanted_at < $3 AND NOT EXISTS (SELECT FROM unnest($2::text[]) AS kept WHERE kept = checksum)
				FOR UPDATE SKIP LOCKED)`, a.network, kept, wantedSince)
		return err
	})
}

// Open returns a reader that fails with [fs.ErrNotExist] if the archive lacks the content.
func (a Archive) Open(ctx context.Context, checksum domain.Checksum) io.Reader {
	return &partReader{ctx: ctx, archive: a, checksum: checksum}
}

type partReader struct {
	ctx      context.Context
	archive  Archive
	checksum domain.Checksum
	next     int
	piece    bytes.Reader
}

func (r *partReader) Read(into []byte) (int, error) {
	if r.piece.Len() == 0 && (r.next == 0 || r.piece.Size() == partSize) {
		var piece []byte
		err := r.archive.pool.QueryRow(r.ctx, `SELECT content FROM layer_parts WHERE network = $1 AND checksum = $2 AND part = $3`,
			r.archive.network, r.checksum, r.next).Scan(&piece)
		if errors.Is(err, pgx.ErrNoRows) {
			return 0, fs.ErrNotExist
		} else if err != nil {
			return 0, err
		}
		r.piece.Reset(piece)
		r.next++
	}
	return r.piece.Read(into)
}
