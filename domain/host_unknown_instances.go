package domain

import (
	"fmt"
	"slices"
)

// UnknownInstances are those on a host that the state does not know. Those whose mark is in this log become orphans
// through [RecordOrphan]; the others are not ours to stop, and go into a [ReportForeign].
type UnknownInstances []InstanceReport

// observeForeign keeps new servers out of the room that unknown ones take, up to all that the host offers.
func (s *step) observeForeign(h *Host, unknown UnknownInstances) {
	var taken Resources
	for _, server := range unknown {
		if server.State == RuntimePreparing || server.State == RuntimeRunning {
			taken.CPU += min(max(server.Resources.CPU, 0), h.Offer.Allocatable.CPU-taken.CPU)
			taken.Memory += min(max(server.Resources.Memory, 0), h.Offer.Allocatable.Memory-taken.Memory)
		}
	}
	if taken != h.Foreign {
		s.emit(&HostForeignChanged{Host: h.ID, Taken: taken})
	}
}

// HostForeignChanged records how much of a host is taken by servers that this log does not know.
type HostForeignChanged struct {
	Host  HostID    `json:"hostId"`
	Taken Resources `json:"taken,omitzero"`
}

// Type implements [Fact].
func (*HostForeignChanged) Type() EventType { return "host.foreign_changed" }

func (e *HostForeignChanged) apply(s *State) {
	s.editHost(e.Host, func(h *Host) { h.Foreign = e.Taken })
}

// RecordOrphan records a server that this log once ordered and no longer wants, and stops it.
type RecordOrphan struct {
	Host    HostID
	Runtime InstanceReport
}

func (c RecordOrphan) decide(s *step) (Done, error) {
	if err := CheckGeneratedID(c.Runtime.Instance); err != nil {
		return Done{}, refuse(Invalid, "orphan: %v", err)
	}
	if _, err := s.knownHost(c.Host); err != nil {
		return Done{}, err
	}
	if s.instances[c.Runtime.Instance] == nil {
		found := &InstanceOrphaned{Instance: c.Runtime.Instance, Host: c.Host}
		if s.groups[c.Runtime.Group] != nil {
			found.Group = c.Runtime.Group
		}
		s.emit(found)
	}
	return Done{}, nil
}

// ReportForeign names those of a keep-alive's [UnknownInstances] whose mark this log lacks. They are left running. A
// keep-alive with no unknown instances ends the incident.
type ReportForeign struct {
	Host      HostID
	Instances []InstanceID
}

func (ReportForeign) isObservation() {}

func (c ReportForeign) decide(s *step) (Done, error) {
	h, err := s.knownHost(c.Host)
	if err != nil {
		return Done{}, err
	}
	s.watchHost(h.ID).foreign = c.Instances
	t := hostTrouble(topicForeign, h)
	if len(c.Instances) == 0 || h.Health == HostOffline {
		s.clear(t)
		return Done{}, nil
	}
	s.raise(t, symptom{kind: ForeignRuntimes, severity: Critical, occurrences: len(c.Instances), explain: func() (string, string) {
		return "UNKNOWN_LOG_MARK", fmt.Sprintf("Host %s has servers that this event log never ordered, such as %.32q: "+
			"the database may be empty, wrong or restored. "+
			"They are left alone. "+
			"Use the right database, or stop them with `spawner host sweep %[1]s`.",
			h.ID, slices.Min(c.Instances))
	}})
	return Done{}, nil
}

// SweepHost is an operator's decision to stop the servers on a host that this log
// never ordered. Its result lists them.
type SweepHost struct {
	Host HostID
}

func (c SweepHost) decide(s *step) ([]InstanceID, error) {
	if _, err := s.knownHost(c.Host); err != nil {
		return nil, err
	}
	var swept []InstanceID
	for _, id := range s.watchHost(c.Host).foreign {
		if s.instances[id] == nil && CheckGeneratedID(id) == nil {
			s.apart()
			s.emit(&InstanceOrphaned{Instance: id, Host: c.Host})
			swept = append(swept, id)
		}
	}
	if swept == nil {
		return nil, refuse(Conflict, "host %s has reported no server that this log does not know", c.Host)
	}
	return swept, nil
}
