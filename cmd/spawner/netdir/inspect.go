package netdir

import (
	"fmt"
	"io/fs"
	"os"
	"slices"

	"spawner/agent/configurator"
	"spawner/domain"
	"spawner/groups"
)

// Warnings lists what is valid, and yet would be ignored or is unlikely to work.
func (d *Directory) Warnings() []string {
	warnings := slices.Concat(groups.Ignored(os.DirFS(d.Path)), d.catalog.Warnings())
	for _, variant := range d.Configuration.Variants {
		files := serverFiles{d.Path, d.catalog.Sources(variant.ID)}
		for _, warning := range slices.Concat(files.unreadableSettings(variant.Configurator), d.mismatches(variant)) {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}

// serverFiles shows a variant's layers as its servers get them.
type serverFiles struct {
	network string
	// sources has, for each of a server's files, its path in the network's directory.
	sources map[string]string
}

func (f serverFiles) Open(name string) (fs.File, error) {
	source, present := f.sources[name]
	if !present {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return os.DirFS(f.network).Open(source)
}

func (f serverFiles) unreadableSettings(chosen domain.Configurator) (warnings []string) {
	for name, err := range configurator.Unreadable(chosen, f) {
		warnings = append(warnings, fmt.Sprintf("%s cannot be read, so no server would start: %v", f.sources[name], err))
	}
	slices.Sort(warnings)
	return warnings
}
