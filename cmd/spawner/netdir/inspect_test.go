package netdir_test

import (
	"archive/zip"
	"slices"
	"strings"
	"testing"

	"spawner/cmd/spawner/netdir"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func jarOf(t *testing.T, plugin string) string {
	var content strings.Builder
	archive := zip.NewWriter(&content)
	descriptor, err := archive.Create("plugin.yml")
	require.NoError(t, err)
	_, err = descriptor.Write([]byte("main: a.B\r\nname: '" + plugin + "'\r\n"))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return content.String()
}

func TestWhatWouldStopAStartOrBeIgnoredIsNamedOnce(t *testing.T) {
	usual := load(t, example(t, nil)).Warnings()
	for want, changes := range map[string]map[string]string{
		"groups/games/sumo.yml is not loaded":  {"groups/games/sumo.yml": "id: sumo", "groups/.git/a.yml": "", "groups/notes.txt": ""},
		"groups/sumo.yml.txt is not loaded":    {"groups/sumo.yml.txt": "id: sumo"},
		"paper/plugins/Ranks.jar is not a jar": {"templates/paper/plugins/Ranks.jar": "<html>Log in to download"},
		"templates/paper/spigot.yml cannot be read, so no server would start: yaml: line 2": {
			"templates/paper/spigot.yml": "a:\n\tb: 1",
		},
		"templates/survival/server.properties turns enable-status off": {
			"templates/survival/variant.yml":       "id: survival\ndocker: {image: 'a:1', memory: 1G, cpu: 1}\nready: ping\n",
			"templates/survival/server.properties": "enable-status=false\n",
		},
		`paper/plugins/Ranks-1.jar and templates/duel/plugins/Ranks-2.jar are both the plugin "Ranks"`: {
			"templates/paper/plugins/Ranks-1.jar": jarOf(t, "Ranks"), "templates/duel/plugins/Ranks-2.jar": jarOf(t, "Ranks"),
			"templates/lobby/plugins/Ranks-1.jar": jarOf(t, "Ranks"), // which replaces its parent's
		},
	} {
		added := slices.DeleteFunc(load(t, example(t, changes)).Warnings(), func(warning string) bool { return slices.Contains(usual, warning) })
		if assert.Len(t, added, 1, want) {
			assert.Contains(t, added[0], want)
		}
	}
}

func TestAServerOnBungeeCordsForwardingChecksTheTokenOrIsRefused(t *testing.T) {
	const variant = "revision: 1\ndocker: {image: 'a:1', memory: 1G, cpu: 1}\nready: ping\n"
	old := map[string]string{"templates/duel/variant.yml": variant + "id: duel\nconfigurator: spigot"}
	_, err := netdir.Load(example(t, old))
	require.ErrorContains(t, err, "variant duel, with the configurator spigot, would let whoever reaches its port join as any player")

	const mismatch = "variant duel (spigot) would refuse every player from proxy velocity (velocity), whose forwarding differs"
	old["templates/duel/plugins/guard.jar"] = jarOf(t, "BungeeGuard")
	warnings := func() string { return strings.Join(load(t, example(t, old)).Warnings(), "\n") }
	assert.Contains(t, warnings(), mismatch)

	old["templates/velocity/variant.yml"] = variant + "id: velocity\nconfigurator: velocity_bungeeguard"
	assert.NotContains(t, warnings(), "variant duel")
	assert.Contains(t, warnings(), "variant lobby (paper_velocity) would refuse every player")

	old["templates/velocity/variant.yml"] = variant + "id: velocity\nconfigurator: bungeecord"
	assert.Contains(t, warnings(), "put BungeeGuard's jar in the proxy's plugins/ too")

	delete(old, "templates/duel/plugins/guard.jar")
	old["templates/duel/variant.yml"] += "_unguarded"
	assert.NotContains(t, warnings(), "variant duel")
}
