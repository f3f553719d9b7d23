package e2e

import (
	"encoding/json"
	"iter"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// proxyStream returns a function that skips ahead to the next message of a type.
func proxyStream(t *testing.T, c *client.Client) func(wire.EnvelopeType) client.ProxyEvent {
	next, stop := iter.Pull2(c.ProxyEvents(within(t, 2*patience)))
	t.Cleanup(stop)
	var revision int64
	return func(wanted wire.EnvelopeType) client.ProxyEvent {
		t.Helper()
		for {
			event, err, _ := next()
			require.NoError(t, err, "waiting for %s", wanted)
			if event.Revision != 0 {
				require.True(t, event.Type == wire.RegistrySnapshot || event.Revision == revision+1, "revision %d follows %d", event.Revision, revision)
				revision = event.Revision
			}
			if event.Type == wanted {
				return event
			}
		}
	}
}

func TestAMatchIsPlayedFromTheQueueToTheRemovalOfItsServer(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, minigame("squads", 1, 1, 4, 3)), t.Context()
	s.write(hub("lobby"))
	s.up()
	operator := s.operator()
	next := proxyStream(t, operator)
	assert.Empty(t, next(wire.RegistrySnapshot).Registry.Servers)
	lobby := s.readyServers("lobby", 1)[0]
	assert.Equal(t, lobby.id, next(wire.ServerRegistered).Server.Instance)
	game := s.readyServers("squads", 1)[0]

	_, err := game.Assignment(ctx, game.id, 0, 0)
	assert.True(t, client.HasCode(err, wire.CodeNoAssignment), err)
	waited := make(chan domain.Assignment, 1)
	go func() {
		assignment, err := game.Assignment(ctx, game.id, 0, patience)
		assert.NoError(t, err)
		waited <- assignment
	}()

	players := newPlayers(12)
	first, err := lobby.Enqueue(ctx, partyOf("squads", players[:3]...))
	require.NoError(t, err)
	ticket, err := lobby.TicketOf(ctx, players[2])
	require.NoError(t, err)
	assert.Equal(t, first.Ticket, ticket.Ticket)
	assert.Equal(t, 1, ticket.Place)
	assert.Equal(t, "needs 9 more players", ticket.WaitingFor.Message)
	for _, player := range players[3:] {
		_, err := lobby.Enqueue(ctx, partyOf("squads", player))
		require.NoError(t, err)
	}

	transfer := next(wire.TransferPlayers).Transfer
	assert.Equal(t, game.id, transfer.Instance)
	assert.Equal(t, "127.0.0.1:"+game.environment[domain.EnvPort], transfer.Endpoint)
	assert.ElementsMatch(t, players, transfer.Players)
	assignment := <-waited
	assert.Equal(t, domain.SessionStateTransferring, assignment.State)
	assert.Equal(t, transfer, next(wire.TransferPlayers).Transfer, "a transfer repeats until its players arrive")
	late := proxyStream(t, operator)
	assert.Len(t, late(wire.RegistrySnapshot).Registry.Servers, 2)
	assert.Equal(t, transfer, late(wire.TransferPlayers).Transfer)

	// All twelve join at the same instant.
	var joins sync.WaitGroup
	for _, player := range players {
		joins.Go(func() {
			assert.NoError(t, game.Report(ctx, game.id, wire.GameEvent{Type: wire.PlayerJoined, Player: player}))
		})
	}
	joins.Wait()
	stale := assignment.Revision
	assignment, err = game.Assignment(ctx, game.id, 0, 0)
	require.NoError(t, err)
	assert.Equal(t, domain.SessionStateWaiting, assignment.State)
	assert.Equal(t, 12, assignment.Connected)
	assert.True(t, assignment.LockEligible)
	assert.EqualValues(t, []int{3, 3, 3, 3}, assignment.Recommended)
	for revision, current := range map[int]bool{stale: false, assignment.Revision: true} {
		acknowledged, err := game.Acknowledge(ctx, game.id, revision)
		require.NoError(t, err)
		assert.Equal(t, current, acknowledged)
	}
	unchanged, err := game.Assignment(ctx, game.id, assignment.Version+1, 20*time.Millisecond)
	require.NoError(t, err)
	assert.Equal(t, assignment.Revision, unchanged.Revision)

	results := json.RawMessage(`{"winner":"<red> & \u0000","score":1.50}`)
	game.report(wire.GameEvent{Type: wire.Heartbeat, Players: players, TPS: &domain.TPS{OneMinute: 19.5}})
	playing, err := operator.Instance(ctx, string(game.id))
	require.NoError(t, err)
	assert.Equal(t, 19.5, playing.Vitals.TPS.OneMinute)
	game.report(wire.GameEvent{Type: wire.GameStarting, Session: assignment.Session})
	game.report(wire.GameEvent{Type: wire.GameStarted, Session: assignment.Session})
	game.report(wire.GameEvent{Type: wire.GameFinished, Session: assignment.Session, Results: results})
	assert.Equal(t, game.id, next(wire.ServerUnregistered).Server.Instance)
	sent, err := game.SendToHub(ctx, game.id, players)
	require.NoError(t, err)
	assert.Equal(t, players, sent.Accepted)
	back := next(wire.TransferPlayers).Transfer
	assert.Equal(t, lobby.id, back.Instance)
	assert.Greater(t, back.Generations[players[0]], transfer.Generations[players[0]])
	for _, player := range players {
		game.report(wire.GameEvent{Type: wire.PlayerLeft, Player: player})
		lobby.report(wire.GameEvent{Type: wire.PlayerJoined, Player: player})
	}

	eventually(t, func(c *assert.CollectT) {
		instance, err := operator.Instance(ctx, string(game.id))
		require.NoError(c, err)
		assert.Equal(c, domain.InstanceStateStopped, instance.State)
		assert.False(c, instance.Killed)
	})
	assert.ErrorIs(t, syscall.Kill(game.pid, 0), syscall.ESRCH)
	assert.NoDirExists(t, game.environment["PWD"])
	session, err := operator.Session(ctx, assignment.Session)
	require.NoError(t, err)
	assert.Equal(t, domain.SessionStateFinished, session.State)
	assert.JSONEq(t, string(results), string(session.Results))
	s.servers("squads", 2)

	_, readErr := game.Assignment(ctx, game.id, 0, 0)
	_, writeErr := game.Enqueue(ctx, partyOf("squads", players[0]))
	assert.True(t, client.HasCode(readErr, wire.CodeForbidden), "a token dies with its server: %v", readErr)
	assert.True(t, client.HasCode(writeErr, wire.CodeForbidden), writeErr)
}

func TestProxiesHearOfATicketThatClosesUnplayed(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, minigame("duel", 0, 1, 2, 1)), t.Context()
	s.up()
	operator := s.operator()
	next := proxyStream(t, operator)
	next(wire.RegistrySnapshot)

	for _, name := range []domain.PartyID{"a/b", "100% sure?", "a%2Fb", "..", "gül #1; drop table"} {
		party := wire.Enqueue{Group: "duel", Party: name, Players: newPlayers(1)}
		entry, err := operator.Enqueue(ctx, party)
		require.NoError(t, err)
		removed, err := operator.Leave(ctx, "duel", name)
		require.NoError(t, err)
		assert.True(t, removed)
		assert.Equal(t,
			wire.ClosedTicket{Ticket: entry.Ticket, Group: "duel", Party: name, Players: party.Players, Reason: domain.ClosedWithdrawn},
			next(wire.TicketClosed).Ticket)
	}
}

func TestAServersRecordHasItsDeadlineAndItsDirectory(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	s.up()
	operator, lobby := s.operator(), s.servers("lobby", 1)[0]
	eventually(t, func(c *assert.CollectT) {
		record, err := operator.Instance(t.Context(), string(lobby.id))
		require.NoError(c, err)
		assert.Greater(c, record.Startup, record.CreatedAt)
		assert.DirExists(c, record.Vitals.Path)
	})
	lobby.report(wire.GameEvent{Type: wire.ServerReady})
	record, err := operator.Instance(t.Context(), string(lobby.id))
	require.NoError(t, err)
	assert.Zero(t, record.Startup)
}
