package client

import (
	"context"
	"encoding/json"
	"net/http"

	"spawner/api/wire"
)

// Crashes lists the kept crashes by stack trace, beginning with the one that crashed last.
func (c *Client) Crashes(ctx context.Context) ([]wire.Trace, error) {
	return get[[]wire.Trace](ctx, c, path("/crashes"))
}

// Crash reads a crash by its server's ID, or else the latest of a trace, a server's name or a group.
func (c *Client) Crash(ctx context.Context, subject string) (wire.CrashDetail, error) {
	return get[wire.CrashDetail](ctx, c, path("/crashes/%v", subject))
}

// EraseText erases what mentions one of the words. It reads all the output that is kept, so it has no timeout.
func (c *Client) EraseText(ctx context.Context, words ...string) (wire.Erasure, error) {
	encoded, err := json.Marshal(wire.EraseRequest{Containing: words})
	if err != nil {
		return wire.Erasure{}, err
	}
	return exchange[wire.Erasure](ctx, c, request{method: http.MethodPost, path: path("/erasures"), encoded: encoded})
}
