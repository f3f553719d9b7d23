package eventstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"

	"spawner/domain"
)

// A pack holds the records of one segment as compressed frames. Hashes do not compress, so it keeps only
// the first and the last, and the others are computed again. Packs begin the log, and loose events end it.

var (
	// The errors are those of bad options.
	packEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20),
			zstd.WithEncoderLevel(zstd.SpeedBetterCompression))
		return encoder
	})
	packDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return decoder
	})
)

func encodePack(records []Record) []byte {
	var frames []byte
	for n, record := range records {
		if n > 0 && n < len(records)-1 {
			record.Hash = Hash{}
		}
		frames = record.appendFrame(frames)
	}
	return packEncoder().EncodeAll(frames, nil)
}

func decodePack(pack []byte) ([]Record, error) {
	frames, err := packDecoder().DecodeAll(pack, nil)
	if err != nil {
		return nil, err
	}
	records, err := parseFrames(frames)
	if err != nil || len(records) == 0 {
		return nil, errShortFrame
	}
	last := records[len(records)-1].Hash
	for n := 1; n < len(records); n++ {
		records[n].Hash = records[n].hashAfter(records[n-1].Hash)
	}
	if records[len(records)-1].Hash != last {
		return nil, errors.New("they do not lead to the hash at its end")
	}
	return records, nil
}

// unpack returns the records of a segment, or none if it is not packed. Callers look for loose events first:
// those that they miss because they were packed meanwhile are here by then.
func (l *Log) unpack(ctx context.Context, s segment) ([]Record, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var (
		pack     []byte
		lastTime time.Time
	)
	err := l.pool.QueryRow(ctx, `SELECT records, last_time FROM log_packs WHERE network = $1 AND segment = $2`,
		l.network, s).Scan(&pack, &lastTime)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	records, err := decodePack(pack)
	if end := len(records) - 1; err == nil && (records[end].Position != s.last() || records[end].Time != domain.TimeOf(lastTime)) {
		err = errors.New("it does not end at the position and the time that its row gives")
	}
	if err != nil {
		return nil, damage(s.after()+1, Altered, "the pack of events %d to %d is damaged: %v", s.after()+1, s.last(), err)
	}
	return records, nil
}

// unpackRange returns the packed records after one position up to and including another.
func (l *Log) unpackRange(ctx context.Context, after, upTo domain.Position) (found []Record, _ error) {
	for s := segmentOf(after + 1); after < upTo && s.after() < upTo; s++ {
		records, err := l.unpack(ctx, s)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(records, func(r Record) bool { return r.Position <= after || r.Position > upTo })...)
	}
	return found, nil
}

// Span is the times of the first and the last of some events.
type Span struct{ From, To domain.Time }

// PackNext packs the oldest loose segment if all of it is older than a time, and reports whether it did. It first
// calls also, which packs what else belongs to that span. It refuses to pack damage, whose exact place would be lost.
func (l *Log) PackNext(ctx context.Context, before domain.Time, also func(context.Context, Span) error) (packed bool, _ error) {
	records, err := l.dueForPacking(ctx, before)
	if records == nil {
		return false, err
	}
	first, last := &records[0], &records[len(records)-1]
	if err := also(ctx, Span{first.Time, last.Time}); err != nil {
		return false, err
	}
	err = pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		deleted, err := tx.Exec(ctx, `DELETE FROM events WHERE network = $1 AND position BETWEEN $2 AND $3`,
			l.network, first.Position, last.Position)
		if err != nil {
			return err
		} else if deleted.RowsAffected() != int64(len(records)) {
			return errOvertaken
		}
		if err := l.dropForeignSnapshots(ctx, tx, records); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO log_packs VALUES ($1, $2, $3, $4)`,
			l.network, segmentOf(last.Position), last.Time.UTC(), encodePack(records))
		return err
	})
	if errors.Is(err, errOvertaken) {
		return false, nil
	}
	return err == nil, err
}

var errOvertaken = errors.New("another controller has packed or pruned these events")

// dueForPacking leaves the head loose, and what the index has yet to enter. What is later than the head was written
// by a clock that was ahead. It is due at once, or all that follows it would wait until that time had come.
func (l *Log) dueForPacking(ctx context.Context, before domain.Time) ([]Record, error) {
	indexed, err := l.indexed(ctx)
	if err != nil {
		return nil, err
	}
	var first, last domain.Position
	err = l.pool.QueryRow(ctx, `
		SELECT oldest.position, ending.position
		FROM (SELECT min(position) AS position FROM events WHERE network = $1) AS oldest
		JOIN events AS ending ON ending.network = $1 AND ending.position = ((oldest.position - 1) / $2 + 1) * $2
		JOIN events AS head ON head.network = $1 AND head.position = (SELECT position FROM log_heads WHERE network = $1)
		WHERE (ending.time < $3 OR ending.time > head.time) AND ending.position <= $4 AND ending.position < head.position`,
		l.network, segmentSize, before.UTC(), indexed.after()).Scan(&first, &last)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	records, err := l.between(ctx, first-1, last)
	if errors.Is(err, ErrPruned) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for n := 1; n < len(records); n++ {
		if err := records[n].checkAfter(records[n-1].Mark()); err != nil {
			return nil, fmt.Errorf("%w; `spawner audit verify` says more", err)
		}
	}
	return records, nil
}

// prunePacks drops the packs before the base, and cuts the front off the one that holds it.
func (l *Log) prunePacks(ctx context.Context, base domain.Position) error {
	rows, _ := l.pool.Query(ctx, `SELECT segment FROM log_packs WHERE network = $1 AND segment <= $2 ORDER BY segment`,
		l.network, segmentOf(base))
	segments, err := pgx.CollectRows(rows, pgx.RowTo[segment])
	for n := 0; n < len(segments) && err == nil; n++ {
		err = l.prunePack(ctx, segments[n], base)
	}
	return err
}

func (l *Log) prunePack(ctx context.Context, s segment, base domain.Position) error {
	records, err := l.unpack(ctx, s)
	if records == nil || records[0].Position >= base {
		return err
	}
	cut := min(int(base-records[0].Position), len(records))
	var marks []byte
	for n := range cut {
		marks = append(marks, records[n].Hash[:keptOfHash]...)
	}
	var prune pgx.Batch
	prune.Queue(`INSERT INTO pruned_marks VALUES ($1, $2, $3)`, l.network, records[0].Position, marks)
	if kept := records[cut:]; len(kept) > 0 {
		prune.Queue(`UPDATE log_packs SET records = $3 WHERE network = $1 AND segment = $2`, l.network, s, encodePack(kept))
	} else {
		prune.Queue(`DELETE FROM log_packs WHERE network = $1 AND segment = $2`, l.network, s)
	}
	return l.pool.SendBatch(ctx, &prune).Close()
}
