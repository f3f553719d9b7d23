package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

const serverPollInterval = 100 * time.Millisecond

func addReplaceFlag(command *cobra.Command, replace *bool) {
	command.Flags().BoolVar(replace, "replace", false, "set aside a world of this group that the other host has already")
}

func newWorldMoveCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "move GROUP HOST", Short: "Move a world to another host, and wait until its server runs there", Args: cobra.ExactArgs(2),
		Long: "The world is copied while its server runs. Players then get a minute's warning, and the server is down " +
			"only while the last changes are sent. The move goes on if this command is interrupted.",
		Example: "  spawner world move survival rack-2",
		ValidArgsFunction: func(command *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return complete(hostNames)(command, nil, begun)
			}
			return complete(groupNames)(command, args, begun)
		},
	}
	asked := wire.JobRequest{Kind: domain.MoveJob}
	addReplaceFlag(command, &asked.Replace)
	return clientCommand(command, func(r remote, args []string) error {
		group := domain.GroupID(args[0])
		asked.Host = domain.HostID(args[1])
		job, err := r.StartJob(r.ctx, group, asked)
		if err == nil {
			return r.followJob(job)
		}
		// The same command once more finds a move that has ended meanwhile.
		if g, _ := r.persistentGroup(group); !client.HasCode(err, wire.CodeConflict) || g.PinnedHost != asked.Host || r.hasJob(group) {
			return err
		}
		if _, err := r.awaitServer(group, newProgressLine(io.Discard)); err != nil {
			return err
		}
		return r.done("The world of %s is on host %s already.", group, asked.Host)
	})
}

func newWorldResetCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "reset GROUP", Short: "Begin a new world from the group's template, and keep the one that it replaces", Args: cobra.ExactArgs(1),
		Example: "  spawner world reset survival --stop",
	}
	asked := wire.JobRequest{Kind: domain.ResetJob}
	command.Flags().BoolVar(&asked.Stop, "stop", false, "stop a running server, after a countdown; it starts again in the new world")
	addReplaceFlag(command, &asked.Replace)
	return aboutWorld(command, func(r remote, world worldChoice, _ []string) error { return r.runJob(world, asked) })
}

func newWorldJobsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "jobs [GROUP]", Short: "List the latest backups, moves, restores and resets of worlds", Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: complete(groupNames), Example: "  spawner world jobs\n  spawner world jobs survival --wait",
	}
	wait := command.Flags().Bool("wait", false, "show the progress of those under way until they end, and fail if one does")
	return clientCommand(command, func(r remote, args []string) error {
		var group domain.GroupID
		if len(args) > 0 {
			group = domain.GroupID(args[0])
			if _, err := r.persistentGroup(group); err != nil {
				return err
			}
		}
		jobs, err := r.jobsOf(group)
		if err != nil {
			return err
		}
		if !*wait || !slices.ContainsFunc(jobs, underWay) {
			return r.print(jobs, func(w io.Writer) { describeJobs(w, jobs) })
		}
		for _, job := range jobs {
			if underWay(job) {
				err = errors.Join(err, r.followJob(job))
			}
		}
		return err
	})
}

func underWay(job wire.Job) bool { return job.State == domain.JobStateRunning }

// jobsOf lists those of every world if it is given no group.
func (r remote) jobsOf(group domain.GroupID) ([]wire.Job, error) {
	jobs, err := r.Jobs(r.ctx)
	return slices.DeleteFunc(jobs, func(job wire.Job) bool { return group != "" && job.Group != group }), err
}

// hasJob is also true if that is unknown.
func (r remote) hasJob(group domain.GroupID) bool {
	jobs, err := r.jobsOf(group)
	return err != nil || slices.ContainsFunc(jobs, underWay)
}

func describeJobs(w io.Writer, jobs []wire.Job) {
	writeTable(w, "WORLD\tJOB\tHOST\tREASON\tBEGAN\tSTATE\tDETAIL", jobs, func(job wire.Job) string {
		host, detail := string(job.To), job.Problem
		if job.From != "" && job.From != job.To {
			host = fmt.Sprintf("%s -> %s", job.From, job.To)
		}
		if underWay(job) {
			detail = activityOf(job)
		} else if job.State == domain.JobStateDone && job.Backup != "" {
			detail = "backup " + string(job.Backup)
		}
		return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\t%s",
			job.Group, job.Kind, host, job.Reason, localTime(job.StartedAt).Format(time.DateTime), job.State, oneLine(detail))
	})
}

func activityOf(job wire.Job) string {
	activity := job.Activity(job.Step)
	switch {
	case job.Blocker.Cause != "":
		return "waiting, since " + job.Blocker.Message
	case job.Step == domain.StepWarn:
		return activity + " until " + localTime(job.Countdown).Format(time.TimeOnly)
	case job.Failures > 0:
		return fmt.Sprintf("%s again (%s)", activity, job.Problem)
	default:
		return activity
	}
}

func newWorldCancelCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "cancel GROUP", Short: "Call off a world's job, and leave the world as and where it was", Args: cobra.ExactArgs(1),
		ValidArgsFunction: complete(groupNames),
	}, func(r remote, args []string) error {
		jobs, err := r.jobsOf(domain.GroupID(args[0]))
		if err != nil {
			return err
		}
		at := slices.IndexFunc(jobs, underWay)
		if at < 0 || args[0] == "" {
			return fmt.Errorf("%.80q has no job under way", args[0])
		}
		if err := r.CancelJob(r.ctx, jobs[at].Group, jobs[at].ID); err != nil {
			return err
		}
		return r.done("Called off %s.", jobs[at].Title())
	})
}

func (r remote) runJob(world worldChoice, asked wire.JobRequest) error {
	asked.Host = world.host
	job, err := r.StartJob(r.ctx, world.group, asked)
	if err != nil {
		return err
	}
	return r.followJob(job)
}

// followJob shows a job's progress, and succeeds once it is done and the server that it has stopped runs again.
func (r remote) followJob(job wire.Job) error {
	line := newProgressLine(r.command.ErrOrStderr())
	job, err := r.AwaitJob(r.ctx, job, func(job wire.Job) {
		activity := oneLine(activityOf(job))
		line.show(strings.ToUpper(activity[:1])+activity[1:], int64(job.Progress.Done), int64(job.Progress.Total))
	})
	var g wire.Group
	switch {
	case err != nil:
		err = fmt.Errorf("%w\n%s goes on: follow it with `spawner world jobs %s --wait`, or call it off with `spawner world cancel %[3]s`",
			err, job.Title(), job.Group)
	case job.State == domain.JobStateFailed:
		err = fmt.Errorf("%s failed, and the world is as it was: %s", job.Title(), oneLine(job.Problem))
	case job.State == domain.JobStateCancelled:
		err = fmt.Errorf("%s did not finish: %s", job.Title(), oneLine(job.Problem))
	case job.Kind != domain.BackupJob:
		if g, err = r.awaitServer(job.Group, line); err != nil {
			err = fmt.Errorf("%s is done, but %w", job.Title(), err)
		}
	}
	if line.finish(); err != nil {
		return err
	}
	var backups wire.BackupList
	if job.Backup != "" && job.Kind != domain.MoveJob {
		backups, _ = r.Backups(r.ctx, job.Group) // It only adds detail.
	}
	return r.print(job, func(w io.Writer) {
		describeOutcome(w, job, backups)
		if job.From != job.To && g.Host != "" && g.Host != job.To && g.File != "" {
			fmt.Fprintf(w, "%s still names host %s. Change it to %s when you next edit it; the world stays where it is.\n", g.File, g.Host, job.To)
		}
	})
}

func describeOutcome(w io.Writer, job wire.Job, backups wire.BackupList) {
	world, backup := worldChoice{job.Group, job.To}, "backup "+string(job.Backup)
	at := slices.IndexFunc(backups.Backups, func(b wire.Backup) bool { return b.ID == job.Backup })
	if at >= 0 {
		backup += " of " + localTime(backups.Backups[at].Time).Format(time.DateTime)
	}
	switch job.Kind {
	case domain.BackupJob:
		if fmt.Fprintf(w, "Saved %s as %s: %s", world, backup, job.Size.Brief()); at >= 0 {
			fmt.Fprintf(w, ", of which %s is new", backups.Backups[at].Stored.Brief())
		}
		fmt.Fprintln(w, ".")
		if backups.RecoveryKeyUnseen {
			remindOfRecoveryKey(w)
		}
	case domain.MoveJob:
		fmt.Fprintf(w, "Moved the world of %s from host %s to %s.\n", job.Group, job.From, job.To)
	case domain.ResetJob:
		fmt.Fprintf(w, "Began %s afresh.\n", world)
	case domain.RestoreJob:
		if job.Path != "" {
			fmt.Fprintf(w, "Restored %s in %s from %s.\n", oneLine(job.Path), world, backup)
		} else {
			fmt.Fprintf(w, "Restored %s from %s.\n", world, backup)
		}
	}
	if job.Replaced != "" {
		fmt.Fprintf(w, "The one before is kept as %s.\n", oneLine(job.Replaced))
	}
	if job.From != "" && job.From != job.To {
		fmt.Fprintf(w, "Host %s keeps its old copy until you run `spawner world delete %s --host %[1]s`.\n", job.From, job.Group)
	}
}

func (r remote) persistentGroup(id domain.GroupID) (wire.Group, error) {
	groups, err := r.Groups(r.ctx)
	if at := slices.IndexFunc(groups, func(g wire.Group) bool { return g.ID == id && g.Type == domain.Persistent }); at >= 0 {
		return groups[at], nil
	}
	return wire.Group{}, cmp.Or(err, fmt.Errorf("no persistent server has the ID %.80q", id))
}

// passingBlockers end without an operator.
var passingBlockers = []domain.BlockerCause{"", domain.PredecessorAlive, domain.AwaitingJob, domain.AwaitingBackup, domain.DownloadMissing}

// awaitServer returns once a persistent server is ready, or is not meant to run.
func (r remote) awaitServer(id domain.GroupID, line *progressLine) (wire.Group, error) {
	r.Client = r.Patient()
	for {
		g, err := r.persistentGroup(id)
		if err != nil || !g.Enabled || g.Census.WarmReady > 0 {
			return g, err
		}
		if !slices.Contains(passingBlockers, g.Blocker.Cause) {
			return g, fmt.Errorf("the server does not start: %s; see `spawner why %s`", oneLine(g.Blocker.Message), id)
		}
		line.show(cmp.Or(oneLine(g.Blocker.Message), "Starting the server"), 0, 0)
		select {
		case <-r.ctx.Done():
			return g, fmt.Errorf("the server has yet to start: %w", r.ctx.Err())
		case <-time.After(serverPollInterval):
		}
	}
}
