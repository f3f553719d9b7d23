package layers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/semaphore"

	"spawner/domain"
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

// Store holds copies of layers on disk. It verifies what it reads, so it need not
// wait for the disk when it writes. Goroutines and processes may share a store.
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
	if err := store.makeDirectories(); err != nil {
		return nil, fmt.Errorf("open the layer store: %w", err)
	}
	return store, nil
}

// makeDirectories closes them to other users, since templates often hold passwords.
func (s *Store) makeDirectories() error {
	return errors.Join(os.MkdirAll(s.kindDir(blobs), 0o700), os.MkdirAll(s.kindDir(manifests), 0o700), os.MkdirAll(s.incoming(), 0o700))
}

// AddBatch is [Store.AddBlob] for many small files.
func (s *Store) AddBatch(_ context.Context, batch Batch) error {
	for checksum, content := range batch {
		if err := s.writeSmall(checksum, content); err != nil {
			return err
		}
	}
	return nil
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
	return nil, s.write(item{manifests, manifest.Checksum()}, bytes.NewReader(manifest.Encode()))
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

// OpenBlob opens, for reading, the content that has the given hash, once it has verified it.
func (s *Store) OpenBlob(hash domain.Checksum) (*os.File, error) {
	blob, err := s.open(item{blobs, hash})
	if err != nil {
		return nil, err
	}
	_, found, err := copyAndHash(io.Discard, io.NewSectionReader(blob, 0, math.MaxInt64))
	if err == nil && found != hash {
		err = fmt.Errorf("%s is damaged: its content does not match its checksum", blob.Name())
	}
	if err != nil {
		return nil, errors.Join(err, blob.Close())
	}
	return blob, nil
}

func (s *Store) open(stored item) (*os.File, error) {
	if err := checkChecksum(stored.checksum); err != nil {
		return nil, err
	}
	return os.OpenFile(s.path(stored), os.O_RDONLY|unpolled, 0)
}

// has goes by the size alone.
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

// write gives content its name only once it is verified.
func (s *Store) write(want item, content io.Reader) error {
	if err := checkChecksum(want.checksum); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(s.incoming(), "")
	if errors.Is(err, fs.ErrNotExist) && s.makeDirectories() == nil { // somebody has deleted the store
		temporary, err = os.CreateTemp(s.incoming(), "")
	}
	if err != nil {
		return err
	}
	_, got, err := copyAndHash(temporary, content)
	if err = errors.Join(err, temporary.Close()); err == nil && got != want.checksum {
		err = ErrChanged
	}
	if err == nil {
		err = os.Rename(temporary.Name(), s.path(want))
		if errors.Is(err, fs.ErrNotExist) && s.makeDirectories() == nil {
			err = os.Rename(temporary.Name(), s.path(want))
		}
	}
	if err != nil {
		_ = os.Remove(temporary.Name()) // or else it is removed as abandoned
	}
	return err
}
