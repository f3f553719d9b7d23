package api

import (
	"encoding/json"
	"net/http"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/projections"
)

func (s *service) addProxyRoutes() {
	handle(s, route{
		pattern: "GET /proxy/servers", name: "readRegistry", tag: tagProxies, access: proxies,
		summary: "List the servers that players can be sent to.",
	}, readRegistry)
	handle(s, route{
		pattern: "GET /proxy/events", name: "followProxyEvents", tag: tagProxies, access: proxies,
		summary: "Follow the registry, transfers and what to tell players. The stream opens with a snapshot and the pending transfers.",
	}, followProxyEvents)
	handle(s, route{
		pattern: "POST /proxy/players/{playerId}/disconnected", name: "disconnect", tag: tagProxies, access: proxies,
		status:  http.StatusNoContent,
		summary: "Say that a player has left the network.",
	}, disconnect)
	handle(s, route{
		pattern: "POST /proxies/{proxyId}/transfers/{commandId}/players/{playerId}/abandon", name: "abandonTransfer",
		tag: tagProxies, access: proxies,
		status: http.StatusNoContent, summary: "Give up moving one player.",
	}, abandonTransfer)
}

func readRegistry(c *call, _ none) (domain.Registry, error) {
	if err := c.awaitOwnWrites(); err != nil {
		return domain.Registry{}, err
	}
	return projections.Read(c.network.Follower, func(state *domain.State) (domain.Registry, error) { return state.Registry(), nil })
}

func followProxyEvents(c *call, _ none) (events stream[wire.Envelope[json.RawMessage]], err error) {
	if err := c.awaitOwnWrites(); err != nil {
		return events, err
	}
	subscription := c.network.Follower.Proxies.Subscribe()
	defer subscription.Close()
	ctx, cancel := c.untilClosing()
	defer cancel()

	events = openStream[wire.Envelope[json.RawMessage]](c)
	for keepAlives := time.Tick(streamKeepAlive); err == nil; {
		messages := keepAliveComment
		select {
		case <-ctx.Done():
			return events, nil
		case <-keepAlives:
			if c.checkToken(proxies) != nil {
				return events, nil //nolint:nilerr // the proxy learns why when it calls again
			}
		case <-subscription.Ready():
			if messages, err = subscription.Take(); err != nil {
				c.service.Logger.Warn("ended a proxy's stream", "from", c.Request().RemoteAddr, "error", err)
				return events, nil
			}
		}
		err = events.send(messages)
	}
	return events, err
}

func disconnect(c *call, _ none) (none, error) {
	player, err := c.player()
	if err == nil {
		_, err = decide(c, domain.Disconnect{Player: player})
	}
	return none{}, err
}

func abandonTransfer(c *call, body wire.Abandonment) (none, error) {
	player, err := c.player()
	if err == nil {
		transfer := domain.TransferID(c.param("commandId"))
		_, err = decide(c, domain.AbandonTransfer{Transfer: transfer, Player: player, Generation: body.Generation, Refused: body.Refused})
	}
	return none{}, err
}
