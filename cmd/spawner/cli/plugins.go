package cli

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	v0 "spawner/api/v0"
	"spawner/domain"
)

func newPluginsCommand() *cobra.Command {
	list := func() *cobra.Command {
		return clientCommand(&cobra.Command{Short: "List the plugins of groups without a file"}, func(r remote, _ []string) error {
			assignments, err := r.PluginAssignments(r.ctx)
			if err != nil {
				return err
			}
			return r.print(assignments, func(w io.Writer) { describePlugins(w, assignments...) })
		})
	}
	return nounCommand("plugins", []string{"plugin"}, list, newAddPluginCommand(), newRemovePluginCommand())
}

func newAddPluginCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "add GROUP SOURCE", Short: "Give a group a plugin, from a URL or a Modrinth project",
		Example: "  spawner plugins add shop luckperms\n  spawner plugins add shop https://example.com/Shop.jar",
		Args:    cobra.ExactArgs(2), ValidArgsFunction: completeFirst(groupNames),
	}
	name := command.Flags().String("as", "", "its name, which its file gets too (default: the project's, or the URL's last part)")
	version := command.Flags().String("plugin-version", "", "a Modrinth project's version (default: the newest that suits)")
	isOptional := command.Flags().Bool("optional", false, "start servers without it if it cannot be downloaded")
	return clientCommand(command, func(r remote, args []string) error {
		group, err := r.group(args[0])
		if err != nil {
			return err
		}
		plugin := pluginAt(args[1])
		plugin.Name, plugin.Version, plugin.Required = cmp.Or(*name, plugin.Name), *version, !*isOptional
		assignment, err := r.AssignPlugin(r.ctx, group.GroupSpec, plugin)
		if err != nil {
			return err
		}
		return r.print(assignment, func(w io.Writer) { describePlugins(w, assignment) })
	})
}

func pluginAt(source string) v0.PluginRef {
	if address, err := url.Parse(source); err == nil && address.Host != "" {
		return v0.PluginRef{Name: strings.TrimSuffix(path.Base(address.Path), ".jar"), Site: domain.SiteURL, Location: source}
	}
	return v0.PluginRef{Name: source, Site: domain.SiteModrinth, Location: source}
}

func newRemovePluginCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "remove GROUP PLUGIN", Short: "Take a plugin from a group",
		Args: cobra.ExactArgs(2), ValidArgsFunction: completeFirst(groupNames),
	}
	return clientCommand(command, func(r remote, args []string) error {
		group, err := r.group(args[0])
		if err != nil {
			return err
		}
		assignments, err := r.PluginAssignments(r.ctx)
		n := slices.IndexFunc(assignments, func(a v0.Assignment) bool {
			return cmp.Or(a.Group, a.Persistent) == group.ID && strings.EqualFold(a.Name, args[1])
		})
		if n < 0 {
			return cmp.Or(err, fmt.Errorf("group %s has no plugin named %.80q", group.ID, args[1]))
		}
		if err := r.UnassignPlugin(r.ctx, assignments[n].ID); err != nil {
			return err
		}
		return r.done("Group %s no longer has %s.", group.ID, assignments[n].Name)
	})
}

func describePlugins(w io.Writer, assignments ...v0.Assignment) {
	writeTable(w, "GROUP\tPLUGIN\tVERSION\tREQUIRED\tFROM", assignments, func(a v0.Assignment) string {
		return fmt.Sprintf("%s\t%s\t%s\t%t\t%s %s",
			cmp.Or(a.Group, a.Persistent), a.Name, oneLine(a.Version), a.Required, a.Site, oneLine(a.Location))
	})
}
