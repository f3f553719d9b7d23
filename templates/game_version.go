package templates

import (
	"path"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/internal/layers"
)

// minecraftOf reads the version of the jar that a variant's command runs, if one of its layers holds that jar.
func (c *Catalog) minecraftOf(final *layer, variant domain.Variant) string {
	words := strings.Fields(strings.Join(variant.Command, " ")) // it may be one line for a shell
	at := slices.Index(words, "-jar")
	if at < 0 || at == len(words)-1 {
		return ""
	}
	jar := strings.TrimPrefix(path.Clean(words[at+1]), variant.DataDirectory+"/")
	if slices.ContainsFunc(variant.Downloads, func(d domain.Download) bool { return d.Path == jar }) {
		return ""
	}
	for _, layer := range slices.Backward(final.stack) {
		if entry, found := layer.manifest.Find(jar); found && !entry.Directory {
			source := path.Join(layer.directory, jar)
			if _, read := c.jarVersions[source]; !read {
				c.jarVersions[source] = c.readVersion(source)
			}
			return c.jarVersions[source]
		}
	}
	return ""
}

// readVersion is empty for a jar that does not tell.
func (c *Catalog) readVersion(jar string) string {
	archive, file, err := c.openJar(jar)
	if err != nil {
		return ""
	}
	defer file.Close()
	return layers.MinecraftIn(archive)
}
