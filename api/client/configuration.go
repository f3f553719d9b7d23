package client

import (
	"context"
	"io"
	"net/http"
	"slices"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/layers"
)

// AddManifest adds a layer, or returns the files that must be uploaded first.
func (c *Client) AddManifest(ctx context.Context, manifest layers.Manifest) ([]domain.Checksum, error) {
	reply, err := exchange[wire.LackingBlobs](ctx, c, request{
		method: http.MethodPut, path: path("/layers/manifests/%v", manifest.Checksum()), encoded: manifest.Encode(),
	})
	return reply.Lacking, err
}

// AddBlob uploads the content of one file.
func (c *Client) AddBlob(ctx context.Context, checksum domain.Checksum, content *io.SectionReader) error {
	_, err := exchange[nothing](ctx, c, request{method: http.MethodPut, path: path("/layers/blobs/%v", checksum), body: content})
	return err
}

// AddBatch uploads many small files.
func (c *Client) AddBatch(ctx context.Context, batch layers.Batch) error {
	encoded, err := batch.Encode()
	if err == nil {
		_, err = exchange[nothing](ctx, c, request{method: http.MethodPost, path: path("/layers/blobs"), encoded: encoded})
	}
	return err
}

// Configure replaces the network's groups and variants, whose layers must have been added.
func (c *Client) Configure(ctx context.Context, configuration domain.Configuration) error {
	_, err := call[nothing](ctx, c, http.MethodPut, path("/configuration"), configuration)
	return err
}

// Preview tells what [Client.Configure] would do. It needs no layers.
func (c *Client) Preview(ctx context.Context, configuration domain.Configuration) ([]domain.GroupPreview, error) {
	return call[[]domain.GroupPreview](ctx, c, http.MethodPost, path("/configuration/preview"), configuration)
}

// checksumsPerCall stays within the limit of a request's body.
const checksumsPerCall = 10_000

// Lacking returns, once each, those of the checksums whose content would have to be uploaded.
func (c *Client) Lacking(ctx context.Context, checksums []domain.Checksum) (lacking []domain.Checksum, _ error) {
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(checksums))), checksumsPerCall) {
		reply, err := call[wire.LackingBlobs](ctx, c, http.MethodPost, path("/layers/lacking"), wire.Contents{Checksums: some})
		if err != nil {
			return nil, err
		}
		lacking = append(lacking, reply.Lacking...)
	}
	return lacking, nil
}
