package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newMaintenanceCommand() *cobra.Command {
	command := &cobra.Command{Use: "maintenance", Short: "Show what is closed to players, and who may still join", Args: cobra.NoArgs}
	command.AddCommand(
		newMaintenanceSwitch(true, "on [GROUP]", "Close the network, or a group, to all who are not allowed; those on it stay"),
		newMaintenanceSwitch(false, "off [GROUP]", "Open the network, or a group, again"),
		newExemptionCommand(true, "allow NAME", "Let a player join during maintenance", "%s may join during maintenance."),
		newExemptionCommand(false, "disallow NAME", "No longer let a player join during maintenance", "%s may not join during maintenance."),
	)
	return clientCommand(command, func(r remote, _ []string) error {
		gate, err := r.Gate(r.ctx)
		if err != nil {
			return err
		}
		return r.print(gate, func(w io.Writer) {
			if describeClosures(w, gate.Maintenance); len(gate.Maintenance) == 0 {
				fmt.Fprintln(w, "Nothing is in maintenance.")
			}
			allowed, _ := namesOf(gate.Exempt, nil, playerName)
			fmt.Fprintf(w, "Allowed during maintenance: %s\n", cmp.Or(strings.Join(allowed, ", "), "nobody"))
		})
	})
}

func describeClosures(w io.Writer, closures []domain.Closure) {
	for _, closure := range closures {
		fmt.Fprintln(w, strings.TrimSpace(closedThing(closure.Group)+" is in maintenance. "+oneLine(closure.Message)))
	}
}

func closedThing(group domain.GroupID) string {
	if group == "" {
		return "The network"
	}
	return "Group " + string(group)
}

func newMaintenanceSwitch(on bool, use, short string) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeFirst(groupNames)}
	request, news := wire.MaintenanceRequest{On: on}, "%s is open again."
	if on {
		news = "%s is in maintenance. Players who are on it stay."
		command.Flags().StringVar(&request.Message, "message", "", "what those who are turned away read, in MiniMessage")
	}
	return clientCommand(command, func(r remote, args []string) error {
		if len(args) > 0 {
			if request.Group = domain.GroupID(args[0]); request.Group == "" { // as from a variable that is not set
				return domain.CheckConfigID(request.Group)
			}
		}
		if err := r.SetMaintenance(r.ctx, request); err != nil {
			return err
		}
		return r.done(news, closedThing(request.Group))
	})
}

func newExemptionCommand(exempt bool, use, short, news string) *cobra.Command {
	return aboutOne(&cobra.Command{Use: use, Short: short}, playerNames, func(r remote, name string) error {
		if err := r.SetExemption(r.ctx, name, exempt); err != nil {
			return err
		}
		return r.done(news, name)
	})
}

func newMOTDCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "motd [LINE [LINE]]", Short: "Show or change what every proxy shows in a player's list of servers",
		Long:    "The lines are in MiniMessage. With an empty line, or a maximum of 0, each proxy shows its own again.",
		Example: "  spawner motd '<gold>Example Network' '<gray>Season 2 has begun'\n  spawner motd --max-players 2000",
		Args:    cobra.MaximumNArgs(2),
	}
	maximum := command.Flags().Int("max-players", 0, "the number after the slash, which turns nobody away")
	return clientCommand(command, func(r remote, lines []string) error {
		var change wire.ListingChange
		if len(lines) > 0 {
			change.MOTD = new(strings.Join(lines, "\n"))
		}
		if command.Flags().Changed("max-players") {
			change.MaximumPlayers = maximum
		}
		if change != (wire.ListingChange{}) {
			if err := r.SetListing(r.ctx, change); err != nil {
				return err
			}
		}
		gate, err := r.Gate(r.ctx)
		if err != nil {
			return err
		}
		return r.print(gate, func(w io.Writer) {
			fmt.Fprintln(w, cmp.Or(gate.MOTD, "Each proxy shows its own MOTD."))
			if fmt.Fprintf(w, "Players: %d", gate.Players); gate.MaximumPlayers != 0 {
				fmt.Fprintf(w, "/%d", gate.MaximumPlayers)
			}
			fmt.Fprintln(w)
		})
	})
}
