package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/gzip"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/disk"
	"spawner/internal/durable"
	"spawner/projections"
)

const (
	archiveSuffix = ".jsonl.gz"
	// archivedEventSize is what an event usually takes in an archive.
	archivedEventSize = 128
)

// Retain prunes what is older than the age, again and again until ctx ends, and tells ran of each outcome.
func (m *Maintenance) Retain(ctx context.Context, age time.Duration, ran func(wire.Pruning, error)) {
	for ticks := time.Tick(min(max(age/24, time.Second), time.Hour)); ; {
		if pruning, err := m.Prune(ctx, domain.TimeOf(time.Now().Add(-age))); !errors.Is(err, errBusy) {
			ran(pruning, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// Prune archives the events from before a time, and only then deletes them. It refuses to cut off a damaged part.
func (m *Maintenance) Prune(ctx context.Context, before domain.Time) (pruning wire.Pruning, _ error) {
	err := m.alone(ctx, func(conn *pgx.Conn) error {
		base, err := m.log.Base(ctx)
		if err != nil {
			return err
		}
		next, err := m.nextBase(ctx, conn, before)
		if err != nil {
			return err
		}
		if next.Position > base.Position {
			if pruning.Archive, err = m.moveBase(ctx, next); err != nil {
				return err
			}
			pruning.Events, base = int64(next.Position-base.Position), next
		}
		if base.Position == 0 {
			return nil
		}
		pruning.Base = base.LogMark()
		if err := errors.Join(m.log.Prune(ctx), projections.Prune(ctx, conn, m.network, base.Position)); err != nil {
			return err
		}
		return m.compact(ctx, conn)
	})
	if damage, damaged := errors.AsType[*eventstore.DamageError](err); damaged {
		err = refuse(domain.Conflict, "nothing was pruned, since %v; `spawner audit verify` says more", damage)
	}
	return pruning, err
}

// compact gives a full disk the room back, which PostgreSQL would keep for later rows. It locks each table while it
// copies what is left, so that must be little enough to fit beside it.
func (m *Maintenance) compact(ctx context.Context, conn *pgx.Conn) error {
	if m.RoomIfFull == nil {
		return nil
	}
	for _, table := range []string{"events", "log_packs", "sessions", "instances"} {
		free, full := m.RoomIfFull()
		if !full {
			return nil
		}
		var left domain.Bytes
		if err := conn.QueryRow(ctx, `SELECT coalesce(sum(pg_column_size(t.*)), 0) FROM `+table+` AS t`).Scan(&left); err != nil {
			return err
		}
		if 3*left < free { // with its indexes, and the write-ahead log
			if _, err := conn.Exec(ctx, `VACUUM FULL `+table); err != nil {
				return err
			}
		}
	}
	return nil
}

// nextBase never passes the read models' checkpoint, from which every follower starts.
func (m *Maintenance) nextBase(ctx context.Context, conn *pgx.Conn, before domain.Time) (eventstore.Mark, error) {
	checkpoint, err := projections.Checkpoint(ctx, conn, m.network)
	if err != nil {
		return eventstore.Mark{}, err
	}
	kept, err := m.log.FirstAtOrAfter(ctx, before, checkpoint.Position)
	if err != nil {
		return eventstore.Mark{}, err
	}
	next, err := m.log.LastStepEnd(ctx, kept-1)
	if errors.Is(err, eventstore.ErrPruned) {
		return eventstore.Mark{}, nil
	}
	return next, err
}

// moveBase replays from the old base and not from a snapshot. Snapshots are only a
// cache, and after pruning this state is the only record of the past.
func (m *Maintenance) moveBase(ctx context.Context, to eventstore.Mark) (archive string, _ error) {
	state, from, err := m.log.LoadBase(ctx)
	if err != nil {
		return "", err
	}
	if err := disk.CheckRoom(m.archives, domain.Bytes(to.Position-from.Position)*archivedEventSize, disk.Floor/2); err != nil {
		return "", refuse(domain.Conflict, "nothing was pruned, since the archive cannot be written: %v; "+
			"prune less at a time, and move each archive to another disk", err)
	}
	if err := m.log.Advance(ctx, state, from, to); err != nil {
		return "", err
	}
	// With the hash in its name, no archive replaces one of the history from before a restore.
	archive = filepath.Join(m.archives, fmt.Sprintf("%012d-%012d-%x%s", from.Position+1, to.Position, to.Hash[:4], archiveSuffix))
	if err = os.MkdirAll(m.archives, 0o700); err == nil {
		err = durable.WriteFile(archive, func(file io.Writer) error {
			compressor := gzip.NewWriter(file)
			return errors.Join(m.log.Export(ctx, compressor, from, to), compressor.Close())
		})
	}
	if _, damaged := errors.AsType[*eventstore.DamageError](err); err != nil && !damaged {
		return "", refuse(domain.Conflict, "nothing was pruned, since the archive cannot be written: %v", err)
	} else if err != nil {
		return "", err
	}
	return archive, m.log.MoveBase(ctx, state, to)
}

// VerifyArchives checks the hash chain through a directory's archives, and returns the marks at its two ends.
func VerifyArchives(dir string) (first, last eventstore.Mark, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return first, last, err
	}
	var chain eventstore.Chain
	for _, entry := range entries {
		if matched, _ := filepath.Match("[0-9]*"+archiveSuffix, entry.Name()); !matched {
			continue
		}
		err := readArchive(filepath.Join(dir, entry.Name()), func(record *eventstore.Record) (err error) {
			if first.Position == 0 {
				if first = record.Mark(); first.Position > 1 { // older archives have been thrown away
					chain.Last = first
				}
			}
			if record.Position > chain.Last.Position { // a pruning that was cut short is archived again
				_, err = chain.Add(record)
			}
			return err
		})
		if err != nil {
			return first, last, fmt.Errorf("%s: %w", entry.Name(), err)
		}
	}
	if first.Position == 0 {
		return first, last, fmt.Errorf("%s holds no archive; each network has a directory of its own", dir)
	}
	return first, chain.Last, nil
}

// CheckReach fails if a directory's archives, which were seen to end at a mark, leave a gap before the log's base.
func CheckReach(dir string, last eventstore.Mark, base domain.Position) (err error) {
	if last.Position < base { // the log may have been pruned again since they were read
		_, last, err = VerifyArchives(dir)
	}
	if err == nil && last.Position < base {
		err = fmt.Errorf("events %d to %d were pruned, and no archive in %s has them; another controller's directory may",
			last.Position+1, base, dir)
	}
	return err
}

func readArchive(path string, handle func(*eventstore.Record) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	return eventstore.ReadExport(lines, handle)
}
