package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/controller/audit"
	"spawner/domain"
)

const (
	eventsPerPage = 1000
	defaultTail   = 50
)

func newEventsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "events", Short: "Search or follow the event log", Args: cobra.NoArgs,
		Long: "Prints the latest 50 events that meet all the conditions, or with --since or --after all of them. " +
			"With --json each is one line.\n" +
			"A time is " + instantForms + ".",
		Example: "  spawner events -f --group bedwars\n  spawner events --type instance.failed,incident --since 1d\n" +
			"  spawner events --since 21:00 --until 21:05 --json\n  spawner events --actor key:deploy",
	}
	var (
		filter wire.EventFilter
		flags  = command.Flags()
		types  = flags.StringSlice("type", nil, "types of event, or families such as instance")
		follow = flags.BoolP("follow", "f", false, "go on with new events")
		tail   = flags.IntP("tail", "n", 0, "only this many of the latest, up to 1000")
		ids    = make([]string, len(audit.Subjects))
	)
	flags.StringVar((*string)(&filter.Actor), "actor", "", "who caused them: spawner, operator, files, key:NAME, host:ID or instance:ID")
	flags.Var((*instant)(&filter.Since), "since", "the earliest time")
	flags.Var((*instant)(&filter.Until), "until", "the latest time")
	flags.Int64Var((*int64)(&filter.After), "after", 0, "the position after which to begin; 0 is the log's start")
	flags.Int64Var((*int64)(&filter.UpTo), "up-to", 0, "the last position")
	for n, kind := range audit.Subjects {
		flags.StringVar(&ids[n], string(kind), "", "only those that concern this "+string(kind))
	}
	for name, source := range map[string]names{"group": groupNames, "host": hostNames, "instance": serverNames, "session": sessionNames} {
		_ = command.RegisterFlagCompletionFunc(name, complete(source)) // the flags exist
	}
	known, _ := namesOf(domain.EventTypes(), nil, func(t domain.EventType) string { return string(t) })
	_ = command.RegisterFlagCompletionFunc("type", cobra.FixedCompletions(known, cobra.ShellCompDirectiveNoFileComp))

	return clientCommand(command, func(r remote, _ []string) error {
		if *follow && (filter.Until != 0 || filter.UpTo != 0) {
			return errors.New("--follow has no end, so it cannot go with --until or --up-to")
		}
		if *tail < 0 || *tail > eventsPerPage {
			return errors.New("--tail must be from 0 to 1000; --after 0 prints every event")
		}
		tail := tailOf(command, *tail)
		if tail == 0 && filter.Since == 0 && !flags.Changed("after") {
			tail = defaultTail
		}
		for _, name := range *types {
			filter.Types = append(filter.Types, domain.EventType(name))
		}
		for n, id := range ids {
			if id != "" {
				filter.Concerns = append(filter.Concerns, domain.Ref{Kind: audit.Subjects[n], ID: id})
			}
		}
		return r.printEvents(filter, tail, *follow)
	})
}

// printEvents prints all that the filter selects if tail is zero.
func (r remote) printEvents(filter wire.EventFilter, tail int, follow bool) error {
	write := r.eventWriter(r.command.OutOrStdout())
	for more := true; more; {
		page, err := r.Events(r.ctx, filter, max(1, cmp.Or(tail, eventsPerPage)), tail != 0)
		for n := 0; n < len(page.Items) && err == nil && tail != client.NoTail; n++ {
			err = write(page.Items[n])
		}
		if err != nil {
			return err
		}
		filter.After, more = page.Position, page.More
	}
	if !follow {
		return nil
	}
	for event, err := range r.FollowEvents(r.ctx, filter) {
		if err == nil {
			err = write(event)
		}
		if err != nil && r.ctx.Err() == nil {
			return err
		}
	}
	return nil
}

func (r remote) eventWriter(w io.Writer) func(wire.Event) error {
	if r.json {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return func(event wire.Event) error { return encoder.Encode(event) }
	}
	var clock timeline
	return func(event wire.Event) error {
		_, err := fmt.Fprintf(w, "%s %8d  %-24s %s\n", clock.stamp(w, event.Time), event.Position, event.Type, event.Text)
		return err
	}
}
