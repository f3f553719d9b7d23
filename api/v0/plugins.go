package v0

import (
	"cmp"
	"slices"
	"strings"

	"spawner/domain"
)

// PluginInput says where a plugin comes from.
type PluginInput struct {
	Name     string      `json:"name"`
	Site     domain.Site `json:"source_type" enum:"url,modrinth"`
	Location string      `json:"source_value" doc:"A URL, or a project's slug or ID."`
}

// Plugin is a definition that groups can be assigned.
type Plugin struct {
	ID      domain.PluginID  `json:"id"`
	Network domain.NetworkID `json:"mc_network_id"`
	PluginInput
	Times
}

// Plugins is a list of plugins.
type Plugins struct {
	Count   int      `json:"count"`
	Plugins []Plugin `json:"plugins"`
}

// PluginDeleted is the reply to a plugin's deletion.
type PluginDeleted struct {
	ID   domain.PluginID `json:"plugin_id"`
	Name string          `json:"name"`
	Note
}

// FindPlugin takes an ID.
func FindPlugin(s *domain.State, id domain.PluginID) (*domain.Plugin, error) {
	if p := s.Plugin(id); p != nil {
		return p, nil
	}
	return nil, cmp.Or(Require("plugin_id", id), notFound("no plugin has the ID %.80q", id))
}

// PluginOf describes a plugin.
func PluginOf(network domain.NetworkID, p *domain.Plugin) Plugin {
	return Plugin{p.ID, network, PluginInput{Name: p.Name, Site: p.Site, Location: p.Location}, timesOf(p.Edited)}
}

// ListPlugins lists them all, oldest first.
func ListPlugins(s *domain.State, network domain.NetworkID) Plugins {
	plugins := []Plugin{}
	for p := range s.Plugins() {
		plugins = append(plugins, PluginOf(network, p))
	}
	slices.SortStableFunc(plugins, func(a, b Plugin) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	return Plugins{len(plugins), plugins}
}

func (in PluginInput) spec(id domain.PluginID) domain.PluginSpec {
	return domain.PluginSpec{ID: id, Name: in.Name, Site: lowerCase(in.Site), Location: in.Location}
}

func lowerCase(site domain.Site) domain.Site { return domain.Site(strings.ToLower(string(site))) }

// Create returns the command that makes the plugin.
func (in PluginInput) Create(ids IDs) (domain.Define, error) {
	return in.Replace(&domain.Plugin{PluginSpec: domain.PluginSpec{ID: domain.PluginID(ids.derive("plugin"))}})
}

// Replace returns the command that gives a plugin this definition.
func (in PluginInput) Replace(p *domain.Plugin) (domain.Define, error) {
	err := cmp.Or(Require("name", in.Name), Require("source_type", in.Site), Require("source_value", in.Location))
	return domain.Define{Plugins: []domain.Change[domain.PluginSpec]{{Basis: p.Edition, Spec: in.spec(p.ID)}}}, err
}
