//go:build unix

package restic

import (
	"io/fs"
	"syscall"

	"spawner/internal/durable"
)

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{
		mode: info.Mode(), size: info.Size(), modified: info.ModTime().UnixNano(), changed: changeTime(stat),
		device: uint64(stat.Dev), inode: stat.Ino, links: uint32(stat.Nlink), uid: stat.Uid, gid: stat.Gid, //nolint:unconvert // not everywhere
	}
}

func syncDir(dir string) error { return durable.Sync(dir) }
