package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/netdir"
	"spawner/domain"
	"spawner/internal/datadir"
	"spawner/internal/testkit/natstest"
)

func TestNetworksAreSpreadOverControllersAndSeeNothingOfEachOther(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	i := newInstallation(s, natstest.Options{Lone: true})
	i.addReplicas(2)
	s.data = i.replicas[0].data
	ours, admin := i.operator(), connect(t, client.Config{URL: i.urls(1), Token: adminToken, Patience: patience})
	i.joinHost(ours, "host")
	lobby := s.readyServers("lobby", 1)[0]

	// The other network has a host and a group of the same names.
	theirSite, config := newSite(t, hub("lobby")), operatorAt(i.urls(1))
	theirSite.data = s.data
	config.Network, config.Secret = "rival", strings.TrimSpace(s.run("network", "create", "rival"))
	theirs := connect(t, config)
	s.run("apply", theirSite.dir, "--network", "rival", "--network-secret", config.Secret)
	theirAgent := i.joinHost(theirs, "host")
	theirLobby := theirSite.servers("lobby", 1)[0]
	theirLobby.report(wire.GameEvent{Type: wire.ServerReady})
	eventually(t, func(c *assert.CollectT) {
		networks, err := admin.Networks(ctx)
		require.NoError(c, err)
		require.Len(c, networks, 2)
		assert.ElementsMatch(c, []string{"c1", "c2"}, []string{networks[0].Owner, networks[1].Owner})
	})

	instances, err := theirs.Instances(ctx, client.Filter{Ended: true})
	require.NoError(t, err)
	require.Len(t, instances, 1)
	assert.Equal(t, theirLobby.id, instances[0].ID)
	_, err = theirs.Instance(ctx, string(lobby.id))
	assert.True(t, client.HasCode(err, wire.CodeNotFound), err)
	assert.Error(t, theirs.Report(ctx, lobby.id, wire.GameEvent{Type: wire.ServerReady}))
	assert.Error(t, theirs.Console(ctx, string(lobby.id), "stop"))
	assert.True(t, client.HasCode(theirLobby.Report(ctx, lobby.id, wire.GameEvent{Type: wire.Heartbeat}), wire.CodeForbidden))
	eventually(t, func(c *assert.CollectT) {
		output, err := tryRun("logs", "lobby-1", "--data-dir", s.data, "--network", "rival", "--network-secret", config.Secret)
		assert.NoError(c, err)
		assert.Equal(c, "listening on "+theirLobby.environment[domain.EnvPort]+"\n", output)
	})

	ourFiles, err := netdir.Load(s.dir)
	require.NoError(t, err)
	assert.ErrorContains(t, theirs.Configure(ctx, ourFiles.Configuration),
		"has a layer that was not uploaded", "a checksum opens no other network's files")

	metrics := i.replicas[0].url() + "/metrics"
	_, public := call(t, "GET", metrics, "")
	_, own := call(t, "GET", metrics, "", wire.HeaderNetwork, "rival", wire.HeaderSecret, config.Secret)
	_, all := call(t, "GET", metrics, "", "Authorization", "Bearer "+adminToken)
	assert.Contains(t, public, "spawner_commit_seconds_count")
	assert.Contains(t, public, `spawner_request_seconds_count{route="enqueue"}`)
	assert.NotContains(t, public, "network=")
	assert.NotContains(t, own, `network="default"`)
	for _, series := range []string{
		`spawner_hosts{health="ONLINE",network="rival"} 1`,
		`spawner_servers{group="lobby",network="rival",state="active"} 1`,
		`spawner_lag_events{network="rival"}`,
	} {
		assert.Contains(t, own, series)
		assert.Contains(t, all, series)
		assert.Contains(t, all, strings.Replace(series, "rival", "default", 1))
	}

	assert.ErrorContains(t, admin.DeleteNetwork(ctx, "rival"), "host host still runs 1 of the network's servers")
	assert.ErrorContains(t, admin.DeleteNetwork(ctx, domain.DefaultNetwork), "cannot be deleted")
	require.NoError(t, theirs.Configure(ctx, domain.Configuration{}))
	eventually(t, func(c *assert.CollectT) { assert.NoError(c, admin.DeleteNetwork(ctx, "rival")) })
	theirAgent.await(t, "lost the connection to NATS")
	for _, r := range i.replicas {
		config.URL = r.url()
		eventually(t, func(c *assert.CollectT) {
			_, err := connect(t, config).Groups(ctx)
			assert.True(c, client.HasCode(err, wire.CodeUnauthorized), err)
			kept, _ := filepath.Glob(filepath.Join(datadir.Dir(r.data).Layers(), "rival*"))
			assert.Empty(c, kept)
		})
	}
	i.database.exec(`DO $$ DECLARE t text; found boolean; BEGIN
		FOR t IN SELECT table_name FROM information_schema.columns WHERE table_schema = 'public' AND column_name = 'network' LOOP
			EXECUTE format('SELECT EXISTS (SELECT FROM %I WHERE network = ''rival'')', t) INTO found;
			ASSERT NOT found, t || ' has rows of the deleted network';
		END LOOP; END $$`)

	again, err := admin.CreateNetwork(ctx, "rival")
	require.NoError(t, err)
	config.Secret = again.Secret
	groups, err := connect(t, config).Groups(ctx)
	require.NoError(t, err)
	assert.Empty(t, groups, "a new network inherits nothing with its ID")
	lobby.report(wire.GameEvent{Type: wire.Heartbeat})
}

func TestARevokedCredentialStopsWorkingOnEveryReplica(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, waitingRoom("duel")), t.Context()
	i := newInstallation(s, natstest.Options{Lone: true})
	i.addReplicas(2)
	first, second := i.replicas[0], i.replicas[1]
	s.data = first.data
	config := operatorAt(second.url())
	config.Secret = strings.TrimSpace(s.run("key", "create", "edge", "--role", "proxy"))
	edge := connect(t, config)
	assert.Regexp(t, `edge +proxy`, s.run("key", "list"))

	_, err := edge.Enqueue(ctx, partyOf("duel", newPlayers(1)...))
	require.NoError(t, err, "a new key works on another replica at once")
	i.database.exec(`DO $$ BEGIN ASSERT (SELECT actor FROM events WHERE type = 'ticket.queued') = 'key:edge'; END $$`)
	config.Secret = strings.TrimSpace(s.run("key", "create", "leaver", "--role", "operator"))
	invitation, err := connect(t, config).AddHost(ctx, "")
	require.NoError(t, err)
	s.run("key", "delete", "leaver")
	_, err = tryRun(append([]string{"agent", "--join", invitation.Token, "--data-dir", newDataDir(t)}, agentFlags(s.ports)...)...)
	assert.ErrorContains(t, err, "the join token has been used or has expired")
	_, err = tryRun("status", "--data-dir", s.data, "--url", second.url())
	assert.ErrorContains(t, err, "needs --network-secret too", "a saved secret goes to no other address")

	for event, err := range edge.ProxyEvents(within(t, patience)) {
		if event.Type == wire.RegistrySnapshot {
			s.run("key", "delete", "edge")
		} else if err != nil {
			assert.EqualError(t, err, "EOF", "its stream is ended")
		}
	}
	_, err = edge.Registry(ctx)
	assert.True(t, client.HasCode(err, wire.CodeUnauthorized), err)

	rotated := strings.TrimSpace(s.run("network", "rotate"))
	s.run("status") // the data directory has the new one
	second.stop(t)
	i.restart(second) // with the old secret still in its environment
	assert.Contains(t, second.output.String(), "SPAWNER_NETWORK_SECRET counts only at the first start")
	for secret, want := range map[string]int{sharedSecret: http.StatusUnauthorized, rotated: http.StatusOK} {
		for _, r := range i.replicas {
			status, _ := call(t, "GET", r.url()+"/api/v1/groups", "", operatorHeaders(secret)...)
			assert.Equal(t, want, status)
		}
	}
	i.database.exec(`DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM networks WHERE position('` + rotated + `'::bytea IN secret_hash) > 0); END $$`)
}

// opensTo lists who may call each operation, besides the network's own secret. A new route must be added.
// What opens to a viewer opens to a moderator and a builder too. The builder is that of the group which the request names.
var opensTo = map[string]string{
	"enqueue": "operator proxy server", "leaveQueue": "operator proxy server",
	"readTicket": "operator viewer proxy server", "readPlayerTicket": "operator viewer proxy server",
	"openBridgeStream": "operator server",
	"report":           "operator server", "acknowledge": "operator server", "sendToHub": "operator server",
	"readAssignment": "operator viewer server",
	"readCounts":     "operator viewer proxy server", "followCounts": "operator viewer proxy server",
	"readRegistry": "operator viewer proxy", "followProxyEvents": "operator viewer proxy",
	"disconnect": "operator proxy", "abandonTransfer": "operator proxy", "offerPort": "operator server",
	"connect": "operator proxy", "reportRoster": "operator proxy", "proxyHeartbeat": "operator server",

	"listPlayers": "operator viewer proxy", "findPlayer": "operator viewer proxy", "sendPlayer": "operator proxy moderator",
	"kickPlayer": "operator proxy moderator", "broadcast": "operator proxy moderator",
	"typeIntoGroup": "operator proxy", "forgetPlayer": "operator",
	"inviteToParty": "operator proxy", "joinParty": "operator proxy", "leaveParty": "operator proxy", "kickFromParty": "operator proxy",
	"warpParty": "operator proxy", "watchMatch": "operator proxy", "challenge": "operator proxy", "startPrivateMatch": "operator proxy",
	"readGate": "operator viewer", "setMaintenance": "operator", "setListing": "operator",
	"exemptPlayer": "operator moderator", "endExemption": "operator moderator",

	"listGroups": "operator viewer", "listInstances": "operator viewer", "readInstance": "operator viewer", "listSessions": "operator viewer",
	"readSession": "operator viewer", "listIncidents": "operator viewer", "listHosts": "operator viewer", "readLogs": "operator",
	"readCluster": "operator viewer", "listTroubles": "operator viewer",

	"readLeaderboard": "operator viewer proxy server", "readStandings": "operator viewer proxy server",
	"listOutcomes": "operator viewer proxy server", "readOutcomes": "operator viewer proxy server",
	"voidSession": "operator moderator", "voidPlayer": "operator moderator",

	"listCrashes": "operator viewer", "readCrash": "operator", "eraseText": "operator",

	"retryStartup":    "operator builder",
	"typeIntoConsole": "operator", "addHost": "operator", "drainHost": "operator", "activateHost": "operator",
	"sweepHost": "operator", "removeHost": "operator", "addManifest": "operator", "addBlob": "operator", "configure": "operator",

	"searchLogs": "operator", "readHost": "operator viewer",
	"registerHost": "operator", "configureHost": "operator", "updateHost": "operator",

	"readGroup": "operator viewer", "createGroup": "operator", "defineGroup": "operator", "deleteGroup": "operator",
	"startInstance": "operator builder",

	"listApplies": "operator viewer", "listAppliedFiles": "operator", "readAppliedFile": "operator",
	"planApply": "operator builder", "apply": "operator builder", "addBlobs": "operator",
	"upload": "operator builder", "checkEdit": "operator builder", "reviewEdit": "operator builder",
	"listSecrets": "operator viewer", "setSecret": "operator", "deleteSecret": "operator",
	"listRollouts": "operator viewer", "previewConfiguration": "operator", "findLacking": "operator",
	"listDownloads": "operator viewer", "retryDownload": "operator", "updateDownload": "operator",
	"pauseRollout": "operator builder", "resumeRollout": "operator builder",
	"undoRollout": "operator builder", "restartRollout": "operator builder",

	"listEvents": "operator viewer", "followEvents": "operator viewer", "explain": "operator viewer proxy", "replay": "operator viewer",
	"rehearse":  "operator",
	"verifyLog": "operator viewer", "listQueues": "operator viewer", "readIncident": "operator viewer",
	"rebuildProjections": "operator", "stopInstance": "operator builder", "cancelSession": "operator moderator builder",
	"pruneLog": "", "backUp": "only administrator",

	"readOverview": "operator viewer", "listAlerts": "operator viewer",
	"readNetworkHistory": "operator viewer", "readGroupHistory": "operator viewer",
	"listVariants": "operator viewer", "readQueue": "operator viewer",
	"readInstanceDetail": "operator viewer", "readSessionDetail": "operator viewer",
	"listDashboardIncidents": "operator viewer", "createLoginLink": "operator viewer",

	"listWorlds": "operator", "adoptWorld": "operator", "deleteWorld": "operator", "beginWorldJob": "operator", "readWorldJob": "operator",
	"listBackups": "operator", "startJob": "operator", "listJobs": "operator", "readJob": "operator", "cancelJob": "operator",
	"downloadWorld": "operator", "uploadWorld": "operator", "finishWorldJob": "operator", "dropWorldJob": "operator",

	"readRecoveryKey": "only administrator", "openBackups": "only host", "traceWorld": "only host",
	"listBackupFiles": "only host",
	"readBackupFile":  "only host", "addBackupFile": "only host", "removeBackupFile": "only host",

	"listKeys": "", "createKey": "", "deleteKey": "", "rotateSecret": "",

	"listNetworks": "only administrator", "createNetwork": "only administrator", "deleteNetwork": "only administrator",
	"resetSecret": "only administrator", "readControllerLogs": "only administrator", "readLayer": "only host",
	"join": "only nobody wrong operator viewer proxy server administrator host secret", // its body holds the credential

	"v0ListGroups": "operator viewer", "v0ListPersistentServers": "operator viewer",
	"v0ListServers": "operator viewer", "v0ListStarts": "operator viewer",
	"v0ReadRestart": "operator viewer", "v0ListBlueprints": "operator viewer",
	"v0ListPlugins": "operator viewer", "v0ListAssignments": "operator viewer",
	"v0ListHosts": "operator viewer", "v0VerifyHost": "operator viewer", "v0ListNetworks": "operator viewer",
	"v0CreateGroup": "operator", "v0ReplaceGroup": "operator", "v0PatchGroup": "operator",
	"v0DeleteGroup": "operator", "v0RunGroupWorkflow": "operator",
	"v0ReplaceGroupProperties": "operator", "v0PatchGroupProperties": "operator", "v0DeleteGroupProperties": "operator",
	"v0StopAll": "operator", "v0QueueStart": "operator", "v0ClearStarts": "operator",
	"v0BeginRestart": "operator", "v0CancelRestart": "operator",
	"v0CreatePersistentServer": "operator", "v0ReplacePersistentServer": "operator", "v0PatchPersistentServer": "operator",
	"v0DeletePersistentServer": "operator", "v0RunPersistentServerWorkflow": "operator",
	"v0ReplacePersistentServerProperties": "operator", "v0PatchPersistentServerProperties": "operator",
	"v0DeletePersistentServerProperties": "operator",
	"v0StartServer":                      "operator", "v0PatchServer": "operator", "v0StopServer": "operator",
	"v0SendCommand": "operator", "v0ForgetServer": "operator", "v0RunServerWorkflow": "operator",
	"v0CreateBlueprint": "operator", "v0ReplaceBlueprint": "operator", "v0PatchBlueprint": "operator", "v0DeleteBlueprint": "operator",
	"v0CreatePlugin": "operator", "v0ReplacePlugin": "operator", "v0DeletePlugin": "operator",
	"v0CreateAssignment": "operator", "v0ReplaceAssignment": "operator",
	"v0DeleteAssignment": "operator", "v0CreateAssignments": "operator", "v0DeleteAssignments": "operator", "v0RenameNetwork": "operator",
	"v0RegisterHost": "operator", "v0CreateHost": "operator", "v0ChangeHost": "operator",
	"v0DeactivateHost": "operator", "v0DeleteHost": "operator",
	"v0ReplaceServerProperties": "operator server", "v0PatchServerProperties": "operator server",
	"v0DeleteServerProperties": "operator server",
	"v0ListPasswords":          "", "v0CreatePassword": "", "v0DeletePassword": "", "v0DeleteNetwork": "",
	"v0RegisterNetwork": "only administrator", "v0CreateNetwork": "only administrator",
	"v0VerifyNetwork": "only nobody wrong operator viewer proxy server administrator host secret", // its body holds the credential
}

func TestEachRouteOpensToItsOwnCredentialsAndNoOthers(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	s.up()
	lobby, config := s.readyServers("lobby", 1)[0], s.config()
	token, err := datadir.Dir(s.data).AdminToken().Read()
	require.NoError(t, err)
	for _, file := range []datadir.SecretFile{datadir.Dir(s.data).AdminToken(), datadir.Dir(s.data).NetworkSecret()} {
		info, err := os.Stat(string(file))
		require.NoError(t, err)
		assert.EqualValues(t, 0o600, info.Mode())
	}
	host, err := datadir.Dir(s.data).Membership()
	require.NoError(t, err)
	basic := http.Request{Header: http.Header{}}
	basic.SetBasicAuth("default."+string(host.Host), host.Secret)
	credentials := map[string][]string{
		"nobody": nil, "wrong": operatorHeaders(config.Secret + "x"), "secret": operatorHeaders(config.Secret),
		"server": {"Authorization", "Bearer " + lobby.environment[domain.EnvToken]}, "administrator": {"Authorization", "Bearer " + token},
		"host": {"Authorization", basic.Header.Get("Authorization")},
	}
	for _, role := range wire.KeyRoles {
		create := []string{"key", "create", string(role), "--role", string(role)}
		if role == wire.Builder {
			create = append(create, "--groups", "lobby")
		}
		credentials[string(role)] = operatorHeaders(strings.TrimSpace(s.run(create...)))
	}
	// It stands for every key that has expired, since that is judged before the role.
	credentials["expired"] = operatorHeaders(s.expiredKey())

	var document struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	_, served := call(t, "GET", config.URL+"/openapi.json", "")
	require.NoError(t, json.Unmarshal([]byte(served), &document))
	seen := 0
	for path, operations := range document.Paths {
		path = strings.NewReplacer("{instanceId}", string(lobby.id), "/groups/{groupId}", "/groups/lobby").Replace(path)
		path = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "nothing")
		if path == "/v0/servers/properties" {
			path += "?server_id=" + string(lobby.id)
		}
		for method, operation := range operations {
			order, isPlan := strings.CutSuffix(operation.OperationID, "Plan") // a plan opens to those who may give its order
			admitted, listed := opensTo[order]
			require.True(t, listed, "nothing says who may call %s", operation.OperationID)
			if !isPlan {
				seen++
			}
			if !strings.HasPrefix(admitted, "only ") {
				admitted += " secret"
			}
			admitted = strings.NewReplacer("viewer", "viewer moderator builder", "wrong", "wrong expired").Replace(admitted)
			for who, headers := range credentials {
				wanted := slices.Contains(strings.Fields(admitted), who)
				if wanted && operation.OperationID == "rotateSecret" {
					continue // it would lock out the rest of this test
				}
				status, body := call(t, strings.ToUpper(method), config.URL+path, "not JSON", headers...)
				assert.Equal(t, wanted, status != http.StatusUnauthorized && status != http.StatusForbidden,
					"%s calls %s: %d %s", who, operation.OperationID, status, body)
				assert.Less(t, status, http.StatusInternalServerError, "%s calls %s: %s", who, operation.OperationID, body)
			}
		}
	}
	assert.Len(t, opensTo, seen)

	for who, headers := range credentials {
		status, _ := call(t, "POST", config.URL+"/internal/commands", "{}", headers...)
		assert.Equal(t, http.StatusUnauthorized, status, who)
	}
}

func TestALostAdministratorsTokenAndSecretCanBeReplaced(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	s.controller().stop(t)
	dir := datadir.Dir(s.data)
	old, err := dir.AdminToken().Read()
	require.NoError(t, err)
	require.NoError(t, os.Remove(string(dir.NetworkSecret())))

	s.controller("--reset-admin-token")
	_, err = tryRun("network", "list", "--data-dir", s.data, "--admin-token", old)
	assert.ErrorContains(t, err, "is not the administrator's")
	s.run("network", "reset", "default")
	assert.Contains(t, s.run("status"), "lobby")
}
