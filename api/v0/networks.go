package v0

import (
	"cmp"

	"spawner/api/wire"
	"spawner/domain"
)

// Named asks for a network or a password of that name, or gives a network another.
type Named struct {
	Name string `json:"name"`
}

// NetworkNames is a network's ID and name.
type NetworkNames struct {
	ID   domain.NetworkID `json:"network_id"`
	Name string           `json:"network_name"`
}

// NetworkRegistered shows the network's secret, this once.
type NetworkRegistered struct {
	NetworkNames
	Password string `json:"network_password"`
	Secret   string `json:"network_secret" doc:"A copy of network_password."`
}

// NetworkChanged is the reply to a network's renaming or deletion.
type NetworkChanged struct {
	NetworkNames
	Note
}

// Network is a tenant.
type Network struct {
	ID         domain.NetworkID `json:"id"`
	Name       string           `json:"name"`
	Controller string           `json:"assigned_controller_id,omitempty"`
	Times
}

// Networks lists the caller's network.
type Networks struct {
	Count    int       `json:"count"`
	Networks []Network `json:"networks"`
}

// Login is a credential to check.
type Login struct {
	Network  domain.NetworkID `json:"network_id"`
	Password string           `json:"network_password,omitempty"`
	Secret   string           `json:"network_secret,omitempty" doc:"Another name for network_password."`
}

// Verdict is the reply to a [Login] that is right.
type Verdict struct {
	Valid bool `json:"valid"`
	Note
}

// PasswordID names a key, under both the names that clients know.
type PasswordID struct {
	ID    wire.KeyName `json:"password_id"`
	Alias wire.KeyName `json:"secret_id"`
}

// PasswordIDOf takes a key's name.
func PasswordIDOf(key wire.KeyName) PasswordID { return PasswordID{ID: key, Alias: key} }

// Password is a named key, without its secret.
type Password struct {
	PasswordID
	Name      string      `json:"name"`
	CreatedAt domain.Time `json:"created_at"`
}

// Passwords is a list of passwords.
type Passwords struct {
	Count     int        `json:"count"`
	Passwords []Password `json:"passwords"`
	Secrets   []Password `json:"secrets" doc:"A copy of passwords."`
}

// PasswordsOf describes a network's keys.
func PasswordsOf(keys []wire.Key) Passwords {
	passwords := make([]Password, len(keys))
	for n, key := range keys {
		passwords[n] = Password{PasswordIDOf(key.Name), cmp.Or(key.Label, string(key.Name)), key.CreatedAt}
	}
	return Passwords{Count: len(passwords), Passwords: passwords, Secrets: passwords}
}

// PasswordCreated shows the password, this once.
type PasswordCreated struct {
	PasswordID
	Name     string `json:"name"`
	Password string `json:"password"`
	Secret   string `json:"secret" doc:"A copy of password."`
}

// PasswordDeleted is the reply to a password's deletion.
type PasswordDeleted struct {
	PasswordID
	Note
}
