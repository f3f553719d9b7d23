package projections_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/projections"
	"spawner/projections/stage"
)

// league is a ranked duel, with what its standings should be.
type league struct {
	*stage.Stage
	t       testing.TB
	results []domain.Result // those that are not voided
}

func newLeague(t testing.TB) *league {
	l := &league{Stage: newStage(t), t: t}
	l.AddHost("host", 10)
	l.beginSeason("")
	return l
}

func (l *league) beginSeason(season domain.Season) {
	spec := stage.Duel("duel", 1)
	spec.Matchmaking.Rating, spec.Matchmaking.Season = &domain.RatingWindow{}, season
	l.Configure(spec)
	l.Obey()
}

func (l *league) play(winner, loser int, damage int64) domain.SessionID {
	first, second := stage.Player(winner), stage.Player(loser)
	session := l.Begin("duel", first, second)
	score := domain.Score{
		Placements: []domain.TeamPlace{{Place: 1, Players: []domain.PlayerID{first}}, {Place: 2, Players: []domain.PlayerID{second}}},
		Statistics: map[domain.PlayerID]map[domain.Statistic]int64{first: {"damage": damage}},
	}
	stage.Do(l.Stage, domain.Operator, domain.GameFinished{Instance: session.Instance, Session: session.ID, Score: score})
	l.Finish(session)
	l.results = append(l.results, domain.Result{
		SessionScored: domain.SessionScored{Session: session.ID, Rated: true, Placements: score.Placements},
		Winners:       []domain.PlayerID{first}, Statistics: score.Statistics,
	})
	return session.ID
}

func (l *league) void(c domain.VoidResults) {
	stage.Do(l.Stage, domain.Operator, c)
	l.results = slices.DeleteFunc(l.results, func(r domain.Result) bool {
		return r.Session == c.Session || slices.Contains(r.Players(), c.Player)
	})
}

func (l *league) count(f *projections.Follower, rounds int) {
	l.Commit()
	require.NoError(l.t, f.CatchUp(l.t.Context()))
	require.NoError(l.t, f.Ladders.Count(l.t.Context(), rounds))
}

// check compares every read with a fold of only the matches that count.
func (l *league) check(f *projections.Follower, season domain.Season) {
	l.t.Helper()
	l.count(f, math.MaxInt)
	ctx, standings := l.t.Context(), map[domain.PlayerID]domain.Standing{}
	for _, r := range l.results {
		r.AddTo(standings)
	}
	wanted := map[domain.Statistic]map[domain.PlayerID]wire.Figure{domain.ByRating: {}, domain.ByWins: {}, "damage": {}}
	for by, figures := range wanted {
		for player, standing := range standings {
			if value, has := standing.Figures()[by]; has {
				figure := wire.Figure{Value: value, Rank: 1}
				for _, other := range standings {
					if theirs, has := other.Figures()[by]; has && theirs > value {
						figure.Rank++
					}
				}
				figures[player] = figure
			}
		}
		listed := map[domain.PlayerID]wire.Figure{}
		for q := (projections.LeaderboardQuery{Group: "duel", Season: season, By: by, Limit: 7}); ; {
			board, err := f.Ladders.Leaderboard(ctx, q)
			require.NoError(l.t, err)
			require.EqualValues(l.t, len(figures), board.Players, by)
			for _, line := range board.Items {
				listed[line.Player] = line.Figure
			}
			if q.Cursor = board.Next; q.Cursor == "" {
				break
			}
		}
		require.Equal(l.t, figures, listed, by)
	}
	for number := range leaguePlayers {
		player := stage.Player(number)
		own, err := f.Ladders.Standings(ctx, player, func(ladder wire.Ladder) bool { return ladder.Season == season })
		require.NoError(l.t, err)
		if !standings[player].Rated() {
			require.Empty(l.t, own)
			continue
		}
		for by, figures := range wanted {
			require.Equal(l.t, figures[player], own[0].Figures[by], by)
		}
	}
}

const leaguePlayers = 20

func TestStandingsAreWhatTheMatchesThatAreNotVoidedAddUpTo(t *testing.T) {
	t.Parallel()
	l, random := newLeague(t), rand.New(rand.NewPCG(1, 1))
	f := l.Follower()
	play := func(matches int) {
		for range matches {
			pair := random.Perm(leaguePlayers)
			l.play(pair[0], pair[1], random.Int64N(4000)-1000)
		}
	}
	play(520) // more than a batch
	l.check(f, "1")

	l.void(domain.VoidResults{Session: l.results[2].Session})
	before, err := f.Ladders.Ratings(t.Context(), "duel", l.results[len(l.results)-1].Players(), nil)
	require.NoError(t, err)
	require.Len(t, before, 2)
	l.count(f, 1)
	meanwhile, err := f.Ladders.Ratings(t.Context(), "duel", l.results[len(l.results)-1].Players(), nil)
	require.NoError(t, err)
	assert.Equal(t, before, meanwhile, "a count that is under way shows nobody's past")
	play(3)
	l.check(l.Follower(), "1")

	play(3)
	l.void(domain.VoidResults{Player: stage.Player(4)})
	l.check(f, "1")
	last := l.play(4, 5, 1)
	l.check(f, "1")
	recent, err := f.Ladders.RecentOutcomes(t.Context(), stage.Player(4), "", 2)
	require.NoError(t, err)
	assert.Equal(t, last, recent[0].Session)
	assert.Equal(t, 1500, recent[0].Rating.Before)
	assert.True(t, recent[1].Voided)
	assert.Nil(t, recent[1].Rating)

	firstSeason := l.results
	l.results = nil
	l.beginSeason("spring")
	play(2)
	l.check(f, "spring")
	l.results = firstSeason
	l.check(f, "1")
}

func TestStandingsOutliveAPruningOfTheLogAndTheLossOfTheReadModels(t *testing.T) {
	t.Parallel()
	l, ctx := newLeague(t), t.Context()
	first := l.play(1, 2, 10)
	l.play(2, 3, 10)
	l.check(l.Follower(), "1")
	require.NoError(t, l.Log.MoveBase(ctx, l.State, l.Commit()))
	require.NoError(t, l.Log.Prune(ctx))
	conn, err := l.Pool.Acquire(ctx)
	require.NoError(t, err)
	defer conn.Release()
	require.NoError(t, projections.Prune(ctx, conn.Conn(), l.Network, l.Position()))

	l.play(3, 1, 10)
	l.void(domain.VoidResults{Session: first})
	l.check(l.Follower(), "1")
	_, err = conn.Exec(ctx, `DELETE FROM checkpoints`)
	require.NoError(t, err)
	l.check(l.Follower(), "1")
}

func TestALeadersEnqueueLooksUpTheWholeParty(t *testing.T) {
	t.Parallel()
	l, leader, member := newLeague(t), stage.Player(1), stage.Player(2)
	l.play(1, 2, 0)
	for _, player := range []domain.PlayerID{leader, member} {
		stage.Do(l.Stage, domain.Operator, domain.ReportConnection{Player: player, Instance: l.Named("duel-2").ID, Proxy: "a"})
		l.Join(l.Named("duel-2").ID, player)
	}
	stage.Do(l.Stage, domain.Operator, domain.InviteToParty{Leader: leader, Player: member})
	stage.Do(l.Stage, domain.Operator, domain.JoinParty{Player: member})
	f := l.Follower()
	l.count(f, 1)
	ratings, err := f.Ladders.Ratings(t.Context(), "duel", []domain.PlayerID{leader}, map[domain.PlayerID]float64{leader: 1})
	require.NoError(t, err)
	assert.Equal(t, map[domain.PlayerID]int{member: 1421}, ratings)
}

// BenchmarkLeaderboard fills the tables itself, since a million players' matches would take an hour to play.
func BenchmarkLeaderboard(b *testing.B) {
	l, ctx := newLeague(b), b.Context()
	l.play(1, 2, 1)
	f := l.Follower()
	require.NoError(b, f.Ladders.Count(ctx, 1))
	for _, sql := range []string{
		`ALTER TABLE leaderboards DROP CONSTRAINT leaderboards_ladder_fkey`,
		`INSERT INTO leaderboards SELECT ladders.id, 1000 + (random() + random() + random()) * 500, lpad(to_hex(n), 32, '0')::uuid, 'rating'
		FROM ladders, generate_series(1, 1000000) AS n`,
		`DELETE FROM leaderboard_bands WHERE statistic = 'rating'`,
		`INSERT INTO leaderboard_bands SELECT ladder, CASE WHEN value < 2048 THEN value ELSE value | 1 END AS top, count(*), statistic
		FROM leaderboards WHERE statistic = 'rating' GROUP BY ladder, top, statistic`,
		`VACUUM ANALYZE`,
	} {
		_, err := l.Pool.Exec(ctx, sql)
		require.NoError(b, err)
	}
	for name, cursor := range map[string]string{"top_100": "", "deep_100": "900000_900000_1400_" + stage.Player(1).String()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				query := projections.LeaderboardQuery{Group: "duel", Season: "1", By: "rating", Limit: 100, Cursor: cursor}
				board, err := f.Ladders.Leaderboard(ctx, query)
				require.NoError(b, err)
				require.Len(b, board.Items, 100)
			}
		})
	}
	b.Run("rank_of_a_player", func(b *testing.B) {
		for b.Loop() {
			own, err := f.Ladders.Standings(ctx, stage.Player(2), func(wire.Ladder) bool { return true })
			require.NoError(b, err)
			require.Greater(b, own[0].Figures["rating"].Rank, int64(800_000))
		}
	})
	b.Run("rating_for_an_enqueue", func(b *testing.B) {
		for b.Loop() {
			ratings, err := f.Ladders.Ratings(ctx, "duel", []domain.PlayerID{stage.Player(2)}, nil)
			require.NoError(b, err)
			require.Len(b, ratings, 1)
		}
	})
}

// BenchmarkVoid times the count of 10,000 duels among 2,000 players, after the first is voided.
func BenchmarkVoid(b *testing.B) {
	l, random := newLeague(b), rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		winner := random.IntN(2000)
		l.play(winner, (winner+1+random.IntN(1999))%2000, 5)
	}
	f := l.Follower()
	l.count(f, math.MaxInt)
	for b.Loop() {
		l.void(domain.VoidResults{Session: l.results[0].Session})
		l.count(f, math.MaxInt)
	}
}
