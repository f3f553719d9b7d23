package cli

import (
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"spawner/internal/version"
)

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func newVersionCommand() *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Print this binary's version", Args: cobra.NoArgs}
	out := addOutput(command)
	command.RunE = func(*cobra.Command, []string) error {
		this := build{Version: version.String(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
		return out.print(this, func(w io.Writer) { fmt.Fprintln(w, "spawner version", this.Version) })
	}
	return command
}
