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
		return nil, refuse(Conflict, "instance %s is a proxy, whose heartbeats alone tell of its players", i.ID)
	}
	return i, err
}

// countProxyPlayers records only the number of a proxy's players, since each is also listed on some other server.
func (s *step) countProxyPlayers(proxy *Instance, players []PlayerID) {
	distinct := make(PlayerSet, len(players))
	for _, player := range players {
		distinct.add(player)
	}
	s.hearRoster(proxy, players, distinct)
	if s.apart(); proxy.Headcount != len(distinct) {
		s.emit(&InstanceCounted{Instance: proxy.ID, Players: len(distinct)})
	}
}
