// Package deploy holds only tests, of the files that run Spawner under systemd and Compose.
package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

// section returns the lines of one section of a unit.
func section(t *testing.T, unit, name string) []string {
	text, err := os.ReadFile(filepath.Join("systemd", unit))
	require.NoError(t, err)
	_, body, _ := strings.Cut(string(text), "["+name+"]\n")
	body, _, _ = strings.Cut(body, "\n[")
	return strings.Split(body, "\n")
}

func TestSystemdNeverGivesUpOnAUnit(t *testing.T) {
	for _, unit := range []string{"spawner-agent.service", "spawner-controller.service"} {
		assert.Contains(t, section(t, unit, "Unit"), "StartLimitIntervalSec=0", "it is ignored in any other section")
		assert.Contains(t, section(t, unit, "Service"), "Restart=always")
	}
}

func TestTheControllersUnitSeesItsBinaryAndCanKeepADownload(t *testing.T) {
	assert.Subset(t, section(t, "spawner-controller.service", "Service"),
		[]string{"ProtectHome=read-only", "CacheDirectory=spawner", "Environment=XDG_CACHE_HOME=/var/cache/spawner"})
}

func TestOneServiceBuildsTheImageAndNonePullsAStrangers(t *testing.T) {
	text, err := os.ReadFile("compose.yml")
	require.NoError(t, err)
	var compose struct {
		Services map[string]struct {
			Image      string
			Build      *struct{}
			PullPolicy string `yaml:"pull_policy"`
		}
	}
	require.NoError(t, yaml.Unmarshal(text, &compose))
	var builders []string
	for name, service := range compose.Services {
		if service.Build != nil {
			builders = append(builders, name)
			assert.Equal(t, "build", service.PullPolicy)
		} else if service.Image == "spawner" {
			assert.Equal(t, "never", service.PullPolicy, name)
		}
	}
	assert.Equal(t, []string{"nats-config"}, builders)
}
