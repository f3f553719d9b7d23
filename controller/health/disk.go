package health

import (
	"context"

	"spawner/domain"
	"spawner/internal/disk"
)

const (
	// lowRoom is where the warning begins, and fullRoom where only the reserve and the floor are left.
	lowRoom  = domain.GiB
	fullRoom = disk.ReserveSize + disk.Floor
	// margin keeps a disk at either limit from flapping.
	margin = 32 * domain.MiB
	// crampedWAL has PostgreSQL use its write-ahead log's files again, where it would add a gigabyte of them.
	crampedWAL = "32MB"
)

// DiskFull reports whether the controller's own database lives on the reserve.
func (w *Watch) DiskFull() bool { return w.diskFull.Load() }

// RoomIfFull is [Watch.DiskFull] with the room that is left.
func (w *Watch) RoomIfFull() (free domain.Bytes, full bool) {
	free, err := disk.Free(string(w.config.Dir))
	return free, err == nil && w.DiskFull()
}

// diskWatch belongs to the goroutine of its check.
type diskWatch struct {
	*Watch
	reserve disk.Reserve
	low     bool
	// cramped is nil until the database has been told.
	cramped *bool
}

func (w *Watch) diskCheck() Check {
	return (&diskWatch{Watch: w, reserve: disk.Reserve(w.config.Dir.Reserve())}).check
}

func below(room, limit domain.Bytes, was bool) bool {
	return room < limit || was && room < limit+margin
}

func (d *diskWatch) check(ctx context.Context) (found []domain.ControllerTrouble) {
	name := d.config.Controller
	room, err := d.reserve.Room()
	if err != nil {
		return trouble(domain.DiskLow, "Controller %s cannot measure the disk of its data directory: %v", name, err)
	}
	if d.low = below(room, lowRoom, d.low); d.low {
		found = trouble(domain.DiskLow, "The disk of controller %s has less than %d GiB free. Free some, before it is full.",
			name, lowRoom/domain.GiB)
	}
	if d.config.OwnDatabase == nil {
		return found
	}
	full := below(room, fullRoom, d.DiskFull())
	switch wasFull := d.diskFull.Swap(full); {
	case !full:
		err = d.reserve.Keep()
	case wasFull: // not at first sight, or whatever is filling the disk would take the reserve too
		err = d.reserve.Spend()
	}
	if err == nil {
		err = d.cramp(ctx, full)
	}
	if err != nil && ctx.Err() == nil {
		d.config.Logger.Debug("cannot see to the disk's reserve yet", "error", err)
	}
	if full {
		found = append(found, trouble(domain.DiskFull, "The disk of controller %s is full. Matches go on, but no queue takes players. "+
			"Free some of it, or run `spawner audit prune`.", name)...)
	}
	return found
}

func (d *diskWatch) cramp(ctx context.Context, cramped bool) error {
	if d.cramped != nil && *d.cramped == cramped {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkInterval)
	defer cancel()
	db, change := d.config.OwnDatabase, `ALTER SYSTEM RESET max_wal_size`
	if cramped {
		change = `ALTER SYSTEM SET max_wal_size = '` + crampedWAL + `'`
	}
	var was bool
	if err := db.QueryRow(ctx, `SELECT current_setting('max_wal_size') = $1`, crampedWAL).Scan(&was); err != nil {
		return err
	}
	if was != cramped {
		for _, statement := range []string{change, `SELECT pg_reload_conf()`} {
			if _, err := db.Exec(ctx, statement); err != nil {
				return err
			}
		}
	}
	d.cramped = &cramped
	return nil
}
