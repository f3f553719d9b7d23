package v0

import (
	"cmp"
	"net/url"
	"slices"

	"spawner/domain"
)

// PluginRef names a plugin by its ID, or by a definition that is made if there is none like it.
type PluginRef struct {
	Plugin   domain.PluginID `json:"plugin_id,omitempty"`
	Name     string          `json:"plugin_name,omitempty"`
	Site     domain.Site     `json:"source_type,omitempty" enum:"url,modrinth"`
	Location string          `json:"source_value,omitempty"`
	Version  string          `json:"version" required:"false" doc:"Empty for the newest."`
	Required bool            `json:"required" required:"false" doc:"No server starts without it."`
}

// InitialPlugins are assigned to a group or persistent server when it is created.
type InitialPlugins struct {
	Plugins     []PluginRef `json:"plugins,omitempty"`
	Collections []string    `json:"plugin_collection_ids,omitempty" doc:"It must be empty."`
}

// NewAssignment gives a plugin to a group or a persistent server.
type NewAssignment struct {
	PluginRef
	OwnerID
}

// Assignment is a plugin that a group or a persistent server has.
type Assignment struct {
	ID      domain.AssignmentID `json:"id"`
	Network domain.NetworkID    `json:"mc_network_id"`
	NewAssignment
	Times
}

// Assignments is a list of assignments.
type Assignments struct {
	Count       int          `json:"count"`
	Assignments []Assignment `json:"plugin_assignments"`
}

// AssignmentDeleted is the reply to an assignment's deletion.
type AssignmentDeleted struct {
	ID domain.AssignmentID `json:"assignment_id"`
	Note
}

// NewAssignments assigns every listed plugin to every listed group and persistent server.
type NewAssignments struct {
	Plugins     []PluginRef `json:"plugins"`
	Groups      []string    `json:"server_group_ids,omitempty"`
	Persistents []string    `json:"persistent_server_ids,omitempty"`
}

// AssignmentsCreated is the reply to [NewAssignments].
type AssignmentsCreated struct {
	Created int `json:"created_plugin_assignments"`
	Skipped int `json:"skipped_plugin_assignments" doc:"Those that were there already."`
	Targets int `json:"target_count"`
	Note
}

// AssignmentIDs names the assignments to delete.
type AssignmentIDs struct {
	IDs []domain.AssignmentID `json:"assignment_ids"`
}

// AssignmentsDeleted is the reply to [AssignmentIDs].
type AssignmentsDeleted struct {
	Deleted int `json:"deleted_count"`
	Note
}

// bulkLimit bounds the assignments that one request asks for.
const bulkLimit = 10_000

func assignmentOf(s *domain.State, network domain.NetworkID, g *domain.Group, a domain.PluginAssignment) Assignment {
	p := s.Plugin(a.Plugin)
	ref := PluginRef{Plugin: p.ID, Name: p.Name, Site: p.Site, Location: p.Location, Version: a.Version, Required: a.Required}
	return Assignment{
		ID: a.ID, Network: network, NewAssignment: NewAssignment{PluginRef: ref, OwnerID: ownerID(g)},
		Times: Times{CreatedAt: a.CreatedAt, UpdatedAt: a.UpdatedAt},
	}
}

// ListAssignments applies a query's filters.
func ListAssignments(s *domain.State, network domain.NetworkID, parameters url.Values) Assignments {
	q, assignments := &query{Values: parameters}, []Assignment{}
	groups, persistents := q.groups(s, ServerGroup.Parameter), q.groups(s, PersistentServer.Parameter)
	for g := range s.Groups() {
		if id := ownerID(g); groups.admits(id.Group) && persistents.admits(id.Persistent) {
			for _, a := range g.Recipe.Plugins {
				assignments = append(assignments, assignmentOf(s, network, g, a))
			}
		}
	}
	return Assignments{len(assignments), assignments}
}

func indexOf(spec domain.GroupSpec, id domain.AssignmentID) int {
	return slices.IndexFunc(spec.Recipe.Plugins, func(a domain.PluginAssignment) bool { return a.ID == id })
}

func findAssignment(s *domain.State, id domain.AssignmentID) (*domain.Group, int, error) {
	for g := range s.Groups() {
		if n := indexOf(g.GroupSpec, id); n >= 0 {
			return g, n, nil
		}
	}
	return nil, 0, cmp.Or(Require("assignment_id", id), notFound("no plugin assignment has the ID %.80q", id))
}

// ReadAssignment takes an ID.
func ReadAssignment(s *domain.State, network domain.NetworkID, id domain.AssignmentID) (Assignment, error) {
	g, n, err := findAssignment(s, id)
	if err != nil {
		return Assignment{}, err
	}
	return assignmentOf(s, network, g, g.Recipe.Plugins[n]), nil
}

// defineBuilder is a command that is being put together.
type defineBuilder struct {
	domain.Define
	state *domain.State
	ids   IDs
	// verbatim repeats the definitions that an earlier attempt at this request made. The
	// command is then the same as before, so the owner recognises the retry.
	verbatim bool
	// defined indexes the plugins, so that a bulk request does not search them again for each target.
	defined map[PluginInput]domain.PluginID
}

// plugin finds or defines the plugin that a reference names.
func (d *defineBuilder) plugin(ref PluginRef) (domain.PluginID, error) {
	if ref.Plugin != "" {
		return ref.Plugin, nil
	}
	if ref.Name == "" || ref.Site == "" || ref.Location == "" {
		return "", invalid("a plugin needs a plugin_id, or else plugin_name, source_type and source_value")
	}
	if d.defined == nil {
		d.defined = map[PluginInput]domain.PluginID{}
		for p := range d.state.Plugins() {
			d.defined[PluginInput{Name: p.Name, Site: p.Site, Location: p.Location}] = p.ID
		}
	}
	like := PluginInput{Name: ref.Name, Site: lowerCase(ref.Site), Location: ref.Location}
	drawn := domain.PluginID(d.ids.derive("plugin", like.Name, string(like.Site), like.Location))
	if found := d.defined[like]; found != "" && (found != drawn || !d.verbatim) {
		return found, nil
	}
	d.defined[like] = drawn
	d.Plugins = append(d.Plugins, domain.Change[domain.PluginSpec]{Spec: like.spec(drawn)})
	return drawn, nil
}

// assign appends to the specification's list of plugins, which must not be shared with the state.
func (d *defineBuilder) assign(spec *domain.GroupSpec, plugin domain.PluginID, ref PluginRef) domain.AssignmentID {
	id := domain.AssignmentID(d.ids.derive("assignment", string(spec.ID), string(plugin)))
	assignment := domain.PluginAssignment{ID: id, Plugin: plugin, Version: ref.Version, Required: ref.Required}
	spec.Recipe.Plugins = append(spec.Recipe.Plugins, assignment)
	return id
}

func (d *defineBuilder) edit(g *domain.Group) *domain.GroupSpec {
	d.Groups = append(d.Groups, domain.Change[domain.GroupSpec]{Basis: g.Edition, Spec: g.GroupSpec})
	spec := &d.Groups[len(d.Groups)-1].Spec
	spec.Recipe.Plugins = slices.Clone(spec.Recipe.Plugins)
	return spec
}

// Create returns the command that makes the assignment, and its ID.
func (in NewAssignment) Create(s *domain.State, ids IDs) (domain.Define, domain.AssignmentID, error) {
	kind := ServerGroup
	if (in.Group == "") == (in.Persistent == "") {
		return domain.Define{}, "", invalid("an assignment needs either a server_group_id or a persistent_server_id")
	} else if in.Group == "" {
		kind = PersistentServer
	}
	g, err := kind.Find(s, string(in.Group+in.Persistent))
	if err != nil {
		return domain.Define{}, "", err
	}
	d := defineBuilder{state: s, ids: ids}
	plugin, err := d.plugin(in.PluginRef)
	id := d.assign(d.edit(g), plugin, in.PluginRef)
	if indexOf(g.GroupSpec, id) >= 0 { // an earlier attempt made it
		return domain.Define{}, id, nil
	}
	return d.Define, id, err
}

// Create returns the command that makes all the assignments that are not there yet.
func (in NewAssignments) Create(s *domain.State, ids IDs) (_ domain.Define, reply AssignmentsCreated, _ error) {
	if asked := len(in.Plugins) * (len(in.Groups) + len(in.Persistents)); asked == 0 || asked > bulkLimit {
		return domain.Define{}, reply, invalid("plugins times server_group_ids and persistent_server_ids must make 1 to %d assignments, not %d",
			bulkLimit, asked)
	}
	var targets []*domain.Group
	for n, id := range slices.Concat(in.Groups, in.Persistents) {
		kind := ServerGroup
		if n >= len(in.Groups) {
			kind = PersistentServer
		}
		if g, err := kind.Find(s, id); err != nil {
			return domain.Define{}, reply, err
		} else if !slices.Contains(targets, g) {
			targets = append(targets, g)
		}
	}
	d := defineBuilder{state: s, ids: ids}
	for _, g := range targets {
		spec := d.edit(g)
		for _, ref := range in.Plugins {
			plugin, err := d.plugin(ref)
			if err != nil {
				return domain.Define{}, reply, err
			}
			if slices.ContainsFunc(spec.Recipe.Plugins, func(a domain.PluginAssignment) bool { return a.Plugin == plugin }) {
				reply.Skipped++
				continue
			}
			d.assign(spec, plugin, ref)
			reply.Created++
		}
	}
	reply.Targets, reply.Note = len(targets), Notef("the plugins are assigned")
	return d.Define, reply, nil
}

// Replace returns the command that gives an assignment these settings. Without a plugin it keeps the one that it has.
func (in PluginRef) Replace(s *domain.State, ids IDs, id domain.AssignmentID) (domain.Define, error) {
	g, n, err := findAssignment(s, id)
	if err != nil {
		return domain.Define{}, err
	}
	d := defineBuilder{state: s, ids: ids}
	a := &d.edit(g).Recipe.Plugins[n]
	if a.Version, a.Required = in.Version, in.Required; in != (PluginRef{Version: in.Version, Required: in.Required}) {
		a.Plugin, err = d.plugin(in)
	}
	return d.Define, err
}

// Delete returns the command that removes those of the assignments that exist, and their number.
func (in AssignmentIDs) Delete(s *domain.State) (_ domain.Define, deleted int, _ error) {
	if len(in.IDs) == 0 {
		return domain.Define{}, 0, invalid("assignment_ids is required")
	}
	ids, d := map[domain.AssignmentID]bool{}, defineBuilder{state: s}
	for _, id := range in.IDs {
		ids[id] = true
	}
	named := func(a domain.PluginAssignment) bool { return ids[a.ID] }
	for g := range s.Groups() {
		if slices.ContainsFunc(g.Recipe.Plugins, named) {
			recipe := &d.edit(g).Recipe
			recipe.Plugins = slices.DeleteFunc(recipe.Plugins, named)
			deleted += len(g.Recipe.Plugins) - len(recipe.Plugins)
		}
	}
	return d.Define, deleted, nil
}
