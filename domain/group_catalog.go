package domain

import (
	"cmp"
	"fmt"
	"iter"
)

// Callers choose these identifiers, in the form of [CheckConfigID].
//
//nolint:revive // one comment serves the group
type (
	BlueprintID  string
	PluginID     string
	AssignmentID string
)

// catalog is what recipes are made from. A command checks its changes on a copy.
type catalog struct {
	blueprints map[BlueprintID]*Blueprint
	plugins    map[PluginID]*Plugin
	templates  []Layer // by ID
}

// Edited is part of everything that is defined as a whole.
type Edited struct {
	CreatedAt Time `json:"createdAt"`
	UpdatedAt Time `json:"updatedAt"`
	// Edition is the position of the last definition, which a change must build on.
	Edition Position `json:"edition"`
}

func (s *State) edited(before Edited) Edited {
	return Edited{CreatedAt: cmp.Or(before.CreatedAt, s.time), UpdatedAt: s.time, Edition: s.position}
}

// BlueprintSpec says what the groups that use it run. It holds no files, memory or scaling.
type BlueprintSpec struct {
	ID       BlueprintID `json:"id"`
	Name     string      `json:"name"`
	Software Software    `json:"software"`
	// Configurator is empty for the software's usual one.
	Configurator Configurator `json:"configurator,omitempty"`
	// Build, WorkflowSteps and Runtime are stored for outside tools, and no rule reads them. Runtime holds the Java
	// settings as the tool sent them.
	Build         string     `json:"build,omitempty"`
	WorkflowSteps []string   `json:"workflowSteps,omitempty"`
	Runtime       Properties `json:"runtime,omitempty"`
}

func (b BlueprintSpec) check() error {
	if err := checkNames(b.WorkflowSteps); err != nil {
		return fmt.Errorf("its workflow %w", err)
	}
	return cmp.Or(
		b.Configurator.check(), CheckConfigID(b.ID),
		checkText("its name", b.Name, 1, 100), checkText("its software's version", b.Build, 0, 100),
		b.Runtime.check(),
		b.Software.Check(), b.Software.CheckJava(b.Software.JavaVersion), b.Software.CheckForwarding(b.Configurator), checkSize(b),
	)
}

// Blueprint is a [BlueprintSpec] as the state holds it.
type Blueprint struct {
	BlueprintSpec
	Edited
}

// PluginSpec says where a plugin comes from. An assignment gives it a group and a version.
type PluginSpec struct {
	ID       PluginID `json:"id"`
	Name     string   `json:"name"`
	Site     Site     `json:"site"`
	Location string   `json:"location"`
}

func (p PluginSpec) check() error {
	return cmp.Or(CheckConfigID(p.ID), CheckPluginName(p.Name), CheckLocation(p.Site, p.Location))
}

// Plugin is a [PluginSpec] as the state holds it.
type Plugin struct {
	PluginSpec
	Edited
}

// Blueprint returns nil for an unknown ID.
func (s *State) Blueprint(id BlueprintID) *Blueprint { return s.blueprints[id] }

// Plugin returns nil for an unknown ID.
func (s *State) Plugin(id PluginID) *Plugin { return s.plugins[id] }

// Blueprints yields every blueprint, by ID.
func (s *State) Blueprints() iter.Seq[*Blueprint] { return byID(s.blueprints) }

// Plugins yields every plugin, by ID.
func (s *State) Plugins() iter.Seq[*Plugin] { return byID(s.plugins) }

// BlueprintDefined creates a blueprint or replaces it.
type BlueprintDefined struct {
	Blueprint BlueprintSpec `json:"blueprint"`
	New       bool          `json:"new,omitempty"`
}

// Type implements [Fact].
func (*BlueprintDefined) Type() EventType { return "blueprint.defined" }

func (e *BlueprintDefined) apply(s *State) {
	before := cmp.Or(s.blueprints[e.Blueprint.ID], &Blueprint{})
	s.blueprints[e.Blueprint.ID] = &Blueprint{e.Blueprint, s.edited(before.Edited)}
}

// BlueprintDeleted forgets a blueprint that no group uses.
type BlueprintDeleted struct {
	Blueprint BlueprintID `json:"blueprintId"`
	Name      string      `json:"name"`
}

// Type implements [Fact].
func (*BlueprintDeleted) Type() EventType { return "blueprint.deleted" }

func (e *BlueprintDeleted) apply(s *State) {
	delete(s.blueprints, existing(s.blueprints, e.Blueprint).ID)
}

// PluginDefined creates a plugin or replaces it.
type PluginDefined struct {
	Plugin PluginSpec `json:"plugin"`
}

// Type implements [Fact].
func (*PluginDefined) Type() EventType { return "plugin.defined" }

func (e *PluginDefined) apply(s *State) {
	before := cmp.Or(s.plugins[e.Plugin.ID], &Plugin{})
	s.plugins[e.Plugin.ID] = &Plugin{e.Plugin, s.edited(before.Edited)}
}

// PluginDeleted forgets a plugin that no group has.
type PluginDeleted struct {
	Plugin PluginID `json:"pluginId"`
	Name   string   `json:"name"`
}

// Type implements [Fact].
func (*PluginDeleted) Type() EventType { return "plugin.deleted" }

func (e *PluginDeleted) apply(s *State) { delete(s.plugins, existing(s.plugins, e.Plugin).ID) }

// TemplatesListed replaces the templates that groups without a file take by name.
type TemplatesListed struct {
	Templates []Layer `json:"templates"`
}

// Type implements [Fact].
func (*TemplatesListed) Type() EventType { return "templates.listed" }

func (e *TemplatesListed) apply(s *State) { s.templates = e.Templates }
