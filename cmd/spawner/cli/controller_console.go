package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// controllerName stands for the controller where a server's name is expected. No server can have it.
const controllerName = "controller"

// consoleCommands are those that end by themselves and need only a controller.
var consoleCommands = []string{
	"status", "why", "replay", "groups", "servers", "sessions", "queues", "incidents", "retry",
	"host", "key", "network", "apply", "rollout",
}

// runInConsole runs a line of the controller's console as a command, against the same controller.
func (d *destination) runInConsole(ctx context.Context, line string) {
	out, words := d.out.command, strings.Fields(line)
	if !slices.Contains(consoleCommands, words[0]) {
		fmt.Fprintf(out.ErrOrStderr(), "The console takes these commands, each with --help: %s.\n", strings.Join(consoleCommands, ", "))
		return
	}
	if command, _, err := newRootCommand().Find(words); err == nil {
		out.Flags().Visit(func(given *pflag.Flag) {
			setsIt := func(word string) bool { return strings.Split(word, "=")[0] == "--"+given.Name }
			if command.Flags().Lookup(given.Name) != nil && !slices.ContainsFunc(words, setsIt) {
				words = append(words, "--"+given.Name+"="+given.Value.String())
			}
		})
	}
	Execute(ctx, words, out.OutOrStdout(), out.ErrOrStderr())
}
