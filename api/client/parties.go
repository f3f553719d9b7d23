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

// InviteToParty has one player invite another, given by name or UUID.
func (c *Client) InviteToParty(ctx context.Context, leader domain.PlayerID, guest string) error {
	return post(ctx, c, path("/players/%v/party/invite", leader), wire.Other{Player: guest})
}

// JoinParty has a player accept their newest invitation.
func (c *Client) JoinParty(ctx context.Context, guest domain.PlayerID) error {
	return post(ctx, c, path("/players/%v/party/accept", guest), wire.Acceptance{})
}
