package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"spawner/internal/testkit/golden"
)

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	root := newRootCommand()
	shared := sharedFlags(root)
	fmt.Fprint(&page, "# Commands\n\n<!-- Written by: go test ./cmd/spawner/cli -run Reference -update -->\n\n",
		"Every flag can also be set in the environment: `--data-dir` is `SPAWNER_DATA_DIR`. A command that fails exits with 1.\n\n",
		"A command that is marked as a client also takes these:\n\n")
	writeFlags(&page, shared)
	for _, command := range root.Commands() {
		writeCommand(&page, command, shared)
	}
	golden.Assert(t, "../../../docs/reference/cli.md", page.String())
}

func flagsOf(command *cobra.Command) (flags []*pflag.Flag) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			flags = append(flags, flag)
		}
	})
	return flags
}

func sharedFlags(root *cobra.Command) []*pflag.Flag {
	plainest, _, _ := root.Find([]string{"groups"})
	return flagsOf(plainest)
}

func writeCommand(w io.Writer, command *cobra.Command, shared []*pflag.Flag) {
	if command.Hidden || command.Name() == "list" && command.Short == command.Parent().Short {
		return
	}
	flags, mark := flagsOf(command), ""
	own := slices.DeleteFunc(slices.Clone(flags), func(flag *pflag.Flag) bool {
		return slices.ContainsFunc(shared, func(other *pflag.Flag) bool { return flag.Name == other.Name && flag.Usage == other.Usage })
	})
	if len(flags)-len(own) == len(shared) {
		flags, mark = own, " A client."
	}
	depth := strings.Repeat("#", 1+strings.Count(command.CommandPath(), " "))
	fmt.Fprintf(w, "\n%s `%s`\n\n%s.%s\n", depth, strings.TrimSuffix(command.UseLine(), " [flags]"), command.Short, mark)
	if command.Long != "" {
		fmt.Fprintf(w, "\n%s\n", command.Long)
	}
	if len(flags) > 0 {
		fmt.Fprintln(w)
		writeFlags(w, flags)
	}
	for _, verb := range command.Commands() {
		writeCommand(w, verb, shared)
	}
}

func writeFlags(w io.Writer, flags []*pflag.Flag) {
	fmt.Fprint(w, "| Flag | Default | Meaning |\n|---|---|---|\n")
	for _, flag := range flags {
		_, usage := pflag.UnquoteUsage(flag)
		initial := ""
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			initial = "`" + flag.DefValue + "`"
		}
		fmt.Fprintf(w, "| `--%s` | %s | %s |\n", flag.Name, initial, strings.NewReplacer("|", `\|`, "\n", " ").Replace(usage))
	}
}
