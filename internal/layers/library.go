package layers

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"spawner/domain"
	"spawner/internal/disk"
)

// Archive is storage that all controllers share. Content appears in it whole or not at all.
type Archive interface {
	// Lacking and Write note that their content is wanted now.
	Lacking(context.Context, []domain.Checksum) ([]domain.Checksum, error)
	Write(context.Context, domain.Checksum, io.Reader) error
	Open(context.Context, domain.Checksum) io.Reader
	WriteBatch(context.Context, Batch) error
	// ReadBatch leaves out what the archive lacks.
	ReadBatch(context.Context, []domain.Checksum) (Batch, error)
	// Sizes leaves out what the archive lacks.
	Sizes(context.Context, []domain.Checksum) (map[domain.Checksum]int64, error)
	// LocalRoom is how much of this machine's disk the archive may take in storing that many bytes.
	LocalRoom(size domain.Bytes) domain.Bytes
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

// CheckRoom refuses an upload of that many bytes with a [*disk.FullError], unless there is room for all its copies.
func (l *Library) CheckRoom(size int64) error {
	if size <= 0 {
		return nil
	}
	return disk.CheckRoom(l.store.dir, domain.Bytes(size)+l.archive.LocalRoom(domain.Bytes(size)), disk.Floor)
}

// AddBlob is [Store.AddBlob] for the archive.
func (l *Library) AddBlob(ctx context.Context, checksum domain.Checksum, content *io.SectionReader) error {
	return l.Receive(ctx, checksum, content, content.Size())
}

// Receive is [Library.AddBlob] for content that can be read only once.
func (l *Library) Receive(ctx context.Context, checksum domain.Checksum, content io.Reader, size int64) error {
	if err := l.CheckRoom(size); err != nil {
		return err
	}
	return l.add(ctx, item{blobs, checksum}, content)
}

// AddBatch is [Store.AddBatch] for the archive. The store gets the files once a server needs them.
func (l *Library) AddBatch(ctx context.Context, batch Batch) error {
	for checksum, content := range batch {
		if len(content) > SmallLimit {
			return errNotSmall
		} else if ChecksumOf(content) != checksum {
			return ErrChanged
		}
	}
	if err := l.CheckRoom(batch.Size()); err != nil {
		return err
	}
	return l.archive.WriteBatch(ctx, batch)
}

// AddManifest is [Store.AddManifest] for the archive. It fails if there is no room for the files that it lacks.
func (l *Library) AddManifest(ctx context.Context, manifest Manifest) (lacking []domain.Checksum, err error) {
	if mounts := manifest.mounts(); mounts != nil {
		return nil, fmt.Errorf("directory %.200q has a checksum: %w", mounts[0].Path, fs.ErrInvalid)
	}
	if lacking, err = l.Lacking(ctx, manifest.Hashes()); err != nil || len(lacking) > 0 {
		return lacking, cmp.Or(err, l.CheckRoom(manifest.Only(lacking).Size()))
	}
	if err := l.CheckSizes(ctx, manifest); err != nil {
		return nil, err
	}
	return nil, l.addManifest(ctx, manifest)
}

// CheckSizes refuses, with [fs.ErrInvalid], a file whose stored content has another size. Limits and hosts go by the size that is given.
func (l *Library) CheckSizes(ctx context.Context, files Manifest) error {
	sizes, err := l.archive.Sizes(ctx, files.Hashes())
	if err != nil {
		return err
	}
	for _, file := range files {
		if size, stored := sizes[file.Hash]; stored && size != file.Size {
			return fmt.Errorf("the content of %.200q does not have the size that is given: %w", file.Path, fs.ErrInvalid)
		}
	}
	return nil
}

func (l *Library) addManifest(ctx context.Context, manifest Manifest) error {
	encoded := manifest.Encode()
	return l.add(ctx, item{manifests, ChecksumOf(encoded)}, bytes.NewReader(encoded))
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
	manifest, err := l.Manifest(ctx, layer)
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

// Contents is [Store.Contents] for the archive.
func (l *Library) Contents(ctx context.Context, stack []domain.Layer) ([]Content, error) {
	return contentsOf(stack, func(checksum domain.Checksum) (Manifest, error) {
		manifest, err := l.Manifest(ctx, checksum)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDownload, err)
		}
		return manifest, nil
	})
}

// LayOutSome fetches only what is selected.
func (l *Library) LayOutSome(ctx context.Context, stack []domain.Layer, selection Selection, dir string) error {
	contents, err := l.Contents(ctx, stack)
	if err != nil {
		return err
	}
	merged, err := selection(contents)
	if err != nil {
		return err
	}
	if err := l.fetchSmall(ctx, l.store.missing(merged)); err != nil {
		return fmt.Errorf("%w: %w", ErrDownload, err)
	}
	return l.store.layOut(ctx, merged, dir, func(ctx context.Context, file Entry) (*os.File, error) {
		blob, err := l.OpenBlob(ctx, file.Hash)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDownload, err)
		}
		return blob, nil
	})
}

func (l *Library) fetchSmall(ctx context.Context, files Manifest) error {
	fetching, ctx := errgroup.WithContext(ctx)
	fetching.SetLimit(parallelBatches)
	for small := range files.batches() {
		fetching.Go(func() error {
			batch, err := l.archive.ReadBatch(ctx, small.Hashes())
			return cmp.Or(err, l.store.AddBatch(ctx, batch))
		})
	}
	return fetching.Wait()
}

// OpenBlob is [Store.OpenBlob] for the archive. It mends a copy that is damaged.
func (l *Library) OpenBlob(ctx context.Context, hash domain.Checksum) (*os.File, error) {
	if blob, err := l.store.OpenBlob(hash); err == nil {
		return blob, nil
	}
	if err := l.fetch(ctx, item{blobs, hash}); err != nil {
		return nil, err
	}
	return l.store.open(item{blobs, hash})
}

// A host verifies what it downloads, and with this header asks again for what was wrong.
const cacheControl, noCache = "Cache-Control", "no-cache"

// ServeHTTP serves the routes of [Handler], and batches of small files.
func (l *Library) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	wanted := item{itemKind(path.Base(path.Dir(r.URL.Path))), domain.Checksum(path.Base(r.URL.Path))}
	if wanted.kind == batchesShelf {
		l.serveBatch(w, r, wanted.checksum)
		return
	}
	stored, err := l.store.open(wanted)
	if err == nil {
		_ = stored.Close() // it was only read
	}
	doubted := err != nil || r.Header.Get(cacheControl) == noCache
	if doubted && !errors.Is(err, fs.ErrInvalid) && (wanted.kind == manifests || wanted.kind == blobs) {
		if err := l.fetch(r.Context(), wanted); err != nil && !errors.Is(err, fs.ErrNotExist) {
			http.Error(w, "the layer archive cannot be read just now", http.StatusServiceUnavailable)
			return
		}
	}
	l.files.ServeHTTP(w, r)
}

// Manifest is [Store.Manifest] for the archive.
func (l *Library) Manifest(ctx context.Context, checksum domain.Checksum) (Manifest, error) {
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
