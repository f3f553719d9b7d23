package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"spawner/api/wire"
)

func newKeyCommand() *cobra.Command {
	create := &cobra.Command{
		Use: "create NAME", Short: "Make a key, and print its secret", Args: cobra.ExactArgs(1),
		Example: "  spawner key create edge-1 --role proxy",
	}
	role := create.Flags().String("role", string(wire.Viewer),
		"viewer reads, proxy routes and queues players, operator does all but manage credentials")

	command := parentCommand("key", "Manage the named keys by which the log tells who acted")
	command.AddCommand(
		clientCommand(create, func(r remote, args []string) error {
			key, err := r.CreateKey(r.ctx, wire.NewKey{Name: wire.KeyName(args[0]), Role: wire.Role(*role)})
			if err != nil {
				return err
			}
			return r.showSecret(key, "Send it in place of the network's secret.")
		}),
		clientCommand(&cobra.Command{Use: "list", Short: "List the keys", Args: cobra.NoArgs}, func(r remote, _ []string) error {
			keys, err := r.Keys(r.ctx)
			if err != nil {
				return err
			}
			return r.print(keys, func(w io.Writer) {
				writeTable(w, "KEY\tROLE\tAGE", keys, func(k wire.Key) string { return fmt.Sprintf("%s\t%s\t%s", k.Name, k.Role, ago(k.CreatedAt)) })
			})
		}),
		clientCommand(&cobra.Command{Use: "delete NAME", Short: "Revoke a key", Args: cobra.ExactArgs(1)}, func(r remote, args []string) error {
			if err := r.DeleteKey(r.ctx, wire.KeyName(args[0])); err != nil {
				return err
			}
			return r.done("Key %s no longer works.", args[0])
		}),
	)
	return command
}
