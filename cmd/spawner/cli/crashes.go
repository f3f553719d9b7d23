package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/plaintext"
)

func newCrashesCommand() *cobra.Command {
	list := func() *cobra.Command {
		command := &cobra.Command{
			Short:   "List the crashes of the last 14 days, by stack trace",
			Example: "  spawner crashes\n  spawner crashes show duel",
		}
		group := command.Flags().String("in-group", "", "only those of this group")
		_ = command.RegisterFlagCompletionFunc("in-group", complete(groupNames)) // the flag exists
		return clientCommand(command, func(r remote, _ []string) error {
			traces, err := r.Crashes(r.ctx)
			if err != nil {
				return err
			}
			traces = slices.DeleteFunc(traces, func(t wire.Trace) bool { return *group != "" && string(t.Group) != *group })
			return r.print(traces, func(w io.Writer) { describeTraces(w, traces) })
		})
	}
	showCommand := &cobra.Command{
		Use: "show TRACE|SERVER|GROUP", Short: "Show a crash with its reports and last output, and the release with which such crashes began",
		Long: "A server's ID shows that server's crash. A trace, a server's name or a group shows its latest.",
	}
	show := aboutOne(showCommand, traceNames, func(r remote, subject string) error {
		crash, err := r.Crash(r.ctx, subject)
		if err != nil {
			return err
		}
		return r.print(crash, func(w io.Writer) { describeCrash(w, crash) })
	})
	return nounCommand("crashes", []string{"crash"}, list, show)
}

func traceNames(r remote) ([]string, error) {
	traces, err := r.Crashes(r.ctx)
	return namesOf(traces, err, func(t wire.Trace) string { return cobra.CompletionWithDesc(string(t.ID), t.First.Headline) })
}

func describeTraces(w io.Writer, traces []wire.Trace) {
	writeTable(w, "TRACE\tGROUP\tCOUNT\tLAST\tBEGAN WITH\tCRASH", traces, func(t wire.Trace) string {
		began := fmt.Sprintf("%s revision %d", t.First.Variant, t.First.Revision)
		if by := t.First.Origin.By; by != "" {
			began += ", by " + string(by)
		}
		return fmt.Sprintf("%s\t%s\t%d\t%s ago\t%s\t%s", t.ID, t.Group, t.Count, ago(t.Latest[0].At), oneLine(began), oneLine(t.First.Headline))
	})
}

func describeCrash(w io.Writer, c wire.CrashDetail) {
	first, moment := c.Trace.First, "while it started"
	if c.WasReady {
		moment = "after it was ready"
	}
	var s propertyList
	s.add("Crash", "%s", c.Headline)
	s.add("Server", "%s (%s) on %s, %s", c.Name, c.Instance, c.Host, moment)
	s.add("Match", "%s", c.Session)
	s.add("Ran", "%s, revision %d", c.Variant, c.Revision)
	s.add("Ended", "%s", c.Failure.Detail)
	s.addTime("At", c.At)
	s.add("Trace", "%s, seen %s", c.Trace.ID, domain.Count(c.Trace.Count, "time"))
	s.addTime("First seen", first.At)
	s.add("Began with", "%s, revision %d", first.Variant, first.Revision)
	s.add("", "%s", first.Origin)
	writeAligned(w, s)
	for _, text := range c.Texts {
		fmt.Fprintf(w, "\n--- %s\n%s\n", oneLine(text.Name), strings.TrimSpace(plaintext.Clean(text.Body)))
	}
}

func newEraseCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "erase WORD...", Short: "Erase what mentions a word from servers' output, crash reports and console lines",
		Long:    "Case is ignored, and a word is found inside longer ones. Some lines around each line of output go with it.",
		Example: "  spawner erase 203.0.113.7\n  spawner erase /login --yes", Args: cobra.MinimumNArgs(1),
	}
	consent := addConsent(command, "erase without asking")
	return clientCommand(command, func(r remote, words []string) error {
		if err := consent.ask("erased text cannot be brought back", "erase it"); err != nil {
			return err
		}
		erasure, err := r.EraseText(r.ctx, words...)
		if err != nil {
			return err
		}
		return r.print(erasure, func(w io.Writer) {
			fmt.Fprintf(w, "Erased %s of crash reports and console input, and %s of output.\n",
				domain.Count(erasure.Lines, "line"), domain.Count(erasure.Batches, "piece"))
		})
	})
}
