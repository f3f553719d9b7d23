package wire

import (
	"slices"
	"strings"

	"spawner/domain"
)

// Role says what a credential may do within its network.
type Role string

// The roles. Named keys have any but the last.
const (
	// Viewer reads, and changes nothing.
	Viewer Role = "viewer"
	// Moderator also handles players.
	Moderator Role = "moderator"
	// Builder reads as a viewer does, and looks after the settings and maps of some groups.
	Builder Role = "builder"
	// Proxy opens the proxy routes and the queue.
	Proxy Role = "proxy"
	// Operator does all but manage credentials.
	Operator Role = "operator"
	// Owner is the role of the network's own secret.
	Owner Role = "owner"
)

// KeyRoles lists the roles that a named key can have.
var KeyRoles = []Role{Viewer, Moderator, Builder, Proxy, Operator}

// Rights are a role, with the groups to which it is limited. The zero value opens nothing.
type Rights struct {
	Role   Role
	Groups []domain.GroupID
}

// KeyGroupsLimit bounds [Rights.Groups].
const KeyGroupsLimit = 100

// Operates reports whether the holder may run programs on the hosts, so that nothing of the network need be kept from them.
func (r Rights) Operates() bool { return r.Role == Operator || r.Role == Owner }

// Moderates reports whether the holder may handle players.
func (r Rights) Moderates() bool { return r.Operates() || r.Role == Moderator }

// Edits reports whether the holder may change any of the network's files.
func (r Rights) Edits() bool { return r.Operates() || r.Role == Builder }

// Builds reports whether the holder may look after a group.
func (r Rights) Builds(group domain.GroupID) bool {
	return r.Operates() || r.Role == Builder && slices.Contains(r.Groups, group)
}

// String is the same only for the same rights.
func (r Rights) String() string {
	if len(r.Groups) == 0 {
		return string(r.Role)
	}
	names := make([]string, len(r.Groups))
	for n, group := range r.Groups {
		names[n] = string(group)
	}
	return string(r.Role) + " of " + strings.Join(names, ", ")
}

// KeyName names a key within its network.
type KeyName string

// Actor is how events name whoever used the key, or with no name the network's own secret.
func (n KeyName) Actor() domain.Actor {
	if n == "" {
		return domain.Operator
	}
	return "key:" + domain.Actor(n)
}

// NewKey asks for a named key.
type NewKey struct {
	Name KeyName `json:"name"`
	Role Role    `json:"role" enum:"viewer,moderator,builder,proxy,operator"`
	// Groups are a builder's. No other role has any.
	Groups []domain.GroupID `json:"groupIds,omitzero" maxItems:"100"`
	// ExpiresAt is left out for a key that works until it is revoked.
	ExpiresAt domain.Time `json:"expiresAt,omitzero"`
}

// Rights are those that the key gives.
func (k NewKey) Rights() Rights { return Rights{Role: k.Role, Groups: k.Groups} }

// Key is a named credential of a network.
type Key struct {
	NewKey
	// Label is what a key was asked to be called, if its name was made from that.
	Label     string      `json:"label,omitempty"`
	CreatedAt domain.Time `json:"createdAt"`
}
