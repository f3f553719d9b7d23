package api

import (
	"context"
	"math"
	"net/http"
	"regexp"
	"time"

	"spawner/api/wire"
	"spawner/controller"
	"spawner/domain"
	"spawner/projections"
)

const vitalsPatience = 500 * time.Millisecond

var (
	filterParameters = []parameter{
		{"groupId", "Only those of this group."},
		{"name", "Only instances of this name, or incidents of this kind."},
		{"state", "Only those in this state."},
		{"all", "With true, also those that have ended."},
		{"limit", "The size of a page: 1 to 1000, and 100 by default."},
		{"cursor", "The nextCursor of the page before."},
	}
	// plainName is the form of every ID, short name and state.
	plainName = regexp.MustCompile(`^[\w-]{0,100}$`)
)

func (s *service) addOperatorRoutes() {
	handle(s, route{
		pattern: "GET /groups", name: "listGroups", tag: tagOperator,
		summary: "List the groups, with what each has and what holds it back.",
	}, listGroups)
	handle(s, route{
		pattern: "POST /groups/{groupId}/variants/{variantId}/revisions/{revision}/startup-retry", name: "retryStartup", tag: tagOperator,
		status: http.StatusAccepted, builders: ownGroup, summary: "Try a blocked variant again.",
	}, retryStartup)
	handle(s, route{
		pattern: "GET /instances", name: "listInstances", tag: tagOperator, query: filterParameters,
		summary: "List servers, newest first.",
	}, func(c *call, _ none) (wire.Page[wire.Instance], error) {
		return list(c, c.network.Follower.ReadModels.Instances)
	})
	handle(s, route{
		pattern: "GET /instances/{instanceId}", name: "readInstance", tag: tagOperator,
		summary: "Read a server by its ID, or the latest one of a name such as lobby-1.",
	}, readInstance)
	handle(s, route{
		pattern: "GET /sessions", name: "listSessions", tag: tagOperator, query: filterParameters,
		summary: "List matches, newest first.",
	}, listSessions)
	handle(s, route{
		pattern: "GET /sessions/{sessionId}", name: "readSession", tag: tagOperator,
		summary: "Read a match, with its members and results.",
	}, readSession)
	handle(s, route{
		pattern: "GET /incidents", name: "listIncidents", tag: tagOperator, query: filterParameters,
		summary: "List incidents, newest first.",
	}, func(c *call, _ none) (wire.Page[wire.Incident], error) {
		return list(c, c.network.Follower.ReadModels.Incidents)
	})
}

func (c *call) awaitHead() error { return c.network.Follower.AwaitHead(c.context()) }

func listGroups(c *call, _ none) (wire.Groups, error) {
	if err := c.awaitHead(); err != nil {
		return nil, err
	}
	return c.network.Follower.Groups(), nil
}

func retryStartup(c *call, _ none) (encoded[wire.Accepted], error) {
	revision, err := parseNumber("revision", c.param("revision"), 1, math.MaxInt32)
	if err == nil {
		_, err = decide(c, domain.RetryStartup{
			Group: domain.GroupID(c.param("groupId")), Variant: domain.VariantID(c.param("variantId")), Revision: int(revision),
		})
	}
	return accepted, err
}

func readInstance(c *call, _ none) (wire.Instance, error) {
	instance, err := find(c, c.network.Follower.ReadModels.Instances, c.param("instanceId"))
	if err == nil && instance.State != domain.InstanceStateStopped {
		instance.Vitals = c.vitals(instance.ID)
	}
	return instance, err
}

// vitals asks the owner, and returns none if that is away: a read must work without one.
func (c *call) vitals(id domain.InstanceID) domain.Vitals {
	ctx, cancel := context.WithTimeout(c.context(), vitalsPatience)
	defer cancel()
	vitals, _ := controller.Do(ctx, c.network.Gateway, domain.Request{Actor: c.actor}, domain.ReadVitals{Instance: id})
	return vitals
}

func listSessions(c *call, _ none) (wire.Page[wire.Session], error) {
	page, err := list(c, c.network.Follower.ReadModels.Sessions)
	sessions := make([]*wire.Session, len(page.Items))
	for n := range page.Items {
		sessions[n] = &page.Items[n]
	}
	if err == nil {
		err = c.addReasons(sessions...)
	}
	return page, err
}

func readSession(c *call, _ none) (wire.Session, error) {
	session, err := find(c, c.network.Follower.ReadModels.Sessions, c.param("sessionId"))
	if err == nil {
		err = c.addReasons(&session)
	}
	return session, err
}

func find[E, D any](c *call, table *projections.Table[E, D], idOrName string) (document D, err error) {
	if !plainName.MatchString(idOrName) {
		return document, notFound("nothing can be called %.80q", idOrName)
	}
	if err := c.awaitHead(); err != nil {
		return document, err
	}
	return table.Find(c.context(), idOrName)
}

func list[E, D any](c *call, table *projections.Table[E, D]) (page wire.Page[D], err error) {
	filter := projections.Filter{
		Group: domain.GroupID(c.QueryParam("groupId")), Name: c.QueryParam("name"), State: c.QueryParam("state"), Cursor: c.QueryParam("cursor"),
	}
	if !plainName.MatchString(string(filter.Group)) || !plainName.MatchString(filter.Name) || !plainName.MatchString(filter.State) {
		return page, invalid("groupId, name and state hold only letters, digits, dashes and underscores")
	}
	limit, err := c.number("limit", 100, 1, 1000)
	if err != nil {
		return page, err
	}
	filter.Limit = int(limit)
	if filter.Ended, err = c.flag("all"); err != nil {
		return page, err
	}
	if err := c.awaitHead(); err != nil {
		return page, err
	}
	return table.List(c.context(), filter)
}
