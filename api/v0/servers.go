package v0

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strconv"

	"spawner/domain"
)

// Server is one run of a group's server or of a persistent one.
type Server struct {
	ID           domain.InstanceID `json:"server_id"`
	Network      domain.NetworkID  `json:"network_id"`
	Number       int               `json:"numerical_id"`
	State        domain.Phase      `json:"state" enum:"QUEUED,PREPARING,STARTING,AVAILABLE,INGAME,STOPPING,CLEANUP,STOPPED"`
	Host         domain.HostID     `json:"serverhost_id" doc:"Empty while it is queued."`
	IP           string            `json:"ip,omitempty"`
	Port         int               `json:"port,omitempty"`
	MinMemory    Megabytes         `json:"min_memory"`
	MaxMemory    Megabytes         `json:"max_memory"`
	MaxPlayers   int               `json:"max_players"`
	Players      int               `json:"player_count"`
	LastActivity domain.Time       `json:"last_activity" doc:"The last change of its state, settings or players."`
	Properties   domain.Properties `json:"properties" doc:"Its own, laid over its owner's."`
	Times
	ServerOwner
}

// ServerOwner has the fields of either a group or a persistent server, and for an orphan neither.
type ServerOwner struct {
	OwnerID
	GroupInfo      *GroupInfo      `json:"server_group,omitempty"`
	PersistentInfo *PersistentInfo `json:"persistent_server,omitempty"`
}

// GroupInfo is a group as its servers show it.
type GroupInfo struct {
	ID         domain.GroupID    `json:"id"`
	Name       string            `json:"name"`
	Type       Type              `json:"type" enum:"SERVER,PROXY"`
	Tags       []string          `json:"tags"`
	Properties domain.Properties `json:"properties"`
	Strategy   string            `json:"deployment_strategy"`
	Deployment Deployment        `json:"deployment_config"`
	Scaling    Scaling           `json:"scaling_config"`
	Workflows  Workflows         `json:"workflows_config"`
	Source     SourceInfo        `json:"source,omitzero"`
	Times
}

// SourceInfo is a [Source] with the whole blueprint.
type SourceInfo struct {
	Type      string         `json:"type" enum:"blueprint,image"`
	Blueprint *BlueprintInfo `json:"blueprint,omitempty"`
	Image     string         `json:"image,omitempty"`
}

// BlueprintInfo is a blueprint as servers show it.
type BlueprintInfo struct {
	ID domain.BlueprintID `json:"id"`
	BlueprintInput
	Times
}

// PersistentInfo is a persistent server as its runs show it.
type PersistentInfo struct {
	ID domain.GroupID `json:"id"`
	PersistentInput
	Times
}

// Servers is a list of servers.
type Servers struct {
	Count   int       `json:"count"`
	Servers []*Server `json:"servers"`
}

// OneServer is the reply to a server's start or change.
type OneServer struct {
	Server *Server `json:"server"`
}

// FindServer also finds one that has stopped within [domain.RetentionWindow].
func FindServer(s *domain.State, id domain.InstanceID) (*domain.Instance, error) {
	if i := s.Instance(id); i != nil {
		return i, nil
	}
	return nil, cmp.Or(Require("server_id", id), notFound("no server has the ID %.80q", id))
}

// groupView is what the servers of one group share, which a list works out once.
type groupView struct {
	ServerOwner
	recipe    domain.Recipe
	inherited domain.Properties
}

func groupViewOf(s *domain.State, g *domain.Group) *groupView {
	if g == nil {
		return &groupView{}
	}
	f, settings := &groupView{ServerOwner{OwnerID: ownerID(g)}, recipeOf(s, g), g.Properties}, settingsOf(s, g)
	if PersistentServer.includes(g) {
		f.PersistentInfo = &PersistentInfo{g.ID, PersistentInput{settings, g.PinnedHost()}, timesOf(g.Edited)}
		return f
	}
	deployment := deploymentOf(g.Placement)
	f.GroupInfo = &GroupInfo{
		ID: g.ID, Name: *settings.Name, Type: *settings.Type, Tags: settings.Tags, Properties: g.Properties,
		Strategy: deployment.Strategy, Deployment: deployment, Scaling: scalingOf(g.GroupSpec), Workflows: settings.Workflows,
		Source: SourceInfo{Type: settings.Source.Type, Image: settings.Source.Image}, Times: timesOf(g.Edited),
	}
	if b := s.Blueprint(g.Recipe.Blueprint); b != nil {
		f.GroupInfo.Source.Blueprint = &BlueprintInfo{b.ID, blueprintInputOf(b.BlueprintSpec), timesOf(b.Edited)}
	}
	return f
}

// serverCopy is what is copied from a server under the state's lock. The slower work is done after the lock is released.
type serverCopy struct {
	Server
	endpoint  string
	inherited domain.Properties
}

func (f *groupView) copyServer(s *domain.State, i *domain.Instance) serverCopy {
	memory := cmp.Or(i.Resources.Memory, f.recipe.Resources.Memory) // a queued one has no content yet
	copied := serverCopy{Server{
		ID: i.ID, Number: i.Number, State: i.Phase(), Host: i.Host,
		MinMemory: megabytes(min(f.recipe.InitialHeap, memory)), MaxMemory: megabytes(memory),
		Players: i.PlayerCount(), LastActivity: i.UpdatedAt, Properties: i.Properties,
		Times: Times{CreatedAt: i.CreatedAt, UpdatedAt: i.UpdatedAt}, ServerOwner: f.ServerOwner,
	}, i.Endpoint, f.inherited}
	if f.OwnerID != (OwnerID{}) {
		copied.MaxPlayers = s.Places(i)
	}
	return copied
}

func (copied *serverCopy) server(network domain.NetworkID) *Server {
	server := &copied.Server
	server.Network, server.Properties = network, copied.inherited.Merge(copied.Properties)
	if ip, port, err := net.SplitHostPort(copied.endpoint); err == nil {
		server.IP = ip
		server.Port, _ = strconv.Atoi(port)
	}
	return server
}

// ServerOf describes one server.
func ServerOf(s *domain.State, network domain.NetworkID, i *domain.Instance) *Server {
	return new(groupViewOf(s, s.Group(i.Group)).copyServer(s, i)).server(network)
}

// ServerSelection is the servers that pass a query's filters. It no longer needs the state.
type ServerSelection struct {
	copies     []*serverCopy
	key        func(*serverCopy) int64
	descending bool
	page       page
}

var (
	phases   = domain.Phases()
	sortKeys = map[string]func(*serverCopy) int64{
		"created_at":   func(s *serverCopy) int64 { return int64(s.CreatedAt) },
		"updated_at":   func(s *serverCopy) int64 { return int64(s.UpdatedAt) },
		"numerical_id": func(s *serverCopy) int64 { return int64(s.Number) },
		"state":        func(s *serverCopy) int64 { return int64(slices.Index(phases, s.State)) },
	}
)

// SelectServers applies a query's filters.
func SelectServers(s *domain.State, parameters url.Values) (ServerSelection, error) {
	var (
		q                   = &query{Values: parameters}
		ids, hosts          = alternatives[domain.InstanceID](q, "server_id"), alternatives[domain.HostID](q, "serverhost_id")
		groups, persistents = q.groups(s, ServerGroup.Parameter), q.groups(s, PersistentServer.Parameter)
		states, numbers     = words(q, "state", phases...), q.numbers("numerical_id")
		common              = q.commonFilter()
	)
	selection := ServerSelection{
		key:        sortKeys[choice(q, "sort_by", "created_at", "updated_at", "numerical_id", "state")],
		descending: choice(q, "sort_order", "asc", "desc") == "desc", page: q.page(),
	}
	if q.err != nil {
		return selection, q.err
	}
	views := map[domain.GroupID]*groupView{} // nil for one that the filters leave out
	for i := range candidates(s, ids) {
		phase := i.Phase()
		if !states.admits(phase) || phase == domain.PhaseStopped && !states[phase] || !hosts.admits(i.Host) || !numbers.admits(i.Number) {
			continue
		}
		f, known := views[i.Group]
		if !known {
			g := s.Group(i.Group)
			if f = groupViewOf(s, g); !groups.admits(f.Group) || !persistents.admits(f.Persistent) || !common.admit(cmp.Or(g, &domain.Group{})) {
				f = nil
			}
			views[i.Group] = f
		}
		if f != nil {
			selection.copies = append(selection.copies, new(f.copyServer(s, i)))
		}
	}
	return selection, nil
}

// candidates looks servers up by ID if the query gives any, so that reading one server does not scan them all.
func candidates(s *domain.State, ids anyOf[domain.InstanceID]) func(func(*domain.Instance) bool) {
	if len(ids) == 0 {
		return s.Instances()
	}
	return func(yield func(*domain.Instance) bool) {
		for id := range ids {
			if i := s.Instance(id); i != nil && !yield(i) {
				return
			}
		}
	}
}

// List sorts the selection, and returns its page.
func (selection ServerSelection) List(network domain.NetworkID) Servers {
	slices.SortFunc(selection.copies, func(a, b *serverCopy) int {
		if selection.descending {
			a, b = b, a
		}
		if order := cmp.Compare(selection.key(a), selection.key(b)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Number, b.Number), cmp.Compare(a.ID, b.ID))
	})
	copies := pageOf(selection.copies, selection.page)
	list := Servers{len(copies), make([]*Server, len(copies))}
	for n, copied := range copies {
		list.Servers[n] = copied.server(network)
	}
	return list
}
