package layers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"sync"
	"time"

	"spawner/domain"
)

// Archive is storage that all controllers share. Content appears in it whole or not at all.
type Archive interface {
	// Lacking and Write note that their content is wanted now.
	Lacking(context.Context, []domain.Checksum) ([]domain.Checksum, error)
	Write(context.Context, domain.Checksum, io.Reader) error
	Open(context.Context, domain.Checksum) io.Reader
	List(context.Context) ([]domain.Checksum, error)
	// Now reads the clock by which content is noted as wanted.
	Now(context.Context) (time.Time, error)
	DeleteAllBut(_ context.Context, kept []domain.Checksum, wantedSince time.Time) error
}

// Library is one network's layers as a controller has them. The archive is the
// truth, and the store a copy that fills itself when something is asked for.
type Library struct {
	store   *Store
	archive Archive
	files   http.Handler
	// adding is shared by uploads, whose content is in the store before it is in the archive.
	adding sync.RWMutex
}

// NewLibrary returns the library of an archive.
func NewLibrary(store *Store, archive Archive) *Library {
	return &Library{store: store, archive: archive, files: Handler(store)}
}

// AddBlob is [Store.AddBlob] for the archive.
func (l *Library) AddBlob(ctx context.Context, checksum domain.Checksum, content *io.SectionReader) error {
	return l.Receive(ctx, checksum, content)
}

// Receive is [Library.AddBlob] for content that can be read only once.
func (l *Library) Receive(ctx context.Context, checksum domain.Checksum, content io.Reader) error {
	return l.add(ctx, item{blobs, checksum}, content)
}

// AddManifest is [Store.AddManifest] for the archive.
func (l *Library) AddManifest(ctx context.Context, manifest Manifest) (lacking []domain.Checksum, err error) {
	if lacking, err = l.Lacking(ctx, manifest.Hashes()); err != nil || len(lacking) > 0 {
		return lacking, err
	}
	return nil, l.add(ctx, item{manifests, manifest.Checksum()}, bytes.NewReader(manifest.Encode()))
}

// Lacking returns those of the checksums whose content must be uploaded. It keeps [Library.Collect] off the others.
func (l *Library) Lacking(ctx context.Context, checksums []domain.Checksum) ([]domain.Checksum, error) {
	for _, checksum := range checksums {
		if err := checkChecksum(checksum); err != nil {
			return nil, err
		}
	}
	return l.archive.Lacking(ctx, checksums)
}

func (l *Library) add(ctx context.Context, added item, content io.Reader) error {
	l.adding.RLock()
	defer l.adding.RUnlock()
	// The store verifies it, and spares the archive a sender that is slow.
	if err := l.store.write(added, content); err != nil {
		return err
	}
	verified, err := l.store.open(added)
	if err != nil {
		return err
	}
	defer verified.Close()
	return l.archive.Write(ctx, added.checksum, verified)
}

// Check returns an error that matches [fs.ErrNotExist] unless every layer is there
// with all its files. It keeps [Library.Collect] off them while they are put to use.
func (l *Library) Check(ctx context.Context, stack []domain.Layer) error {
	for _, layer := range stack {
		if err := l.check(ctx, layer.Checksum); err != nil {
			return fmt.Errorf("layer %.80q: %w", layer.ID, err)
		}
	}
	return nil
}

func (l *Library) check(ctx context.Context, layer domain.Checksum) error {
	manifest, err := l.manifest(ctx, layer)
	if err != nil {
		return err
	}
	// The archive is asked about the manifest too, since a restored database may lack what the store has.
	lacking, err := l.archive.Lacking(ctx, append(manifest.Hashes(), layer))
	if err == nil && len(lacking) > 0 {
		return fs.ErrNotExist
	}
	return err
}

// LayOut is [Store.LayOut], for the agent beside a controller.
func (l *Library) LayOut(ctx context.Context, stack []domain.Layer, dir string) error {
	return l.LayOutSome(ctx, stack, Everything, dir)
}

// LayOutSome fetches only what is selected.
func (l *Library) LayOutSome(ctx context.Context, stack []domain.Layer, selection Selection, dir string) error {
	merged, err := selection.of(stack, func(checksum domain.Checksum) (Manifest, error) {
		manifest, err := l.manifest(ctx, checksum)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDownload, err)
		}
		return manifest, nil
	})
	if err != nil {
		return err
	}
	for _, file := range l.store.missing(merged) {
		if err := l.fetch(ctx, item{blobs, file.Hash}); err != nil {
			return fmt.Errorf("%w: %w", ErrDownload, err)
		}
	}
	return l.store.layOut(ctx, merged, dir)
}

// ServeHTTP serves the routes of [Handler].
func (l *Library) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	wanted := item{itemKind(path.Base(path.Dir(r.URL.Path))), domain.Checksum(path.Base(r.URL.Path))}
	if stored, err := l.store.open(wanted); err == nil {
		_ = stored.Close() // it was only read
	} else if errors.Is(err, fs.ErrNotExist) && (wanted.kind == manifests || wanted.kind == blobs) {
		if err := l.fetch(r.Context(), wanted); err != nil && !errors.Is(err, fs.ErrNotExist) {
			http.Error(w, "the layer archive cannot be read just now", http.StatusServiceUnavailable)
			return
		}
	}
	l.files.ServeHTTP(w, r)
}

func (l *Library) manifest(ctx context.Context, checksum domain.Checksum) (Manifest, error) {
	manifest, err := l.store.Manifest(checksum)
	if err == nil || errors.Is(err, fs.ErrInvalid) {
		return manifest, err
	}
	if err := l.fetch(ctx, item{manifests, checksum}); err != nil {
		return nil, err
	}
	return l.store.Manifest(checksum)
}

func (l *Library) fetch(ctx context.Context, wanted item) error {
	return l.store.write(wanted, l.archive.Open(ctx, wanted.checksum))
}
