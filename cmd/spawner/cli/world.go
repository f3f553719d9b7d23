package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newWorldCommand() *cobra.Command {
	command := nounCommand("world", []string{"worlds"}, newWorldListCommand,
		newWorldBackupCommand(), newWorldRestoreCommand(), newWorldExportCommand(), newWorldAdoptCommand(), newWorldDeleteCommand(),
		newWorldBackupsCommand(), newWorldMoveCommand(), newWorldResetCommand(), newWorldJobsCommand(), newWorldCancelCommand())
	command.Short = "List, back up, restore, move and delete the worlds of persistent servers"
	return command
}

// worldChoice is the world that a command concerns.
type worldChoice struct {
	group domain.GroupID
	host  domain.HostID
}

func (w worldChoice) String() string {
	return fmt.Sprintf("the world of %s on host %s", w.group, w.host)
}

// worldAction is what a command does to a world, with the arguments after the group.
type worldAction func(r remote, world worldChoice, rest []string) error

// worldCommand completes a command about one host's copy of a world.
func worldCommand(command *cobra.Command, run worldAction) *cobra.Command {
	return aboutWorld(command, located(run))
}

// located finds the host, unless one was named.
func located(run worldAction) worldAction {
	return func(r remote, world worldChoice, rest []string) error {
		if world.host == "" {
			all, err := r.Worlds(r.ctx)
			if err != nil {
				return err
			}
			if world.host, err = locate(all, world.group, r.command.Name() == "delete"); err != nil {
				return err
			}
		}
		return run(r, world, rest)
	}
}

// aboutWorld completes a command whose first argument names a group, and so a world.
func aboutWorld(command *cobra.Command, run worldAction) *cobra.Command {
	host := command.Flags().String("host", "", "the host that has the world, or is to have it (default: the group's own)")
	_ = command.RegisterFlagCompletionFunc("host", complete(hostNames)) // the flag exists
	command.ValidArgsFunction = func(command *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return complete(groupNames)(command, args, begun)
	}
	return clientCommand(command, func(r remote, args []string) error {
		world := worldChoice{domain.GroupID(args[0]), domain.HostID(*host)}
		if err := domain.CheckConfigID(world.group); err != nil {
			return fmt.Errorf("group: %w", err)
		}
		return run(r, world, args[1:])
	})
}

// locate returns the host of a group's world: the group's own host, or else the only host that has the world. With
// forGood, as for a deletion, it refuses to choose if another host has a world of that group too.
func locate(all wire.Worlds, group domain.GroupID, forGood bool) (domain.HostID, error) {
	var hosts []domain.HostID
	for _, world := range all.Worlds {
		if world.Group == group {
			hosts = append(hosts, world.Host)
		}
	}
	switch pinned := all.Pins[group]; {
	case pinned != "" && (!forGood || !slices.ContainsFunc(hosts, func(host domain.HostID) bool { return host != pinned })):
		return pinned, nil
	case pinned == "" && len(hosts) == 1 && len(all.Unreached) == 0:
		return hosts[0], nil
	case len(hosts) == 0:
		return "", fmt.Errorf("%s is no persistent group with a host, and no host that answers has its world: give --host", group)
	}
	return "", fmt.Errorf("more than one host may have a world of %s: see `spawner world list`, and give --host", group)
}

func newWorldListCommand() *cobra.Command {
	command := &cobra.Command{Short: "List the worlds on each host, and those that restores have replaced"}
	return clientCommand(command, func(r remote, _ []string) error {
		all, err := r.Worlds(r.ctx)
		if err != nil {
			return err
		}
		return r.print(all, func(w io.Writer) { describeWorlds(w, all) })
	})
}

func describeWorlds(w io.Writer, all wire.Worlds) {
	lines := []string{"WORLD\tHOST\tSIZE\tSTATE\tPATH"}
	for _, world := range all.Worlds {
		state := "stopped"
		switch {
		case world.Absent:
			state = "not here"
		case world.Foreign:
			state = "another log's: adopt it"
		case world.Instance != "":
			state = "in use"
		case all.Pins[world.Group] != world.Host:
			state = "no group runs it here"
		}
		lines = append(lines, fmt.Sprintf("%s\t%s\t%s\t%s\t%s",
			oneLine(string(world.Group)), world.Host, sizeIfKnown(world.Size), state, oneLine(world.Path)))
		for _, replaced := range world.Replaced {
			lines = append(lines, fmt.Sprintf("  %s\t%s\t%s\treplaced\t", oneLine(replaced.Name), world.Host, sizeIfKnown(replaced.Size)))
		}
	}
	writeAligned(w, lines)
	for _, host := range all.Unreached {
		fmt.Fprintf(w, "Host %s did not answer, so its worlds are not listed.\n", host)
	}
}

func sizeIfKnown(size domain.Bytes) string {
	if size == 0 {
		return "-"
	}
	return size.Brief()
}

func newWorldAdoptCommand() *cobra.Command {
	return worldCommand(&cobra.Command{
		Use: "adopt GROUP", Short: "Make a host's copy the group's world", Args: cobra.ExactArgs(1),
		Long: "A server starts only in the files that it left. After a database or a disk was lost or restored, this says which are right.",
	}, func(r remote, world worldChoice, _ []string) error {
		if err := r.AdoptWorld(r.ctx, world.host, world.group); err != nil {
			return err
		}
		return r.done("Adopted %s.", world)
	})
}

func newWorldDeleteCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "delete GROUP", Short: "Delete a stopped server's world for good, and those that it replaced", Args: cobra.ExactArgs(1),
		Example: "  spawner world delete survival\n  spawner world delete survival --replaced 2027-01-31-184500 --yes",
	}
	replaced := command.Flags().String("replaced", "", "delete only the replaced world of this name")
	confirmed := command.Flags().Bool("yes", false, "do not ask")
	return worldCommand(command, func(r remote, world worldChoice, _ []string) error {
		target := world.String()
		if *replaced != "" {
			target = fmt.Sprintf("the replaced copy %s of %s", *replaced, world)
		} else if command.Flags().Changed("replaced") {
			return errors.New("nothing was deleted: --replaced is empty")
		}
		if !*confirmed {
			fmt.Fprintf(command.ErrOrStderr(), "This deletes %s for good. Type %s to go on: ", target, world.group)
			if answer, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n'); strings.TrimSpace(answer) != string(world.group) {
				return errors.New("nothing was deleted: type the group's ID, or add --yes")
			}
		}
		if err := r.DeleteWorld(r.ctx, world.host, world.group, *replaced); err != nil {
			return err
		}
		return r.done("Deleted %s.", target)
	})
}
