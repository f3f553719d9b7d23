package templates

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"spawner/domain"
)

// badJars notes in known what it reads, since variants share their parents' files.
func (c *Catalog) badJars(variant domain.VariantID, known map[string]jar) (warnings []string) {
	sources, sourceOf := c.Sources(variant), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		folder, source := path.Dir(name), sources[name]
		if path.Ext(name) != ".jar" || folder != "." && folder != "plugins" && folder != "mods" {
			continue
		}
		if _, read := known[source]; !read {
			known[source] = c.readJar(source)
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

func (c *Catalog) readJar(name string) jar {
	archive, file, err := c.openJar(name)
	if err != nil {
		return jar{}
	}
	defer file.Close()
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
