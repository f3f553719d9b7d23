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
	failuresOnPage   = 100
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
		"/groups/:groupId/failure": failurePage, "/persistent/:groupId": worldPage, "/schedules": schedulesPage, "/maintenance": maintenancePage,
		"/players": playersPage, "/players/:player": playerPage, "/crashes": crashesPage, "/crashes/:subject": crashPage,
		"/files": filesPage, "/changes": changesPage, "/applies": appliesPage, "/applies/:number": applyPage,
		"/leaderboards": leaderboardsPage,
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

// serveWrongAddress answers a browser that has asked for a page which does not exist.
func (s *service) serveWrongAddress(context echo.Context) error {
	if below, ofNetwork := strings.CutPrefix(context.Request().URL.Path, "/n/"); ofNetwork {
		network, _, _ := strings.Cut(below, "/")
		context.SetParamNames("networkId")
		context.SetParamValues(network)
	}
	return s.forBrowsers(page(func(c *call) (dashboard.View, error) {
		return nil, notFound("no page has the address %.200q", c.Request().URL.Path)
	}).serve)(context)
}

// isWrongAddress reports whether the router has failed a person, rather than a program.
func isWrongAddress(err error, request *http.Request) bool {
	return (errors.Is(err, echo.ErrNotFound) || errors.Is(err, echo.ErrMethodNotAllowed)) && request.Method == http.MethodGet &&
		strings.Contains(request.Header.Get(echo.HeaderAccept), echo.MIMETextHTML) &&
		!strings.HasPrefix(request.URL.Path, wire.Prefix) && !isV0(request.URL.Path)
}

// refusalIn takes out of an error what the reader got wrong, which the page itself then says, beside its form.
func refusalIn(err error) (refusal string, _ error) {
	if problem := translate(err); problem != nil && slices.Contains(mistakes, problem.Status) {
		return problem.Message, nil
	}
	return "", err
}

var mistakes = []int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict}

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

func (c *call) draw(view dashboard.View) (dashboard.Content, error) {
	content, err := dashboard.RenderContent(view, c.rights())
	if err != nil || c.network == nil {
		return content, err
	}
	return content.Named(func(players []domain.PlayerID) (map[domain.PlayerID]string, error) {
		return c.network.Names.Of(c.context(), players)
	})
}

func (c *call) writePage(status int, view dashboard.View) error {
	network := c.pageNetwork()
	csrf := c.service.Installation.Key.CSRFToken(c.loginToken(network))
	frame := dashboard.Frame{Network: network, Actor: c.actor, Rights: c.rights(), CSRF: csrf, Search: c.QueryParam("q")}
	content, err := c.draw(view)
	if err != nil {
		return err
	}
	document, err := frame.Render(content)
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
		view.Rollouts = c.network.Follower.Rollouts()
		view.Closures, _ = projections.Read(c.network.Follower, func(s *domain.State) ([]domain.Closure, error) { return s.Gate().Closures, nil })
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
	return dashboard.Hosts{Place: c.place(), All: hosts, Groups: c.network.Follower.Groups()}, err
}

// listing adds to a list the groups by which it can be filtered.
func listing[E, D any](c *call, table *projections.Table[E, D]) (dashboard.Listing[D], error) {
	found, err := list(c, table)
	return dashboard.Listing[D]{Place: c.place(), Page: found, Groups: c.network.Follower.Groups()}, err
}

func serversPage(c *call) (dashboard.View, error) {
	servers, err := listing(c, c.network.Follower.ReadModels.Instances)
	// A server is in that state only until its host has removed it.
	if err == nil && c.QueryParam("state") == string(domain.InstanceStateFailed) {
		servers.Next = ""
		servers.Items, err = c.chronicle().FailedServers(c.context(), domain.GroupID(c.QueryParam("groupId")), failuresOnPage)
	}
	return dashboard.Servers{Listing: servers}, err
}

func serverPage(c *call) (dashboard.View, error) {
	instance, err := readInstance(c, none{})
	if err != nil {
		return nil, err
	}
	return c.serverView(instance)
}

// failurePage is that of the group's server which failed last.
func failurePage(c *call) (dashboard.View, error) {
	group, err := c.findGroup(c.param("groupId"))
	if err != nil {
		return nil, err
	}
	failed, err := c.chronicle().FailedServers(c.context(), group.ID, 1)
	if len(failed) == 0 {
		return nil, cmp.Or[error](err, notFound("no server of %s has failed", group.ID))
	}
	return c.serverView(failed[0])
}

func (c *call) serverView(instance wire.Instance) (_ dashboard.View, err error) {
	view := dashboard.Server{Instance: instance}
	if instance.Failure.Reason != "" {
		if view.Crashed, err = c.network.Texts.HasCrash(c.context(), instance.ID); err != nil {
			return nil, err
		}
	}
	view.Timeline, err = c.timeline(domain.KindInstance, string(view.ID))
	return view, err
}

func matchesPage(c *call) (dashboard.View, error) {
	matches, err := listing(c, c.network.Follower.ReadModels.Sessions)
	if err != nil {
		return nil, err
	}
	servers, err := c.serversOf(matches.Items...)
	return dashboard.Matches{Listing: matches, Servers: servers}, err
}

func matchPage(c *call) (_ dashboard.View, err error) {
	var view dashboard.Match
	if view.SessionDetail, err = readSessionDetail(c, none{}); err != nil {
		return nil, err
	}
	if view.Outcomes, err = c.outcomesOf(view.Session); err != nil {
		return nil, err
	}
	servers, err := c.serversOf(view.Session)
	if view.Server = servers[view.Instance]; err == nil {
		view.Timeline, err = c.timeline(domain.KindSession, string(view.ID))
	}
	return view, err
}

func (c *call) serversOf(sessions ...wire.Session) (map[domain.InstanceID]wire.Instance, error) {
	ids := make([]string, len(sessions))
	for n, session := range sessions {
		ids[n] = string(session.Instance)
	}
	instances, err := c.network.Follower.ReadModels.Instances.FindAll(c.context(), ids)
	servers := make(map[domain.InstanceID]wire.Instance, len(instances))
	for _, i := range instances {
		servers[i.ID] = i
	}
	return servers, err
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
	view := dashboard.Events{Place: c.place()}
	filter, err := c.eventFilter()
	if err == nil {
		view.Events, err = c.chronicle().Events(c.context(), filter, eventsOnPage, true)
	}
	view.Full = len(view.Items) == eventsOnPage
	view.Refusal, err = refusalIn(err)
	return view, err
}
