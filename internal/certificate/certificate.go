// Package certificate gives an installation TLS without a certificate authority.
// Its controllers share one key, and clients know them by that key's [wire.Pin].
package certificate

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"time"

	"spawner/api/wire"
)

// pinnedName is what a client with a pin asks for. It gets the installation's own
// certificate, so that renewing an operator's certificate locks out no host.
const pinnedName = "spawner.internal"

func pinOf(certificate *x509.Certificate) wire.Pin {
	return wire.PinOf(certificate.RawSubjectPublicKeyInfo)
}

// ClientConfig trusts the pinned key and nothing else. With no pin it returns
// nil, which stands for the system's authorities.
func ClientConfig(p wire.Pin) *tls.Config {
	if p == "" {
		return nil
	}
	return &tls.Config{
		ServerName:         pinnedName,
		MinVersion:         tls.VersionTLS13,
		InsecureSkipVerify: true, // VerifyConnection is stricter
		VerifyConnection: func(state tls.ConnectionState) error {
			if found := pinOf(state.PeerCertificates[0]); found != p {
				return &tls.CertificateVerificationError{
					UnverifiedCertificates: state.PeerCertificates,
					Err:                    fmt.Errorf("the server is not the pinned controller: its key is %s, not %s", found, p),
				}
			}
			return nil
		},
	}
}

// NewKey draws a private key, in the form that [Identify] reads.
func NewKey() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	return x509.MarshalECPrivateKey(key)
}

// Identity is how an installation's controllers prove who they are.
type Identity struct {
	own tls.Certificate
}

// Identify makes a self-signed certificate for a key.
func Identify(storedKey []byte) (Identity, error) {
	key, err := x509.ParseECPrivateKey(storedKey)
	if err != nil {
		return Identity{}, fmt.Errorf("read the installation's TLS key: %w", err)
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Spawner"},
		DNSNames:    []string{pinnedName},
		NotBefore:   time.Now().AddDate(0, 0, -1),
		NotAfter:    time.Now().AddDate(10, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return Identity{}, err
	}
	leaf, err := x509.ParseCertificate(signed)
	return Identity{tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key, Leaf: leaf}}, err
}

// Pin names the identity's key.
func (i Identity) Pin() wire.Pin { return pinOf(i.own.Leaf) }

// ServerConfig presents the operator's certificate, if there is one, to all but clients with a pin.
func (i Identity) ServerConfig(given *tls.Certificate) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if given == nil || hello.ServerName == pinnedName {
				return &i.own, nil
			}
			return given, nil
		},
	}
}
