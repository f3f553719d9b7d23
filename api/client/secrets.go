package client

import (
	"context"
	"net/http"

	"spawner/api/wire"
	"spawner/domain"
)

// Secrets lists the names of the network's secrets.
func (c *Client) Secrets(ctx context.Context) ([]wire.Secret, error) {
	return get[[]wire.Secret](ctx, c, path("/secrets"))
}

// SetSecret creates or replaces a secret.
func (c *Client) SetSecret(ctx context.Context, name domain.SecretName, value string) error {
	_, err := call[nothing](ctx, c, http.MethodPut, path("/secrets/%v", name), wire.SecretValue{Value: value})
	return err
}

// DeleteSecret deletes a secret. Unless confirmed, one that a group uses gets [wire.CodeUnconfirmed].
func (c *Client) DeleteSecret(ctx context.Context, name domain.SecretName, confirmed bool) error {
	_, err := call[nothing](ctx, c, http.MethodDelete, path("/secrets/%v?confirmed=%v", name, confirmed), nothing{})
	return err
}
