package projections

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/fastjson"
)

const (
	// A batch ends at whichever of these it reaches first.
	resultsPerBatch = 500
	entriesPerBatch = 4000
	// statisticsListed bounds the names that a ladder offers.
	statisticsListed = 256
)

// ladderID is a ladder's key in the database.
type ladderID int64

// entry is a row of ladder_entries.
type entry struct {
	wire.Outcome
	After domain.Standing `json:"after"`

	position domain.Position
}

// countSome counts a batch of each ladder that is behind, and reports whether any still is.
func (l *Ladders) countSome(ctx context.Context) (more bool, err error) {
	models, config := l.follower.ReadModels, l.follower.config
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	known := domain.Position(l.latest.Load())
	if behind, err := l.behind(ctx, math.MaxInt64, known); !behind {
		return false, err
	}
	if known > models.saved().Position {
		if err := models.Save(ctx); err != nil {
			return false, err
		}
	}
	var ladders []ladderID
	err = l.withProgress(ctx, func(tx pgx.Tx, seen domain.Position) (err error) {
		ladders, err = takeIn(ctx, tx, config.Network, seen)
		return err
	})
	for n := 0; n < len(ladders) && err == nil; n++ {
		b := batch{network: config.Network, ladder: ladders[n]}
		err = l.withProgress(ctx, func(tx pgx.Tx, _ domain.Position) error { return b.count(ctx, tx) })
		more = more || b.upTo < b.latest
	}
	if err != nil {
		return false, fmt.Errorf("count results: %w", err)
	}
	return more, nil
}

// withProgress locks the network's progress, so that an owner and its successor count nothing twice.
func (l *Ladders) withProgress(ctx context.Context, do func(tx pgx.Tx, seen domain.Position) error) error {
	config := l.follower.config
	return pgx.BeginFunc(ctx, config.Pool, func(tx pgx.Tx) error {
		var seen domain.Position
		const lock = `INSERT INTO ladder_progress AS old VALUES ($1, 0) ON CONFLICT (network) DO UPDATE SET seen = old.seen RETURNING seen`
		if err := tx.QueryRow(ctx, lock, config.Network).Scan(&seen); err != nil {
			return err
		}
		return do(tx, seen)
	})
}

// takeIn tells the ladders of new results, sets each back to before what is newly voided, and lists those that are behind.
func takeIn(ctx context.Context, tx pgx.Tx, network domain.NetworkID, seen domain.Position) (behind []ladderID, _ error) {
	saved, err := Checkpoint(ctx, tx.Conn(), network)
	if err != nil {
		return nil, err
	}
	var steps pgx.Batch
	steps.Queue(`
		INSERT INTO ladders AS old (network, group_id, season, latest)
		SELECT $1, group_id, name, max(version) FROM results WHERE network = $1 AND version > $2 AND version <= $3 GROUP BY group_id, name
		ON CONFLICT (network, group_id, season) DO UPDATE SET latest = greatest(old.latest, excluded.latest)`, network, seen, saved.Position)
	steps.Queue(`
		WITH new AS (SELECT name FROM voidings WHERE network = $1 AND version > $2 AND version <= $3), struck AS (
			SELECT l.id, r.version AS position FROM new
			JOIN results r ON r.network = $1 AND r.id = new.name
			JOIN ladders l ON l.network = $1 AND l.group_id = r.group_id AND l.season = r.name
			UNION ALL
			SELECT l.id, (SELECT min(position) FROM ladder_entries WHERE ladder = l.id AND player = new.name::uuid) FROM new, ladders l
			WHERE l.network = $1 AND length(new.name) = 36 -- as a UUID has, and no match's ID
		)
		UPDATE ladders SET counted = least(counted, first - 1) FROM (SELECT id, min(position) AS first FROM struck GROUP BY id) AS earliest
		WHERE ladders.id = earliest.id`, network, seen, saved.Position)
	steps.Queue(`UPDATE ladder_progress SET seen = greatest(seen, $2) WHERE network = $1`, network, saved.Position)
	steps.Queue(`SELECT id FROM ladders WHERE network = $1 AND counted < latest`, network).Query(func(rows pgx.Rows) (err error) {
		behind, err = pgx.CollectRows(rows, pgx.RowTo[ladderID])
		return err
	})
	err = tx.SendBatch(ctx, &steps).Close()
	return behind, err
}

// batch is the next results of one ladder. Counting them for the first time, and again after a voiding, is the same.
type batch struct {
	network             domain.NetworkID
	ladder              ladderID
	after, upTo, latest domain.Position
	results             []domain.Result
	players             []domain.PlayerID
}

func (b *batch) count(ctx context.Context, tx pgx.Tx) error {
	if err := b.readResults(ctx, tx); errors.Is(err, pgx.ErrNoRows) {
		return nil // a rebuild has removed the ladder
	} else if err != nil {
		return err
	}
	voidedAt, err := b.readVoidings(ctx, tx)
	if err != nil {
		return err
	}
	standings, err := standingsAt(ctx, tx, b.ladder, b.players, b.after)
	if err != nil {
		return err
	}
	var entries []entry
	for n := range b.results {
		r := &b.results[n]
		voided := slices.ContainsFunc(subjectsOf(r), func(subject string) bool { return voidedAt[subject] > r.Position })
		entries = append(entries, enter(r, voided, standings)...)
	}
	if err := b.writeEntries(ctx, tx, entries); err != nil {
		return err
	}
	if err := b.dropThoseWhoPlayedOn(ctx, tx, standings); err != nil {
		return err
	}
	names, err := rank(ctx, tx, b.ladder, standings)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		UPDATE ladders SET counted = $2, statistics = ARRAY(SELECT DISTINCT unnest(statistics || $3::text[]) ORDER BY 1 LIMIT $4)
		WHERE id = $1`, b.ladder, b.upTo, names, statisticsListed)
	return err
}

func (b *batch) readResults(ctx context.Context, tx pgx.Tx) error {
	var group, season string
	const ladder = `SELECT group_id, season, counted, latest FROM ladders WHERE id = $1`
	if err := tx.QueryRow(ctx, ladder, b.ladder).Scan(&group, &season, &b.after, &b.latest); err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, `
		SELECT document FROM results WHERE network = $1 AND group_id = $2 AND name = $3 AND version > $4 AND version <= $5
		ORDER BY version LIMIT $6`, b.network, group, season, b.after, b.latest, resultsPerBatch)
	defer rows.Close()
	for b.upTo = b.latest; len(b.players) < entriesPerBatch && rows.Next(); {
		r, err := decoded[domain.Result](rows)
		if err != nil {
			return err
		}
		b.results, b.players, b.upTo = append(b.results, r), append(b.players, r.Players()...), r.Position
	}
	slices.SortFunc(b.players, domain.PlayerID.Compare)
	b.players = slices.Compact(b.players)
	return rows.Err()
}

// decoded reads a row whose last column is a document.
func decoded[D any](row pgx.CollectableRow) (document D, err error) {
	columns := row.RawValues()
	err = fastjson.Unmarshal(columns[len(columns)-1], &document)
	return document, err
}

// subjectsOf lists the names of the voidings that would strike a result out.
func subjectsOf(r *domain.Result) []string {
	subjects := []string{string(r.Session)}
	for _, player := range r.Players() {
		subjects = append(subjects, player.String())
	}
	return subjects
}

// readVoidings returns the position of each subject's last voiding.
func (b *batch) readVoidings(ctx context.Context, tx pgx.Tx) (map[string]domain.Position, error) {
	var (
		subjects []string
		subject  string
		position domain.Position
	)
	for n := range b.results {
		subjects = append(subjects, subjectsOf(&b.results[n])...)
	}
	voidedAt := map[string]domain.Position{}
	rows, _ := tx.Query(ctx, `SELECT name, max(version) FROM voidings WHERE network = $1 AND name = ANY($2) GROUP BY name`,
		b.network, subjects)
	_, err := pgx.ForEachRow(rows, []any{&subject, &position}, func() error {
		voidedAt[subject] = position
		return nil
	})
	return voidedAt, err
}

func uuidsOf(players []domain.PlayerID) [][16]byte {
	uuids := make([][16]byte, len(players))
	for n, player := range players {
		uuids[n] = player
	}
	return uuids
}

// standingsAt leaves out those who had not played by then.
func standingsAt(
	ctx context.Context, tx pgx.Tx, ladder ladderID, players []domain.PlayerID, at domain.Position,
) (map[domain.PlayerID]domain.Standing, error) {
	rows, _ := tx.Query(ctx, `
		SELECT document FROM unnest($2::uuid[]) AS wanted, LATERAL (
			SELECT document FROM ladder_entries WHERE ladder = $1 AND player = wanted AND position <= $3 ORDER BY position DESC LIMIT 1
		) AS last`, ladder, uuidsOf(players), at)
	entries, err := pgx.CollectRows(rows, decoded[entry])
	standings := make(map[domain.PlayerID]domain.Standing, len(players))
	for _, e := range entries {
		standings[e.Player] = e.After
	}
	return standings, err
}

// enter adds a result to the standings, unless it is voided, and returns an entry for each of its players.
func enter(r *domain.Result, voided bool, standings map[domain.PlayerID]domain.Standing) (entries []entry) {
	for _, team := range r.Placements {
		for _, player := range team.Players {
			entries = append(entries, entry{position: r.Position, After: standings[player], Outcome: wire.Outcome{
				Session: r.Session, Player: player, Group: r.Group, Season: r.Season, EndedAt: r.EndedAt,
				Place: team.Place, Teams: len(r.Placements), Won: slices.Contains(r.Winners, player), Abandoned: r.WasAbandonedBy(player),
				Statistics: r.Statistics[player], Unrated: r.Unrated, Voided: voided,
			}})
		}
	}
	if !voided {
		r.AddTo(standings)
	}
	for n := range entries {
		e := &entries[n]
		before, after := e.After, standings[e.Player]
		if e.After, standings[e.Player] = after, after; r.Rated && !voided { // a player with nothing left must leave the leaderboards too
			e.Rating = &wire.RatingChange{Before: before.Estimate().Points(), After: after.Estimate().Points()}
		}
	}
	return entries
}

func (b *batch) writeEntries(ctx context.Context, tx pgx.Tx, entries []entry) (err error) {
	positions, players, documents := make([]int64, len(entries)), make([][16]byte, len(entries)), make([][]byte, len(entries))
	for n, e := range entries {
		positions[n], players[n] = int64(e.position), e.Player
		if documents[n], err = fastjson.Marshal(&e); err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO ladder_entries AS old SELECT $1, * FROM unnest($2::bigint[], $3::uuid[], $4::bytea[])
		ON CONFLICT (ladder, player, position) DO UPDATE SET document = excluded.document WHERE old.document <> excluded.document`,
		b.ladder, positions, players, documents)
	return err
}

// dropThoseWhoPlayedOn keeps a second count from showing anybody's past. They are ranked when it reaches their last match.
func (b *batch) dropThoseWhoPlayedOn(ctx context.Context, tx pgx.Tx, standings map[domain.PlayerID]domain.Standing) error {
	if b.upTo == b.latest {
		return nil
	}
	var player [16]byte
	rows, _ := tx.Query(ctx, `
		SELECT wanted FROM unnest($2::uuid[]) AS wanted
		WHERE (SELECT max(position) FROM ladder_entries WHERE ladder = $1 AND player = wanted) > $3`,
		b.ladder, uuidsOf(slices.Collect(maps.Keys(standings))), b.upTo)
	_, err := pgx.ForEachRow(rows, []any{&player}, func() error {
		delete(standings, player)
		return nil
	})
	return err
}
