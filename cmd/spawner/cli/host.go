package cli

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

func newHostCommand() *cobra.Command {
	command := parentCommand("host", "Add, list, drain, update and remove the machines that run servers")
	command.AddCommand(
		clientCommand(&cobra.Command{
			Use: "add [ID]", Short: "Print the command that joins one machine", Args: cobra.MaximumNArgs(1),
			Long: "The token works once, within a day. With an ID it works for that ID only, and replaces the credential that the host has.",
		}, addHost),
		clientCommand(&cobra.Command{Use: "list", Short: "List the hosts", Args: cobra.NoArgs}, func(r remote, _ []string) error {
			hosts, err := r.Hosts(r.ctx)
			if err != nil {
				return err
			}
			return r.print(hosts, func(w io.Writer) { describeHosts(w, hosts) })
		}),
		aboutOne(&cobra.Command{Use: "show ID", Short: "Describe a host"}, hostNames, func(r remote, id string) error {
			return r.showHost(r.Host(r.ctx, domain.HostID(id)))
		}),
		newRegisterHostCommand(), newSetHostCommand(), newUpdateHostCommand(),
		aboutOne(&cobra.Command{Use: "deactivate ID", Short: "Keep new servers off a host, and leave it those that it has"},
			hostNames, deactivateHost),
		newDrainHostCommand(),
		hostAction("activate", "End a host's maintenance or its deactivation, or call off its drain",
			(*client.Client).ActivateHost, "takes work again"),
		clientCommand(&cobra.Command{
			Use: "sweep ID", Short: "Stop a host's servers that the event log never ordered, as after a restore", Args: cobra.ExactArgs(1),
		}, sweepHost),
		hostAction("remove", "Forget a host that is empty or offline, and revoke its credential", (*client.Client).RemoveHost,
			"is removed, and its credential no longer works"),
	)
	return command
}

func addHost(r remote, args []string) error {
	var id domain.HostID
	if len(args) > 0 {
		id = domain.HostID(args[0])
	}
	invitation, err := r.AddHost(r.ctx, id)
	if err != nil {
		return err
	}
	fmt.Fprintln(r.command.ErrOrStderr(), "Run this on the new machine, within a day:")
	if address, err := url.Parse(invitation.URL); err == nil {
		if ip, _ := netip.ParseAddr(address.Hostname()); ip.IsLoopback() {
			defer fmt.Fprintln(r.command.ErrOrStderr(),
				"The controller listens on loopback, so only its own machine can join. For others, start it with --listen 0.0.0.0:1337.")
		}
	}
	return r.print(invitation, func(w io.Writer) { fmt.Fprintln(w, "spawner agent --join", invitation.Token) })
}

func sweepHost(r remote, args []string) error {
	swept, err := r.SweepHost(r.ctx, domain.HostID(args[0]))
	if err != nil {
		return err
	}
	return r.print(swept, func(w io.Writer) { fmt.Fprintf(w, "Stopping %v.\n", swept) })
}

func newDrainHostCommand() *cobra.Command {
	var withWorlds bool
	drain := func(c *client.Client, ctx context.Context, id domain.HostID) error {
		if withWorlds {
			return c.DrainHostAndWorlds(ctx, id)
		}
		return c.DrainHost(ctx, id)
	}
	command := hostAction("drain", "Empty a host: replacements start first, and games play to their end", drain,
		"is draining, and will be in MAINTENANCE once it is empty")
	command.Flags().BoolVar(&withWorlds, "move-worlds", false,
		"move its worlds to other hosts; without this, their servers stop until the host is active again")
	return command
}

func hostAction(verb, short string, act func(*client.Client, context.Context, domain.HostID) error, outcome string) *cobra.Command {
	return clientCommand(&cobra.Command{Use: verb + " ID", Short: short, Args: cobra.ExactArgs(1)}, func(r remote, args []string) error {
		if err := act(r.Client, r.ctx, domain.HostID(args[0])); err != nil {
			return err
		}
		return r.done("Host %s %s.", args[0], outcome)
	})
}

func describeHosts(w io.Writer, hosts []wire.Host) {
	writeTable(w, "HOST\tHEALTH\tADMIN\tSERVERS\tCPU\tMEMORY\tRUNTIME\tADDRESS\tVERSION\tNAME", hosts, func(h wire.Host) string {
		total := h.Allocatable
		return fmt.Sprintf("%s\t%s\t%s\t%d\t%s/%s\t%.1f/%.1fG\t%s\t%s\t%s\t%s",
			h.ID, h.Health, administration(h), h.Instances, h.Reserved.CPU, total.CPU,
			float64(h.Reserved.Memory)/float64(domain.GiB), float64(total.Memory)/float64(domain.GiB), h.Offer.Runtime, h.Offer.GameAddress,
			oneLine(describeVersion(h)), oneLine(h.Settings.Name))
	})
}

func administration(h wire.Host) string {
	if h.Settings.Deactivated && h.Admin == domain.HostActive {
		return "DEACTIVATED"
	}
	return string(h.Admin)
}

func (r remote) showHost(h wire.Host, err error) error {
	if err != nil {
		return err
	}
	var s propertyList
	s.add("Host", "%s", h.ID)
	s.add("Name", "%s", h.Settings.Name)
	s.add("State", "%s and %s", h.Health, administration(h))
	s.add("Doubt", "%s", h.Doubt)
	s.add("Servers", "%d, on %s of %s CPU and %s of %s memory",
		h.Instances, h.Reserved.CPU, h.Allocatable.CPU, h.Reserved.Memory, h.Allocatable.Memory)
	if h.Settings.MemoryCap > 0 {
		s.add("Memory cap", "%s", h.Settings.MemoryCap)
	}
	s.add("Address", "%s", h.Offer.GameAddress)
	s.add("Runtime", "%s", h.Offer.Runtime)
	s.add("Java", "%s", strings.Trim(fmt.Sprint(h.Offer.JavaVersions), "[]"))
	s.add("Version", "%s", describeVersion(h))
	s.add("Target version", "%s", h.Settings.TargetVersion)
	s.add("Failed update", "%s", h.Update.Failure)
	s.addTime("Known since", h.CreatedAt)
	s.addTime("Deactivated", h.DeactivatedAt)
	s.addTime("Agent started", h.Vitals.StartedAt)
	s.addTime("Last heard", h.Vitals.HeardAt)
	return r.print(h, func(w io.Writer) { writeAligned(w, s) })
}
