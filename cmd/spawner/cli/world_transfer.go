package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	worldfiles "spawner/agent/world"
	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/durable"
)

// worldOutcome is a job that is done, and its archive on this machine.
type worldOutcome struct {
	domain.WorldHandled
	File     string   `json:"file"`
	Skipped  []string `json:"skipped,omitempty"`
	Unsteady []string `json:"unsteady,omitempty"`
}

func newWorldBackupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "backup GROUP [FILE]", Short: "Back a world up now, whether its server runs or not", Args: cobra.RangeArgs(1, 2),
		Long: "Without FILE, the backup joins the daily ones, and stores only what has changed. " +
			"FILE is a tar.gz of the whole world on this machine, and appears only when it is whole.",
		Example: "  spawner world backup survival\n  spawner world backup survival /backups/survival-$(date +%F).tar.gz",
	}
	replaced := command.Flags().String("replaced", "", "copy the replaced world of this name")
	toFile := located(func(r remote, world worldChoice, rest []string) error {
		path := fmt.Sprintf("%s-%s.tar.gz", world.group, time.Now().Format("2006-01-02-150405"))
		if len(rest) > 0 {
			path = rest[0]
		}
		if err := checkFree(path); err != nil {
			return err
		}
		done, err := r.downloadWorld(world.host, domain.WorldJobSpec{Act: domain.WorldBackedUp, Group: world.group, Replaced: *replaced}, path)
		if err != nil {
			return err
		}
		outcome := worldOutcome{WorldHandled: done.WorldHandled, File: path, Skipped: done.Skipped, Unsteady: done.Unsteady}
		return r.print(outcome, func(w io.Writer) {
			fmt.Fprintf(w, "Wrote %s to %s: %s, SHA-256 %s.\n", world, path, done.Size.Brief(), done.Checksum)
			for _, name := range done.Skipped {
				fmt.Fprintf(w, "Left out %s, which is a socket, a pipe or a link that leads to no file.\n", oneLine(name))
			}
			for _, name := range done.Unsteady {
				fmt.Fprintf(w, "The copy of %s may be torn, since the file kept changing.\n", oneLine(name))
			}
		})
	})
	return aboutWorld(command, func(r remote, world worldChoice, rest []string) error {
		if len(rest) > 0 || *replaced != "" {
			return toFile(r, world, rest)
		}
		return r.runJob(world, wire.JobRequest{Kind: domain.BackupJob})
	})
}

func (r remote) downloadWorld(host domain.HostID, spec domain.WorldJobSpec, path string) (done domain.WorldJob, _ error) {
	job, err := r.BeginWorldJob(r.ctx, host, spec)
	if err != nil {
		return done, err
	}
	defer job.Close()
	line := newProgressLine(r.command.ErrOrStderr())
	defer line.finish()
	err = durable.WriteFile(path, func(w io.Writer) error {
		ready, err := job.AwaitReady(r.ctx, func(state domain.WorldJob) error {
			line.show(phaseWords[state.Phase], int64(state.Done), int64(state.Total))
			return nil
		})
		if err != nil {
			return err
		}
		return job.Download(r.ctx, ready, w, func(reached int64) { line.show("Downloading", reached, int64(ready.Size)) })
	})
	if err != nil {
		return done, err
	}
	if done, err = job.Finish(r.ctx); err != nil {
		return done, fmt.Errorf("%s is whole, but the backup was not recorded: %w", path, err)
	}
	return done, nil
}

func newWorldRestoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "restore GROUP [FILE]", Short: "Make a backup the group's world, and keep the one that it replaces", Args: cobra.RangeArgs(1, 2),
		Long: "Without FILE, it takes the latest of the world's backups, or the one that --at or --backup picks. " +
			"The host verifies all of it before it touches the world, and never swaps it under a running server.",
		Example: "  spawner world restore survival --at 18:00 --stop\n  spawner world restore survival --host rack-2\n" +
			"  spawner world restore survival --path world/region/r.0.0.mca --stop\n  spawner world restore survival survival.tar.gz --stop",
	}
	spec := domain.WorldJobSpec{Act: domain.WorldRestored}
	command.Flags().BoolVar(&spec.Await, "stop", false,
		"stop a running server once the backup is verified; it starts again in the restored world")
	command.Flags().BoolVar(&spec.Unsealed, "unsealed", false, "accept a tar.gz that Spawner did not make, of a server or of one level")
	consent := addConsent(command, "do not ask before restoring an archive of another group's world")
	fromBackup := addBackupRestore(command)
	fromFile := located(func(r remote, world worldChoice, rest []string) error {
		archive, err := os.Open(rest[0])
		if err != nil {
			return err
		}
		defer archive.Close()
		info, err := archive.Stat()
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() || info.Size() == 0 {
			return fmt.Errorf("%s is not an archive: it is empty, or no regular file", rest[0])
		}
		if spec.From = worldfiles.GroupOf(archive); spec.From != "" && spec.From != world.group {
			if err := consent.ask(fmt.Sprintf("the archive holds the world of %s, not of %s", spec.From, world.group), "restore it"); err != nil {
				return err
			}
		}
		spec.Group, spec.Size = world.group, domain.Bytes(info.Size())
		done, err := r.restoreWorld(world.host, spec, io.NewSectionReader(archive, 0, info.Size()))
		if err != nil {
			return err
		}
		return r.print(worldOutcome{WorldHandled: done.WorldHandled, File: rest[0]}, func(w io.Writer) {
			fmt.Fprintf(w, "Restored %s from %s.\n", world, rest[0])
			if done.Replaced != "" {
				fmt.Fprintf(w, "The one before is kept as %s.\n", oneLine(done.Replaced))
			}
			if g, _ := r.persistentGroup(world.group); g.PinnedHost != "" && g.PinnedHost != world.host {
				fmt.Fprintf(w, "The server goes on in its world on host %s. To use this copy instead, run `spawner world adopt %s --host %s`.\n",
					g.PinnedHost, world.group, world.host)
			}
		})
	})
	return aboutWorld(command, func(r remote, world worldChoice, rest []string) error {
		if len(rest) == 0 {
			return fromBackup(r, world, spec.Await)
		}
		if err := refuseFlags(command, backupRestoreFlags, "is for Spawner's own backups, and cannot go with a FILE"); err != nil {
			return err
		}
		return fromFile(r, world, rest)
	})
}

func (r remote) restoreWorld(host domain.HostID, spec domain.WorldJobSpec, archive *io.SectionReader) (done domain.WorldJob, _ error) {
	job, err := r.BeginWorldJob(r.ctx, host, spec)
	if err != nil {
		return done, err
	}
	defer job.Close()
	line := newProgressLine(r.command.ErrOrStderr())
	defer line.finish()
	if err = job.Upload(r.ctx, archive, func(reached int64) { line.show("Uploading", reached, archive.Size()) }); err == nil {
		var stopped domain.InstanceID
		_, err = job.AwaitReady(r.ctx, func(state domain.WorldJob) error {
			line.show(phaseWords[state.Phase], int64(state.Done), int64(state.Total))
			if !spec.Await || state.Phase != domain.JobWaiting || state.Instance == "" || state.Instance == stopped {
				return nil
			}
			stopped = state.Instance
			return r.stopUnlessEnding(stopped)
		})
	}
	if err != nil {
		return done, fmt.Errorf("the world was not changed: %w", err)
	}
	if done, err = job.Finish(r.ctx); err != nil {
		return done, fmt.Errorf("the swap was not confirmed, and `spawner world list` shows whether it took place: %w", err)
	}
	return done, nil
}

func (r remote) stopUnlessEnding(id domain.InstanceID) error {
	err := r.StopInstance(r.ctx, id, false)
	if client.HasCode(err, wire.CodeConflict) {
		_, err = r.Instance(r.ctx, string(id))
	}
	if err != nil {
		return fmt.Errorf("stop server %.20q: %w", id, err)
	}
	return nil
}

var phaseWords = map[domain.WorldJobPhase]string{
	domain.JobWaiting: "Waiting for the world to be free", domain.JobSaving: "Waiting for the server to save",
	domain.JobCopying: "Copying", domain.JobPacking: "Packing", domain.JobReceiving: "Uploading", domain.JobVerifying: "Verifying",
}
