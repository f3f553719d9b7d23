package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newCreateGroupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "create NAME", Short: "Make a group that has no file", Args: cobra.ExactArgs(1),
		Example: "  spawner groups create shop --blueprint paper --max-memory 2G --scaling-min 1 --scaling-max 5\n" +
			"  spawner groups create doubles --type minigame --variants duel --teams 2 --team-size 2 --scaling-max 10 --warm-min 1\n" +
			"  spawner groups create survival --persistent --blueprint paper --max-memory 8G",
	}
	f := addGroupFlags(command.Flags())
	persistent := command.Flags().Bool("persistent", false, "make one server whose world is kept")
	return clientCommand(command, func(r remote, args []string) error {
		group := wire.GroupDefinition{Name: args[0], Type: domain.Persistent, Tags: []string{args[0]}, Runs: &wire.GroupRuns{}}
		if !*persistent {
			group.Type, group.Scaling = domain.Plain, &wire.GroupScaling{Mode: domain.ScaleBySlots}
		}
		if err := f.applyTo(&group); err != nil {
			return err
		}
		return r.showDefined(r.CreateGroup(r.ctx, group))
	})
}

func newUpdateGroupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "update GROUP", Short: "Change a group that has no file", Example: "  spawner groups update shop --scaling-max 8",
	}
	f := addGroupFlags(command.Flags())
	optional(command.Flags(), &f.name, "rename", "a new name; its ID stays", parseText)
	return aboutOne(command, groupNames, func(r remote, name string) error {
		group, err := r.group(name)
		switch {
		case err != nil:
			return err
		case group.File != "": // said first, since no flag is to blame
			return fmt.Errorf("group %s belongs to the file %s: change it there, and apply that", group.ID, group.File)
		}
		return r.showDefined(r.ChangeGroup(r.ctx, group.ID, f.applyTo))
	})
}

func (r remote) showDefined(group wire.GroupDefinition, err error) error {
	if err != nil {
		return err
	}
	return r.showGroup(string(group.ID))
}

func newDeleteGroupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "delete GROUP", Short: "Delete a group that has no file, and stop its servers",
		Long: "A persistent server's world is kept.",
	}
	return aboutOne(command, groupNames, func(r remote, name string) error {
		group, err := r.group(name)
		if err == nil {
			err = r.DeleteGroup(r.ctx, group.ID)
		}
		if err != nil {
			return err
		}
		return r.done("Group %s is deleted.", group.ID)
	})
}

func newStartServerCommand() *cobra.Command {
	command := &cobra.Command{Use: "start GROUP", Short: "Start one more server in a group", Example: "  spawner servers start lobby"}
	host := command.Flags().String("serverhost", "", "the host to start it on (default: the best)")
	return aboutOne(command, groupNames, func(r remote, name string) error {
		group, err := r.group(name)
		if err != nil {
			return err
		}
		server, err := r.StartServer(r.ctx, group.ID, domain.HostID(*host))
		if err != nil {
			return err
		}
		return r.print(server, func(w io.Writer) { fmt.Fprintf(w, "Server %s is %s.\n", server.Name, server.Phase) })
	})
}
