package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/internal/version"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func execute(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := Execute(t.Context(), append([]string{}, args...), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func TestAMistakeIsOneLineOnStandardError(t *testing.T) {
	assert.Equal(t,
		outcome{status: 1, stderr: "spawner: unknown flag: --loud; see `spawner validate --help`\n"},
		execute(t, "validate", "--loud"))
}

func TestADashInFreeTextIsToldToBeQuoted(t *testing.T) {
	for _, line := range []string{"groups run lobby tp @a 0 64 -5", "players broadcast Prices -50%", "players kick Alex -.-"} {
		assert.Contains(t, execute(t, strings.Fields(line)...).stderr, "put the whole text in quotes", line)
	}
}

func TestVersionIsPrinted(t *testing.T) {
	assert.Equal(t, outcome{stdout: "spawner version " + version.String() + "\n"}, execute(t, "--version"))
	assert.Equal(t, execute(t, "--version"), execute(t, "version"))
	assert.Contains(t, execute(t, "version", "--json").stdout, `"version": "`+version.String())
}

func TestAFlagIsReadFromTheEnvironmentUnlessItIsGiven(t *testing.T) {
	t.Setenv("SPAWNER_JSON", "true")
	t.Setenv("SPAWNER_ACCEPT_EULA", "true")
	t.Setenv("SPAWNER_HELP", "someone else's variable")
	assert.Contains(t, execute(t, "init", t.TempDir()).stdout, `"eulaAccepted": true`)
	assert.Contains(t, execute(t, "init", t.TempDir(), "--accept-eula=false").stdout, `"eulaAccepted": false`)
}

func TestABadVariableIsNamed(t *testing.T) {
	t.Setenv("SPAWNER_JSON", "perhaps")
	got := execute(t, "validate")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, `SPAWNER_JSON: invalid argument "perhaps"`)
}

func TestNoCommandHidesTheHookThatReadsTheEnvironment(t *testing.T) {
	for commands := newRootCommand().Commands(); len(commands) > 0; {
		command := commands[0]
		assert.True(t, command.PersistentPreRun == nil && command.PersistentPreRunE == nil, command.CommandPath())
		commands = append(commands[1:], command.Commands()...)
	}
}
