package e2e

import (
	"encoding/json"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit"
	"spawner/internal/testkit/natstest"
)

const redisPassword = "the-password-of-redis"

// redisServer is a Redis, and a listener on all its channels.
type redisServer struct {
	*process
	t        *testing.T
	client   *redis.Client
	listener *redis.PubSub
}

func startRedis(t *testing.T, address string) *redisServer {
	host, port, _ := net.SplitHostPort(address)
	p := supervise(t, exec.Command(testkit.RequireProgram(t, "redis-server"),
		"--bind", host, "--port", port, "--requirepass", redisPassword, "--save", "", "--dir", t.TempDir()))
	p.await(t, "Ready to accept connections")
	client := redis.NewClient(&redis.Options{Addr: address, Password: redisPassword})
	listener := client.PSubscribe(t.Context(), "*")
	t.Cleanup(func() { _, _ = listener.Close(), client.Close() })
	_, err := listener.Receive(t.Context())
	require.NoError(t, err)
	return &redisServer{p, t, client, listener}
}

// next skips to an envelope of the type, and returns it with its channel.
func (r *redisServer) next(kind wire.EnvelopeType) (channel string, envelope wire.Envelope[json.RawMessage]) {
	r.t.Helper()
	for envelope.Type != kind {
		received, err := r.listener.ReceiveTimeout(r.t.Context(), patience)
		require.NoError(r.t, err)
		message := received.(*redis.Message)
		require.NoError(r.t, json.Unmarshal([]byte(message.Payload), &envelope))
		channel = message.Channel
	}
	return channel, envelope
}

func TestRedisGetsEachNetworksEnvelopesOnceAndItsAbsenceHarmsNothing(t *testing.T) {
	t.Parallel()
	address, ctx := newAddress(), t.Context()
	broker, s := startRedis(t, address), newSite(t, minigame("duel", 2, 2, 2, 1))
	i := newInstallation(s, natstest.Options{Lone: true}, "--redis-url", "redis://:"+redisPassword+"@"+address)
	i.addReplicas(2)
	s.data = i.replicas[0].data
	operator := i.operator()
	i.joinHost(operator, "host")

	// Were both controllers to publish, the first revision would come twice.
	for n, game := range s.readyServers("duel", 2) {
		channel, envelope := broker.next(wire.ServerRegistered)
		assert.Equal(t, "minecraft:proxy:registry", channel)
		assert.Equal(t, wire.SchemaVersion, envelope.SchemaVersion)
		assert.EqualValues(t, 2+n, envelope.RegistryRevision)
		assert.Contains(t, string(envelope.Payload), game.id)
	}

	theirSite, config := newSite(t, hub("lobby")), operatorAt(i.urls(0))
	theirSite.data = s.data
	config.Network, config.Secret = "rival", strings.TrimSpace(s.run("network", "create", "rival"))
	s.run("apply", theirSite.dir, "--network", "rival", "--network-secret", config.Secret)
	i.joinHost(connect(t, config), "host")
	theirs := theirSite.servers("lobby", 1)[0]
	theirs.report(wire.GameEvent{Type: wire.ServerReady})
	channel, envelope := broker.next(wire.ServerRegistered)
	assert.Equal(t, "rival:minecraft:proxy:registry", channel)
	assert.Contains(t, string(envelope.Payload), theirs.id)

	broker.kill()
	players := newPlayers(2)
	for _, player := range players {
		_, err := operator.Enqueue(ctx, partyOf("duel", player))
		require.NoError(t, err)
	}
	awaitSession(t, operator, domain.SessionStateTransferring)
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.run("incidents"), "publish to Redis at "+address) })

	channel, envelope = startRedis(t, address).next(wire.TransferPlayers)
	assert.Equal(t, "minecraft:proxy:transfers", channel)
	var transfer wire.Transfer
	require.NoError(t, json.Unmarshal(envelope.Payload, &transfer))
	assert.Subset(t, players, transfer.Players)
	eventually(t, func(c *assert.CollectT) { assert.NotContains(c, s.run("incidents"), "Redis") })
	for _, r := range i.replicas {
		assert.NotContains(t, r.output.String(), redisPassword)
	}
}

func TestARedisThatForbidsTheChannelsRaisesAnIncident(t *testing.T) {
	t.Parallel()
	address, ctx := newAddress(), t.Context()
	broker, s := startRedis(t, address), newSite(t, minigame("duel", 1, 1, 2, 1))
	require.NoError(t, broker.client.ACLSetUser(ctx, "spawner", "on", ">"+redisPassword, "+@all", "resetchannels").Err())
	s.up("--redis-url", "redis://spawner:"+redisPassword+"@"+address)
	s.readyServers("duel", 1)
	for _, player := range newPlayers(2) { // their transfer repeats
		_, err := s.operator().Enqueue(ctx, partyOf("duel", player))
		require.NoError(t, err)
	}
	eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.run("incidents"), "NOPERM") })

	require.NoError(t, broker.client.ACLSetUser(ctx, "spawner", "allchannels").Err())
	broker.next(wire.TransferPlayers)
	eventually(t, func(c *assert.CollectT) { assert.NotContains(c, s.run("incidents"), "Redis") })
}
