package domain

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// catalogLimit bounds a network's groups, blueprints and plugins, each.
const catalogLimit = 5000

// Change is a whole definition, and the [Edited.Edition] that it builds on: zero for a new one.
type Change[Spec GroupSpec | BlueprintSpec | PluginSpec] struct {
	Basis Position
	Spec  Spec
}

// Define creates or changes blueprints, plugins and the groups that have no file, all or nothing. A group's variant
// is made from its recipe, or else its variants are looked up by ID. A new group without an ID gets one from its name.
type Define struct {
	Blueprints []Change[BlueprintSpec]
	Plugins    []Change[PluginSpec]
	Groups     []Change[GroupSpec]
}

func (c Define) decide(s *step) (Done, error) {
	c.Blueprints = slices.Clone(c.Blueprints)
	for n, change := range c.Blueprints { // once, so that no upgrade changes what a blueprint runs
		c.Blueprints[n].Spec.Software = change.Spec.Software.WithJava()
	}
	after, err := c.checkCatalog(s.State)
	if err != nil {
		return Done{}, err
	}
	specs, err := c.checkGroups(s, after)
	if err != nil {
		return Done{}, err
	}
	for _, change := range c.Blueprints {
		if known := s.blueprints[change.Spec.ID]; known == nil || !sameJSON(known.BlueprintSpec, change.Spec) {
			s.emit(&BlueprintDefined{Blueprint: change.Spec, New: known == nil})
		}
	}
	for _, change := range c.Plugins {
		if known := s.plugins[change.Spec.ID]; known == nil || known.PluginSpec != change.Spec {
			s.emit(&PluginDefined{change.Spec})
		}
	}
	for _, spec := range specs {
		if spec.HasRecipe() {
			s.configureRecipe(spec)
		} else {
			s.configureGroup(spec)
		}
	}
	if c.changesCatalog() {
		s.reviseRecipes()
	}
	return Done{}, nil
}

func (c Define) changesCatalog() bool { return len(c.Blueprints)+len(c.Plugins) > 0 }

// checkCatalog returns the blueprints and plugins as the command would leave them.
func (c Define) checkCatalog(s *State) (catalog, error) {
	after := s.catalog
	if c.changesCatalog() {
		after.blueprints, after.plugins = maps.Clone(s.blueprints), maps.Clone(s.plugins)
	}
	for _, change := range c.Blueprints {
		spec := change.Spec
		if err := spec.check(); err != nil {
			return after, refuse(Invalid, "blueprint %.80q: %v", spec.Name, err)
		}
		if err := checkBasis("blueprint", spec.ID, change.Basis, cmp.Or(s.blueprints[spec.ID], &Blueprint{}).Edition); err != nil {
			return after, err
		}
		after.blueprints[spec.ID] = &Blueprint{BlueprintSpec: spec}
	}
	for _, change := range c.Plugins {
		spec := change.Spec
		if err := spec.check(); err != nil {
			return after, refuse(Invalid, "plugin %.80q: %v", spec.Name, err)
		}
		if err := checkBasis("plugin", spec.ID, change.Basis, cmp.Or(s.plugins[spec.ID], &Plugin{}).Edition); err != nil {
			return after, err
		}
		after.plugins[spec.ID] = &Plugin{PluginSpec: spec}
	}
	if max(len(after.blueprints), len(after.plugins)) > catalogLimit {
		return after, refuse(Conflict, "a network can have %d blueprints and as many plugins", catalogLimit)
	}
	return after, nil
}

func checkBasis[ID ~string](noun string, id ID, basis, edition Position) error {
	switch {
	case basis == edition:
		return nil
	case basis == 0:
		return refuse(Conflict, "a %s already has the ID %s", noun, id)
	case edition == 0:
		return refuse(NotFound, "no %s has the ID %.80q", noun, id)
	default:
		return refuse(Stale, "%s %s was changed meanwhile", noun, id)
	}
}

// checkGroups returns the specifications to configure.
func (c Define) checkGroups(s *step, after catalog) (specs []GroupSpec, _ error) {
	for _, change := range c.Groups {
		spec, known := change.Spec, &Group{}
		if spec.ID == "" {
			spec.ID = s.freeGroupID(spec)
		}
		if g := s.Group(spec.ID); g != nil && !g.Deleted {
			known = g
		}
		if err := known.checkHasNoFile(); err != nil {
			return nil, err
		}
		spec.File = ""
		spec.Recipe.Plugins = datedAssignments(spec.Recipe.Plugins, known.Recipe.Plugins, s.now)
		if err := spec.check(); err != nil {
			return nil, err
		}
		if err := cmp.Or(checkBasis("group", spec.ID, change.Basis, known.Edition), s.checkRoomFor(spec)); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(specs, spec.clashesWith) {
			return nil, refuse(Invalid, "group %s is listed twice", spec.DisplayName())
		}
		var err error
		if spec.HasRecipe() {
			err = after.checkRunnable(spec, known)
		} else {
			spec.Variants, err = s.lookUpVariants(spec.Variants, known)
		}
		if err := cmp.Or(err, s.checkVersionOf(spec, after)); err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	for g := range s.Groups() {
		if c.changesCatalog() && g.HasRecipe() && !slices.ContainsFunc(specs, g.clashesWith) {
			if _, err := after.variantFor(g.GroupSpec); err != nil {
				return nil, err
			}
			if err := s.checkVersionOf(g.GroupSpec, after); err != nil {
				return nil, err
			}
		}
	}
	return specs, s.checkGroupCount(specs)
}

func (c catalog) checkRunnable(spec GroupSpec, known *Group) error {
	variant, err := c.variantFor(spec)
	if err == nil && variant == nil && spec.Enabled && known.pool.active > 0 { // a rollout would have nothing to replace its servers with
		return refuse(Conflict, "%s has servers, so it needs a blueprint or an image: give it one, or turn it off", spec.DisplayName())
	}
	return err
}

// lookUpVariants gives each choice the content that the group files have for it, or else that which the group has already.
func (s *State) lookUpVariants(choices []VariantChoice, known *Group) ([]VariantChoice, error) {
	checksums := map[VariantID]Checksum{}
	offer := func(g *Group) {
		for _, choice := range g.Variants {
			checksums[choice.ID] = choice.Checksum
		}
	}
	if !known.HasRecipe() {
		offer(known)
	}
	for g := range s.Groups() {
		if g.File != "" {
			offer(g)
		}
	}
	found := make([]VariantChoice, len(choices))
	for n, choice := range choices {
		if choice.Checksum = checksums[choice.ID]; choice.Checksum == "" {
			return nil, refuse(NotFound, "variants[%d].id %.80q is unknown: list it in a group file, which may be disabled, and apply that",
				n, choice.ID)
		}
		found[n] = choice
	}
	return found, nil
}

func (g *Group) checkHasNoFile() error {
	if g.File != "" {
		return refuse(Conflict, "group %s belongs to the file %s: change it there, and apply that", g.ID, g.File)
	}
	return nil
}

func (g GroupSpec) clashesWith(other GroupSpec) bool {
	return g.ID == other.ID || strings.EqualFold(g.DisplayName(), other.DisplayName())
}

// freeGroupID makes an ID from the group's name. It reuses that of a deleted group, so that a persistent server that
// is created again finds its world.
func (s *State) freeGroupID(spec GroupSpec) GroupID {
	const longestStem = 56 // which leaves room for a number
	stem := strings.TrimLeft(slug(spec.Name), "-")
	if stem = stem[:min(len(stem), longestStem)]; len(stem) < 2 {
		stem = "group-" + stem
	}
	id := GroupID(stem)
	for n := 2; s.groups[id] != nil && (!s.groups[id].Deleted || s.groups[id].Type != spec.Type && s.groups[id].inUse()); n++ {
		id = GroupID(stem + "-" + strconv.Itoa(n))
	}
	return id
}

func datedAssignments(assignments, before []PluginAssignment, now Time) []PluginAssignment {
	assignments = slices.Clone(assignments)
	for n := range assignments {
		a := &assignments[n]
		a.CreatedAt, a.UpdatedAt = now, now
		if old := slices.IndexFunc(before, func(b PluginAssignment) bool { return b.ID == a.ID }); old >= 0 {
			if a.CreatedAt, a.UpdatedAt = before[old].CreatedAt, before[old].UpdatedAt; *a != before[old] {
				a.UpdatedAt = now
			}
		}
	}
	return assignments
}

// DeleteGroup deletes a group that has no file, or whose file is gone. Its servers drain, and a persistent one's world is kept.
type DeleteGroup struct {
	Group GroupID
}

func (c DeleteGroup) decide(s *step) (Done, error) {
	g, err := s.knownGroup(c.Group)
	if err != nil {
		return Done{}, err
	}
	if g.File != "" && len(g.Variants) > 0 {
		return Done{}, refuse(Conflict, "group %s belongs to the file %s: remove that first, and apply the directory", g.ID, g.File)
	}
	before := g.Variants
	s.emit(&GroupDeleted{Group: g.ID, GroupType: g.Type, Name: g.DisplayName()})
	s.followSpecification(g, before)
	return Done{}, nil
}

// DeleteBlueprint deletes a blueprint that no group uses.
type DeleteBlueprint struct {
	Blueprint BlueprintID
}

func (c DeleteBlueprint) decide(s *step) (Done, error) {
	b := s.blueprints[c.Blueprint]
	if b == nil {
		return Done{}, refuse(NotFound, "no blueprint has the ID %.80q", c.Blueprint)
	}
	for g := range s.Groups() {
		if g.Recipe.Blueprint == b.ID {
			return Done{}, refuse(Conflict, "blueprint %s is still used by %s", b.Name, g.DisplayName())
		}
	}
	s.emit(&BlueprintDeleted{Blueprint: b.ID, Name: b.Name})
	return Done{}, nil
}

// DeletePlugin deletes a plugin and its assignments.
type DeletePlugin struct {
	Plugin PluginID
}

func (c DeletePlugin) decide(s *step) (Done, error) {
	p := s.plugins[c.Plugin]
	if p == nil {
		return Done{}, refuse(NotFound, "no plugin has the ID %.80q", c.Plugin)
	}
	assigns := func(a PluginAssignment) bool { return a.Plugin == p.ID }
	for g := range s.Groups() {
		if spec := g.GroupSpec; slices.ContainsFunc(spec.Recipe.Plugins, assigns) {
			spec.Recipe.Plugins = slices.DeleteFunc(slices.Clone(spec.Recipe.Plugins), assigns)
			s.configureRecipe(spec)
		}
	}
	s.apart()
	s.emit(&PluginDeleted{Plugin: p.ID, Name: p.Name})
	return Done{}, nil
}
