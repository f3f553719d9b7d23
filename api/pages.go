package api

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"spawner/api/dashboard"
	"spawner/api/wire"
	"spawner/controller/installation"
	"spawner/domain"
	"spawner/projections"
)

const (
	eventsOnPage     = 50
	eventsOnOverview = 8
	timelineLength   = 30
)

// headlines are the events that the overview tells of.
var headlines = []domain.EventType{
	"session.formed", "session.ended", "instance.ready", "instance.failed", "incident.activated", "incident.resolved", "host", "group",
}

// page gathers what one page shows, from the handlers of the API.
type page func(*call) (dashboard.View, error)

func (s *service) addPages() {
	pages := map[string]page{
		"/": overviewPage, "/groups": groupsPage, "/groups/:groupId": groupPage, "/hosts": hostsPage,
		"/servers": serversPage, "/servers/:instanceId": serverPage, "/matches": matchesPage, "/matches/:sessionId": matchPage,
		"/persistent": persistentPage, "/queues": queuesPage, "/incidents": incidentsPage,
		"/charts": chartsPage, "/events": eventsPage, "/why": whyPage,
	}
	const ofNetwork = "/n/:networkId"
	for _, base := range []string{"", ofNetwork} {
		for path, p := range pages {
			s.echo.GET(base+path, s.forBrowsers(p.serve))
		}
		s.echo.GET(base+"/login", s.forBrowsers(showLogin))
		s.echo.POST(base+"/login", s.forBrowsers(logIn))
		s.echo.POST(base+"/logout", s.forBrowsers(logOut))
	}
	s.echo.GET(ofNetwork, s.forBrowsers(pages["/"].serve))
	s.echo.GET(dashboard.AssetPath+":name", echo.WrapHandler(http.HandlerFunc(dashboard.ServeAsset)))
}

func (p page) gather(c *call) (dashboard.View, error) {
	return withSearchSlot(c, func() (dashboard.View, error) { return p(c) })
}

func (p page) serve(c *call) error {
	network := c.pageNetwork()
	err := c.admitLogin(operators, network)
	if err == nil {
		err = c.countRequest()
		defer c.uncountRequest()
	}
	switch {
	case c.Request().Header.Get(echo.HeaderAccept) == eventStream:
		if err != nil {
			return err
		}
		return p.push(c)
	case errors.Is(err, installation.ErrLoggedOut):
		return c.Redirect(http.StatusSeeOther, wire.DashboardPath(network)+"login?"+url.Values{"next": {c.place().String()}}.Encode())
	case err != nil:
		return c.writeProblem(err)
	}
	view, err := p.gather(c)
	if err != nil {
		return c.writeProblem(err)
	}
	return c.writePage(http.StatusOK, view)
}

func (c *call) place() dashboard.Place {
	path := c.Request().URL.EscapedPath()
	if c.param("networkId") != "" {
		_, path, _ = strings.Cut(strings.TrimPrefix(path, "/n/"), "/")
	}
	return dashboard.Place{Path: strings.TrimPrefix(path, "/"), Query: c.QueryParams()}
}

func (c *call) writePage(status int, view dashboard.View) error {
	network := c.pageNetwork()
	csrf := c.service.Installation.Key.CSRFToken(c.loginToken(network))
	frame := dashboard.Frame{Network: network, Actor: c.actor, Rights: c.rights(), CSRF: csrf}
	document, err := frame.Render(view)
	if err != nil {
		return err
	}
	return c.HTMLBlob(status, document)
}

func (c *call) writeProblem(err error) error {
	problem := c.service.explainError(err, c)
	return c.writePage(problem.Status, dashboard.Problem{Error: problem})
}

func overviewPage(c *call) (_ dashboard.View, err error) {
	view := dashboard.Overview{Place: c.place()}
	if at := c.QueryParam("at"); at != "" {
		view.Past = true
		view.Overview, view.At, err = c.pastOverview(at)
	} else if view.Overview, err = readOverview(c, none{}); err == nil {
		view.Alerts, err = c.alerts(view.Groups...)
	}
	if err != nil {
		return nil, err
	}
	if view.History, err = c.history(""); err != nil {
		return nil, err
	}
	first, err := c.chronicle().Events(c.context(), wire.EventFilter{}, 1, false)
	if err != nil || len(first.Items) == 0 {
		return view, err
	}
	if view.LogBegins = first.Items[0].Time; view.Position == 0 {
		return view, nil
	}
	view.Latest, err = c.chronicle().Events(c.context(), wire.EventFilter{Types: headlines, UpTo: view.Position}, eventsOnOverview, true)
	return view, err
}

// pastOverview replays the log only if no overview was kept for that time.
func (c *call) pastOverview(when string) (wire.Overview, domain.Time, error) {
	if wanted, err := parseTime("at", when); err == nil {
		if overview, at, err := c.network.Samples.OverviewAt(c.context(), wanted, domain.TimeOf(time.Now())); at != 0 || err != nil {
			return overview, at, err
		}
	}
	moment, err := c.replay(when)
	return projections.OverviewOf(moment), moment.Time, err
}

func persistentPage(c *call) (dashboard.View, error) {
	err := c.awaitHead()
	return dashboard.Persistent{Servers: c.network.Follower.PersistentServers()}, err
}

func groupsPage(c *call) (dashboard.View, error) {
	groups, err := listGroups(c, none{})
	return dashboard.Groups{Groups: groups, Rollouts: c.network.Follower.Rollouts()}, err
}

func groupPage(c *call) (_ dashboard.View, err error) {
	var view dashboard.Group
	if view.Group, err = c.findGroup(c.param("groupId")); err != nil {
		return nil, err
	}
	view.Rollouts = slices.DeleteFunc(c.network.Follower.Rollouts(), func(r wire.RolloutStatus) bool { return r.Group != view.ID })
	var failures [3]error
	view.Details, failures[0] = c.network.Follower.Variants(view.ID)
	view.Alerts, failures[1] = c.alerts(view.Group)
	view.Timeline, failures[2] = c.timeline(domain.KindGroup, string(view.ID))
	view.Outputs = map[domain.VariantID][]string{}
	for _, variant := range view.Details {
		if culprit := cmp.Or(variant.Startup.Retained, view.Rollout(variant.ID).Culprit); culprit != "" {
			if view.Outputs[variant.ID], err = c.chronicle().LastOutput(c.context(), culprit, domain.Failure{}); err != nil {
				return nil, err
			}
		}
	}
	return view, cmp.Or(failures[:]...)
}

func (c *call) timeline(kind domain.Kind, id string) (wire.Explanation, error) {
	return c.chronicle().Why(c.context(), domain.Ref{Kind: kind, ID: id}.String(), timelineLength)
}

func hostsPage(c *call) (dashboard.View, error) {
	hosts, err := listHosts(c, none{})
	return dashboard.Hosts{Place: c.place(), All: hosts}, err
}

// listing adds to a list the groups by which it can be filtered.
func listing[E, D any](c *call, table *projections.Table[E, D]) (dashboard.Listing[D], error) {
	found, err := list(c, table)
	return dashboard.Listing[D]{Place: c.place(), Page: found, Groups: c.network.Follower.Groups()}, err
}

func serversPage(c *call) (dashboard.View, error) {
	servers, err := listing(c, c.network.Follower.ReadModels.Instances)
	return dashboard.Servers{Listing: servers}, err
}

func serverPage(c *call) (_ dashboard.View, err error) {
	var view dashboard.Server
	if view.Instance, err = readInstance(c, none{}); err == nil {
		view.Timeline, err = c.timeline(domain.KindInstance, string(view.ID))
	}
	return view, err
}

func matchesPage(c *call) (dashboard.View, error) {
	matches, err := listing(c, c.network.Follower.ReadModels.Sessions)
	if err != nil {
		return nil, err
	}
	names, err := c.serverNames(matches.Items...)
	return dashboard.Matches{Listing: matches, Servers: names}, err
}

func matchPage(c *call) (_ dashboard.View, err error) {
	var view dashboard.Match
	if view.SessionDetail, err = readSessionDetail(c, none{}); err != nil {
		return nil, err
	}
	names, err := c.serverNames(view.Session)
	if view.Server = names[view.Instance]; err == nil {
		view.Timeline, err = c.timeline(domain.KindSession, string(view.ID))
	}
	return view, err
}

func (c *call) serverNames(sessions ...wire.Session) (map[domain.InstanceID]string, error) {
	ids := make([]string, len(sessions))
	for n, session := range sessions {
		ids[n] = string(session.Instance)
	}
	instances, err := c.network.Follower.ReadModels.Instances.FindAll(c.context(), ids)
	names := make(map[domain.InstanceID]string, len(instances))
	for _, i := range instances {
		names[i.ID] = i.Name
	}
	return names, err
}

func queuesPage(c *call) (dashboard.View, error) {
	queues, err := c.findQueues(projections.QueueFilter{Group: domain.GroupID(c.QueryParam("groupId")), Head: dashboard.TicketsOnPage})
	return dashboard.Queues{Queues: queues}, err
}

func incidentsPage(c *call) (dashboard.View, error) {
	incidents, err := listing(c, c.network.Follower.ReadModels.Incidents)
	return dashboard.Incidents{Listing: incidents}, err
}

func chartsPage(c *call) (_ dashboard.View, err error) {
	view := dashboard.Charts{Place: c.place()}
	if view.Groups, err = listGroups(c, none{}); err != nil {
		return nil, err
	}
	judged := view.Groups
	if id := c.QueryParam("groupId"); id != "" {
		group, err := c.findGroup(id)
		if err != nil {
			return nil, err
		}
		view.Group, judged = group.ID, []wire.Group{group}
	}
	if view.History, err = c.history(view.Group); err == nil {
		view.Alerts, err = c.alerts(judged...)
	}
	return view, err
}

func eventsPage(c *call) (dashboard.View, error) {
	filter, err := c.eventFilter()
	if err != nil {
		return nil, err
	}
	events, err := c.chronicle().Events(c.context(), filter, eventsOnPage, true)
	return dashboard.Events{Place: c.place(), Events: events, Full: len(events.Items) == eventsOnPage}, err
}

func whyPage(c *call) (_ dashboard.View, err error) {
	view := dashboard.Why{Place: c.place()}
	if subject := strings.TrimSpace(c.QueryParam("q")); subject != "" {
		view.Explanation, err = c.explain(subject)
	}
	return view, err
}
