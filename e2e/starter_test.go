package e2e

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent/mcping"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit/dockertest"
	"spawner/internal/testkit/downloadtest"
)

// initStarter runs `spawner init` by a symbolic link to a binary that has the plugins beside it, as a release has.
func initStarter(t *testing.T) *site {
	s, release, link := newSite(t, nil), t.TempDir(), filepath.Join(t.TempDir(), "spawner")
	s.dir = release
	for _, jar := range []string{"spawner-paper.jar", "spawner-velocity.jar", "last-standing.jar"} {
		s.write(files{"plugins/" + jar: string(downloadtest.Jar(jar))})
	}
	require.NoError(t, os.Link(binary(), filepath.Join(release, "spawner")))
	require.NoError(t, os.Symlink(filepath.Join(release, "spawner"), link))
	s.dir = t.TempDir()
	said, err := exec.CommandContext(t.Context(), link, "init", s.dir, "--accept-eula").CombinedOutput()
	require.NoError(t, err, "%s", said)
	assert.NotContains(t, string(said), "./build")
	return s
}

// upStarter has a local site stand for PaperMC, and offers what a small machine has.
func (s *site) upStarter(t *testing.T, flags ...string) *downloadtest.Site {
	makers := downloadtest.NewSite(t)
	makers.Release(downloadtest.Build{Project: "paper", Version: "26.3", Java: 25, Jar: downloadtest.Jar("paper")})
	makers.Release(downloadtest.Build{Project: "velocity", Version: "4.2.0", Java: 25, Jar: downloadtest.Jar("velocity")})
	s.up(append(flags, "--cpu", "2", "--memory", "3800M", "--allow-downloads-from", "127.0.0.1", "--papermc-url", makers.PaperMCURL())...)
	return makers
}

// The engine's namespace is the test's own, so its public port opens nothing of the machine.
func TestTheStarterNetworkPlaysInContainersWithOnlyTheProxyInPublic(t *testing.T) {
	t.Parallel()
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		engine.ImportImage(t, "eclipse-temurin:25-jre", dockertest.BuildStatic(t, "spawner/e2e/testdata/java"))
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
	s, ctx := initStarter(t), t.Context()
	for _, layer := range []string{"paper", "velocity"} {
		require.NoError(t, os.Link(binary(), filepath.Join(s.dir, "templates", layer, "spawner")))
	}
	makers := s.upStarter(t, "--runtime", "docker", "--game-address", gameAddress)
	operator := s.operator()
	leave := playDuels(t, operator, 2)
	awaitSession(t, operator, domain.SessionStateFinished)
	leave()

	var proxy, lobby, survival wire.Instance
	eventually(t, func(c *assert.CollectT) {
		for name, instance := range map[string]*wire.Instance{"proxy-1": &proxy, "lobby-1": &lobby, "survival-1": &survival} {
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

	assert.Contains(t, s.run("logs", "lobby-1"), "options: -Dpaper.disableMigrationDelay=true -Xmx768M")
	assert.Contains(t, s.run("logs", "survival-1"), "options: -Xmx960M", "a world that is kept gets Paper's time for a backup")
	assert.Regexp(t, `server.jar +PINNED +26.3-1 .* duel lobby survival `, s.run("downloads"))
	makers.Release(downloadtest.Build{Project: "paper", Version: "26.3", Java: 25, Jar: downloadtest.Jar("newer")})
	assert.Regexp(t, `PINNED +26.3-3 `, s.run("downloads", "update", "lobby"))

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
		[]string{"server-ip=0.0.0.0", "server-port=25565", "max-players=100", "online-mode=false", "white-list=false", "difficulty=peaceful"})
	assert.Subset(t, strings.Split(read(proxy, "velocity.toml"), "\n"),
		[]string{`bind = "0.0.0.0:25565"`, `player-info-forwarding-mode = "modern"`, "online-mode = true"})
}

func TestAMissingBridgeIsNamedAndAServingProxyKeepsItsOwn(t *testing.T) {
	t.Parallel()
	s := newSite(t, files{
		"groups/edge.yml": fmt.Sprintf("id: edge\ntype: proxy\nvariants: [{id: edge}]\npublic: {address: 127.0.0.1, port: %d}\n"+
			"scaling: {mode: SERVER, min_servers: 1, max_servers: 1}\ntimeouts: {startup: 30m, health: 30m}", takePorts(1)),
		"templates/edge/variant.yml": "id: edge\nrevision: 1\nparents: [mute]\nconfigurator: velocity",
	})
	const jar = "plugins/spawner-velocity.jar"
	s.up()
	proxy := s.servers("edge", 1)[0]
	eventually(t, func(c *assert.CollectT) {
		assert.Contains(c, s.run("why", "edge"), "has no "+jar)
		assert.Contains(c, s.run("why", "edge-1"), "has no "+jar)
	})

	s.write(files{"templates/edge/" + jar: "jar"})
	s.run("apply", s.dir)
	s.run("servers", "stop", string(proxy.id), "--force")
	for _, next := range s.servers("edge", 2) {
		if next.id != proxy.id {
			next.report(wire.GameEvent{Type: wire.ServerReady})
		}
	}
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.run("servers"), "RUNNING") })

	require.NoError(t, os.Remove(filepath.Join(s.dir, "templates/edge", jar)))
	assert.Contains(t, s.refused("apply", s.dir), "would refuse every login, since variant edge has no "+jar)
}
