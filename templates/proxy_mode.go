package templates

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"spawner/domain"
)

const velocityFile = "velocity.toml"

// proxyMode is that of all the Velocity variants, and empty if there is none or they differ.
func (c *Catalog) proxyMode() domain.ProxyMode {
	var modes []domain.ProxyMode
	for id, variant := range c.variants {
		if variant.Configurator == domain.VelocityProxy {
			modes = append(modes, c.modeOf(c.layers[id]))
		}
	}
	if modes = slices.Compact(modes); len(modes) != 1 {
		return ""
	}
	return modes[0]
}

func (c *Catalog) modeOf(proxy *layer) domain.ProxyMode {
	for _, layer := range slices.Backward(proxy.stack) {
		if !layer.holds(func(path string) bool { return path == velocityFile }) {
			continue
		}
		settings := struct {
			OnlineMode bool `toml:"online-mode"`
		}{true}
		content, err := os.ReadFile(filepath.Join(c.network, layer.directory, velocityFile))
		if err != nil || toml.Unmarshal([]byte(strings.TrimPrefix(string(content), "\ufeff")), &settings) != nil {
			return ""
		}
		if !settings.OnlineMode {
			return domain.ProxyOffline
		}
		break
	}
	return domain.ProxyOnline
}
