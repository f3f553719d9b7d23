package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	v0 "spawner/api/v0"
	"spawner/api/wire"
	"spawner/domain"
)

// callV0 is for blueprints and their plugins, which only /v0 defines.
func callV0[Out, In any](ctx context.Context, c *Client, method, route string, query url.Values, in In) (Out, error) {
	out, err := call[Out](ctx, c, method, v0.Prefix+route+"?"+query.Encode(), in)
	if reply, answered := errors.AsType[*wire.Error](err); answered && reply.Code != "" {
		reply.Code, reply.Message = "", string(reply.Code) // /v0 has its message where the code would be
	}
	return out, err
}

// Blueprints lists the network's blueprints.
func (c *Client) Blueprints(ctx context.Context) ([]v0.Blueprint, error) {
	reply, err := callV0[v0.Blueprints](ctx, c, http.MethodGet, "/blueprints", nil, nothing{})
	return reply.Blueprints, err
}

// CreateBlueprint creates a blueprint.
func (c *Client) CreateBlueprint(ctx context.Context, blueprint v0.BlueprintInput) (v0.Blueprint, error) {
	return callV0[v0.Blueprint](ctx, c, http.MethodPost, "/blueprints", nil, blueprint)
}

// ChangeBlueprint changes the fields that are set.
func (c *Client) ChangeBlueprint(ctx context.Context, id domain.BlueprintID, change v0.BlueprintInput) (v0.Blueprint, error) {
	return callV0[v0.Blueprint](ctx, c, http.MethodPatch, "/blueprints", url.Values{"blueprint_id": {string(id)}}, change)
}

// DeleteBlueprint deletes a blueprint that no group uses.
func (c *Client) DeleteBlueprint(ctx context.Context, id domain.BlueprintID) error {
	_, err := callV0[nothing](ctx, c, http.MethodDelete, "/blueprints", url.Values{"blueprint_id": {string(id)}}, nothing{})
	return err
}

// PluginAssignments lists the plugins that are assigned to each group.
func (c *Client) PluginAssignments(ctx context.Context) ([]v0.Assignment, error) {
	reply, err := callV0[v0.Assignments](ctx, c, http.MethodGet, "/plugin-assignments", nil, nothing{})
	return reply.Assignments, err
}

// AssignPlugin gives a group a plugin, and defines that if need be.
func (c *Client) AssignPlugin(ctx context.Context, group domain.GroupSpec, plugin v0.PluginRef) (v0.Assignment, error) {
	target := v0.OwnerID{Group: group.ID}
	if group.Type == domain.Persistent {
		target = v0.OwnerID{Persistent: group.ID}
	}
	return callV0[v0.Assignment](ctx, c, http.MethodPost, "/plugin-assignments", nil, v0.NewAssignment{PluginRef: plugin, OwnerID: target})
}

// UnassignPlugin takes a plugin from a group.
func (c *Client) UnassignPlugin(ctx context.Context, id domain.AssignmentID) error {
	_, err := callV0[nothing](ctx, c, http.MethodDelete, "/plugin-assignments", url.Values{"assignment_id": {string(id)}}, nothing{})
	return err
}
