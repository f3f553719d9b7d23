package domain

import "slices"

// A handover replaces a proxy on its own host. The heir boots beside the old proxy, and waits for the port. Once the heir
// is ready, the old proxy closes the port and keeps its players for as long as they need it.

// PortState says how a proxy stands to its public port. It is empty for one that can give the port up only by ending.
type PortState string

// The states of a port.
const (
	PortMovable PortState = "MOVABLE"
	PortPassed  PortState = "PASSED"
)

// handoverSurge lets the heir exceed its group's maximum. It takes no players until the old proxy takes no more.
const handoverSurge = 1

// lastCall is how long before its stop a proxy asks its players to log in again. Sooner, their address is less likely to
// lead elsewhere yet.
const lastCall = Minute

// SharesPorts reports whether the variant's proxies can take part in a handover. That needs a bridge, to wait for the
// port and to close it, and a configurator, to make the proxy listen on the host's own port.
func (v Variant) SharesPorts() bool { return v.Ready == ReadyByBridge && v.Configurator.IsProxy() }

// InstancePortChanged records that a proxy can hand its public port over, or that the port is now its heir's.
type InstancePortChanged struct {
	Instance InstanceID `json:"instanceId"`
	Port     PortState  `json:"port"`
}

// Type implements [Fact].
func (*InstancePortChanged) Type() EventType { return "instance.port_changed" }

func (e *InstancePortChanged) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) { i.Port = e.Port })
}

// OfferPort is a proxy's standing offer to hand its port over, which it repeats for as long as it lives.
type OfferPort struct {
	Instance InstanceID
	// Vacated says that it has closed the port, and has nobody left. A count of none could miss a login that came since.
	Vacated bool
}

// PortTurn answers an [OfferPort].
type PortTurn struct {
	// Close says that another proxy is ready to take the port.
	Close bool `json:"close"`
	// Leave says that this proxy is about to be stopped, and that a new login may reach another.
	Leave bool `json:"leave,omitzero"`
}

func (c OfferPort) decide(s *step) (PortTurn, error) {
	i, err := s.reportingInstance(c.Instance)
	switch {
	case err != nil:
		return PortTurn{}, err
	case !i.proxy():
		return PortTurn{}, refuse(Conflict, "instance %s is no proxy, and has no public port", i.ID)
	case i.State != InstanceStateRunning && i.State != InstanceStateDraining:
	case i.Port == "":
		s.emit(&InstancePortChanged{Instance: i.ID, Port: PortMovable})
	case i.Port == PortPassed && c.Vacated:
		s.stop(i, StopDrained)
	case i.Port == PortPassed:
		return PortTurn{Close: s.mayClosePort(i)}, nil
	case i.DrainDeadline != 0 && i.DrainDeadline <= s.now.Add(lastCall):
		return PortTurn{Leave: s.groups[i.Group].pool.ready.len() > 0}, nil
	}
	return PortTurn{}, nil
}

// mayClosePort keeps an old proxy listening if its heir has failed meanwhile, unless the group needs no other there.
func (s *State) mayClosePort(old *Instance) bool {
	g := s.groups[old.Group]
	if holder := s.hosts[old.Host].portHolder(g, old); holder != nil {
		return holder.routable()
	}
	return g.Plan().Start == 0 && g.pool.booting.len() == 0
}

// portHolder returns the proxy that keeps a new one of the group from its public port, besides the one named.
func (h *Host) portHolder(g *Group, besides *Instance) *Instance {
	if !g.IsProxy() {
		return nil
	}
	for i := range byID(h.proxies) {
		passed := i.Port == PortPassed && i.Group == g.ID && i.Public == g.Public
		if i.Public.Port == g.Public.Port && i != besides && !passed {
			return i
		}
	}
	return nil
}

// sharesPort reports whether another proxy of the host has, or has had, this one's port.
func (s *State) sharesPort(i *Instance) bool {
	for _, other := range s.hosts[i.Host].proxies {
		if other != i && other.Public == i.Public {
			return true
		}
	}
	return false
}

// predecessorOf returns the proxy whose port an heir waits for, or nil.
func (s *State) predecessorOf(heir *Instance) *Instance {
	old := s.instances[heir.Replaces]
	if old == nil || old.Port != PortMovable || old.Host != heir.Host || old.Public != heir.Public || !old.State.Active() {
		return nil
	}
	return old
}

// handOver passes ports to the heirs that are ready, starts the next heir, and reports whether one is on its way.
func (s *step) handOver(g *Group) (underWay bool) {
	if g.Type != Proxy {
		return false
	}
	for heir := range byID(g.pool.members) {
		switch old := s.predecessorOf(heir); {
		case old == nil || !heir.State.Active():
		case heir.routable():
			s.passPort(old)
		default:
			underWay = true
		}
	}
	ifPresent(g.pool.renewals.first(), func(oldest *Instance) { s.reached(oldest.RenewalDeadline) }) // books the wake-up
	next := s.nextHandover(g, s.now)
	if underWay || next.old == nil {
		return underWay
	}
	options, _ := s.findStartAmong(next.wanted, g, next.overrides())
	if options != nil {
		s.start(g, options, next.reason, next.old.ID)
	}
	return options != nil
}

func (s *step) passPort(old *Instance) {
	s.emit(&InstancePortChanged{Instance: old.ID, Port: PortPassed})
	if old.State == InstanceStateRunning {
		s.emit(&InstanceDraining{Instance: old.ID, Reason: DrainHandover})
	}
}

// handover is a proxy that is due to be replaced in place. The zero value is none.
type handover struct {
	old    *Instance
	wanted []VariantChoice
	reason StartReason
}

func (h handover) overrides() startOverrides {
	if h.old == nil {
		return startOverrides{}
	}
	return startOverrides{surge: handoverSurge, host: h.old.Host, succeeds: h.old}
}

func (s *State) nextHandover(g *Group, now Time) handover {
	if g.Type != Proxy {
		return handover{}
	}
	movable := func(i *Instance) bool { return i.Port == PortMovable && i.Public == g.Public && s.usable(i) }
	next := handover{g.pool.outdated.firstWhere(movable), g.choices, StartForRollout}
	if canary := g.wantedCanary(); canary != nil {
		next = handover{g.pool.ready.firstWhere(movable), canary, StartForCanary}
	} else if oldest := g.pool.renewals.first(); next.old == nil && oldest != nil && oldest.RenewalDeadline <= now && movable(oldest) {
		next = handover{oldest, g.choices, StartForRenewal}
	}
	next.wanted = slices.DeleteFunc(slices.Clone(next.wanted), func(c VariantChoice) bool { return !s.variants[c.Checksum].SharesPorts() })
	if old, _ := s.replacementUnderWay(g); old != nil || len(next.wanted) == 0 {
		return handover{}
	}
	return next
}

// settleHandedOver gives the old proxy a deadline only if something else needs it gone.
func (s *step) settleHandedOver(i *Instance) {
	switch {
	case !s.groups[i.Group].Enabled:
		s.drain(i, DrainGroupDisabled)
	case i.Silent && s.due(s.sinceListening(s.watch(i).HeardAt).Add(deadBridgeAfter)):
		s.drainWithDeadline(i, DrainRollout) // its heir answers the pings, so nothing would show that it is dead
	default:
		s.watchHealth(i)
	}
}
