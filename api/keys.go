package api

import (
	"net/http"
	"slices"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

func (s *service) addKeyRoutes() {
	handle(s, route{pattern: "GET /keys", name: "listKeys", tag: tagCredentials, access: networkSecretOnly, summary: "List the named keys."},
		func(c *call, _ none) ([]wire.Key, error) {
			return c.service.Installation.Keys(c.context(), c.network.ID)
		})
	handle(s, route{
		pattern: "POST /keys", name: "createKey", tag: tagCredentials, access: networkSecretOnly, status: http.StatusCreated,
		summary: "Make a named key, which is sent in place of the network's secret. It is shown only now.",
	}, createKey)
	handle(s, route{
		pattern: "DELETE /keys/{name}", name: "deleteKey", tag: tagCredentials, access: networkSecretOnly, status: http.StatusNoContent,
		summary: "Revoke a key, and end the streams that it opened.",
	}, deleteKey)
	handle(s, route{
		pattern: "POST /network/secret", name: "rotateSecret", tag: tagCredentials, access: networkSecretOnly,
		summary: "Replace the network's secret. Keys, hosts and servers are unaffected.",
	}, func(c *call, _ none) (wire.Credentials, error) { return rotateSecret(c, c.network.ID) })
}

func createKey(c *call, key wire.NewKey) (wire.Credentials, error) {
	if err := checkKey(key); err != nil {
		return wire.Credentials{}, err
	}
	for _, group := range key.Groups { // a typo would lie in wait for a group of that name
		if _, err := c.findGroup(string(group)); err != nil {
			return wire.Credentials{}, err
		}
	}
	secret, err := c.makeKey(key, "")
	return wire.Credentials{Network: c.network.ID, Secret: secret}, err
}

func checkKey(key wire.NewKey) error {
	switch err := domain.CheckConfigID(key.Name); {
	case err != nil:
		return invalid("name: %v", err)
	case !slices.Contains(wire.KeyRoles, key.Role):
		return invalid("role must be one of %v, not %.80q", wire.KeyRoles, key.Role)
	case key.Role == wire.Builder && (len(key.Groups) == 0 || len(key.Groups) > wire.KeyGroupsLimit):
		return invalid("a builder's key needs 1 to %d groups", wire.KeyGroupsLimit)
	case key.Role != wire.Builder && len(key.Groups) > 0:
		return invalid("only a builder's key can be limited to groups, and this is a %s's", key.Role)
	case key.ExpiresAt != 0 && key.ExpiresAt <= domain.TimeOf(time.Now()):
		return invalid("expiresAt is %s, which has passed", key.ExpiresAt)
	}
	return nil
}

func (c *call) makeKey(key wire.NewKey, label string) (string, error) {
	secret, err := c.service.Installation.CreateKey(c.context(), c.network.ID, key, label)
	return secret, c.credentialsChanged(err, "a key was made", c.network.ID, key.Name)
}

func deleteKey(c *call, _ none) (none, error) {
	return none{}, c.revokeKey(wire.KeyName(c.param("name")))
}

func (c *call) revokeKey(name wire.KeyName) error {
	if err := domain.CheckConfigID(name); err != nil {
		return notFound("no key has that name: %v", err)
	}
	return c.credentialsChanged(c.service.Installation.DeleteKey(c.context(), c.network.ID, name), "a key was revoked", c.network.ID, name)
}

func rotateSecret(c *call, network domain.NetworkID) (wire.Credentials, error) {
	secret, err := c.service.Installation.RotateSecret(c.context(), network)
	return wire.Credentials{Network: network, Secret: secret}, c.credentialsChanged(err, "a network's secret was rotated", network, "")
}

// credentialsChanged tells the other replicas, unless the change failed.
func (c *call) credentialsChanged(err error, what string, network domain.NetworkID, key wire.KeyName) error {
	if err == nil {
		c.service.Logger.Info(what, "network", network, "credential", key.Actor(), "from", c.Request().RemoteAddr)
		c.service.Replica.Member.Announce()
	}
	return err
}
