package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit/natstest"
)

func TestALoginHoldsOnEveryReplicaAndOpensNoMoreThanItsKey(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	i := newInstallation(s, natstest.Options{Lone: true})
	i.addReplicas(2)
	s.data = i.replicas[0].data
	first, second := i.replicas[0].url(), i.replicas[1].url()
	i.joinHost(i.operator(), "host")
	s.servers("lobby", 1)
	key := func(name, role string) string { return strings.TrimSpace(s.run("key", "create", name, "--role", role)) }
	drain := func(v visitor, csrf string) int {
		return v.ask("POST", second+"/api/v1/hosts/host/drain", "", wire.HeaderNetwork, "default", wire.HeaderCSRF, csrf).status
	}

	stranger := newVisitor(t)
	door := stranger.get(first + "/hosts")
	assert.Equal(t, first+"/login?next=.%2Fhosts", door.url)
	assert.Contains(t, door.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self'")
	assert.Equal(t, http.StatusUnauthorized, stranger.ask("GET", first+"/hosts", "", "Accept", "text/event-stream").status)
	assert.Equal(t, http.StatusUnauthorized, stranger.logIn(first, "default", "not the secret at all").status)
	assert.Equal(t, http.StatusUnauthorized, stranger.logIn(first, "\x00", sharedSecret).status)
	assert.Equal(t, http.StatusForbidden, stranger.logIn(first, "default", key("edge", "proxy")).status)
	assert.Equal(t, http.StatusForbidden,
		stranger.submit(first+"/login", url.Values{"key": {sharedSecret}}, "Sec-Fetch-Site", "same-site").status)

	viewer := newVisitor(t)
	viewersToken := viewer.logIn(first, "default", key("guest", "viewer")).csrf()
	assert.Equal(t, http.StatusForbidden, drain(viewer, viewersToken))

	link, err := url.Parse(strings.TrimSpace(s.run("dashboard", "--network-secret", key("shift", "operator"))))
	require.NoError(t, err)
	operator := newVisitor(t)
	csrf := operator.submit(second+"/login", url.Values{"link": {link.Fragment}}).csrf()
	assert.Equal(t, http.StatusUnauthorized, stranger.submit(first+"/login", url.Values{"link": {link.Fragment}}).status, "a link works once")
	assert.Equal(t, csrf, operator.get(first+"/hosts").csrf())
	assert.Equal(t, http.StatusUnauthorized, drain(operator, ""), "the cookie alone opens nothing")
	assert.Equal(t, http.StatusForbidden, drain(operator, viewersToken))
	assert.Equal(t, http.StatusUnauthorized, drain(stranger, csrf), "nor does the token alone")
	assert.Equal(t, http.StatusOK, drain(operator, csrf))
	i.database.exec(`DO $$ BEGIN ASSERT EXISTS (SELECT FROM events WHERE type = 'host.admin_changed' AND actor = 'key:shift'); END $$`)

	updates := operator.watch(within(t, patience), second+"/hosts")
	defer updates.Close()
	s.run("key", "delete", "shift")
	_, err = io.ReadAll(updates)
	assert.NoError(t, err, "the stream ends with its key")
	key("shift", "operator")
	assert.Equal(t, http.StatusUnauthorized, drain(operator, csrf), "a new key of the same name revives nothing")

	owner := newVisitor(t)
	for next, want := range map[string]string{
		"./events?type=host": "/events?type=host", "//" + s.listen + "/hosts": "/hosts", "/.//hosts": "/hosts", "": "/",
	} {
		assert.Equal(t, first+want, owner.submit(first+"/login", url.Values{"key": {sharedSecret}, "next": {next}}).url)
	}
	csrf = owner.get(first).csrf()
	for _, route := range []string{"/keys", "/dashboard/links"} {
		made := owner.ask("POST", first+"/api/v1"+route, `{"name": "more", "role": "operator"}`,
			wire.HeaderNetwork, "default", wire.HeaderCSRF, csrf)
		assert.Equal(t, http.StatusForbidden, made.status, "a login makes no credential")
	}

	rivalSecret := strings.TrimSpace(s.run("network", "create", "rival"))
	assert.Equal(t, first+"/n/rival/login?next=.%2Fgroups", owner.get(first+"/n/rival/groups").url)
	assert.Equal(t, http.StatusUnauthorized,
		owner.ask("GET", first+"/api/v1/groups", "", wire.HeaderNetwork, "rival", wire.HeaderCSRF, csrf).status)
	theirs := owner.logIn(first, "rival", rivalSecret)
	assert.Equal(t, first+"/n/rival/", theirs.url)
	assert.Contains(t, theirs.body, "No groups yet")
	assert.Contains(t, owner.get(first).body, "group-lobby", "each network has a login of its own")

	thief := newVisitor(t)
	thief.Jar.SetCookies(link, owner.Jar.Cookies(link))
	stolen := thief.send(within(t, patience), "GET", second+"/api/v1/proxy/events", "", wire.HeaderNetwork, "default", wire.HeaderCSRF, csrf)
	defer stolen.Body.Close()
	require.Equal(t, http.StatusOK, stolen.StatusCode)
	assert.Equal(t, http.StatusForbidden, owner.submit(first+"/logout", nil).status)
	assert.Equal(t, first+"/login", owner.submit(first+"/logout", url.Values{"csrf": {csrf}}).url)
	_, err = io.ReadAll(stolen.Body)
	assert.NoError(t, err, "logging out ends the streams of that login")
	assert.Equal(t, http.StatusUnauthorized, drain(thief, csrf), "logging out voids the cookie itself")

	link, err = url.Parse(strings.TrimSpace(s.run("dashboard", "--network-secret", sharedSecret)))
	require.NoError(t, err)
	i.database.exec(`UPDATE logins SET expires_at = now()`)
	assert.Equal(t, http.StatusUnauthorized, drain(viewer, viewersToken))
	assert.Equal(t, http.StatusUnauthorized, stranger.submit(first+"/login", url.Values{"link": {link.Fragment}}).status)
}

func TestPagesAndTheirRoutesShowSamplesAndExplainBadInput(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	s.write(minigame("duel", 0, 1, 2, 1))
	s.up()
	config, v := s.config(), newVisitor(t)
	lobby := s.readyServers("lobby", 1)[0]
	lagging := &domain.TPS{OneMinute: 11, FiveMinutes: 12.5, FifteenMinutes: 14}
	lobby.report(wire.GameEvent{Type: wire.Heartbeat, Players: newPlayers(3), TPS: lagging})
	_, err := s.operator().Enqueue(t.Context(), partyOf("duel", newPlayers(1)...))
	require.NoError(t, err)

	noRedirects := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response := visitor{t, noRedirects}.logIn(config.URL, "default", config.Secret)
	assert.Regexp(t, `^spawner-.*; HttpOnly; SameSite=Lax$`, response.header.Get("Set-Cookie"))
	v.logIn(config.URL, "default", config.Secret)
	for _, page := range []string{
		"/", "/?at=0", "/?at=1", "/groups", "/groups/duel", "/servers?all=true", "/matches", "/queues?groupId=duel",
		"/hosts?from=zz", "/incidents", "/charts?range=7d", "/events?group=duel", "/why", "/why?q=lobby", "/n/default",
	} {
		shown := v.get(config.URL + page)
		assert.Equal(t, http.StatusOK, shown.status, "%s: %s", page, shown.body)
	}
	for page, cause := range map[string]string{
		"/groups/none": "No group has the ID", "/servers/none-1": "none-1", "/matches/%00": "Nothing can be called",
		"/queues?groupId=lobby": "No minigame",
		"/charts?range=2h":      "Range must be", "/?at=noon": "must be a time", "/?at=999999": "has no position",
		"/servers?cursor=x": "cursor", "/n/%00/groups": "is not an ID",
	} {
		shown := v.get(config.URL + page)
		assert.Contains(t, []int{http.StatusBadRequest, http.StatusNotFound}, shown.status, page)
		assert.Contains(t, shown.body, cause, page)
	}
	for page, cause := range map[string]string{"/events?type=nope": "No event has the type", "/why?q=%3Cb%3E": "&lt;b&gt;"} {
		shown := v.get(config.URL + page)
		assert.Contains(t, shown.body, cause, page)
		assert.Contains(t, shown.body, "<form", "a mistake in a form is told beside it")
	}

	overview := readDashboard[wire.Overview](t, s, "cluster")
	assert.Equal(t, domain.Census{Active: 1, WarmReady: 1, Players: 3, QueuedTickets: 1, QueuedPlayers: 1}, overview.Totals)
	assert.Len(t, readDashboard[wire.Queue](t, s, "groups/duel/queue").Tickets, 1)
	assert.EqualValues(t, mute, readDashboard[[]wire.GroupVariant](t, s, "groups/lobby/variants")[0].Layers[0].ID)
	eventually(t, func(c *assert.CollectT) {
		assert.Len(c, readDashboard[wire.MonitoringSummary](t, s, "monitoring/summary").Alerts, 1)
	})
	history := readDashboard[wire.Monitoring](t, s, "groups/lobby/monitoring?range=6h")
	assert.Equal(t, 12.5, history.Variants[0].TPS[0].FiveMinutes)
	assert.NotEmpty(t, history.Variants[0].Startup)
	assert.NotEmpty(t, history.Load)
	assert.Contains(t, v.get(config.URL).body, "average 12.5 TPS")
}

func readDashboard[T any](t *testing.T, s *site, route string) (reply T) {
	status, body := call(t, "GET", s.config().URL+"/api/v1/dashboard/"+route, "", operatorHeaders(s.config().Secret)...)
	assert.Equal(t, http.StatusOK, status, body)
	assert.NoError(t, json.Unmarshal([]byte(body), &reply))
	return reply
}
