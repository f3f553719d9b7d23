package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"spawner/api/wire"
	"spawner/controller"
	"spawner/controller/installation"
	"spawner/domain"
	"spawner/internal/auth"
)

// Endpoints is how machines reach this controller, and how it cuts one off.
type Endpoints interface {
	// Address is where other machines reach the API. The pin is empty without TLS.
	Address() (url string, pin wire.Pin)
	// Welcome says where a machine that reached the API under this Host header finds the bus.
	Welcome(apiHost string) wire.Welcome
	// CheckJoin says why no host may join from that host:port.
	CheckJoin(from string) error
	// DisconnectHost ends the connections of a host whose credential has changed.
	DisconnectHost(domain.NetworkID, domain.HostID) error
}

func (s *service) addHostRoutes() {
	handle(s, route{
		pattern: "GET /hosts", name: "listHosts", tag: tagHosts,
		summary: "List the hosts that have made contact or are registered.",
	}, listHosts)
	handle(s, route{pattern: "GET /hosts/{hostId}", name: "readHost", tag: tagHosts, summary: "Read a host."},
		func(c *call, _ none) (wire.Host, error) { return readHost(c, c.host()) })
	handle(s, route{
		pattern: "POST /host-registrations", name: "registerHost", tag: tagHosts, status: http.StatusCreated,
		summary: "Make a host known before its agent joins, which a token for its ID lets it do.",
	}, func(c *call, body wire.HostRegistration) (wire.Host, error) {
		return configureHost(c, domain.ConfigureHost{Host: body.ID, Register: true, HostEdit: body.HostEdit})
	})
	handle(s, route{
		pattern: "PATCH /hosts/{hostId}", name: "configureHost", tag: tagHosts,
		summary: "Change the settings that the body gives. An empty value clears one.",
	}, func(c *call, edit domain.HostEdit) (wire.Host, error) {
		return configureHost(c, domain.ConfigureHost{Host: c.host(), HostEdit: edit})
	})
	handle(s, route{
		pattern: "POST /hosts/{hostId}/update", name: "updateHost", tag: tagHosts, status: http.StatusAccepted,
		summary: "Ask a host's agent to run its update command and restart. Its servers go on.",
	}, func(c *call, body wire.VersionChoice) (encoded[wire.Accepted], error) {
		return decideHostChange(c, domain.UpdateHost{Host: c.host(), Version: body.Version, Downgrade: body.Downgrade})
	})
	handle(s, route{
		pattern: "POST /hosts", name: "addHost", tag: tagHosts, status: http.StatusCreated,
		summary: "Make a token with which one machine can join.",
	}, addHost)
	handleWithPlan(s, route{
		pattern: "POST /hosts/{hostId}/drain", name: "drainHost", tag: tagHosts,
		summary: "Empty a host. Replacements start first, and games play to their end.",
		query:   []parameter{{"moveWorlds", "true moves its worlds to other hosts. Otherwise their servers stop until it is active again."}},
	}, func(c *call, _ none) (encoded[wire.Accepted], error) {
		if withWorlds, err := c.flag("moveWorlds"); err != nil {
			return nil, err
		} else if withWorlds {
			return decideHostChange(c, domain.DrainHostAndWorlds{Host: c.host()})
		}
		return decideHostChange(c, domain.DrainHost{Host: c.host()})
	})
	handle(s, route{
		pattern: "POST /hosts/{hostId}/activate", name: "activateHost", tag: tagHosts,
		summary: "End a host's maintenance or its deactivation, or call off its drain.",
	}, func(c *call, _ none) (encoded[wire.Accepted], error) {
		return decideHostChange(c, domain.ActivateHost{Host: c.host()})
	})
	handle(s, route{
		pattern: "POST /hosts/{hostId}/sweep", name: "sweepHost", tag: tagHosts,
		summary: "Stop the host's servers that this event log never ordered, as after a restore, and list them.",
	}, func(c *call, _ none) ([]domain.InstanceID, error) { return decide(c, domain.SweepHost{Host: c.host()}) })
	handle(s, route{
		pattern: "DELETE /hosts/{hostId}", name: "removeHost", tag: tagHosts, status: http.StatusNoContent,
		summary: "Forget a host that is empty or offline, and revoke its credential.",
	}, removeHost)
	handle(s, route{
		pattern: "GET /layers/{shelf}/{checksum}", name: "readLayer", tag: tagHosts, access: agents,
		summary: "For agents: read one of the manifests, blobs or batches of small files of the network's templates.",
	}, func(c *call, _ none) (file, error) {
		http.StripPrefix(wire.LayersPath, c.network.Layers).ServeHTTP(c.Response(), c.Request())
		return file{}, nil
	})
	handle(s, route{
		pattern: "POST /agents", name: "join", tag: tagHosts, access: anybody,
		summary: "For agents: trade a join token for a credential, or show the credential, and learn where the bus is.",
	}, join)
}

func (c *call) host() domain.HostID { return domain.HostID(c.subject("hostId", hostParameter)) }

func decideHostChange(c *call, command domain.Command[domain.Done]) (encoded[wire.Accepted], error) {
	_, err := decide(c, command)
	if refusal, refused := errors.AsType[*domain.Refusal](err); refused && refusal.Kind == domain.Conflict {
		reply := conflict("%v", refusal)
		reply.Accepted = new(false)
		return nil, reply
	}
	return accepted, err
}

func listHosts(c *call, _ none) ([]wire.Host, error) {
	if err := c.awaitHead(); err != nil {
		return nil, err
	}
	hosts, err := c.network.Follower.ReadModels.Hosts(c.context())
	for n, h := range hosts {
		hosts[n] = c.service.markOutdated(h)
	}
	return hosts, err
}

func readHost(c *call, id domain.HostID) (wire.Host, error) {
	if err := c.awaitHead(); err != nil {
		return wire.Host{}, err
	}
	host, err := c.network.Follower.ReadModels.Host(c.context(), id)
	return c.service.markOutdated(host), err
}

func (s *service) markOutdated(h wire.Host) wire.Host {
	h.Outdated = h.Offer.Version.Before(h.Settings.WantedVersion(s.Settings.Version))
	return h
}

func configureHost(c *call, command domain.ConfigureHost) (wire.Host, error) {
	id, err := decide(c, command)
	if err != nil {
		return wire.Host{}, err
	}
	return readHost(c, id)
}

func addHost(c *call, body wire.NewHost) (wire.Invitation, error) {
	if err := domain.CheckConfigID(body.ID); body.ID != "" && err != nil {
		return wire.Invitation{}, invalid("hostId: %v", err)
	}
	invitation, expires, err := c.service.Installation.Invite(c.context(), c.network.ID, body.ID, c.actor)
	token := wire.JoinToken{URL: c.controllerURLs(), Network: c.network.ID, Host: body.ID, Invitation: invitation}
	_, token.Pin = c.service.Endpoints.Address()
	return wire.Invitation{Token: token.Encode(), URL: token.URL, ExpiresAt: domain.TimeOf(expires)}, err
}

// removeHost asks the owner twice: first whether the host may go, and again
// because a keep-alive may have brought it back before it was cut off.
func removeHost(c *call, _ none) (none, error) {
	host := c.host()
	if err := domain.CheckConfigID(host); err != nil {
		return none{}, notFound("hostId: %v", err)
	}
	_, unknown := decide(c, domain.RemoveHost{Host: host})
	if unknown != nil && !isNotFound(unknown) {
		return none{}, unknown
	}
	ctx := context.WithoutCancel(c.context()) // a caller that hangs up must not leave the credential working
	revoked, err := c.service.Installation.Revoke(ctx, c.network.ID, host)
	if err != nil || !revoked && unknown != nil {
		return none{}, cmp.Or(err, unknown)
	}
	if err := errors.Join(c.service.Endpoints.DisconnectHost(c.network.ID, host), c.network.Fleet.Forget(ctx, host)); err != nil {
		return none{}, err
	}
	if _, err := controller.Do(ctx, c.network.Gateway, domain.Request{Actor: c.actor}, domain.RemoveHost{Host: host}); !isNotFound(err) {
		return none{}, err
	}
	return none{}, nil
}

func isNotFound(err error) bool { return isRefusal(err, domain.NotFound) }

func join(c *call, body wire.Join) (wire.Welcome, error) {
	err := c.verify(body.Secret+body.Invitation, func() error {
		err := c.checkHost(body.Network, body.Host, body.Secret)
		if errors.Is(err, installation.ErrUnknownHost) && body.Invitation != "" {
			return redeem(c, body)
		}
		return err
	})
	if err == nil && body.Invitation != "" { // also on a retry, since this may be what failed
		err = c.service.Endpoints.DisconnectHost(body.Network, body.Host) // the machine that had the ID before
	}
	// Only a host is told, and it keeps its new credential for the next try.
	if unsafe := c.service.Endpoints.CheckJoin(c.Request().RemoteAddr); err == nil && unsafe != nil {
		err = conflict("%v", unsafe)
	}
	welcome := c.service.Endpoints.Welcome(c.Request().Host)
	welcome.Controllers = c.controllerURLs()
	return welcome, err
}

// controllerURLs lists the living controllers, with commas between them and this one first.
func (c *call) controllerURLs() string {
	own, _ := c.service.Endpoints.Address()
	urls := []string{own}
	view, _ := c.service.Replica.Member.View()
	for _, controller := range view.Controllers {
		if !slices.Contains(urls, controller.URL) {
			urls = append(urls, controller.URL)
		}
	}
	return strings.Join(urls, ",")
}

func redeem(c *call, body wire.Join) error {
	if err := errors.Join(domain.CheckConfigID(body.Network), domain.CheckConfigID(body.Host), auth.CheckSecret(body.Secret)); err != nil {
		return invalid("%v", err)
	}
	if err := c.service.Installation.Join(c.context(), body.Network, body.Host, body.Invitation, body.Secret); err != nil {
		return err
	}
	c.service.Logger.Info("a host has joined", "network", body.Network, "host", body.Host, "from", c.Request().RemoteAddr)
	return nil
}
