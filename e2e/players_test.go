package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit/natstest"
)

func TestStaffReachAPlayerOnAnotherControllersProxyAndCanEraseTheName(t *testing.T) {
	t.Parallel()
	s, ctx, player := newSite(t, hub("lobby")), t.Context(), newPlayers(1)[0]
	s.write(hub("spawn"))
	i := newInstallation(s, natstest.Options{Lone: true})
	i.addReplicas(2)
	s.data = i.replicas[0].data
	i.joinHost(i.operator(), "host")
	lobby, spawn := s.readyServers("lobby", 1)[0], s.readyServers("spawn", 1)[0]
	assert.Equal(t, "lobby-1", lobby.environment[domain.EnvName])
	config := operatorAt(i.replicas[1].url())
	config.Secret = strings.TrimSpace(s.run("key", "create", "edge", "--role", "proxy"))
	edge := connect(t, config)

	const name = ".Bedrock Ben"
	require.NoError(t, edge.Connected(ctx, player, wire.Connection{Name: name, Instance: lobby.id}))
	assert.Regexp(t, `Server +lobby-1`, s.run("players", "find", strings.ToUpper(name)))
	assert.Regexp(t, name+` +lobby-1 +`+player.String(), s.run("players", "--on", "lobby"))
	assert.Contains(t, s.run("why", strings.ToLower(name)), "The history of player "+name)

	for event, err := range edge.ProxyEvents(within(t, patience)) {
		require.NoError(t, err)
		switch event.Type {
		case wire.RegistrySnapshot:
			assert.Equal(t, 1, event.Count.Players)
			assert.Equal(t, name+" is being sent to spawn-1.\n", s.run("players", "send", name, "spawn"))
		case wire.TransferPlayers:
			require.NoError(t, edge.Connected(ctx, player, wire.Connection{Name: name, Instance: spawn.id}))
			s.run("maintenance", "on", "lobby")
		case wire.GateChanged:
			assert.Equal(t, []domain.Closure{{Group: "lobby"}}, event.Gate.Closures)
			s.run("players", "kick", name, "Be nice, Ben")
		default:
		}
		if event.Type == wire.KickPlayer {
			assert.Equal(t, wire.StaffOrder{Request: event.Order.Request, Player: player, Text: "Be nice, Ben"}, event.Order)
			break
		}
	}
	assert.Contains(t, s.run("why", "lobby"), "It is in maintenance")
	assert.Regexp(t, `spawn-1 +typed`, s.run("groups", "run", "spawn", "say", "hello", name))
	require.NoError(t, edge.Disconnect(ctx, player))

	const renamed = "Benjamin" // the console line has only the name before
	require.NoError(t, edge.Connected(ctx, player, wire.Connection{Name: renamed}))
	_, err := tryRun("players", "forget", renamed, "--data-dir", s.data)
	assert.ErrorContains(t, err, "add --yes")
	s.run("players", "forget", renamed, "--yes")
	_, err = tryRun("players", "find", renamed, "--data-dir", s.data)
	assert.ErrorContains(t, err, "no proxy has seen")
	assert.Contains(t, s.run("why", player.String()), "The name of the player was erased")
	i.database.exec(`DO $$ DECLARE t text; found boolean; BEGIN
		FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
			EXECUTE format('SELECT EXISTS (SELECT FROM %I r WHERE r::text ILIKE ''%%Bedrock Ben%%'')', t) INTO found;
			ASSERT NOT found, t || ' still has the name';
		END LOOP; END $$`)
}
