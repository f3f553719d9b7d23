package client

import (
	"context"

	"spawner/api/wire"
	"spawner/domain"
)

// Queues lists each minigame's queue.
func (c *Client) Queues(ctx context.Context) ([]wire.Queue, error) {
	return get[[]wire.Queue](ctx, c, path("/queues"))
}

// Troubles lists what the controllers find wrong with themselves.
func (c *Client) Troubles(ctx context.Context) ([]domain.ControllerTrouble, error) {
	return get[[]domain.ControllerTrouble](ctx, c, path("/cluster/troubles"))
}

// Incident reads an incident by its ID, or the latest one of a kind.
func (c *Client) Incident(ctx context.Context, idOrKind string) (wire.Incident, error) {
	return get[wire.Incident](ctx, c, path("/incidents/%v", idOrKind))
}

// StopInstance stops a server once its players have been moved, or with force at once.
func (c *Client) StopInstance(ctx context.Context, id domain.InstanceID, force bool) error {
	return post(ctx, c, path("/instances/%v/stop", id), wire.StopRequest{Force: force})
}

// CancelSession calls a match off.
func (c *Client) CancelSession(ctx context.Context, id domain.SessionID, reason string) error {
	return post(ctx, c, path("/sessions/%v/cancel", id), wire.CancelRequest{Reason: reason})
}
