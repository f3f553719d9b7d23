package backup

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/controller/installation"
	"spawner/domain"
	"spawner/internal/auth"
)

const network = domain.DefaultNetwork

// issuer gives out a site's credentials, and remembers how to try each.
type issuer struct {
	site
	*installation.Installation
	checks map[string]func(*installation.Installation) bool
}

func (s site) openInstallation() *installation.Installation {
	i, err := installation.Open(s.t.Context(), s.pool)
	require.NoError(s.t, err)
	return i
}

func newIssuer(t *testing.T) issuer {
	s := newSite(t)
	i := issuer{s, s.openInstallation(), map[string]func(*installation.Installation) bool{}}
	secret, err := i.CreateNetwork(t.Context(), network, "")
	i.noteSecret("secret", secret, err)
	require.NoError(t, s.dir.NetworkSecret().Save(secret))
	i.resetAdmin("admin")
	return i
}

func (i issuer) noteSecret(name, secret string, err error) {
	require.NoError(i.t, err)
	i.checks[name] = func(at *installation.Installation) bool {
		_, err := at.Authenticate(i.t.Context(), network, secret)
		return err == nil
	}
}

func (i issuer) addKey(name wire.KeyName) {
	secret, err := i.CreateKey(i.t.Context(), network, wire.NewKey{Name: name, Role: wire.Viewer}, "")
	i.noteSecret(string(name), secret, err)
}

func (i issuer) addHost(id domain.HostID) {
	secret := auth.NewSecret()
	require.NoError(i.t, i.Enrol(i.t.Context(), network, id, secret, false))
	i.checks[string(id)] = func(at *installation.Installation) bool {
		return at.CheckHost(i.t.Context(), network, id, secret) == nil
	}
}

func (i issuer) resetAdmin(name string) {
	token := auth.NewSecret()
	require.NoError(i.t, i.ForgetAdminToken(i.t.Context()))
	require.NoError(i.t, i.AdminToken().Offer(i.t.Context(), token))
	require.NoError(i.t, i.dir.AdminToken().Save(token))
	i.checks[name] = func(at *installation.Installation) bool {
		hash, err := at.AdminToken().Hash(i.t.Context())
		return err == nil && hash.Matches(token)
	}
}

// workingAfter restores a backup at a site, and names the credentials that work there.
func (i issuer) workingAfter(file *File, at site) []string {
	at.replaceWith(file)
	return i.workingAt(at)
}

func (i issuer) workingAt(at site) (names []string) {
	restored := at.openInstallation()
	for name, works := range i.checks {
		if works(restored) {
			names = append(names, name)
		}
	}
	return names
}

func TestWhatWasRevokedSinceABackupStaysRevoked(t *testing.T) {
	t.Parallel()
	i, standby, ctx := newIssuer(t), newSite(t), t.Context()
	i.addKey("kept-key")
	i.addKey("revoked-key")
	i.addHost("kept-host")
	i.addHost("revoked-host")
	invitation, _, err := i.Invite(ctx, network, "", domain.Operator)
	require.NoError(t, err)
	older := i.backUp()
	assert.Len(t, i.workingAfter(older, standby), len(i.checks))
	assert.ErrorIs(t, standby.openInstallation().Join(ctx, network, "late", invitation, auth.NewSecret()), installation.ErrInvitation)

	_, err = i.Revoke(ctx, network, "revoked-host")
	require.NoError(t, err)
	assert.NotContains(t, i.workingAfter(older, i.site), "revoked-host")
	i.resetAdmin("next-admin")
	assert.NotContains(t, i.workingAfter(older, i.site), "admin")

	require.NoError(t, i.DeleteKey(ctx, network, "revoked-key"))
	rotated, err := i.RotateSecret(ctx, network)
	i.noteSecret("next-secret", rotated, err)
	require.NoError(t, i.dir.NetworkSecret().Save(rotated))
	i.addKey("later-key")
	newer := i.backUp()
	lasting := []string{"kept-key", "kept-host", "next-secret", "next-admin"}
	assert.ElementsMatch(t, lasting, i.workingAfter(older, i.site))
	saved, err := credentialsIn(i.dir)
	require.NoError(t, err)
	assert.Equal(t, newer.credentials, saved)

	all := slices.Concat(lasting, []string{"later-key"})
	assert.ElementsMatch(t, all, i.workingAfter(newer, i.site), "a restore can be undone")
	assert.ElementsMatch(t, all, i.workingAfter(newer, standby), "a database that is older than the backup has no say")
	assert.ElementsMatch(t, all, i.workingAfter(newer, busyStranger(t)), "nor has another installation")
}

func TestANetworksLastKeyStaysRevoked(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	i.addKey("only")
	file := i.backUp()
	require.NoError(t, i.DeleteKey(t.Context(), network, "only"))
	assert.ElementsMatch(t, []string{"secret", "admin"}, i.workingAfter(file, i.site))
}

func TestADataDirectoryKeepsWhatItsDatabaseHasLost(t *testing.T) {
	t.Parallel()
	i, ctx := newIssuer(t), t.Context()
	i.addKey("kept")
	i.addKey("revoked")
	i.addHost("removed")
	file := i.backUp()
	revocations, err := i.OpenRevocations(ctx, i.dir)
	require.NoError(t, err)
	require.NoError(t, i.DeleteKey(ctx, network, "revoked"))
	_, err = i.Revoke(ctx, network, "removed")
	require.NoError(t, err)
	require.NoError(t, revocations.Refresh(ctx))
	lasting := []string{"secret", "admin", "kept"}

	revocations, err = busyStranger(t).openInstallation().OpenRevocations(ctx, i.dir)
	require.NoError(t, err)
	require.NoError(t, revocations.Refresh(ctx), "a start on the wrong database")

	empty := newSite(t)
	empty.dir = i.dir
	assert.ElementsMatch(t, lasting, i.workingAfter(file, empty))

	standby := newSite(t)
	assert.Len(t, i.workingAfter(file, standby), len(i.checks))
	_, err = standby.openInstallation().OpenRevocations(ctx, i.dir)
	require.NoError(t, err)
	assert.ElementsMatch(t, lasting, i.workingAt(standby))
}

func busyStranger(t *testing.T) site {
	s := newIssuer(t).site
	s.column(`UPDATE networks SET revision = 1000`)
	return s
}
