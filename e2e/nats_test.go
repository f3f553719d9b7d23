package e2e

import (
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/testkit/natstest"
)

func TestUpRunsServersOverAPlainNATSOfItsOwnMachine(t *testing.T) {
	t.Parallel()
	plain, err := natsserver.NewServer(&natsserver.Options{
		Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
	})
	require.NoError(t, err)
	plain.Start()
	t.Cleanup(func() { plain.Shutdown(); plain.WaitForShutdown() })
	require.True(t, plain.ReadyForConnections(time.Minute))

	s := newSite(t, hub("lobby"))
	s.up("--nats-url", plain.ClientURL())
	assert.Len(t, s.readyServers("lobby", 1), 1)
}

func TestAHostJoinsOverAnExternalClusterAndOutlastsTheLossOfAMember(t *testing.T) {
	t.Parallel()
	cluster := natstest.Start(t, natstest.Options{TLS: true})
	member, secret := cluster.Members[0], "SPAWNER_NATS_SECRET="+cluster.Secret
	running, err := member.Render()
	require.NoError(t, err)
	assert.Equal(t, running, run(t, secret, "nats-config", "--name", member.Name, "--routes", strings.Join(member.Members, ","),
		"--nats-listen", member.Listen, "--cluster-listen", member.ClusterListen, "--store-dir", member.StoreDir,
		"--nats-cert", member.CertFile, "--nats-key", member.KeyFile, "--nats-ca", member.CAFile))
	_, err = tryRun("nats-config", "--no-tls")
	require.ErrorContains(t, err, "set SPAWNER_NATS_SECRET")

	s := newSite(t, hub("lobby"))
	s.controller("--tls", "--nats-url", cluster.URL(), "--nats-secret", cluster.Secret, "--nats-ca", cluster.CAFile)
	join := strings.Fields(s.run("host", "add", "alpha"))[1:]
	agent := start(t, append(append(join, "--data-dir", newDataDir(t)), agentFlags(s.ports)...)...)
	lobby, operator := s.readyServers("lobby", 1)[0], s.operator()
	assert.EqualValues(t, s.config().Pin, lobby.environment[domain.EnvPin])

	member.Wipe()
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, operator.Console(t.Context(), string(lobby.id), "say still here"))
		output, err := tryRun("logs", string(lobby.id), "--data-dir", s.data)
		require.NoError(c, err)
		assert.Contains(c, output, "heard say still here")
	})
	require.NoError(t, operator.Console(t.Context(), string(lobby.id), "stop"))
	s.servers("lobby", 2)

	// Another machine takes the host's name, which throws the first one out.
	join = strings.Fields(s.run("host", "add", "alpha"))[1:]
	start(t, append(append(join, "--data-dir", newDataDir(t)), agentFlags(newPortRange())...)...)
	agent.await(t, "authorization violation")
}
