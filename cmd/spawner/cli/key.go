package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newKeyCommand() *cobra.Command {
	create := &cobra.Command{
		Use: "create NAME", Short: "Make a key, and print its secret", Args: cobra.ExactArgs(1),
		Example: "  spawner key create edge-1 --role proxy\n  spawner key create sam --role builder --groups duel --expires 30d",
	}
	role := create.Flags().String("role", string(wire.Viewer), "viewer reads, moderator also handles players, "+
		"builder looks after its --groups, proxy routes and queues players, operator does all but manage credentials")
	groups := create.Flags().StringSlice("groups", nil, "the groups of a builder, with commas between them")
	var lifetime time.Duration
	create.Flags().Var(ageFlag(&lifetime), "expires", "how long the key works, such as 12h or 30d; by default until it is deleted")

	command := parentCommand("key", "Manage the named keys by which the log tells who acted")
	command.AddCommand(
		clientCommand(create, func(r remote, args []string) error {
			wanted := wire.NewKey{Name: wire.KeyName(args[0]), Role: wire.Role(*role)}
			for _, group := range *groups {
				wanted.Groups = append(wanted.Groups, domain.GroupID(group))
			}
			if create.Flags().Changed("expires") {
				wanted.ExpiresAt = now().Add(domain.Duration(lifetime))
			}
			key, err := r.CreateKey(r.ctx, wanted)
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
			return r.print(keys, func(w io.Writer) { writeTable(w, "KEY\tROLE\tAGE\tEXPIRES", keys, describeKey) })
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

func describeKey(k wire.Key) string {
	expires := localTime(k.ExpiresAt).Format(time.DateTime)
	if k.ExpiresAt == 0 {
		expires = "never"
	} else if k.ExpiresAt <= now() {
		expires += " (expired)"
	}
	return fmt.Sprintf("%s\t%s\t%s\t%s", k.Name, k.Rights(), ago(k.CreatedAt), expires)
}
