package configurator_test

import (
	"archive/zip"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent/configurator"
	"spawner/domain"
	"spawner/internal/bungeeguard"
)

func jarWith(t *testing.T, descriptor string) string {
	var content strings.Builder
	jar := zip.NewWriter(&content)
	require.NoError(t, jar.AddFS(fstest.MapFS{"plugin.yml": {Data: []byte(descriptor)}}))
	require.NoError(t, jar.Close())
	return content.String()
}

func guardJar(t *testing.T) string { return jarWith(t, "name: BungeeGuard\r\nversion: 1\r\n") }

func TestAServerThatWouldNotCheckTheTokenIsLeftUntouched(t *testing.T) {
	for name, content := range map[string]string{
		"plugins/BungeeGuard.jar":          "not found",
		"plugins/BungeeGuardHelper.jar":    jarWith(t, "name: BungeeGuardHelper\n"),
		"plugins/BungeeGuard.jar.disabled": guardJar(t),
		"plugins/old/BungeeGuard.jar":      guardJar(t),
		"BungeeGuard.jar":                  guardJar(t),
	} {
		dir := write(t, t.TempDir(), map[string]string{name: content})
		require.ErrorIs(t, configurator.Apply(domain.SpigotBehindBungeeCord, dir, settings), bungeeguard.ErrMissing, name)
		assert.NotContains(t, filesIn(t, dir), "server.properties")
	}
}
