package templates

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2"

	"spawner/domain"
)

const velocityFile = "velocity.toml"

// proxyMode is that of all the Velocity variants, and empty if there is none, they differ, or one's file is unreadable.
func (c *Catalog) proxyMode() domain.ProxyMode {
	var modes []domain.ProxyMode
	for id, variant := range c.variants {
		if variant.Configurator == domain.VelocityProxy {
			mode, _ := c.modeOf(c.layers[id]) // Warnings tells
			modes = append(modes, mode)
		}
	}
	if modes = slices.Compact(modes); len(modes) != 1 {
		return ""
	}
	return modes[0]
}

func (c *Catalog) modeOf(proxy *layer) (domain.ProxyMode, error) {
	settings := struct {
		OnlineMode bool `toml:"online-mode"`
	}{true}
	for _, layer := range slices.Backward(proxy.stack) {
		if layer.holds(func(name string) bool { return name == velocityFile }) {
			file := path.Join(layer.directory, velocityFile)
			content, err := fs.ReadFile(c.files, file)
			if err = cmp.Or(err, toml.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &settings)); err != nil {
				if syntax, placed := errors.AsType[*toml.DecodeError](err); placed {
					line, _ := syntax.Position()
					file += ":" + strconv.Itoa(line)
				}
				return "", fmt.Errorf("%s cannot be read: %w", file, err)
			}
			break
		}
	}
	if settings.OnlineMode {
		return domain.ProxyOnline, nil
	}
	return domain.ProxyOffline, nil
}
