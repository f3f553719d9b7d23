package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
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
