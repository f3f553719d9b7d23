package installation

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/auth"
)

// CreateKey returns the secret of a new named key, of which only a hash is kept.
func (i *Installation) CreateKey(ctx context.Context, network domain.NetworkID, key wire.NewKey, label string) (string, error) {
	secret := string(key.Name) + keySeparator + auth.NewSecret()
	var expiresAt *time.Time
	if key.ExpiresAt != 0 {
		expiresAt = new(key.ExpiresAt.UTC())
	}
	return secret, i.changeCredentials(ctx, network, key.Name, func(tx pgx.Tx) error {
		result, err := tx.Exec(ctx, `
			INSERT INTO network_keys (network, name, role, group_ids, expires_at, label, secret_hash)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
			network, key.Name, key.Role, key.Groups, expiresAt, label, auth.HashSecret(secret))
		if err == nil && result.RowsAffected() == 0 {
			return fmt.Errorf("key %s %w", key.Name, ErrExists)
		}
		return err
	})
}

// DeleteKey revokes a named key.
func (i *Installation) DeleteKey(ctx context.Context, network domain.NetworkID, name wire.KeyName) error {
	return i.changeCredentials(ctx, network, name, func(tx pgx.Tx) error {
		result, err := tx.Exec(ctx, `DELETE FROM network_keys WHERE network = $1 AND name = $2`, network, name)
		if err == nil && result.RowsAffected() == 0 {
			return fmt.Errorf("key %s %w", name, ErrNotFound)
		}
		return err
	})
}

// Keys lists a network's named keys by name, the expired ones too.
func (i *Installation) Keys(ctx context.Context, network domain.NetworkID) ([]wire.Key, error) {
	rows, _ := i.pool.Query(ctx, `
		SELECT name, role, group_ids, expires_at, label, created_at FROM network_keys WHERE network = $1 ORDER BY name`, network)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (key wire.Key, err error) {
		var created time.Time
		var expires *time.Time
		err = row.Scan(&key.Name, &key.Role, &key.Groups, &expires, &key.Label, &created)
		if key.CreatedAt = domain.TimeOf(created); expires != nil {
			key.ExpiresAt = domain.TimeOf(*expires)
		}
		return key, err
	})
}

// revise is the SQL that goes with every change of a credential of the network $1. Replicas and restores go by it.
const revise = `UPDATE networks SET revision = DEFAULT WHERE id = $1`

// changeCredentials takes effect here before it returns, and on other replicas when they see the revision.
// It voids the unused join tokens that the changed credential made.
func (i *Installation) changeCredentials(
	ctx context.Context, network domain.NetworkID, changed wire.KeyName, change func(pgx.Tx) error,
) error {
	err := pgx.BeginFunc(ctx, i.pool, func(tx pgx.Tx) error {
		if result, err := tx.Exec(ctx, revise, network); err != nil {
			return err
		} else if result.RowsAffected() == 0 {
			return fmt.Errorf("network %s %w", network, ErrNotFound)
		}
		if _, err := tx.Exec(ctx, `DELETE FROM invitations WHERE network = $1 AND issuer = $2`, network, changed.Actor()); err != nil {
			return err
		}
		return change(tx)
	})
	if err == nil {
		// The change stands, and its caller must learn the secret. The next revision check retries this.
		_, _ = i.readCredentials(ctx, network)
	}
	return err
}
