package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

func TestGroupsWithoutFilesAreManagedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	s.up()
	refusal := func(args ...string) string {
		_, err := tryRun(append(args, "--data-dir", s.data)...)
		require.Error(t, err, args)
		return err.Error()
	}

	s.run("blueprints", "create", "Paper", "--software", "paper", "--minecraft", "1.21.4", "--java-option=-Da=b")
	assert.Contains(t, s.run("blueprints", "update", "paper", "--java", "25", "--json"), `"-Da=b"`, "a change keeps the other settings")
	created := s.run("groups", "create", "Sky_Shop", "--blueprint", "paper", "--max-memory", "2G",
		"--scaling-min", "1", "--scaling-max", "2", "--allow-hosts", "elsewhere")
	assert.Contains(t, created, "1 to 2 servers, growing at 75% full")
	assert.Contains(t, created, "only on elsewhere")
	assert.Contains(t, s.run("servers", "start", "Sky_Shop"), "sky-shop-2 is QUEUED")
	hint, err := command(t.Context(), "logs", "sky-shop-2", "--data-dir", s.data).CombinedOutput()
	require.NoError(t, err)
	assert.Contains(t, string(hint), "sky-shop-2 has not started yet; `spawner why sky-shop`")
	assert.Contains(t, refusal("servers", "start", "sky-shop"), "group sky-shop is at its maximum of 2 servers")
	assert.Contains(t, s.run("why", "sky-shop-1"), "no host that it may use has joined")

	assert.Contains(t, s.run("groups", "update", "sky-shop", "--active=false", "--rename", "Market"), "disabled")
	assert.Contains(t, s.run("plugins", "add", "market", "http://127.0.0.1:1/files/Shop.jar?v=2"), "Shop")
	s.run("groups", "update", "market", "--priority", "3")
	assert.Contains(t, s.run("plugins"), "sky-shop", "a change keeps the plugins")
	s.run("plugins", "remove", "market", "shop")
	assert.NotContains(t, s.run("plugins"), "sky-shop")

	assert.Contains(t, s.run("groups", "create", "build", "--persistent", "--blueprint", "paper", "--active=false"),
		"1 server, on the host where it first starts")
	assert.Contains(t, refusal("groups", "update", "build", "--scaling-max", "2"), "one server on one host")
	assert.Contains(t, refusal("groups", "update", "lobby", "--max-players", "2"), "groups/lobby.yml")
	assert.Contains(t, refusal("blueprints", "delete", "paper"), "still used by")
	proxy := s.run("groups", "create", "edge", "--type", "PROXY", "--properties", `{"start-port": 25577, "a": {"b": 1}}`)
	assert.Contains(t, proxy, "0.0.0.0:25577")
	proxy = s.run("groups", "update", "edge", "--properties", `{"a": {"c": 2}}`, "--scaling-mode", "servers", "--idle-time", "1.5m")
	assert.Contains(t, proxy, `{"a":{"b":1,"c":2},"start-port":25577}`)
	assert.Contains(t, s.run("groups", "update", "edge", "--type", "lobby"), "(hub)")
	s.run("groups", "delete", "build")
	s.run("groups", "delete", "market")
	s.run("blueprints", "delete", "paper")
	assert.NotContains(t, s.run("groups"), "sky-shop")
}

func TestAMinigameThatHasNoFileIsPlayed(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	s.up()
	assert.Contains(t, s.refused("groups", "create", "duel", "--type", "minigame"), "needs --teams and --team-size")
	created := s.run("groups", "create", "duel", "--type", "minigame", "--variants", mute,
		"--teams", "2", "--team-size", "1", "--warm-min", "1")
	assert.Contains(t, created, "2 players, in 2 teams of up to 1")
	operator := s.operator()
	_, err := operator.ChangeGroup(ctx, "duel", func(d *wire.GroupDefinition) error {
		long := wire.FileDuration(30 * domain.Minute)
		d.Timeouts = wire.GroupTimeouts{Startup: long, Transfer: long, PlayerStale: long, LobbyStale: 2 * long}
		return nil
	})
	require.NoError(t, err)

	game := s.readyServers("duel", 1)[0]
	for _, player := range newPlayers(2) {
		s.run("queues", "join", "duel", player.String())
	}
	assert.Equal(t, game.id, awaitSession(t, operator, domain.SessionStateTransferring).Instance)
	assert.Contains(t, s.run("groups", "update", "duel", "--team-size", "2"), "4 players, in 2 teams")
	assert.Contains(t, s.refused("groups", "update", "duel", "--max-players", "5"), "matchmaking.maximum_players is 5, but 2 teams of 2")
	s.run("audit", "verify")
}

func TestNoEditOfAGroupOverwritesAnotherUnasked(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	s.controller()
	config, operator := s.config(), s.operator()
	send := func(want int, route, body string, headers ...string) string {
		t.Helper()
		method, path, _ := strings.Cut(route, " ")
		status, reply := call(t, method, config.URL+wire.Prefix+path, body, append(operatorHeaders(config.Secret), headers...)...)
		assert.Equal(t, want, status, "%s: %s", route, reply)
		return reply
	}
	const shop = `{"type": "plain", "runs": {}, "scaling": {"mode": "SLOTS", "min_servers": 0, "max_servers": 2}}`
	first := send(http.StatusOK, "PUT /groups/shop", shop, wire.HeaderRequest, "create")
	assert.Equal(t, first, send(http.StatusOK, "PUT /groups/shop", shop, wire.HeaderRequest, "create"), "a retry")
	assert.Equal(t, first, send(http.StatusOK, "GET /groups/shop", ""))
	assert.Contains(t, send(http.StatusConflict, "PUT /groups/shop", shop), "with the edition that you have read")
	assert.Contains(t, send(http.StatusConflict, "POST /groups", first), "exists already")
	assert.Contains(t, send(http.StatusBadRequest, "PUT /groups/other", first), "an ID cannot change")

	changed := strings.Replace(first, `"max_servers":2`, `"max_servers":3`, 1)
	second := send(http.StatusOK, "PUT /groups/shop", changed, wire.HeaderRequest, "change")
	assert.Equal(t, second, send(http.StatusOK, "PUT /groups/shop", changed, wire.HeaderRequest, "change"), "a retry")
	assert.Contains(t, send(http.StatusConflict, "PUT /groups/shop", first), wire.CodeStale)
	assert.Contains(t, send(http.StatusOK, "PUT /groups/shop?force=true", shop), `"max_servers":2`)

	var editors sync.WaitGroup
	for n := range 8 {
		editors.Go(func() {
			_, err := operator.ChangeGroup(ctx, "shop", func(d *wire.GroupDefinition) error {
				d.Tags = append(d.Tags, fmt.Sprint("tag-", n))
				return nil
			})
			assert.NoError(t, err)
		})
	}
	editors.Wait()
	var edited wire.GroupDefinition
	require.NoError(t, json.Unmarshal([]byte(send(http.StatusOK, "GET /groups/shop", "")), &edited))
	assert.Len(t, edited.Tags, 8)

	lobby := send(http.StatusOK, "GET /groups/lobby", "")
	for _, route := range []string{"PUT /groups/lobby", "PUT /groups/lobby?force=true", "POST /groups", "DELETE /groups/lobby"} {
		assert.Contains(t, send(http.StatusConflict, route, lobby), "groups/lobby.yml")
	}
	send(http.StatusNotFound, "PUT /groups/smp", `{"type": "persistent", "runs": {}, "host": "typo"}`)
	send(http.StatusNoContent, "DELETE /groups/shop", "")
	send(http.StatusNotFound, "PUT /groups/shop", second)
}
