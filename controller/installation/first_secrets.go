package installation

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
	"spawner/internal/auth"
)

// FirstSecret is a credential that an installation has from its first start:
// the default network's secret, or the administrator's token.
type FirstSecret struct {
	installation *Installation
	// read selects the hash, and create takes one.
	read, create string
}

// DefaultSecret is that of the default network, which exists once it has one.
func (i *Installation) DefaultSecret() FirstSecret {
	const id = `'` + string(domain.DefaultNetwork) + `'`
	return FirstSecret{
		installation: i,
		read:         `SELECT secret_hash FROM networks WHERE id = ` + id,
		create:       `INSERT INTO networks (id, secret_hash) VALUES (` + id + `, $1) ON CONFLICT DO NOTHING`,
	}
}

// AdminToken registers networks, and opens what concerns them all.
func (i *Installation) AdminToken() FirstSecret {
	return FirstSecret{
		installation: i,
		read:         `SELECT admin_hash FROM installation`,
		create:       `UPDATE installation SET admin_hash = $1 WHERE admin_hash IS NULL`,
	}
}

// ForgetAdminToken revokes the token, so that another can be offered.
func (i *Installation) ForgetAdminToken(ctx context.Context) error {
	_, err := i.pool.Exec(ctx, `WITH revised AS (`+revise+`) UPDATE installation SET admin_hash = NULL`, domain.DefaultNetwork)
	return err
}

// Hash is nil until the secret has been set.
func (s FirstSecret) Hash(ctx context.Context) (hash auth.SecretHash, err error) {
	if err = s.installation.pool.QueryRow(ctx, s.read).Scan(&hash); errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return hash, err
}

// Offer sets the secret, unless it has been set.
func (s FirstSecret) Offer(ctx context.Context, secret string) error {
	_, err := s.installation.pool.Exec(ctx, s.create, auth.HashSecret(secret))
	return err
}
