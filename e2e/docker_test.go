package e2e

import (
	"encoding/json"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/network"
	sockets "github.com/shirou/gopsutil/v4/net"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent/mcping"
	"spawner/cmd/spawner/standin"
	"spawner/domain"
	"spawner/internal/testkit/dockertest"
)

func TestAMatchIsPlayedInContainersWhileNothingListensInPublic(t *testing.T) {
	t.Parallel()
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		engine.ImportImage(t, standInImage, binary())
		s, ctx := newSite(t, standInNetwork("0.0.0.0", time.Second)), t.Context()
		s.up("--runtime", "docker")
		operator := s.operator()
		leave := playDuels(t, operator, 2)

		session := awaitSession(t, operator, domain.SessionStateFinished)
		var results standin.Results
		require.NoError(t, json.Unmarshal(session.Results, &results))
		assert.Equal(t, []int{1, 1}, results.Teams)
		var lobby domain.InstanceID
		eventually(t, func(c *assert.CollectT) {
			game, err := operator.Instance(ctx, string(session.Instance))
			require.NoError(c, err)
			assert.Equal(c, domain.InstanceStateStopped, game.State)
			assert.False(c, game.Killed)
			hub, err := operator.Instance(ctx, "lobby-1")
			require.NoError(c, err)
			status, err := mcping.Ping(ctx, hub.Endpoint)
			require.NoError(c, err)
			assert.Equal(c, 2, status.Players.Online, "both are back")
			lobby = hub.ID
		})
		leave()
		assert.Contains(t, s.run("logs", string(session.Instance)), "Team "+results.Winner+" has won")
		containers := containersOf(t, engine)
		assert.NotContains(t, containers, session.Instance)

		// The containers' way to the controller is this machine's address on their own bridge.
		hub, err := engine.Client.ContainerInspect(ctx, containers[lobby])
		require.NoError(t, err)
		gateway := hub.NetworkSettings.Networks[string(hub.HostConfig.NetworkMode)].Gateway
		assert.True(t, netip.MustParseAddr(gateway).IsPrivate(), gateway)
		variable := hub.Config.Env[slices.IndexFunc(hub.Config.Env, func(v string) bool { return strings.HasPrefix(v, domain.EnvURL+"=") })]
		controller, err := url.Parse(strings.TrimPrefix(variable, domain.EnvURL+"="))
		require.NoError(t, err)
		loopback, others := listeners(t)
		assert.Subset(t, loopback, []string{s.listen, s.nats})
		assert.Equal(t, gateway, controller.Hostname())
		assert.Equal(t, []string{controller.Host}, others)

		s.run("down")
		assertEngineIsEmpty(t, engine, 1)
	})
}

func TestTheDemoPlaysInContainersAndRemovesThem(t *testing.T) {
	t.Parallel()
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		args, temp := demoCommand(t, "--runtime", "docker", "--players", "2")
		p := start(t, args...)
		p.await(t, "wins the 1v1")
		assert.NotEmpty(t, engine.Containers(t))
		p.signal(syscall.SIGINT)
		require.NoError(t, p.exit(t))
		assertEngineIsEmpty(t, engine, 0)
		assertNothingIsLeft(t, temp)
	})
}

// containersOf maps instances to the IDs of their containers, running or not.
func containersOf(t *testing.T, engine *dockertest.Engine) map[domain.InstanceID]string {
	containers := map[domain.InstanceID]string{}
	for _, container := range engine.Containers(t) {
		containers[domain.InstanceID(container.Labels["spawner.instance"])] = container.ID
	}
	return containers
}

func assertEngineIsEmpty(t *testing.T, engine *dockertest.Engine, importedImages int) {
	t.Helper()
	assert.Empty(t, engine.Containers(t))
	networks, err := engine.Client.NetworkList(t.Context(), network.ListOptions{})
	require.NoError(t, err)
	for _, left := range networks {
		assert.Contains(t, []string{"bridge", "host", "none"}, left.Name)
	}
	images, err := engine.Client.ImageList(t.Context(), image.ListOptions{All: true})
	require.NoError(t, err)
	assert.Len(t, images, importedImages)
}

// listeners lists the host:port of all that listens in the test's network namespace.
func listeners(t *testing.T) (loopback, others []string) {
	all, err := sockets.Connections("tcp")
	require.NoError(t, err)
	for _, socket := range all {
		if socket.Status != "LISTEN" {
			continue
		}
		if address := netip.AddrPortFrom(netip.MustParseAddr(socket.Laddr.IP), uint16(socket.Laddr.Port)); address.Addr().IsLoopback() {
			loopback = append(loopback, address.String())
		} else {
			others = append(others, address.String())
		}
	}
	return loopback, others
}
