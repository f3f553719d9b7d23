package backup

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"spawner/controller/installation"
	"spawner/domain"
	"spawner/internal/auth"
	"spawner/internal/datadir"
	"spawner/migrations"
)

func hasAllCredentials(schema int64) bool {
	return slices.Contains(migrations.Tables(schema), "network_keys")
}

// readAccess returns what the data directory, and the database that a restore replaces, know of the valid credentials.
func readAccess(ctx context.Context, tx pgx.Tx, dir datadir.Dir) ([]installation.Access, error) {
	remembered, err := installation.RememberedAccess(dir)
	if err != nil {
		return nil, err
	}
	if schema, err := migrations.Stored(ctx, tx); err != nil || !hasAllCredentials(schema) {
		return remembered, err
	}
	stored, err := installation.ReadAccess(ctx, tx)
	return append(stored, remembered...), err
}

// revokeAgain takes from the restored tables what has been revoked since the backup.
// That includes every join token, since any may have been used.
func (f *File) revokeAgain(ctx context.Context, tx pgx.Tx, known []installation.Access) error {
	if !hasAllCredentials(f.Manifest.Schema) {
		return nil
	}
	if err := installation.RevokeAgain(ctx, tx, known); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `SELECT setval(pg_get_serial_sequence('networks', 'revision'), max(revision)) FROM networks;
		DELETE FROM invitations`)
	return err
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
