package e2e

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
)

func (d *database) connect() *pgx.Conn {
	conn, err := pgx.Connect(d.t.Context(), d.URL())
	require.NoError(d.t, err)
	d.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func TestAProxyThatStopsReadingIsCutOffAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	// Each withdrawal names 999 players, so together they outgrow the stream's backlog and any socket's buffers.
	const withdrawals = 700
	s, ctx := newSite(t, minigame("crowd", 0, 1, 1, 1000)), within(t, 3*patience)
	s.controller()
	operator, config := s.operator(), s.config()
	subscribe := func() *bufio.Scanner {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.URL+wire.Prefix+"/proxy/events", nil)
		require.NoError(t, err)
		request.Header.Set(wire.HeaderNetwork, string(config.Network))
		request.Header.Set(wire.HeaderSecret, config.Secret)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		t.Cleanup(func() { _ = response.Body.Close() })
		return bufio.NewScanner(response.Body)
	}
	hearsWithdrawal := func(stream *bufio.Scanner) bool {
		for stream.Scan() {
			if strings.Contains(stream.Text(), string(wire.TicketClosed)) {
				return true
			}
		}
		return false
	}
	stalled, reading := subscribe(), subscribe()

	for range withdrawals {
		party := partyOf("crowd", newPlayers(999)...)
		_, err := operator.Enqueue(ctx, party)
		require.NoError(t, err)
		_, err = operator.Leave(ctx, party.Group, party.Party)
		require.NoError(t, err)
		require.True(t, hearsWithdrawal(reading), reading.Err())
	}
	kept := 0
	for kept < withdrawals && hearsWithdrawal(stalled) {
		kept++
	}
	require.NoError(t, ctx.Err())
	assert.Less(t, kept, withdrawals, "the controller kept it all in memory")
}

func TestANetworkThatCannotCommitGets503AndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, minigame("duel", 1, 1, 2, 1)), t.Context()
	db := startDatabase(t, newDatabaseDir(t))
	s.up("--database-url", db.URL())
	duel, operator := s.readyServers("duel", 1)[0], s.operator()
	config := s.config()
	config.Network, config.Secret = "busy", strings.TrimSpace(s.run("network", "create", "busy"))
	s.run("apply", s.dir, "--network", "busy", "--network-secret", config.Secret)

	lock, err := db.connect().Begin(ctx)
	require.NoError(t, err)
	_, err = lock.Exec(ctx, `SELECT FROM log_heads WHERE network = 'busy' FOR UPDATE`)
	require.NoError(t, err)
	config.Patience, config.Timeout = 0, patience
	busy, answers := connect(t, config), make(chan error, 200)
	for range cap(answers) {
		go func() {
			_, err := busy.Enqueue(ctx, partyOf("duel", newPlayers(1)...))
			answers <- err
		}()
	}
	watcher := db.connect()
	eventually(t, func(c *assert.CollectT) {
		assert.NoError(c, watcher.QueryRow(ctx, `SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock'`).Scan())
	})

	for _, player := range newPlayers(2) {
		_, err := operator.Enqueue(ctx, partyOf("duel", player))
		require.NoError(t, err)
	}
	assignment, err := duel.Assignment(ctx, duel.id, 0, patience)
	require.NoError(t, err)
	assert.Equal(t, 2, assignment.Expected)
	for range cap(answers) {
		err := <-answers
		assert.True(t, client.HasCode(err, wire.CodeUnavailable), err)
	}

	require.NoError(t, lock.Rollback(ctx))
	eventually(t, func(c *assert.CollectT) {
		_, err := busy.Enqueue(ctx, partyOf("duel", newPlayers(1)...))
		assert.NoError(c, err)
	})
}
