package netdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"spawner/domain"
	"spawner/internal/yamlfile"
	"spawner/templates"
)

// Layer is the place of one template in a network's directory.
type Layer struct {
	ID   domain.LayerID
	Path string
	// New says that it has no descriptor yet.
	New bool
}

// FindLayer works in a network that has other problems, too.
func FindLayer(dir string, id domain.LayerID) (Layer, error) {
	if err := domain.CheckConfigID(id); err != nil {
		return Layer{}, fmt.Errorf("template: %w", err)
	}
	if _, err := os.Stat(filepath.Join(dir, templates.Directory)); err != nil {
		return Layer{}, fmt.Errorf("%s is no network's directory: %w", absolute(dir), err)
	}
	catalog := templates.Load(templates.OnDisk(dir), new(yamlfile.Problems))
	if directory := catalog.DirectoryOf(id); directory != "" {
		return Layer{ID: id, Path: filepath.Join(dir, directory)}, nil
	}
	directory := templates.Directory + "/" + string(id)
	if _, taken := catalog.Layers()[directory]; taken {
		return Layer{}, fmt.Errorf("the template in %s has another id than %s", directory, id)
	}
	return Layer{ID: id, Path: filepath.Join(dir, directory), New: true}, nil
}

// Create makes a new layer, and leaves any other alone.
func (l Layer) Create() error {
	if !l.New {
		return nil
	}
	if err := os.MkdirAll(l.Path, 0o755); err != nil {
		return err
	}
	descriptor, err := os.OpenFile(filepath.Join(l.Path, "variant.yml"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(descriptor, "id: %s\n", l.ID)
	return errors.Join(err, descriptor.Close())
}
