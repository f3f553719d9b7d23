package restic

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// Store holds files under names with slashes. What is absent is an [fs.ErrNotExist] only to Get.
type Store interface {
	// Put returns once the whole file is durable, and never leaves a part of it under that name.
	Put(ctx context.Context, name string, content []byte) error
	// Get returns less than the span if the file ends sooner.
	Get(ctx context.Context, name string, span Span) ([]byte, error)
	// List returns the files at any depth below dir.
	List(ctx context.Context, dir string) ([]File, error)
	Remove(ctx context.Context, name string) error
}

// Span is a part of a file. The zero Span is all of it.
type Span struct{ Offset, Length int64 }

// File is an entry of a store.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Time is when it was written, by the store's own clock.
	Time time.Time `json:"time"`
}

// Below returns the part of a store that lies in dir.
func Below(store Store, dir string) Store { return below{store, dir + "/"} }

type below struct {
	store  Store
	prefix string
}

func (b below) Put(ctx context.Context, name string, content []byte) error {
	return b.store.Put(ctx, b.prefix+name, content)
}

func (b below) Get(ctx context.Context, name string, span Span) ([]byte, error) {
	return b.store.Get(ctx, b.prefix+name, span)
}

func (b below) Remove(ctx context.Context, name string) error {
	return b.store.Remove(ctx, b.prefix+name)
}

func (b below) List(ctx context.Context, dir string) ([]File, error) {
	files, err := b.store.List(ctx, b.prefix+dir)
	for n := range files {
		files[n].Name = strings.TrimPrefix(files[n].Name, b.prefix)
	}
	return files, err
}

// AppendOnly returns all of a repository that saving and fetching need. Every name must be the hash of
// its file's content, so nothing is damaged on the way or overwritten, and only locks can be removed.
func AppendOnly(store Store) Store { return appendOnly{store} }

type appendOnly struct{ store Store }

var sharedDirs = []string{packsDir, indexDir, snapshotsDir, locksDir}

func parseName(name string) (dir string, id ID, _ error) {
	dir, _, _ = strings.Cut(name, "/")
	if !slices.Contains(sharedDirs, dir) || id.UnmarshalText([]byte(path.Base(name))) != nil || name != fileName(dir, id) {
		return dir, id, fmt.Errorf("%w: %.200q is no pack, index, snapshot or lock", fs.ErrInvalid, name)
	}
	return dir, id, nil
}

func (a appendOnly) Put(ctx context.Context, name string, content []byte) error {
	if _, id, err := parseName(name); err != nil {
		return err
	} else if id != sha256.Sum256(content) {
		return fmt.Errorf("%w: the content of %s does not match its name", fs.ErrInvalid, name)
	}
	return a.store.Put(ctx, name, content)
}

func (a appendOnly) Get(ctx context.Context, name string, span Span) ([]byte, error) {
	if _, _, err := parseName(name); err != nil {
		return nil, err
	}
	return a.store.Get(ctx, name, span)
}

func (a appendOnly) List(ctx context.Context, dir string) ([]File, error) {
	if !slices.Contains(sharedDirs, dir) {
		return nil, fmt.Errorf("%w: %.200q cannot be listed", fs.ErrInvalid, dir)
	}
	return a.store.List(ctx, dir)
}

func (a appendOnly) Remove(ctx context.Context, name string) error {
	if dir, _, err := parseName(name); err != nil || dir != locksDir {
		return fmt.Errorf("%w: only a lock can be removed", fs.ErrInvalid)
	}
	return a.store.Remove(ctx, name)
}
