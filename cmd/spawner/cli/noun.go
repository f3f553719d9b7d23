package cli

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/api/wire"
)

// nounCommand lists things, by itself or as "list", and holds the commands that concern one of them.
func nounCommand(plural string, aliases []string, list func() *cobra.Command, verbs ...*cobra.Command) *cobra.Command {
	command, spelledOut := list(), list()
	command.Use, command.Aliases, command.Args = plural, aliases, cobra.NoArgs
	spelledOut.Use, spelledOut.Args = "list", cobra.NoArgs
	command.AddCommand(append(verbs, spelledOut)...)
	return command
}

// listCommand lists what has not ended, unless its flags say otherwise.
func listCommand[T any](
	command *cobra.Command, ended string,
	list func(*client.Client, context.Context, client.Filter) ([]T, error), describe func(io.Writer, []T),
) *cobra.Command {
	var filter client.Filter
	command.Flags().StringVar((*string)(&filter.Group), "in-group", "", "only those of this group")
	command.Flags().StringVar(&filter.State, "state", "", "only those in this state")
	command.Flags().BoolVar(&filter.Ended, "all", false, "also those that "+ended)
	_ = command.RegisterFlagCompletionFunc("in-group", complete(groupNames)) // the flag exists
	return clientCommand(command, func(r remote, _ []string) error {
		items, err := list(r.Client, r.ctx, filter)
		if err != nil {
			return err
		}
		return r.print(items, func(w io.Writer) { describe(w, items) })
	})
}

// names lists what the shell can offer.
type names func(remote) ([]string, error)

func namesOf[T any](items []T, err error, name func(T) string) (all []string, _ error) {
	for _, item := range items {
		all = append(all, name(item))
	}
	return all, err
}

// complete asks the controller that the flags so far name. Without one it offers nothing.
func complete(sources ...names) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, _ string) (offered []string, _ cobra.ShellCompDirective) {
		asker := &cobra.Command{}
		asker.SetContext(command.Context())
		d := addDestinationFlags(asker)
		d.addNetworkFlags()
		d.config.Patience = 0
		for _, name := range []string{"url", "pin", "data-dir", "network", "network-secret"} {
			if given := command.Flags().Lookup(name); given != nil && given.Changed {
				_ = asker.Flags().Set(name, given.Value.String()) // any text will do for these
			}
		}
		_ = readEnvironment(asker.Flags())
		_ = d.asOperator(func(r remote) error {
			for _, source := range sources {
				more, err := source(r)
				if offered = slices.Concat(offered, more); err != nil {
					return err
				}
			}
			return nil
		})
		return offered, cobra.ShellCompDirectiveNoFileComp
	}
}

// aboutOne completes a command whose one argument names a thing.
func aboutOne(command *cobra.Command, source names, run func(r remote, name string) error) *cobra.Command {
	command.Args, command.ValidArgsFunction = cobra.ExactArgs(1), completeFirst(source)
	return clientCommand(command, func(r remote, args []string) error { return run(r, args[0]) })
}

func completeFirst(sources ...names) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(sources...)(command, args, begun)
	}
}

func groupNames(r remote) ([]string, error) {
	groups, err := r.Groups(r.ctx)
	return namesOf(groups, err, func(g wire.Group) string { return string(g.ID) })
}

func hostNames(r remote) ([]string, error) {
	hosts, err := r.Hosts(r.ctx)
	return namesOf(hosts, err, func(h wire.Host) string { return string(h.ID) })
}

func serverNames(r remote) ([]string, error) {
	instances, err := r.Instances(r.ctx, client.Filter{})
	return namesOf(instances, err, func(i wire.Instance) string { return i.Name })
}

func sessionNames(r remote) ([]string, error) {
	sessions, err := r.Sessions(r.ctx, client.Filter{})
	return namesOf(sessions, err, func(s wire.Session) string { return cobra.CompletionWithDesc(string(s.ID), string(s.Group)) })
}

func incidentNames(r remote) ([]string, error) {
	incidents, err := r.Incidents(r.ctx, client.Filter{})
	return namesOf(incidents, err, func(i wire.Incident) string { return cobra.CompletionWithDesc(string(i.ID), string(i.Fingerprint)) })
}

// parentCommand holds subcommands, and fails on a word that is none of them.
func parentCommand(name, short string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
}
