package templates

import (
	"archive/zip"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"spawner/domain"
)

// bridgeOf looks for the plugin that a variant's servers need in order to become ready.
func (c *Catalog) bridgeOf(final *layer, variant domain.Variant, software domain.Software) domain.Bridge {
	platform := software.BridgePlatform()
	if variant.Configurator == domain.VelocityProxy {
		platform = domain.VelocityBridge
	}
	if platform == "" || variant.Ready != domain.ReadyByBridge {
		return domain.Bridge{}
	}
	named := func(file string) bool { return strings.HasPrefix(strings.ToLower(path.Base(file)), "spawner") }
	found := slices.ContainsFunc(variant.Downloads, func(d domain.Download) bool { return named(d.Path) })
	for _, layer := range final.stack {
		found = found || layer.holds(func(file string) bool {
			if isPlugin, _ := path.Match("plugins/*.jar", file); !isPlugin {
				return false
			}
			return strings.HasPrefix(file, strings.TrimSuffix(platform.Jar(), ".jar")) ||
				holdsBridge(filepath.Join(c.network, layer.directory, file), platform)
		})
	}
	return domain.Bridge{Platform: platform, Missing: !found}
}

// holdsBridge recognises the plugin under any name.
func holdsBridge(jar string, platform domain.BridgePlatform) bool {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return false
	}
	defer archive.Close()
	return slices.ContainsFunc(archive.File, func(entry *zip.File) bool {
		return strings.HasPrefix(entry.Name, "spawner/bridge/"+string(platform)+"/")
	})
}
