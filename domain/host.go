package domain

import (
	"cmp"
	"iter"
	"math"
)

// HostHealth says whether the owner can see and trust a host.
type HostHealth string

// The states of a host's health.
const (
	HostRecovering HostHealth = "RECOVERING" // in contact, but with no inventory to trust
	HostOnline     HostHealth = "ONLINE"
	HostOffline    HostHealth = "OFFLINE"
)

// HostAdmin says what the operator wants of a host.
type HostAdmin string

// The states of a host's administration.
const (
	HostActive      HostAdmin = "ACTIVE"
	HostDraining    HostAdmin = "DRAINING"
	HostMaintenance HostAdmin = "MAINTENANCE"
)

// HostHealthMachine declares how a host's health moves.
var HostHealthMachine = newMachine(HostRecovering,
	arrow("reconcile", HostOnline, HostRecovering),
	arrow("doubt", HostRecovering, HostOnline, HostOffline),
	arrow("lose", HostOffline, HostRecovering, HostOnline),
)

// HostAdminMachine declares how a host's administration moves.
var HostAdminMachine = newMachine(HostActive,
	arrow("drain", HostDraining, HostActive),
	arrow("empty", HostMaintenance, HostDraining),
	arrow("activate", HostActive, HostDraining, HostMaintenance),
)

// Host is a machine with an agent.
type Host struct {
	ID HostID `json:"id"`
	Tracked
	Offer  HostOffer  `json:"offer"`
	Health HostHealth `json:"health"`
	Admin  HostAdmin  `json:"admin"`

	Settings  HostSettings `json:"settings,omitzero"`
	CreatedAt Time         `json:"createdAt"`
	UpdatedAt Time         `json:"updatedAt"`
	// JoinedAt is when its agent was first heard. Until then the host is offline, and nobody is alarmed by that.
	JoinedAt      Time `json:"joinedAt,omitzero"`
	DeactivatedAt Time `json:"deactivatedAt,omitzero"`
	// Update is forgotten when the target version changes.
	Update HostUpdate `json:"update,omitzero"`

	// PausedUntil keeps new instances off a host that just failed one by its own fault.
	PausedUntil Time `json:"pausedUntil,omitzero"`
	// Fault is what it was.
	Fault string `json:"fault,omitempty"`
	// LowDisk is the reading that keeps new instances off the host, until there is room again.
	LowDisk Disk `json:"lowDisk,omitzero"`
	// Foreign is what the servers that this log does not know take of the host.
	Foreign Resources `json:"foreign,omitzero"`
	// Doubt says why the host is not online.
	Doubt string `json:"doubt,omitempty"`
	// Removed is seen only in [Changes], as the host leaves the state.
	Removed bool `json:"removed,omitempty"`

	reserved  Resources
	instances map[InstanceID]*Instance // all but the stopped
	proxies   map[InstanceID]*Instance // those of them that hold a public port
}

// Reserved sums every instance that may still occupy the host, and the servers that this log does not know.
func (h *Host) Reserved() Resources { return h.reserved.plus(h.Foreign) }

// InstanceCount counts every instance that may still occupy the host.
func (h *Host) InstanceCount() int { return len(h.instances) }

// Instances yields every instance that may still occupy the host, by ID.
func (h *Host) Instances() iter.Seq[*Instance] { return byID(h.instances) }

func (h *Host) takesWork() bool { return h.Health == HostOnline && h.Admin == HostActive }

func (h *Host) takesNewServers() bool {
	return h.takesWork() && !h.Settings.Deactivated && h.PausedUntil == 0 && h.LowDisk == (Disk{}) && !h.Removed
}

// Allocatable is what the agent offers, within the operator's cap.
func (h *Host) Allocatable() Resources {
	total := h.Offer.Allocatable
	if limit := h.Settings.MemoryCap; limit > 0 {
		total.Memory = min(total.Memory, limit)
	}
	return total
}

func (h *Host) free() Resources {
	total, taken := h.Allocatable(), h.Reserved()
	return Resources{total.CPU - taken.CPU, total.Memory - taken.Memory}
}

func (h *Host) load() float64 {
	total, taken := h.Allocatable(), h.Reserved()
	return max(float64(taken.CPU)/float64(total.CPU), float64(taken.Memory)/float64(total.Memory))
}

func (s *State) admitHost(id HostID) {
	if s.hosts[id] == nil {
		s.addHost(&Host{ID: id, Health: HostRecovering, Admin: HostActive, CreatedAt: s.time})
	}
}

func (s *State) addHost(h *Host) {
	h.instances, h.proxies = map[InstanceID]*Instance{}, map[InstanceID]*Instance{}
	insert(s.hosts, h.ID, h)
	s.indexHost(h, enter)
}

func (s *State) indexHost(h *Host, sign sign) {
	if h.takesNewServers() {
		// Non-negative floats order as their bits do.
		s.placeable.update(sign, int64(math.Float64bits(h.load())), h)
	}
}

func (s *State) editHost(id HostID, edit func(*Host)) {
	h := existing(s.hosts, id)
	s.indexHost(h, takeOut)
	s.reindexAround(h.instances, func() { edit(h) })
	h.UpdatedAt = s.time
	s.indexHost(h, enter)
	note(s, &s.changes.Hosts, h)
}

// occupy takes or frees an instance's reservation on its host.
func (s *State) occupy(i *Instance, sign sign) {
	if i.Host == "" {
		return
	}
	h := existing(s.hosts, i.Host)
	s.indexHost(h, takeOut)
	setMember(h.instances, sign, i.ID, i)
	if i.proxy() {
		setMember(h.proxies, sign, i.ID, i)
	}
	h.reserved.CPU += Millicores(sign) * i.Resources.CPU
	h.reserved.Memory += Bytes(sign) * i.Resources.Memory
	s.indexHost(h, enter)
}

// HostOffered registers a host, or changes what it can give.
type HostOffered struct {
	Host  HostID    `json:"hostId"`
	Offer HostOffer `json:"offer"`
}

// Type implements [Fact].
func (*HostOffered) Type() EventType { return "host.offered" }

func (e *HostOffered) apply(s *State) {
	s.admitHost(e.Host)
	s.editHost(e.Host, func(h *Host) { h.Offer, h.JoinedAt = e.Offer, cmp.Or(h.JoinedAt, s.time) })
}

// HostHealthChanged takes an arrow of [HostHealthMachine].
type HostHealthChanged struct {
	Host   HostID     `json:"hostId"`
	Health HostHealth `json:"health"`
	Detail string     `json:"detail,omitempty"`
}

// Type implements [Fact].
func (*HostHealthChanged) Type() EventType { return "host.health_changed" }

func (e *HostHealthChanged) apply(s *State) {
	s.editHost(e.Host, func(h *Host) {
		HostHealthMachine.move(&h.Health, e.Health)
		h.Doubt = e.Detail
	})
}

// HostAdminChanged takes an arrow of [HostAdminMachine].
type HostAdminChanged struct {
	Host  HostID    `json:"hostId"`
	Admin HostAdmin `json:"admin"`
}

// Type implements [Fact].
func (*HostAdminChanged) Type() EventType { return "host.admin_changed" }

func (e *HostAdminChanged) apply(s *State) {
	s.editHost(e.Host, func(h *Host) { HostAdminMachine.move(&h.Admin, e.Admin) })
}

// HostPauseChanged keeps new instances off a host for a while, or ends that.
type HostPauseChanged struct {
	Host  HostID `json:"hostId"`
	Until Time   `json:"until,omitzero"`
	// Fault is why the start failed, in the agent's words.
	Fault string `json:"fault,omitempty"`
}

// Type implements [Fact].
func (*HostPauseChanged) Type() EventType { return "host.pause_changed" }

func (e *HostPauseChanged) apply(s *State) {
	s.editHost(e.Host, func(h *Host) { h.PausedUntil, h.Fault = e.Until, e.Fault })
}

// HostDiskChanged records that a host's disk fell below its headroom, or with no reading that it has room again.
type HostDiskChanged struct {
	Host HostID `json:"hostId"`
	Low  Disk   `json:"low,omitzero"`
}

// Type implements [Fact].
func (*HostDiskChanged) Type() EventType { return "host.disk_changed" }

func (e *HostDiskChanged) apply(s *State) {
	s.editHost(e.Host, func(h *Host) { h.LowDisk = e.Low })
}

// HostRemoved forgets a host that has no instances.
type HostRemoved struct {
	Host HostID `json:"hostId"`
}

// Type implements [Fact].
func (*HostRemoved) Type() EventType { return "host.removed" }

func (e *HostRemoved) apply(s *State) {
	s.editHost(e.Host, func(h *Host) {
		if len(h.instances) > 0 {
			contradict("host %s still has instances", h.ID)
		}
		h.Removed = true
	})
	delete(s.hosts, e.Host)
}
