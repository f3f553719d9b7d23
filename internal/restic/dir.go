package restic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync/atomic"

	"spawner/domain"
	"spawner/internal/disk"
	"spawner/internal/durable"
)

// Dir is a store in a directory. That must exist, so that nothing is written where a disk should be mounted.
type Dir struct {
	Path string
	// Headroom is the free space that no pack may take. The other files are small, and without them no space could be freed.
	Headroom domain.Bytes
}

// beingWritten counts the packs that have passed the check for room, and may not show on their disk yet.
var beingWritten atomic.Int64

func (d Dir) path(name string) (string, error) {
	local, err := filepath.Localize(name)
	if err != nil {
		return "", fmt.Errorf("%w: the name %.200q", fs.ErrInvalid, name)
	}
	return filepath.Join(d.Path, local), nil
}

// Put implements [Store].
func (d Dir) Put(_ context.Context, name string, content []byte) error {
	file, err := d.path(name)
	if err != nil {
		return err
	}
	if isPack := path.Base(path.Dir(path.Dir(name))) == packsDir; isPack {
		defer beingWritten.Add(-int64(len(content)))
		if err := disk.CheckRoom(d.Path, domain.Bytes(beingWritten.Add(int64(len(content)))), d.Headroom); err != nil {
			return err
		}
	}
	if err := d.makeDir(path.Dir(name)); err != nil {
		return err
	}
	return durable.WriteFile(file, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func (d Dir) makeDir(name string) error {
	dir := filepath.Join(d.Path, name)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || name == "." {
		return err
	}
	if err := d.makeDir(path.Dir(name)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDir(filepath.Dir(dir))
}

// Get implements [Store].
func (d Dir) Get(_ context.Context, name string, span Span) ([]byte, error) {
	name, err := d.path(name)
	if err != nil {
		return nil, err
	}
	if span == (Span{}) {
		return os.ReadFile(name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, span.Length)
	n, err := file.ReadAt(content, span.Offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return content[:n], err
}

// List implements [Store].
func (d Dir) List(_ context.Context, dir string) (files []File, _ error) {
	err := fs.WalkDir(os.DirFS(d.Path), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				files = append(files, File{Name: name, Size: info.Size(), Time: info.ModTime()})
			}
		}
		return unlessAbsent(err)
	})
	return files, err
}

// Folders names those that lie directly in dir, which must exist.
func (d Dir) Folders(_ context.Context, dir string) (names []string, _ error) {
	entries, err := os.ReadDir(filepath.Join(d.Path, dir))
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Remove implements [Store].
func (d Dir) Remove(_ context.Context, name string) error {
	file, err := d.path(name)
	if err == nil {
		err = os.Remove(file)
	}
	if err == nil { // An index must not come back after its packs have gone.
		err = syncDir(filepath.Dir(file))
	}
	return unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
