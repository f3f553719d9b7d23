package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent/mcping"
	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit/dockertest"
)

func TestADisconnectThatSaysItIsLateSparesANewerTicket(t *testing.T) {
	t.Parallel()
	s, player := newSite(t, waitingRoom("duel")), newPlayers(1)[0]
	s.controller()
	operator, config := s.operator(), s.config()
	entry, err := operator.Enqueue(t.Context(), partyOf("duel", player))
	require.NoError(t, err)
	stateAfter := func(age string, status int) domain.TicketState {
		reply := newVisitor(t).ask(http.MethodPost, config.URL+"/api/v1/proxy/players/"+player.String()+"/disconnected", "",
			wire.HeaderNetwork, "default", wire.HeaderSecret, config.Secret, wire.HeaderAge, age)
		require.Equal(t, status, reply.status, reply.body)
		ticket, err := operator.Ticket(t.Context(), entry.Ticket)
		require.NoError(t, err)
		return ticket.State
	}
	assert.Equal(t, domain.TicketStateQueued, stateAfter("soon", http.StatusBadRequest))
	assert.Equal(t, domain.TicketStateQueued, stateAfter("3600000", http.StatusNoContent))
	assert.Equal(t, domain.TicketStateLeft, stateAfter("0", http.StatusNoContent))
}

func TestAnEnqueueThatComesAfterItsDeadlineQueuesNobody(t *testing.T) {
	t.Parallel()
	s, player := newSite(t, waitingRoom("duel")), newPlayers(1)[0]
	s.controller()
	config := s.config()
	enqueue := func(deadline string) int {
		body := fmt.Sprintf(`{"groupId":"duel","partyId":"party-%s","players":[%q]}`, deadline, player)
		return newVisitor(t).ask(http.MethodPost, config.URL+"/api/v1/queue/entries", body, "Content-Type", "application/json",
			wire.HeaderNetwork, "default", wire.HeaderSecret, config.Secret, wire.HeaderDeadline, deadline).status
	}
	in := func(span time.Duration) string { return strconv.FormatInt(time.Now().Add(span).UnixMilli(), 10) }
	assert.Equal(t, http.StatusBadRequest, enqueue("soon"))
	assert.Equal(t, http.StatusRequestTimeout, enqueue(in(-time.Second)))
	assert.Equal(t, http.StatusCreated, enqueue(in(time.Hour)), "the player was free to join another party")
}

func TestAProxyHasItsPortAndTheProxyRoutesForAsLongAsItLives(t *testing.T) {
	t.Parallel()
	s, ctx, port := newSite(t, hub("lobby")), t.Context(), strconv.Itoa(takePorts(1))
	s.write(files{"groups/edge.yml": `id: edge
type: proxy
variants: [{id: mute}]
public: {address: 127.0.0.1, port: ` + port + `}
capacity: {minimum_instances: 1, maximum_instances: 1, minimum_warm_instances: 1, maximum_warm_instances: 1}
timeouts: {startup: 30m, player_stale: 30m, shutdown: 5s}
`})
	s.up()
	operator, lobby, proxy, player := s.operator(), s.readyServers("lobby", 1)[0], s.readyServers("edge", 1)[0], newPlayers(1)
	assert.Equal(t, port, proxy.environment[domain.EnvPort])

	proxy.report(wire.GameEvent{Type: wire.Heartbeat, Players: player})
	assert.Regexp(t, `edge-1 +\w+ +RUNNING +1 .*127.0.0.1:`+port, s.run("servers"))
	require.NoError(t, proxy.Disconnect(ctx, player[0]))
	assert.True(t, client.HasCode(lobby.Disconnect(ctx, player[0]), wire.CodeForbidden))
	assert.True(t, client.HasCode(proxy.Report(ctx, lobby.id, wire.GameEvent{Type: wire.Heartbeat}), wire.CodeForbidden))
	_, err := proxy.Secrets(ctx)
	assert.True(t, client.HasCode(err, wire.CodeForbidden))

	stream := within(t, patience)
	for event, err := range proxy.ProxyEvents(stream) {
		if err == nil && event.Type == wire.RegistrySnapshot {
			require.Len(t, event.Registry.Servers, 1)
			assert.Equal(t, lobby.id, event.Registry.Servers[0].Instance)
			require.NoError(t, operator.Console(ctx, string(proxy.id), "stop"))
		}
	}
	require.NoError(t, stream.Err(), "the stream ends with the token")
	assert.True(t, client.HasCode(proxy.Disconnect(ctx, player[0]), wire.CodeForbidden))
	for _, each := range s.servers("edge", 2) {
		assert.Equal(t, port, each.environment[domain.EnvPort])
	}
}

// starterSite is what `spawner init` writes, with stand-ins for the two images.
func starterSite(t *testing.T) *site {
	s := newSite(t, nil)
	s.dir = t.TempDir()
	run(t, "init", s.dir, "--accept-eula")
	for _, name := range []string{"templates/paper/variant.yml", "templates/velocity/variant.yml"} {
		content, err := os.ReadFile(filepath.Join(s.dir, name))
		require.NoError(t, err)
		s.write(files{name: regexp.MustCompile(`itzg/\S+`).ReplaceAllString(string(content), standInImage) +
			fmt.Sprintf("  PATH: /bin\ncommand: [spawner, stand-in, --bind, 0.0.0.0, --game-length, %s]\n", time.Second)})
	}
	return s
}

// The engine's namespace is the test's own, so its public port opens nothing of the machine.
func TestTheStarterNetworkPlaysInContainersWithOnlyTheProxyInPublic(t *testing.T) {
	t.Parallel()
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		engine.ImportImage(t, standInImage, binary())
		bridge, err := net.InterfaceByName("docker0")
		require.NoError(t, err)
		addresses, err := bridge.Addrs()
		require.NoError(t, err)
		for name, gameAddress := range map[string]string{"loopback": "127.0.0.1", "private": addresses[0].(*net.IPNet).IP.String()} {
			t.Run(name, func(t *testing.T) { playStarterNetwork(t, gameAddress) })
		}
	})
}

func playStarterNetwork(t *testing.T, gameAddress string) {
	s, ctx := starterSite(t), t.Context()
	s.up("--runtime", "docker", "--game-address", gameAddress)
	operator := s.operator()
	leave := playDuels(t, operator, 2)
	awaitSession(t, operator, domain.SessionStateFinished)
	leave()

	var proxy, lobby wire.Instance
	eventually(t, func(c *assert.CollectT) {
		for name, instance := range map[string]*wire.Instance{"proxy-1": &proxy, "lobby-1": &lobby} {
			*instance, _ = operator.Instance(ctx, name)
			require.Equal(c, domain.InstanceStateRunning, instance.State)
			require.NotEmpty(c, instance.Endpoint)
		}
	})
	_, err := mcping.Ping(ctx, "127.0.0.1:25565")
	require.NoError(t, err)
	require.NoError(t, operator.Console(ctx, "proxy-1", "ping "+lobby.Endpoint))
	eventually(t, func(c *assert.CollectT) {
		assert.Contains(c, s.run("logs", "proxy-1"), lobby.Endpoint+" answers", "the proxy reaches what the registry lists")
	})

	_, others := listeners(t)
	var public []uint16
	for _, listener := range others {
		if address := netip.MustParseAddrPort(listener); !address.Addr().IsPrivate() {
			public = append(public, address.Port())
		}
	}
	assert.Equal(t, []uint16{25565}, public)

	read := func(instance wire.Instance, name string) string {
		content, err := os.ReadFile(filepath.Join(s.data, "agent/instances", string(instance.ID), "data", name))
		require.NoError(t, err)
		return string(content)
	}
	assert.Contains(t, read(lobby, "config/paper-global.yml"), "secret: '"+read(proxy, "forwarding.secret")+"'")
	assert.Subset(t, strings.Fields(read(lobby, "server.properties")),
		[]string{"server-ip=0.0.0.0", "server-port=25565", "max-players=100", "online-mode=false"})
	assert.Subset(t, strings.Split(read(proxy, "velocity.toml"), "\n"),
		[]string{`bind = "0.0.0.0:25565"`, `player-info-forwarding-mode = "modern"`, "online-mode = true"})
}
