package postgres

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"spawner/internal/disk"
	"spawner/internal/durable"
)

const (
	// spareSegments brings a new cluster to the min_wal_size that a used one keeps.
	spareSegments = 4
	// roomForSpares leaves a small disk alone.
	roomForSpares = 1 << 30
)

// addSpareWAL is for a cluster that has never run. PostgreSQL would make each of these files within a commit, which
// then takes 50 ms, and every player waits for it.
func (c *cluster) addSpareWAL(data string) error {
	if free, err := disk.Free(data); err != nil || free < roomForSpares {
		return err
	}
	root, err := os.OpenRoot(data)
	if err != nil {
		return err
	}
	defer root.Close()
	name := func(segment int) string { return fmt.Sprintf("pg_wal/00000001%016X", segment) }
	first, err := root.Stat(name(1))
	if errors.Is(err, os.ErrNotExist) { // this PostgreSQL begins elsewhere
		return nil
	} else if err != nil {
		return err
	}
	for segment := range spareSegments {
		if err := c.writeZeros(root, name(2+segment), first.Size()); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return durable.Sync(filepath.Join(data, "pg_wal"))
}

// writeZeros makes no hole, which a commit would have to fill.
func (c *cluster) writeZeros(root *os.Root, name string, size int64) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if owner := c.account.credential; owner != nil {
		err = file.Chown(int(owner.Uid), int(owner.Gid))
	}
	// In the pages that PostgreSQL writes: Linux would write all of a larger piece back at each commit.
	for page, written := make([]byte, 8<<10), int64(0); written < size && err == nil; written += int64(len(page)) {
		_, err = file.Write(page)
	}
	return errors.Join(err, file.Sync(), file.Close())
}
