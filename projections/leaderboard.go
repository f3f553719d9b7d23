package projections

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
)

// bandBits gives each value below 2,048 a band of its own, and each doubling above that 1,024 bands.
const bandBits = 11

// bandTop returns the highest value of a value's band.
func bandTop(value int64) int64 {
	return value | (1<<max(bits.Len64(uint64(max(value, ^value)))-bandBits, 0) - 1)
}

// figures are rows of leaderboards or of their bands, by column.
type figures struct {
	players    [][16]byte
	statistics []domain.Statistic
	values     []int64
}

func (f *figures) add(player domain.PlayerID, statistic domain.Statistic, value int64) {
	f.players, f.statistics, f.values = append(f.players, player), append(f.statistics, statistic), append(f.values, value)
}

// rank brings the players' lines of a ladder's leaderboards in step with their standings, and returns the statistics that it wrote.
func rank(ctx context.Context, tx pgx.Tx, ladder ladderID, standings map[domain.PlayerID]domain.Standing) ([]domain.Statistic, error) {
	listed, err := readFigures(ctx, tx, ladder, slices.Collect(maps.Keys(standings)))
	if err != nil {
		return nil, err
	}
	var set, removed figures
	bands := bandChanges{}
	for player, standing := range standings {
		wanted := standing.Figures()
		for statistic, old := range listed[player] {
			value, kept := wanted[statistic]
			if kept && value == old {
				delete(wanted, statistic)
				continue
			} else if !kept {
				removed.add(player, statistic, old)
			}
			bands[band{statistic, bandTop(old)}]--
		}
		for statistic, value := range wanted {
			set.add(player, statistic, value)
			bands[band{statistic, bandTop(value)}]++
		}
	}
	var writes pgx.Batch
	writes.Queue(`
		INSERT INTO leaderboards SELECT $1, * FROM unnest($2::bigint[], $3::uuid[], $4::text[])
		ON CONFLICT (ladder, player, statistic) DO UPDATE SET value = excluded.value`, ladder, set.values, set.players, set.statistics)
	for n, player := range removed.players {
		writes.Queue(`DELETE FROM leaderboards WHERE ladder = $1 AND player = $2 AND statistic = $3`, ladder, player, removed.statistics[n])
	}
	bands.queue(&writes, ladder)
	return set.statistics, tx.SendBatch(ctx, &writes).Close()
}

func readFigures(
	ctx context.Context, tx pgx.Tx, ladder ladderID, players []domain.PlayerID,
) (map[domain.PlayerID]map[domain.Statistic]int64, error) {
	var (
		player    [16]byte
		statistic domain.Statistic
		value     int64
	)
	listed := map[domain.PlayerID]map[domain.Statistic]int64{}
	rows, _ := tx.Query(ctx, `
		SELECT player, statistic, value FROM unnest($2::uuid[]) AS wanted,
		LATERAL (SELECT * FROM leaderboards WHERE ladder = $1 AND player = wanted OFFSET 0) AS own`, ladder, uuidsOf(players))
	_, err := pgx.ForEachRow(rows, []any{&player, &statistic, &value}, func() error {
		if listed[player] == nil {
			listed[player] = map[domain.Statistic]int64{}
		}
		listed[player][statistic] = value
		return nil
	})
	return listed, err
}

type band struct {
	statistic domain.Statistic
	top       int64
}

// bandChanges is how many players each band gains.
type bandChanges map[band]int64

func (changes bandChanges) queue(writes *pgx.Batch, ladder ladderID) {
	var (
		tops, gains []int64
		statistics  []domain.Statistic
	)
	for b, gain := range changes {
		if gain != 0 {
			tops, gains, statistics = append(tops, b.top), append(gains, gain), append(statistics, b.statistic)
		}
	}
	writes.Queue(`
		INSERT INTO leaderboard_bands AS old SELECT $1, * FROM unnest($2::bigint[], $3::bigint[], $4::text[])
		ON CONFLICT (ladder, statistic, top) DO UPDATE SET players = old.players + excluded.players`, ladder, tops, gains, statistics)
}

// rankOf is one more than the players of the higher bands, and those above the value in its own.
const rankOf = `SELECT 1
	+ (SELECT coalesce(sum(players), 0)::bigint FROM leaderboard_bands WHERE ladder = $1 AND statistic = $2 AND top > $4)
	+ (SELECT count(*) FROM leaderboards WHERE ladder = $1 AND statistic = $2 AND value > $3 AND value <= $4)`

// LeaderboardQuery selects a page of a leaderboard. Only its cursor may be empty.
type LeaderboardQuery struct {
	Group  domain.GroupID
	Season domain.Season
	By     domain.Statistic
	Limit  int
	Cursor string
}

// lastLine is where a page ended. It carries the ranks on, so that a deep page costs no more than the first.
type lastLine struct {
	wire.Ranked
	number int64
}

func (l lastLine) String() string {
	return fmt.Sprintf("%d_%d_%d_%s", l.number, l.Rank, l.Value, l.Player)
}

func parseLastLine(cursor string) (l lastLine, err error) {
	if cursor == "" {
		l.Value = math.MaxInt64
		return l, nil
	}
	var player string
	if _, err = fmt.Sscan(strings.ReplaceAll(cursor, "_", " "), &l.number, &l.Rank, &l.Value, &player); err == nil {
		l.Player, err = domain.ParsePlayerID(player)
	}
	if err != nil {
		return l, ErrBadCursor
	}
	return l, nil
}

// Leaderboard reads a page, and leaves the names to the caller. A season without results has an empty one.
func (l *Ladders) Leaderboard(ctx context.Context, q LeaderboardQuery) (wire.Leaderboard, error) {
	board := wire.Leaderboard{
		Ladder: wire.Ladder{Group: q.Group, Season: q.Season}, By: q.By,
		Items: []wire.Ranked{}, Statistics: []domain.Statistic{}, Seasons: []domain.Season{},
	}
	last, err := parseLastLine(q.Cursor)
	if err != nil {
		return board, err
	}
	seasons, err := l.list(ctx, q.Group)
	for _, season := range seasons {
		if board.Seasons = append(board.Seasons, season.Season); season.Season == q.Season {
			board.Ladder, board.Statistics = season.Ladder, season.statistics
			err = l.readPage(ctx, &board, season.id, last, q.Limit)
		}
	}
	return board, err
}

func (l *Ladders) readPage(ctx context.Context, board *wire.Leaderboard, ladder ladderID, last lastLine, limit int) error {
	var reads pgx.Batch
	reads.Queue(`SELECT coalesce(sum(players), 0)::bigint FROM leaderboard_bands WHERE ladder = $1 AND statistic = $2`, ladder, board.By).
		QueryRow(func(row pgx.Row) error { return row.Scan(&board.Players) })
	reads.Queue(`
		SELECT value, player FROM leaderboards WHERE ladder = $1 AND statistic = $2 AND (value, player) < ($3, $4)
		ORDER BY value DESC, player DESC LIMIT $5`, ladder, board.By, last.Value, [16]byte(last.Player), limit+1).
		Query(func(rows pgx.Rows) error {
			var line wire.Ranked
			_, err := pgx.ForEachRow(rows, []any{&line.Value, (*[16]byte)(&line.Player)}, func() error {
				if len(board.Items) == limit {
					board.Next = last.String()
					return nil
				}
				if line.Rank = last.Rank; line.Value != last.Value {
					line.Rank = last.number + 1
				}
				board.Items, last = append(board.Items, line), lastLine{line, last.number + 1}
				return nil
			})
			return err
		})
	return l.follower.config.Pool.SendBatch(ctx, &reads).Close()
}
