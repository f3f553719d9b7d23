package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"spawner/cmd/spawner/bench"
	"spawner/internal/datadir"
)

func newBenchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "bench",
		Short: "Measure an installation with whole matches on a throwaway network",
		Long: "Simulated hosts, servers and players queue, play and return to hubs at a steady rate. They start no processes.\n" +
			"It uses the controller of --url or the data directory, and if there is none, a throwaway one. It removes all that it made.",
		Args: cobra.NoArgs,
	}
	var config bench.Config
	flags := command.Flags()
	flags.IntVar(&config.Hosts, "hosts", 5, "simulated hosts")
	flags.IntVar(&config.Servers, "servers", 100, "simulated servers, of which one for every 200 players is a hub")
	flags.IntVar(&config.Players, "players", 1000, "simulated players")
	flags.Float64Var(&config.Rate, "rate", 20, "matches that start, and end, each second")
	flags.IntVar(&config.Teams, "teams", 2, "teams in a match")
	flags.IntVar(&config.TeamSize, "team-size", 4, "players in a team")
	durationFlag(flags, &config.Duration, "duration", 20*time.Second, "how long to measure, once the first matches have ended")
	durationFlag(flags, &config.Interval, "interval", 5*time.Second, "how often to take a sample")
	flags.BoolVar(&config.ProxyReports, "proxy-reports", true, "have the proxies report each move, and where their players are")
	flags.Uint64Var(&config.Seed, "seed", 1, "the seed of the parties' sizes")
	d := addDestinationFlags(command)
	d.addAdminFlags()

	command.RunE = func(*cobra.Command, []string) error {
		if err := config.Check(); err != nil {
			return err
		}
		if min(config.Duration, config.Interval) < time.Second {
			return errors.New("--duration and --interval must be at least 1s")
		}
		ctx, stop := d.out.untilOutputCloses(command.Context())
		defer stop()
		progress := &benchProgress{w: command.ErrOrStderr()}
		config.Tell, config.Sampled = progress.tell, progress.sample
		var result bench.Result
		measure := func(installation bench.Installation) (err error) {
			config.Installation = installation
			result, err = bench.Run(ctx, config)
			return err
		}

		saved, err := d.dir.Address()
		if err == nil && saved.URL == "" && d.config.URL == "" && !flags.Changed("data-dir") {
			progress.tell("Starting a throwaway installation: PostgreSQL, NATS and a controller...")
			err = bench.WithThrowaway(ctx, command.ErrOrStderr(), measure)
		} else {
			err = d.asAdministrator(func(r remote) error {
				return measure(bench.Installation{Address: datadir.Address{URL: r.access.URL, Pin: r.access.Pin}, AdminToken: r.access.Token})
			})
		}
		if len(result.Samples) == 0 {
			return err
		}
		return errors.Join(err, d.out.print(result, func(w io.Writer) { describeBench(w, result) }))
	}
	return command
}

type benchProgress struct {
	w      io.Writer
	headed bool
}

func (p *benchProgress) tell(phase string) { fmt.Fprintln(p.w, phase) }

func (p *benchProgress) sample(f bench.Figures) {
	if !p.headed {
		p.headed = true
		p.tell("\n   TIME  STARTED/S  ENDED/S  REQUESTS/S  TRANSFER P50       P99    LAG MAX   MEMORY  GOROUTINES  CORES  CPU/REQUEST")
	}
	fmt.Fprintf(p.w, "%6.0fs %10.1f %8.1f %11.0f %10.1f ms %6.1f ms %7.1f ms %5.0f MB %11.0f %6.2f %9.0f µs\n",
		f.Until, f.MatchesStarted, f.MatchesFinished, f.Requests, f.MatchToTransfer.P50, f.MatchToTransfer.P99, f.ProjectionLag.Max,
		f.Controller.MemoryMB, f.Controller.Goroutines, f.Controller.Cores, f.Controller.CPUPerRequest)
}

func describeBench(w io.Writer, result bench.Result) {
	shape, total, usage := result.Shape, result.Total, result.Total.Controller
	fmt.Fprintf(w, "\n%d hosts, %d servers and %d players, in matches of %d teams of %d, for %.0f s:\n\n",
		shape.Hosts, shape.Servers, shape.Players, shape.Teams, shape.TeamSize, total.Until)
	waits := []string{"WAIT\tCOUNT\tP50\tP90\tP99\tMAX"}
	add := func(name string, p bench.Percentiles) {
		waits = append(waits, fmt.Sprintf("%s\t%d\t%.1f ms\t%.1f ms\t%.1f ms\t%.1f ms", name, p.Count, p.P50, p.P90, p.P99, p.Max))
	}
	add("Match to transfer", total.MatchToTransfer)
	add("Enqueue", total.Enqueue)
	add("A server's report", total.Report)
	add("Projection lag", total.ProjectionLag)
	writeAligned(w, waits)

	var s propertyList
	s.add("Matches", "%.1f started and %.1f finished a second, of %g asked for", total.MatchesStarted, total.MatchesFinished, shape.Rate)
	s.add("Requests", "%.0f a second; %d were answered with 503", total.Requests, total.Unavailable)
	s.add("Events", "%.0f a second", usage.Events)
	s.add("Controller", "%.2f cores, or %.0f µs a request; at most %.0f MB and %.0f goroutines",
		usage.Cores, usage.CPUPerRequest, usage.MemoryMB, usage.Goroutines)
	fmt.Fprintln(w)
	writeAligned(w, s)
}
