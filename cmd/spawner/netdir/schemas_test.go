package netdir_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"spawner/cmd/spawner/netdir"
	"spawner/internal/testkit/golden"
)

func TestThePublishedSchemasAreThoseOfTheLoaders(t *testing.T) {
	for kind, schema := range netdir.Schemas {
		golden.Assert(t, filepath.Join("../../..", netdir.SchemaFile(kind)), string(schema()))
	}
}

func yamlFiles(t *testing.T, dir string) (files []string) {
	t.Helper()
	for _, pattern := range []string{"groups/*.yml", "templates/*/variant.yml"} {
		found, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, found)
		files = append(files, found...)
	}
	return files
}

func read(t testing.TB, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	return string(text)
}

// validate follows the file's first line to its schema, as an editor does.
func validate(t *testing.T, file string) error {
	t.Helper()
	text := read(t, file)
	reference := regexp.MustCompile(`^# yaml-language-server: \$schema=(\S+)\n`).FindStringSubmatch(text)
	require.NotNil(t, reference, "%s names no schema", file)
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(filepath.Dir(file), reference[1]))
	require.NoError(t, err)
	var document any
	require.NoError(t, yaml.Unmarshal([]byte(text), &document))
	return schema.Validate(document)
}

func TestEveryFileOfTheExampleFitsTheSchemaThatItNames(t *testing.T) {
	for _, file := range yamlFiles(t, example(t, nil)) {
		assert.NoError(t, validate(t, file), file)
	}
}

func TestASchemaAgreesWithItsLoader(t *testing.T) {
	const duel, proxy, paper = "groups/duel.yml", "groups/proxy.yml", "templates/paper/variant.yml"
	for _, change := range []struct {
		file, from, to string
		valid          bool
	}{
		{duel, "team_count: 2", `team_count: "2"`, true},
		{duel, "type: minigame", "type: minigame\nenabled: yes\nrollout:", true},
		{duel, "team_count: 2", "team_count: 0", false},
		{duel, "team_count: 2", "team_count: two", false},
		{duel, "team_count: 2", "", false},
		{duel, "type: minigame", "type: arcade", false},
		{duel, "type: minigame", "", false},
		{duel, "- id: duel", "- {id: duel, wieght: 1}", false},
		{proxy, "port: 25565", "port: 65536", false},
		{paper, `minecraft: "26.3"`, "minecraft: 26.10", true},
		{paper, "name: paper", "name: [paper]", false},
		{paper, "id: paper", "id: paper\nready: soon", false},
		{paper, "id: paper", "id: paper\ncommand: java", false},
		{paper, "  cpu:", "  cpus:", false},
	} {
		text := read(t, "../../../"+change.file)
		require.Contains(t, text, change.from)
		dir := example(t, map[string]string{change.file: strings.Replace(text, change.from, change.to, 1)})
		_, refusal := netdir.Load(dir)
		assert.Equal(t, change.valid, refusal == nil, "the loader, on %q: %v", change.to, refusal)
		refusal = validate(t, filepath.Join(dir, change.file))
		assert.Equal(t, change.valid, refusal == nil, "the schema, on %q: %v", change.to, refusal)
	}
}
