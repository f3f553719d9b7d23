// Package auth makes and checks Spawner's credentials. Those of servers and
// controllers derive from one installation key, so any controller can check or
// reissue them. The others must be revocable, so they are drawn and stored hashed.
package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash"
	"strings"
	"sync"

	"spawner/domain"
)

const keySize = 32

// Key is the installation key. Make one with [NewKey] or [ParseKey]; using the
// zero Key panics, since anyone could derive its credentials.
type Key struct {
	// Closures, because fmt prints unexported fields by reflection, past any
	// String method, and follows pointers for some verbs.
	material func() [keySize]byte
	mac      func(message []byte) []byte
}

// NewKey draws a key.
func NewKey() Key {
	var material [keySize]byte
	rand.Read(material[:])
	return keyOf(material)
}

// ParseKey reads what [Key.Bytes] wrote.
func ParseKey(stored []byte) (Key, error) {
	if len(stored) != keySize {
		return Key{}, fmt.Errorf("the installation key has %d bytes, expected %d", len(stored), keySize)
	}
	return keyOf([keySize]byte(stored)), nil
}

// KeyFromSecret returns the key of an external bus. It stands apart from the
// installation's, so that NATS can be set up before any database.
func KeyFromSecret(secret string) (Key, error) {
	if err := CheckSecret(secret); err != nil {
		return Key{}, err
	}
	return keyOf(sha256.Sum256([]byte("spawner bus key\x00" + secret))), nil
}

func keyOf(material [keySize]byte) Key {
	// Every request of a server is checked, and keying a hash takes longer than using it.
	keyed := sync.Pool{New: func() any { return hmac.New(sha256.New, material[:]) }}
	return Key{
		material: func() [keySize]byte { return material },
		mac: func(message []byte) []byte {
			mac := keyed.Get().(hash.Hash)
			defer keyed.Put(mac)
			mac.Reset()
			mac.Write(message)
			return mac.Sum(nil)
		},
	}
}

// Bytes returns the key for storage.
func (k Key) Bytes() []byte {
	material := k.material()
	return material[:]
}

func (Key) String() string { return "[installation key]" }

// InstanceToken returns a server's bearer token, which names its network and
// instance. Whether that instance still lives is for the caller to check.
func (k Key) InstanceToken(network domain.NetworkID, instance domain.InstanceID) string {
	return string(network) + "." + string(instance) + "." + k.derive("instance", string(network), string(instance))
}

// VerifyInstanceToken returns whom a token was issued to, if this key issued it.
func (k Key) VerifyInstanceToken(token string) (domain.NetworkID, domain.InstanceID, bool) {
	network, rest, _ := strings.Cut(token, ".")
	instance, signature, _ := strings.Cut(rest, ".")
	if !Equal(signature, k.derive("instance", network, instance)) {
		return "", "", false
	}
	return domain.NetworkID(network), domain.InstanceID(instance), true
}

// ControllerPassword returns what admits a controller to the bus.
func (k Key) ControllerPassword() string { return k.derive("controller") }

// SystemPassword returns what lets a controller end connections to an external bus.
func (k Key) SystemPassword() string { return k.derive("system") }

// ClusterPassword returns what admits a server to an external bus's cluster.
func (k Key) ClusterPassword() string { return k.derive("route") }

// PeerToken returns what lets one controller forward commands to another.
func (k Key) PeerToken() string { return k.derive("peer") }

// RecoveryKey returns the password of the installation's backups.
func (k Key) RecoveryKey() string { return k.derive("recovery") }

// BusIssuerSeed returns the 32 bytes behind the key pair that signs admissions to the bus.
func (k Key) BusIssuerSeed() []byte { return k.sign("bus-issuer") }

// derive returns a signature in characters that are safe in shells, URLs and headers.
func (k Key) derive(parts ...string) string {
	return base64.RawURLEncoding.EncodeToString(k.sign(parts...))
}

// sign prefixes each part with its length, so that no two lists sign alike.
func (k Key) sign(parts ...string) []byte {
	message := make([]byte, 0, 128)
	for _, part := range parts {
		message = binary.AppendUvarint(message, uint64(len(part)))
		message = append(message, part...)
	}
	return k.mac(message)
}

// Equal compares credentials in a time that depends only on their lengths.
func Equal(given, expected string) bool { return hmac.Equal([]byte(given), []byte(expected)) }
