package layers

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"spawner/domain"
)

const (
	// GET /batches/{layer}?n=N has the small files of the layer's Nth batch, counted from zero.
	batchesShelf, batchNumber = "batches", "n"
	// requestCost is about how many bytes could be sent in the time that one more request takes.
	requestCost = 32 << 10
	// fewFiles are not worth a batch.
	fewFiles = 16
)

// fetchBatches downloads the batches of a layer that hold enough of the missing files, and returns those that are still missing.
// It leaves all failures to the download of single files, which an older controller knows too.
func (c *Cache) fetchBatches(ctx context.Context, layer domain.Checksum, manifest Manifest, missing []Entry) []Entry {
	if len(missing) <= fewFiles {
		return missing
	}
	lacking := make(map[domain.Checksum]bool, len(missing))
	for _, file := range missing {
		lacking[file.Hash] = true
	}
	var tried, failed atomic.Bool
	var fetching errgroup.Group
	fetching.SetLimit(parallelBatches)
	for n, batch := range slices.Collect(manifest.batches()) {
		wanted := slices.DeleteFunc(slices.Clone(batch), func(file Entry) bool { return !lacking[file.Hash] })
		if len(wanted) <= fewFiles || batch.Size()-wanted.Size() > int64(len(wanted))*requestCost {
			continue
		}
		fetching.Go(func() error {
			if tried.Store(true); !failed.Load() && c.fetchBatch(ctx, layer, n, wanted) != nil {
				failed.Store(true)
			}
			return nil
		})
	}
	if _ = fetching.Wait(); !tried.Load() {
		return missing
	}
	return c.store.missing(missing)
}

func (c *Cache) fetchBatch(ctx context.Context, layer domain.Checksum, n int, wanted Manifest) error {
	address := c.origins[c.preferred.Load()].JoinPath(batchesShelf, string(layer))
	address.RawQuery = batchNumber + "=" + strconv.Itoa(n)
	return c.once(ctx, address.String(), func() error {
		if c.store.has(wanted[len(wanted)-1]) { // Another start has just fetched it.
			return nil
		}
		return c.read(ctx, address, nil, func(body io.Reader) error {
			encoded, err := io.ReadAll(io.LimitReader(body, BatchLimit))
			if err != nil {
				return err
			}
			batch, err := DecodeBatch(encoded)
			for _, file := range wanted {
				if content, sent := batch[file.Hash]; sent && err == nil {
					err = c.store.writeSmall(file.Hash, content)
				}
			}
			return err
		})
	})
}

// writeSmall spares a new file its temporary name. Whoever reads it too soon finds it damaged, and fetches it again.
func (s *Store) writeSmall(checksum domain.Checksum, content []byte) error {
	if ChecksumOf(content) != checksum {
		return ErrChanged
	}
	file, err := os.OpenFile(s.path(item{blobs, checksum}), os.O_WRONLY|os.O_CREATE|os.O_EXCL|unpolled, 0o600)
	if err != nil {
		return s.write(item{blobs, checksum}, bytes.NewReader(content))
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// serveBatch reads from the archive, since the store would have to write each file first.
func (l *Library) serveBatch(w http.ResponseWriter, r *http.Request, layer domain.Checksum) {
	encoded, err := l.encodeBatch(r.Context(), layer, r.URL.Query().Get(batchNumber))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrInvalid):
		http.Error(w, "the layer archive holds no such batch", http.StatusNotFound)
	case err != nil:
		http.Error(w, "the layer archive cannot be read just now", http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/x-tar")
		_, _ = w.Write(encoded) // The host notices what is cut short.
	}
}

func (l *Library) encodeBatch(ctx context.Context, layer domain.Checksum, number string) ([]byte, error) {
	manifest, err := l.Manifest(ctx, layer)
	if err != nil {
		return nil, err
	}
	batches := slices.Collect(manifest.batches())
	n, err := strconv.Atoi(number)
	if err != nil || n < 0 || n >= len(batches) {
		return nil, fs.ErrNotExist
	}
	batch, err := l.archive.ReadBatch(ctx, batches[n].Hashes())
	if err != nil {
		return nil, err
	}
	return batch.Encode()
}
