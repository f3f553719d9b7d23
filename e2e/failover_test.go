package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit/natstest"
	"spawner/internal/testkit/relay"
)

func TestEveryReplicaServesEveryRouteAndOutlivesTheOwner(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, minigame("duel", 1, 2, 2, 1)), t.Context()
	s.write(waitingRoom("growing"))
	// With this lease, only the end of its session can reveal that the owner is dead.
	i := newInstallation(s, natstest.Options{Lone: true}, "--lease", "1h")
	i.addReplicas(1)
	first := i.replicas[0]
	i.flags = append(i.flags, "--dir", "") // the second has no files, and takes the templates from the database
	i.addReplicas(1)
	second := i.replicas[1]
	viaSecond := connect(t, operatorAt(second.url()))
	require.Equal(t, first, i.owner(viaSecond))
	s.data = second.data

	players := newPlayers(2)
	entry, err := viaSecond.Enqueue(ctx, partyOf("duel", players[0]))
	require.NoError(t, err)
	ticket, err := viaSecond.TicketOf(ctx, players[0])
	require.NoError(t, err, "a replica reads the writes that it forwarded")
	assert.Equal(t, entry.Ticket, ticket.Ticket)
	_, err = viaSecond.Enqueue(ctx, wire.Enqueue{Group: "duel", Party: "other", Players: players[:1]})
	assert.ErrorContains(t, err, "already has ticket "+string(entry.Ticket))
	assert.Regexp(t, `c1 +owner, leader +\d[^\n]*\nc2 +replica +\d`, s.status())

	invitation, err := viaSecond.AddHost(ctx, "host")
	require.NoError(t, err)
	assert.Equal(t, i.urls(1), invitation.URL)
	first.kill()
	start(t, slices.Concat([]string{"agent", "--join", invitation.Token, "--data-dir", newDataDir(t)}, agentFlags(s.ports))...)
	game := s.readyServers("duel", 1)[0]
	assert.Contains(t, game.environment[domain.EnvURL], first.url())
	_, err = game.Enqueue(ctx, partyOf("duel", players[1]))
	require.NoError(t, err)
	assert.Equal(t, game.id, awaitSession(t, viaSecond, domain.SessionStateTransferring).Instance)
	assert.Regexp(t, `c2 +owner, leader`, s.status())

	// A graceful stop hands over first, so a client with no patience and no ID sees nothing of it.
	i.restart(first)
	require.Equal(t, second, i.owner(viaSecond))
	second.signal(syscall.SIGTERM)
	for stopped := false; !stopped; {
		select {
		case <-second.ended:
			stopped = true
		default:
		}
		party := fmt.Sprintf(`{"groupId":"growing","partyId":"%s","players":["%[1]s"]}`, newPlayers(1)[0])
		status, body := call(t, "POST", first.url()+"/api/v1/queue/entries", party, operatorHeaders(sharedSecret)...)
		require.Equal(t, http.StatusCreated, status, body)
	}
	require.NoError(t, second.err)
	assert.NotContains(t, second.output.String(), "no other controller took over")
}

// call takes headers as name and value in turn.
func call(t testing.TB, method, url, body string, headers ...string) (status int, reply string) {
	t.Helper()
	request, err := http.NewRequestWithContext(within(t, patience), method, url, strings.NewReader(body))
	require.NoError(t, err)
	for header := range slices.Chunk(headers, 2) {
		request.Header.Set(header[0], header[1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		return response.StatusCode, ""
	}
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func operatorHeaders(secret string) []string {
	return []string{wire.HeaderNetwork, string(domain.DefaultNetwork), wire.HeaderSecret, secret}
}

func TestASecondControllerWithItsOwnBusIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	url := startDatabase(t, newDatabaseDir(t)).URL()
	s.controller("--database-url", url, "--name", "first")
	_, err := tryRun("controller", "--dir", s.dir, "--data-dir", newDataDir(t), "--listen", newAddress(), "--nats-listen", newAddress(),
		"--database-url", url)
	assert.ErrorContains(t, err, "controller first already uses this database")
}

func TestAPromotedOlderDatabaseStopsNothingUntilAnOperatorDecides(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, minigame("duel", 0, 2, 2, 1)), t.Context()
	s.write(hub("lobby"))
	primaryDir, standbyDir := newDatabaseDir(t), newDatabaseDir(t)
	primary := startDatabase(t, primaryDir)
	up := s.up("--database-url", primary.URL())
	lobby := s.readyServers("lobby", 1)[0]
	up.stop(t)

	// Yesterday's copy stands by, and is listed first.
	require.NoError(t, primary.Stop())
	require.NoError(t, exec.Command("cp", "-a", primaryDir+"/.", standbyDir).Run())
	require.NoError(t, os.WriteFile(filepath.Join(standbyDir, "data", "standby.signal"), nil, 0o644))
	primary, standby := startDatabase(t, primaryDir), startDatabase(t, standbyDir)
	s.up("--database-url", databaseURL(relay.Start(t, "unix", standby.socket()), relay.Start(t, "unix", primary.socket())))
	operator := s.operator()
	players := newPlayers(2)
	for _, player := range players {
		_, err := operator.Enqueue(ctx, partyOf("duel", player))
		require.NoError(t, err)
	}
	game := s.readyServers("duel", 1)[0]
	awaitSession(t, operator, domain.SessionStateTransferring)

	require.NoError(t, primary.Stop())
	hasty := s.config()
	hasty.Patience = 0
	eventually(t, func(c *assert.CollectT) {
		_, err := connect(t, hasty).Leave(ctx, "duel", "nobody")
		assert.ErrorContains(c, err, "the database is away")
	})
	registry, err := operator.Registry(ctx)
	require.NoError(t, err, "proxies are served from memory meanwhile")
	assert.Len(t, registry.Servers, 2)

	standby.exec(`SELECT pg_promote()`)
	eventually(t, func(c *assert.CollectT) {
		incidents, err := operator.Incidents(ctx, client.Filter{})
		require.NoError(c, err)
		assert.True(c, slices.ContainsFunc(incidents, func(i wire.Incident) bool { return i.Kind == domain.ForeignRuntimes }))
	})
	assert.Len(t, proxyStream(t, operator)(wire.RegistrySnapshot).Registry.Servers, 1, "consumers have gone back with the database")
	sessions, err := operator.Sessions(ctx, client.Filter{Ended: true})
	require.NoError(t, err)
	assert.Empty(t, sessions)
	assert.NoError(t, syscall.Kill(game.pid, 0), "today's game runs on")
	assert.NoError(t, syscall.Kill(lobby.pid, 0))
	assert.Len(t, s.serversSoFar("lobby"), 1, "nothing is started twice")
	assert.Len(t, s.serversSoFar("duel"), 1)

	hosts, err := operator.Hosts(ctx)
	require.NoError(t, err)
	assert.Contains(t, s.run("host", "sweep", string(hosts[0].ID)), game.id)
	eventually(t, func(c *assert.CollectT) { assert.ErrorIs(c, syscall.Kill(game.pid, 0), syscall.ESRCH) })
	assert.NoError(t, syscall.Kill(lobby.pid, 0))
}

func TestAFrozenOrUnreachableOwnerIsReplacedLongBeforeItsLeaseEnds(t *testing.T) {
	t.Parallel()
	s := newSite(t, waitingRoom("growing"))
	i := newInstallation(s, natstest.Options{Lone: true}, "--lease", "1h")
	i.addReplicas(1)
	i.addReplicas(1)
	first, second := i.replicas[0], i.replicas[1]
	require.Equal(t, first, i.owner(i.operator()))
	writeThrough := func(r *replica) {
		t.Helper()
		_, err := connect(t, operatorAt(r.url())).Enqueue(t.Context(), partyOf("growing", newPlayers(1)...))
		require.NoError(t, err)
		s.data = r.data
	}

	thaw := freeze(first)
	writeThrough(second)
	assert.Regexp(t, `c1 +replica, leader, .*silent.*\nc2 +owner `, s.status())
	thaw()
	writeThrough(first)
	require.Equal(t, second, i.owner(i.operator()))

	second.toPeer.Partition()
	writeThrough(first)
	assert.Equal(t, first, i.owner(i.operator()))
}

func TestACutOffControllerSendsItsClientsToTheOthers(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	i := newInstallation(s, natstest.Options{Lone: true})
	i.addReplicas(2)
	owner := i.owner(i.operator())
	other := i.other(owner)
	s.data = owner.data
	awaitStatus := func(r *replica, path string, want int) {
		t.Helper()
		eventually(t, func(c *assert.CollectT) {
			status, body := call(t, "GET", r.url()+path, "", operatorHeaders(sharedSecret)...)
			assert.Equal(c, want, status, body)
		})
	}

	// Neither reaches the other, so no move would help.
	other.toPeer.Partition()
	owner.await(t, "cannot reach another controller")
	owner.toPeer.Partition()
	awaitStatus(other, "/health/ready", http.StatusServiceUnavailable)
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.status(), "cannot reach the owner") })
	owner.toPeer.Break()
	awaitStatus(other, "/health/ready", http.StatusOK)
	other.toPeer.Break()

	for event, err := range connect(t, operatorAt(other.url())).ProxyEvents(within(t, patience)) {
		if event.Type == wire.RegistrySnapshot {
			other.toDatabase.Partition()
		} else {
			assert.ErrorIs(t, err, io.EOF, "its proxies would get no more transfers")
		}
	}
	awaitStatus(other, "/api/v1/proxy/servers", http.StatusServiceUnavailable)

	// Once the outage is everybody's, what it knows is the latest again.
	owner.toDatabase.Partition()
	awaitStatus(other, "/api/v1/proxy/servers", http.StatusOK)
	owner.toDatabase.Break()
	other.toDatabase.Break()
	awaitStatus(other, "/health/ready", http.StatusOK)
}
