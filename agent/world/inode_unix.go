//go:build unix

package world

import (
	"io/fs"
	"syscall"
)

func inodeOf(info fs.FileInfo) (_ inode, shared, sparse bool) {
	const blockSize = 512
	stat := info.Sys().(*syscall.Stat_t)
	device := uint64(stat.Dev) //nolint:unconvert // Its type depends on the platform.
	return inode{device, stat.Ino}, stat.Nlink > 1, stat.Blocks*blockSize+holeSize < info.Size()
}
