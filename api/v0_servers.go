package api

import (
	"cmp"
	"slices"

	v0 "spawner/api/v0"
	"spawner/api/wire"
	"spawner/domain"
)

// serverParameter names the server of a /v0 route.
const serverParameter = "server_id"

func (s *service) addV0ServerRoutes() {
	one := target(serverParameter, "the ID of the server.")
	handleV0(s, route{
		pattern: "GET /servers", name: "ListServers", tag: tagV0Servers,
		summary: "List servers. The filters name, type and tags test their owners.",
		query: slices.Concat([]parameter{
			{serverParameter, "Only this server." + alternativesNote},
			groupFilter(v0.ServerGroup), groupFilter(v0.PersistentServer), hostFilter,
			{"state", "Only those in this state. Stopped ones are listed only if it names them." + alternativesNote},
			{"numerical_id", "Only those with this number." + alternativesNote},
		}, commonFilters, []parameter{
			{"sort_by", "created_at, which is the default, updated_at, numerical_id or state."},
			{"sort_order", "asc, which is the default, or desc."},
		}, pageParameters),
	}, func(c *call, _ none) (v0.Servers, error) {
		selection, err := view(c, func(state *domain.State) (v0.ServerSelection, error) { return v0.SelectServers(state, c.QueryParams()) })
		return selection.List(c.network.ID), err
	})
	handleV0(s, route{
		pattern: "POST /servers", name: "StartServer", tag: tagV0Servers,
		summary: "Start one more server of a group, or answer 409 at its maximum.",
	}, startServer)
	handleV0(s, route{
		pattern: "PATCH /servers", name: "PatchServer", tag: tagV0Servers, query: one,
		summary: "Change a server. The state INGAME keeps new players off it, and AVAILABLE undoes that.",
	}, patchServer)
	handleV0(s, route{
		pattern: "DELETE /servers", name: "StopServer", tag: tagV0Servers, query: append(slices.Clip(one), forceParameter),
		summary: "Stop a server without waiting for its players, or answer 409 if it holds a match.",
	}, stopServer)
	handleV0(s, route{
		pattern: "POST /servers/command", name: "SendCommand", tag: tagV0Servers, query: one, summary: "Type one line into a server's console.",
	}, sendCommand)
	handleV0(s, route{
		pattern: "DELETE /servers/database", name: "ForgetServer", tag: tagV0Servers, query: one,
		summary: "Give a server up without its host's word. If it still runs, it is stopped when it is next seen.",
	}, func(c *call, _ none) (v0.ServerForgotten, error) {
		return submitWithReply(c, func(state *domain.State) (domain.ForgetInstance, v0.ServerForgotten, error) {
			_, err := v0.FindServer(state, c.instance())
			note := v0.Notef("the server was forgotten")
			return domain.ForgetInstance{Instance: c.instance()}, v0.ServerForgotten{ID: c.instance(), Note: note}, err
		})
	})
	addPropertyRoutes(s, route{pattern: "/servers", name: "Server", tag: tagV0Servers, query: one, access: ownServer}, editServerProperties)
	addWorkflowRoute(s, route{pattern: "/servers", name: "Server", tag: tagV0Servers, query: one}, func(c *call, state *domain.State) error {
		_, err := v0.FindServer(state, c.instance())
		return err
	})
}

func readServer(c *call, id domain.InstanceID) (v0.OneServer, error) {
	return view(c, func(state *domain.State) (v0.OneServer, error) {
		i, err := v0.FindServer(state, id)
		if err != nil {
			return v0.OneServer{}, err
		}
		return v0.OneServer{Server: v0.ServerOf(state, c.network.ID, i)}, nil
	})
}

func startServer(c *call, body v0.NewServer) (v0.OneServer, error) {
	group, err := findV0Group(c, body.GroupRef)
	if err != nil {
		return v0.OneServer{}, err
	}
	id, err := decide(c, domain.StartInstance{Group: group.ID, Host: body.Host, Properties: body.Properties})
	if err != nil {
		return v0.OneServer{}, err
	}
	return readServer(c, id)
}

func patchServer(c *call, body v0.ServerPatch) (v0.OneServer, error) {
	stop, err := submitWithReply(c, func(state *domain.State) (domain.AdjustInstance, bool, error) {
		i, err := v0.FindServer(state, c.instance())
		if err != nil {
			return domain.AdjustInstance{}, false, err
		}
		return body.Adjust(state, i)
	})
	if err == nil && stop {
		_, err = stopServer(c, none{})
	}
	if err != nil {
		return v0.OneServer{}, err
	}
	return readServer(c, c.instance())
}

func editServerProperties(c *call, edit v0.PropertyEdit) (v0.Properties, error) {
	return submitWithReply(c, func(state *domain.State) (domain.AdjustInstance, v0.Properties, error) {
		i, err := v0.FindServer(state, c.instance())
		if err != nil {
			return domain.AdjustInstance{}, v0.Properties{}, err
		}
		return edit.OfServer(state, i)
	})
}

// stopServer succeeds for a server that is already on its way out.
func stopServer(c *call, _ none) (v0.ServerStopping, error) {
	reply := v0.ServerStopping{ID: c.instance(), State: domain.PhaseStopping, Note: v0.Notef("the server was told to stop")}
	force, err := c.flag("force")
	if err != nil {
		return reply, err
	}
	if _, err = decide(c, domain.StopInstance{Instance: reply.ID, Force: force, Prompt: true}); !isRefusal(err, domain.Conflict) {
		return reply, err
	}
	return view(c, func(state *domain.State) (v0.ServerStopping, error) {
		if i, unknown := v0.FindServer(state, reply.ID); unknown != nil || !i.State.Active() {
			return reply, unknown
		}
		return reply, conflict("%v with force=true", err)
	})
}

func sendCommand(c *call, body v0.ConsoleCommand) (v0.CommandSent, error) {
	err := cmp.Or(v0.Require(serverParameter, c.instance()), v0.Require("command", body.Command))
	if err == nil {
		_, err = typeIntoConsole(c, wire.ConsoleInput{Line: body.Command})
	}
	return v0.CommandSent{ID: c.instance(), ConsoleCommand: body, Note: v0.Notef("the command was typed into the console")}, err
}
