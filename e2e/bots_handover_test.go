package e2e

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/testkit/dockertest"
)

func TestBotsStayThroughAProxyRelease(t *testing.T) {
	t.Parallel()
	playThroughProxyRelease(t)
}

// The game address is not loopback, so only the handover gives the proxy the host's network.
func TestBotsStayThroughAProxyReleaseInDocker(t *testing.T) {
	t.Parallel()
	if os.Getenv("E2E_JAVA_IMAGE") == "" {
		t.Skip("set E2E_JAVA_IMAGE=true, to make an image of this machine's JDK")
	}
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		jlink := filepath.Join(filepath.Dir(requireJava25(t)), "jlink")
		importJava(t, engine, "eclipse-temurin:25-jre", jlink, "java.se,jdk.unsupported,jdk.jfr")
		bridge, err := net.InterfaceByName("docker0")
		require.NoError(t, err)
		addresses, err := bridge.Addrs()
		require.NoError(t, err)
		playThroughProxyRelease(t, "--runtime", "docker", "--game-address", addresses[0].(*net.IPNet).IP.String())
	})
}

func playThroughProxyRelease(t *testing.T, flags ...string) {
	m := newMinecraftWith(t, flags, lobbies(1, 10, forever), duels("duel", 1, 1, forever))
	alice, bob, carol, dave := m.join("Alice"), m.join("Bob"), m.join("Carol"), m.join("Dave")
	old, hub, arena := m.running("proxy", 1)[0], m.running("lobby", 1)[0], m.running("duel", 1)[0]
	duel(alice, bob)
	dave.asks("/play duel", "You are in the queue for duel")

	m.write(files{"templates/proxy/plugins/spawner/messages.properties": "queued = The new proxy has you in the queue for <game>.\n"})
	m.run("apply", m.dir)
	heir := m.running("proxy", 1, old)[0]
	follows := func(b *bot) {
		t.Helper()
		assert.Equal(t, m.endpoint, b.await(botTransferred, "").Text)
		b.spawns()
	}
	follows(carol)
	m.join("Eve")
	m.counts(heir, 2)
	m.counts(old, 3)
	m.holds(2, arena)
	assert.Contains(t, m.run("why", string(old.ID)), "keeps its players (3)")

	dave.asks("/leave", "You have left the queue")
	follows(dave)
	defeat(alice, bob)
	follows(alice)
	follows(bob)
	m.counts(heir, 5)
	m.holds(5, hub)
	m.eventually(func(c *assert.CollectT) {
		now, err := m.operator.Instance(t.Context(), string(old.ID))
		require.NoError(c, err)
		assert.Equal(c, domain.InstanceStateStopped, now.State)
	})
	carol.asks("/play duel", "The new proxy has you")
}
