package api

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"spawner/api/wire"
	"spawner/controller/monitoring"
	"spawner/domain"
	"spawner/projections"
)

func (s *service) addMonitoringRoutes() {
	ranged := []parameter{{"range", "1h (the default), 6h, 24h or 7d."}}
	handle(s, route{
		pattern: "GET /dashboard/cluster", name: "readOverview", tag: tagDashboard,
		summary: "Read the groups, hosts, queues and open incidents, as of one position.",
	}, readOverview)
	handle(s, route{
		pattern: "GET /dashboard/monitoring/summary", name: "listAlerts", tag: tagDashboard,
		summary: "List the variants that lag or boot slowly.",
	}, listAlerts)
	handle(s, route{
		pattern: "GET /dashboard/monitoring", name: "readNetworkHistory", tag: tagDashboard, query: ranged,
		summary: "Read the sampled history of the whole network.",
	}, func(c *call, _ none) (wire.Monitoring, error) { return c.history("") })
	handle(s, route{
		pattern: "GET /dashboard/groups/{groupId}/monitoring", name: "readGroupHistory", tag: tagDashboard, query: ranged,
		summary: "Read the sampled history of a group and its variants.",
	}, func(c *call, _ none) (wire.Monitoring, error) {
		group, err := c.findGroup(c.param("groupId"))
		if err != nil {
			return wire.Monitoring{}, err
		}
		return c.history(group.ID)
	})
	handle(s, route{
		pattern: "GET /dashboard/groups/{groupId}/variants", name: "listVariants", tag: tagDashboard,
		summary: "List a group's variants, with their layers and startup policies.",
	}, listVariants)
	handle(s, route{
		pattern: "GET /dashboard/groups/{groupId}/queue", name: "readQueue", tag: tagDashboard,
		summary: "Read one minigame's queue.",
	}, readQueue)
	handle(s, route{
		pattern: "GET /dashboard/instances/{instanceId}", name: "readInstanceDetail", tag: tagDashboard,
		summary: "Read a server by its ID or name.",
	}, readInstance)
	handle(s, route{
		pattern: "GET /dashboard/sessions/{sessionId}", name: "readSessionDetail", tag: tagDashboard,
		summary: "Read a match, with its teams and pending transfers.",
	}, readSessionDetail)
	handle(s, route{
		pattern: "GET /dashboard/incidents", name: "listDashboardIncidents", tag: tagDashboard, query: filterParameters,
		summary: "List incidents, newest first.",
	}, func(c *call, _ none) (wire.Page[wire.Incident], error) {
		return list(c, c.network.Follower.ReadModels.Incidents)
	})
	handle(s, route{
		pattern: "POST /dashboard/links", name: "createLoginLink", tag: tagDashboard, access: viewers, status: http.StatusCreated,
		summary: "Make a link that logs one browser in as the caller.",
	}, createLoginLink)
}

func readOverview(c *call, _ none) (wire.Overview, error) {
	if err := c.awaitHead(); err != nil {
		return wire.Overview{}, err
	}
	return c.network.Follower.Overview(), nil
}

func listAlerts(c *call, _ none) (summary wire.MonitoringSummary, _ error) {
	groups, err := listGroups(c, none{})
	if err == nil {
		summary.Alerts, err = c.alerts(groups...)
	}
	return summary, err
}

func (c *call) alerts(groups ...wire.Group) ([]wire.Alert, error) {
	return c.network.Samples.Alerts(c.context(), groups, domain.TimeOf(time.Now()))
}

func (c *call) history(group domain.GroupID) (wire.Monitoring, error) {
	span, known := monitoring.SpanNamed(c.QueryParam("range"))
	if !known {
		return wire.Monitoring{}, invalid("range must be 1h, 6h, 24h or 7d, not %.80q", c.QueryParam("range"))
	}
	return c.network.Samples.History(c.context(), group, span, domain.TimeOf(time.Now()))
}

func (c *call) findGroup(id string) (wire.Group, error) {
	groups, err := listGroups(c, none{})
	if err != nil {
		return wire.Group{}, err
	}
	n := slices.IndexFunc(groups, func(g wire.Group) bool { return string(g.ID) == id })
	if n < 0 {
		return wire.Group{}, notFound("no group has the ID %.80q", id)
	}
	return groups[n], nil
}

func listVariants(c *call, _ none) ([]wire.GroupVariant, error) {
	if err := c.awaitHead(); err != nil {
		return nil, err
	}
	return c.network.Follower.Variants(domain.GroupID(c.param("groupId")))
}

func readQueue(c *call, _ none) (wire.Queue, error) {
	queues, err := c.findQueues(projections.QueueFilter{Group: domain.GroupID(c.param("groupId"))})
	if len(queues) == 0 {
		return wire.Queue{}, cmp.Or[error](err, echo.ErrNotFound)
	}
	return queues[0], nil
}

func (c *call) findQueues(filter projections.QueueFilter) ([]wire.Queue, error) {
	if err := c.awaitHead(); err != nil {
		return nil, err
	}
	queues := c.network.Follower.Queues(filter)
	if filter.Group != "" && len(queues) == 0 {
		return nil, notFound("no minigame has the ID %.80q", filter.Group)
	}
	return queues, nil
}

func readSessionDetail(c *call, _ none) (wire.SessionDetail, error) {
	session, err := readSession(c, none{})
	if err != nil {
		return wire.SessionDetail{}, err
	}
	return c.network.Follower.Detail(session), nil
}
