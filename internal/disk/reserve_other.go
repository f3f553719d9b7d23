//go:build !linux

package disk

import (
	"os"

	"spawner/domain"
)

func allocate(file *os.File, size domain.Bytes) error { return fill(file, size) }
