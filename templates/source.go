package templates

import (
	"io/fs"
	"os"
	"path/filepath"

	"spawner/internal/layers"
)

// Source is a network directory, on a disk or as a controller keeps it. Its files are an [io.ReaderAt].
type Source interface {
	fs.FS
	// Scan is [layers.Scan] for a directory such as "templates/lobby".
	Scan(directory string) (layers.Manifest, error)
}

// OnDisk returns the network directory at a path.
func OnDisk(path string) Source { return onDisk{os.DirFS(path).(fs.StatFS), path} }

type onDisk struct {
	fs.StatFS // since to open a pipe, only to learn that it is one, would block
	path      string
}

func (d onDisk) Scan(directory string) (layers.Manifest, error) {
	return layers.Scan(filepath.Join(d.path, directory))
}
