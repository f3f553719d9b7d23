package domain

import (
	"cmp"
	"fmt"
	"time"
)

// SkewLimit is how far a host's clock may be off. It is well above the delay of a keep-alive, which looks like a slow clock.
const SkewLimit = 30 * Second

// The topics of a host's troubles.
const (
	topicHealth      = "host-health"
	topicMaintenance = "host-maintenance"
	topicDisk        = "host-disk"
	topicClock       = "host-clock"
	topicTwin        = "host-cloned"
	topicForeign     = "host-foreign"
)

func hostTrouble(topic string, h *Host) trouble {
	return trouble{topic: topic, scope: ScopeHost, id: string(h.ID)}
}

func (s *step) clearHostTroubles(h *Host, topics ...string) {
	for _, topic := range topics {
		s.clear(hostTrouble(topic, h))
	}
}

func (s *step) watchHostHealth(h *Host) {
	switch t := hostTrouble(topicHealth, h); {
	case h.Health == HostOnline || h.Admin == HostMaintenance || h.JoinedAt == 0:
		s.clear(t)
	case h.Health == HostRecovering:
		delay := s.settings.HostRecoveryAfter
		s.raise(t, symptom{kind: HostRecoveryStuck, severity: Warning, activateAfter: delay, explain: func() (string, string) {
			return "HOST_RECOVERING", fmt.Sprintf(
				"The agent of host %s cannot list its servers, so the host gets no new ones. Check its runtime. %s",
				h.ID, cmp.Or(s.watchHost(h.ID).listError, h.Doubt))
		}})
	default:
		severity := Warning
		if len(h.instances) > 0 {
			severity = Critical
		}
		s.raise(t, symptom{kind: HostUnavailable, severity: severity, explain: func() (string, string) {
			return string(HostLost), fmt.Sprintf(
				"Host %s has stopped reporting. Check its agent and network, or remove the host if it is gone for good.", h.ID)
		}})
	}
}

// watchMaintenance looks at intervals, since what holds a drain up lies in the groups and on other hosts.
func (s *step) watchMaintenance(h *Host) {
	t := hostTrouble(topicMaintenance, h)
	if h.Admin != HostDraining {
		s.clear(t)
		return
	}
	if !s.every(KeepAliveInterval, &s.watchHost(h.ID).inspectedAt) {
		return
	}
	for i := range byID(h.instances) {
		if i.State != InstanceStateRunning || i.reserved() {
			continue
		}
		g := s.groups[i.Group]
		if old, _ := s.replacementUnderWay(g); old == nil && !g.leaves() {
			delay := s.settings.BlockedAfter
			s.raise(t, symptom{kind: HostMaintenanceBlocked, severity: Warning, activateAfter: delay, explain: func() (string, string) {
				return "REPLACEMENT_NOT_CREATED", fmt.Sprintf(
					"Host %s cannot be drained, because %s has no replacement: %s. Make room elsewhere, or activate the host again.",
					h.ID, i.Name(), s.blockerAmong(g.choices, g, s.now, startOverrides{surge: maintenanceSurge}).Message)
			}})
			return
		}
	}
	if proxy := firstLingering(h.instances); proxy != nil {
		s.raise(t, s.heldUpBy(proxy, HostMaintenanceBlocked, "The drain of host "+string(h.ID)))
		return
	}
	s.clear(t)
}

// observeDisk marks a disk as low once it falls below its headroom. It clears that only at a quarter above the
// headroom, so that a disk at the limit does not flap.
func (s *step) observeDisk(h *Host, disk Disk) {
	switch low := h.LowDisk != (Disk{}); {
	case disk == Disk{}:
	case !low && disk.Free < disk.Headroom:
		s.emit(&HostDiskChanged{Host: h.ID, Low: disk})
	case low && disk.Free-disk.Headroom >= disk.Headroom/4:
		s.emit(&HostDiskChanged{Host: h.ID})
	}
}

func (s *step) watchDisk(h *Host) {
	t := hostTrouble(topicDisk, h)
	if h.LowDisk == (Disk{}) {
		s.clear(t)
		return
	}
	s.raise(t, symptom{kind: HostDiskLow, severity: Warning, explain: func() (string, string) {
		return "DISK_BELOW_HEADROOM", fmt.Sprintf("The disk of host %s fell to %d MiB free, below its headroom of %d MiB. "+
			"It gets no new servers until you free some space.",
			h.ID, h.LowDisk.Free/MiB, h.LowDisk.Headroom/MiB)
	}})
}

func (s *step) observeClock(h *Host, clock Time) {
	if clock == 0 {
		return
	}
	t, limit := hostTrouble(topicClock, h), time.Duration(SkewLimit)
	if s.incidents[t.fingerprint()] != nil {
		limit /= 2
	}
	skew, direction := clock.UTC().Sub(s.now.UTC()), "ahead of"
	if skew < 0 {
		direction = "behind"
	}
	if skew.Abs() < limit {
		s.clear(t)
		return
	}
	s.raise(t, symptom{kind: HostClockSkew, severity: Warning, activateAfter: s.settings.BlockedAfter, explain: func() (string, string) {
		return "CLOCK_SKEW", fmt.Sprintf("The clock of host %s is about %s %s the controller's. "+
			"Deadlines do not depend on it, but the times in its logs do. Synchronise it.",
			h.ID, skew.Abs().Round(10*time.Second), direction)
	}})
}

func (s *step) observeTwin(h *Host, machine string) {
	t := hostTrouble(topicTwin, h)
	if machine == "" {
		s.clear(t)
		return
	}
	s.raise(t, symptom{kind: HostCloned, severity: Critical, explain: func() (string, string) {
		return "SECOND_AGENT", fmt.Sprintf("A second agent, on the machine %.64q, has a copy of the credential of host %s, and was refused. "+
			"Give that machine a new data directory, and a token from `spawner host add`.", machine, h.ID)
	}})
}
