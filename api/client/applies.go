package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"spawner/api/wire"
	"spawner/domain"
)

// Applies lists those that are kept, oldest first.
func (c *Client) Applies(ctx context.Context) ([]domain.Apply, error) {
	return get[[]domain.Apply](ctx, c, path("/applies"))
}

// AppliedFiles lists the files of one apply.
func (c *Client) AppliedFiles(ctx context.Context, number domain.ApplyNumber) (wire.AppliedFiles, error) {
	return get[wire.AppliedFiles](ctx, c, path("/applies/%v/files", number))
}

// ReadFile calls read with the content that has a checksum, and again if the download is retried.
func (c *Client) ReadFile(ctx context.Context, checksum domain.Checksum, read func(io.Reader) error) error {
	return c.sendWithRetries(ctx, request{method: http.MethodGet, path: path("/files/%v", checksum)}, func(response *http.Response) error {
		return read(response.Body)
	})
}

// Plan tells what [Client.Apply] would do.
func (c *Client) Plan(ctx context.Context, request wire.PlanRequest) (wire.ApplyPlan, error) {
	return postLarge[wire.ApplyPlan](ctx, c, path("/applies/plan"), request)
}

// Apply edits the network's files, whose content must have been uploaded. It returns the apply that has them.
func (c *Client) Apply(ctx context.Context, request wire.ApplyRequest) (domain.Apply, error) {
	return postLarge[domain.Apply](ctx, c, path("/applies"), request)
}

// postLarge waits for as long as for an upload.
func postLarge[Out, In any](ctx context.Context, c *Client, path string, in In) (out Out, _ error) {
	encoded, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	return exchange[Out](ctx, c, request{method: http.MethodPost, path: path, encoded: encoded})
}
