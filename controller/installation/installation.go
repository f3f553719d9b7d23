// Package installation keeps what all of a database's controllers share, and no
// log may hold: keys, hashed credentials, and the files of templates.
package installation

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"spawner/internal/auth"
	"spawner/internal/certificate"
)

// Installation is the controllers, networks and hosts of one database.
type Installation struct {
	Key      auth.Key
	Identity certificate.Identity

	pool    *pgxpool.Pool
	keyring keyring
	// archiving leaves most connections to others, since a large file holds one for long.
	archiving *semaphore.Weighted
}

// Name keeps installations apart in a store that they share.
func (i *Installation) Name() string {
	digest := sha256.Sum256([]byte(i.Identity.Pin()))
	return hex.EncodeToString(digest[:6])
}

// Open reads the installation's keys, which the first call draws.
func Open(ctx context.Context, pool *pgxpool.Pool) (*Installation, error) {
	tlsKey, err := certificate.NewKey()
	if err != nil {
		return nil, err
	}
	key := auth.NewKey().Bytes()
	err = pool.QueryRow(ctx, `
		INSERT INTO installation (key, tls_key) VALUES ($1, $2)
		ON CONFLICT (singleton) DO UPDATE SET singleton = true RETURNING key, tls_key`, key, tlsKey).Scan(&key, &tlsKey)
	if err != nil {
		return nil, fmt.Errorf("read the installation's keys: %w", err)
	}
	i := &Installation{pool: pool, archiving: semaphore.NewWeighted(3)}
	if i.Key, err = auth.ParseKey(key); err != nil {
		return nil, err
	}
	i.Identity, err = certificate.Identify(tlsKey)
	return i, err
}
