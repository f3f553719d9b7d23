package installation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/auth"
)

var (
	// ErrUnknownSecret means that a network ID and secret do not belong together.
	ErrUnknownSecret = errors.New("no network has that ID and secret")
	// ErrExpired means that they do, and that the key's time is up.
	ErrExpired = errors.New("this key has expired")
)

const (
	// keySeparator follows the name in a key's secret, so that a check hashes once however many keys there are.
	keySeparator = "."
	readTimeout  = 5 * time.Second
)

// Credential is a network's own secret, or one of its named keys.
type Credential struct {
	Actor domain.Actor
	wire.Rights
	// Valid ends when the credential is revoked or expires, and with it the streams that it opened.
	Valid context.Context

	hash      auth.SecretHash
	revoke    context.CancelFunc
	expiresAt *time.Time
}

// expired reads the clock, since the timer behind Valid stands still while the machine sleeps.
func (c *Credential) expired() bool { return c.expiresAt != nil && !time.Now().Before(*c.expiresAt) }

// keyring caches credentials, so that a request needs no query and is admitted even while the database is away.
type keyring struct {
	// reading serialises reads of the database, so that wrong credentials can occupy only one connection.
	reading  sync.Mutex
	networks sync.Map // *credentials by network
	revoked  atomic.Pointer[func(domain.NetworkID)]
}

// credentials has the network's own secret under the empty name.
type credentials struct {
	revision int64
	byName   map[wire.KeyName]*Credential
}

func (k *keyring) of(network domain.NetworkID) *credentials {
	if known, found := k.networks.Load(network); found {
		return known.(*credentials)
	}
	return new(credentials)
}

func (k *keyring) forget(network domain.NetworkID) {
	k.reading.Lock()
	defer k.reading.Unlock()
	k.replace(network, new(credentials))
}

// replace keeps the credentials that are unchanged, and revokes the others.
func (k *keyring) replace(network domain.NetworkID, fresh *credentials) {
	lost := false
	for name, old := range k.of(network).byName {
		if now := fresh.byName[name]; now != nil && bytes.Equal(now.hash, old.hash) {
			fresh.byName[name] = old
		} else {
			lost = true
			old.revoke()
		}
	}
	for _, credential := range fresh.byName {
		if credential.Valid == nil {
			k.begin(network, credential)
		}
	}
	if len(fresh.byName) == 0 {
		k.networks.Delete(network)
	} else {
		k.networks.Store(network, fresh)
	}
	if lost {
		go k.tellRevoked(network)
	}
}

func (k *keyring) begin(network domain.NetworkID, c *Credential) {
	if c.expiresAt == nil || c.expired() {
		c.Valid, c.revoke = context.WithCancel(context.Background())
		return
	}
	c.Valid, c.revoke = context.WithDeadline(context.Background(), *c.expiresAt)
	context.AfterFunc(c.Valid, func() { k.tellRevoked(network) })
}

func (k *keyring) tellRevoked(network domain.NetworkID) {
	if tell := k.revoked.Load(); tell != nil {
		(*tell)(network)
	}
}

// OnRevocation has a function called whenever this replica has begun to refuse one of a network's credentials.
func (i *Installation) OnRevocation(tell func(domain.NetworkID)) { i.keyring.revoked.Store(&tell) }

func (c *credentials) match(secret string) *Credential {
	name, _, _ := strings.Cut(secret, keySeparator)
	for _, candidate := range [...]*Credential{c.byName[wire.KeyName(name)], c.byName[""]} {
		if candidate != nil && candidate.hash.Matches(secret) {
			return candidate
		}
	}
	return nil
}

// Known returns the credential if this replica has read it already and it holds, and else nil.
func (i *Installation) Known(network domain.NetworkID, secret string) *Credential {
	if credential := i.keyring.of(network).match(secret); credential != nil && !credential.expired() {
		return credential
	}
	return nil
}

// Authenticate asks the database before it refuses, so a new key works on every replica at once.
func (i *Installation) Authenticate(ctx context.Context, network domain.NetworkID, secret string) (*Credential, error) {
	if credential := i.Known(network, secret); credential != nil {
		return credential, nil
	}
	if domain.CheckConfigID(network) != nil {
		return nil, ErrUnknownSecret
	}
	fresh, err := i.readCredentials(ctx, network)
	if err != nil {
		return nil, err
	}
	switch credential := fresh.match(secret); {
	case credential == nil:
		return nil, ErrUnknownSecret
	case credential.expired():
		return nil, fmt.Errorf("%w, at %s", ErrExpired, domain.TimeOf(*credential.expiresAt))
	default:
		return credential, nil
	}
}

// RefreshCredentials reads a network's credentials again, unless they are of that revision.
func (i *Installation) RefreshCredentials(ctx context.Context, network domain.NetworkID, revision int64) (err error) {
	if i.keyring.of(network).revision != revision {
		_, err = i.readCredentials(ctx, network)
	}
	return err
}

// ForgetCredentials revokes those of a network that is gone.
func (i *Installation) ForgetCredentials(network domain.NetworkID) { i.keyring.forget(network) }

func (i *Installation) readCredentials(ctx context.Context, network domain.NetworkID) (*credentials, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	i.keyring.reading.Lock()
	defer i.keyring.reading.Unlock()

	var (
		fresh = &credentials{byName: map[wire.KeyName]*Credential{}}
		name  wire.KeyName
		read  Credential
	)
	rows, _ := i.pool.Query(ctx, `
		SELECT revision, '', $2::text, NULL, NULL, secret_hash FROM networks WHERE id = $1
		UNION ALL SELECT revision, name, role, group_ids, expires_at, network_keys.secret_hash
		FROM network_keys JOIN networks ON id = network WHERE id = $1`,
		network, wire.Owner)
	_, err := pgx.ForEachRow(rows, []any{&fresh.revision, &name, &read.Role, &read.Groups, &read.expiresAt, &read.hash}, func() error {
		read.Actor, read.hash = name.Actor(), bytes.Clone(read.hash)
		fresh.byName[name], read = new(read), Credential{}
		return nil
	})
	if err != nil {
		return nil, err
	}
	i.keyring.replace(network, fresh)
	return fresh, nil
}
