package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"spawner/agent/docker"
	"spawner/cmd/spawner/doctor"
	"spawner/cmd/spawner/node"
	"spawner/groups"
)

// checkedFlags are those of `up` and `agent` that bear on a check. The others are taken too, so that a command line can be reused.
var checkedFlags = []string{"dir", "data-dir", "listen", "nats-listen", "database-url", "runtime", "ports", "game-address", "disk-headroom"}

func newDoctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check this machine, and say what mends each problem",
		Long: "Give it the flags that you give `up` or `agent`. It changes nothing, and works before a start or beside one. " +
			"It exits with 1 if a check fails.",
		Args: cobra.NoArgs,
	}
	controller, agent, flags := addControllerFlags(command), addAgentFlags(command), command.Flags()
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = !slices.Contains(checkedFlags, flag.Name) })
	var remote node.RemoteConfig
	flags.StringVar(&remote.Token, "join", "", "a join token, to check a machine that has yet to join; it is not used up")
	flags.StringVar(&remote.URL, "url", "", "the controllers' URLs, for an agent on its own (default: from the data directory)")
	out := addOutput(command)
	command.RunE = func(*cobra.Command, []string) error {
		config, err := controller()
		if err != nil {
			return err
		}
		if !flags.Changed("dir") && missing(groups.Directory) {
			config.Dir = ""
		}
		machine, err := node.Describe(config, remote, agent())
		if err != nil {
			return err
		}
		findings := machine.Examine(command.Context())
		if err := out.print(findings, func(w io.Writer) { describeFindings(w, findings) }); err != nil {
			return err
		}
		if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Verdict == doctor.Failure }) {
			return errors.New("this machine is not ready")
		}
		return nil
	}
	return command
}

func describeFindings(w io.Writer, findings []doctor.Finding) {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s\t%s\t%s", f.Verdict, f.Topic, oneLine(f.Message)))
		if f.Remedy != "" {
			lines = append(lines, "\t\t  "+f.Remedy)
		}
	}
	writeAligned(w, lines)
}

func newReachCommand() *cobra.Command {
	return &cobra.Command{
		Use: docker.ReachCommand + " ATTEMPTS", Short: "Make the doctor's connections, inside a container",
		Args: cobra.ExactArgs(1), Hidden: true,
		RunE: func(command *cobra.Command, args []string) error {
			return docker.Reach(command.Context(), args[0], command.OutOrStdout())
		},
	}
}
