package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

// Enqueue queues a party for a minigame.
func (c *Client) Enqueue(ctx context.Context, party wire.Enqueue) (domain.Entry, error) {
	return call[domain.Entry](ctx, c, http.MethodPost, path("/queue/entries"), party)
}

// Leave withdraws a party's ticket, and returns false if it is too late.
func (c *Client) Leave(ctx context.Context, group domain.GroupID, party domain.PartyID) (bool, error) {
	reply, err := call[wire.Removal](ctx, c, http.MethodDelete, path("/queue/groups/%v/parties/%v", group, party), nothing{})
	return reply.Removed, err
}

// Ticket reads a ticket.
func (c *Client) Ticket(ctx context.Context, id domain.TicketID) (domain.TicketStatus, error) {
	return get[domain.TicketStatus](ctx, c, path("/queue/entries/%v", id))
}

// TicketOf reads the ticket that holds a player.
func (c *Client) TicketOf(ctx context.Context, player domain.PlayerID) (domain.TicketStatus, error) {
	return get[domain.TicketStatus](ctx, c, path("/queue/players/%v", player))
}

// Report tells of something that happened on a server.
func (c *Client) Report(ctx context.Context, instance domain.InstanceID, event wire.GameEvent) error {
	return post(ctx, c, path("/instances/%v/events", instance), event)
}

// Assignment reads a server's assignment, waiting up to wait for one whose
// version is not seen. With none, its error has the code [wire.CodeNoAssignment].
func (c *Client) Assignment(
	ctx context.Context, instance domain.InstanceID, seen domain.Position, wait time.Duration,
) (domain.Assignment, error) {
	query := fmt.Sprintf("?after=%d&wait=%dms", seen, wait.Milliseconds())
	return exchange[domain.Assignment](ctx, c, request{
		method: http.MethodGet, path: path("/instances/%v/assignment", instance) + query, timeout: wait + c.config.Timeout,
	})
}

// Acknowledge says that a revision was seen, and returns false unless it is the current one.
func (c *Client) Acknowledge(ctx context.Context, instance domain.InstanceID, revision int) (bool, error) {
	err := post(ctx, c, path("/instances/%v/assignment/%v/ack", instance, revision), nothing{})
	if reply, answered := errors.AsType[*wire.Error](err); answered && reply.Status == http.StatusConflict && reply.Code == "" {
		return false, nil
	}
	return err == nil, err
}

// SendToHub moves players from a server to hubs.
func (c *Client) SendToHub(ctx context.Context, instance domain.InstanceID, players []domain.PlayerID) (domain.HubTransfer, error) {
	return call[domain.HubTransfer](ctx, c, http.MethodPost, path("/instances/%v/hub-transfers", instance), wire.HubRequest{Players: players})
}

// Counts counts players by group, and on every server.
func (c *Client) Counts(ctx context.Context) (wire.Counts, error) {
	return get[wire.Counts](ctx, c, path("/counts"))
}
