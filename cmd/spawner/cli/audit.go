package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"spawner/api/wire"
	"spawner/controller/audit"
	"spawner/domain"
	"spawner/migrations"
)

func newAuditCommand() *cobra.Command {
	command := parentCommand("audit", "Verify and prune the event log")
	command.AddCommand(newVerifyCommand(), newPruneCommand())
	return command
}

func newVerifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "verify", Short: "Prove that the log is whole, and that all else follows from it", Args: cobra.NoArgs,
		Long: "Recomputes the hash chain, replays the log, and compares the snapshots, read models and search index.\n" +
			"Keep the head that it prints somewhere else: only that shows a log that was rewritten or cut short as a whole.",
		Example: "  spawner audit verify\n  spawner audit verify --against 184230:9f86d081…\n" +
			"  spawner audit verify --archives .spawner/archives/default\n  spawner audit verify --offline",
	}
	var given wire.Verification
	command.Flags().StringVar(&given.Against, "against", "", "a head that it printed earlier, which the log must hold")
	command.Flags().StringVar(&given.From, "from", "", "like --against, but check only what follows that head")
	archives := command.Flags().String("archives", "", "a directory of this network's pruned events, which must lead to the log")
	command.MarkFlagsMutuallyExclusive("against", "archives")
	d := addDestinationFlags(command)
	d.addNetworkFlags()
	direct := addOfflineFlags(command)
	command.RunE = func(*cobra.Command, []string) error {
		earlier, err := earlierHeads(command.ErrOrStderr(), &given, *archives)
		if err != nil {
			return err
		}
		var report wire.Report
		ctx, progress := command.Context(), showProgress(command.ErrOrStderr())
		if direct.wanted {
			err = direct.open(d.dir, func(pool *pgxpool.Pool) (err error) {
				if err := checkVerifiable(ctx, pool); err != nil {
					return err
				}
				report, err = audit.NewMaintenance(pool, d.config.Network, "", direct.logger()).Verify(ctx, earlier, progress)
				return err
			})
		} else {
			err = d.asOperator(func(r remote) (err error) {
				report, err = r.Verify(ctx, given, progress)
				return err
			})
		}
		if err != nil {
			return err
		} else if report.Head.Position == 0 && direct.wanted {
			return fmt.Errorf("that database holds no event of a network %.80q", d.config.Network)
		}
		if *archives != "" && len(report.Faults) == 0 {
			if err := audit.CheckReach(*archives, earlier.Against, report.Base.Position); err != nil {
				return err
			}
		}
		whole := "The log is whole"
		if report.From.Position > 0 {
			whole += fmt.Sprintf(" after position %d", report.From.Position)
		}
		return printReport(d.out, report, whole+", and the snapshots, read models and index agree with it.")
	}
	return command
}

// checkVerifiable insists on this build's schema, since the read models are compared with what it would write.
func checkVerifiable(ctx context.Context, pool *pgxpool.Pool) error {
	switch schema, err := migrations.Stored(ctx, pool); {
	case err != nil || schema == migrations.Latest():
		return err
	case schema == 0:
		return errors.New("that database holds no installation")
	default:
		return fmt.Errorf("the database has schema version %d, and this Spawner verifies only %d: "+
			"use the release that wrote it, or take a backup and start a controller of this release, which migrates it", schema, migrations.Latest())
	}
}

// earlierHeads gives the end of the archives, if there are any, as a head that the log must hold.
func earlierHeads(w io.Writer, given *wire.Verification, archives string) (audit.Heads, error) {
	if archives != "" {
		first, last, err := audit.VerifyArchives(archives)
		if err != nil {
			return audit.Heads{}, err
		}
		fmt.Fprintf(w, "The archives are whole from position %d to %d.\n", first.Position, last.Position)
		given.Against = last.String()
	}
	return audit.ParseHeads(*given)
}

// showProgress writes a line at the start, and at most one a second after that.
func showProgress(w io.Writer) func(wire.Progress) {
	var shown time.Time
	return func(p wire.Progress) {
		switch {
		case shown.IsZero():
			fmt.Fprintf(w, "Replaying %s.\n", domain.Count(int(p.Head-p.Position), "event"))
		case time.Since(shown) < time.Second:
			return
		default:
			fmt.Fprintf(w, "%3d%%  position %d of %d\n", 100*p.Position/p.Head, p.Position, p.Head)
		}
		shown = time.Now()
	}
}

// printReport fails if a fault remains.
func printReport(out *output, report wire.Report, allIsWell string) error {
	first := slices.IndexFunc(report.Faults, func(fault wire.Fault) bool { return !fault.Mended })
	err := out.print(report, func(w io.Writer) {
		for _, fault := range report.Faults {
			if fault.Mended {
				fmt.Fprint(w, "Mended: ")
			}
			fmt.Fprintln(w, fault.Message)
		}
		if first >= 0 {
			return
		}
		var s propertyList
		s.add("Events", "%d", report.Events)
		s.add("Snapshots", "%d", report.Snapshots)
		if report.Base.Position > 0 {
			s.add("Pruned up to", "%d:%s", report.Base.Position, report.Base.Hash)
		}
		s.add("Head", "%d:%s", report.Head.Position, report.Head.Hash)
		fmt.Fprintln(w, allIsWell)
		writeAligned(w, s)
	})
	if first < 0 || err != nil {
		return err
	}
	fault, advice := report.Faults[first], "only a backup has the log as it was"
	if fault.Kind.Mendable() {
		advice = "`spawner projections rebuild` mends that"
	} else if fault.Kind == wire.EventTooNew {
		advice = "this build is too old to judge it"
	}
	return fmt.Errorf("the first bad position is %d; %s", fault.Position, advice)
}

func newPruneCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "prune --older-than AGE", Short: "Move old events to an archive on the controller", Args: cobra.NoArgs,
		Long:    "Servers, matches and incidents that ended before then go too. A controller's --retention does this by itself.",
		Example: "  spawner audit prune --older-than 90d",
	}
	var age time.Duration
	command.Flags().Var(ageFlag(&age), "older-than", "the age from which events go, such as 90d")
	return clientCommand(command, func(r remote, _ []string) error {
		if !command.Flags().Changed("older-than") {
			return errors.New("say which events go with --older-than, such as --older-than 90d")
		}
		pruning, err := r.Prune(r.ctx, domain.TimeOf(time.Now().Add(-age)))
		if err != nil {
			return err
		}
		return r.print(pruning, func(w io.Writer) {
			if pruning.Events == 0 {
				fmt.Fprintln(w, "No event is that old.")
			} else {
				fmt.Fprintf(w, "Moved %d events to %s on the controller. The log now starts at position %d.\n",
					pruning.Events, pruning.Archive, pruning.Base.Position)
			}
		})
	})
}

func newProjectionsCommand() *cobra.Command {
	command := parentCommand("projections", "Look after what derives from the event log")
	command.AddCommand(clientCommand(&cobra.Command{
		Use: "rebuild", Short: "Rebuild the read models, snapshots and search index", Args: cobra.NoArgs,
		Long:    "The network runs on and reads stay right meanwhile: the log is replayed on the side, and only what differs is replaced.",
		Example: "  spawner projections rebuild",
	}, func(r remote, _ []string) error {
		report, err := r.RebuildProjections(r.ctx, showProgress(r.command.ErrOrStderr()))
		if err != nil {
			return err
		}
		return printReport(r.output, report, "The snapshots, read models and index are as the log says.")
	}))
	return command
}
