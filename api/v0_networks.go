package api

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	v0 "spawner/api/v0"
	"spawner/api/wire"
	"spawner/controller/installation"
	"spawner/domain"
)

func (s *service) addV0NetworkRoutes() {
	for name, path := range map[string]string{"RegisterNetwork": "/networks/register", "CreateNetwork": "/networks"} {
		handleV0(s, route{
			pattern: "POST " + path, name: name, tag: tagV0Networks, access: administrators, status: http.StatusCreated,
			summary: "Register a network. Its password is shown only now.",
		}, registerV0Network)
	}
	handleV0(s, route{
		pattern: "POST /networks/verify", name: "VerifyNetwork", tag: tagV0Networks, access: anybody,
		summary: "Check a network's ID and password.",
	}, verifyNetwork)
	handleV0(s, route{
		pattern: "GET /networks", name: "ListNetworks", tag: tagV0Networks,
		summary: "List the caller's own network.",
	}, listOwnNetwork)
	handleV0(s, route{
		pattern: "PATCH /networks", name: "RenameNetwork", tag: tagV0Networks,
		summary: "Rename the caller's network. Its ID stays.",
	}, renameNetwork)
	handleV0(s, route{
		pattern: "DELETE /networks", name: "DeleteNetwork", tag: tagV0Networks, access: networkSecretOnly,
		summary: "Erase the caller's network with all its history, provided that it runs no server.",
	}, func(c *call, _ none) (v0.NetworkChanged, error) {
		name, _, err := s.Installation.NetworkName(c.context(), c.network.ID)
		if err == nil {
			err = c.eraseNetwork(c.network.ID)
		}
		return v0.NetworkChanged{NetworkNames: v0.NetworkNames{ID: c.network.ID, Name: name}, Note: v0.Notef("the network was erased")}, err
	})
	handleV0(s, route{
		pattern: "GET /networks/passwords", name: "ListPasswords", tag: tagV0Networks, access: networkSecretOnly,
		summary: "List the named keys.",
	},
		func(c *call, _ none) (v0.Passwords, error) {
			keys, err := s.Installation.Keys(c.context(), c.network.ID)
			return v0.PasswordsOf(keys), err
		})
	handleV0(s, route{
		pattern: "POST /networks/passwords", name: "CreatePassword", tag: tagV0Networks, access: networkSecretOnly, status: http.StatusCreated,
		summary: "Make a key with the role operator. It is shown only now.",
	}, createPassword)
	handleV0(s, route{
		pattern: "DELETE /networks/passwords", name: "DeletePassword", tag: tagV0Networks, access: networkSecretOnly,
		query:   target("password_id", "the ID of the password."),
		summary: "Revoke a key.",
	}, func(c *call, _ none) (v0.PasswordDeleted, error) {
		key := wire.KeyName(cmp.Or(c.QueryParam("password_id"), c.QueryParam("secret_id")))
		err := v0.Require("password_id", key)
		if err == nil {
			err = c.revokeKey(key)
		}
		return v0.PasswordDeleted{PasswordID: v0.PasswordIDOf(key), Note: v0.Notef("the password was revoked")}, err
	})
}

// createNamed gives something the ID that its name suggests, with a suffix if that is taken, since names need not differ.
func createNamed[ID ~string](noun, name string, create func(ID) (secret string, err error)) (id ID, secret string, err error) {
	if err := domain.CheckName(name); err != nil {
		return "", "", err
	}
	id = ID(domain.IDStem(noun, name))
	if secret, err = create(id); errors.Is(err, installation.ErrExists) {
		id += ID("-" + strings.ToLower(rand.Text()[:8]))
		secret, err = create(id)
	}
	return id, secret, err
}

func registerV0Network(c *call, body v0.Named) (v0.NetworkRegistered, error) {
	id, secret, err := createNamed("network", body.Name, func(id domain.NetworkID) (string, error) { return c.registerNetwork(id, body.Name) })
	return v0.NetworkRegistered{NetworkNames: v0.NetworkNames{ID: id, Name: body.Name}, Password: secret, Secret: secret}, err
}

func verifyNetwork(c *call, body v0.Login) (v0.Verdict, error) {
	secret := cmp.Or(body.Password, body.Secret)
	err := cmp.Or(v0.Require("network_id", body.Network), v0.Require("network_password", secret))
	if err == nil {
		_, err = c.authenticate(body.Network, secret)
	}
	return v0.Verdict{Valid: true, Note: v0.Notef("the password opens the network")}, err
}

func listOwnNetwork(c *call, _ none) (v0.Networks, error) {
	cluster, err := readCluster(c, none{})
	if err != nil {
		return v0.Networks{}, err
	}
	name, since, err := c.service.Installation.NetworkName(c.context(), c.network.ID)
	times := v0.Times{CreatedAt: cluster.CreatedAt, UpdatedAt: domain.TimeOf(since)}
	own := v0.Network{ID: c.network.ID, Name: name, Controller: cluster.Owner, Times: times}
	return v0.Networks{Count: 1, Networks: []v0.Network{own}}, err
}

func renameNetwork(c *call, body v0.Named) (v0.NetworkChanged, error) {
	err := domain.CheckName(body.Name)
	if err == nil {
		err = c.service.Installation.RenameNetwork(c.context(), c.network.ID, body.Name)
	}
	return v0.NetworkChanged{NetworkNames: v0.NetworkNames{ID: c.network.ID, Name: body.Name}, Note: v0.Notef("the network was renamed")}, err
}

func createPassword(c *call, body v0.Named) (v0.PasswordCreated, error) {
	key, secret, err := createNamed("key", body.Name, func(key wire.KeyName) (string, error) {
		return c.makeKey(wire.NewKey{Name: key, Role: wire.Operator}, body.Name)
	})
	return v0.PasswordCreated{PasswordID: v0.PasswordIDOf(key), Name: body.Name, Password: secret, Secret: secret}, err
}
