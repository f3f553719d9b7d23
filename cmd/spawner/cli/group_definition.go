package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	v0 "spawner/api/v0"
	"spawner/domain"
	"spawner/templates"
)

// groupFlags describe a group that has no file. Only those that are given count.
type groupFlags struct {
	v0.GroupInput
	blueprint string
	host      domain.HostID
	allow     []string
	deny      []string
}

func addGroupFlags(flags *pflag.FlagSet) *groupFlags {
	f := new(groupFlags)
	flags.StringVar(&f.blueprint, "blueprint", "", "the blueprint that it runs, by name or ID")
	flags.StringVar(&f.Source.Image, "image", "", "the image that it runs, in place of a blueprint")
	optional(flags, &f.Type, "type", "server, lobby or proxy (default: server)", func(text string) (v0.Type, error) {
		return v0.Type(strings.ToUpper(text)), nil
	})
	optionalBool(flags, &f.Active, "active", "whether it runs (default: true)")
	optional(flags, &f.MaxMemory, "max-memory", "the memory that each server reserves, such as 2G", parseMegabytes)
	optional(flags, &f.MinMemory, "min-memory", "Java's initial heap", parseMegabytes)
	optional(flags, &f.MaxPlayers, "max-players", "the players that each server takes (default: 50)", strconv.Atoi)
	optional(flags, &f.Priority, "priority", "higher gets room on the hosts first", strconv.Atoi)
	flags.StringSliceVar(&f.Tags, "tags", nil, "its tags, which also select templates")
	optional(flags, &f.Properties, "properties", "a JSON object, such as {\"start-port\": 25577} for a proxy",
		func(text string) (p domain.Properties, _ error) {
			err := p.UnmarshalJSON([]byte(text))
			return p, err
		})

	flags.StringVar(&f.Scaling.Mode, "scaling-mode", "", "SLOTS or SERVER (default: SLOTS)")
	optional(flags, &f.Scaling.MinServers, "scaling-min", "the fewest servers", strconv.Atoi)
	optional(flags, &f.Scaling.MaxServers, "scaling-max", "the most servers (default: the fewest)", strconv.Atoi)
	optional(flags, &f.Scaling.Threshold, "player-threshold", "the share of places at which it counts as full (default: 0.75)", parseFloat)
	optional(flags, &f.Scaling.AvailableSlots, "available-slots", "the places to keep free", strconv.Atoi)
	flags.StringVar(&f.Scaling.ScaleDown.IdleTime, "idle-time", "", "how long a needless server is left empty (default: 3m)")
	flags.StringSliceVar(&f.allow, "allow-hosts", nil, "the only hosts that it may use, the preferred first")
	flags.StringSliceVar(&f.deny, "deny-hosts", nil, "the hosts that it may not use; \"\" allows all again")
	flags.StringVar((*string)(&f.host), "serverhost", "", "the host of a persistent server's world (default: where it first starts)")
	return f
}

func parseMegabytes(text string) (v0.Megabytes, error) {
	size, err := templates.ParseMemory(text)
	return v0.Megabytes(min(size/domain.MiB, math.MaxInt32)), err
}

// resolve finishes the input, and refuses the flags that the kind of group has no use for.
func (f *groupFlags) resolve(r remote, persistent bool) error {
	switch {
	case persistent && (f.Scaling != v0.Scaling{} || f.allow != nil || f.deny != nil):
		return errors.New("a persistent server is one server on one host, so it takes no flag of scaling or placement but --serverhost")
	case !persistent && f.host != "":
		return errors.New("--serverhost is only for a persistent server; use --allow-hosts")
	case f.allow != nil && f.deny != nil, f.blueprint != "" && f.Source.Image != "":
		return errors.New("give --allow-hosts or --deny-hosts, and --blueprint or --image, not both")
	case f.allow != nil:
		f.Deployment = deploymentOf("whitelist", f.allow)
	case f.deny != nil:
		f.Deployment = deploymentOf("blacklist", f.deny)
	}
	if f.blueprint == "" {
		return nil
	}
	blueprint, err := r.blueprint(f.blueprint)
	f.Source.Blueprint = blueprint.ID
	return err
}

func deploymentOf(strategy string, hosts []string) v0.Deployment {
	deployment := v0.Deployment{Strategy: strategy, Hosts: []v0.DeploymentHost{}}
	for rank, name := range hosts {
		deployment.Hosts = append(deployment.Hosts, v0.DeploymentHost{Name: name, Priority: int32(rank)})
	}
	return deployment
}

func newCreateGroupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "create NAME", Short: "Make a group that has no file", Args: cobra.ExactArgs(1),
		Example: "  spawner groups create shop --blueprint paper --max-memory 2G --scaling-min 1 --scaling-max 5\n" +
			"  spawner groups create survival --persistent --blueprint paper --max-memory 8G",
	}
	f := addGroupFlags(command.Flags())
	persistent := command.Flags().Bool("persistent", false, "make one server whose world is kept")
	return clientCommand(command, func(r remote, args []string) error {
		if err := f.resolve(r, *persistent); err != nil {
			return err
		}
		if f.Name = &args[0]; *persistent {
			server, err := r.CreatePersistentServer(r.ctx, v0.PersistentInput{Settings: f.Settings, Host: f.host})
			return r.showDefined(server.ID, err)
		}
		group, err := r.CreateGroup(r.ctx, f.GroupInput)
		return r.showDefined(group.ID, err)
	})
}

func newUpdateGroupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "update GROUP", Short: "Change a group that has no file",
		Example: "  spawner groups update shop --scaling-max 8",
	}
	f := addGroupFlags(command.Flags())
	optional(command.Flags(), &f.Name, "rename", "a new name; its ID stays", parseText)
	return aboutOne(command, groupNames, func(r remote, name string) error {
		group, err := r.group(name)
		if err == nil {
			err = f.resolve(r, group.Type == domain.Persistent)
		}
		switch {
		case err != nil:
		case group.Type == domain.Persistent:
			_, err = r.ChangePersistentServer(r.ctx, group.ID, v0.PersistentInput{Settings: f.Settings, Host: f.host})
		default:
			_, err = r.ChangeGroup(r.ctx, group.ID, f.GroupInput)
		}
		return r.showDefined(group.ID, err)
	})
}

func (r remote) showDefined(id domain.GroupID, err error) error {
	if err != nil {
		return err
	}
	return r.showGroup(string(id))
}

func newDeleteGroupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "delete GROUP", Short: "Delete a group that has no file, and stop its servers",
		Long: "A persistent server's world is kept.",
	}
	return aboutOne(command, groupNames, func(r remote, name string) error {
		group, err := r.group(name)
		if err == nil {
			err = r.DeleteGroup(r.ctx, group.GroupSpec)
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
		return r.print(server, func(w io.Writer) { fmt.Fprintf(w, "Server %s-%d is %s.\n", group.ID, server.Number, server.State) })
	})
}
