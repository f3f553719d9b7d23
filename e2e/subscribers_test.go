package e2e

import (
	"encoding/json"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

func TestASubscriberFollowsAServersLifeUntilItsKeyIsRevoked(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	s.up()
	operator := s.operator()
	subscribe := func(name wire.KeyName, role wire.Role) (*nats.Conn, error) {
		key, err := operator.CreateKey(ctx, wire.NewKey{Name: name, Role: role})
		require.NoError(t, err)
		conn, err := nats.Connect(s.nats, nats.UserInfo("default", key.Secret),
			nats.Timeout(patience), nats.ReconnectWait(1), nats.MaxReconnects(-1))
		t.Cleanup(conn.Close)
		return conn, err
	}
	_, err := subscribe("edge", wire.Proxy)
	require.ErrorIs(t, err, nats.ErrAuthorization)
	conn, err := subscribe("bot", wire.Viewer)
	require.NoError(t, err)
	bystander, err := subscribe("bystander", wire.Viewer)
	require.NoError(t, err)
	listen := func(subject string) *nats.Subscription {
		subscription, err := conn.SubscribeSync(subject)
		require.NoError(t, err)
		require.NoError(t, conn.Flush())
		return subscription
	}
	next := func(from *nats.Subscription) (body wire.ServerAnnouncement) {
		message, err := from.NextMsg(patience)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(message.Data, &body))
		return body
	}
	started, stopped := listen("default.event.server.started"), listen("default.server.*.stopped")
	groups := listen("default.event.group.created")

	first := s.readyServers("lobby", 1)[0]
	news := next(started)
	assert.Equal(t, []any{first.id, "lobby-1", domain.PhaseAvailable}, []any{news.Instance, news.Name, news.State})
	assert.Equal(t, "127.0.0.1:"+first.environment["SPAWNER_PORT"], news.Endpoint)
	require.NoError(t, operator.Console(ctx, "lobby-1", "stop"))
	news = next(stopped)
	assert.Equal(t, []any{first.id, false, domain.PhaseCleanup}, []any{news.Instance, news.Crashed, news.State})
	for _, successor := range s.servers("lobby", 2) {
		if successor.id != first.id {
			require.NoError(t, syscall.Kill(successor.pid, syscall.SIGKILL))
		}
	}
	news = next(stopped)
	assert.Equal(t, []any{true, domain.ServerExited}, []any{news.Crashed, news.Failure.Reason})

	s.write(minigame("duel", 0, 1, 2, 1))
	s.run("apply", s.dir)
	assert.Equal(t, domain.GroupID("duel"), next(groups).Group)

	require.NoError(t, operator.DeleteKey(ctx, "bot"))
	eventually(t, func(c *assert.CollectT) { assert.True(c, conn.IsClosed() && bystander.IsConnected()) })
}
