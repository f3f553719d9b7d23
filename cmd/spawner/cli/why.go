package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
)

func newWhyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "why [KIND] NAME", Short: "Tell how something came to be as it is, and what it waits for",
		Long: "NAME is a player's name or UUID, a server's name, or the ID of a group, host, server, match, party, ticket or incident.\n" +
			"KIND is needed only if two things have the same name.",
		Example: "  spawner why Alex\n  spawner why lobby-1\n  spawner why group bedwars",
		Args:    cobra.RangeArgs(1, 2), ValidArgsFunction: complete(groupNames, serverNames, hostNames, sessionNames),
	}
	limit := command.Flags().IntP("limit", "n", 30, "how many of its latest events to tell, up to 1000")
	return clientCommand(command, func(r remote, args []string) error {
		explanation, err := r.Why(r.ctx, strings.Join(args, ":"), *limit)
		if err != nil {
			return err
		}
		return r.print(explanation, func(w io.Writer) { describeExplanation(w, explanation) })
	})
}

func describeExplanation(w io.Writer, e wire.Explanation) {
	noun := e.Kind.Noun()
	if e.Name != "" {
		fmt.Fprintf(w, "The history of %s %s (%s)\n", noun, e.Name, e.ID)
	} else {
		fmt.Fprintf(w, "The history of %s %s\n", noun, e.ID)
	}
	switch {
	case e.Earlier:
		fmt.Fprintln(w, "Earlier events are left out; --limit shows more.")
	case e.PrunedUpTo > 0:
		fmt.Fprintf(w, "Events before position %d have been archived.\n", e.PrunedUpTo)
	case len(e.History) == 0:
		fmt.Fprintf(w, "No event concerns this %s.\n", noun)
	}
	fmt.Fprintln(w)
	var clock timeline
	margin := strings.Repeat(" ", len(clockLayout)+4)
	for n, entry := range e.History {
		if n > 0 && entry.Type == (*domain.TicketQueued)(nil).Type() {
			fmt.Fprintln(w) // each attempt to play is a paragraph
		}
		fmt.Fprintf(w, "  %s  %s\n", clock.stamp(w, entry.Time), entry.Text)
		for _, cause := range entry.Causes {
			fmt.Fprintf(w, "%s  ← %s%s\n", margin, earlierBy(cause.Time, entry.Time), cause.Text)
		}
		quote(w, margin, entry.Output)
	}
	if len(e.History) > 0 {
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "Now\n  %s\n", strings.Join(e.Now, "\n  "))
	for _, obstacle := range e.Obstacles {
		fmt.Fprintf(w, "\nHeld back: %s\n", oneLine(obstacle.Message))
		quote(w, "", obstacle.Output)
		if obstacle.Remedy != "" {
			fmt.Fprintf(w, "  → %s\n", obstacle.Remedy)
		}
	}
}

// earlierBy says nothing of a cause in the same second.
func earlierBy(cause, effect domain.Time) string {
	if gap := cause.Until(effect); gap > 0 {
		return fmt.Sprintf("%s earlier: ", gap)
	}
	return ""
}

func quote(w io.Writer, margin string, lines []string) {
	for _, line := range lines {
		fmt.Fprintf(w, "%s  | %s\n", margin, line)
	}
}
