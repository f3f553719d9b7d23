package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

func newServersCommand() *cobra.Command {
	list := func() *cobra.Command {
		command := &cobra.Command{Short: "List the game servers", Example: "  spawner servers --in-group lobby\n  spawner servers show lobby-1"}
		return listCommand(command, "have stopped", (*client.Client).Instances, func(w io.Writer, all []wire.Instance) {
			describeServers(w, all, now())
		})
	}
	showCommand := &cobra.Command{Use: "show NAME", Short: "Show a server, by its name or ID"}
	show := aboutOne(showCommand, serverNames, func(r remote, name string) error {
		instance, err := r.Instance(r.ctx, name)
		if err != nil {
			return err
		}
		return r.print(instance, func(w io.Writer) { describeServer(w, instance) })
	})
	return nounCommand("servers", []string{"server", "instances", "instance"}, list, show,
		newStartServerCommand(), newStopServerCommand(), newRestartServerCommand())
}

func newStopServerCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "stop NAME", Short: "Move a server's players to hubs, and stop it",
		Long:    "Its group starts another if it needs one.",
		Example: "  spawner servers stop lobby-1\n  spawner servers stop duel-2 --force",
	}
	force := command.Flags().Bool("force", false, "wait for neither its players nor its match")
	return aboutOne(command, serverNames, func(r remote, name string) error {
		instance, err := r.Instance(r.ctx, name) // by ID from here on, or a retry could stop its successor
		if err == nil {
			err = r.StopInstance(r.ctx, instance.ID, *force)
		}
		if err != nil {
			return err
		}
		return r.done("Server %s is being stopped.", instance.Name)
	})
}

func describeServers(w io.Writer, instances []wire.Instance, at domain.Time) {
	slices.SortStableFunc(instances, func(a, b wire.Instance) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	writeTable(w, "NAME\tID\tSTATE\tPLAYERS\tVARIANT\tHOST\tENDPOINT\tAGE\tFAILURE", instances, func(i wire.Instance) string {
		return fmt.Sprintf("%s\t%s\t%s\t%d\t%s\t%s\t%s\t%s\t%s",
			i.Name, i.ID, stateOf(i), i.PlayerCount, i.Variant, i.Host, oneLine(i.Endpoint), i.CreatedAt.Until(at), i.Failure.Reason)
	})
}

// stateOf tells a server that waits for a host from one that is being made.
func stateOf(i wire.Instance) string {
	if i.Phase == domain.PhaseQueued {
		return string(i.Phase)
	}
	return string(i.State)
}

func describeServer(w io.Writer, i wire.Instance) {
	var s propertyList
	s.add("Server", "%s (%s)", i.Name, i.ID)
	s.add("State", "%s, %s", stateOf(i), i.Availability)
	if i.Host != "" {
		s.add("Variant", "%s, revision %d", i.Variant, i.Revision)
		s.add("Host", "%s, reserving %s CPU and %s", i.Host, i.Resources.CPU, i.Resources.Memory)
	}
	s.add("Directory", "%s", i.Vitals.Path)
	s.add("Properties", "%s", i.Properties)
	s.add("Endpoint", "%s", i.Endpoint)
	s.add("Players", "%d", i.PlayerCount)
	s.add("Match", "%s", i.Session)
	if tps := i.Vitals.TPS; tps != (domain.TPS{}) {
		s.add("TPS", "%.1f, %.1f, %.1f", tps.OneMinute, tps.FiveMinutes, tps.FifteenMinutes)
	}
	s.addTime("Created", i.CreatedAt)
	s.addTime("Ready", i.ReadyAt)
	s.addTime("Last heard", i.Vitals.HeardAt)
	s.addTime("Stopped", i.StoppedAt)
	s.addDeadline("Must be ready", i.Startup)
	s.addDeadline("Replaced", i.Renewal)
	s.addDeadline("Drain ends", i.Drain)
	s.addDeadline("Must be gone", i.Shutdown)
	s.add("Started for", "%s", i.StartReason)
	s.add("Drained for", "%s", i.DrainReason)
	s.add("Failure", "%s", i.Failure.Reason)
	s.add("", "%s", i.Failure.Detail)
	writeAligned(w, s)
}
