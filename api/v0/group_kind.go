package v0

import (
	"cmp"
	"math"
	"slices"

	"spawner/domain"
)

// GroupKind tells server groups from persistent servers. They are separate
// resources in /v0, and both are groups in the domain.
type GroupKind struct {
	// Parameter is the name under which requests give its ID.
	Parameter  string
	Noun       string
	persistent bool
}

// The kinds of group.
var (
	ServerGroup      = GroupKind{Parameter: "server_group_id", Noun: "server group", persistent: false}
	PersistentServer = GroupKind{Parameter: "persistent_server_id", Noun: "persistent server", persistent: true}
)

func (o GroupKind) includes(g *domain.Group) bool {
	return g != nil && o.persistent == (g.Type == domain.Persistent)
}

// lookUp tries the ID first, since a renamed group's ID may have become another's name.
func lookUp(s *domain.State, idOrName string) *domain.Group {
	if g := s.Group(domain.GroupID(idOrName)); g != nil && !g.Deleted {
		return g
	}
	return s.GroupNamed(idOrName)
}

// Find takes an ID, or else a name.
func (o GroupKind) Find(s *domain.State, id string) (*domain.Group, error) {
	if g := lookUp(s, id); o.includes(g) {
		return g, nil
	}
	return nil, cmp.Or(Require(o.Parameter, id), notFound("no %s has the ID or name %.120q", o.Noun, id))
}

// Named takes a name, or else an ID.
func (o GroupKind) Named(s *domain.State, name string) (*domain.Group, error) {
	if g := s.GroupNamed(name); o.includes(g) {
		return g, nil
	}
	return nil, notFound("no %s has the name %.120q", o.Noun, name)
}

// OwnerID has one of its fields set.
type OwnerID struct {
	Group      domain.GroupID `json:"server_group_id,omitempty"`
	Persistent domain.GroupID `json:"persistent_server_id,omitempty"`
}

func ownerID(g *domain.Group) OwnerID {
	if PersistentServer.includes(g) {
		return OwnerID{Persistent: g.ID}
	}
	return OwnerID{Group: g.ID}
}

// OwnerDeleted is the reply to the deletion of a group or persistent server.
type OwnerDeleted struct {
	OwnerID
	Name string `json:"name"`
	Note
}

// Delete returns the command, and the reply to give once it has succeeded.
func (o GroupKind) Delete(s *domain.State, id string) (command domain.DeleteGroup, reply OwnerDeleted, _ error) {
	g, err := o.Find(s, id)
	if err != nil {
		return command, reply, err
	}
	note := Notef("the %s was deleted, and what it runs is being stopped", o.Noun)
	return domain.DeleteGroup{Group: g.ID}, OwnerDeleted{ownerID(g), g.DisplayName(), note}, nil
}

// Type says what players find on a server.
type Type string

// The types. A lobby is a hub, and reads as a server.
const (
	TypeServer Type = "SERVER"
	TypeProxy  Type = "PROXY"
	TypeLobby  Type = "LOBBY"
)

var types = []Type{TypeServer, TypeProxy, TypeLobby}

func typeOf(g domain.GroupSpec) Type {
	if g.IsProxy() {
		return TypeProxy
	}
	return TypeServer
}

// Source says what servers run.
type Source struct {
	Type      string             `json:"type,omitempty" enum:"blueprint,image"`
	Blueprint domain.BlueprintID `json:"blueprint,omitempty"`
	Image     string             `json:"image,omitempty"`
}

const (
	sourceBlueprint = "blueprint"
	sourceImage     = "image"
)

// Settings is what groups and persistent servers have in common. A request may leave any field out, and a reply has them all.
type Settings struct {
	Name       *string            `json:"name,omitempty"`
	Type       *Type              `json:"type,omitempty" enum:"SERVER,PROXY,LOBBY"`
	Active     *bool              `json:"active,omitempty"`
	Priority   *int               `json:"priority,omitempty" doc:"Higher gets room first."`
	MinMemory  *Megabytes         `json:"min_memory,omitempty" doc:"Java's initial heap, in MB."`
	MaxMemory  *Megabytes         `json:"max_memory,omitempty" doc:"The memory that each server reserves, in MB."`
	MaxPlayers *int               `json:"max_players,omitempty"`
	Source     Source             `json:"source,omitzero"`
	Workflows  Workflows          `json:"workflows,omitzero"`
	Properties *domain.Properties `json:"properties,omitempty"`
	Tags       []string           `json:"tags,omitzero"`
}

// recipeOf shows a group that lists variants by the heaviest of them.
func recipeOf(s *domain.State, g *domain.Group) domain.Recipe {
	if g.HasRecipe() || len(g.Variants) == 0 {
		return g.Recipe
	}
	weight := func(choice domain.VariantChoice) int {
		if !choice.Enabled {
			return 0
		}
		return choice.Weight
	}
	v := s.Variant(slices.MaxFunc(g.Variants, func(a, b domain.VariantChoice) int { return weight(a) - weight(b) }).Checksum)
	return domain.Recipe{Image: v.Image, Resources: v.Resources}
}

func sourceOf(recipe domain.Recipe) Source {
	switch {
	case recipe.Blueprint != "":
		return Source{Type: sourceBlueprint, Blueprint: recipe.Blueprint}
	case recipe.Image != "":
		return Source{Type: sourceImage, Image: recipe.Image}
	}
	return Source{}
}

func settingsOf(s *domain.State, g *domain.Group) Settings {
	recipe := recipeOf(s, g)
	return Settings{
		Name: new(g.DisplayName()), Type: new(typeOf(g.GroupSpec)), Active: new(g.Enabled), Priority: new(g.Priority),
		MinMemory: new(megabytes(recipe.InitialHeap)), MaxMemory: new(megabytes(recipe.Resources.Memory)),
		MaxPlayers: new(cmp.Or(g.Matchmaking.MaximumPlayers, g.Routing.MaximumPlayers)),
		Source:     sourceOf(recipe), Workflows: workflowsOf(g.Workflows), Properties: new(g.Properties), Tags: neverNil(g.Tags),
	}
}

// applyTo leaves alone all that the API has no field for.
func (in Settings) applyTo(spec *domain.GroupSpec, write Write) error {
	before := *spec
	if in.Name != nil && *in.Name != spec.DisplayName() {
		if spec.Name = *in.Name; spec.Name == "" {
			return invalid("name cannot be empty")
		}
	}
	if write == Replace {
		spec.Enabled, spec.Priority, spec.Routing.MaximumPlayers = true, 0, domain.DefaultMaximumPlayers
		spec.Labels = domain.Labels{Name: spec.Name, Tags: []string{spec.DisplayName()}, Workflows: usualWorkflows}
		spec.Recipe.Blueprint, spec.Recipe.Image, spec.Recipe.InitialHeap = "", "", 0
		spec.Recipe.Resources.Memory = max(domain.DefaultRecipeMemory, *cmp.Or(in.MinMemory.bytes(), new(domain.Bytes)))
	}
	set(&spec.Enabled, in.Active)
	set(&spec.Priority, in.Priority)
	set(&spec.Recipe.InitialHeap, in.MinMemory.bytes())
	set(&spec.Recipe.Resources.Memory, in.MaxMemory.bytes())
	set(&spec.Routing.MaximumPlayers, in.MaxPlayers)
	if spec.Type == domain.Minigame && spec.Routing.MaximumPlayers == spec.Matchmaking.MaximumPlayers { // as it was shown
		spec.Routing.MaximumPlayers = 0
	}
	spec.Routing.TargetPlayers = min(spec.Routing.TargetPlayers, spec.Routing.MaximumPlayers)
	setList(&spec.Tags, in.Tags)
	in.Workflows.applyTo(&spec.Workflows)
	if in.Properties != nil {
		spec.Properties = spec.Properties.Merge(*in.Properties)
	}
	return cmp.Or(in.Source.applyTo(&spec.Recipe), retype(spec, in.Type), followPort(spec, before.Properties))
}

func (in Source) applyTo(recipe *domain.Recipe) error {
	if in == (Source{}) {
		return nil
	}
	if in.Type == "" {
		recipe.Blueprint, recipe.Image = in.Blueprint, in.Image
		return nil
	}
	kind, err := word("source.type", in.Type, sourceBlueprint, sourceImage)
	if kind == sourceImage {
		recipe.Blueprint, recipe.Image = "", cmp.Or(in.Image, recipe.Image)
	} else {
		recipe.Blueprint, recipe.Image = cmp.Or(in.Blueprint, recipe.Blueprint), ""
	}
	return cmp.Or(err, Require("source."+kind, string(recipe.Blueprint)+recipe.Image))
}

// retype changes a group's type. /v0 shows hubs and minigames as SERVER,
// so setting SERVER on one of those changes nothing.
func retype(spec *domain.GroupSpec, given *Type) error {
	if given == nil {
		return nil
	}
	wanted, err := word("type", *given, types...)
	if err != nil || wanted == typeOf(*spec) {
		return err
	}
	if spec.Public = (domain.PublicEndpoint{}); wanted == TypeProxy {
		spec.Public = domain.PublicEndpoint{Address: domain.AnyAddress, Port: domain.MinecraftPort}
	}
	switch core := coreTypes[wanted]; {
	case spec.Type == domain.Persistent && wanted == TypeLobby:
		return invalid("a persistent server is a %s or a %s", TypeServer, TypeProxy)
	case spec.Type != domain.Persistent && spec.Type != core:
		spec.Type, spec.Timeouts.InstanceLifetime = core, domain.UsualTimeouts(core).InstanceLifetime
	}
	return nil
}

var coreTypes = map[Type]domain.GroupType{TypeServer: domain.Plain, TypeProxy: domain.Proxy, TypeLobby: domain.Hub}

// followPort gives a proxy the port that its properties name. One that never named any keeps its port.
func followPort(spec *domain.GroupSpec, before domain.Properties) error {
	if !spec.IsProxy() {
		return nil
	}
	port, err := objectOf(spec.Properties).whole(propertyPort, 1, math.MaxUint16)
	if port != nil {
		spec.Public.Port = uint16(*port)
	} else if objectOf(before)[propertyPort] != nil {
		spec.Public.Port = domain.MinecraftPort
	}
	return err
}

// fieldNames has the keys of a group file that /v0 spells otherwise.
var fieldNames = map[string]string{
	"routing.maximum_players_per_instance": "max_players", "placement": "deployment", "host": "serverhost_id",
	"runs": "source", "runs.image": "source.image", "runs.memory": "max_memory", "runs.initial_heap": "min_memory",
}

// checkSpec asks the domain ahead of the command, only to name the field as /v0 does.
func checkSpec(spec *domain.GroupSpec) error {
	problem, found := spec.FirstProblem()
	if !found || spec.File != "" { // the command's refusal names the file
		return nil
	}
	return invalid("%s %s", cmp.Or(fieldNames[problem.Key], problem.Key), problem.Message)
}

// specEdit applies a request to a group's specification.
type specEdit func(*domain.GroupSpec, Write) error

func create(
	s *domain.State, ids IDs, groupType domain.GroupType, name *string, plugins InitialPlugins, apply specEdit,
) (domain.Define, error) {
	if name == nil || *name == "" {
		return domain.Define{}, invalid("name is required")
	}
	if len(plugins.Collections) > 0 {
		return domain.Define{}, invalid("Spawner has no plugin collections: list the plugins themselves")
	}
	spec := domain.GroupSpec{
		Type: groupType, Capacity: domain.CapacityOf(1, 1), Timeouts: domain.UsualTimeouts(groupType),
		Recipe: domain.Recipe{Resources: domain.Resources{CPU: domain.DefaultRecipeCPU}},
	}
	if err := cmp.Or(apply(&spec, Replace), checkSpec(&spec)); err != nil {
		return domain.Define{}, err
	}
	d := defineBuilder{state: s, ids: ids, verbatim: true}
	for _, ref := range plugins.Plugins {
		plugin, err := d.plugin(ref)
		if err != nil {
			return domain.Define{}, err
		}
		d.assign(&spec, plugin, ref)
	}
	d.Groups = []domain.Change[domain.GroupSpec]{{Spec: spec}}
	return d.Define, nil
}

func change(g *domain.Group, write Write, apply specEdit) (domain.Define, error) {
	spec := g.GroupSpec
	err := cmp.Or(apply(&spec, write), checkSpec(&spec))
	return domain.Define{Groups: []domain.Change[domain.GroupSpec]{{Basis: g.Edition, Spec: spec}}}, err
}

// OfGroup returns the command that changes the properties of a group or persistent server.
func (e PropertyEdit) OfGroup(g *domain.Group) (domain.Define, Properties, error) {
	after := e.appliedTo(g.Properties)
	command, err := change(g, Patch, func(spec *domain.GroupSpec, _ Write) error {
		spec.Properties = after
		return followPort(spec, g.Properties)
	})
	return command, e.outcome(g.Properties, after), err
}

// commonFilter holds the conditions that lists of groups and lists of servers both take.
type commonFilter struct {
	names, tags anyOf[string]
	types       anyOf[Type]
}

func (q *query) commonFilter() commonFilter {
	return commonFilter{names: alternatives[string](q, "name"), tags: alternatives[string](q, "tags"), types: words(q, "type", types...)}
}

func (t commonFilter) admit(g *domain.Group) bool {
	ofType := t.types.admits(typeOf(g.GroupSpec)) || t.types[TypeLobby] && g.Type == domain.Hub
	return t.names.admits(g.DisplayName()) && t.tags.admits(g.Tags...) && ofType
}

// list returns a page of those that pass a query's filters, by ID.
func (o GroupKind) list(s *domain.State, q *query) ([]*domain.Group, error) {
	var (
		ids, common, active = q.groups(s, o.Parameter), q.commonFilter(), q.flags("active")
		sources, blueprints = words(q, "source_type", sourceBlueprint, sourceImage), alternatives[domain.BlueprintID](q, "blueprint_id")
		hosts, page         = alternatives[domain.HostID](q, "serverhost_id"), q.page()
		groups              []*domain.Group
	)
	if q.err != nil {
		return nil, q.err
	}
	for g := range s.Groups() {
		source := sourceOf(recipeOf(s, g))
		if o.includes(g) && ids.admits(g.ID) && common.admit(g) && active.admits(g.Enabled) && sources.admits(source.Type) &&
			blueprints.admits(source.Blueprint) && (!o.persistent || hosts.admits(g.PinnedHost())) {
			groups = append(groups, g)
		}
	}
	return pageOf(groups, page), nil
}
