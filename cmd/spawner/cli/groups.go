package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newGroupsCommand() *cobra.Command {
	list := func() *cobra.Command {
		command := &cobra.Command{Short: "List the groups, and what holds each back", Example: "  spawner groups\n  spawner groups show lobby"}
		return clientCommand(command, func(r remote, _ []string) error {
			groups, err := r.Groups(r.ctx)
			if err != nil {
				return err
			}
			return r.print(groups, func(w io.Writer) { describeGroups(w, groups) })
		})
	}
	show := aboutOne(&cobra.Command{Use: "show GROUP", Short: "Show a group's settings and variants"}, groupNames, remote.showGroup)
	return nounCommand("groups", []string{"group"}, list, show,
		newRetryCommand(), newCreateGroupCommand(), newUpdateGroupCommand(), newDeleteGroupCommand(), newRunOnGroupCommand())
}

func (r remote) showGroup(name string) error {
	group, err := r.group(name)
	if err != nil {
		return err
	}
	return r.print(group, func(w io.Writer) { describeGroupNow(w, group) })
}

// group takes an ID or a name, unless a renaming has made that two groups'.
func (r remote) group(name string) (wire.Group, error) {
	groups, err := r.Groups(r.ctx)
	n := slices.IndexFunc(groups, func(g wire.Group) bool { return string(g.ID) == name })
	named := slices.IndexFunc(groups, func(g wire.Group) bool { return strings.EqualFold(g.Name, name) })
	if n >= 0 && named >= 0 && n != named {
		return wire.Group{}, fmt.Errorf("%s is the ID of the group named %s, and the name of the group %s: give one of those",
			name, groups[n].Name, groups[named].ID)
	}
	n = max(n, named)
	if n < 0 || name == "" {
		return wire.Group{}, cmp.Or(err, fmt.Errorf("no group has the ID or name %.80q", name))
	}
	return groups[n], nil
}

func describeGroups(w io.Writer, groups []wire.Group) {
	writeTable(w, "GROUP\tTYPE\tSERVERS\tWARM\tSTARTING\tDRAINING\tQUEUED\tHELD BACK BY", groups, func(g wire.Group) string {
		c, starting := g.Census, strconv.Itoa(g.Census.WarmPending)
		if c.QueuedServers > 0 {
			starting += fmt.Sprintf(" (+%d queued)", c.QueuedServers)
		}
		return fmt.Sprintf("%s\t%s%s\t%d/%d\t%d\t%s\t%d\t%d\t%.400s", g.ID, g.Type, disabledNote(g.Enabled),
			c.Active, g.Bounds().MaximumInstances, c.WarmReady, starting, c.Draining, c.QueuedPlayers, oneLine(g.Blocker.Message))
	})
	for _, g := range groups {
		for _, clause := range g.Divergence {
			fmt.Fprintf(w, "%s: %s.\n", g.ID, oneLine(clause))
		}
	}
}

func describeGroupNow(w io.Writer, g wire.Group) {
	var s propertyList
	s.add("Group", "%s (%s%s)", g.ID, g.Type, disabledNote(g.Enabled))
	s.add("Name", "%s", g.Name)
	s.add("Defined in", "%s", cmp.Or(g.File, "the API"))
	c := g.Census
	s.add("Servers", "%d: %d warm, %d starting, %d draining; %d more queued",
		c.Active, c.WarmReady, c.WarmPending, c.Draining, c.QueuedServers)
	for _, trait := range traitsOf(g.GroupSpec) {
		s.add(trait.label, "%s", trait.text)
	}
	if m := g.Matchmaking; g.Type == domain.Minigame {
		s.add("Matches", "%s, in %s of up to %d",
			between(m.MinimumPlayers, m.MaximumPlayers, "player"), domain.Count(m.TeamCount, "team"), m.TeamSize)
		s.add("Queued", "%s on %s", domain.Count(g.Census.QueuedPlayers, "player"), domain.Count(g.Census.QueuedTickets, "ticket"))
	}
	s.add("Differs", "%s", strings.Join(g.Divergence, "; "))
	s.add("Held back by", "%s", g.Blocker.Message)
	writeAligned(w, s)
	fmt.Fprintln(w)
	writeTable(w, "VARIANT\tWEIGHT\tCHECKSUM\tSTARTS", g.Variants, func(choice domain.VariantChoice) string {
		starts := "normally"
		if policy, failing := g.Startup[choice.ID]; failing {
			starts = fmt.Sprintf("%s after %s, the last %s", policy.State, domain.Count(policy.Failures, "failure"), policy.LastFailure.Reason)
		}
		return fmt.Sprintf("%s%s\t%d\t%.12s\t%s", choice.ID, disabledNote(choice.Enabled), choice.Weight, choice.Checksum, starts)
	})
}

func newRetryCommand() *cobra.Command {
	command := &cobra.Command{Use: "retry GROUP", Short: "Try a group's blocked variants again", Example: "  spawner retry bedwars"}
	return aboutOne(command, groupNames, func(r remote, id string) error {
		group, err := r.group(id)
		if err != nil {
			return err
		}
		var retried []domain.VariantID
		for _, choice := range group.Variants {
			if policy := group.Startup[choice.ID]; policy.State == domain.StartupBlocked {
				if err := r.RetryStartup(r.ctx, group.ID, choice.ID, policy.Revision); err != nil {
					return err
				}
				retried = append(retried, choice.ID)
			}
		}
		if retried == nil {
			return fmt.Errorf("no variant of group %s is BLOCKED; one that is BACKING_OFF is tried again by itself", group.ID)
		}
		return r.print(retried, func(w io.Writer) { fmt.Fprintf(w, "Trying again: %v.\n", retried) })
	})
}
