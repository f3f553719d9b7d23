package templates

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/internal/bungeeguard"
)

// hasGuard takes a download at its name. The agent looks into it before any server starts.
func (c *Catalog) hasGuard(variant domain.Variant) bool {
	files := c.ServerFiles(variant.ID)
	named := func(download domain.Download) bool {
		return strings.Contains(strings.ToLower(download.Path), "bungeeguard")
	}
	return slices.ContainsFunc(variant.Downloads, named) || bungeeguard.IsAmong(files, slices.Collect(maps.Keys(files.Sources)))
}

// CheckGuards adds a problem for each variant that an agent would refuse to start, since it lacks BungeeGuard.
func (c *Catalog) CheckGuards() {
	variants := c.Variants()
	for _, variant := range variants {
		if !variant.Configurator.NeedsGuard() || c.hasGuard(variant) {
			continue
		}
		also := strings.Join(append([]string{""}, c.mismatches(variant, variants)...), "; also, ")
		c.problems.Add(c.layers[variant.ID].id.File(),
			fmt.Errorf("variant %s, with the configurator %s, %w%s", variant.ID, variant.Configurator, bungeeguard.ErrMissing, also))
	}
}

// mismatches names the proxies whose players a server would turn away.
func (c *Catalog) mismatches(server domain.Variant, all []domain.Variant) (warnings []string) {
	wanted := server.Configurator.Forwarding()
	if wanted == "" || server.Configurator.IsProxy() {
		return nil
	}
	for _, proxy := range all {
		var remedy string
		switch sent := proxy.Configurator.Forwarding(); {
		case !proxy.Configurator.IsProxy():
			continue
		case sent != wanted && sent == domain.ModernForwarding:
			remedy = fmt.Sprintf("give the server the configurator %s, or the proxy %s", domain.PaperBehindVelocity, domain.GuardedVelocityProxy)
		case sent != wanted:
			remedy = fmt.Sprintf("give the server the configurator %s, and BungeeGuard", domain.SpigotBehindBungeeCord)
		case proxy.Configurator == domain.BungeeCordProxy && server.Configurator.NeedsGuard() && !c.hasGuard(proxy):
			remedy = "put BungeeGuard's jar in the proxy's plugins/ too"
		default:
			continue
		}
		warnings = append(warnings, fmt.Sprintf("variant %s (%s) would refuse every player from proxy %s (%s), whose forwarding differs: %s",
			server.ID, server.Configurator, proxy.ID, proxy.Configurator, remedy))
	}
	return warnings
}

// ServerFiles shows a variant's layers as its servers get them.
type ServerFiles struct {
	network fs.FS
	// Sources has, for each of a server's files, its path in the network's directory.
	Sources map[string]string
}

// ServerFiles is for a variant that has been resolved.
func (c *Catalog) ServerFiles(id domain.VariantID) ServerFiles {
	return ServerFiles{c.files, c.Sources(id)}
}

// Open takes a path in the server's directory.
func (f ServerFiles) Open(name string) (fs.File, error) {
	source, present := f.Sources[name]
	if !present {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return f.network.Open(source)
}
