package client

import (
	"context"
	"net/http"

	"spawner/api/wire"
	"spawner/domain"
)

// StartPrivateMatch forms a match that nobody else joins, and has its players sent there.
func (c *Client) StartPrivateMatch(ctx context.Context, request wire.PrivateMatchRequest) (domain.PrivateMatch, error) {
	return call[domain.PrivateMatch](ctx, c, http.MethodPost, path("/sessions"), request)
}
