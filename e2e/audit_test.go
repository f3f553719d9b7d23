package e2e

import (
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit/natstest"
)

var printedHead = regexp.MustCompile(`Head +(\d+:[0-9a-f]{64})`)

// verify requires a sound log, and returns its head.
func (s *site) verify(flags ...string) string {
	s.t.Helper()
	return printedHead.FindStringSubmatch(s.run(append([]string{"audit", "verify"}, flags...)...))[1]
}

// refused requires a client command to fail, and returns all that it printed.
func (s *site) refused(args ...string) string {
	s.t.Helper()
	output, err := tryRun(append(args, "--data-dir", s.data)...)
	require.Error(s.t, err, "spawner %s", args)
	return output + err.Error()
}

func TestStatusNamesWhatBlocksEachGroupThatGotNoServer(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	for _, id := range []domain.GroupID{"aa", "bb", "cc", "dd"} {
		s.write(minigame(id, 1, 1, 2, 1))
	}
	s.write(minigame("ee", 0, 1, 2, 1)) // it wants one only for its queue
	s.up("--id", "small", "--memory", "56M")
	for _, player := range newPlayers(2) {
		s.run("queues", "join", "ee", player.String())
	}
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.run("host", "list"), "ONLINE") })

	status := s.status()
	assert.Len(t, regexp.MustCompile(`(?m)^\w\w +minigame +1/1( +\d){4}$`).FindAllString(status, -1), 3, status)
	blocked := regexp.MustCompile(`(?m)^\w\w +minigame +0/1( +\d){4} +no host has 16M of memory free; small has the most, 8M$`)
	assert.Len(t, blocked.FindAllString(status, -1), 2, status)
	assert.Contains(t, s.run("why", "ee"), "Held back: no host has 16M of memory free; small has the most, 8M\n  → Add a host")
}

func TestAnOperatorLooksAndActsFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, minigame("duel", 1, 2, 2, 1)), t.Context()
	s.write(hub("lobby"))
	s.up()
	lobby, players := s.readyServers("lobby", 1)[0], newPlayers(3)
	s.readyServers("duel", 1)
	follower := start(t, "events", "-f", "--type", "session,ticket.closed", "--data-dir", s.data)

	s.run("queues", "join", "duel", players[2].String(), "--party", "odd one")
	assert.Regexp(t, `duel +1 +1 +\S+ +needs 1 more player\n(?s).*odd one`, s.run("queues", "show", "duel"))
	waiting, err := s.operator().Events(ctx, wire.EventFilter{Types: []domain.EventType{"ticket"}}, 1, true)
	require.NoError(t, err)
	s.run("queues", "leave", players[2].String())
	follower.await(t, "was closed unplayed: the party left the queue.")
	for _, at := range []string{strconv.Itoa(int(waiting.Position)), waiting.Items[0].Time.String()} {
		assert.Contains(t, s.run("replay", "--at", at), "needs 1 more player")
	}

	s.run("queues", "join", "duel", players[0].String())
	s.run("queues", "join", "duel", players[1].String())
	match := string(awaitSession(t, s.operator(), domain.SessionStateTransferring).ID)
	assert.Contains(t, s.run("sessions"), match)
	assert.Contains(t, s.run("why", players[0].String()), "Held back: a proxy has yet to move the player to duel-1")
	assert.Contains(t, s.refused("servers", "stop", "duel-1"), "duel-1 holds match "+match)
	completions := strings.Split(run(t, "__complete", "servers", "show", "--data-dir", s.data, ""), ":")[0]
	assert.Equal(t, "duel-1\nduel-2\nlobby-1\n", strings.Join(slices.Sorted(strings.Lines(completions)), ""))

	viewer := strings.TrimSpace(s.run("key", "create", "watcher", "--role", "viewer"))
	for _, read := range [][]string{
		{"why", "match", match},
		{"events"},
		{"replay", "--at", "0s"},
		{"audit", "verify"},
		{"groups", "show", "duel"},
		{"incidents", "list"},
	} {
		s.run(append(read, "--network-secret", viewer)...)
	}
	for _, act := range [][]string{{"sessions", "cancel", match}, {"servers", "stop", "lobby-1"}, {"projections", "rebuild"}} {
		assert.Contains(t, s.refused(append(act, "--network-secret", viewer)...), "a key with the role viewer does not open this route")
	}
	key := strings.TrimSpace(s.run("key", "create", "night-shift", "--role", "operator"))
	assert.Contains(t, s.refused("audit", "prune", "--older-than", "0s", "--network-secret", key), "only the network's own secret")
	assert.Contains(t, s.refused("backup", filepath.Join(t.TempDir(), "b.zip"), "--admin-token", key), "not the administrator's")

	s.run("sessions", "cancel", match, "--reason", "wrong map", "--network-secret", key)
	follower.await(t, "Match "+match+" was called off: wrong map (by key night-shift).")
	assert.Regexp(t, `End +GAME_CANCELLED wrong map`, s.run("sessions", "show", match))
	s.run("erase", "wrong map", "--yes")
	assert.NotContains(t, s.run("sessions", "show", match)+s.run("events", "--type", "session", "--json"), "wrong map")
	s.run("servers", "stop", "lobby-1", "--network-secret", key)
	eventually(t, func(c *assert.CollectT) {
		assert.Regexp(c, `State +STOPPED(?s).*Drained for +OPERATOR`, s.run("servers", "show", string(lobby.id)))
	})
	var acts []domain.EventType
	for line := range strings.Lines(s.run("events", "--actor", "key:night-shift", "--instance", string(lobby.id), "--since", "1d", "--json")) {
		var event wire.Event
		require.NoError(t, json.Unmarshal([]byte(line), &event))
		acts = append(acts, event.Type)
	}
	assert.Equal(t, []domain.EventType{"instance.draining"}, acts)

	for complaint, args := range map[string][]string{
		"no event has the type or family": {"events", "--type", "tickets"},
		"no proxy has seen a player":      {"events", "--player", "Notch"},
		"must be a time such as":          {"replay", "--at", "teatime"},
		"the log has no position":         {"replay", "--at", "99999999"},
		"is not a head":                   {"audit", "verify", "--against", "12:ab"},
		"knows nothing called":            {"why", "../status"},
	} {
		assert.Contains(t, s.refused(args...), complaint)
	}
}

func TestSeveralControllersFollowRebuildAndPruneOneLog(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, waitingRoom("duel")), t.Context()
	i := newInstallation(s, natstest.Options{Lone: true})
	i.addReplicas(2)
	operator := i.operator()
	owner := i.owner(operator)
	bystander := i.other(owner)
	s.data = bystander.data
	i.joinHost(operator, "host")
	s.write(hub("lobby"))
	s.run("apply", s.dir)
	lobby := s.readyServers("lobby", 1)[0]
	rival := []string{"--network", "rival", "--network-secret", strings.TrimSpace(s.run("network", "create", "rival"))}
	assert.Contains(t, s.refused(append([]string{"why", string(lobby.id)}, rival...)...), "knows nothing called")
	assert.Empty(t, s.run(append([]string{"events"}, rival...)...))
	recorded := s.verify()

	// A rebuild on one controller mends what both serve, while the log grows and is read.
	eventually(t, func(c *assert.CollectT) { // once the server's row is stored
		i.database.exec(`UPDATE instances SET document = '{}'`)
		_, err := tryRun("audit", "verify", "--data-dir", s.data)
		assert.ErrorContains(c, err, "`spawner projections rebuild` mends that")
	})
	assert.Contains(t, s.run("projections", "rebuild"), "Mended: The read models do not show instance "+string(lobby.id))
	var rebuilds sync.WaitGroup
	rebuilds.Go(func() {
		for range 3 {
			report, err := connect(t, operatorAt(bystander.url())).RebuildProjections(ctx, func(wire.Progress) {})
			assert.NoError(t, err)
			assert.Empty(t, report.Faults)
		}
	})
	for n, player := range newPlayers(30) {
		lobby.report(wire.GameEvent{Type: wire.PlayerJoined, Player: player})
		instance, err := operator.Instance(ctx, "lobby-1")
		require.NoError(t, err)
		require.Equal(t, n+1, instance.PlayerCount)
	}
	rebuilds.Wait()

	// The owner prunes by itself once it is told to, and a follower of events misses nothing across its restart.
	page, err := operator.Events(ctx, wire.EventFilter{}, 1, true)
	require.NoError(t, err)
	next, stop := iter.Pull2(connect(t, operatorAt(owner.url()+","+bystander.url())).FollowEvents(within(t, 2*patience),
		wire.EventFilter{After: page.Position, Types: []domain.EventType{"ticket.queued"}}))
	defer stop()
	for _, player := range newPlayers(2) {
		_, err := operator.Enqueue(ctx, partyOf("duel", player))
		require.NoError(t, err)
		event, err, _ := next()
		require.NoError(t, err)
		assert.Contains(t, event.Text, player.String())
		owner.signal(syscall.SIGTERM)
		require.NoError(t, owner.exit(t))
	}
	archives := t.TempDir()
	i.flags = []string{"--retention", "1s", "--archive-dir", archives}
	i.restart(owner)
	bystander.stop(t)
	owner.await(t, "old events were archived and pruned")
	i.flags = nil
	i.restart(bystander) // from the base
	eventually(t, func(c *assert.CollectT) {
		output, err := tryRun("audit", "verify", "--archives", filepath.Join(archives, "default"), "--data-dir", s.data)
		require.NoError(c, err)
		assert.Contains(c, output, "Pruned up to")
		_, err = tryRun("audit", "verify", "--against", recorded, "--data-dir", s.data)
		assert.NoError(c, err)
		_, err = tryRun("replay", "--at", "3", "--data-dir", s.data)
		assert.ErrorContains(c, err, "has been archived and pruned")
	})
	assert.Contains(t, s.run("why", "lobby-1"), "is RUNNING on host host, with 30 players")
}

func TestALogThatNoControllerCanLoadIsVerifiedOffline(t *testing.T) {
	t.Parallel()
	s, db := newSite(t, hub("lobby")), startDatabase(t, newDatabaseDir(t))
	s.controller("--database-url", db.URL()).stop(t)
	offline := []string{"--offline", "--database-url", db.URL()}
	s.verify(offline...)
	db.exec(`UPDATE events SET actor = 'operator' WHERE position = 2`)
	output := s.refused(append([]string{"audit", "verify"}, offline...)...)
	assert.Contains(t, output, "Event 2 was altered")
	assert.Contains(t, output, "the first bad position is 2")
	_, err := tryRun("audit", "verify", "--offline", "--data-dir", filepath.Join(s.data, "typo"))
	assert.ErrorContains(t, err, "holds no database")
}

func TestABackupRestoredOnAnEmptyMachineVerifiesAndServesTheSameState(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, minigame("duel", 0, 1, 2, 1)), t.Context()
	s.write(hub("lobby"))
	original := s.up()
	s.readyServers("lobby", 1)
	viewer := strings.TrimSpace(s.run("key", "create", "watcher"))
	rival := strings.TrimSpace(s.run("network", "create", "rival"))
	assert.Contains(t, s.run("audit", "prune", "--older-than", "0s"), "Moved")
	s.run("queues", "join", "duel", newPlayers(1)[0].String())
	state := func(c *client.Client, at domain.Position) (wire.Moment, []wire.Instance) {
		moment, err := c.ReplayTo(ctx, at)
		require.NoError(t, err)
		instances, err := c.Instances(ctx, client.Filter{Ended: true})
		require.NoError(t, err)
		return moment, instances
	}
	head, file := s.verify(), filepath.Join(t.TempDir(), "backup.zip")
	position, _ := strconv.Atoi(strings.Split(head, ":")[0])
	moment, instances := state(s.operator(), domain.Position(position))
	queues := s.run("queues", "--json")
	assert.Contains(t, s.run("backup", file), head)
	assert.Contains(t, s.refused("backup", file), "exists already")
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	elsewhere := newSite(t, nil)
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	flipped := slices.Clone(content)
	flipped[100] ^= 1
	for _, damaged := range [][]byte{content[:len(content)-30], flipped, nil} {
		require.NoError(t, os.WriteFile(file+".bad", damaged, 0o600))
		assert.Contains(t, elsewhere.refused("restore", file+".bad"), "is not a whole backup")
	}
	assert.Contains(t, elsewhere.run("restore", file), "Restored.")
	elsewhere.dir = s.dir
	restored := elsewhere.controller()
	elsewhere.verify("--against", head)
	sameMoment, sameInstances := state(elsewhere.operator(), domain.Position(position))
	assert.Equal(t, moment, sameMoment)
	assert.Equal(t, instances, sameInstances)
	assert.Equal(t, queues, elsewhere.run("queues", "--json"))
	elsewhere.run("status", "--network-secret", viewer)
	elsewhere.run("status", "--network", "rival", "--network-secret", rival)
	elsewhere.run("network", "create", "third")

	// With no network directory at all, a host gets its templates from the database.
	restored.stop(t)
	elsewhere.dir = ""
	elsewhere.up()
	elsewhere.announced = s.announced
	eventually(t, func(c *assert.CollectT) { assert.Len(c, s.serversSoFar("lobby"), 2) })

	// Over the original, a restore shows the servers that have started since, and waits to be told.
	s.run("queues", "join", "duel", newPlayers(1)[0].String())
	later := string(s.servers("duel", 1)[0].id)
	s.run("key", "delete", "watcher")
	assert.Contains(t, s.refused("restore", file), "already uses")
	original.stop(t)
	refusal := s.refused("restore", file)
	assert.Regexp(t, `does not know these running servers:\n\n.*\n\S+ +`+later+` +duel-1\n\n`, refusal)
	assert.Contains(t, refusal, "nothing was changed: add --replace to overwrite what is there, and --yes")
	assert.NotEqual(t, head, s.verify("--offline"))
	replaced := regexp.MustCompile(`is in (\S+)\.\n`).FindStringSubmatch(s.run("restore", file, "--replace", "--yes"))
	assert.FileExists(t, replaced[1])
	assert.Equal(t, head, s.verify("--offline"))
	s.up()
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.run("incidents"), later) })
	assert.Contains(t, s.run("incidents", "show", "FOREIGN_RUNTIMES"), "spawner host sweep")
	assert.Contains(t, s.refused("status", "--network-secret", viewer), "no network has that ID and secret")
	eventually(t, func(c *assert.CollectT) {
		hosts, err := s.operator().Hosts(ctx)
		require.NoError(c, err)
		assert.Equal(c, moment.Hosts[0].Instances, hosts[0].Instances)
		assert.Greater(c, hosts[0].Reserved.Memory, moment.Hosts[0].Reserved.Memory, "the unknown server keeps its room")
	})
}
