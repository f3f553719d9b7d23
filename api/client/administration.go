package client

import (
	"context"
	"fmt"
	"iter"
	"net/http"

	"spawner/api/wire"
	"spawner/domain"
)

// onlyOnce returns a client that never retries, for calls whose repeat would get a different answer.
func (c *Client) onlyOnce() *Client {
	once := *c
	once.once = true
	return &once
}

// Cluster lists the living controllers.
func (c *Client) Cluster(ctx context.Context) (wire.Cluster, error) {
	return get[wire.Cluster](ctx, c, path("/cluster"))
}

// Keys lists the network's named keys.
func (c *Client) Keys(ctx context.Context) ([]wire.Key, error) {
	return get[[]wire.Key](ctx, c, path("/keys"))
}

// CreateKey returns the secret of a new key.
func (c *Client) CreateKey(ctx context.Context, key wire.NewKey) (wire.Credentials, error) {
	return call[wire.Credentials](ctx, c.onlyOnce(), http.MethodPost, path("/keys"), key)
}

// DeleteKey revokes a key.
func (c *Client) DeleteKey(ctx context.Context, name wire.KeyName) error {
	_, err := call[nothing](ctx, c, http.MethodDelete, path("/keys/%v", name), nothing{})
	return err
}

// RotateSecret replaces the secret that this client holds.
func (c *Client) RotateSecret(ctx context.Context) (wire.Credentials, error) {
	return call[wire.Credentials](ctx, c.onlyOnce(), http.MethodPost, path("/network/secret"), nothing{})
}

// Networks lists the networks. It and the calls below need the administrator's token.
func (c *Client) Networks(ctx context.Context) ([]wire.Network, error) {
	return get[[]wire.Network](ctx, c, path("/networks"))
}

// CreateNetwork registers a network.
func (c *Client) CreateNetwork(ctx context.Context, id domain.NetworkID) (wire.Credentials, error) {
	return call[wire.Credentials](ctx, c.onlyOnce(), http.MethodPost, path("/networks"), wire.NewNetwork{ID: id})
}

// DeleteNetwork erases a network.
func (c *Client) DeleteNetwork(ctx context.Context, id domain.NetworkID) error {
	_, err := exchange[nothing](ctx, c, request{method: http.MethodDelete, path: path("/networks/%v", id)}) // a long log takes a while
	return err
}

// ResetSecret replaces the secret of any network.
func (c *Client) ResetSecret(ctx context.Context, id domain.NetworkID) (wire.Credentials, error) {
	return call[wire.Credentials](ctx, c.onlyOnce(), http.MethodPost, path("/networks/%v/secret", id), nothing{})
}

// ControllerLogs is [Client.Logs] for the controller that answers.
func (c *Client) ControllerLogs(ctx context.Context, tail int, keepFollowing bool) iter.Seq2[wire.LogLine, error] {
	return follow[wire.LogLine](ctx, c, path("/controller/logs")+logQuery(tail, keepFollowing), 0)
}

// NoTail asks for none of a log's lines so far.
const NoTail = -1

func logQuery(tail int, keepFollowing bool) string {
	if tail == NoTail {
		return fmt.Sprintf("?onlyNew=true&follow=%t", keepFollowing)
	}
	return fmt.Sprintf("?tail=%d&follow=%t", tail, keepFollowing)
}
