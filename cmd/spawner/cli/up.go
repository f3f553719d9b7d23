package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"spawner/agent"
	"spawner/cmd/spawner/node"
	"spawner/internal/datadir"
)

func newUpCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "up",
		Short: "Run a whole network on this machine, in the foreground",
		Long:  "Runs a controller, its database and message bus, and one agent. Game servers outlive it; `spawner down` stops them too.",
		Args:  cobra.NoArgs,
	}
	out := addOutput(command)
	controller, agent, logger := addControllerFlags(command), addAgentFlags(command), addLogFlags(command, out)
	command.RunE = func(*cobra.Command, []string) error {
		config, err := controller()
		if err != nil {
			return err
		}
		config.Ready = announceController(out, config.DataDir)
		return node.RunUp(command.Context(), config, agent(), logger())
	}
	return command
}

func newControllerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "controller",
		Short: "Run a controller, which hosts join with `spawner host add`",
		Args:  cobra.NoArgs,
	}
	out := addOutput(command)
	controller, logger := addControllerFlags(command), addLogFlags(command, out)
	headroom := agent.DefaultDiskHeadroom
	command.Flags().Var(sizeFlag(&headroom), "disk-headroom", "the free disk space that backups leave")
	command.RunE = func(*cobra.Command, []string) error {
		config, err := controller()
		if err != nil {
			return err
		}
		config.Ready, config.Backups.Headroom = announceController(out, config.DataDir), headroom
		return node.RunController(command.Context(), config, logger())
	}
	return command
}

func announceController(out *output, dir datadir.Dir) func(node.Entrance) {
	return func(address node.Entrance) {
		// A closed standard output is no reason to stop a network.
		_ = out.print(address, func(w io.Writer) {
			fmt.Fprintf(w, "Spawner is up.\n  open    %s\n  API     %s/swagger/index.html\n", address.Dashboard, address.URL)
			if saved, _ := dir.NetworkSecret().Read(); saved != "" {
				fmt.Fprintf(w, "  secret  in %s\n", dir.NetworkSecret())
			}
			if address.Pin != "" {
				fmt.Fprintf(w, "  pin     %s\n", address.Pin)
			}
		})
	}
}

func newAgentCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "agent",
		Short: "Run this machine's game servers for a controller elsewhere",
		Long:  "The first start needs the token that `spawner host add` prints. Game servers outlive the agent; `spawner down` stops them too.",
		Args:  cobra.NoArgs,
	}
	var remote node.RemoteConfig
	addDataDirFlag(command, &remote.DataDir)
	command.Flags().StringVar(&remote.Token, "join", "", "a join token")
	command.Flags().StringVar(&remote.URL, "url", "", "the controllers' URLs, with commas between them (default: those in the token)")
	command.Flags().StringVar(&remote.NATSURL, "nats-url", "", "the bus's URL, if it is not the one that the controller names")
	command.Flags().StringVar(&remote.UpdateCommand, "update-command", "",
		"a line for sh that puts version $SPAWNER_UPDATE_VERSION at $SPAWNER_UPDATE_BINARY (default: never update)")
	command.Flags().Var(sizeFlag(&remote.CacheLimit), "layer-cache", "how much of the templates to keep")
	out := addOutput(command)
	agent, logger := addAgentFlags(command), addLogFlags(command, out)
	command.RunE = func(*cobra.Command, []string) error {
		remote.Ready = func(m datadir.Membership) {
			_ = out.print(m.Address, func(w io.Writer) { fmt.Fprintf(w, "Host %s takes orders from %s.\n", m.Host, m.URL) })
		}
		return node.RunAgent(command.Context(), remote, agent(), logger())
	}
	return command
}

func newDownCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "down",
		Short: "Stop all that belongs to a data directory, game servers included, and keep the data",
		Args:  cobra.NoArgs,
	}
	var dir datadir.Dir
	addDataDirFlag(command, &dir)
	out := addOutput(command)
	logger := addLogFlags(command, out)
	command.RunE = func(*cobra.Command, []string) error {
		stopped, err := node.Down(command.Context(), dir, logger())
		if err != nil {
			return err
		}
		return out.print(stopped, func(w io.Writer) {
			fmt.Fprintf(w, "Spawner is down. Game servers stopped: %d. The data stays in %s.\n", stopped.Servers, dir)
		})
	}
	return command
}
