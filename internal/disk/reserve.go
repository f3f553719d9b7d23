package disk

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"spawner/domain"
)

// ReserveSize is enough for the matches under way to end, and for a log to be pruned.
const ReserveSize = 128 * domain.MiB

// Reserve is the path of a file that only takes up room, to be deleted when its disk is full.
type Reserve string

// Room is what would be free without the reserve.
func (r Reserve) Room() (domain.Bytes, error) {
	free, err := Free(filepath.Dir(string(r)))
	return free + r.size(), err
}

func (r Reserve) size() domain.Bytes {
	if info, err := os.Stat(string(r)); err == nil {
		return domain.Bytes(info.Size())
	}
	return 0
}

// Keep makes the reserve, unless it is whole already.
func (r Reserve) Keep() error {
	if r.size() == ReserveSize {
		return nil
	}
	file, err := os.OpenFile(string(r), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(allocate(file, ReserveSize), file.Close()); err != nil {
		return errors.Join(err, r.Spend())
	}
	return nil
}

// Spend gives the room back.
func (r Reserve) Spend() error {
	if err := os.Remove(string(r)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// SpendIfFull is for a start, whose next write will say what is wrong if this fails.
func (r Reserve) SpendIfFull() {
	if errors.Is(CheckRoom(filepath.Dir(string(r)), 0, Floor), ErrFull) {
		_ = r.Spend()
	}
}

// fill writes bytes that no file system can compress.
func fill(file *os.File, size domain.Bytes) error {
	_, err := io.CopyN(file, rand.NewChaCha8([32]byte{}), int64(size))
	return err
}
