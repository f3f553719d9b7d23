// Package datadir lays out the directory in which Spawner keeps all that it owns on a machine.
package datadir

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/durable"
)

// Dir is the path of a data directory.
type Dir string

const (
	addressFile    = "controller.json"
	membershipFile = "host.json"
)

func (d Dir) join(name string) string { return filepath.Join(string(d), name) }

// Postgres holds the private database.
func (d Dir) Postgres() string { return d.join("postgres") }

// NATS holds the JetStream store, which may be deleted while Spawner is down.
func (d Dir) NATS() string { return d.join("nats") }

// Layers holds a controller's copies of each network's layers.
func (d Dir) Layers() string { return d.join("layers") }

// LayerCache holds an agent's copies of layers.
func (d Dir) LayerCache() string { return d.join("layer-cache") }

// Archives holds the events that were pruned from each network's log.
func (d Dir) Archives() string { return d.join("archives") }

// Backups holds the backups that a controller keeps on its own disk.
func (d Dir) Backups() string { return d.join("backups") }

// Reserve is a file that keeps room back for the day on which the disk is full.
func (d Dir) Reserve() string { return d.join("reserve") }

// Access has the hashes of the credentials that were valid when the controller last ran.
func (d Dir) Access() string { return d.join("access.json") }

// Troubles has those that the controller has told its webhooks of.
func (d Dir) Troubles() string { return d.join("troubles.json") }

// Agent holds this machine's servers.
func (d Dir) Agent() string { return d.join("agent") }

// SecretFile is the path of a credential that is kept for client commands.
type SecretFile string

// NetworkSecret holds the secret of the default network.
func (d Dir) NetworkSecret() SecretFile { return SecretFile(d.join("network-secret")) }

// AdminToken holds the administrator's token.
func (d Dir) AdminToken() SecretFile { return SecretFile(d.join("admin-token")) }

// RecoveryKey holds what opens an installation's backups. It has that one's name, so that it outlasts a new database.
func (d Dir) RecoveryKey(installation string) SecretFile {
	return SecretFile(d.join("recovery-key-" + installation))
}

// Read returns "" if none is saved.
func (f SecretFile) Read() (string, error) {
	secret, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(secret)), err
}

// Save replaces the secret.
func (f SecretFile) Save(secret string) error { return replaceFile(string(f), []byte(secret+"\n")) }

// Address is how a controller is reached.
type Address struct {
	URL string   `json:"url"`
	Pin wire.Pin `json:"pin,omitempty"`
}

// Address is where this directory's controller last listened, or zero.
func (d Dir) Address() (Address, error) { return JSONFile[Address](d.join(addressFile)).Read() }

// SaveAddress lets client commands find the controller.
func (d Dir) SaveAddress(address Address) error {
	return JSONFile[Address](d.join(addressFile)).Save(address)
}

// Membership is what makes this machine a host of a network.
type Membership struct {
	Address
	Network domain.NetworkID `json:"networkId"`
	Host    domain.HostID    `json:"hostId"`
	Secret  string           `json:"secret"`
	// Confirmed is false until a controller has accepted the secret.
	Confirmed bool `json:"confirmed"`
}

// Membership is zero if no agent has used the directory.
func (d Dir) Membership() (Membership, error) {
	return JSONFile[Membership](d.join(membershipFile)).Read()
}

// SaveMembership replaces the host's identity and credential.
func (d Dir) SaveMembership(m Membership) error {
	return JSONFile[Membership](d.join(membershipFile)).Save(m)
}

// JSONFile is the path of a value that is kept directly in a data directory.
type JSONFile[T any] string

// Read returns the zero value if none is saved.
func (f JSONFile[T]) Read() (value T, err error) {
	path := string(f)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	} else if err != nil {
		return value, cmp.Or(Dir(filepath.Dir(path)).CheckOwner(), err)
	}
	if err := json.Unmarshal(text, &value); err != nil {
		return value, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}

// Save replaces the value.
func (f JSONFile[T]) Save(value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(string(f), append(text, '\n'))
}

func replaceFile(path string, content []byte) error {
	return durable.WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
