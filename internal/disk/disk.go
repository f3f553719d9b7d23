// Package disk tells how much room a disk has, and keeps some of it back.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	usage "github.com/shirou/gopsutil/v4/disk"

	"spawner/domain"
)

// Floor is the free space that a controller needs for its ordinary work. Nothing large may take it.
const Floor = 64 * domain.MiB

// ErrFull means that a disk lacks the room for something.
var ErrFull = errors.New("the disk is too full")

// FullError is an [ErrFull] with its figures.
type FullError struct {
	Dir              string
	Need, Keep, Free domain.Bytes
}

func (e *FullError) Error() string {
	return fmt.Sprintf("the disk of %s is too full: this needs %s, and it has %s free, of which %s must stay free",
		e.Dir, e.Need.Brief(), e.Free.Brief(), e.Keep.Brief())
}

func (*FullError) Unwrap() error { return ErrFull }

// Free measures the room that is left in a directory, or where it would be made. It leaves out root's reserve.
func Free(dir string) (domain.Bytes, error) {
	measured, err := usage.Usage(dir)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return Free(parent)
	} else if err != nil {
		return 0, err
	}
	return domain.Bytes(measured.Free), nil
}

// CheckRoom returns a [*FullError] unless a directory can take need, and still have keep free.
func CheckRoom(dir string, need, keep domain.Bytes) error {
	free, err := Free(dir)
	if err == nil && need > free-keep {
		return &FullError{dir, need, keep, free}
	}
	return err
}
