package templates

import (
	"bytes"
	"io/fs"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"spawner/domain"
)

const velocityFile = "velocity.toml"

// proxyMode is that of all the Velocity variants, and empty if there is none, they differ, or one's file is unreadable.
func (c *Catalog) proxyMode() domain.ProxyMode {
	var modes []domain.ProxyMode
	for id, variant := range c.variants {
		if variant.Configurator == domain.VelocityProxy {
			modes = append(modes, c.modeOf(id))
		}
	}
	if modes = slices.Compact(modes); len(modes) != 1 {
		return ""
	}
	return modes[0]
}

func (c *Catalog) modeOf(proxy domain.VariantID) domain.ProxyMode {
	settings := struct {
		OnlineMode bool `toml:"online-mode"`
	}{true}
	if file, present := c.Sources(proxy)[velocityFile]; present {
		content, err := fs.ReadFile(c.files, file)
		if err != nil || toml.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &settings) != nil {
			return ""
		}
	}
	if settings.OnlineMode {
		return domain.ProxyOnline
	}
	return domain.ProxyOffline
}
