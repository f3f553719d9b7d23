package api

import (
	"cmp"
	"net/http"

	v0 "spawner/api/v0"
	"spawner/domain"
)

const hostParameter = "serverhost_id"

func (s *service) addV0HostRoutes() {
	one := target(hostParameter, "the ID of the host.")
	handleV0(s, route{
		pattern: "GET /serverhosts", name: "ListHosts", tag: tagV0Hosts, summary: "List the hosts.",
		query: []parameter{{"active", "With false only the deactivated ones, and with true only the others."}},
	}, func(c *call, _ none) (v0.Hosts, error) {
		hosts, err := listHosts(c, none{})
		if err != nil {
			return v0.Hosts{}, err
		}
		return v0.ListHosts(c.network.ID, s.Settings.Version, hosts, c.QueryParams())
	})
	for name, path := range map[string]string{"RegisterHost": "/serverhosts/register", "CreateHost": "/serverhosts"} {
		handleV0(s, route{
			pattern: "POST " + path, name: name, tag: tagV0Hosts, status: http.StatusCreated,
			summary: "Register a host, as which an agent can then join.",
		}, registerHost)
	}
	handleV0(s, route{
		pattern: "POST /serverhosts/verify", name: "VerifyHost", tag: tagV0Hosts, access: viewers,
		summary: "Tell whether the network has a host.",
	},
		func(c *call, body v0.HostRef) (v0.VerifiedHost, error) {
			host, err := notedHost(c, body.ID, v0.Notef("the host belongs to this network"))
			return v0.VerifiedHost{NotedHost: host, Valid: true}, err
		})
	handleV0(s, route{
		pattern: "PUT /serverhosts", name: "ChangeHost", tag: tagV0Hosts, query: one,
		summary: "Change the settings that are given.",
	},
		func(c *call, body v0.HostInput) (v0.NotedHost, error) { return editV0Host(c, body.Edit()) })
	handleV0(s, route{
		pattern: "PATCH /serverhosts/deactivate", name: "DeactivateHost", tag: tagV0Hosts, query: one,
		summary: "Keep new servers off a host, or let them on again. Those that run stay.",
	}, func(c *call, body v0.HostActivity) (v0.NotedHost, error) {
		if body.Deactivated == nil {
			return v0.NotedHost{}, invalid("deactivated is required")
		}
		return editV0Host(c, domain.HostEdit{Deactivated: body.Deactivated})
	})
	handleV0(s, route{
		pattern: "DELETE /serverhosts", name: "DeleteHost", tag: tagV0Hosts, query: one,
		summary: "Forget a host that is empty or offline, and revoke its credential.",
	}, func(c *call, _ none) (v0.NotedHost, error) {
		host, err := notedHost(c, c.host(), v0.Notef("the host was removed"))
		if err == nil {
			_, err = removeHost(c, none{})
		}
		return host, err
	})
}

func notedHost(c *call, id domain.HostID, note v0.Note) (v0.NotedHost, error) {
	if err := cmp.Or(v0.Require(hostParameter, id), c.awaitHead()); err != nil {
		return v0.NotedHost{}, err
	}
	host, err := c.network.Follower.ReadModels.Host(c.context(), id)
	return v0.NotedHost{Host: v0.HostOf(c.network.ID, c.service.Settings.Version, host), Note: note}, err
}

func registerHost(c *call, body v0.HostInput) (v0.NotedHost, error) {
	if err := v0.Require("host_name", *cmp.Or(body.Name, new(string))); err != nil {
		return v0.NotedHost{}, err
	}
	id, err := decide(c, domain.ConfigureHost{Register: true, HostEdit: body.Edit()})
	if err != nil {
		return v0.NotedHost{}, err
	}
	return notedHost(c, id, v0.Notef("`spawner host add %s` prints the command with which its machine joins", id))
}

func editV0Host(c *call, edit domain.HostEdit) (v0.NotedHost, error) {
	err := v0.Require(hostParameter, c.host())
	if err == nil {
		_, err = decide(c, domain.ConfigureHost{Host: c.host(), HostEdit: edit})
	}
	if err != nil {
		return v0.NotedHost{}, err
	}
	return notedHost(c, c.host(), v0.Notef("the host's settings were saved"))
}
