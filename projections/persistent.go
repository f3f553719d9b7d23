package projections

import (
	"spawner/api/wire"
	"spawner/domain"
)

// PersistentServers describes the persistent groups with their servers, by ID.
func (f *Follower) PersistentServers() []wire.PersistentServer {
	servers, _ := Read(f, func(state *domain.State) ([]wire.PersistentServer, error) {
		servers := []wire.PersistentServer{}
		for g := range state.Groups() {
			if g.Type != domain.Persistent {
				continue
			}
			server := wire.PersistentServer{Group: groupOf(state, g, now()), Killed: g.Killed}
			for i := range g.Members() { // there is at most one
				server.Instance = instanceOf(state, i)
			}
			servers = append(servers, server)
		}
		return servers, nil
	})
	return servers
}
