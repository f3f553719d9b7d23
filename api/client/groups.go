package client

import (
	"context"
	"net/http"

	"spawner/api/wire"
	"spawner/domain"
)

// GroupDefinition reads a group in the form in which it is written.
func (c *Client) GroupDefinition(ctx context.Context, id domain.GroupID) (wire.GroupDefinition, error) {
	return get[wire.GroupDefinition](ctx, c, path("/groups/%v", id))
}

// CreateGroup makes a group that has no file. Without an ID, it gets one from its name.
func (c *Client) CreateGroup(ctx context.Context, group wire.GroupDefinition) (wire.GroupDefinition, error) {
	return call[wire.GroupDefinition](ctx, c, http.MethodPost, path("/groups"), group)
}

// DefineGroup replaces the edition that the definition names, or without one creates the group.
// It fails with [wire.CodeStale] if the group has changed since that edition.
func (c *Client) DefineGroup(ctx context.Context, group wire.GroupDefinition) (wire.GroupDefinition, error) {
	return call[wire.GroupDefinition](ctx, c, http.MethodPut, path("/groups/%v", group.ID), group)
}

// ChangeGroup reads a group, edits it and writes it back. It begins again if somebody else has changed the group meanwhile.
func (c *Client) ChangeGroup(ctx context.Context, id domain.GroupID, edit func(*wire.GroupDefinition) error) (wire.GroupDefinition, error) {
	for {
		group, err := c.GroupDefinition(ctx, id)
		if err == nil {
			err = edit(&group)
		}
		if err == nil {
			group, err = c.DefineGroup(ctx, group)
		}
		if !HasCode(err, wire.CodeStale) {
			return group, err
		}
	}
}

// DeleteGroup deletes a group that has no file.
func (c *Client) DeleteGroup(ctx context.Context, id domain.GroupID) error {
	_, err := call[nothing](ctx, c, http.MethodDelete, path("/groups/%v", id), nothing{})
	return err
}

// StartServer asks a group for one more server, on any host unless one is given.
func (c *Client) StartServer(ctx context.Context, group domain.GroupID, host domain.HostID) (wire.Instance, error) {
	return call[wire.Instance](ctx, c, http.MethodPost, path("/groups/%v/instances", group), wire.StartRequest{Host: host})
}
