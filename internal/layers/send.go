package layers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"spawner/domain"
)

// parallelSends hides the latency of a distant controller.
const parallelSends = 8

// Receiver takes layers: a [Store], a [Library], or a client of one.
type Receiver interface {
	AddManifest(context.Context, Manifest) (lacking []domain.Checksum, _ error)
	AddBlob(context.Context, domain.Checksum, *io.SectionReader) error
	AddBatch(context.Context, Batch) error
}

// Send gives a receiver the layer that [Scan] found in dir, and of its files only
// those that it lacks. It tells sent of each, from several goroutines.
func Send(ctx context.Context, to Receiver, dir string, manifest Manifest, sent func(Entry)) error {
	lacking, err := to.AddManifest(ctx, manifest)
	if err != nil || len(lacking) == 0 {
		return err
	}
	if err := SendFiles(ctx, to, dir, manifest.Only(lacking), sent); err != nil {
		return err
	}
	if lacking, err = to.AddManifest(ctx, manifest); err == nil && len(lacking) > 0 {
		err = fmt.Errorf("%d files of %s were sent and did not arrive", len(lacking), dir)
	}
	return err
}

// SendFiles uploads files that were described earlier, and refuses with [ErrChanged] one that differs now.
func SendFiles(ctx context.Context, to Receiver, dir string, files Manifest, sent func(Entry)) error {
	sending, ctx := errgroup.WithContext(ctx)
	sending.SetLimit(parallelSends)
	for small := range files.batches() {
		sending.Go(func() error { return sendBatch(ctx, to, dir, small, sent) })
	}
	for _, file := range files {
		if file.Size > SmallLimit {
			sending.Go(func() error {
				err := sendLarge(ctx, to, dir, file)
				if err == nil {
					sent(file)
				}
				return err
			})
		}
	}
	return sending.Wait()
}

func sendBatch(ctx context.Context, to Receiver, dir string, files Manifest, sent func(Entry)) error {
	batch := make(Batch, len(files))
	for _, file := range files {
		content, err := ReadSmall(dir, file)
		if err != nil {
			return err
		}
		batch[file.Hash] = content
	}
	if err := to.AddBatch(ctx, batch); err != nil {
		return err
	}
	for _, file := range files {
		sent(file)
	}
	return nil
}

// ReadSmall returns a file's content, or [ErrChanged] if that is no longer what its entry says.
func ReadSmall(dir string, file Entry) ([]byte, error) {
	opened, err := os.OpenFile(filepath.Join(dir, file.Path), os.O_RDONLY|unpolled, 0)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	content := make([]byte, file.Size+1) // to see whether it has grown
	size, err := opened.ReadAt(content, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if ChecksumOf(content[:size]) != file.Hash {
		return nil, fmt.Errorf("%s: %w", opened.Name(), ErrChanged)
	}
	return content[:size], nil
}

func sendLarge(ctx context.Context, to Receiver, dir string, file Entry) error {
	content, err := os.Open(filepath.Join(dir, file.Path))
	if err != nil {
		return err
	}
	defer content.Close()
	info, err := content.Stat()
	if err == nil && info.Size() != file.Size {
		err = ErrChanged
	} else if err == nil {
		err = to.AddBlob(ctx, file.Hash, io.NewSectionReader(content, 0, file.Size))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", content.Name(), err)
	}
	return nil
}
