package v0

import (
	"net/url"

	"spawner/domain"
)

// PersistentInput is a persistent server's settings.
type PersistentInput struct {
	Settings
	Host domain.HostID `json:"serverhost_id" required:"false" doc:"Empty lets the first start choose, and then keeps that host."`
}

// NewPersistent asks for a persistent server.
type NewPersistent struct {
	PersistentInput
	InitialPlugins
}

// Persistent is one server whose files outlast its runs.
type Persistent struct {
	ID domain.GroupID `json:"persistent_server_id"`
	PersistentInput
	Players int `json:"player_count"`
	Times
}

// Persistents is a list of persistent servers.
type Persistents struct {
	Count   int          `json:"count"`
	Servers []Persistent `json:"persistent_servers"`
}

// PersistentOf describes a persistent server.
func PersistentOf(s *domain.State, g *domain.Group) Persistent {
	return Persistent{g.ID, PersistentInput{settingsOf(s, g), g.PinnedHost()}, g.Census().Players, timesOf(g.Edited)}
}

// ListPersistents applies a query's filters and paging.
func ListPersistents(s *domain.State, parameters url.Values) (Persistents, error) {
	groups, err := PersistentServer.list(s, &query{Values: parameters})
	list := Persistents{len(groups), make([]Persistent, len(groups))}
	for n, g := range groups {
		list.Servers[n] = PersistentOf(s, g)
	}
	return list, err
}

// Create returns the command that makes the persistent server.
func (in NewPersistent) Create(s *domain.State, ids IDs) (domain.Define, error) {
	return create(s, ids, domain.Persistent, in.Name, in.InitialPlugins, in.specEdit(s, ""))
}

// Change returns the command that lays the request over a persistent server.
func (in PersistentInput) Change(s *domain.State, g *domain.Group, write Write) (domain.Define, error) {
	return change(g, write, in.specEdit(s, g.PinnedHost()))
}

// specEdit changes the host only if the request names another one, because the world would stay on the old host.
func (in PersistentInput) specEdit(s *domain.State, pinned domain.HostID) specEdit {
	return func(spec *domain.GroupSpec, write Write) error {
		if in.Host != "" && in.Host != pinned {
			if s.Host(in.Host) == nil {
				return notFound("no host has the ID %.80q", in.Host)
			}
			spec.Host = in.Host
		}
		return in.applyTo(spec, write)
	}
}
