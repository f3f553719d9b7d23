// Package players keeps players' names in PostgreSQL. They are beside the log, which knows only UUIDs, so that they
// can be erased and so that a network's state does not grow with every player that it has ever seen.
package players

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/domain"
)

// Names are those of one network.
type Names struct {
	Pool    *pgxpool.Pool
	Network domain.NetworkID
}

// Known is a player, with what proxies last reported. Only the ID is set if they reported nothing.
type Known struct {
	ID     domain.PlayerID
	Name   string
	SeenAt domain.Time
}

// earlierLimit is over a year of names for a player who changes theirs as often as Mojang allows.
const earlierLimit = 14

// Remember records a name. It writes nothing if that player was seen under it within the last minute. It waits for no
// disk, since each move reports the name again.
func (n Names) Remember(ctx context.Context, player domain.PlayerID, name string) error {
	_, err := n.Pool.Exec(ctx, `
		INSERT INTO player_names (network, player, name, folded) SELECT $1::text, $2::uuid, $3::text, $4::text
		FROM set_config('synchronous_commit', 'off', true)
		WHERE NOT EXISTS (
			SELECT FROM (SELECT * FROM player_names WHERE network = $1 AND folded = $4 ORDER BY seen_at DESC LIMIT 1) holder
			WHERE player = $2 AND name = $3 AND seen_at > now() - interval '1 minute')
		ON CONFLICT (network, player) DO UPDATE SET name = excluded.name, folded = excluded.folded, seen_at = now(),
			earlier = (array_remove(player_names.folded || player_names.earlier, excluded.folded))[:$5]`,
		n.Network, [16]byte(player), name, strings.ToLower(name), earlierLimit)
	return err
}

// Ever returns a player's name and the earlier ones, in lower case.
func (n Names) Ever(ctx context.Context, player domain.PlayerID) ([]string, error) {
	rows, _ := n.Pool.Query(ctx, `SELECT unnest(folded || earlier) FROM player_names WHERE network = $1 AND player = $2`,
		n.Network, [16]byte(player))
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// IsShortUUID reports whether the text could be the printed start of a UUID.
func IsShortUUID(text string) bool {
	return domain.IsShortID(text) && strings.Trim(text, "0123456789abcdef") == ""
}

// Find takes a name in any case, any UUID, or the short form of a named player's. Its error is a [*domain.Refusal] if nobody has the name.
func (n Names) Find(ctx context.Context, nameOrID string) (Known, error) {
	const selection = `SELECT player, name, seen_at FROM player_names WHERE network = $1 AND `
	if player, err := domain.ParsePlayerID(nameOrID); err == nil {
		known, err := scan(n.Pool.QueryRow(ctx, selection+`player = $2`, n.Network, [16]byte(player)))
		if errors.Is(err, pgx.ErrNoRows) {
			return Known{ID: player}, nil
		}
		return known, err
	}
	if err := domain.CheckPlayerName(nameOrID); err != nil {
		return Known{}, err
	}
	known, err := scan(n.Pool.QueryRow(ctx, selection+`folded = $2 ORDER BY seen_at DESC LIMIT 1`, n.Network, strings.ToLower(nameOrID)))
	if errors.Is(err, pgx.ErrNoRows) && IsShortUUID(nameOrID) {
		const within = `player BETWEEN rpad($2, 32, '0')::uuid AND rpad($2, 32, 'f')::uuid ORDER BY seen_at DESC LIMIT 1`
		known, err = scan(n.Pool.QueryRow(ctx, selection+within, n.Network, nameOrID))
	}
	if errors.Is(err, pgx.ErrNoRows) {
		err = &domain.Refusal{Kind: domain.NotFound, Message: fmt.Sprintf("no proxy has seen a player called %q", nameOrID)}
	}
	return known, err
}

// Beginning lists, by name, the first players whose names begin so, in any case.
func (n Names) Beginning(ctx context.Context, start string, limit int) ([]Known, error) {
	if err := domain.CheckPlayerName(start); err != nil {
		return nil, err
	}
	start = strings.ToLower(start)
	rows, _ := n.Pool.Query(ctx, `SELECT player, name, seen_at FROM player_names
		WHERE network = $1 AND folded >= $2 AND folded < $3 ORDER BY folded, seen_at DESC LIMIT $4`,
		n.Network, start, start+string(unicode.MaxRune), limit)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Known, error) { return scan(row) })
}

func scan(row pgx.Row) (known Known, _ error) {
	var seenAt time.Time
	err := row.Scan((*[16]byte)(&known.ID), &known.Name, &seenAt)
	known.SeenAt = domain.TimeOf(seenAt)
	return known, err
}

// Of returns the names of those of the players who have one.
func (n Names) Of(ctx context.Context, players []domain.PlayerID) (map[domain.PlayerID]string, error) {
	ids := make([][16]byte, len(players))
	for at, player := range players {
		ids[at] = player
	}
	rows, _ := n.Pool.Query(ctx, `SELECT player, name FROM player_names WHERE network = $1 AND player = ANY($2)`, n.Network, ids)
	var player [16]byte
	var name string
	names := make(map[domain.PlayerID]string, len(players))
	_, err := pgx.ForEachRow(rows, []any{&player, &name}, func() error {
		names[player] = name
		return nil
	})
	return names, err
}

// Forget erases a player's names, also from the records of whoever had one of them earlier.
func (n Names) Forget(ctx context.Context, player domain.PlayerID) error {
	ever, err := n.Ever(ctx, player)
	if err != nil || len(ever) == 0 {
		return err
	}
	var batch pgx.Batch
	batch.Queue(`
		DELETE FROM player_names holder USING player_names own
		WHERE own.network = $1 AND own.player = $2 AND holder.network = $1 AND holder.folded = own.folded AND holder.seen_at <= own.seen_at`,
		n.Network, [16]byte(player))
	batch.Queue(`UPDATE player_names SET earlier = ARRAY(SELECT old FROM unnest(earlier) old WHERE old <> ALL($2))
		WHERE network = $1 AND earlier && $2`, n.Network, ever)
	return n.Pool.SendBatch(ctx, &batch).Close()
}
