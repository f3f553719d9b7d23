package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

func newDashboardCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "dashboard",
		Short: "Print a link that logs one browser in to the dashboard",
		Long:  "The link works once, within 15 minutes. The browser then acts as the key with which this command ran.",
		Args:  cobra.NoArgs,
	}, func(r remote, _ []string) error {
		link, err := r.LoginLink(r.ctx)
		if err != nil {
			return err
		}
		return r.print(link, func(w io.Writer) { fmt.Fprintln(w, link.URL) })
	})
}
