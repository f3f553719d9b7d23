package natstest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"spawner/internal/bus/natsconf"
)

// certify gives a server a certificate for loopback from a new authority, which the result trusts.
func certify(t testing.TB, server *natsconf.Config) *tls.Config {
	dir := t.TempDir()
	save := func(name, kind string, content []byte, err error) string {
		require.NoError(t, err)
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	authorityPublic, authorityKey, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	public, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	expiry := time.Now().AddDate(0, 0, 7)

	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "authority"}, NotAfter: expiry,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	signed, err := x509.CreateCertificate(rand.Reader, authority, authority, authorityPublic, authorityKey)
	server.CAFile = save("ca.pem", "CERTIFICATE", signed, err)
	authority, err = x509.ParseCertificate(signed)
	require.NoError(t, err)

	signed, err = x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: "member"}, NotAfter: expiry, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, authority, public, authorityKey)
	server.CertFile = save("cert.pem", "CERTIFICATE", signed, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	server.KeyFile = save("key.pem", "PRIVATE KEY", encoded, err)

	trusted := x509.NewCertPool()
	trusted.AddCert(authority)
	return &tls.Config{RootCAs: trusted}
}
