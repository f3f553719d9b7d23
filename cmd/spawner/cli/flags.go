package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// readEnvironment sets each flag that the command line left out from
// SPAWNER_<FLAG>. An empty variable counts as unset.
func readEnvironment(flags *pflag.FlagSet) error {
	var failures []error
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := variableOf(flag.Name)
		value := os.Getenv(variable)
		_, helpOrVersion := flag.Annotations[cobra.FlagSetByCobraAnnotation]
		if value == "" || flag.Changed || helpOrVersion {
			return
		}
		if err := flags.Set(flag.Name, value); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", variable, err))
		}
	})
	return errors.Join(failures...)
}

func variableOf(flag string) string {
	return "SPAWNER_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// directoryArgument returns the optional DIR of a command.
func directoryArgument(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}
