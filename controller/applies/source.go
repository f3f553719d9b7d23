package applies

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"time"

	"spawner/domain"
	"spawner/internal/layers"
)

// content is what an open file of a [templates.Source] can do.
type content interface {
	io.ReadCloser
	io.ReaderAt
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

func (d *draft) open(file layers.Entry) (content, error) {
	if text, sent := d.texts[file.Hash]; sent {
		return inMemory{bytes.NewReader(text)}, nil
	}
	blob, err := d.library.OpenBlob(d.ctx, file.Hash)
	if err != nil {
		return nil, err
	}
	// The size is the caller's word. A wrong one would have only a part of the file checked.
	stored, err := blob.Stat()
	if err == nil && stored.Size() != file.Size {
		err = refuse(domain.Invalid, "the content of %.200q does not have the size that is given", file.Path)
	}
	if err != nil {
		_ = blob.Close() // it was only read
		return nil, err
	}
	return blob, nil
}

// source shows a tree to the loaders as a directory.
type source struct {
	*draft
	tree    layers.Tree
	entries layers.Manifest
	// failure is the controller's own, which the loaders would take for a mistake in the files.
	failure error
}

func (d *draft) source(tree layers.Tree) *source {
	return &source{draft: d, tree: tree, entries: tree.Entries()}
}

func (s *source) Scan(directory string) (layers.Manifest, error) { return s.tree.Layer(directory), nil }

func (s *source) Stat(name string) (fs.FileInfo, error) {
	entry, found := s.entries.Find(name)
	if !found {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	}
	return info{entry}, nil
}

func (s *source) ReadDir(name string) (listed []fs.DirEntry, _ error) {
	for _, entry := range s.entries.Within(name) {
		if path.Dir(entry.Path) == name {
			listed = append(listed, fs.FileInfoToDirEntry(info{entry}))
		}
	}
	return listed, nil
}

func (s *source) Open(name string) (fs.File, error) {
	entry := s.tree.File(name)
	if entry.Path == "" {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	opened, err := s.open(entry)
	if errors.Is(err, fs.ErrNotExist) {
		err = refuse(domain.Invalid, "%.200s was not uploaded", name)
	}
	if err != nil {
		s.failure = err
		return nil, err
	}
	return file{opened, info{entry}}, nil
}

type file struct {
	content
	info info
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }

type info struct{ entry layers.Entry }

func (i info) Name() string      { return path.Base(i.entry.Path) }
func (i info) Size() int64       { return i.entry.Size }
func (i info) IsDir() bool       { return i.entry.Directory }
func (info) ModTime() time.Time  { return time.Time{} }
func (info) Sys() any            { return nil }
func (i info) Mode() fs.FileMode { return i.entry.Mode() }
