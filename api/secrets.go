package api

import (
	"errors"
	"net/http"
	"slices"

	"spawner/api/wire"
	"spawner/controller/secrets"
	"spawner/domain"
)

func (s *service) addSecretRoutes() {
	handle(s, route{
		pattern: "GET /secrets", name: "listSecrets", tag: tagConfiguration,
		summary: "List the secrets' names. No route returns a value.",
	},
		func(c *call, _ none) ([]wire.Secret, error) { return c.service.Secrets.List(c.context(), c.network.ID) })
	handle(s, route{
		pattern: "PUT /secrets/{name}", name: "setSecret", tag: tagConfiguration, status: http.StatusNoContent,
		summary: "Set a secret, for the servers that start from now on.",
	}, setSecret)
	handle(s, route{
		pattern: "DELETE /secrets/{name}", name: "deleteSecret", tag: tagConfiguration, status: http.StatusNoContent,
		summary: "Delete a secret. One that a group uses gets 409 UNCONFIRMED.",
		query:   []parameter{{"confirmed", "true deletes it even so, and those groups can start no server"}},
	}, deleteSecret)
}

func setSecret(c *call, body wire.SecretValue) (none, error) {
	name := domain.SecretName(c.param("name"))
	if err := secrets.Check(name, body.Value); err != nil {
		return none{}, invalid("%v", err)
	}
	err := c.service.Secrets.Set(c.context(), c.network.ID, name, body.Value)
	if err == nil {
		_, err = decide(c, domain.NoteSecret{Name: name})
	}
	return none{}, err
}

func deleteSecret(c *call, _ none) (none, error) {
	name := domain.SecretName(c.param("name"))
	if err := name.Check(); err != nil {
		return none{}, notFound("%v", err)
	}
	confirmed, err := c.flag("confirmed")
	if err == nil && !confirmed {
		err = checkUnused(c, name)
	}
	if err != nil {
		return none{}, err
	}
	err = c.service.Secrets.Delete(c.context(), c.network.ID, name)
	switch {
	case errors.Is(err, secrets.ErrNeeded):
		return none{}, conflict("%v", err)
	case errors.Is(err, secrets.ErrNotSet) && c.Request().Header.Get(wire.HeaderRetry) == "":
		return none{}, notFound("%v", err)
	case err == nil || errors.Is(err, secrets.ErrNotSet): // an earlier attempt may have got only that far
		_, err = decide(c, domain.NoteSecret{Name: name, Deleted: true})
	}
	return none{}, err
}

// checkUnused lets pass a secret that cannot be deleted anyway.
func checkUnused(c *call, name domain.SecretName) error {
	set, err := c.service.Secrets.List(c.context(), c.network.ID)
	if err == nil && name != domain.ForwardingSecret && slices.ContainsFunc(set, func(s wire.Secret) bool { return s.Name == name }) {
		_, err = view(c, func(s *domain.State) (none, error) { return none{}, s.CheckUnused(name) })
	}
	return err
}
