package wire

import "spawner/domain"

// NewNetwork asks for a network.
type NewNetwork struct {
	ID domain.NetworkID `json:"networkId"`
}

// Credentials are shown once, since only a hash of the secret is kept.
type Credentials struct {
	Network domain.NetworkID `json:"networkId"`
	Secret  string           `json:"secret"`
}

// Network is a tenant, and who runs it.
type Network struct {
	ID        domain.NetworkID `json:"networkId"`
	CreatedAt domain.Time      `json:"createdAt"`
	// Owner is the name of the controller that decides for it, if one does.
	Owner string          `json:"owner,omitempty"`
	Head  domain.Position `json:"head"`
}

// Cluster is the controllers as one network meets them.
type Cluster struct {
	Network
	Controllers []Controller `json:"controllers"`
	// RecoveryKeyUnseen says that there are backups, and that no operator has asked for their key.
	RecoveryKeyUnseen bool `json:"recoveryKeyUnseen,omitempty"`
	// BackedUpInPlace lists the worlds whose latest backup is on their own machine, and would be lost with them.
	BackedUpInPlace []domain.GroupID `json:"backedUpInPlace,omitempty"`
}

// Controller is a living controller, with its standing in one network.
type Controller struct {
	Name      string      `json:"name"`
	URL       string      `json:"url"`
	Version   string      `json:"version"`
	StartedAt domain.Time `json:"startedAt"`
	Leader    bool        `json:"leader"`
	Owner     bool        `json:"owner"`
	Leaving   bool        `json:"leaving"`
	// Silent means that it is frozen, or cut off from the database.
	Silent bool `json:"silent"`
	// CannotReachOwner means that its writes fail.
	CannotReachOwner bool `json:"cannotReachOwner"`
	// Following is false while it cannot load the network.
	Following  bool `json:"following"`
	HostsHeard int  `json:"hostsHeard"`
	// Lag is how many committed events its readers had yet to see, within the last second or so.
	Lag int64 `json:"lag"`
}
