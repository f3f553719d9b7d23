package netdir

import (
	"fmt"
	"os"
	"slices"

	"spawner/agent/configurator"
	"spawner/domain"
	"spawner/groups"
	"spawner/templates"
)

// Warnings lists what is valid, and yet would be ignored or is unlikely to work.
func (d *Directory) Warnings() []string {
	warnings := slices.Concat(groups.Ignored(os.DirFS(d.Path)), d.catalog.Warnings())
	for _, variant := range d.Configuration.Variants {
		files := d.catalog.ServerFiles(variant.ID)
		found := unreadableSettings(variant.Configurator, files)
		if file := configurator.SilencedBy(variant.Configurator, files); file != "" && variant.Ready == domain.ReadyByPing {
			found = append(found, files.Sources[file]+" turns enable-status off, so no server with `ready: ping` would become ready; turn it on")
		}
		for _, warning := range found {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}

func unreadableSettings(chosen domain.Configurator, files templates.ServerFiles) (warnings []string) {
	for name, err := range configurator.Unreadable(chosen, files) {
		warnings = append(warnings, fmt.Sprintf("%s cannot be read, so no server would start: %v", files.Sources[name], err))
	}
	slices.Sort(warnings)
	return warnings
}
