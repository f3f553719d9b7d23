package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/testkit/manual"
)

func TestEveryCommandAndFlagInTheManualExists(t *testing.T) {
	pages, err := manual.Pages(os.DirFS("../../.."))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	root := completeTree()
	for _, page := range pages {
		for _, code := range page.Code {
			assert.Empty(t, unknownWords(root, code), "%s: %s", page.Path, code)
		}
	}
}

func TestUnknownCommandsAndFlagsAreFound(t *testing.T) {
	root := completeTree()
	for code, unknown := range map[string][]string{
		"$ spawner logs -f lobby-1 --tail=5 | grep --color x": nil,
		"spawner servers --in-group duel   # not --this":      nil,
		"spawner completion bash":                             nil,
		"spawner rollout …":                                   nil,
		"--game-address":                                      nil,
		"docker run --rm image":                               nil,
		"tar -C /opt/spawner --strip-components 1":            nil,
		"spawner launch":                                      {"launch"},
		"go run ./cmd/spawner demo --fast":                    {"--fast"},
		"KEY=$(spawner key make bot)":                         {"make"},
		"spawner servers reboot lobby-1":                      {"reboot"},
		"spawner up \\\n  --join TOKEN\nspawner status -Z":    {"--join", "-Z"},
		"→ Run `spawner host wake a`.":                        {"wake"},
		"--game-adress 10.0.0.1":                              {"--game-adress"},
	} {
		assert.Equal(t, unknown, unknownWords(root, code), code)
	}
}

// completeTree includes what cobra adds only when it runs.
func completeTree() *cobra.Command {
	root := newRootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}

var (
	// commandLine ends where a shell would end the command, or a message its quotation.
	commandLine = regexp.MustCompile("(?:^|[\\s(`]|cmd/|bin/)spawner +([a-z-][^\n|;&#)`]*)")
	verb        = regexp.MustCompile(`^[a-z][a-z-]*$`)
	flagName    = regexp.MustCompile(`^--?[a-zA-Z][\w-]*`)
)

// unknownWords lists the commands and flags in a piece of code that the program lacks.
// A flag that stands alone may be any command's.
func unknownWords(root *cobra.Command, code string) (unknown []string) {
	if flag := flagName.FindString(code); strings.HasPrefix(flag, "--") && !anyCommandTakes(root, flag) {
		unknown = append(unknown, flag)
	}
	for _, line := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(code, "\\\n", " "), -1) {
		command, words := descend(root, strings.Fields(line[1]))
		if len(words) > 0 && command.HasSubCommands() && verb.MatchString(words[0]) {
			unknown = append(unknown, words[0])
			continue
		}
		for _, word := range words {
			if flag := flagName.FindString(word); flag != "" && !takes(command, flag) {
				unknown = append(unknown, flag)
			}
		}
	}
	return unknown
}

func descend(command *cobra.Command, words []string) (*cobra.Command, []string) {
	for _, child := range command.Commands() {
		if len(words) > 0 && (child.Name() == words[0] || child.HasAlias(words[0])) {
			return descend(child, words[1:])
		}
	}
	return command, words
}

func takes(command *cobra.Command, flag string) bool {
	command.InitDefaultHelpFlag()
	if name, long := strings.CutPrefix(flag, "--"); long {
		return command.Flag(name) != nil
	}
	return command.Flags().ShorthandLookup(flag[1:2]) != nil
}

func anyCommandTakes(command *cobra.Command, flag string) bool {
	return takes(command, flag) ||
		slices.ContainsFunc(command.Commands(), func(child *cobra.Command) bool { return anyCommandTakes(child, flag) })
}
