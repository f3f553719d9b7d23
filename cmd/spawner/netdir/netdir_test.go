package netdir_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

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

	require.Len(t, network.Configuration.Variants, 5)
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
	assert.Equal(t, []domain.LayerID{"every", "velocity"}, ids)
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

func TestTheExamplesPluginsAreThoseThatTheBridgeBuilds(t *testing.T) {
	dir := example(t, nil)
	for _, plugin := range netdir.ExamplePlugins {
		assert.FileExists(t, filepath.Join(dir, plugin.Directory, "../variant.yml"))
		pom, err := os.ReadFile(filepath.Join("../../..", plugin.Jar, "../../pom.xml"))
		require.NoError(t, err)
		assert.Contains(t, string(pom), "<artifactId>"+strings.TrimSuffix(filepath.Base(plugin.Jar), ".jar")+"</artifactId>")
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

func TestAReleasesPluginsGoIntoTheExampleAllOrNone(t *testing.T) {
	dir, jars := example(t, nil), fstest.MapFS{}
	for _, plugin := range netdir.ExamplePlugins {
		written, err := netdir.AddPlugins(dir, jars)
		require.NoError(t, err)
		assert.Empty(t, written)
		jars[filepath.Base(plugin.Jar)] = &fstest.MapFile{Data: []byte(plugin.Jar)}
	}
	written, err := netdir.AddPlugins(dir, jars)
	require.NoError(t, err)
	assert.Len(t, written, len(jars))
	content, err := os.ReadFile(filepath.Join(dir, "templates/paper/plugins/spawner-paper.jar"))
	require.NoError(t, err)
	assert.Equal(t, "bridge/paper/target/spawner-paper.jar", string(content))
}
