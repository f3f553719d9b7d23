package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/internal/datadir"
	"spawner/internal/testkit/natstest"
)

// document is a reply as a stranger's client sees it, without the server's own types.
type document map[string]any

// at follows a path of keys and indexes, such as servers.0.state. It returns nil where there is nothing.
func (d document) at(path string) any {
	var value any = map[string]any(d)
	for key := range strings.SplitSeq(path, ".") {
		var index int
		if list, isList := value.([]any); isList {
			if _, err := fmt.Sscan(key, &index); err != nil || index >= len(list) {
				return nil
			}
			value = list[index]
		} else {
			object, _ := value.(map[string]any)
			value = object[key]
		}
	}
	return value
}

func (d document) text(path string) string { return fmt.Sprint(d.at(path)) }

// column returns one field of each item of a list.
func (d document) column(list, field string) (values []string) {
	items, _ := d.at(list).([]any)
	for n := range items {
		values = append(values, d.text(fmt.Sprintf("%s.%d.%s", list, n, field)))
	}
	return values
}

// has requires each field of a JSON object, whose keys are paths, to be in the reply with that value.
func (d document) has(t assert.TestingT, fields string) document {
	var wanted map[string]any
	assert.NoError(t, json.Unmarshal([]byte(fields), &wanted))
	for path, value := range wanted {
		assert.Equal(t, value, d.at(path), "%s of %v", path, d)
	}
	return d
}

// v0Client sends the headers that the generated clients send.
type v0Client struct {
	t       testing.TB
	url     string
	headers []string
}

func newV0Client(t testing.TB, url, network, secret string) v0Client {
	return v0Client{t, url, []string{"X-Network-ID", network, "X-Network-Credential", secret}}
}

func (s *site) v0() v0Client {
	config := s.config()
	return newV0Client(s.t, config.URL, string(config.Network), config.Secret)
}

func (c v0Client) with(headers ...string) v0Client {
	c.headers = slices.Concat(c.headers, headers)
	return c
}

// do takes a method and a path below /v0, and the format of a body.
func (c v0Client) do(status int, request, body string, args ...any) (reply document) {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	got, text := call(c.t, method, c.url+"/v0"+path, fmt.Sprintf(body, args...), c.headers...)
	require.Equal(c.t, status, got, "%s: %s", request, text)
	require.NoError(c.t, json.Unmarshal([]byte(text), &reply), text)
	return reply
}

func (c v0Client) get(path string) document {
	c.t.Helper()
	return c.do(http.StatusOK, "GET "+path, "")
}

// refused requires an error whose body has nothing but its cause.
func (c v0Client) refused(status int, request, body, cause string) {
	c.t.Helper()
	reply := c.do(status, request, "%s", body)
	assert.Len(c.t, reply, 1)
	assert.Contains(c.t, reply.text("error"), cause)
}

// awaitStates waits for the servers that a filter selects to be in these states, by number, and returns their list.
func (c v0Client) awaitStates(filter string, states ...string) (list document) {
	c.t.Helper()
	eventually(c.t, func(t *assert.CollectT) {
		list = c.get("/servers?sort_by=numerical_id&" + filter)
		assert.Equal(t, states, list.column("servers", "state"))
	})
	return list
}

// fakeJava returns a JAVA_HOME whose java runs a stand-in server. While the file gate exists, it waits first.
func fakeJava(t testing.TB) (variable, gate string) {
	dir := t.TempDir()
	gate = filepath.Join(dir, "gate")
	script := fmt.Sprintf("#!/bin/sh\necho \"java $*\"\nwhile [ -e %q ]; do sleep 0.1; done\nexec %q stand-in\n", gate, binary())
	require.NoError(t, os.Mkdir(filepath.Join(dir, "bin"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "bin", "java"), []byte(script), 0o755))
	return "JAVA_HOME=" + dir, gate
}

func TestV0ManagesEachResource(t *testing.T) {
	t.Parallel()
	s := newSite(t, waitingRoom("duel"))
	s.controller() // it has no agent, and nothing below has both a source and a download
	for name, test := range map[string]func(*testing.T, *site, v0Client){
		"groups": testV0Groups, "persistent servers": testV0PersistentServers, "blueprints": testV0Blueprints, "plugins": testV0Plugins,
		"start queue": testV0StartQueue, "hosts": testV0Hosts, "networks": testV0Networks, "errors": testV0Errors, "reference": testV0Reference,
	} {
		t.Run(name, func(t *testing.T) {
			c := s.v0()
			c.t = t
			test(t, s, c)
		})
	}
}

func testV0Groups(t *testing.T, s *site, c v0Client) {
	const one = "/server-groups?server_group_id=sky-wars"
	created := c.do(201, "POST /server-groups",
		`{"name": "Sky_Wars", "unheard_of": 1, "scaling": {"min_servers": 2}, "properties": {"map": {"size": 1}}}`).has(t, `{
		"server_group_id": "sky-wars", "name": "Sky_Wars", "type": "SERVER", "active": true, "priority": 0,
		"max_players": 50, "min_memory": 0, "max_memory": 1024,
		"tags": ["Sky_Wars"], "deployment": {"strategy": "blacklist", "hosts": []}, "workflows.when.start": ["internal/setup"],
		"scaling": {"scaling_mode": "SLOTS", "min_servers": 2, "max_servers": 2, "available_slots": 0, "player_threshold": 0.75,
			"scale_down": {"idle_time": "3m", "ignore_players": true}}}`)
	assert.Regexp(t, `^\d{4}-.*Z$`, created.text("created_at"))
	c.refused(409, "POST /server-groups", `{"name": "sky_wars"}`, "is taken")
	c.get(one).has(t, `{"count": 1, "server_groups.0.stats": {"total_servers": 2, "online_players": 0, "servers_by_state": {"QUEUED": 2}}}`)
	c.get("/servers?name=Sky_Wars&sort_by=numerical_id&sort_order=desc&limit=1").
		has(t, `{"count": 1, "servers.0.numerical_id": 2, "servers.0.serverhost_id": "",
		"servers.0.network_id": "default", "servers.0.max_memory": 1024, "servers.0.min_memory": 0,
		"servers.0.max_players": 50, "servers.0.server_group.name": "Sky_Wars"}`)

	assert.Contains(t, s.run("status"), "sky-wars")
	assert.Contains(t, s.run("why", "group", "sky-wars"), "sky-wars")
	assert.Contains(t, s.run("events", "--group", "sky-wars", "--actor", "operator", "--json"), `"group.configured"`)

	c.do(200, "PATCH "+one, `{"name": "Sky", "scaling": {"max_servers": 4}, "properties": {"map": {"name": "dune"}}}`).
		has(t, `{"server_group_id": "sky-wars", "name": "Sky", "scaling.min_servers": 2, "scaling.max_servers": 4,
			"properties.map": {"size": 1, "name": "dune"}}`)
	c.do(200, "PATCH /server-groups/properties?server_group_id=SKY", `{"properties": {"b": 2}}`).
		has(t, `{"properties.b": 2, "properties.map.size": 1}`)
	c.do(200, "DELETE /server-groups/properties?server_group_id=Sky", `{"keys": ["map", "absent"]}`).
		has(t, `{"deleted_keys": ["map"], "properties": {"b": 2}}`)
	c.do(200, "PUT /server-groups/properties?server_group_id=Sky", `{"properties": {}}`).has(t, `{"properties": {}}`)
	c.do(200, "PUT "+one, `{"max_players": 8}`).has(t, `{"name": "Sky", "max_players": 8, "scaling.max_servers": 0}`)
	c.refused(400, "POST /server-groups/workflows/manual?server_group_id=Sky", `{"workflow_id": "default.backup"}`, "runs none")
	c.do(200, "DELETE "+one, "").has(t, `{"server_group_id": "sky-wars", "name": "Sky"}`)
	c.refused(404, "DELETE "+one, "", "no server group")

	c.get("/server-groups?name=duel").
		has(t, `{"server_groups.0.type": "SERVER", "server_groups.0.max_players": 2, "server_groups.0.max_memory": 921600,
		"server_groups.0.source": {"type": "image", "image": "huge:1"}}`)
	for _, request := range []string{
		"PATCH /server-groups", "PUT /server-groups", "DELETE /server-groups", "PATCH /server-groups/properties",
	} {
		c.refused(409, request+"?server_group_id=duel", `{"properties": {"a": 1}}`, "groups/duel.yml")
	}
}

func testV0PersistentServers(t *testing.T, _ *site, c v0Client) {
	const one = "/persistent-servers?persistent_server_id=survival"
	c.refused(404, "POST /persistent-servers", `{"name": "Survival", "serverhost_id": "nowhere"}`, "no host")
	c.do(201, "POST /persistent-servers", `{"name": "Survival", "max_memory": 2048}`).
		has(t, `{"persistent_server_id": "survival", "serverhost_id": "", "player_count": 0}`)
	c.get("/servers?persistent_server_id=survival").
		has(t, `{"count": 1, "servers.0.persistent_server.max_memory": 2048, "servers.0.server_group_id": null}`)
	c.refused(404, "PATCH /server-groups?server_group_id=survival", "{}", "no server group")
	assert.NotContains(t, c.get("/server-groups").column("server_groups", "name"), "Survival")

	c.do(201, "POST /serverhosts", `{"host_name": "vault"}`)
	c.do(200, "PATCH "+one, `{"serverhost_id": "vault", "active": false}`).
		has(t, `{"serverhost_id": "vault", "active": false, "max_memory": 2048}`)
	c.do(200, "PUT "+one, `{"active": false}`).has(t, `{"serverhost_id": "vault", "max_memory": 1024}`)
	c.do(200, "PATCH /persistent-servers/properties?persistent_server_id=survival", `{"properties": {"seed": "x"}}`)
	c.get("/persistent-servers?serverhost_id=vault&active=false").has(t, `{"count": 1, "persistent_servers.0.properties": {"seed": "x"}}`)
	c.do(200, "DELETE "+one, "").has(t, `{"persistent_server_id": "survival", "name": "Survival"}`)
	c.get(one).has(t, `{"count": 0, "persistent_servers": []}`)
	c.do(200, "DELETE /serverhosts?serverhost_id=vault", "")
}

func testV0Blueprints(t *testing.T, _ *site, c v0Client) {
	const written = `{"name": "Paper 1.21", "server_software": "PAPER", "software_version": "232", "minecraft_version": "1.21.4",
		"server_url": "", "configurator": "paper_velocity",
		"runtime_config": {"type": "java", "with": {"version": 21, "options": [], "args": ["nogui"], "gc": "z"}},
		"workflow_steps": ["internal/setup"]}`
	retrying := c.with(wire.HeaderRequest, "once")
	id := retrying.do(201, "POST /blueprints", written).has(t, written).text("blueprint_id")
	assert.Equal(t, id, retrying.do(201, "POST /blueprints", written).text("blueprint_id"))
	c.get("/blueprints").has(t, `{"count": 1, "blueprints.0.runtime_config.with.gc": "z"}`)

	one := "/blueprints?blueprint_id=" + id
	c.refused(400, "PATCH "+one, `{"runtime_config": {"with": {"version": "17"}}}`, "needs Java 21 or later")
	c.do(200, "PATCH "+one, `{"runtime_config": {"with": {"version": "25"}}}`).
		has(t, `{"runtime_config.with.version": "25", "runtime_config.with.args": ["nogui"], "software_version": "232"}`)
	c.do(200, "PUT "+one, `{"server_software": "purpur"}`).
		has(t, `{"name": "Paper 1.21", "software_version": "", "runtime_config": {"type": "java", "with": {}}, "workflow_steps": []}`)
	c.refused(400, "PATCH "+one, `{"runtime_config": {"type": "node"}}`, "must be java")

	c.do(201, "POST /server-groups", `{"name": "user", "source": {"type": "blueprint", "blueprint": %q}, "scaling": {"min_servers": 1}}`, id)
	assert.Equal(t, id, c.get("/servers?name=user").text("servers.0.server_group.source.blueprint.id"))
	c.get("/server-groups?blueprint_id="+id).has(t, `{"count": 1}`)
	c.refused(409, "DELETE "+one, "", "still used by user")
	c.do(200, "DELETE /server-groups?server_group_id=user", "")
	c.do(200, "DELETE "+one, "").has(t, `{"name": "Paper 1.21"}`)
	c.refused(404, "PATCH "+one, "{}", "no blueprint")
}

func testV0Plugins(t *testing.T, _ *site, c v0Client) {
	const via = `"plugin_name": "Via", "source_type": "modrinth", "source_value": "viaversion"`
	retrying := c.with(wire.HeaderRequest, "once")
	c.refused(400, "POST /plugins", `{"name": "A", "source_type": "spigot", "source_value": "1"}`, "url or modrinth")
	plugin := c.do(201, "POST /plugins", `{"name": "LP", "source_type": "modrinth", "source_value": "luckperms"}`).
		has(t, `{"mc_network_id": "default"}`).text("id")
	c.do(200, "PUT /plugins?plugin_id="+plugin, `{"name": "LuckPerms", "source_type": "MODRINTH", "source_value": "luckperms"}`).
		has(t, `{"name": "LuckPerms", "source_type": "modrinth"}`)
	for range 2 {
		retrying.do(201, "POST /server-groups", `{"name": "arena", "plugins": [{%s}]}`, via)
	}
	c.do(201, "POST /persistent-servers", `{"name": "plot", "active": false, "plugins": [{%s}]}`, via)
	assert.Equal(t, []string{"LuckPerms", "Via"}, slices.Sorted(slices.Values(c.get("/plugins").column("plugins", "name"))))

	assignment := fmt.Sprintf(`{"plugin_id": %q, "server_group_id": "arena", "required": true}`, plugin)
	id := retrying.do(201, "POST /plugin-assignments", "%s", assignment).has(t, assignment).text("id")
	assert.Equal(t, id, retrying.do(201, "POST /plugin-assignments", "%s", assignment).text("id"))
	c.refused(409, "POST /plugin-assignments", assignment, "already has")
	c.do(200, "PUT /plugin-assignments?assignment_id="+id, `{"version": "5.4"}`).
		has(t, `{"plugin_name": "LuckPerms", "version": "5.4", "required": false}`)

	bulk := `{"plugins": [{"plugin_id": "` + plugin + `"}], "persistent_server_ids": ["plot"], "server_group_ids": [%q]}`
	c.refused(409, "POST /plugin-assignments/bulk-create", fmt.Sprintf(bulk, "duel"), "groups/duel.yml")
	c.do(201, "POST /plugin-assignments/bulk-create", bulk, "arena").
		has(t, `{"created_plugin_assignments": 1, "skipped_plugin_assignments": 1, "target_count": 2}`)
	ofPlot := c.get("/plugin-assignments?persistent_server_id=plot").column("plugin_assignments", "id")
	c.do(200, "POST /plugin-assignments/bulk-delete", `{"assignment_ids": [%q, "absent"]}`, ofPlot[0]).has(t, `{"deleted_count": 1}`)
	c.do(200, "DELETE /plugin-assignments?assignment_id="+id, "")
	c.refused(404, "DELETE /plugin-assignments?assignment_id="+id, "", "no plugin assignment")
	c.do(200, "DELETE /plugins?plugin_id="+plugin, "").has(t, `{"name": "LuckPerms"}`)
	c.get("/plugin-assignments").
		has(t, `{"count": 1, "plugin_assignments.0.plugin_name": "Via", "plugin_assignments.0.server_group_id": "arena"}`)
}

func testV0StartQueue(t *testing.T, _ *site, c v0Client) {
	c.do(201, "POST /server-groups", `{"name": "Event", "scaling": {"max_servers": 2}}`)
	c.do(202, "POST /server-groups/start-queue", `{"server_group_name": "event"}`).
		has(t, `{"server_group_id": "event", "server_group_name": "Event", "queued_starts": 1}`)
	id := c.do(200, "POST /servers", `{"server_group_id": "event", "properties": {"round": 1}}`).
		has(t, `{"server.state": "QUEUED", "server.properties.round": 1}`).text("server.server_id")
	c.refused(409, "POST /servers", `{"group_id": "event"}`, "at its maximum")
	c.refused(400, "POST /servers", `{"server_group_id": "event", "server_group_name": "duel"}`, "two groups")
	c.refused(409, "POST /servers/command?server_id="+id, `{"command": "list"}`, "still queued")
	assert.Contains(t, c.do(202, "POST /server-groups/start-queue", `{"server_group_id": "event"}`).text("message"), "at its maximum")
	queue := c.get("/server-groups/start-queue").has(t, `{"count": 1, "queued_starts": 2, "failed_starts": 1, "total_starts": 3}`)
	assert.Equal(t, []string{"pending", "pending", "failed"}, queue.column("items.0.starts", "status"))

	c.do(200, "DELETE /servers/database?server_id="+id, "")
	c.refused(404, "DELETE /servers/database?server_id="+id, "", "has the ID")
	c.do(200, "DELETE /server-groups/start-queue?server_group_id=event", "")
	c.get("/server-groups/start-queue").has(t, `{"count": 0, "items": []}`)
	c.get("/servers?server_group_id=event").has(t, `{"servers": []}`)
}

func testV0Hosts(t *testing.T, _ *site, c v0Client) {
	const one = "?serverhost_id=rack-1"
	c.do(201, "POST /serverhosts/register", `{"host_name": "Rack 1", "maximum_memory": 4096}`).
		has(t, `{"serverhost_id": "rack-1", "host_name": "Rack 1", "maximum_memory": 4096}`)
	c.do(200, "POST /serverhosts/verify", `{"serverhost_id": "rack-1"}`).has(t, `{"valid": true, "network_id": "default"}`)
	c.do(200, "PUT /serverhosts"+one, `{"host_name": "Rack A", "serverhost_access_mode": "CUSTOM"}`).
		has(t, `{"host_name": "Rack A", "maximum_memory": 4096}`)
	assert.NotNil(t, c.do(200, "PATCH /serverhosts/deactivate"+one, `{"deactivated": true}`).at("deactivated_at"))
	c.get("/serverhosts?active=false").
		has(t, `{"count": 1, "serverhosts.0.serverhost_access_mode": "CUSTOM", "serverhosts.0.installed_java_versions": []}`)
	c.get("/serverhosts?active=true").has(t, `{"count": 0}`)
	c.do(200, "DELETE /serverhosts"+one, "").has(t, `{"host_name": "Rack A"}`)
	c.refused(404, "POST /serverhosts/verify", `{"serverhost_id": "rack-1"}`, "no host")
}

func testV0Networks(t *testing.T, s *site, c v0Client) {
	token, err := datadir.Dir(s.data).AdminToken().Read()
	require.NoError(t, err)
	nobody := v0Client{t: t, url: c.url}
	admin := nobody.with("Authorization", "Bearer "+token)
	nobody.refused(401, "POST /networks/register", `{"name": "My Net"}`, "administrator's token")
	secret := admin.do(201, "POST /networks/register", `{"name": "My Net"}`).
		has(t, `{"network_id": "my-net", "network_name": "My Net"}`).text("network_password")
	assert.Regexp(t, `^my-net-\w+$`, admin.do(201, "POST /networks", `{"name": "my net"}`).text("network_id"))
	nobody.do(200, "POST /networks/verify", `{"network_id": "my-net", "network_secret": %q}`, secret).has(t, `{"valid": true}`)
	nobody.refused(401, "POST /networks/verify", `{"network_id": "my-net", "network_password": "wrong"}`, "no network")

	theirs := newV0Client(t, c.url, "my-net", secret)
	theirs.get("/server-groups").has(t, `{"count": 0}`)
	theirs.refused(400, "PATCH /networks", `{"name": "a\u0000b"}`, "control characters")
	theirs.do(200, "PATCH /networks", `{"name": "Ours"}`)
	theirs.get("/networks").has(t, `{"count": 1, "networks.0.id": "my-net", "networks.0.name": "Ours"}`)
	withKey := newV0Client(t, c.url, "my-net", theirs.do(201, "POST /networks/passwords", `{"name": "CI key"}`).text("password"))
	withKey.do(201, "POST /server-groups", `{"name": "made"}`)
	theirs.get("/networks/passwords").
		has(t, `{"count": 1, "passwords.0.name": "CI key", "passwords.0.password_id": "ci-key", "secrets.0.secret_id": "ci-key"}`)
	theirs.do(200, "DELETE /networks/passwords?password_id=ci-key", "")
	withKey.refused(401, "GET /servers", "", "no network")
	theirs.do(200, "DELETE /networks", "").has(t, `{"network_id": "my-net"}`)
	theirs.refused(401, "GET /servers", "", "no network")
	c.refused(409, "DELETE /networks", "", "cannot be deleted")
}

func testV0Errors(_ *testing.T, _ *site, c v0Client) {
	c.refused(404, "GET /players", "", "no route")
	c.refused(400, "POST /server-groups", "{", "not JSON")
	c.refused(400, "POST /server-groups", "{}", "name is required")
	assert.Regexp(c.t, "^scaling.min_servers must be a whole number",
		c.do(400, "POST /server-groups", `{"name": "a", "scaling": {"min_servers": "2"}}`).text("error"))
	c.refused(400, "PATCH /server-groups", "{}", "server_group_id is required")
	c.refused(400, "DELETE /servers", "", "server_id is required")
	c.refused(404, "DELETE /servers?server_id=nothing", "", "no server")
	c.refused(404, "POST /servers", `{"group_id": "nothing"}`, "no server group")
	c.refused(400, "GET /servers?offset=1", "", "needs a limit")
}

func testV0Reference(t *testing.T, _ *site, c v0Client) {
	status, page := call(t, "GET", c.url+"/swagger/index.html", "")
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, page, "swagger-ui")
	var reference document
	_, text := call(t, "GET", c.url+"/swagger/doc.json", "")
	require.NoError(t, json.Unmarshal([]byte(text), &reference))
	reference.has(t, `{"components.schemas.V0Group.properties.properties.type": "object",
		"components.schemas.V0Group.properties.max_memory.type": "integer",
		"paths./v0/servers.get.responses.default.content.application/json.schema.$ref": "#/components/schemas/V0Error"}`)
}

func TestV0PatchesThroughAnyReplicaAllLand(t *testing.T) {
	t.Parallel()
	i := newInstallation(newSite(t, waitingRoom("duel")), natstest.Options{Lone: true})
	i.addReplicas(2)
	owner := i.owner(i.operator())
	direct, forwarding := newV0Client(t, owner.url(), "default", sharedSecret), newV0Client(t, i.other(owner).url(), "default", sharedSecret)
	forwarding.do(201, "POST /server-groups", `{"name": "busy", "scaling": {"max_servers": 1}}`)
	server := "/servers?server_id=" + forwarding.do(200, "POST /servers", `{"group_id": "busy"}`).text("server.server_id")

	var writers sync.WaitGroup
	wanted := map[string]any{}
	for n := range 8 {
		c := []v0Client{direct, forwarding}[n%2]
		for name, path := range map[string]string{"group": "/server-groups?server_group_id=busy", "server": server} {
			key := fmt.Sprint(name, n)
			wanted[key] = "<&>"
			writers.Go(func() { c.do(200, "PATCH "+path, `{"properties": {%q: "<&>"}}`, key) })
		}
	}
	writers.Go(func() { direct.do(200, "PATCH /server-groups?server_group_id=busy", `{"priority": 3}`) })
	writers.Go(func() { forwarding.do(200, "PATCH /server-groups?server_group_id=busy", `{"max_players": 7}`) })
	writers.Wait()
	for _, c := range []v0Client{direct, forwarding} {
		assert.Equal(t, wanted, c.get(server).at("servers.0.properties"))
		c.get("/server-groups?name=busy").has(t, `{"server_groups.0.priority": 3, "server_groups.0.max_players": 7}`)
	}
	forwarding.do(200, "POST /server-groups/stop-all?server_group_id=busy", "").has(t, `{"servers_stopped": 1}`)
}
