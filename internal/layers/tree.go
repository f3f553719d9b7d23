package layers

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"spawner/domain"
)

// Tree is a whole network directory. Each directory two levels down, such as templates/lobby, is kept as a layer, so
// that trees share the layers in which they agree. The zero tree is empty.
type Tree struct {
	root   Manifest
	layers map[string]Manifest
}

// NewTree takes entries in any order, and adds the directories that they lie in.
func NewTree(entries []Entry) (Tree, error) {
	all := make(map[string]Entry, len(entries))
	for _, entry := range entries {
		if err := checkPath(entry.Path); err != nil {
			return Tree{}, fmt.Errorf("%.200q %w", entry.Path, err)
		}
		all[entry.Path] = entry
	}
	for _, entry := range entries {
		for parent := path.Dir(entry.Path); parent != "." && all[parent].Path == ""; parent = path.Dir(parent) {
			all[parent] = Entry{Path: parent, Directory: true}
		}
	}
	t := Tree{layers: map[string]Manifest{}}
	for _, entry := range slices.SortedFunc(maps.Values(all), byPath) {
		if layer, within := SplitAtLayer(entry.Path); within == "" {
			t.root = append(t.root, entry)
		} else if !all[layer].Directory {
			return Tree{}, fmt.Errorf("%.200q is a file, and so cannot hold %.200q", layer, within)
		} else {
			entry.Path = within
			t.layers[layer] = append(t.layers[layer], entry)
		}
	}
	for n, entry := range t.root {
		if entry.Directory && strings.Contains(entry.Path, "/") {
			layer := t.layers[entry.Path]
			if err := layer.check(); err != nil {
				return Tree{}, fmt.Errorf("%.200s: %w", entry.Path, err)
			}
			t.layers[entry.Path], t.root[n].Hash = layer, layer.Checksum()
		}
	}
	return t, t.root.check()
}

// SplitAtLayer cuts a path after its second name.
func SplitAtLayer(name string) (layer, within string) {
	_, rest, _ := strings.Cut(name, "/")
	if _, within, deep := strings.Cut(rest, "/"); deep {
		return name[:len(name)-len(within)-1], within
	}
	return name, ""
}

func (m Manifest) mounts() (layers []Entry) {
	for _, entry := range m {
		if entry.Directory && entry.Hash != "" {
			layers = append(layers, entry)
		}
	}
	return layers
}

// Checksum identifies all paths, contents and executable bits.
func (t Tree) Checksum() domain.Checksum { return t.root.Checksum() }

// Layer returns the content of a directory such as templates/lobby.
func (t Tree) Layer(directory string) Manifest { return t.layers[directory] }

// DirectoryOf returns where the tree has a layer, or nothing.
func (t Tree) DirectoryOf(layer domain.Checksum) string {
	if n := slices.IndexFunc(t.root, func(entry Entry) bool { return entry.Directory && entry.Hash == layer }); n >= 0 {
		return t.root[n].Path
	}
	return ""
}

// Entries lists the whole tree.
func (t Tree) Entries() (all Manifest) {
	for _, entry := range t.root {
		if entry.Directory {
			entry.Hash = ""
		}
		all = append(all, entry)
		for _, within := range t.layers[entry.Path] {
			within.Path = entry.Path + "/" + within.Path
			all = append(all, within)
		}
	}
	slices.SortFunc(all, byPath)
	return all
}

// File returns the zero entry unless there is a file at the path.
func (t Tree) File(name string) Entry {
	entry, found := t.root.Find(name)
	if layer, within := SplitAtLayer(name); within != "" {
		entry, found = t.layers[layer].Find(within)
	}
	if !found || entry.Directory {
		return Entry{}
	}
	entry.Path = name
	return entry
}

// Change is a path whose entry differs between two manifests. The entry is zero on the side that lacks it.
type Change struct {
	Path     string
	From, To Entry
}

// OfFile is false for a directory that comes or goes.
func (c Change) OfFile() bool { return c.From.Hash != "" || c.To.Hash != "" }

// Compare lists the changes in the order of their paths.
func Compare(from, to Manifest) (changes []Change) {
	for len(from)+len(to) > 0 {
		var c Change
		switch {
		case len(to) == 0 || len(from) > 0 && from[0].Path < to[0].Path:
			c, from = Change{Path: from[0].Path, From: from[0]}, from[1:]
		case len(from) == 0 || to[0].Path < from[0].Path:
			c, to = Change{Path: to[0].Path, To: to[0]}, to[1:]
		default:
			c, from, to = Change{to[0].Path, from[0], to[0]}, from[1:], to[1:]
		}
		if c.From != c.To {
			changes = append(changes, c)
		}
	}
	return changes
}

// AddTree keeps a tree whose files have been uploaded. Otherwise its error matches [fs.ErrNotExist].
func (l *Library) AddTree(ctx context.Context, t Tree) error {
	lists := map[domain.Checksum]Manifest{t.Checksum(): t.root}
	for _, entry := range t.root.mounts() {
		lists[entry.Hash] = t.layers[entry.Path]
	}
	entries := t.Entries()
	lacking, err := l.archive.Lacking(ctx, slices.AppendSeq(entries.Hashes(), maps.Keys(lists)))
	if err != nil {
		return err
	}
	if files := entries.Only(lacking); files != nil {
		return fmt.Errorf("%.200s was not uploaded: %w", files[0].Path, fs.ErrNotExist)
	}
	for _, checksum := range lacking {
		if err := l.addManifest(ctx, lists[checksum]); err != nil {
			return err
		}
	}
	return nil
}

// ReadTree returns the tree that has a checksum, or the empty one for none.
func ReadTree(checksum domain.Checksum, manifestOf func(domain.Checksum) (Manifest, error)) (t Tree, err error) {
	if checksum == "" {
		return Tree{}, nil
	}
	if t.root, err = manifestOf(checksum); err != nil {
		return Tree{}, err
	}
	t.layers = map[string]Manifest{}
	for _, entry := range t.root.mounts() {
		if t.layers[entry.Path], err = manifestOf(entry.Hash); err != nil {
			return Tree{}, err
		}
	}
	return t, nil
}
