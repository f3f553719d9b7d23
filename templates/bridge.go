package templates

import (
	"archive/zip"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"spawner/domain"
)

// bridgeOf looks for the plugin that a variant's servers need in order to become ready.
func (c *Catalog) bridgeOf(final *layer, variant domain.Variant, software domain.Software) domain.Bridge {
	platform := software.BridgePlatform()
	if variant.Configurator.IsVelocity() {
		platform = domain.VelocityBridge
	} else if variant.Configurator == domain.BungeeCordProxy {
		platform = domain.BungeeCordBridge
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
				c.holdsBridge(path.Join(layer.directory, file), platform)
		})
	}
	return domain.Bridge{Platform: platform, Missing: !found}
}

// holdsBridge recognises the plugin under any name.
func (c *Catalog) holdsBridge(jar string, platform domain.BridgePlatform) bool {
	archive, file, err := c.openJar(jar)
	if err != nil {
		return false
	}
	defer file.Close()
	return slices.ContainsFunc(archive.File, func(entry *zip.File) bool {
		return strings.HasPrefix(entry.Name, "spawner/bridge/"+string(platform)+"/")
	})
}

func (c *Catalog) openJar(name string) (*zip.Reader, io.Closer, error) {
	file, err := c.files.Open(name)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	archive, err := zip.NewReader(file.(io.ReaderAt), info.Size())
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return archive, file, nil
}
