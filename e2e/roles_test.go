package e2e

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// newKey returns the secret of a key that is made with those flags.
func (s *site) newKey(name string, flags ...string) string {
	return strings.TrimSpace(s.run(append([]string{"key", "create", name}, flags...)...))
}

func (s *site) holderOf(key string) *client.Client {
	config := s.config()
	config.Secret = key
	return connect(s.t, config)
}

// briefKey returns an operator's key that is about to expire. On a slow machine, it may have expired before it is made.
func (s *site) briefKey(name wire.KeyName, lifetime time.Duration) string {
	for ; ; lifetime *= 2 {
		wanted := wire.NewKey{Name: name, Role: wire.Operator, ExpiresAt: domain.TimeOf(time.Now().Add(lifetime))}
		key, err := s.operator().CreateKey(s.t.Context(), wanted)
		if err == nil {
			return key.Secret
		}
		require.ErrorContains(s.t, err, "which has passed")
	}
}

func (s *site) expiredKey() string {
	key := s.briefKey("expired", 100*time.Millisecond)
	holder := s.holderOf(key)
	eventually(s.t, func(c *assert.CollectT) {
		_, err := holder.Groups(s.t.Context())
		assert.ErrorContains(c, err, "this key has expired")
	})
	return key
}

func TestAKeyThatExpiresTakesItsStreamsLoginsAndJoinTokensWithIt(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	s.controller()
	var (
		key        string
		invitation wire.Invitation
		guest      = newVisitor(t)
	)
	for lifetime, streamed := time.Second, false; !streamed; lifetime *= 2 { // until all is done within the key's life
		_ = s.operator().DeleteKey(ctx, "guest")
		key = s.briefKey("guest", lifetime)
		guest.logIn(s.config().URL, domain.DefaultNetwork, key)
		invitation, _ = s.holderOf(key).AddHost(ctx, "")
		for event, err := range s.holderOf(key).ProxyEvents(within(t, patience)) {
			if streamed = streamed || event.Type == wire.RegistrySnapshot; streamed && err != nil {
				assert.EqualError(t, err, "EOF", "its stream is ended")
			}
		}
	}
	assert.Contains(t, guest.get(s.config().URL+"/groups").url, "/login")
	assert.Contains(t, guest.logIn(s.config().URL, domain.DefaultNetwork, key).body, "This key has expired")
	_, err := tryRun(append([]string{"agent", "--join", invitation.Token, "--data-dir", newDataDir(t)}, agentFlags(s.ports)...)...)
	assert.ErrorContains(t, err, "the join token has been used or has expired")

	s.newKey("sam", "--role", "builder", "--groups", "lobby", "--expires", "30d")
	assert.Regexp(t, `guest +operator .*\(expired\)\nsam +builder of lobby .* \d{4}-[\d :-]+\n`, s.run("key", "list"))
	for want, flags := range map[string][]string{
		"needs 1 to 100 groups":        {"--role", "builder"},
		"only a builder's key":         {"--role", "operator", "--groups", "lobby"},
		`no group has the ID "lobbie"`: {"--role", "builder", "--groups", "lobbie"},
		"which has passed":             {"--expires", "0"},
	} {
		assert.Contains(t, s.refused(append([]string{"key", "create", "bad"}, flags...)...), want)
	}
}

func TestABuilderHandlesOnlyItsOwnGroups(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	s.write(minigame("duel", 1, 1, 2, 1))
	s.up()
	s.readyServers("duel", 1)
	for _, player := range newPlayers(2) {
		_, err := s.operator().Enqueue(ctx, partyOf("duel", player))
		require.NoError(t, err)
	}
	match := string(awaitSession(t, s.operator(), domain.SessionStateTransferring).ID)
	own, other := s.newKey("own", "--role", "builder", "--groups", "duel"), s.newKey("other", "--role", "builder", "--groups", "lobby")
	for _, order := range [][]string{{"rollout", "restart", "duel"}, {"sessions", "cancel", match}, {"servers", "stop", "duel-1"}} {
		assert.Contains(t, s.refused(append(order, "--network-secret", other)...), `this key is a builder of lobby, and not of "duel"`)
	}
	s.run("sessions", "cancel", match, "--network-secret", own)
	assert.Contains(t, s.run("events", "--actor", "key:own"), "was called off")
}

func TestOnlyOperatorsReadSettingsThatMayHoldPasswords(t *testing.T) {
	t.Parallel()
	const password = "hunter2"
	s := newSite(t, hub("lobby"))
	empty := httptest.NewServer(http.NotFoundHandler())
	defer empty.Close()
	site := empty.URL + "/" + password
	s.write(files{
		"groups/plugged.yml": strings.NewReplacer("lobby", "plugged", mute, "plugged").Replace(hub("lobby")[lobbyFile]) +
			"\nproperties: {database: " + password + "}\nschedule: [{cron: '0 4 * * *', action: command, command: login " + password + "}]\n",
		"templates/plugged/variant.yml": "id: plugged\nparents: [mute]\ncommand: [sh, run.sh, " + password + "]\n" +
			"environment: {DATABASE: " + password + "}\nplugins: {Shop: {url: '" + site + "/shop.jar'}}\n",
	})
	s.up()
	config := s.config()
	for _, request := range [][2]string{
		{"/blueprints", `{"name": "paper", "server_url": "` + site + `", "runtime_config": {"with": {"options": ["-Dp=` + password + `"]}}}`},
		{"/plugins", `{"name": "Bank", "source_type": "url", "source_value": "` + site + `"}`},
		{"/persistent-servers", `{"name": "vault", "active": false, "properties": {"db": {"password": "` + password + `"}}}`},
	} {
		status, body := call(t, "POST", config.URL+"/v0"+request[0], request[1], operatorHeaders(config.Secret)...)
		require.Equal(t, http.StatusCreated, status, body)
	}
	s.run("groups", "create", "arena", "--blueprint", "paper", "--scaling-max", "1")
	s.run("plugins", "add", "arena", site+"/Vault.jar")
	start := `{"server_group_id": "arena", "properties": {"own": "` + password + `"}}`
	status, body := call(t, "POST", config.URL+"/v0/servers", start, operatorHeaders(config.Secret)...)
	require.Less(t, status, http.StatusBadRequest, body)
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.run("events", "--type", "download"), "Shop") })

	viewer := s.newKey("guest")
	for path, operatorSees := range map[string]bool{
		"/api/v1/events?limit=1000": true, "/api/v1/downloads": true,
		"/v0/blueprints": true, "/v0/plugins": true, "/v0/plugin-assignments": true, "/v0/servers": true,
		"/v0/server-groups": true, "/v0/persistent-servers": true, "/api/v1/instances?all=true": true, "/api/v1/instances/arena-1": true,
		"/api/v1/groups": true, "/api/v1/groups/plugged": true, "/api/v1/dashboard/cluster": true,
		"/api/v1/why/plugged": true, "/api/v1/incidents": false, "/api/v1/rollouts": false,
		"/api/v1/dashboard/groups/plugged/variants": false, "/api/v1/replay/" + domain.TimeOf(time.Now()).String(): true,
	} {
		status, body := call(t, "GET", config.URL+path, "", operatorHeaders(viewer)...)
		assert.Equal(t, http.StatusOK, status, body)
		assert.Empty(t, regexp.MustCompile(`.{0,80}`+password).FindString(body), path)
		_, body = call(t, "GET", config.URL+path, "", operatorHeaders(config.Secret)...)
		assert.Equal(t, operatorSees, strings.Contains(body, password), path)
	}
	browser := newVisitor(t)
	browser.logIn(config.URL, domain.DefaultNetwork, viewer)
	for _, page := range []string{"/schedules", "/groups/plugged", "/events"} {
		shown := browser.get(config.URL + page)
		assert.Equal(t, http.StatusOK, shown.status, page)
		assert.NotContains(t, shown.body, password, page)
	}
}
