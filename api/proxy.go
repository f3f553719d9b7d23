package api

import (
	"cmp"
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
	proxyID := []parameter{{"proxyId", "Up to 64 characters that tell this proxy from others with the same key. A proxy's token needs none."}}
	rescued := parameter{"rescued", "true if the player's last server had stopped answering this proxy. That loses no ranked match."}
	handle(s, route{
		pattern: "POST /proxy/players/{playerId}/connected", name: "connect", tag: tagProxies, access: proxies,
		status: http.StatusNoContent, query: append(proxyID, rescued),
		summary: "Say that a player has logged in, or has reached a server.",
	}, connect)
	handle(s, route{
		pattern: "PUT /proxy/players", name: "reportRoster", tag: tagProxies, access: proxies,
		status: http.StatusNoContent, query: proxyID,
		summary: "Say where all of a proxy's players are. Sent every few seconds, it keeps them present on servers without a bridge.",
	}, func(c *call, body wire.Roster) (none, error) {
		_, err := decide(c, domain.ProxyRoster{Proxy: c.proxy(), Servers: body.Servers, Elsewhere: body.Elsewhere})
		return none{}, err
	})
	handle(s, route{
		pattern: "PUT /proxies/{instanceId}/heartbeat", name: "proxyHeartbeat", tag: tagProxies, access: ownServer,
		summary: "Say that a proxy lives, whether it is ready, and how many players it has.",
	}, func(c *call, body wire.ProxyHeartbeat) (domain.ProxyLease, error) {
		return decide(c, domain.ProxyHeartbeat{Instance: c.instance(), Ready: body.Ready, Players: body.Players})
	})
	handle(s, route{
		pattern: "POST /proxy/players/{playerId}/disconnected", name: "disconnect", tag: tagProxies, access: proxies,
		status:  http.StatusNoContent,
		query:   append(proxyID, rescued, parameter{"stopping", "true if the proxy is shutting down. That loses no ranked match."}),
		summary: "Say that a player has left this proxy, and so the network unless another has the player.",
	}, disconnect)
	handle(s, route{
		pattern: "POST /proxies/{proxyId}/transfers/{commandId}/players/{playerId}/abandon", name: "abandonTransfer",
		tag: tagProxies, access: proxies,
		status: http.StatusNoContent, summary: "Give up moving one player.",
	}, abandonTransfer)
	handle(s, route{
		pattern: "POST /instances/{instanceId}/port-offers", name: "offerPort", tag: tagProxies, access: ownServer,
		summary: "Offer to hand the public port to a new proxy, and learn whether one is ready to take it.",
	}, offerPort)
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

func (c *call) proxy() domain.ProxyID { return domain.ProxyID(c.QueryParam("proxyId")) }

func (c *call) rescued() bool { return c.QueryParam("rescued") == "true" }

// connect tells the owner first, since a match may be waiting for this player.
func connect(c *call, body wire.Connection) (none, error) {
	player, err := c.player()
	if err = cmp.Or(err, domain.CheckPlayerName(body.Name)); err == nil {
		_, err = decide(c, domain.ReportConnection{Player: player, Instance: body.Instance, Proxy: c.proxy(), Rescued: c.rescued()})
	}
	if err == nil {
		err = c.network.Names.Remember(c.context(), player, body.Name)
	}
	return none{}, err
}

func disconnect(c *call, _ none) (none, error) {
	player, err := c.player()
	if err == nil {
		stopping := c.QueryParam("stopping") == "true"
		_, err = decide(c, domain.Disconnect{Player: player, Proxy: c.proxy(), Stopping: stopping, Rescued: c.rescued()})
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

func offerPort(c *call, body wire.PortOffer) (domain.PortTurn, error) {
	return decide(c, domain.OfferPort{Instance: c.instance(), Vacated: body.Vacated})
}
