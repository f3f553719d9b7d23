package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"spawner/api/wire"
	"spawner/domain"
)

// Connected says that a player has logged in, or has reached a server.
func (c *Client) Connected(ctx context.Context, player domain.PlayerID, connection wire.Connection) error {
	return c.ConnectedAt(ctx, "", player, connection)
}

// ConnectedAt is [Client.Connected] for one of several proxies that share a key.
func (c *Client) ConnectedAt(ctx context.Context, proxy domain.ProxyID, player domain.PlayerID, connection wire.Connection) error {
	return post(ctx, c, path("/proxy/players/%v/connected", player)+asProxy(proxy), connection)
}

// Players lists up to so many of those on a group or a server, or without one on the network.
func (c *Client) Players(ctx context.Context, on string, limit int) (wire.Players, error) {
	return get[wire.Players](ctx, c, path("/players")+fmt.Sprintf("?on=%s&limit=%d", url.QueryEscape(on), limit))
}

// Player finds a player by name or UUID, as all calls about one player do.
func (c *Client) Player(ctx context.Context, player string) (wire.Player, error) {
	return get[wire.Player](ctx, c, path("/players/%v", player))
}

// SendPlayer orders a move to a group or a server.
func (c *Client) SendPlayer(ctx context.Context, player, to string) (domain.Sending, error) {
	return call[domain.Sending](ctx, c, http.MethodPost, path("/players/%v/send", player), wire.SendRequest{To: to})
}

// KickPlayer has every proxy disconnect a player.
func (c *Client) KickPlayer(ctx context.Context, player, reason string) error {
	return post(ctx, c, path("/players/%v/kick", player), wire.Words{Text: reason})
}

// ForgetPlayer erases a player's name.
func (c *Client) ForgetPlayer(ctx context.Context, player string) error {
	_, err := call[nothing](ctx, c, http.MethodDelete, path("/players/%v", player), nothing{})
	return err
}

// Broadcast shows a text to all players.
func (c *Client) Broadcast(ctx context.Context, text string) error {
	return post(ctx, c, path("/broadcasts"), wire.Words{Text: text})
}

// GroupConsole types a line into each running server of a group.
func (c *Client) GroupConsole(ctx context.Context, group domain.GroupID, line string) ([]wire.Typing, error) {
	return call[[]wire.Typing](ctx, c, http.MethodPost, path("/groups/%v/console", group), wire.GroupCommand{Line: line})
}

// Gate reads what is in maintenance, and what proxies show in a list of servers.
func (c *Client) Gate(ctx context.Context) (wire.GateStatus, error) {
	return get[wire.GateStatus](ctx, c, path("/gate"))
}

// SetMaintenance begins or ends maintenance.
func (c *Client) SetMaintenance(ctx context.Context, maintenance wire.MaintenanceRequest) error {
	_, err := call[nothing](ctx, c, http.MethodPut, path("/gate/maintenance"), maintenance)
	return err
}

// SetExemption says whether a player may join during maintenance.
func (c *Client) SetExemption(ctx context.Context, player string, exempt bool) error {
	method := http.MethodDelete
	if exempt {
		method = http.MethodPut
	}
	_, err := call[nothing](ctx, c, method, path("/gate/exempt/%v", player), nothing{})
	return err
}

// SetListing changes what proxies show in a list of servers.
func (c *Client) SetListing(ctx context.Context, change wire.ListingChange) error {
	_, err := call[nothing](ctx, c, http.MethodPatch, path("/gate/listing"), change)
	return err
}
