package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

func newRecoveryKeyCommand() *cobra.Command {
	return adminCommand(&cobra.Command{
		Use: "recovery-key", Short: "Print the key that opens the backups without Spawner, and where they are", Args: cobra.NoArgs,
		Long:    "Keep it on another machine. If this installation is lost, nothing else opens its backups.",
		Example: "  spawner recovery-key",
	}, func(r remote, _ []string) error {
		recovery, err := r.RecoveryKey(r.ctx)
		if err != nil {
			return err
		}
		return r.print(recovery, func(w io.Writer) {
			fmt.Fprintf(w, "Recovery key: %s\n\n", recovery.Key)
			fmt.Fprint(w, "Keep it secret, and on another machine. It is restic's password for the backups in:\n\n")
			for _, place := range recovery.Places {
				if fmt.Fprintf(w, "  %s\n", place); place.Problem != "" {
					fmt.Fprintf(w, "    which cannot be used: %s\n", place.Problem)
				}
			}
			fmt.Fprint(w, "\nThere, each world's repository is worlds/NETWORK/GROUP, and the installation's is installation.\n")
		})
	})
}

func remindOfRecoveryKey(w io.Writer) {
	fmt.Fprint(w, "\nIf this installation is lost, only its recovery key opens the backups. Run `spawner recovery-key` to get it.\n")
}
