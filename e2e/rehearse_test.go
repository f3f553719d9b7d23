package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/domain/rehearsal"
)

func TestARehearsalPlaysPastMatchesAgainAndChangesNothing(t *testing.T) {
	t.Parallel()
	// The pool is fixed, so no forecast moves the log, and it has a server ready for each match, however slow this machine is.
	network, ctx := minigame("duel", 3, 3, 2, 1), t.Context()
	network["groups/duel.yml"] = strings.Replace(network["groups/duel.yml"], "maximum_instances: 3", "maximum_instances: 9", 1)
	s := newSite(t, network)
	s.up()
	games, operator := s.readyServers("duel", 3), s.operator()
	from := domain.TimeOf(time.Now())
	for range games {
		players := newPlayers(2)
		for _, player := range players {
			_, err := operator.Enqueue(ctx, partyOf("duel", player))
			require.NoError(t, err)
		}
		match := awaitSession(t, operator, domain.SessionStateTransferring)
		game := games[slices.IndexFunc(games, func(game server) bool { return game.id == match.Instance })]
		for _, player := range players {
			game.report(wire.GameEvent{Type: wire.PlayerJoined, Player: player})
		}
		game.report(wire.GameEvent{Type: wire.GameStarting, Session: match.ID})
		game.report(wire.GameEvent{Type: wire.GameFinished, Session: match.ID})
		for _, player := range players {
			game.report(wire.GameEvent{Type: wire.PlayerLeft, Player: player})
		}
	}
	for _, started := range s.servers("duel", 6) {
		played := slices.ContainsFunc(games, func(game server) bool { return game.id == started.id })
		if !played {
			started.report(wire.GameEvent{Type: wire.ServerReady})
		}
		eventually(t, func(c *assert.CollectT) {
			instance, err := operator.Instance(ctx, string(started.id))
			require.NoError(c, err)
			assert.Equal(c, played, instance.State == domain.InstanceStateStopped)
			assert.True(c, played || instance.Endpoint != "")
		})
	}
	time.Sleep(time.Second) // for the new servers to stand idle, and for a higher load's parties to come
	to := domain.TimeOf(time.Now())
	hosts, err := operator.Hosts(ctx)
	require.NoError(t, err)
	latest := func() []wire.Event {
		page, err := operator.Events(ctx, wire.EventFilter{}, 1, true)
		require.NoError(t, err)
		return page.Items
	}
	head, span := latest(), []string{"rehearse", "--from", from.String(), "--to", to.String()}
	rehearse := func(args ...string) (report rehearsal.Comparison) {
		require.NoError(t, json.Unmarshal([]byte(s.run(slices.Concat(span, args, []string{"--json"})...)), &report))
		return report
	}

	same := rehearse(s.dir)
	assert.Equal(t, [2]domain.Time{from, to}, [2]domain.Time{same.From, same.To})
	for name, outcome := range map[string]rehearsal.NetworkOutcome{"real": same.Real, "rehearsed": same.Rehearsed} {
		duel := outcome.Groups["duel"]
		assert.Equal(t, 3, duel.Matches, name)
		assert.Zero(t, duel.Late, name)
		assert.Zero(t, duel.Unplayed, name)
		assert.Greater(t, duel.Total, 3*float64(to-from)/1000, "%s: three warm servers throughout, and the games", name)
		assert.True(t, duel.Idle > 2.9 && duel.Idle < duel.Total, "%s: %+v", name, duel)
		assert.Equal(t, domain.Bytes(duel.PeakServers)*16*domain.MiB, outcome.Peak.Memory, name)
		assert.Equal(t, hosts[0].Allocatable, outcome.Room, name)
		assert.Zero(t, outcome.Full, name)
	}
	assert.Equal(t, same, rehearse(), "the directory holds what was applied")
	assert.Regexp(t, `duel +real +3 +0\.0% .*\n +rehearsed +3 +0\.0% `, s.run(span...))

	busier := rehearse("--load", "10")
	assert.Equal(t, same.Real, busier.Real)
	assert.Greater(t, 2*busier.Rehearsed.Groups["duel"].Matches+busier.Rehearsed.Groups["duel"].Unplayed, 6, "parties that came")

	hostless := rehearse("--without-host", string(hosts[0].ID)).Rehearsed
	assert.Equal(t, rehearsal.GroupOutcome{Unplayed: 6}, hostless.Groups["duel"])
	assert.Equal(t, rehearsal.Filling{At: from, Group: "duel"}, hostless.Full)
	assert.Contains(t, s.refused(slices.Concat(span, []string{"--without-host", "nowhere"})...), `host "nowhere" took no work`)

	assert.Equal(t, head, latest())
}
