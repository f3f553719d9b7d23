package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newNetworkCommand() *cobra.Command {
	command := parentCommand("network", "Register, list and delete networks, and rotate their secrets")
	command.AddCommand(
		adminCommand(&cobra.Command{Use: "create ID", Short: "Register a network, and print its secret", Args: cobra.ExactArgs(1)},
			createNetwork),
		adminCommand(&cobra.Command{Use: "list", Short: "List the networks", Args: cobra.NoArgs}, listNetworks),
		newDeleteNetworkCommand(),
		clientCommand(&cobra.Command{Use: "rotate", Short: "Replace a network's secret, given the present one", Args: cobra.NoArgs},
			func(r remote, _ []string) error { return r.showNewSecret(r.RotateSecret(r.ctx)) }),
		adminCommand(&cobra.Command{Use: "reset ID", Short: "Replace a network's secret that is lost", Args: cobra.ExactArgs(1)},
			func(r remote, args []string) error {
				return r.showNewSecret(r.ResetSecret(r.ctx, domain.NetworkID(args[0])))
			}),
	)
	return command
}

func createNetwork(r remote, args []string) error {
	created, err := r.CreateNetwork(r.ctx, domain.NetworkID(args[0]))
	if err != nil {
		return err
	}
	return r.showSecret(created, fmt.Sprintf("Give it groups with: spawner apply DIR --network %s --network-secret SECRET", created.Network))
}

func listNetworks(r remote, _ []string) error {
	networks, err := r.Networks(r.ctx)
	if err != nil {
		return err
	}
	return r.print(networks, func(w io.Writer) {
		writeTable(w, "NETWORK\tOWNER\tEVENTS\tAGE", networks, func(n wire.Network) string {
			return fmt.Sprintf("%s\t%s\t%d\t%s", n.ID, cmp.Or(n.Owner, "none"), n.Head, ago(n.CreatedAt))
		})
	})
}

func newDeleteNetworkCommand() *cobra.Command {
	command := &cobra.Command{Use: "delete ID", Short: "Erase a network that runs no server, with all its history", Args: cobra.ExactArgs(1)}
	confirmed := command.Flags().Bool("yes", false, "confirm that its log, keys and templates are lost for good")
	return adminCommand(command, func(r remote, args []string) error {
		if !*confirmed {
			return fmt.Errorf("this erases the log, keys and templates of %.80q for good; add --yes if you mean it", args[0])
		}
		if err := r.DeleteNetwork(r.ctx, domain.NetworkID(args[0])); err != nil {
			return err
		}
		return r.done("Network %s is deleted.", args[0])
	})
}

// showNewSecret also keeps the data directory's copy working.
func (r remote) showNewSecret(rotated wire.Credentials, err error) error {
	if err != nil {
		return err
	}
	if err := r.showSecret(rotated, "The old one no longer works."); err != nil || r.home == "" || rotated.Network != domain.DefaultNetwork {
		return err
	}
	return r.home.NetworkSecret().Save(rotated.Secret)
}

// showSecret prints it alone on the standard output, for scripts.
func (r remote) showSecret(credentials wire.Credentials, note string) error {
	defer fmt.Fprintln(r.command.ErrOrStderr(), "This secret is shown only now.", note)
	return r.print(credentials, func(w io.Writer) { fmt.Fprintln(w, credentials.Secret) })
}
