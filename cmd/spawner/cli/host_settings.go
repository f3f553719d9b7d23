package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/templates"
)

// addHostSettingFlags returns an edit that holds those of the flags that are given.
func addHostSettingFlags(command *cobra.Command) *domain.HostEdit {
	edit, flags := new(domain.HostEdit), command.Flags()
	flags.Func("display-name", "a `name` for people, which placement lists may use too", func(text string) error {
		edit.Name = &text
		return nil
	})
	flags.Func("memory-cap", "the `size` that servers may reserve at most, such as 16G; none leaves it to the agent",
		func(text string) (err error) {
			if edit.MemoryCap = new(domain.Bytes); text != "none" && text != "" {
				*edit.MemoryCap, err = templates.ParseMemory(text)
			}
			return err
		})
	flags.Func("target-version", "the `version` that its agent should run; none follows the controller", func(text string) error {
		if edit.TargetVersion = new(domain.Version); text != "none" {
			*edit.TargetVersion = domain.Version(text)
		}
		return nil
	})
	return edit
}

func newRegisterHostCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "register ID", Short: "Make a host known before its machine joins, and print the command that joins it", Args: cobra.ExactArgs(1),
		Long: "The host raises no incident and takes no servers until its agent has been heard. `spawner host add ID` prints another token.",
	}
	edit := addHostSettingFlags(command)
	return clientCommand(command, func(r remote, args []string) error {
		if _, err := r.RegisterHost(r.ctx, wire.HostRegistration{ID: domain.HostID(args[0]), HostEdit: *edit}); err != nil {
			return err
		}
		return addHost(r, args)
	})
}

func newSetHostCommand() *cobra.Command {
	command := &cobra.Command{Use: "set ID", Short: "Change a host's name, memory cap or target version"}
	edit := addHostSettingFlags(command)
	return aboutOne(command, hostNames, func(r remote, id string) error {
		if *edit == (domain.HostEdit{}) {
			return errors.New("give a setting to change; see `spawner host set --help`")
		}
		return r.showHost(r.ConfigureHost(r.ctx, domain.HostID(id), *edit))
	})
}

func deactivateHost(r remote, id string) error {
	if _, err := r.ConfigureHost(r.ctx, domain.HostID(id), domain.HostEdit{Deactivated: new(true)}); err != nil {
		return err
	}
	return r.done("Host %s gets no new servers, and keeps those that it has.", id)
}

func newUpdateHostCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "update ID", Short: "Ask a host's agent to run its update command; its servers go on",
		Long: "An outdated agent is asked once for each version without this. Use it to try again, or to choose the version.",
	}
	var update wire.VersionChoice
	command.Flags().StringVar((*string)(&update.Version), "to", "",
		"the version, which becomes the host's target (default: its target, or the controller's version)")
	command.Flags().BoolVar(&update.Downgrade, "downgrade", false, "permit a version that is older than the agent's")
	return aboutOne(command, hostNames, func(r remote, id string) error {
		if err := r.UpdateHost(r.ctx, domain.HostID(id), update); err != nil {
			return err
		}
		return r.done("Host %s is asked to update. `spawner host show %[1]s` tells what comes of it.", id)
	})
}

func describeVersion(h wire.Host) string {
	switch {
	case h.Update.State == domain.UpdateRequested:
		return fmt.Sprintf("%s, updating to %s", h.Offer.Version, h.Update.Version)
	case h.Update.State == domain.UpdateFailed && !h.Update.MetBy(h.Offer.Version):
		return fmt.Sprintf("%s, update to %s failed", h.Offer.Version, h.Update.Version)
	case h.Outdated:
		return fmt.Sprintf("%s, outdated", h.Offer.Version)
	default:
		return string(h.Offer.Version)
	}
}
