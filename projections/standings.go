package projections

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
)

type storedLadder struct {
	wire.Ladder
	id         ladderID
	statistics []domain.Statistic
}

// list returns the ladders of a group, or without one of all, by group and then the latest first.
func (l *Ladders) list(ctx context.Context, group domain.GroupID) ([]storedLadder, error) {
	config := l.follower.config
	rows, _ := config.Pool.Query(ctx, `
		SELECT id, group_id, season, counted < latest, statistics FROM ladders
		WHERE network = $1 AND $2 IN ('', group_id) ORDER BY group_id, latest DESC`, config.Network, group)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s storedLadder, err error) {
		err = row.Scan(&s.id, &s.Group, &s.Season, &s.Counting, &s.statistics)
		return s, err
	})
}

// Ratings returns the ratings that players have in a group's current season, except those that are given. One player
// may bring a party, whose members it then includes. It asks nothing for a group that is not ranked.
func (l *Ladders) Ratings(
	ctx context.Context, group domain.GroupID, players []domain.PlayerID, given map[domain.PlayerID]float64,
) (map[domain.PlayerID]int, error) {
	season, ranked := l.rankedSeasons.Load(group)
	if !ranked || len(players) > domain.RosterLimit {
		return nil, nil
	}
	players = slices.DeleteFunc(l.withParty(players), func(player domain.PlayerID) bool { _, rated := given[player]; return rated })
	if len(players) == 0 {
		return nil, nil
	}
	var (
		player [16]byte
		points int
	)
	config, ratings := l.follower.config, make(map[domain.PlayerID]int, len(players))
	rows, _ := config.Pool.Query(ctx, `
		SELECT wanted, value FROM ladders, unnest($4::uuid[]) AS wanted,
		LATERAL (SELECT value FROM leaderboards WHERE ladder = ladders.id AND player = wanted AND statistic = $5 LIMIT 1) AS own
		WHERE network = $1 AND group_id = $2 AND season = $3`, config.Network, group, season, uuidsOf(players), domain.ByRating)
	_, err := pgx.ForEachRow(rows, []any{&player, &points}, func() error {
		ratings[player] = points
		return nil
	})
	return ratings, err
}

func (l *Ladders) withParty(players []domain.PlayerID) []domain.PlayerID {
	all, _ := Read(l.follower, func(state *domain.State) ([]domain.PlayerID, error) {
		if len(players) == 1 && state.PartyOf(players[0]) != nil {
			return slices.Clone(state.PartyOf(players[0]).Members), nil
		}
		return slices.Clone(players), nil
	})
	return all
}

// Standings says how a player stands on each ladder that is wanted, if a match has counted there.
func (l *Ladders) Standings(ctx context.Context, player domain.PlayerID, wanted func(wire.Ladder) bool) ([]wire.Standing, error) {
	ladders, err := l.list(ctx, "")
	if err != nil {
		return nil, err
	}
	ladders = slices.DeleteFunc(ladders, func(s storedLadder) bool { return !wanted(s.Ladder) })
	latest, err := l.lastEntries(ctx, ladders, player, 1)
	if err != nil {
		return nil, err
	}
	var ranks pgx.Batch
	standings := []wire.Standing{}
	for _, ladder := range ladders {
		at := slices.IndexFunc(latest, func(e entry) bool { return e.Group == ladder.Group && e.Season == ladder.Season })
		if at < 0 || latest[at].After.Statistics == nil {
			continue
		}
		own := wire.Standing{
			Ladder: ladder.Ladder, Figures: map[domain.Statistic]wire.Figure{}, Uncertainty: latest[at].After.Skill.Uncertainty(),
		}
		for statistic, value := range latest[at].After.Figures() {
			ranks.Queue(rankOf, ladder.id, statistic, value, bandTop(value)).QueryRow(func(row pgx.Row) error {
				figure := wire.Figure{Value: value}
				err := row.Scan(&figure.Rank)
				own.Figures[statistic] = figure
				return err
			})
		}
		standings = append(standings, own)
	}
	return standings, l.follower.config.Pool.SendBatch(ctx, &ranks).Close()
}

// lastEntries returns up to so many of each ladder, newest first.
func (l *Ladders) lastEntries(ctx context.Context, ladders []storedLadder, player domain.PlayerID, each int) ([]entry, error) {
	ids := make([]ladderID, len(ladders))
	for n, ladder := range ladders {
		ids[n] = ladder.id
	}
	rows, _ := l.follower.config.Pool.Query(ctx, `
		SELECT document FROM unnest($1::bigint[]) AS wanted, LATERAL (
			SELECT position, document FROM ladder_entries WHERE ladder = wanted AND player = $2 ORDER BY position DESC LIMIT $3
		) AS own ORDER BY position DESC`, ids, [16]byte(player), each)
	return pgx.CollectRows(rows, decoded[entry])
}

func outcomesOf(entries []entry) []wire.Outcome {
	outcomes := make([]wire.Outcome, len(entries))
	for n, e := range entries {
		outcomes[n] = e.Outcome
	}
	return outcomes
}

// RecentOutcomes returns a player's last matches in a group, or without one in all, newest first.
func (l *Ladders) RecentOutcomes(ctx context.Context, player domain.PlayerID, group domain.GroupID, limit int) ([]wire.Outcome, error) {
	ladders, err := l.list(ctx, group)
	if err != nil {
		return nil, err
	}
	entries, err := l.lastEntries(ctx, ladders, player, limit)
	return outcomesOf(entries[:min(limit, len(entries))]), err
}

// Outcomes returns what a match did for each of its players, best first. It has none until the result is counted.
func (l *Ladders) Outcomes(ctx context.Context, r domain.Result) ([]wire.Outcome, error) {
	config := l.follower.config
	rows, _ := config.Pool.Query(ctx, `
		SELECT document FROM ladders, unnest($4::uuid[]) WITH ORDINALITY AS wanted (player, n),
		LATERAL (SELECT document FROM ladder_entries WHERE ladder = ladders.id AND player = wanted.player AND position = $5 LIMIT 1) AS own
		WHERE network = $1 AND group_id = $2 AND season = $3 ORDER BY n`, config.Network, r.Group, r.Season, uuidsOf(r.Players()), r.Position)
	entries, err := pgx.CollectRows(rows, decoded[entry])
	return outcomesOf(entries), err
}

// MatchesOf counts a player's results in all groups and seasons.
func (l *Ladders) MatchesOf(ctx context.Context, player domain.PlayerID) (matches int, err error) {
	config := l.follower.config
	err = config.Pool.QueryRow(ctx, `
		SELECT coalesce(sum((SELECT count(*) FROM ladder_entries WHERE ladder = ladders.id AND player = $2)), 0)::bigint
		FROM ladders WHERE network = $1`, config.Network, [16]byte(player)).Scan(&matches)
	return matches, err
}
