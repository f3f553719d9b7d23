package domain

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
			s.emit(&OrphanFound{Instance: id, Host: c.Host})
			swept = append(swept, id)
		}
	}
	if swept == nil {
		return nil, refuse(Conflict, "host %s has reported no server that this log does not know", c.Host)
	}
	return swept, nil
}

// CheckIdle refuses while a server may be running that nobody would stop if the network were gone.
func (s *State) CheckIdle() error {
	for h := range s.Hosts() {
		if h.InstanceCount() > 0 && h.Health != HostOffline {
			return refuse(Conflict, "host %s still runs %d of the network's servers: drain it, or apply a directory without groups, and wait until they have stopped",
				h.ID, h.InstanceCount())
		}
	}
	return nil
}
