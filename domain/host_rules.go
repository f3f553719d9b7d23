package domain

// hostFaultPause is long enough that a host with a full disk is not tried in a tight loop.
const hostFaultPause = 10 * Second

func (s *step) settleHost(h *Host) {
	if h.Health != HostOffline && s.due(s.sinceListening(s.watchHost(h.ID).heardAt).Add(s.settings.HostOfflineAfter)) {
		s.changeHost(h, &HostHealthChanged{Host: h.ID, Health: HostOffline, Detail: "no keep-alive for " + s.settings.HostOfflineAfter.String()})
		s.watchHost(h.ID).wentOffline = s.position
		s.clearHostTroubles(h, topicClock, topicTwin, topicForeign) // only keep-alives could tell of them
	}
	if s.due(h.PausedUntil) {
		s.emit(&HostPauseChanged{Host: h.ID})
	}
	if h.Admin == HostDraining && len(h.instances) == 0 && s.worldLeaving(h) == nil {
		s.emit(&HostAdminChanged{Host: h.ID, Admin: HostMaintenance})
	}
	s.watchHostHealth(h)
	s.watchMaintenance(h)
	s.watchDisk(h)
	s.touchAwaitingRoom()
}

func (s *step) touchAwaitingRoom() {
	for id := range byID(s.awaitingRoom) {
		s.touch(refTo(KindGroup, id))
	}
}

// changeHost emits a fact that also bears on everything that the host runs.
func (s *step) changeHost(h *Host, fact Fact) {
	s.emit(fact)
	s.because(s.position)
	for i := range byID(h.instances) {
		s.touch(refTo(KindInstance, i.ID))
		s.touch(refTo(KindSession, i.Session))
		s.touch(refTo(KindGroup, i.Group))
	}
}

// DrainHost empties a host: idle servers are replaced elsewhere first, and games play to their end.
type DrainHost struct {
	Host HostID
}

func (c DrainHost) decide(s *step) (Done, error) { return Done{}, s.setHostAdmin(c.Host, HostDraining) }

// ActivateHost ends a host's maintenance or its deactivation, or calls off its drain.
type ActivateHost struct {
	Host HostID
}

func (c ActivateHost) decide(s *step) (Done, error) {
	if h := s.hosts[c.Host]; h != nil && h.Settings.Deactivated {
		s.changeHost(h, &HostConfigured{Host: h.ID, Settings: HostEdit{Deactivated: new(false)}.appliedTo(h.Settings)})
		if h.Admin == HostActive {
			return Done{}, nil
		}
	}
	return Done{}, s.setHostAdmin(c.Host, HostActive)
}

func (s *step) setHostAdmin(id HostID, to HostAdmin) error {
	h, err := s.knownHost(id)
	if err != nil {
		return err
	}
	if !HostAdminMachine.Allows(h.Admin, to) {
		return refuse(Conflict, "host %s is %s, so it cannot become %s", id, h.Admin, to)
	}
	s.changeHost(h, &HostAdminChanged{Host: id, Admin: to})
	return nil
}

// RemoveHost forgets a host. One that is offline may still have instances, which
// are given up. If its agent reports again, it is a new host and they are orphans.
type RemoveHost struct {
	Host HostID
}

func (c RemoveHost) decide(s *step) (Done, error) {
	h, err := s.knownHost(c.Host)
	if err != nil {
		return Done{}, err
	}
	if h.Health != HostOffline && len(h.instances) > 0 {
		return Done{}, refuse(Conflict, "host %s is %s and still has servers (%d): drain it first", h.ID, h.Health, len(h.instances))
	}
	for i := range byID(h.instances) {
		if s.apart(); i.State.Active() {
			s.clearOut(i, &InstanceFailed{Instance: i.ID, Failure: Failure{HostLost, "its host was removed"}})
		}
		s.emit(&InstanceStopped{Instance: i.ID})
	}
	s.apart()
	s.clearHostTroubles(h, topicHealth, topicMaintenance, topicDisk, topicClock, topicTwin, topicForeign)
	s.apart()
	s.emit(&HostRemoved{h.ID})
	delete(s.observations.hosts, h.ID)
	s.touchAwaitingRoom() // a host that is gone is not settled
	return Done{}, nil
}

func (s *State) knownHost(id HostID) (*Host, error) {
	if h := s.hosts[id]; h != nil {
		return h, nil
	}
	return nil, refuse(NotFound, "no host has the ID %.80q", id)
}

// CheckIdle refuses while a server may be running that nobody would stop if the network were gone.
func (s *State) CheckIdle() error {
	for h := range s.Hosts() {
		if h.InstanceCount() > 0 && h.Health != HostOffline {
			return refuse(Conflict, "host %s still runs %d of the network's servers: "+
				"drain it, or apply a directory without groups, and wait until they have stopped",
				h.ID, h.InstanceCount())
		}
	}
	return nil
}
