package domain

import "cmp"

// deadBridgeAfter is how long an empty server may answer pings while its bridge is silent, before it counts as
// failed. It outlasts a brief outage of the API, during which replacements could not report either.
const deadBridgeAfter = 5 * Minute

// ReportHang is a bridge's report that its server's game thread has stopped taking heartbeats. The server is silent from
// then on, since a proxy throws its players off the network about when [Timeouts.Health] would pass.
type ReportHang struct {
	Instance InstanceID
}

func (c ReportHang) decide(s *step) (Done, error) {
	i, err := s.reportingBackend(c.Instance)
	if err != nil {
		return Done{}, err
	}
	if i.State != InstanceStateRunning && i.State != InstanceStateDraining {
		return Done{}, refuse(Conflict, "instance %s is %s, and only a running or draining one can hang", i.ID, i.State)
	}
	if !i.Hung {
		s.forgetPings(i)
		s.emit(&InstanceHung{Instance: i.ID})
		s.watch(i).fellSilent = s.position
	}
	return Done{}, nil
}

// forgetPings is for a server that falls silent: a ping from before that is no evidence.
func (s *step) forgetPings(i *Instance) {
	w := s.watch(i)
	w.pingFailed, w.pingEmpty = false, false
}

// hear notes a sign of life. Pings and quits are none while a server hangs, since other threads may handle them.
func (s *step) hear(i *Instance) {
	if i.Hung {
		return
	}
	s.endStall(i)
	w := s.watch(i)
	w.HeardAt, w.pingFailed = s.now, false
	if i.Silent && i.State.Active() {
		s.emit(&InstanceSilenceChanged{Instance: i.ID, Silent: false})
		s.apart()
	}
}

// watchHealth takes a silent server out of routing. It fails the server only if a ping or an offline host also shows
// a fault, so that a broken path from bridges to the controller ends no game.
func (s *step) watchHealth(i *Instance) {
	w, health := s.watch(i), s.timeouts(i).Health
	heard := s.sinceListening(w.HeardAt)
	if !s.due(heard.Add(health)) {
		return
	}
	if !i.Silent {
		s.forgetPings(i)
		s.apart()
		s.emit(&InstanceSilenceChanged{Instance: i.ID, Silent: true})
		w.fellSilent = s.position
	}
	if !s.due(heard.Add(2 * health)) {
		return
	}
	switch s.because(w.fellSilent); {
	case s.hosts[i.Host].Health == HostOffline && s.groups[i.Group].Type == Persistent && i.State == InstanceStateRunning:
		// Nothing could take its place, so it may as well be there when its host returns.
	case s.hosts[i.Host].Health == HostOffline && s.onlyProxiesSeeItWork(i):
	case s.hosts[i.Host].Health == HostOffline:
		s.because(s.watchHost(i.Host).wentOffline)
		s.fail(i, Failure{HostLost, "it has been silent since " + heard.String() + ", and its host is offline"})
	case s.predecessorOf(i) != nil: // which would answer a ping
		s.fail(i, Failure{HealthTimeout, "it has been silent since " + heard.String() + ", while it waited for its port"})
	case w.pingFailed:
		s.fail(i, Failure{HealthTimeout, "it has been silent since " + heard.String() + ", and does not answer a ping"})
	case w.pingEmpty && s.due(heard.Add(deadBridgeAfter)):
		s.fail(i, Failure{HealthTimeout, "its bridge has been silent since " + heard.String() + ", and a ping shows nobody on it"})
	default:
		s.keepPinging(i)
	}
}

// onlyProxiesSeeItWork is the second witness of a server without a bridge: a proxy keeps no players on one that is dead.
func (s *step) onlyProxiesSeeItWork(i *Instance) bool {
	if !s.hasNoBridge(i) || len(i.Players) == 0 {
		return false
	}
	var seen Time
	for player := range i.Players {
		seen = max(seen, s.watch(i).seen[player])
	}
	return !s.reached(s.sinceListening(seen).Add(loginLifetime))
}

func (s *step) keepPinging(i *Instance) {
	if s.every(KeepAliveInterval, &s.watch(i).pingedAt) {
		s.Orders = append(s.Orders, s.order(i, Ping))
	}
}

// hasNoBridge reports whether only pings tell of the server.
func (s *State) hasNoBridge(i *Instance) bool {
	v := s.variants[i.Checksum]
	return v != nil && v.Ready == ReadyByPing
}

func (s *step) observePing(i *Instance, ping PingResult, stage GameStage) {
	w, players := s.watch(i), min(max(ping.Players, 0), PlayersLimit) // a plugin may claim any number
	w.pingFailed, w.pingEmpty = !ping.Answered, !ping.Answered || players == 0
	w.seenEmpty = ping.Answered && players == 0
	s.touch(refTo(KindInstance, i.ID))
	if !ping.Answered || !i.State.Active() || !s.hasNoBridge(i) {
		return
	}
	s.hear(i)
	if i.State.beforeReady() && s.mayBecomeReady(i, stage) {
		s.markReady(i, "")
	}
	s.confirmRoster(i, players == 0 && len(i.Players) == 0)
	if !i.SelfCounted {
		s.count(i, s.credibleCount(i, players))
	}
}

// credibleCount is zero if a ping tells of nobody whom proxies have not named. It is also zero for a count far beyond the
// server's places, which some plugin has made up or taken from the whole network.
func (s *State) credibleCount(i *Instance, pinged int) int {
	places := cmp.Or(s.Places(i), PlayersLimit)
	if pinged <= len(i.Players) || pinged > 2*places {
		return 0
	}
	return min(pinged, places)
}
