package disk

import (
	"errors"
	"os"
	"syscall"

	"spawner/domain"
)

func allocate(file *os.File, size domain.Bytes) error {
	if err := syscall.Fallocate(int(file.Fd()), 0, 0, int64(size)); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return fill(file, size)
}
