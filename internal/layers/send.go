package layers

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"spawner/domain"
)

// parallelSends lets many small files share each wait for the disk.
const parallelSends = 16

// Receiver takes layers: a [Store], a [Library], or a client of one.
type Receiver interface {
	AddManifest(context.Context, Manifest) (lacking []domain.Checksum, _ error)
	AddBlob(context.Context, domain.Checksum, *io.SectionReader) error
}

// Send gives a receiver the layer that [Scan] found in dir, and of its files only
// those that it lacks. It tells sent of each, from several goroutines.
func Send(ctx context.Context, to Receiver, dir string, manifest Manifest, sent func(Entry)) error {
	lacking, err := to.AddManifest(ctx, manifest)
	if err != nil || len(lacking) == 0 {
		return err
	}
	files := make(map[domain.Checksum]Entry, len(manifest))
	for _, entry := range manifest {
		files[entry.Hash] = entry
	}
	sending, sendingCtx := errgroup.WithContext(ctx)
	sending.SetLimit(parallelSends)
	for _, hash := range lacking {
		sending.Go(func() error {
			file, listed := files[hash]
			if !listed {
				return fmt.Errorf("asked for %.80q, which is no file of %s", hash, dir)
			}
			content, err := os.Open(filepath.Join(dir, file.Path))
			if err != nil {
				return err
			}
			defer content.Close()
			info, err := content.Stat()
			if err == nil && info.Size() != file.Size {
				err = ErrChanged
			} else if err == nil {
				err = to.AddBlob(sendingCtx, hash, io.NewSectionReader(content, 0, file.Size))
			}
			if err != nil {
				return fmt.Errorf("%s: %w", filepath.Join(dir, file.Path), err)
			}
			sent(file)
			return nil
		})
	}
	if err := sending.Wait(); err != nil {
		return err
	}
	if lacking, err = to.AddManifest(ctx, manifest); err == nil && len(lacking) > 0 {
		err = fmt.Errorf("%d files of %s were sent and did not arrive", len(lacking), dir)
	}
	return err
}
