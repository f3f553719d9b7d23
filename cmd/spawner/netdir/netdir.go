// Package netdir loads and creates network directories: groups/ and templates/
// taken as one whole.
package netdir

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"spawner/api/wire"
	"spawner/controller/applies"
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
	// Tree has the files of all groups and layers.
	Tree layers.Tree
	Path string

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
	d := &Directory{Configuration: configuration, Path: dir, catalog: catalog}
	if d.Tree, err = d.describe(); err != nil {
		problems.Add(absolute(dir), err)
		return nil, problems
	}
	return d, nil
}

func (d *Directory) describe() (layers.Tree, error) {
	var files []string
	for _, group := range d.Configuration.Groups {
		files = append(files, group.File)
	}
	return treeOf(d.Path, files, d.catalog.Layers())
}

func treeOf(dir string, groupFiles []string, contents map[string]layers.Manifest) (layers.Tree, error) {
	entries := []layers.Entry{{Path: groups.Directory, Directory: true}}
	for _, file := range groupFiles {
		entry, err := layers.Describe(dir, file)
		if err != nil {
			return layers.Tree{}, err
		}
		entries = append(entries, entry)
	}
	for directory, manifest := range contents {
		for _, entry := range manifest {
			entry.Path = directory + "/" + entry.Path
			entries = append(entries, entry)
		}
	}
	return layers.NewTree(entries)
}

// PlanRequest asks what it would do to apply the directory after the basis, which has the given files.
func (d *Directory) PlanRequest(basis domain.ApplyNumber, applied layers.Manifest) (wire.PlanRequest, error) {
	entries := d.Tree.Entries()
	edit := wire.FileEdit{Basis: basis, Files: applies.Differences(applied, entries), Origin: originOf(d.Path)}
	shown := 0
	for _, entry := range entries {
		file := edit.Files[entry.Path]
		if applied == nil || shown == wire.DiffedFiles || file == nil || file.Directory || file.Size > layers.SmallLimit {
			continue
		}
		content, err := layers.ReadSmall(d.Path, entry)
		if err != nil {
			return wire.PlanRequest{}, err
		}
		if shown++; applies.IsText(content) {
			file.Text = new(string(content))
		}
	}
	return wire.PlanRequest{FileEdit: edit, Configuration: &d.Configuration}, nil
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

// absolute is for messages, in which "." says little.
func absolute(dir string) string {
	if full, err := filepath.Abs(dir); err == nil {
		return full
	}
	return dir
}
