package applies

import (
	"context"
	"errors"
	"io"
	"path"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/layers"
)

// Upload is a file to put at a path, or a zip whose content is to replace the folder there.
type Upload struct {
	Path    string
	Unzip   bool
	Content io.Reader
	Size    int64
}

// Receive stores an upload, and returns the edit that would put it in its place.
func (k Keeper) Receive(ctx context.Context, by Author, upload Upload) (wire.FileEdit, error) {
	target := layers.Entry{Path: upload.Path, Directory: upload.Unzip}
	if _, within := layers.SplitAtLayer(target.Path); target.Directory && within == "" {
		return wire.FileEdit{}, refuse(domain.Invalid, "%.200q is no folder within a template, such as templates/duel/world", target.Path)
	} else if err := checkPlace(target); err != nil {
		return wire.FileEdit{}, err
	}
	h, p, tree, err := k.open(ctx, by, target.Path)
	if err != nil {
		return wire.FileEdit{}, err
	} else if err := p.checkAll([]layers.Entry{target}); err != nil {
		return wire.FileEdit{}, err
	} else if err := p.checkReplaced(h, tree, target.Path); err != nil {
		return wire.FileEdit{}, err
	}
	spooled, err := k.Layers.Spool(upload.Content, upload.Size)
	if err != nil {
		return wire.FileEdit{}, err
	}
	defer spooled.Close()
	edit := wire.FileEdit{Basis: h.latest.Number, Seen: wire.Versions{target.Path: versionOf(tree, target.Path)}}
	if !upload.Unzip {
		file, err := spooled.Keep(ctx)
		file.Path, file.Executable = target.Path, tree.File(target.Path).Executable
		edit.Files = Differences(nil, layers.Manifest{file})
		return edit, err
	}
	files, err := spooled.Unzip(ctx, func(files layers.Manifest) error { return p.checkAll(below(target.Path, files)) })
	if bad, refused := errors.AsType[layers.ZipError](err); refused {
		err = refuse(domain.Invalid, "%v", bad)
	}
	edit.Files = Differences(nil, below(target.Path, files))
	edit.Files[target.Path] = nil
	return edit, err
}

// checkReplaced refuses the place of a file that the author may not read. The edit would tell its checksum, and
// whoever has that can copy the file to a place of their own.
func (p permit) checkReplaced(h *history, tree layers.Tree, name string) error {
	replaced := Place{Entry: tree.File(name)}
	if p.all || replaced.Hash == "" {
		return nil
	}
	if err := replaced.unlock(h, p, tree); err != nil || replaced.Locked == "" {
		return err
	}
	return refuse(domain.Forbidden, "%.200q: %s", name, replaced.Locked)
}

func below(folder string, files layers.Manifest) (moved layers.Manifest) {
	for _, file := range files {
		file.Path = path.Join(folder, file.Path)
		moved = append(moved, file)
	}
	return moved
}

// checkAll refuses entries that have yet to be read.
func (p permit) checkAll(entries []layers.Entry) error {
	isFile := map[string]bool{}
	for _, entry := range entries {
		if err := p.check(entry); err != nil {
			return refuse(domain.Forbidden, "%.200q: %v", entry.Path, err)
		}
		if err := checkPlace(entry); err != nil {
			return err
		}
		for parent := range upwards(entry.Path) {
			if isFile[parent] {
				return refuse(domain.Invalid, "%.200q is both a file and a folder", parent)
			}
		}
		isFile[entry.Path] = !entry.Directory
	}
	return nil
}
