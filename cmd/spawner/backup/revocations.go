package backup

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
	"spawner/internal/auth"
	"spawner/migrations"
)

// access is who may use a network of the database that a restore replaces.
type access struct {
	Network domain.NetworkID
	// CreatedAt tells the network from another of the same ID.
	CreatedAt time.Time
	// Revision rises with every change of a credential, so it shows whether the backup or the database knows better.
	Revision      int64
	Secret, Admin []byte
	// Hashes are those of its keys and hosts. Each has a salt of its own.
	Hashes [][]byte
}

func hasAllCredentials(schema int64) bool {
	return slices.Contains(migrations.Tables(schema), "network_keys")
}

func readAccess(ctx context.Context, tx pgx.Tx) ([]access, error) {
	if schema, err := migrations.Stored(ctx, tx); err != nil || !hasAllCredentials(schema) {
		return nil, err
	}
	rows, _ := tx.Query(ctx, `
		SELECT id, created_at, revision, secret_hash, (SELECT admin_hash FROM installation), ARRAY(
			SELECT secret_hash FROM network_keys WHERE network = id UNION ALL SELECT secret_hash FROM host_credentials WHERE network = id)
		FROM networks`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[access])
}

// revokeAgain takes from the restored tables what has been revoked since the backup.
// That includes every join token, since any may have been used.
func (f *File) revokeAgain(ctx context.Context, tx pgx.Tx, replaced []access) error {
	if !hasAllCredentials(f.Manifest.Schema) {
		return nil
	}
	var batch pgx.Batch
	for _, a := range replaced {
		batch.Queue(`
			WITH outdated AS (
				UPDATE networks SET revision = $3, secret_hash = $4 WHERE id = $1 AND created_at = $2 AND revision < $3 RETURNING id
			), keys AS (
				DELETE FROM network_keys USING outdated WHERE network = id AND secret_hash <> ALL ($6)
			), hosts AS (
				DELETE FROM host_credentials USING outdated WHERE network = id AND secret_hash <> ALL ($6)
			)
			UPDATE installation SET admin_hash = $5 FROM outdated WHERE id = $7`,
			a.Network, a.CreatedAt, a.Revision, a.Secret, a.Admin, a.Hashes, domain.DefaultNetwork)
	}
	batch.Queue(`SELECT setval(pg_get_serial_sequence('networks', 'revision'), max(revision)) FROM networks`)
	batch.Queue(`DELETE FROM invitations`)
	return tx.SendBatch(ctx, &batch).Close()
}

// stillValid leaves out the secrets that the database no longer takes, so that they overwrite none that it does.
func (c credentials) stillValid(ctx context.Context, tx pgx.Tx) (credentials, error) {
	var secret, admin auth.SecretHash
	err := tx.QueryRow(ctx, `SELECT (SELECT secret_hash FROM networks WHERE id = $1), (SELECT admin_hash FROM installation)`,
		domain.DefaultNetwork).Scan(&secret, &admin)
	if !secret.Matches(c.NetworkSecret) {
		c.NetworkSecret = ""
	}
	if !admin.Matches(c.AdminToken) {
		c.AdminToken = ""
	}
	return c, err
}
