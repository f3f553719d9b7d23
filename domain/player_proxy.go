package domain

import (
	"net/netip"
)

// MinecraftPort is the one that a client tries unless it is told another.
const MinecraftPort = 25565

// AnyAddress is where a proxy listens unless it is told another.
const AnyAddress = "0.0.0.0"

// PublicEndpoint is where players reach a proxy on its host. Other servers have none.
type PublicEndpoint struct {
	Address string `json:"address"`
	Port    uint16 `json:"port"`
}

// AddrPort returns the endpoint, which is not valid if it has no IP address or no port.
func (p PublicEndpoint) AddrPort() netip.AddrPort {
	address, err := netip.ParseAddr(p.Address)
	if err != nil || address.Zone() != "" || p.Port == 0 {
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(address.Unmap(), p.Port)
}

// proxy looks at the instance and not its group, whose type may change once the instance has stopped.
func (i *Instance) proxy() bool { return i.Public.Port != 0 }

// reportingBackend is [step.reportingInstance] for reports that a proxy may not make, such as joins and quits.
func (s *step) reportingBackend(id InstanceID) (*Instance, error) {
	i, err := s.reportingInstance(id)
	if err == nil && i.proxy() {
		return nil, refuse(Conflict, "instance %s is a proxy, which reports its players as connections", i.ID)
	}
	return i, err
}

// countProxyPlayers records only the number of a proxy's players, since each is also listed on some other server.
func (s *step) countProxyPlayers(proxy *Instance, players []PlayerID) {
	w := s.watchProxy(ProxyID(proxy.ID))
	count := s.hearRoster(w, func(yield func(PlayerID, InstanceID) bool) {
		for _, player := range players {
			if !yield(player, s.lastServerOf(w, player)) {
				return
			}
		}
	})
	s.apart()
	s.count(proxy, count)
}

// ProxyHeartbeat is the heartbeat of a proxy that only counts its players.
type ProxyHeartbeat struct {
	Instance InstanceID
	Ready    bool
	Players  int
}

// ProxyLease answers a [ProxyHeartbeat].
type ProxyLease struct {
	State InstanceState `json:"lifecycleState"`
	// Accepting says whether the proxy should let players in.
	Accepting bool `json:"acceptingConnections"`
	// Milliseconds is how long that holds without another answer.
	Milliseconds int64 `json:"controlLeaseMs"`
}

func (ProxyHeartbeat) isObservation() {}

func (c ProxyHeartbeat) decide(s *step) (ProxyLease, error) {
	if c.Players < 0 || c.Players > PlayersLimit {
		return ProxyLease{}, refuse(Invalid, "playerCount must be from 0 to %d, not %d", PlayersLimit, c.Players)
	}
	i, err := s.reportingInstance(c.Instance)
	switch {
	case err != nil:
		return ProxyLease{}, err
	case !i.proxy():
		return ProxyLease{}, refuse(Conflict, "instance %s is no proxy", i.ID)
	case !i.State.Active():
		return ProxyLease{}, refuse(Conflict, "instance %s is %s", i.ID, i.State)
	}
	s.hear(i)
	if c.Ready && i.State.beforeReady() {
		s.markReady(i, "")
	}
	s.count(i, c.Players)
	return ProxyLease{i.State, c.Ready && i.State == InstanceStateRunning, int64(s.timeouts(i).PlayerStale / Millisecond)}, nil
}
