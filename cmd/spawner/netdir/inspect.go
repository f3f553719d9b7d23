package netdir

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"spawner/agent/configurator"
	"spawner/domain"
	"spawner/groups"
)

// Warnings lists what is valid, and yet would be ignored or is unlikely to work.
func (d *Directory) Warnings() []string {
	warnings := slices.Concat(groups.Ignored(os.DirFS(d.Path)), d.catalog.Warnings())
	jars := map[string]jar{} // variants share their parents' files
	for _, variant := range d.Configuration.Variants {
		files := serverFiles{d.Path, d.catalog.Sources(variant.ID)}
		for _, warning := range slices.Concat(files.unreadableSettings(variant.Configurator), files.badJars(jars), d.mismatches(variant)) {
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

func (f serverFiles) badJars(known map[string]jar) (warnings []string) {
	sourceOf := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(f.sources)) {
		folder, source := path.Dir(name), f.sources[name]
		if path.Ext(name) != ".jar" || folder != "." && folder != "plugins" && folder != "mods" {
			continue
		}
		if _, read := known[source]; !read {
			known[source] = readJar(filepath.Join(f.network, source))
		}
		switch found := known[source]; {
		case !found.archive:
			warnings = append(warnings, source+" is not a jar, so Java cannot load it; download it again, or run `git lfs pull`")
		case folder != "plugins" || found.plugin == "":
		case sourceOf[found.plugin] != "":
			warnings = append(warnings, fmt.Sprintf(
				"%s and %s are both the plugin %q, and a server loads only one; remove the other, or give both one file name",
				sourceOf[found.plugin], source, found.plugin))
		default:
			sourceOf[found.plugin] = source
		}
	}
	return warnings
}

type jar struct {
	archive bool
	// plugin is the name by which a server knows it, if it has one.
	plugin string
}

// A pattern, since a descriptor is YAML or JSON that only its own platform's parser is sure to read.
var pluginName = regexp.MustCompile(`(?m)(?:^name|"id")\s*:\s*["']?([\w.-][\w .-]*)`)

// descriptorLimit is far more than any plugin's needs.
const descriptorLimit = 1 << 20

func readJar(file string) jar {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return jar{}
	}
	defer archive.Close()
	for _, entry := range archive.File {
		if !slices.Contains([]string{"plugin.yml", "paper-plugin.yml", "bungee.yml", "velocity-plugin.json"}, entry.Name) ||
			entry.UncompressedSize64 > descriptorLimit {
			continue
		}
		descriptor, _ := fs.ReadFile(archive, entry.Name) // a damaged one names nothing
		if match := pluginName.FindSubmatch(descriptor); match != nil {
			return jar{archive: true, plugin: strings.TrimSpace(string(match[1]))}
		}
	}
	return jar{archive: true}
}
