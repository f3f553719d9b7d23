package domain

import "slices"

func (s *State) addInstance(i *Instance) {
	insert(s.instances, i.ID, i)
	if i.State == InstanceStateStopped {
		s.retireInstance(i)
		return
	}
	s.indexMembership(i, enter)
	s.indexInstance(i, enter)
	for player := range i.Players {
		s.indexPresence(i, player, enter)
	}
}

func (s *State) retireInstance(i *Instance) {
	s.retiring = append(s.retiring, retirement{i.StoppedAt, refTo(KindInstance, i.ID)})
}

// indexMembership keeps the indexes that hold an instance from its creation until it has stopped.
func (s *State) indexMembership(i *Instance, sign sign) {
	s.occupy(i, sign)
	if !i.orphan() {
		pool := &existing(s.groups, i.Group).pool
		setMember(pool.members, sign, i.ID, i)
		pool.numbers.update(sign, i.Number)
	}
}

// indexInstance keeps the indexes that depend on how an instance, its host and its group stand.
func (s *State) indexInstance(i *Instance, sign sign) {
	if !i.State.Active() {
		return
	}
	g := s.groups[i.Group]
	pool := &g.pool
	if i.queued() {
		waiting := &pool.queued
		if i.Reason == StartByOperator {
			waiting = &pool.requested
		}
		waiting.update(sign, int64(i.CreatedAt)*InstancesLimit+int64(i.Number), i)
		return
	}
	pool.unnamed += int(sign) * (i.PlayerCount() - len(i.Players))
	pool.players += int(sign) * i.PlayerCount()
	if i.Port == PortPassed {
		pool.passed += int(sign)
		return
	}
	pool.active += int(sign)
	if len(g.Rollouts) > 0 && !i.Soaking {
		g.indexRelease(i, sign)
	}
	if i.State == InstanceStateDraining {
		pool.draining += int(sign)
		if i.DrainReason == DrainIdle {
			pool.idleDraining.update(sign, 0, i)
		}
		return
	}
	if i.Soaking {
		if pool.canary = nil; sign == enter {
			pool.canary = i
		}
		return
	}
	if g.Scaling.Mode != "" && !i.Silent {
		g.indexPlaces(i, sign)
	}
	if i.reserved() {
		if i.Held && i.Silent {
			pool.silent += int(sign)
		}
		return
	}
	pool.warm[i.Variant] += int(sign)
	if i.booting() {
		pool.booting.update(sign, int64(i.CreatedAt), i)
		return
	}
	if i.RenewalDeadline != 0 {
		pool.renewals.update(sign, int64(i.RenewalDeadline), i)
	}
	if s.hosts[i.Host].Admin == HostDraining {
		pool.onDrainingHost.update(sign, int64(i.ReadyAt), i)
	}
	if i.Silent {
		pool.silent += int(sign)
	}
	if s.hosts[i.Host].Health == HostOffline {
		pool.onOfflineHost.update(sign, int64(i.ReadyAt), i)
	}
	if !s.usable(i) {
		if i.routable() && s.takesLogins(g) {
			s.fallbackHubs.update(sign, int64(i.load()), i)
		}
		return
	}
	pool.ready.update(sign, int64(i.ReadyAt), i)
	if i.load() == 0 {
		pool.idle.update(sign, int64(i.ReadyAt), i)
	}
	if i.Reason == StartByOperator {
		pool.operatorStarted.update(sign, int64(i.ReadyAt), i)
	}
	if s.usableHub(i) {
		s.hubs.update(sign, int64(i.load()), i)
	}
}

func (s *State) indexPresence(i *Instance, player PlayerID, sign sign) {
	for other := range s.whereabouts.of(player) {
		if other != i && other.Group == i.Group {
			s.groups[i.Group].pool.twice += int(sign)
			break
		}
	}
	s.whereabouts.set(sign, player, i)
	s.groups[i.Group].countHubPlayer(player, sign)
}

func (s *State) editInstance(id InstanceID, edit func(*Instance)) {
	i := existing(s.instances, id)
	before, occupied := s.registryEntry(i), i.PlayerCount() > 0
	s.indexInstance(i, takeOut)
	edit(i)
	if i.UpdatedAt = s.time; occupied && i.PlayerCount() == 0 {
		i.EmptiedAt = s.time
	}
	s.indexInstance(i, enter)
	s.reviseRegistry(before, s.registryEntry(i))
	note(s, &s.changes.Instances, i)
}

// reindexAround edits a host or a group, on which the indexes of its instances depend.
func (s *State) reindexAround(instances map[InstanceID]*Instance, edit func()) {
	affected := slices.Collect(byID(instances))
	before := make([]Server, len(affected))
	for n, i := range affected {
		before[n] = s.registryEntry(i)
		s.indexInstance(i, takeOut)
	}
	edit()
	for n, i := range affected {
		s.indexInstance(i, enter)
		s.reviseRegistry(before[n], s.registryEntry(i))
	}
}
