package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

// progressTimeout keeps a frozen host from holding up the read of a job.
const progressTimeout = time.Second

func (s *service) addJobRoutes() {
	handle(s, route{
		pattern: "GET /worlds/{groupId}/backups", name: "listBackups", tag: tagWorlds, access: operatorsOnly,
		summary: "List a world's backups, oldest first.",
	}, listBackups)
	handleWithPlan(s, route{
		pattern: "POST /worlds/{groupId}/jobs", name: "startJob", tag: tagWorlds, access: operatorsOnly, status: http.StatusAccepted,
		summary: "Begin a backup, move, restore or reset of a world. It goes on whatever becomes of the caller.",
	}, startJob)
	handle(s, route{
		pattern: "GET /jobs", name: "listJobs", tag: tagWorlds, access: operatorsOnly,
		summary: "List the latest jobs of each world, oldest first.",
	}, func(c *call, _ none) ([]wire.Job, error) { return view(c, jobsOf) })
	handle(s, route{
		pattern: "GET /worlds/{groupId}/jobs/{jobId}", name: "readJob", tag: tagWorlds, access: operatorsOnly,
		summary: "Learn how far a job has come.",
	}, readJob)
	handleWithPlan(s, route{
		pattern: "POST /worlds/{groupId}/jobs/{jobId}/cancel", name: "cancelJob", tag: tagWorlds, access: operatorsOnly,
		summary: "Call a job off. The world stays as and where it was.",
	}, func(c *call, _ none) (encoded[wire.Accepted], error) {
		_, err := decide(c, domain.CancelJob{Group: c.world(), Job: c.job()})
		return accepted, err
	})
}

func (c *call) world() domain.GroupID { return domain.GroupID(c.param("groupId")) }
func (c *call) job() domain.JobID     { return domain.JobID(c.param("jobId")) }

func startJob(c *call, asked wire.JobRequest) (wire.Job, error) {
	command := domain.StartJob{
		Group: c.world(), Kind: asked.Kind, Host: asked.Host, Replace: asked.Replace, Stop: asked.Stop, Backup: asked.Backup, Path: asked.Path,
	}
	if asked.Kind == domain.RestoreJob {
		backup, err := backupToRestore(c, asked)
		if err != nil {
			return wire.Job{}, err
		}
		command.Backup, command.Minecraft = backup.ID, backup.Minecraft
	} else if asked.At != 0 {
		return wire.Job{}, invalid("only a restore takes a time")
	}
	id, err := decide(c, command)
	if err != nil {
		return wire.Job{}, err
	}
	return findJob(c, id)
}

func listBackups(c *call, _ none) (wire.BackupList, error) { return c.backups(c.context()) }

func (c *call) backups(ctx context.Context) (wire.BackupList, error) {
	home, err := view(c, func(state *domain.State) (home domain.HostID, _ error) {
		if g := state.Group(c.world()); g != nil { // Backups outlive their group.
			home = g.Home
		}
		return home, nil
	})
	if err != nil {
		return wire.BackupList{}, err
	}
	return c.network.Backups.List(ctx, c.world(), home)
}

// backupToRestore also checks that the backup is whole, before any server is stopped for it.
func backupToRestore(c *call, asked wire.JobRequest) (wire.Backup, error) {
	if err := domain.CheckRestorePath(asked.Path); err != nil {
		return wire.Backup{}, err
	}
	list, err := listBackups(c, none{})
	if err != nil {
		return wire.Backup{}, err
	}
	backup, err := chooseBackup(c.world(), list, asked)
	if err != nil {
		return backup, err
	}
	return backup, c.network.Backups.Check(c.context(), c.world(), backup.ID, asked.Path)
}

func chooseBackup(world domain.GroupID, list wire.BackupList, asked wire.JobRequest) (none wire.Backup, _ error) {
	switch {
	case asked.Backup != "" && asked.At != 0:
		return none, invalid("give a backup's ID or a time, not both")
	case asked.Backup == "" && len(list.Unreachable) > 0:
		return none, conflict("newer backups of %s are in %s, which cannot be reached: mend that, or name an older backup by its ID",
			world, strings.Join(list.Unreachable, " and "))
	case len(list.Backups) == 0:
		return none, notFound("%s has no backup", world)
	}
	for _, b := range slices.Backward(list.Backups) {
		// A time that was copied from a list has lost its milliseconds.
		inTime := asked.At == 0 || b.Time.UTC().Unix() <= asked.At.UTC().Unix()
		if meant := asked.Backup == "" && inTime && !b.Damaged; meant && b.Torn {
			return none, conflict("a plugin's database may be torn in backup %s: name it or an earlier one by its ID, "+
				"from `spawner world backups %s`", b.ID, world)
		} else if meant || b.ID == asked.Backup {
			return b, nil
		}
	}
	return none, notFound("%s has no such backup that is whole, and its oldest is from %s: see `spawner world backups %[1]s`",
		world, list.Backups[0].Time)
}

func jobOf(state *domain.State, g *domain.Group, j *domain.Job) wire.Job {
	job := wire.Job{Group: g.ID, Job: *j}
	if j == g.Job() {
		job.Blocker = state.JobBlocker(g)
	}
	return job
}

func jobsOf(state *domain.State) ([]wire.Job, error) {
	jobs := []wire.Job{}
	for g := range state.Groups() {
		for _, j := range g.Jobs {
			jobs = append(jobs, jobOf(state, g, j))
		}
	}
	slices.SortFunc(jobs, func(a, b wire.Job) int { return cmp.Compare(a.Began, b.Began) })
	return jobs, nil
}

func findJob(c *call, id domain.JobID) (wire.Job, error) {
	return view(c, func(state *domain.State) (wire.Job, error) {
		if g := state.Group(c.world()); g != nil {
			if at := slices.IndexFunc(g.Jobs, func(j *domain.Job) bool { return j.ID == id }); at >= 0 {
				return jobOf(state, g, g.Jobs[at]), nil
			}
		}
		return wire.Job{}, notFound("%.80q is not among the latest jobs of %.80q", id, c.world())
	})
}

func readJob(c *call, _ none) (wire.Job, error) {
	job, err := findJob(c, c.job())
	return c.withProgress(job), err
}

func (c *call) withProgress(job wire.Job) wire.Job {
	if job.State == domain.JobStateRunning && job.Worker() != "" {
		ctx, cancel := context.WithTimeout(c.context(), progressTimeout)
		defer cancel()
		job.Progress, _ = c.network.Fleet.Worlds(job.Worker()).Progress(ctx, job.Group) // The blocker tells of a host that is away.
	}
	return job
}
