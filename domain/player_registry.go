package domain

import (
	"cmp"
	"slices"
	"strconv"
)

// Server is an entry of the registry: an instance that proxies can send players to.
type Server struct {
	Instance       InstanceID    `json:"instanceId"`
	Name           string        `json:"name"`
	Variant        VariantID     `json:"variantId"`
	Group          GroupID       `json:"groupId"`
	GroupType      GroupType     `json:"groupType"`
	Endpoint       string        `json:"endpoint"`
	State          InstanceState `json:"lifecycleState"`
	Availability   Availability  `json:"availabilityState"`
	PlayerCount    int           `json:"playerCount"`
	MaximumPlayers int           `json:"maximumPlayers"`
	// Private says that it holds a private match.
	Private bool `json:"private,omitempty"`
}

// Registry is every [Server] at one revision. Revisions start at 1 and have no
// gaps. They derive from the log, so every replica and restart agrees on them.
type Registry struct {
	Revision int64    `json:"revision"`
	Servers  []Server `json:"servers"`
}

// RegistryChange leads from the revision before it to its own. Before or After
// is zero where the server enters or leaves the registry.
type RegistryChange struct {
	Revision      int64
	Before, After Server
}

// Registry lists the servers by the time they became ready.
func (s *State) Registry() Registry {
	var listed []*Instance
	for _, i := range s.instances {
		if s.Registered(i) {
			listed = append(listed, i)
		}
	}
	slices.SortFunc(listed, func(a, b *Instance) int {
		return cmp.Or(cmp.Compare(a.ReadyAt, b.ReadyAt), cmp.Compare(a.ID, b.ID))
	})
	servers := make([]Server, len(listed))
	for n, i := range listed {
		servers[n] = s.registryEntry(i)
	}
	return Registry{s.registryRevision, servers}
}

// Registered reports whether the registry lists the instance. A lost agent does
// not take a server out of it: the server's own heartbeats show that it lives.
func (s *State) Registered(i *Instance) bool { return i.routable() && !i.proxy() }

// ProxyName is what proxies and players call a server: "lobby-1", or the ID of a persistent server's group.
func (s *State) ProxyName(i *Instance) string {
	if g := s.groups[i.Group]; g != nil && g.Type == Persistent {
		return string(g.ID)
	}
	return i.Name()
}

// freeNumber passes over a name that a group has, such as bedwars-2, since servers and groups share their names on a proxy.
func (s *State) freeNumber(g *Group) int {
	number := g.pool.numbers.lowestFree()
	for g.pool.numbers.has(number) || s.groups[g.ID+"-"+GroupID(strconv.Itoa(number))] != nil {
		number++
	}
	return number
}

func (s *State) registryEntry(i *Instance) Server {
	if !s.Registered(i) {
		return Server{}
	}
	g, session := s.groups[i.Group], s.sessions[i.Session]
	return Server{
		Instance:       i.ID,
		Name:           s.ProxyName(i),
		Variant:        i.Variant,
		Group:          g.ID,
		GroupType:      g.Type,
		Endpoint:       i.Endpoint,
		State:          i.State,
		Availability:   i.Availability(),
		PlayerCount:    i.PlayerCount(),
		MaximumPlayers: g.placesOn(i),
		Private:        session != nil && session.Private,
	}
}

func (s *State) reviseRegistry(before, after Server) {
	if before != after {
		s.registryRevision++
		s.changes.Registry = append(s.changes.Registry, RegistryChange{Revision: s.registryRevision, Before: before, After: after})
	}
}
