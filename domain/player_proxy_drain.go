package domain

import "fmt"

// lingers is true of a draining proxy that takes logins, and so may never run empty by itself.
func (i *Instance) lingers() bool { return i.proxy() && i.drainsEndlessly() && i.Port != PortPassed }

func firstLingering(instances map[InstanceID]*Instance) (first *Instance) {
	for id, i := range instances {
		if i.lingers() && (first == nil || id < first.ID) {
			first = i
		}
	}
	return first
}

// heldUpBy is the symptom of work that waits for such a proxy for longer than a drain should take.
func (s *step) heldUpBy(proxy *Instance, kind IncidentKind, work string) symptom {
	return symptom{kind: kind, severity: Warning, activateAfter: s.timeouts(proxy).Drain, explain: func() (string, string) {
		return "PROXY_IN_USE", fmt.Sprintf("%s waits for the players of proxy %s to leave. "+
			"Point DNS or your load balancer at other proxies, or run `spawner servers stop %[2]s`.", work, proxy.Name())
	}}
}
