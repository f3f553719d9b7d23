package backups

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
)

// entry is what the database notes of one repository. The migration explains its fields.
type entry struct {
	World     domain.GroupID
	Place     wire.PlaceID
	PlaceName string
	NearHosts []domain.HostID

	SavedAt, CheckedAt, TidiedAt, ReadUpTo time.Time
	Verified, Damaged                      []domain.BackupID
	Problem                                string
}

const selectEntries = `
	SELECT world, place, place_name, near_hosts, saved_at, checked_at, tidied_at, read_up_to, verified, damaged, problem
	FROM backup_repositories WHERE network = $1`

func (n *Network) entries(ctx context.Context) ([]entry, error) {
	rows, _ := n.config.Pool.Query(ctx, selectEntries, n.id)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[entry])
}

func (n *Network) entriesOf(ctx context.Context, world domain.GroupID) (map[wire.PlaceID]entry, error) {
	rows, _ := n.config.Pool.Query(ctx, selectEntries+` AND world = $2`, n.id, world)
	entries, err := pgx.CollectRows(rows, pgx.RowToStructByPos[entry])
	byPlace := make(map[wire.PlaceID]entry, len(entries))
	for _, e := range entries {
		byPlace[e.Place] = e
	}
	return byPlace, err
}

func (n *Network) noteUse(ctx context.Context, world domain.GroupID, p place) error {
	_, err := n.config.Pool.Exec(ctx, `
		INSERT INTO backup_repositories (network, world, place, place_name) VALUES ($1, $2, $3, $4)
		ON CONFLICT (network, world, place) DO UPDATE SET place_name = $4`, n.id, world, p.ID, p.String())
	return err
}

func (n *Network) noteNearness(ctx context.Context, world domain.GroupID, p place, from origin) error {
	_, err := n.config.Pool.Exec(ctx, `
		UPDATE backup_repositories SET near_hosts = array_remove(near_hosts, $4::text) || CASE WHEN $5 THEN ARRAY[$4::text] END
		WHERE network = $1 AND world = $2 AND place = $3`, n.id, world, p.ID, from.host, from.nearness(p) > 0)
	return err
}

func (n *Network) noteSave(ctx context.Context, world domain.GroupID, place wire.PlaceID) error {
	_, err := n.config.Pool.Exec(ctx, `
		UPDATE backup_repositories SET saved_at = now() WHERE network = $1 AND world = $2 AND place = $3`, n.id, world, place)
	return err
}

func (n *Network) noteFailure(ctx context.Context, world domain.GroupID, place wire.PlaceID) error {
	_, err := n.config.Pool.Exec(ctx, `
		UPDATE backup_repositories SET tidied_at = 'epoch' WHERE network = $1 AND world = $2 AND place = $3`, n.id, world, place)
	return err
}

func (n *Network) noteCheck(ctx context.Context, e entry) error {
	_, err := n.config.Pool.Exec(ctx, `
		UPDATE backup_repositories SET checked_at = $4, tidied_at = $5, read_up_to = $6, verified = $7, damaged = $8, problem = $9
		WHERE network = $1 AND world = $2 AND place = $3`,
		n.id, e.World, e.Place, e.SavedAt, e.TidiedAt, e.ReadUpTo, e.Verified, e.Damaged, e.Problem)
	return err
}
