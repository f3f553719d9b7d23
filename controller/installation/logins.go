package installation

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
	"spawner/internal/auth"
)

// How long a browser stays logged in, and how long a link waits to be used.
const (
	LoginLifetime     = 7 * 24 * time.Hour
	LoginLinkLifetime = 15 * time.Minute
)

var (
	// ErrLoggedOut means that a browser's token is unknown, too old, or of a key that was revoked or has expired.
	ErrLoggedOut = errors.New("this login has ended; log in again")
	// ErrLoginLink means the same of a link.
	ErrLoginLink = errors.New("this link has been used or has expired; `spawner dashboard` prints a new one")
)

type loginKind string

const (
	browserLogin loginKind = "browser"
	linkLogin    loginKind = "link"
)

// LogIn returns a token that stands for the credential in a browser, on any replica.
func (i *Installation) LogIn(ctx context.Context, network domain.NetworkID, as *Credential) (string, error) {
	return i.addLogin(ctx, network, as, browserLogin, LoginLifetime)
}

// NewLoginLink returns a token that [Installation.UseLoginLink] trades for the credential, once.
func (i *Installation) NewLoginLink(ctx context.Context, network domain.NetworkID, as *Credential) (string, error) {
	return i.addLogin(ctx, network, as, linkLogin, LoginLinkLifetime)
}

// NetworkSecretLoginLink is [Installation.NewLoginLink] for whoever runs the controller.
func (i *Installation) NetworkSecretLoginLink(ctx context.Context, network domain.NetworkID) (string, error) {
	known, err := i.readCredentials(ctx, network)
	if err != nil {
		return "", err
	} else if known.byName[""] == nil {
		return "", ErrNotFound
	}
	return i.NewLoginLink(ctx, network, known.byName[""])
}

func (i *Installation) addLogin(
	ctx context.Context, network domain.NetworkID, as *Credential, kind loginKind, lifetime time.Duration,
) (string, error) {
	token := auth.NewSecret()
	_, err := i.pool.Exec(ctx, `
		WITH expired AS (DELETE FROM logins WHERE expires_at < now())
		INSERT INTO logins VALUES ($1, $2, $3, $4, now() + $5)`, digest(token), network, kind, as.hash, lifetime)
	return token, err
}

const validLogin = ` FROM logins WHERE digest = $1 AND network = $2 AND kind = $3 AND expires_at > now()`

// LoggedIn returns the credential that a browser's token stands for.
func (i *Installation) LoggedIn(ctx context.Context, network domain.NetworkID, token string) (*Credential, error) {
	login := i.pool.QueryRow(ctx, `SELECT secret_hash`+validLogin, digest(token), network, browserLogin)
	return i.credentialOf(ctx, network, login, ErrLoggedOut)
}

// UseLoginLink spends a link.
func (i *Installation) UseLoginLink(ctx context.Context, network domain.NetworkID, token string) (*Credential, error) {
	login := i.pool.QueryRow(ctx, `DELETE`+validLogin+` RETURNING secret_hash`, digest(token), network, linkLogin)
	return i.credentialOf(ctx, network, login, ErrLoginLink)
}

// LogOut voids a browser's token.
func (i *Installation) LogOut(ctx context.Context, token string) error {
	_, err := i.pool.Exec(ctx, `DELETE FROM logins WHERE digest = $1`, digest(token))
	return err
}

func (i *Installation) credentialOf(ctx context.Context, network domain.NetworkID, login pgx.Row, refusal error) (*Credential, error) {
	var hash auth.SecretHash
	if err := login.Scan(&hash); errors.Is(err, pgx.ErrNoRows) {
		return nil, refusal
	} else if err != nil {
		return nil, err
	}
	if credential := i.keyring.of(network).withHash(hash); credential != nil {
		return credential, nil
	}
	fresh, err := i.readCredentials(ctx, network)
	if err != nil {
		return nil, err
	}
	if credential := fresh.withHash(hash); credential != nil {
		return credential, nil
	}
	return nil, refusal
}

func (c *credentials) withHash(hash auth.SecretHash) *Credential {
	for _, candidate := range c.byName {
		if bytes.Equal(candidate.hash, hash) && !candidate.expired() {
			return candidate
		}
	}
	return nil
}
