package doctor

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"spawner/agent"
	"spawner/domain"
	"spawner/internal/remedy"
)

func (m Machine) dataDir(context.Context) []Finding {
	dir := remedy.Quote(string(m.DataDir))
	if err := m.DataDir.CheckOwner(); err != nil {
		return []Finding{OfDataDir.failed(err, "")}
	}
	if err := checkWritable(m.nearestDir()); err != nil {
		return []Finding{OfDataDir.found(Failure, "this user cannot write in %s: %v", m.nearestDir(), err).
			mendedBy("sudo install -d -m 700 -o %d %s", os.Geteuid(), dir)}
	}
	_, address := m.DataDir.Address()
	_, membership := m.DataDir.Membership()
	_, site := agent.SiteOf(m.DataDir.Agent())
	if err := errors.Join(address, membership, site); err != nil {
		return []Finding{OfDataDir.failed(err, "restore that file from a backup, or give another --data-dir")}
	}
	return []Finding{OfDataDir.found(OK, "this user can keep data in %s", m.DataDir)}
}

func (m Machine) disk(context.Context) []Finding {
	headroom := agent.DefaultDiskHeadroom
	if m.Agent != nil {
		headroom = m.Agent.DiskHeadroom
	}
	dir := m.nearestDir()
	switch free, err := agent.FreeSpace(dir); {
	case err != nil:
		return []Finding{OfDisk.found(Skipped, "the free space of %s cannot be read: %v", dir, err)}
	case free < headroom:
		return []Finding{OfDisk.found(Failure, "%d MiB are free, below the headroom of %d MiB", free/domain.MiB, headroom/domain.MiB).
			mendedBy("sudo du -xhd 2 $(df --output=target %s | tail -1) | sort -h | tail  # shows what to delete", remedy.Quote(dir))}
	default:
		return []Finding{OfDisk.found(OK, "%.1f GiB are free", float64(free)/float64(domain.GiB))}
	}
}

// nearestDir is the data directory or, before the first start, the one that it will be made in.
func (m Machine) nearestDir() string {
	dir, _ := filepath.Abs(string(m.DataDir)) // without a working directory, nothing below can be read either
	for {
		if _, err := os.Stat(dir); err == nil || dir == filepath.Dir(dir) {
			return dir
		}
		dir = filepath.Dir(dir)
	}
}
