package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

func TestABadRequestIsToldWhyAndChangesNothing(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, minigame("duel", 1, 1, 2, 1)), t.Context()
	s.write(hub("lobby"))
	s.up("--id", "local")
	game, config, operator := s.readyServers("duel", 1)[0], s.config(), s.operator()
	s.readyServers("lobby", 1)
	before, err := operator.Cluster(ctx)
	require.NoError(t, err)

	player, events := newPlayers(1)[0].String(), "POST /instances/"+string(game.id)+"/events"
	party := func(group, id, players string) string {
		return fmt.Sprintf(`{"groupId":%q,"partyId":"%s","players":[%s]}`, group, id, strings.ReplaceAll(players, "P", `"`+player+`"`))
	}
	const enqueue = "POST /queue/entries"
	for _, bad := range []struct {
		route, body string
		status      int
		cause       string
	}{
		{enqueue, "", 400, "not JSON"},
		{enqueue, `{"groupId":`, 400, "not JSON"},
		{enqueue, `[]`, 400, "must be a JSON object"},
		{enqueue, `{"groupId":7}`, 400, "groupId must be a string"},
		{enqueue, `{}`, 400, "groupId is required"},
		{enqueue, party("duel", "", "P"), 400, "partyId must have 1 to 128 characters"},
		{enqueue, party("duel", `a\u0000b`, "P"), 400, "NUL"},
		{enqueue, party("duel", "caf\xe9", "P"), 400, "not UTF-8"},
		{enqueue, party("duel", "p", ""), 400, "players"},
		{enqueue, party("duel", "p", "P,P"), 400, player},
		{enqueue, party("duel", "p", "null"), 400, "null"},
		{enqueue, party("duel", "p", `"Notch"`), 400, "Notch"},
		{enqueue, party("duels", "p", "P"), 409, "no group has the ID"},
		{enqueue, party("lobby", "p", "P"), 409, "only a minigame has a queue"},
		{enqueue, party("duel", strings.Repeat("p", 2<<20), "P"), 413, "larger than 1048576 bytes"},
		{events, `{"type":"READY"}`, 400, "type must be one of"},
		{events, `{"type":"PLAYER_JOINED"}`, 400, "needs a playerId"},
		{events, `{"type":"SERVER_READY","endpoint":"nowhere"}`, 400, "host:port"},
		{events, `{"type":"GAME_STARTING","sessionId":"0123456789abcdef"}`, 409, "session"},
		{events, `{"type":"GAME_FINISHED","sessionId":"0123456789abcdef","results":"` + strings.Repeat("x", 900<<10) + `"}`, 400, "results"},
		{"DELETE /queue/groups/duel/parties/a%00b", "", 400, "NUL"},
		{"DELETE /queue/groups/duel/parties/a%FFb", "", 400, "UTF-8"},
		{enqueue, `{"groupId":"duel","partyId":"p","players":["` + player + `"],"ratings":{"` + player + `":1e9}}`, 400, "the rating of"},
		{enqueue, `{"groupId":"duel","partyId":"p","players":["` + player + `"],"variants":["moon"]}`, 409, "has no variant"},
		{"GET /groups/lobby/leaderboard", "", 404, "no minigame has the ID"},
		{"GET /groups/a%00b/leaderboard?season=1", "", 404, "no minigame has the ID"},
		{"GET /groups/duel/leaderboard?by=Kills", "", 400, "lowercase"},
		{"GET /groups/duel/leaderboard?season=%00", "", 400, "season must be"},
		{"GET /groups/duel/leaderboard?cursor=7", "", 400, "cursor"},
		{"GET /players/" + player + "/outcomes?limit=1001", "", 400, "limit"},
		{"POST /players/" + player + "/void", "", 404, "has no results"},
		{"POST /sessions/0123456789abcdef/void", "", 404, "has no result"},
		{"GET /queue/players/Notch", "", 400, "playerId"},
		{"GET /instances/" + string(game.id) + "/assignment?wait=soon", "", 400, "wait must be a duration"},
		{"GET /instances?limit=0", "", 400, "limit must be a whole number from 1 to 1000"},
		{"GET /instances?cursor=x", "", 400, "cursor"},
		{"GET /instances?state=%27%3B--", "", 400, "only letters"},
		{"GET /instances/a%00", "", 404, "nothing can be called"},
		{"POST /worlds/lobby/jobs", `{"kind":"BACKUP"}`, 409, "not a persistent server"},
		{"POST /worlds/lobby/jobs", `{"kind":"RESTORE","path":"../other"}`, 400, "not a path inside"},
		{"POST /worlds/lobby/jobs", `{"kind":"RESTORE"}`, 404, "has no backup"},
		{"GET /worlds/lobby/jobs/nothing", "", 404, "latest jobs"},
		{"POST /hosts/nowhere/drain", "", 404, "nowhere"},
		{"POST /hosts/local/activate", "", 409, `"accepted":false`},
		{"POST /keys", `{"name":"a key","role":"viewer"}`, 400, "name"},
		{"POST /keys", `{"name":"key","role":"owner"}`, 400, "role must be one of"},
		{"PUT /layers/blobs/" + strings.Repeat("0", 64), "content", 400, "does not have that checksum"},
		{"PUT /layers/blobs/..%2Fkey", "content", 400, "is not a checksum"},
		{"PUT /configuration", `{"groups":[{"id":"x y"}]}`, 400, "x y"},
		{"POST /groups", `{"id":"game","type":"minigame"}`, 400, `capacity is required\nmatchmaking is required`},
		{"PUT /groups/x%20y", `{"type":"persistent","runs":{}}`, 400, "is not an ID"},
		// The OpenAPI document's bounds, which only the domain enforces.
		{enqueue, party("duel", strings.Repeat("p", 129), "P"), 400, "partyId must have 1 to 128 characters"},
		{"POST /instances/" + string(game.id) + "/hub-transfers", `{"playerIds":[]}`, 400, "playerIds"},
		{events, `{"type":"GAME_CANCELLED","sessionId":"0123456789abcdef","reason":"` + strings.Repeat("x", 513) + `"}`, 400, "reason"},
		{
			"POST /proxies/edge/transfers/0123456789abcdef/players/" + player + "/abandon",
			`{"generation":0}`, 400, "generation must be 1 or more",
		},
		{"POST /proxy/players/" + player + "/connected", `{"name":""}`, 400, "name must have 1 to 64 characters"},
		{"POST /proxy/players/" + player + "/connected", `{"name":"a\nb"}`, 400, "control characters"},
		{"POST /proxy/players/" + player + "/connected", `{"name":"Alex","instanceId":"gone"}`, 409, "no running server"},
		{"POST /proxy/players/" + player + "/disconnected?proxyId=" + strings.Repeat("p", 65), "", 400, "proxyId"},
		{"POST /sessions", `{"teams":[]}`, 400, "groupId is required"},
		{"POST /sessions", `{"groupId":"duel"}`, 400, "either teams or leaderId"},
		{"POST /sessions", `{"groupId":"duel","teams":[]}`, 400, "teams must list 1 to"},
		{"POST /sessions", `{"groupId":"duel","teams":[[null]]}`, 400, "null"},
		{"POST /sessions", `{"groupId":"duel","teams":[["` + player + `"],[]]}`, 400, "team 2 has no players"},
		{"POST /sessions", `{"groupId":"lobby","teams":[["` + player + `"]]}`, 409, `"denial":"GAME_CLOSED"`},
		{"POST /players/" + player + "/party/invite", `{}`, 400, "player is required"},
		{"POST /players/" + player + "/party/invite", `{"player":"Nobody"}`, 404, "no proxy has seen"},
		{"GET /players/a%00", "", 400, "NUL"},
		{"GET /players?on=nowhere", "", 404, "no group or server"},
		{"POST /players/" + player + "/kick", `{}`, 409, "not online"},
		{"POST /broadcasts", `{"text":"` + strings.Repeat("x", 1001) + `"}`, 400, "1000 characters"},
		{"POST /groups/lobby/console", `{"line":"say a\nstop"}`, 400, "line"},
		{"PUT /gate/maintenance", `{"on":true,"message":"` + strings.Repeat("x", 1001) + `"}`, 400, "1000 characters"},
		{"PATCH /gate/listing", `{"maximumPlayers":-1}`, 400, "maximumPlayers"},
		{"GET /nowhere", "", 404, "no route has the path"},
		{"PATCH /groups", "", 405, "does not take PATCH"},
	} {
		method, path, _ := strings.Cut(bad.route, " ")
		status, body := call(t, method, config.URL+wire.Prefix+path, bad.body, operatorHeaders(config.Secret)...)
		assert.Equal(t, bad.status, status, "%s %.80s: %s", bad.route, bad.body, body)
		assert.Contains(t, body, bad.cause, "%s %.80s", bad.route, bad.body)
	}
	for cause, headers := range map[string][]string{
		"no credentials":                    nil,
		"needs X-Network-ID":                {wire.HeaderSecret, config.Secret},
		"no network has that ID and secret": {wire.HeaderNetwork, "other", wire.HeaderSecret, config.Secret},
		"is not one that this installation": {"Authorization", "Bearer " + game.environment[domain.EnvToken] + "x"},
	} {
		status, body := call(t, "POST", config.URL+"/api/v1/queue/entries", party("duel", "p", "P"), headers...)
		assert.Equal(t, http.StatusUnauthorized, status)
		assert.Contains(t, body, cause)
	}
	after, err := operator.Cluster(ctx)
	require.NoError(t, err)
	assert.Equal(t, before.Head, after.Head)

	status, body := call(t, "POST", config.URL+"/api/v1/queue/entries", "\ufeff"+party("duel", "p", "P")+"\r\n",
		operatorHeaders(config.Secret)...)
	assert.Equal(t, http.StatusCreated, status, body)
	for _, spelling := range []string{strings.ToUpper(player), strings.ReplaceAll(player, "-", "")} {
		again := strings.Replace(party("duel", "p", "P"), player, spelling, 1)
		_, repeated := call(t, "POST", config.URL+"/api/v1/queue/entries", again, operatorHeaders(config.Secret)...)
		assert.Equal(t, body, repeated, spelling)
		status, ticket := call(t, "GET", config.URL+"/api/v1/queue/players/"+spelling, "", operatorHeaders(config.Secret)...)
		assert.Equal(t, http.StatusOK, status, ticket)
	}
	status, body = call(t, "GET", config.URL+"/swagger/index.html", "")
	assert.Equal(t, http.StatusOK, status)
	assert.NotRegexp(t, `(src|href)="(https?:)?//`, body, "the API's page needs no other server")
}

func TestABadStartNamesItsCauseAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	broken := newSite(t, files{"groups/lobby.yml": "id: lobby\ntype: hub\ncapacty: {}\n"})
	for cause, args := range map[string][]string{
		"groups/lobby.yml:3":          {"up", "--dir", broken.dir},
		"there is no groups/":         {"up", "--dir", t.TempDir()},
		"SPAWNER_NETWORK_SECRET":      {"SPAWNER_NETWORK_SECRET=short", "up", "--dir", s.dir},
		"SPAWNER_ADMIN_TOKEN":         {"SPAWNER_ADMIN_TOKEN=short", "up", "--dir", s.dir},
		"INSTANCE_START_RETRY_LIMIT":  {"INSTANCE_START_RETRY_LIMIT=many", "up", "--dir", s.dir},
		"--webhook":                   {"up", "--dir", s.dir, "--webhook", "nowhere"},
		"the join token is damaged":   {"agent", "--join", "spawner1.cut"},
		"no controller has run in":    {"status"},
		"there is no data directory":  {"down"},
		"--lease must be at least 1s": {"controller", "--dir", s.dir, "--lease", "0"},
	} {
		_, err := tryRun(append(args, "--data-dir", s.data)...)
		assert.ErrorContains(t, err, cause)
		assert.NoDirExists(t, s.data, cause)
	}

	s.up()
	_, err := tryRun("up", "--dir", s.dir, "--data-dir", s.data, "--listen", newAddress())
	assert.ErrorContains(t, err, s.data)
	_, err = tryRun("controller", "--dir", s.dir, "--data-dir", newDataDir(t), "--listen", s.listen)
	assert.ErrorContains(t, err, "choose another address with --listen")
	_, err = tryRun("controller", "--dir", s.dir, "--data-dir", newDataDir(t), "--listen", newAddress(),
		"--database-url", "postgres://user:hunter2@[")
	require.ErrorContains(t, err, "the database URL is malformed")
	assert.NotContains(t, err.Error(), "hunter2")
}
