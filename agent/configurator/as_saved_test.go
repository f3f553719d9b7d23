package configurator_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent/configurator"
	"spawner/domain"
)

func applied(t *testing.T, chosen domain.Configurator, with configurator.Settings, file, content string) string {
	t.Helper()
	dir := write(t, t.TempDir(), map[string]string{file: content})
	require.NoError(t, configurator.Apply(chosen, dir, with))
	return filesIn(t, dir)[file]
}

func TestTextThatIsNotSetStaysByteForByte(t *testing.T) {
	for _, other := range []string{
		"world-settings:\n  default:\n    view-distance: 8\n    view-distance: 6\n",
		"messages:\n  restart: \"\\uD83D\\uDE80 Back soon, see a\\/b\"\n",
		"seeds:\n    village: {{ SEED }}\n",
		"folded: >\n  one\n    two\n\n  # no comment\n",
		"flow: {empty: , at: 12:30, mode: 0755}\n",
		"motd: Latin-1 \xa7a\n",
	} {
		after := applied(t, domain.PaperBehindVelocity, settings, "spigot.yml", other+"settings:\n  bungeecord: true # old\n\n"+other)
		assert.Equal(t, other+"settings:\n  bungeecord: false # old\n\n"+other, after)
	}
}

func TestASettingGoesWhereTheServerReadsIt(t *testing.T) {
	for before, after := range map[string]string{
		"settings:\n  bungeecord: true\nsettings:\n  a: 1\n":  "settings:\n  bungeecord: true\nsettings:\n  bungeecord: false\n  a: 1\n",
		"settings:\n  bungeecord: no\n  bungeecord:\n    yes": "settings:\n  bungeecord: no\n  bungeecord: false\n",
		"settings: {at: 12:30, empty: }\nb: 1\n":              "settings:\n  at: 12:30\n  empty:\n  bungeecord: false\nb: 1\n",
		"a: &a {x: 1}\nsettings: *a\n":                        "a: &a {x: 1}\nsettings:\n  x: 1\n  bungeecord: false\n",
		"a: &a\n  settings: {x: 1}\n<<: *a\n":                 "settings:\n  x: 1\n  bungeecord: false\na: &a\n  settings: {x: 1}\n<<: *a\n",
		"\xff\xfea\x00:\x00 \x001\x00":                        "settings:\n  bungeecord: false\na: 1",
	} {
		assert.Equal(t, after, applied(t, domain.PaperBehindVelocity, settings, "spigot.yml", before))
	}
}

func TestQueryAndRCONGetPortsOfTheirOwn(t *testing.T) {
	shared := settings
	shared.ReserveRCON = func(wanted uint16) (uint16, error) { return wanted + 1, nil }
	const on = "enable-query=true\nquery.port=25565\nenable-rcon = TRUE\n"
	after := applied(t, domain.StandaloneServer, shared, "server.properties", on)
	assert.Contains(t, after, "query.port=20001\nrcon.port=25576\n")
	assert.Contains(t, applied(t, domain.StandaloneServer, shared, "server.properties", on+"rcon.port: 7000"), "rcon.port=7001\n")
	assert.NotContains(t, applied(t, domain.StandaloneServer, settings, "server.properties", on), "rcon.port")
	assert.Contains(t, applied(t, domain.VelocityProxy, shared, "velocity.toml", "[query]\nenabled = true\nport = 25565\n"), "port = 20001\n")
}

func TestTheProxyProtocolIsSeenInEachKindOfServer(t *testing.T) {
	files := fstest.MapFS{
		"velocity.toml":           {Data: []byte("[advanced]\nhaproxy-protocol = true\n")},
		"config.yml":              {Data: []byte("listeners:\n- proxy_protocol: yes\n")},
		"config/paper-global.yml": {Data: []byte("proxies: {proxy-protocol: true}\n")},
	}
	for _, chosen := range domain.Configurators() {
		assert.True(t, configurator.ExpectsProxyHeader(chosen, files), chosen)
		assert.False(t, configurator.ExpectsProxyHeader(chosen, fstest.MapFS{}), chosen)
	}
}

func TestAScriptFromWindowsIsMendedAndNothingElse(t *testing.T) {
	const windows = "\ufeff#!/bin/sh\r\nexec java\r\n"
	dir := write(t, t.TempDir(), map[string]string{"run": windows, "bin/start.sh": "java\r\n", "args.txt": "a\r\n", "other.sh": windows})
	require.NoError(t, configurator.MendScripts(dir, []string{"./run", "args.txt", "-c", "exec bin/start.sh", "/bin/sh", "../x"}))
	assert.Equal(t,
		map[string]string{"run": "#!/bin/sh\nexec java\n", "bin/start.sh": "java\n", "args.txt": "a\r\n", "other.sh": windows}, filesIn(t, dir))
	info, err := os.Stat(filepath.Join(dir, "run"))
	require.NoError(t, err)
	assert.EqualValues(t, 0o744, info.Mode())
}

func TestAServerAnswersPingsIfSpawnerNeedsThem(t *testing.T) {
	const file, off = "server.properties", "enable-status=false\n"
	pinged := settings
	pinged.Pinged = true
	for _, after := range []string{
		applied(t, domain.PaperBehindVelocity, settings, file, off), applied(t, domain.StandaloneServer, pinged, file, off),
	} {
		assert.Contains(t, after, "enable-status=true\n")
		assert.NotContains(t, after, off)
	}
	assert.Contains(t, applied(t, domain.StandaloneServer, settings, file, off), off, "a server with a bridge may hide from server lists")
}
