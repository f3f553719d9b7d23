package installation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
	"spawner/internal/auth"
)

var (
	// ErrExists means that a name is taken.
	ErrExists = errors.New("already exists")
	// ErrNotFound means that nothing has the name.
	ErrNotFound = errors.New("does not exist")
)

// CreateNetwork returns the new network's secret, of which only a hash is kept.
// The name is empty for one that people call by its ID.
func (i *Installation) CreateNetwork(ctx context.Context, network domain.NetworkID, name string) (string, error) {
	secret := auth.NewSecret()
	result, err := i.pool.Exec(ctx, `INSERT INTO networks (id, display_name, secret_hash) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		network, name, auth.HashSecret(secret))
	if err == nil && result.RowsAffected() == 0 {
		err = fmt.Errorf("network %s %w", network, ErrExists)
	}
	return secret, err
}

// RenameNetwork leaves its ID as it is.
func (i *Installation) RenameNetwork(ctx context.Context, network domain.NetworkID, name string) error {
	_, err := i.pool.Exec(ctx, `UPDATE networks SET display_name = $2, renamed_at = now() WHERE id = $1`, network, name)
	return err
}

// NetworkName returns what people call a network, and since when.
func (i *Installation) NetworkName(ctx context.Context, network domain.NetworkID) (name string, since time.Time, err error) {
	err = i.pool.QueryRow(ctx, `SELECT coalesce(nullif(display_name, ''), id), coalesce(renamed_at, created_at) FROM networks WHERE id = $1`,
		network).Scan(&name, &since)
	if errors.Is(err, pgx.ErrNoRows) {
		err = fmt.Errorf("network %s %w", network, ErrNotFound)
	}
	return name, since, err
}

// RotateSecret draws a network's next secret. Its named keys go on working.
func (i *Installation) RotateSecret(ctx context.Context, network domain.NetworkID) (string, error) {
	secret := auth.NewSecret()
	return secret, i.changeCredentials(ctx, network, "", func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE networks SET secret_hash = $2 WHERE id = $1`, network, auth.HashSecret(secret))
		return err
	})
}

// ErrLogGrew means that a network was not deleted, since its log has grown.
var ErrLogGrew = errors.New("the network has changed meanwhile")

// DeleteNetwork erases a network with its whole history, provided that its log still ends at head.
func (i *Installation) DeleteNetwork(ctx context.Context, network domain.NetworkID, head domain.Position) error {
	defer i.keyring.forget(network)
	return pgx.BeginFunc(ctx, i.pool, func(tx pgx.Tx) error {
		var found domain.Position
		err := tx.QueryRow(ctx, `SELECT position FROM log_heads WHERE network = $1 FOR UPDATE`, network).Scan(&found)
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return err
		} else if found != head {
			return ErrLogGrew
		}
		// The large tables have no foreign key, which would slow each insert. Whoever
		// writes to them first locks a row that goes with the network's.
		var erase pgx.Batch
		erase.Queue(`DELETE FROM networks WHERE id = $1`, network)
		for _, table := range []string{"events", "instances", "sessions", "incidents", "results", "voidings"} {
			erase.Queue(`DELETE FROM `+table+` WHERE network = $1`, network)
		}
		return tx.SendBatch(ctx, &erase).Close()
	})
}

// NotedFiles returns what a controller's directory held at its last start, if anything. A controller
// that is new itself counts as having held its present files, if another controller has.
func (i *Installation) NotedFiles(
	ctx context.Context, network domain.NetworkID, controller string, present domain.Checksum,
) (noted domain.Checksum, err error) {
	err = i.pool.QueryRow(ctx, `
		SELECT coalesce(
			(SELECT digest FROM synced_files WHERE network = $1 AND controller = $2),
			(SELECT digest FROM synced_files WHERE network = $1 AND digest = $3 LIMIT 1), '')`, network, controller, present).Scan(&noted)
	return noted, err
}

// NoteFiles remembers what a controller's directory held.
func (i *Installation) NoteFiles(ctx context.Context, network domain.NetworkID, controller string, digest domain.Checksum) error {
	_, err := i.pool.Exec(ctx, `INSERT INTO synced_files VALUES ($1, $2, $3) ON CONFLICT (network, controller) DO UPDATE SET digest = $3`,
		network, controller, digest)
	return err
}
