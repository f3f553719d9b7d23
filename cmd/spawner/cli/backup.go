package cli

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"spawner/cmd/spawner/backup"
	"spawner/cmd/spawner/node"
	"spawner/internal/datadir"
	"spawner/internal/durable"
)

// offline is how a command reaches the database when no controller runs.
type offline struct {
	command *cobra.Command
	wanted  bool
	url     string
}

func addDatabaseFlag(command *cobra.Command) *offline {
	o := &offline{command: command}
	command.Flags().StringVar(&o.url, "database-url", "",
		"the PostgreSQL to work on without a controller (default: the private one in the data directory)")
	return o
}

func addOfflineFlags(command *cobra.Command) *offline {
	o := addDatabaseFlag(command)
	command.Flags().BoolVar(&o.wanted, "offline", false, "read the database itself, as when no controller can start")
	return o
}

func (o *offline) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(o.command.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// open runs a job on the database. It refuses a directory that holds none, so that a typo does not create a new one.
func (o *offline) open(dir datadir.Dir, job func(*pgxpool.Pool) error) error {
	if _, err := os.Stat(dir.Postgres()); err != nil && o.url == "" {
		return fmt.Errorf("%s holds no database: give --data-dir or --database-url", dir)
	}
	return node.WithDatabase(o.command.Context(), dir, o.url, o.logger(), job)
}

func newBackupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "backup FILE", Short: "Copy the whole installation to a file, while it runs", Args: cobra.ExactArgs(1),
		Long:    "The file holds every network's log, keys and templates. Whoever has it can act as anybody, so keep it secret.",
		Example: "  spawner backup spawner-$(date +%F).zip\n  spawner backup before-upgrade.zip --offline",
	}
	d := addDestinationFlags(command)
	d.addAdminFlags()
	direct := addOfflineFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		path, ctx := args[0], command.Context()
		if err := checkFree(path); err != nil {
			return err
		}
		err := durable.WriteFile(path, func(w io.Writer) error {
			if direct.wanted {
				return direct.open(d.dir, func(pool *pgxpool.Pool) error { return backup.Write(ctx, w, pool, d.dir, direct.logger()) })
			}
			return d.asAdministrator(func(r remote) error { return r.Backup(ctx, w) })
		})
		if err != nil {
			return err
		}
		file, err := backup.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return d.out.print(file.Manifest, func(w io.Writer) {
			fmt.Fprintf(w, "Wrote %s. It holds the installation's keys, so keep it secret.\n\n", path)
			describeNetworks(w, file.Manifest.Networks)
		})
	}
	return command
}

func checkFree(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already; choose another name, or remove it first", path)
	}
	return nil
}

func describeNetworks(w io.Writer, networks []backup.Network) {
	writeTable(w, "NETWORK\tSERVERS\tHEAD", networks, func(n backup.Network) string {
		return fmt.Sprintf("%s\t%d\t%s", n.ID, len(n.Servers), n.Head)
	})
}

// restoreResult is what a restore met and did.
type restoreResult struct {
	Backup backup.Manifest `json:"backup"`
	backup.Plan
	Restored bool `json:"restored"`
	// Replaced is a backup of what was there before.
	Replaced string `json:"replacedInstallation,omitempty"`
}

func newRestoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "restore FILE", Short: "Make a backup this machine's installation", Args: cobra.ExactArgs(1),
		Long: "Stop the controllers first; game servers run on. It begins by showing which running servers the backup does not know.\n" +
			"If there are any, or if it would replace data, it changes nothing until it is told to.\n" +
			"FILE may also be the folder of the backups that a controller has made by itself, of which the latest is taken.",
		Example: "  spawner restore spawner-2027-01-31.zip && spawner up\n  spawner restore spawner-2027-01-31.zip --dry-run\n" +
			"  spawner restore spawner-2027-01-31.zip --replace --yes\n  spawner restore .spawner/backups/3f9c2a61d07e/installation",
	}
	var dir datadir.Dir
	addDataDirFlag(command, &dir)
	out, direct := addOutput(command), addDatabaseFlag(command)
	dryRun := command.Flags().Bool("dry-run", false, "only show what it would meet")
	replace := command.Flags().Bool("replace", false, "replace the installation that is there, after backing it up to the data directory")
	confirmed := command.Flags().Bool("yes", false, "go on although servers run that the backup does not know")
	command.RunE = func(_ *cobra.Command, args []string) error {
		file, err := backup.OpenLatest(command.Context(), args[0], dir)
		if err != nil {
			return err
		}
		defer file.Close()
		ctx, result := command.Context(), restoreResult{Backup: file.Manifest}
		return node.WithDatabase(ctx, dir, direct.url, direct.logger(), func(pool *pgxpool.Pool) (err error) {
			if result.Plan, err = file.Plan(ctx, pool, dir, direct.logger()); err != nil {
				return err
			}
			if !out.json {
				result.describePlan(command.OutOrStdout())
			}
			if !*dryRun {
				if err = result.permit(*replace, *confirmed); err == nil {
					result.Replaced, err = file.Replace(ctx, pool, dir, result.Plan, direct.logger())
				}
				result.Restored = err == nil
			}
			return errors.Join(err, out.print(result, result.describeOutcome))
		})
	}
	return command
}

func (r restoreResult) describePlan(w io.Writer) {
	fmt.Fprintf(w, "The backup is of %s, %s ago.\n\n", localTime(r.Backup.TakenAt).Format(time.DateTime), ago(r.Backup.TakenAt))
	describeNetworks(w, r.Backup.Networks)
	if len(r.Replaces) > 0 {
		fmt.Fprint(w, "\nIt would replace:\n\n")
		describeNetworks(w, r.Replaces)
	}
	if len(r.Unknown) > 0 {
		fmt.Fprint(w, "\nIt does not know these running servers:\n\n")
		writeTable(w, "HOST\tID\tNAME", r.Unknown, func(s backup.Server) string { return fmt.Sprintf("%s\t%s\t%s", s.Host, s.ID, s.Name) })
	} else {
		fmt.Fprint(w, "\nIt lacks no server that can be seen from here. Other hosts report theirs once a controller runs.\n")
	}
	fmt.Fprint(w, "\nA server that it does not know is left running, and raises an incident until `spawner host sweep` stops it.\n")
}

func (r restoreResult) permit(replace, confirmed bool) error {
	var lacking []string
	if r.Overwrites() && !replace {
		lacking = append(lacking, "--replace to overwrite what is there")
	}
	if len(r.Unknown) > 0 && !confirmed {
		lacking = append(lacking, "--yes to accept the servers that it does not know")
	}
	if len(r.Controllers) > 0 {
		return fmt.Errorf("nothing was changed: stop the controllers %s first, which leaves game servers running",
			strings.Join(r.Controllers, ", "))
	} else if lacking != nil {
		return fmt.Errorf("nothing was changed: add %s", strings.Join(lacking, ", and "))
	}
	return nil
}

func (r restoreResult) describeOutcome(w io.Writer) {
	if r.Replaced != "" {
		fmt.Fprintf(w, "What was there before is in %s.\n", r.Replaced)
	}
	if r.Restored {
		fmt.Fprintln(w, "Restored. Start a controller, and check it with `spawner audit verify`.")
	}
}
