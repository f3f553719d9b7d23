// Package netdir loads and creates network directories: groups/ and templates/
// taken as one whole.
package netdir

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"spawner/domain"
	"spawner/groups"
	"spawner/internal/layers"
	"spawner/internal/yamlfile"
	"spawner/templates"
)

// Directory is a network directory that has passed every check.
type Directory struct {
	// Configuration depends only on the directory's content, and is sorted by ID.
	Configuration domain.Configuration
	Path          string

	catalog *templates.Catalog
}

// Load reads the network in dir. Its error is a [yamlfile.Problems] that lists
// everything wrong, with file names relative to dir.
func Load(dir string) (*Directory, error) {
	dir = filepath.Clean(dir)
	var problems yamlfile.Problems
	if _, err := os.Stat(filepath.Join(dir, groups.Directory)); err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("there is no groups/ directory here; `spawner init` writes a network to start from")
		}
		problems.Add(absolute(dir), err)
		return nil, problems
	}

	configuration, catalog, err := groups.LoadNetwork(templates.OnDisk(dir))
	if err != nil {
		return nil, err
	}
	return &Directory{Configuration: configuration, Path: dir, catalog: catalog}, nil
}

// Send hands over every layer. A file that the receiver lacks
// and that was edited after [Load] is refused.
func (d *Directory) Send(ctx context.Context, to layers.Receiver, sent func(layers.Entry)) error {
	for directory, manifest := range d.catalog.Layers() {
		if err := layers.Send(ctx, to, filepath.Join(d.Path, directory), manifest, sent); err != nil {
			return err
		}
	}
	return nil
}

// Content lists the entries of all the layers that [Directory.Send] hands over.
func (d *Directory) Content() layers.Manifest {
	return slices.Concat(slices.Collect(maps.Values(d.catalog.Layers()))...)
}

// Digest changes whenever the files do. It leaves out Spawner's findings, since a
// start that took an upgrade for an edit would undo whatever was applied since.
func (d *Directory) Digest() domain.Checksum {
	files := d.Configuration
	files.Variants = slices.Clone(files.Variants)
	for n := range files.Variants {
		files.Variants[n].Findings = domain.Findings{}
	}
	encoded, _ := json.Marshal(files) // it holds nothing that can fail
	return domain.Checksum(fmt.Sprintf("%x", sha256.Sum256(encoded)))
}

// absolute is for messages, in which "." says little.
func absolute(dir string) string {
	if full, err := filepath.Abs(dir); err == nil {
		return full
	}
	return dir
}
