package api

import (
	"cmp"
	"net/http"
	"time"

	v0 "spawner/api/v0"
	"spawner/domain"
)

func (s *service) addV0GroupRoutes() {
	addGroupKindRoutes[v0.NewGroup, v0.GroupInput](s, groupKindRoutes[v0.Group, v0.Groups]{
		GroupKind: v0.ServerGroup, path: "/server-groups", name: "Group", tag: tagV0Groups, describe: v0.GroupOf, list: v0.ListGroups,
	})
	group, restarted := groupTarget(v0.ServerGroup), target("group_id", "the ID or name of the server group.")
	handleV0(s, route{
		pattern: "POST /server-groups/stop-all", name: "StopAll", tag: tagV0Groups, query: append(groupTarget(v0.ServerGroup), forceParameter),
		summary: "Stop a group's servers without waiting for their players. Those in a match play on.",
	}, stopAll)
	handleV0(s, route{
		pattern: "POST /server-groups/start-queue", name: "QueueStart", tag: tagV0Groups, status: http.StatusAccepted,
		summary: "Ask for one more server. At the group's maximum, the start is listed as failed.",
	}, queueStart)
	handleV0(s, route{
		pattern: "GET /server-groups/start-queue", name: "ListStarts", tag: tagV0Groups,
		summary: "List the starts that wait for a host, and those that failed in the last hour.",
	}, func(c *call, _ none) (v0.StartQueue, error) {
		return view(c, func(state *domain.State) (v0.StartQueue, error) {
			return v0.ListStarts(state, domain.TimeOf(time.Now())), nil
		})
	})
	handleV0(s, route{
		pattern: "DELETE /server-groups/start-queue", name: "ClearStarts", tag: tagV0Groups, query: group,
		summary: "Drop a group's waiting and failed starts.",
	}, clearStarts)
	handleV0(s, route{
		pattern: "POST /server-groups/rolling-restart", name: "BeginRestart", tag: tagV0Groups, status: http.StatusAccepted,
		summary: "Replace a group's servers one at a time, beginning with a canary.",
	}, beginRestart)
	handleV0(s, route{
		pattern: "GET /server-groups/rolling-restart", name: "ReadRestart", tag: tagV0Groups, query: restarted,
		summary: "Tell whether a group's servers are being replaced, for a restart or for a change of what they run.",
	}, readRestart)
	handleV0(s, route{
		pattern: "DELETE /server-groups/rolling-restart", name: "CancelRestart", tag: tagV0Groups, query: restarted,
		summary: "Call that off.",
	}, cancelRestart)
}

// findV0Group returns the names of the group that a request means.
func findV0Group(c *call, ref v0.GroupRef) (v0.GroupNames, error) {
	return view(c, func(state *domain.State) (v0.GroupNames, error) {
		g, err := ref.Find(state)
		if err != nil {
			return v0.GroupNames{}, err
		}
		return v0.NamesOf(g), nil
	})
}

func (c *call) groupRef() v0.GroupRef { return v0.GroupRef{ID: c.QueryParam(v0.ServerGroup.Parameter)} }

func stopAll(c *call, _ none) (v0.GroupStopped, error) {
	force, err := c.flag("force")
	if err != nil {
		return v0.GroupStopped{}, err
	}
	group, err := findV0Group(c, c.groupRef())
	if err != nil {
		return v0.GroupStopped{}, err
	}
	stops, err := decide(c, domain.StopMembers{Group: group.ID, Force: force})
	return v0.StopsOf(group.ID, stops), err
}

func queueStart(c *call, body v0.GroupRef) (v0.StartQueued, error) {
	group, err := findV0Group(c, body)
	if err != nil {
		return v0.StartQueued{}, err
	}
	started, err := decide(c, domain.StartInstance{Group: group.ID, KeepRefusal: true})
	if err != nil {
		return v0.StartQueued{}, err
	}
	return view(c, func(state *domain.State) (v0.StartQueued, error) {
		g, err := v0.ServerGroup.Find(state, string(group.ID))
		if err != nil {
			return v0.StartQueued{}, err
		}
		return v0.QueuedOf(g, started), nil
	})
}

func clearStarts(c *call, _ none) (v0.StartsCleared, error) {
	group, err := findV0Group(c, c.groupRef())
	if err == nil {
		_, err = decide(c, domain.ClearStarts{Group: group.ID})
	}
	return v0.StartsCleared{GroupNames: group, Note: v0.Notef("the group's start queue is empty")}, err
}

func beginRestart(c *call, body v0.GroupRef) (v0.RestartOrdered, error) {
	group, err := findV0Group(c, body)
	if err == nil {
		_, err = decide(c, domain.RestartGroup{Group: group.ID})
	}
	return v0.RestartOrdered{ID: group.ID, Status: "started", Note: v0.Notef("the servers are being replaced, one at a time")}, err
}

func readRestart(c *call, _ none) (v0.Restart, error) {
	id := cmp.Or(c.QueryParam("group_id"), c.groupRef().ID)
	return view(c, func(state *domain.State) (v0.Restart, error) {
		g, err := v0.ServerGroup.Find(state, id)
		if err != nil {
			return v0.Restart{}, cmp.Or(v0.Require("group_id", id), err)
		}
		return v0.RestartOf(state, g), nil
	})
}

func cancelRestart(c *call, _ none) (v0.RestartOrdered, error) {
	restart, err := readRestart(c, none{})
	if err != nil || !restart.Active {
		return v0.RestartOrdered{ID: restart.ID, Status: "inactive", Note: v0.Notef("no rolling restart is under way")}, err
	}
	_, err = decide(c, domain.CancelRollout{Group: restart.ID})
	return v0.RestartOrdered{ID: restart.ID, Status: "cancelled", Note: v0.Notef("the rolling restart was called off")}, err
}
