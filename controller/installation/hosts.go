package installation

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
	"spawner/internal/auth"
)

// InvitationLifetime is how long a machine has to join.
const InvitationLifetime = 24 * time.Hour

var (
	// ErrUnknownHost means that a host's credential is wrong or was revoked.
	ErrUnknownHost = errors.New("the host is unknown or was removed; `spawner host add` prints a token with which it can join")
	// ErrInvitation means that a join token cannot be used.
	ErrInvitation = errors.New("the join token has been used or has expired; `spawner host add` prints a new one")
	// ErrHostID means that a machine may join, but not under that ID.
	ErrHostID = errors.New("this machine cannot have that host ID")
)

// Invite returns a secret with which one machine can join. If it names a host,
// it works for that ID only, and replaces the credential that the host has. It does not outlast its issuer's key.
func (i *Installation) Invite(
	ctx context.Context, network domain.NetworkID, host domain.HostID, issuer domain.Actor,
) (invitation string, expires time.Time, err error) {
	invitation = auth.NewSecret()
	err = i.pool.QueryRow(ctx, `
		WITH swept AS (DELETE FROM invitations WHERE expires_at < now())
		INSERT INTO invitations
		VALUES ($1, $2, $3, least(now() + $4, (SELECT expires_at FROM network_keys WHERE network = $2 AND 'key:' || name = $5)), $5)
		RETURNING expires_at`,
		digest(invitation), network, host, InvitationLifetime, issuer).Scan(&expires)
	return invitation, expires, err
}

// digest needs no salt, since invitations and logins are drawn, not chosen.
func digest(token string) []byte { return new(sha256.Sum256([]byte(token)))[:] }

// Join trades an invitation for a credential. The host draws its secret itself,
// so one that never gets the reply can ask again. A refusal leaves the invitation unused.
func (i *Installation) Join(ctx context.Context, network domain.NetworkID, host domain.HostID, invitation, secret string) error {
	return pgx.BeginFunc(ctx, i.pool, func(tx pgx.Tx) error {
		var invited domain.HostID
		err := tx.QueryRow(ctx, `DELETE FROM invitations WHERE digest = $1 AND network = $2 AND expires_at > now() RETURNING host`,
			digest(invitation), network).Scan(&invited)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return ErrInvitation
		case err != nil:
			return err
		case invited != "" && invited != host:
			return fmt.Errorf("%w: the token was made for %s", ErrHostID, invited)
		}
		return setCredential(ctx, tx, network, host, secret, invited == host)
	})
}

// Enrol gives a credential to a controller's own host. It takes the ID from
// another machine only if hadID says that this host had it before.
func (i *Installation) Enrol(ctx context.Context, network domain.NetworkID, host domain.HostID, secret string, hadID bool) error {
	if err := i.CheckHost(ctx, network, host, secret); !errors.Is(err, ErrUnknownHost) {
		return err
	}
	return pgx.BeginFunc(ctx, i.pool, func(tx pgx.Tx) error { return setCredential(ctx, tx, network, host, secret, hadID) })
}

func setCredential(ctx context.Context, tx pgx.Tx, network domain.NetworkID, host domain.HostID, secret string, replace bool) error {
	result, err := tx.Exec(ctx, `
		WITH revised AS (`+revise+`)
		INSERT INTO host_credentials VALUES ($1, $2, $3) ON CONFLICT (network, host) DO UPDATE SET secret_hash = $3 WHERE $4`,
		network, host, auth.HashSecret(secret), replace)
	if err == nil && result.RowsAffected() == 0 {
		return fmt.Errorf("%w: another machine is %s; choose another --id, or replace it with `spawner host add %[2]s`", ErrHostID, host)
	}
	return err
}

// CheckHost returns [ErrUnknownHost] unless the secret is the host's.
func (i *Installation) CheckHost(ctx context.Context, network domain.NetworkID, host domain.HostID, secret string) error {
	var hash auth.SecretHash
	err := i.pool.QueryRow(ctx, `SELECT secret_hash FROM host_credentials WHERE network = $1 AND host = $2`, network, host).Scan(&hash)
	if errors.Is(err, pgx.ErrNoRows) || err == nil && !hash.Matches(secret) {
		return ErrUnknownHost
	}
	return err
}

// Revoke deletes a host's credential and the invitations that name it, and reports whether there were any.
func (i *Installation) Revoke(ctx context.Context, network domain.NetworkID, host domain.HostID) (found bool, err error) {
	err = i.pool.QueryRow(ctx, `
		WITH revised AS (`+revise+`),
			credential AS (DELETE FROM host_credentials WHERE network = $1 AND host = $2 RETURNING host),
			invitation AS (DELETE FROM invitations WHERE network = $1 AND host = $2 RETURNING host)
		SELECT EXISTS (SELECT FROM credential) OR EXISTS (SELECT FROM invitation)`, network, host).Scan(&found)
	return found, err
}
