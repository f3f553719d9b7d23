package domain

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Recipe is what a group without a file runs, unless it lists variants. Its one variant is made from it.
type Recipe struct {
	// At most one of Blueprint and Image is set. With neither, no server can start.
	Blueprint   BlueprintID        `json:"blueprintId,omitempty"`
	Image       string             `json:"image,omitempty"`
	Resources   Resources          `json:"resources"`
	InitialHeap Bytes              `json:"initialHeapBytes,omitempty"`
	Plugins     []PluginAssignment `json:"plugins,omitempty"`
}

// PluginAssignment gives a group a plugin.
type PluginAssignment struct {
	ID     AssignmentID `json:"id"`
	Plugin PluginID     `json:"pluginId"`
	// Version is empty for the newest.
	Version  string `json:"version,omitempty"`
	Required bool   `json:"required,omitempty"`
	// [Define] sets the times.
	CreatedAt Time `json:"createdAt,omitzero"`
	UpdatedAt Time `json:"updatedAt,omitzero"`
}

// What each server of a [Recipe] reserves unless it says otherwise.
const (
	DefaultRecipeCPU    Millicores = 100 // so little that memory decides where a server fits
	DefaultRecipeMemory            = GiB
)

// variantFor returns a group's variant without its revision and checksum, or nil if the recipe names nothing to run.
func (c catalog) variantFor(g GroupSpec) (*Variant, error) {
	r := g.Recipe
	v := &Variant{ID: VariantID(g.ID), Image: r.Image, Resources: r.Resources, DataDirectory: DefaultDataDirectory, Ready: ReadyByPing}
	if g.Type == Minigame { // only a bridge can tell of a match
		v.Ready = ReadyByBridge
	}
	var software Software
	if r.Blueprint != "" {
		b := c.blueprints[r.Blueprint]
		if b == nil {
			return nil, refuse(NotFound, "no blueprint has the ID %.80q", r.Blueprint)
		}
		software, v.Configurator = b.Software, cmp.Or(b.Configurator, b.Software.UsualConfigurator())
		software.ApplyTo(v, r.InitialHeap)
	}
	var names []string
	for _, assignment := range r.Plugins {
		plugin := c.plugins[assignment.Plugin]
		if plugin == nil {
			return nil, refuse(NotFound, "no plugin has the ID %.80q", assignment.Plugin)
		}
		if slices.Contains(names, strings.ToLower(plugin.Name)) {
			return nil, refuse(Conflict, "%s already has a plugin named %s", g.DisplayName(), plugin.Name)
		}
		names = append(names, strings.ToLower(plugin.Name))
		source := Source{Site: plugin.Site, Location: plugin.Location, Version: assignment.Version}
		v.Downloads = append(v.Downloads, software.Plugin(plugin.Name, source, !assignment.Required))
	}
	if v.Image == "" {
		return nil, nil
	}
	v.Layers = c.templatesFor(g, software)
	if err := checkSize(*v); err != nil {
		return nil, refuse(Invalid, "what %s runs: %v", g.DisplayName(), err)
	}
	return v, nil
}

// templatesFor goes from the general to the particular, so that the latter's files win.
func (c catalog) templatesFor(g GroupSpec, software Software) []Layer {
	names := []string{"every", "every-server", "every-" + slug(software.Name)}
	if g.IsProxy() {
		names[1] = "every-proxy"
	}
	for _, tag := range g.Tags {
		names = append(names, "tagged-"+slug(tag))
	}
	layers := []Layer{}
	for _, name := range append(names, string(g.ID)) {
		n, found := slices.BinarySearchFunc(c.templates, LayerID(name), func(l Layer, id LayerID) int { return cmp.Compare(l.ID, id) })
		if found && !slices.Contains(layers, c.templates[n]) {
			layers = append(layers, c.templates[n])
		}
	}
	return layers
}

// slug spells a name as an ID would.
func slug(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "-")) }

func (v *Variant) setRevision(revision int) {
	v.Revision, v.Checksum = revision, ""
	content := *v
	content.Findings = Findings{} // or a new kind of finding would replace every server
	v.Checksum = Checksum(fmt.Sprintf("%x", sha256.Sum256(encode(content))))
}

// configureRecipe makes the variant of a group whose recipe has been checked, and configures the group. If the
// variant differs from the last one, it gets the next revision.
func (s *step) configureRecipe(spec GroupSpec) {
	spec.Variants = []VariantChoice{}
	if v, _ := s.variantFor(spec); v != nil {
		v.setRevision(1)
		if g := s.groups[spec.ID]; g != nil && len(g.Variants) > 0 {
			last := s.variants[g.Variants[0].Checksum]
			if v.setRevision(last.Revision); v.Checksum != last.Checksum {
				v.setRevision(last.Revision + 1)
			}
		}
		s.defineVariant(*v)
		spec.Variants = []VariantChoice{{ID: v.ID, Checksum: v.Checksum, Enabled: true, Weight: 1}}
	}
	s.configureGroup(spec)
}

// reviseRecipes follows a change to the blueprints, plugins or templates.
func (s *step) reviseRecipes() {
	for g := range s.Groups() {
		if g.HasRecipe() {
			s.configureRecipe(g.GroupSpec)
		}
	}
}
