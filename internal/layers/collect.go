package layers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"spawner/domain"
)

// Collect deletes from the archive all that belongs to no layer or [Tree] in use, and that no
// upload or [Library.Check] has counted on within the grace.
func (l *Library) Collect(ctx context.Context, grace time.Duration, inUse func() ([]domain.Checksum, error)) error {
	// Read the clock before listing the layers in use. A layer that comes into use after
	// the listing is then checked after the cutoff, and so is kept.
	now, err := l.archive.Now(ctx)
	if err != nil {
		return err
	}
	layers, err := inUse()
	if err != nil {
		return err
	}
	var kept []domain.Checksum
	for read := map[domain.Checksum]bool{}; len(layers) > 0; layers = layers[1:] {
		if read[layers[0]] {
			continue
		}
		manifest, err := l.Manifest(ctx, layers[0])
		if err != nil {
			return fmt.Errorf("read layer %.12s, which is in use: %w", layers[0], err)
		}
		read[layers[0]], kept = true, append(append(kept, layers[0]), manifest.Hashes()...)
		for _, entry := range manifest.mounts() {
			layers = append(layers, entry.Hash)
		}
	}
	return l.archive.DeleteAllBut(ctx, kept, now.Add(-grace))
}

// Prune deletes from this controller's store what the archive no longer holds, and
// what a crash left half written. It leaves that for later while an upload is under way.
func (l *Library) Prune(ctx context.Context) error {
	if !l.adding.TryLock() {
		return nil
	}
	defer l.adding.Unlock()
	if err := l.store.makeDirectories(); err != nil {
		return err
	}
	// The store is listed first, since it may be fetching what the archive has just got.
	stored, err := l.store.list()
	if err != nil {
		return err
	}
	archived, err := l.archive.List(ctx)
	if err != nil {
		return err
	}
	held := make(map[domain.Checksum]bool, len(archived))
	for _, checksum := range archived {
		held[checksum] = true
	}
	for _, one := range stored {
		if !held[one.checksum] {
			err = errors.Join(err, os.Remove(l.store.path(one)))
		}
	}
	return errors.Join(err, l.store.removeAbandoned())
}

func (s *Store) list() (stored []item, _ error) {
	for _, kind := range []itemKind{manifests, blobs} {
		entries, err := os.ReadDir(s.kindDir(kind))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			stored = append(stored, item{kind, domain.Checksum(entry.Name())})
		}
	}
	return stored, nil
}

// abandonedAfter is far longer than any living write goes without progress.
const abandonedAfter = time.Hour

func (s *Store) removeAbandoned() error {
	entries, err := os.ReadDir(s.incoming())
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && time.Since(info.ModTime()) > abandonedAfter {
			err = errors.Join(err, os.Remove(filepath.Join(s.incoming(), entry.Name())))
		}
	}
	return err
}
