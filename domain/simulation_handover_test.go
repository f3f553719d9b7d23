package domain

func handoverLandmarks() []landmark {
	return append(landmarksOf("port", PortMovable, PortPassed), landmarksOf("handover", "closed", "vacated")...)
}

// offerPort is what a proxy's bridge does beside each heartbeat. Some bridges are too old for it.
func (s *simServer) offerPort() {
	if s.publicPort == 0 || !s.speaks() || s.instance[0]%4 == 0 {
		return
	}
	offer := OfferPort{Instance: s.instance, Vacated: s.portClosed && s.chance(20)}
	s.transmit(func() {
		decide(s.world, Request{Actor: InstanceActor(s.instance)}, offer, func(turn PortTurn, _ error) {
			if turn.Close {
				s.portClosed = true
				s.reached.note("handover", "closed")
			}
			if offer.Vacated {
				s.reached.note("handover", "vacated")
			}
		})
	})
}

func (w *world) checkHandover(fact Fact) {
	switch e := fact.(type) {
	case *InstancePortChanged:
		w.reached.note("port", string(e.Port))
		old, heirs := w.replica.Instance(e.Instance), 0
		for _, i := range w.replica.Host(old.Host).proxies {
			if i.Replaces == old.ID && i.routable() {
				heirs++
			}
		}
		w.expect(e.Port != PortPassed || heirs == 1, "%s passed its port to %d proxies that are ready", old.Name(), heirs)
	case *InstanceStopping:
		if i := w.replica.Instance(e.Instance); e.Reason == StopDrainDeadline && w.replica.Group(i.Group).Type == Proxy {
			w.expect(i.DrainReason == DrainOrdered || i.DrainReason == DrainGroupDisabled || i.Port == PortPassed,
				"%s drops its players, and nobody has asked for that", i.Name())
		}
		server := w.server(e.Instance)
		serves := server != nil && server.state == RuntimeRunning && !server.portClosed
		w.expect(!serves || e.Reason != StopDrained || w.replica.Instance(e.Instance).DrainReason != DrainHandover,
			"proxy %s is taken for vacated, and still takes logins", e.Instance)
	}
}

// mayShareAPort allows one proxy that has the port, its heir, and any that have passed it on.
func mayShareAPort(a, b *Instance) bool {
	inTurn := a.Port == PortPassed || b.Port == PortPassed || a.Replaces == b.ID || b.Replaces == a.ID
	return a.Group == b.Group && a.Public == b.Public && inTurn
}
