package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"spawner/cmd/spawner/netdir"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "schema group|variant",
		Short:     "Print the JSON Schema of a group file or a variant.yml, for editors",
		Example:   "  spawner schema group > " + netdir.SchemaFile("group"),
		ValidArgs: slices.Sorted(maps.Keys(netdir.Schemas)),
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, args []string) error {
			_, err := command.OutOrStdout().Write(netdir.Schemas[args[0]]())
			return err
		},
	}
}
