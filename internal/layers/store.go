package layers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/semaphore"

	"spawner/domain"
	"spawner/internal/durable"
)

// ErrChanged means that a file's content is not what its manifest says.
var ErrChanged = errors.New("the file has changed since its layer was scanned")

const (
	// parallelCopies is above the usual number of cores, since copies mostly wait for the disk.
	parallelCopies  = 8
	parallelLayouts = 4
	// copyBatch is how many files of one directory are copied in a row.
	copyBatch = 64

	// unpolled means nothing to a regular file, but spares package os four system calls in opening it.
	unpolled = syscall.O_NONBLOCK
)

// Store holds layers on disk. A manifest is written after all of its blobs are
// durable, so a layer is there whole or not at all. Goroutines and processes
// may share a store.
type Store struct {
	dir string
	// layouts limits concurrent layouts, so that of many starts some finish early, and not all of them at the end.
	layouts *semaphore.Weighted
}

// itemKind is a directory of a store in which each file is named for its checksum.
type itemKind string

const (
	manifests itemKind = "manifests"
	blobs     itemKind = "blobs"
)

// item is one file of a store.
type item struct {
	kind     itemKind
	checksum domain.Checksum
}

func (s *Store) incoming() string             { return filepath.Join(s.dir, "incoming") }
func (s *Store) kindDir(kind itemKind) string { return filepath.Join(s.dir, string(kind)) }
func (s *Store) path(stored item) string {
	return filepath.Join(s.kindDir(stored.kind), string(stored.checksum))
}

// Open opens the store in dir, and creates it if need be.
func Open(dir string) (*Store, error) {
	store := &Store{dir: dir, layouts: semaphore.NewWeighted(parallelLayouts)}
	// Templates often hold passwords, so the store is closed to other users.
	for _, subdirectory := range []string{store.kindDir(blobs), store.kindDir(manifests), store.incoming()} {
		if err := os.MkdirAll(subdirectory, 0o700); err != nil {
			return nil, fmt.Errorf("open the layer store: %w", err)
		}
	}
	if err := errors.Join(durable.Sync(dir), durable.Sync(filepath.Dir(dir))); err != nil {
		return nil, fmt.Errorf("open the layer store: %w", err)
	}
	return store, nil
}

// AddBlob takes the content of one file, and refuses it with [ErrChanged] unless it has the checksum.
func (s *Store) AddBlob(_ context.Context, checksum domain.Checksum, content *io.SectionReader) error {
	return s.write(item{blobs, checksum}, content)
}

// AddManifest takes a layer if all its blobs are there. Otherwise it returns those that are not.
func (s *Store) AddManifest(_ context.Context, manifest Manifest) (lacking []domain.Checksum, _ error) {
	if err := manifest.check(); err != nil {
		return nil, err
	}
	for _, file := range s.missing(manifest) {
		lacking = append(lacking, file.Hash)
	}
	if lacking != nil {
		return lacking, nil
	}
	if err := durable.Sync(s.kindDir(blobs)); err != nil {
		return nil, err
	}
	if err := s.write(item{manifests, manifest.Checksum()}, bytes.NewReader(manifest.Encode())); err != nil {
		return nil, err
	}
	return nil, durable.Sync(s.kindDir(manifests))
}

// Manifest reads and verifies a layer's manifest. The error matches
// [os.ErrNotExist] if the store lacks the layer.
func (s *Store) Manifest(checksum domain.Checksum) (Manifest, error) {
	if err := checkChecksum(checksum); err != nil {
		return nil, err
	}
	encoded, err := os.ReadFile(s.path(item{manifests, checksum}))
	if err != nil {
		return nil, err
	}
	return DecodeManifest(encoded, checksum)
}

// OpenBlob opens, for reading, the content that has the given hash.
func (s *Store) OpenBlob(hash domain.Checksum) (*os.File, error) {
	return s.open(item{blobs, hash})
}

func (s *Store) open(stored item) (*os.File, error) {
	if err := checkChecksum(stored.checksum); err != nil {
		return nil, err
	}
	return os.OpenFile(s.path(stored), os.O_RDONLY|unpolled, 0)
}

// has trusts a content that has its size, since it was verified on its way in.
func (s *Store) has(file Entry) bool {
	info, err := os.Stat(s.path(item{blobs, file.Hash}))
	return err == nil && info.Size() == file.Size
}

// missing returns one file for each content that is absent or cut short.
func (s *Store) missing(manifest Manifest) []Entry {
	var files []Entry
	seen := make(map[domain.Checksum]bool)
	for _, entry := range manifest {
		if entry.Directory || seen[entry.Hash] {
			continue
		}
		seen[entry.Hash] = true
		if !s.has(entry) {
			files = append(files, entry)
		}
	}
	return files
}

// write gives content its name only once it is verified and on disk.
func (s *Store) write(want item, content io.Reader) error {
	if err := checkChecksum(want.checksum); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(s.incoming(), "")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, got, err := copyAndHash(temporary, content)
	if err := errors.Join(err, temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	if got != want.checksum {
		return ErrChanged
	}
	return os.Rename(temporary.Name(), s.path(want))
}
