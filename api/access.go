package api

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	v0 "spawner/api/v0"
	"spawner/api/wire"
	"spawner/controller/installation"
	"spawner/domain"
	"spawner/internal/auth"
	"spawner/projections"
)

// access says who may call a route. A network's own secret is accepted on all
// of that network's routes, except those for agents.
type access int

const (
	operators access = iota
	// operatorsOnly is like operators, but refuses viewers, moderators and builders even for a GET.
	operatorsOnly
	// viewers also admits those three to a route that is no GET.
	viewers
	// proxies also admits keys with the proxy role, and the tokens of living proxies.
	proxies
	// anyServer admits those too, and the token of every living server.
	anyServer
	// ownServer admits operators, and the token of the server that the request names.
	ownServer
	// networkSecretOnly admits only the network's own secret.
	networkSecretOnly
	// administrators admits only the installation's token, and concerns no one network.
	administrators
	agents
	// controllers admits only the installation's own. Such a route is no part of the documented API.
	controllers
	// anybody admits every request; the handler checks any credentials itself.
	anybody
)

func (a access) admit(c *call) error {
	header := c.Request().Header
	secret := c.secret()
	switch {
	case a == anybody:
		return nil
	case a == agents:
		return c.admitAgent()
	case a == controllers:
		if !auth.Equal(c.bearer(), c.service.Installation.Key.PeerToken()) {
			return unauthorized("this route is for the installation's own controllers")
		}
		return nil
	case a == administrators:
		return c.admitAdministrator()
	case secret != "":
		return c.admitKey(a, domain.NetworkID(header.Get(wire.HeaderNetwork)), secret)
	case header.Get(wire.HeaderCSRF) != "":
		return c.admitScript(a, domain.NetworkID(header.Get(wire.HeaderNetwork)), header.Get(wire.HeaderCSRF))
	case c.bearer() != "":
		return c.admitServer(a, c.bearer())
	}
	return unauthorized("no credentials: an operator sends the headers X-Network-ID and X-Network-Secret, " +
		"and a server sends Authorization: Bearer with its SPAWNER_TOKEN")
}

func (a access) opensTo(role wire.Role, method string) bool {
	switch role {
	case wire.Owner:
		return true
	case wire.Operator:
		return a != networkSecretOnly
	case wire.Viewer, wire.Moderator, wire.Builder:
		return a == viewers || a != networkSecretOnly && a != operatorsOnly && method == http.MethodGet
	case wire.Proxy:
		return a == proxies || a == anyServer
	}
	return false
}

// secret returns the network's secret or key, under either name of its header.
func (c *call) secret() string {
	header := c.Request().Header
	return cmp.Or(header.Get(wire.HeaderSecret), header.Get(v0.HeaderCredential))
}

func (c *call) bearer() string {
	if scheme, token, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

func (c *call) actAs(network domain.NetworkID, as domain.Actor) (err error) {
	c.actor = as
	c.network, err = c.service.Replica.Network(c.context(), network)
	return err
}

func (c *call) admitKey(a access, id domain.NetworkID, secret string) error {
	if id == "" {
		return unauthorized("X-Network-Secret needs X-Network-ID beside it; the first network is called %s", domain.DefaultNetwork)
	}
	credential, err := c.authenticate(id, secret)
	if err != nil {
		return err
	}
	return c.admitCredential(a, id, credential)
}

// authenticate accepts a cached credential at once, so that it never queues behind checks that need the database.
func (c *call) authenticate(id domain.NetworkID, secret string) (*installation.Credential, error) {
	credential := c.service.Installation.Known(id, secret)
	if credential != nil {
		return credential, nil
	}
	err := c.verify(secret, func() (err error) {
		credential, err = c.service.Installation.Authenticate(c.context(), id, secret)
		return err
	})
	return credential, err
}

func (c *call) admitCredential(a access, id domain.NetworkID, credential *installation.Credential) error {
	usual := a.opensTo(credential.Role, c.Request().Method)
	switch {
	case a == networkSecretOnly && credential.Role != wire.Owner:
		return forbidden("only the network's own secret may manage credentials, prune the log or erase the network, and this is a key")
	case !usual && !c.route.names(credential.Role):
		return forbidden("a key with the role %s does not open this route", credential.Role)
	}
	c.credential = credential
	if err := c.actAs(id, credential.Actor); err != nil || usual || credential.Role != wire.Builder {
		return err
	}
	return c.route.builders(c)
}

func (c *call) admitServer(a access, token string) error {
	id, instance, genuine := c.service.Installation.Key.VerifyInstanceToken(token)
	switch {
	case !genuine:
		return unauthorized("the bearer token is not one that this installation gave to a server")
	case a != anyServer && a != ownServer && a != proxies:
		return forbidden("a server's token opens only its own routes and the queue, and a proxy's also the proxies' routes")
	case a == ownServer && c.instance() != instance:
		return forbidden("this token belongs to instance %s, not to %.80q", instance, c.instance())
	}
	err := c.actAs(id, domain.InstanceActor(instance))
	switch {
	case errors.Is(err, installation.ErrNotFound):
		return unauthorized("the bearer token is of a network that was deleted")
	case err != nil || c.Request().Method != http.MethodGet && a != proxies:
		return err // the owner checks that the server lives, in the same step as its command
	}
	if err := c.awaitOwnWrites(); err != nil {
		return err
	}
	if c.checkToken(a) == nil {
		return nil
	}
	// This replica may have yet to hear of a server that another has just started.
	if err := c.awaitHead(); err != nil {
		return err
	}
	return c.checkToken(a)
}

// checkToken checks that the calling server is still alive. It accepts any caller that is not a server.
func (c *call) checkToken(a access) error {
	instance, isServer := c.actor.Instance()
	if !isServer {
		return nil
	}
	check := (*domain.State).CheckToken
	if a == proxies {
		check = (*domain.State).CheckProxyToken
	}
	_, err := projections.Read(c.network.Follower, func(state *domain.State) (none, error) { return none{}, check(state, instance) })
	return err
}

func (c *call) admitAdministrator() error {
	if c.bearer() == "" {
		return unauthorized("this route needs Authorization: Bearer with the administrator's token, " +
			"which the first start saves in the data directory as admin-token")
	}
	return c.verify(c.bearer(), func() error {
		hash, err := c.service.Installation.AdminToken().Hash(c.context())
		if err == nil && !hash.Matches(c.bearer()) {
			return unauthorized("the bearer token is not the administrator's")
		}
		return err
	})
}

func (c *call) admitAgent() error {
	user, secret, _ := c.Request().BasicAuth()
	network, host, _ := strings.Cut(user, ".")
	if err := c.verify(secret, func() error { return c.checkHost(domain.NetworkID(network), domain.HostID(host), secret) }); err != nil {
		return err
	}
	return c.actAs(domain.NetworkID(network), domain.HostActor(domain.HostID(host)))
}

func (c *call) checkHost(network domain.NetworkID, host domain.HostID, secret string) error {
	if domain.CheckConfigID(network) != nil || domain.CheckConfigID(host) != nil {
		return installation.ErrUnknownHost
	}
	return c.service.Installation.CheckHost(c.context(), network, host, secret)
}

func (c *call) instance() domain.InstanceID {
	return domain.InstanceID(c.subject("instanceId", serverParameter))
}
