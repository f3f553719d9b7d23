package applies

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/groups"
	"spawner/internal/layers"
	"spawner/templates"
)

// draft is the files as an edit would leave them. Its history ends at the edit's basis, so that a retry gets the same.
type draft struct {
	*history
	basis   domain.Apply
	before  layers.Tree
	seen    wire.Versions
	origin  domain.Checksum
	tree    layers.Tree
	entries layers.Manifest
	// changes leaves out directories.
	changes []layers.Change
	// texts holds the contents that came with the edit.
	texts       layers.Batch
	differences map[[2]domain.Checksum]difference
}

func (k Keeper) draft(ctx context.Context, edit wire.FileEdit) (*draft, error) {
	past, err := k.read(ctx)
	if err != nil {
		return nil, err
	}
	d := &draft{history: past, texts: layers.Batch{}, differences: map[[2]domain.Checksum]difference{}}
	n := d.index(edit.Basis)
	if n >= 0 {
		d.basis = d.applies[n]
	} else if edit.Basis != 0 {
		return nil, d.latest.CheckBasis(edit.Basis)
	}
	if d.before, err = layers.ReadTree(d.basis.Tree, d.manifest); err != nil {
		return nil, err
	}
	start := d.before
	switch {
	case edit.Revert != 0 && (edit.Restore != 0 || len(edit.Files) > 0):
		err = refuse(domain.Invalid, "revert cannot be given together with restore or files")
	case edit.Revert != 0:
		edit, err = d.reversal(edit.Revert)
	case edit.Restore != 0:
		start, err = d.keptTree(edit.Restore)
	}
	if err != nil {
		return nil, err
	}
	d.applies, d.seen, d.origin = d.applies[:n+1], edit.Seen, edit.Origin
	if err := d.edit(start, edit.Files); err != nil {
		return nil, err
	}
	d.changes = changedFiles(d.before.Entries(), d.entries)
	return d, nil
}

// reversal is the edit that takes an apply back.
func (h *history) reversal(number domain.ApplyNumber) (wire.FileEdit, error) {
	after, err := h.keptTree(number)
	if err != nil {
		return wire.FileEdit{}, err
	}
	before, err := h.keptTree(number - 1)
	edit := wire.FileEdit{Files: Differences(after.Entries(), before.Entries()), Seen: wire.Versions{}}
	for name := range edit.Files {
		edit.Seen[name] = versionOf(after, name)
	}
	return edit, err
}

// upwards yields a path, and then the folders that it lies in.
func upwards(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := name; rest != path.Dir(rest); rest = path.Dir(rest) {
			if !yield(rest) {
				return
			}
		}
	}
}

func deletes(files wire.AppliedFiles, name string) bool {
	for name := range upwards(name) {
		if file, edited := files[name]; edited && file == nil {
			return true
		}
	}
	return false
}

func (d *draft) edit(start layers.Tree, files wire.AppliedFiles) (err error) {
	entries := []layers.Entry{{Path: groups.Directory, Directory: true}}
	for _, entry := range start.Entries() {
		if files[entry.Path] == nil && !deletes(files, entry.Path) {
			entries = append(entries, entry)
		}
	}
	for path, file := range files {
		if file == nil {
			continue
		}
		entry := EntryOf(path, *file)
		if err := checkPlace(entry); err != nil {
			return err
		}
		if file.Text != nil && !file.Directory {
			content := []byte(*file.Text)
			if len(content) > layers.SmallLimit {
				return refuse(domain.Invalid, "the text of %.200q has more than %d bytes: upload it instead", path, layers.SmallLimit)
			}
			entry.Size, entry.Hash = int64(len(content)), layers.ChecksumOf(content)
			d.texts[entry.Hash] = content
		}
		entries = append(entries, entry)
	}
	if d.tree, err = layers.NewTree(entries); err != nil {
		return refuse(domain.Invalid, "%.500v", err)
	}
	d.entries = d.tree.Entries()
	return nil
}

// These are the limits of Linux, which leave a server's directory room for its own path.
const (
	nameLimit = 255
	pathLimit = 3072
)

func checkPlace(entry layers.Entry) error {
	switch {
	case !belongs(entry) || !fs.ValidPath(entry.Path):
		return refuse(domain.Invalid, "%.200q is neither a file in groups/ nor part of a directory in templates/", entry.Path)
	case len(entry.Path) > pathLimit || slices.ContainsFunc(strings.Split(entry.Path, "/"), func(n string) bool { return len(n) > nameLimit }):
		return refuse(domain.Invalid, "%.200q is too long: a name can have %d bytes, and a path %d", entry.Path, nameLimit, pathLimit)
	}
	return nil
}

func belongs(entry layers.Entry) bool {
	top, _, _ := strings.Cut(entry.Path, "/")
	switch depth := strings.Count(entry.Path, "/"); top {
	case groups.Directory:
		return depth == 0 && entry.Directory || depth == 1 && !entry.Directory
	case templates.Directory:
		return entry.Directory || depth > 1
	}
	return false
}

// EntryOf translates a file from the API's shape.
func EntryOf(path string, file wire.AppliedFile) layers.Entry {
	if file.Directory {
		return layers.Entry{Path: path, Directory: true}
	}
	return layers.Entry{Path: path, Size: file.Size, Executable: file.Executable, Hash: file.Checksum}
}

// Differences returns the files of the edit that turns one list into another.
func Differences(from, to layers.Manifest) wire.AppliedFiles {
	files := wire.AppliedFiles{}
	for _, change := range layers.Compare(from, to) {
		if files[change.Path] = nil; change.To.Path != "" {
			entry := change.To
			files[change.Path] = &wire.AppliedFile{Directory: entry.Directory, Checksum: entry.Hash, Size: entry.Size, Executable: entry.Executable}
		}
	}
	return files
}

func changedFiles(from, to layers.Manifest) []layers.Change {
	return slices.DeleteFunc(layers.Compare(from, to), func(c layers.Change) bool { return !c.OfFile() })
}

func pathsOf(directory string, changes []layers.Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, path.Join(directory, change.Path))
	}
	return paths
}

// IsText reports whether content can be shown in a diff, and sent as [wire.AppliedFile.Text].
func IsText(content []byte) bool { return utf8.Valid(content) && !slices.Contains(content, 0) }

// text is not found for a file that is large, is not text, or has yet to be uploaded. That of no file is empty.
func (d *draft) text(file layers.Entry) (_ string, found bool, _ error) {
	if file.Hash == "" || file.Size > layers.SmallLimit {
		return "", file.Hash == "", nil
	}
	opened, err := d.open(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	defer opened.Close()
	content, err := io.ReadAll(io.LimitReader(opened, layers.SmallLimit))
	return string(content), err == nil && IsText(content), err
}

// neverText keeps a map's many files from being read for a diff.
var neverText = map[string]bool{".mca": true, ".mcc": true, ".nbt": true, ".png": true}

func (d *draft) describeChanges() ([]wire.FileChange, error) {
	described, diffs := make([]wire.FileChange, len(d.changes)), 0
	for n, change := range d.changes {
		described[n] = wire.FileChange{Path: change.Path, Change: wire.FileEdited}
		if change.From.Hash == "" {
			described[n].Change = wire.FileAdded
		} else if change.To.Hash == "" {
			described[n].Change = wire.FileRemoved
		}
		if d.basis.Tree == "" || diffs == wire.DiffedFiles || change.To.Hash == "" || change.To.Size > layers.SmallLimit ||
			neverText[path.Ext(change.Path)] || keyFile.MatchString(change.Path) {
			continue
		}
		diffs++
		var err error
		if described[n].Diff, err = d.diff(change); err != nil {
			return nil, err
		}
	}
	return described, nil
}

func (d *draft) diff(change layers.Change) (string, error) {
	to, found, err := d.text(change.To)
	if !found {
		return "", err
	}
	from, found, err := d.text(change.From)
	if !found {
		return "", err
	}
	return hidePasswords(strings.TrimPrefix(udiff.Unified("", "", from, to), "--- \n+++ \n")), nil
}
