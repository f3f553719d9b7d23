// Package secrets keeps each network's secrets in PostgreSQL, sealed. Values
// leave it only for the launch of a server.
package secrets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/auth"
)

var (
	// ErrNotSet means that a network has no secret of that name.
	ErrNotSet = errors.New("is not set")
	// ErrNeeded refuses to delete the forwarding secret, which a new draw would make differ among running servers.
	ErrNeeded = errors.New("is what proxies and servers know each other by, so it can be set but not deleted")
	// ErrOtherKey means that a controller with another key has sealed a secret.
	ErrOtherKey = errors.New("is sealed with a key that this controller lacks: give every controller the same --secrets-key-file")
)

// shortestForwardingSecret is as long as those that Velocity itself draws.
const shortestForwardingSecret = 12

// Check refuses a value that could not reach a server whole. Its error never repeats the value.
func Check(name domain.SecretName, value string) error {
	switch {
	case value == "":
		return errors.New("a secret cannot be empty")
	case len(value) > wire.SecretLimit:
		return fmt.Errorf("a secret may have %d bytes at most", wire.SecretLimit)
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return errors.New("a secret must be UTF-8 text without NUL; encode binary data as Base64")
	case name == domain.ForwardingSecret &&
		(len(value) < shortestForwardingSecret || strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' })):
		return fmt.Errorf("%s needs at least %d characters of printable ASCII, and no spaces", name, shortestForwardingSecret)
	}
	return name.Check()
}

// Store holds the secrets of every network.
type Store struct {
	pool *pgxpool.Pool
	keys []Key // the first seals, and any opens
}

// row is a secret as the table holds it.
type row struct {
	Network domain.NetworkID
	Name    domain.SecretName
	KeyID   string
	Sealed  []byte
}

// place binds a sealed value to its row, so that it opens under no other name or network.
func (r row) place() []byte { return []byte(string(r.Network) + "/" + string(r.Name)) }

// Open seals afresh whatever the first key has not sealed, and fails if no key opens it.
func Open(ctx context.Context, pool *pgxpool.Pool, keys []Key) (*Store, error) {
	s := &Store{pool, keys}
	return s, pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `SELECT network, name, key_id, sealed FROM secrets WHERE key_id <> $1 ORDER BY network, name FOR UPDATE`,
			keys[0].id)
		outdated, err := pgx.CollectRows(rows, pgx.RowToStructByPos[row])
		if err != nil {
			return err
		}
		for _, old := range outdated {
			value, err := s.open(old)
			if err != nil {
				return err
			}
			_, err = tx.Exec(ctx, `UPDATE secrets SET key_id = $3, sealed = $4 WHERE network = $1 AND name = $2`,
				s.seal(old.Network, old.Name, value)...)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// seal returns the columns of a [row], as a query's arguments.
func (s *Store) seal(network domain.NetworkID, name domain.SecretName, value string) []any {
	key := s.keys[0]
	return []any{network, name, key.id, key.cipher.Seal(nil, nil, []byte(value), row{Network: network, Name: name}.place())}
}

func (s *Store) open(r row) (string, error) {
	n := slices.IndexFunc(s.keys, func(key Key) bool { return key.id == r.KeyID })
	if n < 0 {
		return "", fmt.Errorf("secret %s of network %s %w", r.Name, r.Network, ErrOtherKey)
	}
	value, err := s.keys[n].cipher.Open(nil, nil, r.Sealed, r.place())
	if err != nil {
		return "", fmt.Errorf("secret %s of network %s is damaged, so set it again: %w", r.Name, r.Network, err)
	}
	return string(value), nil
}

const insert = `INSERT INTO secrets (network, name, key_id, sealed) VALUES ($1, $2, $3, $4) ON CONFLICT (network, name) `

// Set creates or replaces a secret whose value has passed [Check].
func (s *Store) Set(ctx context.Context, network domain.NetworkID, name domain.SecretName, value string) error {
	_, err := s.pool.Exec(ctx, insert+`DO UPDATE SET key_id = $3, sealed = $4, updated_at = now()`, s.seal(network, name, value)...)
	return err
}

// Delete forgets a secret.
func (s *Store) Delete(ctx context.Context, network domain.NetworkID, name domain.SecretName) error {
	if name == domain.ForwardingSecret {
		return fmt.Errorf("secret %s %w", name, ErrNeeded)
	}
	result, err := s.pool.Exec(ctx, `DELETE FROM secrets WHERE network = $1 AND name = $2`, network, name)
	if err == nil && result.RowsAffected() == 0 {
		return fmt.Errorf("secret %s %w", name, ErrNotSet)
	}
	return err
}

// List names a network's secrets, in order.
func (s *Store) List(ctx context.Context, network domain.NetworkID) ([]wire.Secret, error) {
	rows, _ := s.pool.Query(ctx, `SELECT name, updated_at FROM secrets WHERE network = $1 ORDER BY name`, network)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (secret wire.Secret, err error) {
		var updated time.Time
		err = row.Scan(&secret.Name, &updated)
		secret.UpdatedAt = domain.TimeOf(updated)
		return secret, err
	})
}

// Reveal returns those of the named secrets that are set. It draws the forwarding secret when that is first wanted.
func (s *Store) Reveal(ctx context.Context, network domain.NetworkID, names []domain.SecretName) (map[domain.SecretName]string, error) {
	values, err := s.read(ctx, network, names)
	if err != nil || values[domain.ForwardingSecret] != "" || !slices.Contains(names, domain.ForwardingSecret) {
		return values, err
	}
	// Of several launches that draw one at once, all read the first.
	if _, err := s.pool.Exec(ctx, insert+`DO NOTHING`, s.seal(network, domain.ForwardingSecret, auth.NewSecret())...); err != nil {
		return nil, err
	}
	return s.read(ctx, network, names)
}

func (s *Store) read(ctx context.Context, network domain.NetworkID, names []domain.SecretName) (map[domain.SecretName]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT network, name, key_id, sealed FROM secrets WHERE network = $1 AND name = ANY($2)`, network, names)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[row])
	if err != nil {
		return nil, err
	}
	values := make(map[domain.SecretName]string, len(found))
	for _, r := range found {
		if values[r.Name], err = s.open(r); err != nil {
			return nil, err
		}
	}
	return values, nil
}
