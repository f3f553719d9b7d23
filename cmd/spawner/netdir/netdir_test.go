package netdir_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/cmd/spawner/netdir"
	"spawner/domain"
	"spawner/internal/layers"
)

func example(t testing.TB, changes map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my réseau")
	_, err := netdir.Example{}.Write(dir)
	require.NoError(t, err)
	for name, text := range changes {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func load(t testing.TB, dir string) *netdir.Directory {
	t.Helper()
	network, err := netdir.Load(dir)
	require.NoError(t, err)
	return network
}

func TestTheSameFilesGiveTheSameConfigurationAnywhere(t *testing.T) {
	assert.Equal(t, load(t, "../../..").Configuration, load(t, example(t, nil)).Configuration)
}

func TestAConfigurationSurvivesJSONExactly(t *testing.T) {
	configuration := load(t, example(t, map[string]string{
		"templates/duel/variant.yml": "id: duel\nrevision: 1\ndocker: {image: 'a:1', memory: 1G, cpu: 1}",
	})).Configuration
	encoded, err := json.Marshal(configuration)
	require.NoError(t, err)
	var decoded domain.Configuration
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	assert.Equal(t, configuration, decoded)
}

func TestEveryVariantCanBeLaidOutAfterAnImportEvenIfTheDirectoryIsGone(t *testing.T) {
	dir := example(t, map[string]string{"templates/paper/plugins/shared.jar": "jar", "templates/velocity/plugins/shared.jar": "jar"})
	network := load(t, dir)
	store, err := layers.Open(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, network.Send(t.Context(), store, func(layers.Entry) {}))
	require.NoError(t, os.RemoveAll(dir))

	require.Len(t, network.Configuration.Variants, 4)
	for _, variant := range network.Configuration.Variants {
		instance := t.TempDir()
		require.NoError(t, store.LayOut(t.Context(), variant.Layers, instance))
		assert.FileExists(t, filepath.Join(instance, "plugins/shared.jar"))
	}
}

func TestTemplatesThatNoVariantUsesAreSentIfTheyHaveFiles(t *testing.T) {
	network := load(t, example(t, map[string]string{
		"templates/every/variant.yml": "id: every", "templates/every/ops.json": "[]", "templates/bare/variant.yml": "id: bare",
	}))
	store, err := layers.Open(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, network.Send(t.Context(), store, func(layers.Entry) {}))

	var ids []domain.LayerID
	for _, layer := range network.Configuration.Templates {
		ids = append(ids, layer.ID)
	}
	assert.Equal(t, []domain.LayerID{"duel", "every", "lobby", "survival", "velocity"}, ids)
	instance := t.TempDir()
	require.NoError(t, store.LayOut(t.Context(), network.Configuration.Templates, instance))
	assert.FileExists(t, filepath.Join(instance, "ops.json"))
}

func TestOneRunReportsEveryFileInOrder(t *testing.T) {
	_, err := netdir.Load(example(t, map[string]string{
		"groups/event.yml":           "id: event\ntype: hub\nvariants: [{id: duel}, {id: loby, enabled: false}]\nrouting: 1\n",
		"groups/windows.yml":         "id: windows\n# caf\xe9\n",
		"templates/duel/variant.yml": "id: duel\nparents: [paper]\nready: soon\nrevison: 1\n",
	}))
	assert.EqualError(t, err, `groups/event.yml:1: capacity is required, or else scaling
groups/event.yml:3: variants[1].id "loby" is not the id in any templates/*/variant.yml; did you mean "lobby"?
groups/event.yml:4: routing must be made of "key: value" lines
groups/windows.yml:2: the file is not UTF-8; save it again with that encoding
templates/duel/variant.yml:3: ready must be one of ["bridge" "ping"], not "soon"
templates/duel/variant.yml:4: revison is an unknown key; did you mean "revision"?`)
}

func TestADirectoryWithoutGroupsSuggestsInit(t *testing.T) {
	_, err := netdir.Load(t.TempDir())
	assert.ErrorContains(t, err, "spawner init")
}

func TestTheExampleAcceptsTheEULAOnlyWhenAsked(t *testing.T) {
	for accept, want := range map[bool]string{false: "FALSE", true: "TRUE"} {
		dir := t.TempDir()
		_, err := netdir.Example{AcceptEULA: accept}.Write(dir)
		require.NoError(t, err)
		variants := load(t, dir).Configuration.Variants
		require.NotEmpty(t, variants)
		for _, variant := range variants {
			if variant.Configurator != domain.VelocityProxy {
				assert.Equal(t, want, variant.Environment["EULA"], variant.ID)
			}
		}
	}
}

func TestTheExamplesPluginsAreThoseThatTheBuildLeaves(t *testing.T) {
	dir, script := example(t, nil), read(t, "../../../build")
	for _, plugin := range netdir.ExamplePlugins {
		assert.FileExists(t, filepath.Join(dir, plugin, "../../variant.yml"))
		assert.Contains(t, script, "/target/"+strings.TrimSuffix(filepath.Base(plugin), ".jar"))
	}
}

func TestTheExampleIsNeverWrittenOverANetwork(t *testing.T) {
	dir := example(t, map[string]string{netdir.EULAFile: "mine"})
	require.NoError(t, os.RemoveAll(filepath.Join(dir, "groups")))

	_, err := netdir.Example{}.Write(dir)

	require.ErrorContains(t, err, "templates is not empty, so nothing was written")
	assert.NoDirExists(t, filepath.Join(dir, "groups"))
	content, err := os.ReadFile(filepath.Join(dir, netdir.EULAFile))
	require.NoError(t, err)
	assert.Equal(t, "mine", string(content))
}

func TestTheExampleIsWarnedOfUntilItHasItsPlugins(t *testing.T) {
	dir, jars := example(t, nil), t.TempDir()
	for n, plugin := range netdir.ExamplePlugins {
		require.NoError(t, os.WriteFile(filepath.Join(jars, filepath.Base(plugin)), []byte(jarOf(t, filepath.Base(plugin))), 0o644))
		assert.Len(t, load(t, dir).Warnings(), []int{4, 3, 0}[n])
		written, missing, err := netdir.AddPlugins(dir, jars)
		require.NoError(t, err)
		assert.Equal(t, netdir.ExamplePlugins[:n+1], written)
		assert.ElementsMatch(t, netdir.ExamplePlugins[n+1:], missing)
		assert.Equal(t, jarOf(t, filepath.Base(plugin)), read(t, filepath.Join(dir, plugin)))
	}
}

func TestTheExampleFitsASmallMachine(t *testing.T) {
	var all, duel domain.Resources
	for _, variant := range load(t, example(t, nil)).Configuration.Variants { // each group starts one
		all.CPU, all.Memory = all.CPU+variant.Resources.CPU, all.Memory+variant.Resources.Memory
		if variant.ID == "duel" {
			duel = variant.Resources
		}
	}
	assert.LessOrEqual(t, all.Memory, 3800*domain.MiB, "the kernel keeps the rest of 4 GiB")
	assert.LessOrEqual(t, all.CPU+duel.CPU, domain.Millicores(2000), "2 cores have room for a second duel")
}

func TestServersLearnTheOnlineModeThatAllProxiesShare(t *testing.T) {
	const file, offline = "templates/velocity/velocity.toml", "\ufeffonline-mode = false\r\n"
	for _, c := range []struct {
		changes map[string]string
		want    domain.ProxyMode
	}{
		{nil, domain.ProxyOnline},
		{map[string]string{file: "[advanced]\nonline-mode = false"}, domain.ProxyOnline},
		{map[string]string{file: offline}, domain.ProxyOffline},
		{map[string]string{file: "online-mode = "}, ""},
		{map[string]string{
			"groups/back.yml":              "id: back\ntype: persistent\npublic: {port: 25566}\nvariants: [{id: back}]",
			"templates/back/variant.yml":   "id: back\nrevision: 1\nparents: [velocity]",
			"templates/back/velocity.toml": offline,
		}, ""},
	} {
		for _, variant := range load(t, example(t, c.changes)).Configuration.Variants {
			if variant.Configurator == domain.PaperBehindVelocity {
				assert.Equal(t, c.want, variant.ProxyMode, c.changes)
			}
		}
	}
}

func TestAnUnreadableVelocityFileIsWarnedOfWithItsLine(t *testing.T) {
	warnings := load(t, example(t, map[string]string{"templates/velocity/velocity.toml": "motd = 'a'\nonline-mode = maybe\n"})).Warnings()
	assert.Contains(t, warnings[len(warnings)-1], "templates/velocity/velocity.toml cannot be read, so no server would start: line 2")
}
