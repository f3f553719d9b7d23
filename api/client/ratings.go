package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"spawner/api/wire"
	"spawner/domain"
)

// LadderFilter narrows a read of ratings. Fields that are empty take the route's defaults.
type LadderFilter struct {
	Group  domain.GroupID
	Season domain.Season
	By     domain.Statistic
	Limit  int
	Cursor string
}

func (f LadderFilter) query() string {
	values := url.Values{"groupId": {string(f.Group)}, "season": {string(f.Season)}, "by": {string(f.By)}, "cursor": {f.Cursor}}
	if f.Limit != 0 {
		values.Set("limit", strconv.Itoa(f.Limit))
	}
	return "?" + values.Encode()
}

// Leaderboard reads a page of the filter's group.
func (c *Client) Leaderboard(ctx context.Context, filter LadderFilter) (wire.Leaderboard, error) {
	return get[wire.Leaderboard](ctx, c, path("/groups/%v/leaderboard", filter.Group)+filter.query())
}

// Standings reads a player's ratings and statistics.
func (c *Client) Standings(ctx context.Context, player string, filter LadderFilter) (wire.Standings, error) {
	return get[wire.Standings](ctx, c, path("/players/%v/standings", player)+filter.query())
}

// RecentOutcomes lists a player's last matches.
func (c *Client) RecentOutcomes(ctx context.Context, player string, filter LadderFilter) ([]wire.Outcome, error) {
	return get[[]wire.Outcome](ctx, c, path("/players/%v/outcomes", player)+filter.query())
}

// Outcomes reads what a match did for each of its players.
func (c *Client) Outcomes(ctx context.Context, session domain.SessionID) ([]wire.Outcome, error) {
	return get[[]wire.Outcome](ctx, c, path("/sessions/%v/outcomes", session))
}

// VoidSession strikes out a match's result.
func (c *Client) VoidSession(ctx context.Context, session domain.SessionID) (wire.Voided, error) {
	return call[wire.Voided](ctx, c, http.MethodPost, path("/sessions/%v/void", session), nothing{})
}

// VoidPlayer strikes out all of a player's results.
func (c *Client) VoidPlayer(ctx context.Context, player string) (wire.Voided, error) {
	return call[wire.Voided](ctx, c, http.MethodPost, path("/players/%v/void", player), nothing{})
}
