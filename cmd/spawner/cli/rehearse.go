package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/cmd/spawner/netdir"
	"spawner/domain"
	"spawner/domain/rehearsal"
)

func newRehearseCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "rehearse --from TIME [DIR]", Short: "Play past arrivals again, with other files, more players or fewer hosts",
		Args: cobra.MaximumNArgs(1),
		Long: "Prints waits, idle server-hours and peak memory beside what really happened. It changes nothing.\n" +
			"Without a directory, the groups stay as they were. A time is " + instantForms + ".",
		Example: "  spawner rehearse --from 18:00 --to 23:00 .\n  spawner rehearse --from 168h --load 1.5 --without-host old-box",
	}
	var request wire.RehearsalRequest
	flags := command.Flags()
	flags.Var((*instant)(&request.From), "from", "when to begin")
	flags.Var((*instant)(&request.To), "to", "when to end (default: now)")
	flags.Float64Var(&request.Load, "load", 1, "how many times as many players come, from 0.1 to 10")
	without := flags.StringSlice("without-host", nil, "hosts to do without")
	return clientCommand(command, func(r remote, args []string) error {
		if request.From == 0 {
			return errors.New("give --from, as a time such as " + instantForms)
		} else if !(request.Load >= rehearsal.LeastLoad && request.Load <= rehearsal.MostLoad) {
			return fmt.Errorf("--load must be from %v to %v, not %v", rehearsal.LeastLoad, rehearsal.MostLoad, request.Load)
		}
		for _, host := range *without {
			request.WithoutHosts = append(request.WithoutHosts, domain.HostID(host))
		}
		if len(args) > 0 {
			files, err := netdir.Load(args[0])
			if err != nil {
				return err
			}
			request.Configuration = &files.Configuration
		}
		report, err := r.Rehearse(r.ctx, request)
		if err != nil {
			return err
		}
		return r.print(report, func(w io.Writer) { describeRehearsal(w, report) })
	})
}

func describeRehearsal(w io.Writer, report rehearsal.Comparison) {
	fmt.Fprintf(w, "From %s to %s\n\n", localTime(report.From).Format(time.DateTime), localTime(report.To).Format(time.DateTime))
	groups := slices.AppendSeq(slices.Collect(maps.Keys(report.Real.Groups)), maps.Keys(report.Rehearsed.Groups))
	slices.Sort(groups)
	lines := []string{"GROUP\t\tMATCHES\tLATE\tMEAN WAIT\tLONGEST\tUNPLAYED\tIDLE HOURS\tALL HOURS\tMOST SERVERS"}
	for _, id := range slices.Compact(groups) {
		lines = append(lines, string(id)+"\treal\t"+rehearsedGroupCells(report.Real.Groups[id]))
		lines = append(lines, "\trehearsed\t"+rehearsedGroupCells(report.Rehearsed.Groups[id]))
	}
	writeAligned(w, lines)
	fmt.Fprintln(w)
	writeAligned(w, []string{
		"\tPEAK MEMORY\tPEAK CPU\tHOSTS FULL", "real\t" + roomCells(report.Real), "rehearsed\t" + roomCells(report.Rehearsed),
	})
	for _, id := range report.Untimed {
		fmt.Fprintf(w, "No server of %s had been ready, so its boots are taken to last %s.\n", id, rehearsal.UnknownBoot)
	}
}

func rehearsedGroupCells(g rehearsal.GroupOutcome) string {
	waits := "-\t-\t-"
	if g.Matches > 0 {
		waits = fmt.Sprintf("%.1f%%\t%.1fs\t%.1fs", 100*g.Late, g.MeanWait, g.LongestWait)
	}
	hour := time.Hour.Seconds()
	return fmt.Sprintf("%d\t%s\t%d\t%.3f\t%.3f\t%d", g.Matches, waits, g.Unplayed, g.Idle/hour, g.Total/hour, g.PeakServers)
}

func roomCells(o rehearsal.NetworkOutcome) string {
	full := "never"
	if o.Full.At != 0 {
		full = fmt.Sprintf("first at %s, for %s", localTime(o.Full.At).Format(time.DateTime), o.Full.Group)
	}
	gib := func(b domain.Bytes) float64 { return float64(b) / float64(domain.GiB) }
	return fmt.Sprintf("%.1f of %.1f GiB\t%s of %s\t%s", gib(o.Peak.Memory), gib(o.Room.Memory), o.Peak.CPU, o.Room.CPU, full)
}
