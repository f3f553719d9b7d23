package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// ranked gives a minigame's file a window, which does not widen.
func ranked(group files, window string) files {
	for name, text := range group {
		group[name] = strings.Replace(text, "matchmaking: {", "matchmaking: {rating: {window: "+window+", widen_per_second: 0}, ", 1)
	}
	return group
}

func TestAMatchIsRatedAndThenVoided(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, ranked(minigame("duel", 1, 2, 2, 1), "100")), t.Context()
	s.up()
	game, operator, players := s.readyServers("duel", 1)[0], s.operator(), newPlayers(2)
	queueBoth := func() domain.TicketStatus {
		for _, player := range players {
			_, err := operator.Enqueue(ctx, partyOf("duel", player))
			require.NoError(t, err)
		}
		ticket, err := operator.TicketOf(ctx, players[0])
		require.NoError(t, err)
		return ticket
	}
	assert.Contains(t, s.run("leaderboard", "duel"), "No match of duel has counted yet")
	session := queueBoth().Session
	for n, name := range []string{"Alex", "Sam"} {
		require.NoError(t, operator.Connected(ctx, players[n], wire.Connection{Name: name}))
		game.report(wire.GameEvent{Type: wire.PlayerJoined, Player: players[n]})
	}
	game.report(wire.GameEvent{Type: wire.GameStarting, Session: session})
	game.report(wire.GameEvent{
		Type: wire.GameFinished, Session: session, Placements: []domain.TeamPlace{{Place: 1, Players: players[:1]}},
		Statistics: map[domain.PlayerID]map[domain.Statistic]int64{players[1]: {"kills": 4}},
	})
	shows := func(pattern string, command ...string) {
		t.Helper()
		eventually(t, func(c *assert.CollectT) { assert.Regexp(c, pattern, s.run(command...)) })
	}
	shows(`1 +Alex +1579\n2 +Sam +1421\nSeason 1 of duel has 2 players`, "leaderboard", "duel")
	shows(`(?s)kills +4 +1\n.*rating +1421 ± 242 +2\n.*2 of 2 +1421 \(-79\)`, "players", "stats", "sam")
	shows(`Alex +1 of 2 +1579 \(\+79\)`, "sessions", "show", string(session))
	board, err := game.Leaderboard(ctx, client.LadderFilter{Group: "duel", By: "kills"})
	require.NoError(t, err)
	assert.Equal(t, []wire.Ranked{{Player: players[1], Name: "Sam", Figure: wire.Figure{Value: 4, Rank: 1}}}, board.Items)

	assert.Equal(t, domain.AwaitingRating, queueBoth().WaitingFor.Cause)
	why := s.run("why", "player", "Alex")
	assert.Contains(t, why, "the closest match for a rating of 1579 spans 158 points")
	assert.Contains(t, why, "whose ratings spanned 0 points")

	_, err = tryRun("players", "void", "Alex", "--data-dir", s.data)
	assert.Error(t, err, "it asks first")
	assert.Contains(t, s.run("players", "void", "Alex", "--yes"), "1 in all")
	shows("Nobody has rating", "leaderboard", "duel")
	shows("voided", "players", "stats", "Sam")
	s.run("sessions", "void", string(session), "--yes")
	s.run("audit", "verify")
	t.Log(why)
}

func TestBotsPlayRankedAndWhoQuitsLoses(t *testing.T) {
	t.Parallel()
	// Spawner empties a finished game one timeouts.transfer before its drain ends.
	m := newMinecraft(t, lobbies(1, 10, forever), ranked(duels("duel", 1, 1, forever+", drain: 1h"), "500"))
	alice, bob := m.join("Alice"), m.join("Bob")
	alice.asks("/play duel moon", "That game has no such map")
	alice.asks("/play duel Game", "You are in the queue for duel")
	bob.asks("/play duel", "Match found!")
	alice.reads("Fight!")
	bob.reads("Fight!")
	defeat(alice, bob)
	alice.reads(`Your rating is 1579 \(\+79\)`)
	bob.reads(`Your rating is 1421 \(-79\)`)
	for _, b := range []*bot{alice, bob} {
		b.reads("You were moved to a hub")
	}

	duel(alice, bob)
	alice.quit()
	bob.reads(`Team \d wins!`)
	m.eventually(func(c *assert.CollectT) {
		assert.Regexp(c, `2 of 2 +1488 \(-91\) +abandoned`, m.run("players", "stats", "Alice"))
	})
	assert.Regexp(t, `1 +Bob +1512`, m.run("leaderboard", "duel"))
}
