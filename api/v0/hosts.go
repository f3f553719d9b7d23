package v0

import (
	"cmp"
	"net/url"

	"spawner/api/wire"
	"spawner/domain"
)

// HostInput changes the settings that it gives.
type HostInput struct {
	Name       *string    `json:"host_name,omitempty"`
	Memory     *Megabytes `json:"maximum_memory,omitempty" doc:"A cap, in MB, on what its agent offers. Zero lifts it."`
	AccessMode *string    `json:"serverhost_access_mode,omitempty" doc:"Only stored."`
	CustomURL  *string    `json:"serverhost_custom_url,omitempty" doc:"Only stored."`
}

// Edit returns the change that the request asks for.
func (in HostInput) Edit() domain.HostEdit {
	return domain.HostEdit{Name: in.Name, MemoryCap: in.Memory.bytes(), AccessMode: in.AccessMode, CustomURL: in.CustomURL}
}

// HostRef names a host.
type HostRef struct {
	ID domain.HostID `json:"serverhost_id"`
}

// HostActivity keeps new servers off a host, or lets them on again.
type HostActivity struct {
	Deactivated *bool `json:"deactivated"`
}

// Host is a machine that has an agent, or is registered for one.
type Host struct {
	HostRef
	Network       domain.NetworkID `json:"network_id"`
	Name          string           `json:"host_name"`
	Memory        Megabytes        `json:"maximum_memory"`
	LastKeepAlive domain.Time      `json:"last_keep_alive,omitzero"`
	StartedAt     domain.Time      `json:"started_at,omitzero"`
	Deactivated   bool             `json:"deactivated"`
	DeactivatedAt domain.Time      `json:"deactivated_at,omitzero"`
	Version       domain.Version   `json:"version,omitempty"`
	TargetVersion domain.Version   `json:"targeted_version,omitempty"`
	FollowsTarget bool             `json:"auto_update_targeted_version" doc:"Its target is the controller's version."`
	JavaVersions  []int            `json:"installed_java_versions"`
	AccessMode    string           `json:"serverhost_access_mode,omitempty"`
	CustomURL     string           `json:"serverhost_custom_url,omitempty"`
	Times
}

// Hosts is a list of hosts.
type Hosts struct {
	Count int    `json:"count"`
	Hosts []Host `json:"serverhosts"`
}

// NotedHost is the reply to a write.
type NotedHost struct {
	Host
	Note
}

// VerifiedHost is the reply for a host that the network has.
type VerifiedHost struct {
	NotedHost
	Valid bool `json:"valid"`
}

// HostOf describes a host, given the controller's version.
func HostOf(network domain.NetworkID, controller domain.Version, h wire.Host) Host {
	settings := h.Settings
	return Host{
		HostRef: HostRef{h.ID}, Network: network, Name: cmp.Or(settings.Name, string(h.ID)),
		Memory:        megabytes(cmp.Or(h.Allocatable.Memory, settings.MemoryCap)),
		LastKeepAlive: h.Vitals.HeardAt, StartedAt: h.Vitals.StartedAt, Deactivated: settings.Deactivated, DeactivatedAt: h.DeactivatedAt,
		Version: h.Offer.Version, TargetVersion: settings.WantedVersion(controller), FollowsTarget: settings.TargetVersion == "",
		JavaVersions: neverNil(h.Offer.JavaVersions), AccessMode: settings.AccessMode, CustomURL: settings.CustomURL,
		Times: Times{CreatedAt: h.CreatedAt, UpdatedAt: h.UpdatedAt},
	}
}

// ListHosts applies a query's filter.
func ListHosts(network domain.NetworkID, controller domain.Version, all []wire.Host, parameters url.Values) (Hosts, error) {
	q, hosts := &query{Values: parameters}, []Host{}
	active := q.flags("active")
	for _, h := range all {
		if active.admits(!h.Settings.Deactivated) {
			hosts = append(hosts, HostOf(network, controller, h))
		}
	}
	return Hosts{len(hosts), hosts}, q.err
}
