package netdir

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"spawner/agent/configurator"
	"spawner/domain"
	"spawner/internal/yamlfile"
)

// hasGuard takes a download at its name. The agent looks into it before any server starts.
func (d *Directory) hasGuard(variant domain.Variant) bool {
	files := serverFiles{d.Path, d.catalog.Sources(variant.ID)}
	named := func(download domain.Download) bool {
		return strings.Contains(strings.ToLower(download.Path), "bungeeguard")
	}
	return slices.ContainsFunc(variant.Downloads, named) || configurator.HasGuard(files, slices.Collect(maps.Keys(files.sources)))
}

// unguarded refuses the variants that an agent would refuse to start.
func (d *Directory) unguarded() (problems yamlfile.Problems) {
	for _, variant := range d.Configuration.Variants {
		if variant.Configurator.NeedsGuard() && !d.hasGuard(variant) {
			err := fmt.Errorf("variant %s, with the configurator %s, %w", variant.ID, variant.Configurator, configurator.ErrUnguarded)
			problems.Add(absolute(d.Path), err)
			for _, mismatch := range d.mismatches(variant) {
				problems.Add(absolute(d.Path), fmt.Errorf("also, %s", mismatch))
			}
		}
	}
	return problems
}

// mismatches names the proxies whose players a server would turn away.
func (d *Directory) mismatches(server domain.Variant) (warnings []string) {
	wanted := server.Configurator.Forwarding()
	if wanted == "" || server.Configurator.IsProxy() {
		return nil
	}
	for _, proxy := range d.Configuration.Variants {
		var remedy string
		switch sent := proxy.Configurator.Forwarding(); {
		case !proxy.Configurator.IsProxy():
			continue
		case sent != wanted && sent == domain.ModernForwarding:
			remedy = fmt.Sprintf("give the server the configurator %s, or the proxy %s", domain.PaperBehindVelocity, domain.GuardedVelocityProxy)
		case sent != wanted:
			remedy = fmt.Sprintf("give the server the configurator %s, and BungeeGuard", domain.SpigotBehindBungeeCord)
		case proxy.Configurator == domain.BungeeCordProxy && server.Configurator.NeedsGuard() && !d.hasGuard(proxy):
			remedy = "put BungeeGuard's jar in the proxy's plugins/ too"
		default:
			continue
		}
		warnings = append(warnings, fmt.Sprintf("variant %s (%s) would refuse every player from proxy %s (%s), whose forwarding differs: %s",
			server.ID, server.Configurator, proxy.ID, proxy.Configurator, remedy))
	}
	return warnings
}
