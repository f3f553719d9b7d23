package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"spawner/api/wire"
	"spawner/domain"
)

// LogSearch selects lines of output. Each field is optional.
type LogSearch struct {
	Text string
	// Source is a server's ID, a name that servers have had, or a group's ID.
	Source string
	Since  domain.Time
	Limit  int
}

// SearchLogs returns the latest lines that match.
func (c *Client) SearchLogs(ctx context.Context, search LogSearch) (wire.LogSearch, error) {
	query := url.Values{"search": {search.Text}, "source": {search.Source}}
	if search.Since != 0 {
		query.Set("since", search.Since.String())
	}
	if search.Limit != 0 {
		query.Set("limit", strconv.Itoa(search.Limit))
	}
	// There is no timeout, since a large archive takes a while.
	return exchange[wire.LogSearch](ctx, c, request{method: http.MethodGet, path: path("/logs") + "?" + query.Encode()})
}
