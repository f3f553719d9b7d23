package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"spawner/api/wire"
	"spawner/domain"
)

// Filter selects from a list. Its zero value selects all that has not ended.
type Filter struct {
	Group domain.GroupID
	State string
	Ended bool
}

// list reads every page.
func list[T any](ctx context.Context, c *Client, path string, filter Filter) ([]T, error) {
	items := []T{}
	query := url.Values{
		"groupId": {string(filter.Group)}, "state": {filter.State}, "all": {strconv.FormatBool(filter.Ended)},
		"limit": {"1000"},
	}
	for {
		page, err := get[wire.Page[T]](ctx, c, path+"?"+query.Encode())
		if items = append(items, page.Items...); err != nil || page.Next == "" {
			return items, err
		}
		query.Set("cursor", page.Next)
	}
}

// Groups lists the groups.
func (c *Client) Groups(ctx context.Context) ([]wire.Group, error) {
	return get[[]wire.Group](ctx, c, path("/groups"))
}

// RetryStartup has a blocked variant tried again.
func (c *Client) RetryStartup(ctx context.Context, group domain.GroupID, variant domain.VariantID, revision int) error {
	return post(ctx, c, path("/groups/%v/variants/%v/revisions/%v/startup-retry", group, variant, revision), nothing{})
}

// Instances lists servers, newest first.
func (c *Client) Instances(ctx context.Context, filter Filter) ([]wire.Instance, error) {
	return list[wire.Instance](ctx, c, path("/instances"), filter)
}

// Instance reads a server by its ID, or the latest one of a name.
func (c *Client) Instance(ctx context.Context, idOrName string) (wire.Instance, error) {
	return get[wire.Instance](ctx, c, path("/instances/%v", idOrName))
}

// Sessions lists matches, newest first.
func (c *Client) Sessions(ctx context.Context, filter Filter) ([]wire.Session, error) {
	return list[wire.Session](ctx, c, path("/sessions"), filter)
}

// Session reads a match.
func (c *Client) Session(ctx context.Context, id domain.SessionID) (wire.Session, error) {
	return get[wire.Session](ctx, c, path("/sessions/%v", id))
}

// Incidents lists incidents, newest first.
func (c *Client) Incidents(ctx context.Context, filter Filter) ([]wire.Incident, error) {
	return list[wire.Incident](ctx, c, path("/incidents"), filter)
}

// Logs yields the last lines of a server's output, or with a tail of zero all
// that is kept. With keepFollowing it goes on until the server has stopped.
func (c *Client) Logs(ctx context.Context, idOrName string, tail int, keepFollowing bool) iter.Seq2[wire.LogLine, error] {
	return follow[wire.LogLine](ctx, c, path("/instances/%v/logs", idOrName)+logQuery(tail, keepFollowing), 0)
}

// Console types a line into a server's console. It is never retried, since it would be typed again.
func (c *Client) Console(ctx context.Context, idOrName, line string) error {
	return post(ctx, c.onlyOnce(), path("/instances/%v/console", idOrName), wire.ConsoleInput{Line: line})
}

// Hosts lists the hosts.
func (c *Client) Hosts(ctx context.Context) ([]wire.Host, error) {
	return get[[]wire.Host](ctx, c, path("/hosts"))
}

// AddHost makes a join token, for the ID if one is given.
func (c *Client) AddHost(ctx context.Context, id domain.HostID) (wire.Invitation, error) {
	return call[wire.Invitation](ctx, c, http.MethodPost, path("/hosts"), wire.NewHost{ID: id})
}

// DrainHost begins to empty a host.
func (c *Client) DrainHost(ctx context.Context, id domain.HostID) error {
	return post(ctx, c, path("/hosts/%v/drain", id), nothing{})
}

// ActivateHost has a host take work again.
func (c *Client) ActivateHost(ctx context.Context, id domain.HostID) error {
	return post(ctx, c, path("/hosts/%v/activate", id), nothing{})
}

// SweepHost stops the host's servers that the event log never ordered, and lists them.
func (c *Client) SweepHost(ctx context.Context, id domain.HostID) ([]domain.InstanceID, error) {
	return call[[]domain.InstanceID](ctx, c, http.MethodPost, path("/hosts/%v/sweep", id), nothing{})
}

// RemoveHost forgets a host and revokes its credential.
func (c *Client) RemoveHost(ctx context.Context, id domain.HostID) error {
	_, err := call[nothing](ctx, c, http.MethodDelete, path("/hosts/%v", id), nothing{})
	return err
}

// Join presents an agent. It needs no other credential.
func (c *Client) Join(ctx context.Context, join wire.Join) (wire.Welcome, error) {
	return call[wire.Welcome](ctx, c, http.MethodPost, path("/agents"), join)
}
