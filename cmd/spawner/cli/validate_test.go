package cli

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

func TestWhatInitWritesValidates(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.Contains(t, execute(t, "init").stdout, "No server starts until you accept it")

	got := execute(t, "validate")
	require.Zero(t, got.status, got.stderr)
	assert.Contains(t, got.stdout, "group lobby (hub) from groups/lobby.yml\n")
	assert.Regexp(t, `(?s)group proxy .*public +0.0.0.0:25565\n.*variant velocity .*secrets +VELOCITY_SECRET\n.*-Xmx224M`, got.stdout)
	assert.NotContains(t, got.stdout, "overruled")
	assert.Contains(t, got.stdout, "server.jar from PaperMC's paper 26.3\n")
	assert.Contains(t, got.stderr, "warning: variant velocity has no plugins/spawner-velocity.jar")

	var configuration domain.Configuration
	require.NoError(t, json.Unmarshal([]byte(execute(t, "validate", "--json").stdout), &configuration))
	assert.Len(t, configuration.Groups, 4)
}

func TestSchemaPrintsWhatInitWrites(t *testing.T) {
	t.Chdir(t.TempDir())
	require.Zero(t, execute(t, "init").status)
	written, err := os.ReadFile("schemas/variant.schema.json")
	require.NoError(t, err)
	assert.Equal(t, outcome{stdout: string(written)}, execute(t, "schema", "variant"))
	assert.Contains(t, execute(t, "schema", "groups").stderr, `invalid argument "groups"`)
}

func TestValidateListsProblemsForPeopleAndPrograms(t *testing.T) {
	t.Chdir(t.TempDir())
	require.Zero(t, execute(t, "init", "network").status)
	require.NoError(t, os.Mkdir("network/templates/spare", 0o755))
	require.NoError(t, os.WriteFile("network/templates/spare/variant.yml", []byte("id: spare\nready:\n"), 0o644))

	assert.Equal(t,
		outcome{status: 1, stderr: "templates/spare/variant.yml:2: ready has no value\n"},
		execute(t, "validate", "network"))

	got := execute(t, "validate", "network", "--json")
	assert.Equal(t, 1, got.status)
	assert.JSONEq(t, `{"errors": [{"file": "templates/spare/variant.yml", "line": 2, "message": "ready has no value"}]}`, got.stdout)
}
