package world

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// inode is a file, by whichever of its hard links it is reached.
type inode struct{ device, number uint64 }

// holeSize is the shortest run of zeros that is left unwritten.
const holeSize = 64 << 10

var hole [holeSize]byte

// copySparsely fills an empty file, with holes for its long runs of zeros. It asks for room before each write.
func copySparsely(to *os.File, from io.Reader, room func(bytes int64) error) error {
	var piece bytes.Buffer
	for size := int64(0); ; piece.Reset() {
		n, err := io.CopyN(&piece, from, holeSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if !bytes.Equal(piece.Bytes(), hole[:n]) {
			if err := room(n); err != nil {
				return err
			}
			if _, err := to.WriteAt(piece.Bytes(), size); err != nil {
				return err
			}
		}
		if size += n; n < holeSize {
			return to.Truncate(size)
		}
	}
}
