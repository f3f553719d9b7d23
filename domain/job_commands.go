package domain

import (
	"cmp"
	"fmt"
	"io/fs"
)

// StartJob is an operator's order to back up, move, restore or reset a world. Its result names the job.
type StartJob struct {
	Group GroupID
	Kind  JobKind
	// Host is where the world is to be. It defaults to where it is.
	Host HostID
	// Replace lets a world that Host has already be set aside.
	Replace bool
	// Stop lets a restore or a reset stop a running server. A move always may.
	Stop bool

	// Backup is the one to restore, and Minecraft its version. Path picks one file or folder of it.
	Backup    BackupID
	Minecraft string
	Path      string
}

func (c StartJob) decide(s *step) (JobID, error) {
	g, err := s.persistentGroup(c.Group)
	if err != nil {
		return "", err
	}
	plan := JobPlan{
		Kind: c.Kind, Reason: JobOrdered, To: cmp.Or(c.Host, g.PinnedHost()), Path: c.Path, Replace: c.Replace, Minecraft: c.Minecraft,
	}
	if j := g.Job(); j != nil && j.Kind == MoveJob && c.Kind == MoveJob && j.To == plan.To {
		return j.ID, nil
	}
	if err := cmp.Or(c.check(), s.checkJob(g, plan), s.checkBackupVersion(g, c)); err != nil {
		return "", err
	}
	if replaces := c.Kind == RestoreJob || c.Kind == ResetJob; replaces && !c.Stop && g.pool.active > 0 && s.answers(g.Home) {
		return "", refuse(Conflict, "a server is running in the world of %s: disable the group, or add --stop", g.ID)
	}
	return s.beginJob(g, plan, c.Backup), nil
}

func (c StartJob) repeat(s *step, receipt Receipt) (id JobID) {
	ifPresent(s.groups[c.Group], func(g *Group) {
		asked := func(j *Job) bool { return j.StartedAt == receipt.At && j.Kind == c.Kind && j.Reason == JobOrdered }
		ifPresent(g.lastJob(asked), func(j *Job) { id = j.ID })
	})
	return id
}

func (c StartJob) check() error {
	switch {
	case jobSteps[c.Kind] == nil:
		return refuse(Invalid, "%.80q is no kind of job: give BACKUP, MOVE, RESTORE or RESET", c.Kind)
	case c.Kind == MoveJob && c.Host == "":
		return refuse(Invalid, "a move needs the host to move to")
	case (c.Kind == RestoreJob) != (c.Backup != ""), c.Kind != RestoreJob && c.Path+c.Minecraft != "":
		return refuse(Invalid, "a restore names a backup, and no other job names a backup or a path")
	}
	return cmp.Or(
		CheckRestorePath(c.Path), checkText("the backup's ID", string(c.Backup), 0, backupIDLimit),
		checkText("the game's version", c.Minecraft, 0, 64))
}

// CheckRestorePath accepts a path inside a server's directory, and the empty one, which stands for all of it.
func CheckRestorePath(path string) error {
	if path != "" && (!fs.ValidPath(path) || path == ".") {
		return refuse(Invalid, "%.80q is not a path inside the server's directory, such as world/region/r.0.0.mca", path)
	}
	return checkText("the path", path, 0, pathLimit)
}

func (s *State) persistentGroup(id GroupID) (*Group, error) {
	g, err := s.knownGroup(id)
	if err == nil && g.Type != Persistent {
		return nil, refuse(Conflict, "%s is not a persistent server, so it has no world", g.ID)
	}
	return g, err
}

func (s *step) checkJob(g *Group, plan JobPlan) error {
	// These two need nothing of the world as it is, so they are the way out of any trouble with it.
	replaces := plan.Kind == ResetJob || plan.Kind == RestoreJob && plan.Path == ""
	switch j := g.Job(); {
	case plan.To == "":
		return refuse(Conflict, "the world of %s has no host yet: name one", g.ID)
	case j != nil && j.Kind != BackupJob && (!replaces || s.answers(j.From)):
		return refuse(Conflict, "%s is under way: wait for it, or run `spawner world cancel %s`", j.Title(), g.ID)
	case replaces:
	case !g.HasWorld():
		return refuse(Conflict, "%s has no world yet", g.ID)
	case g.World.Refusal != "":
		return refuse(Conflict, "%s", g.describeRefusal())
	case !s.answers(g.Home):
		return refuse(Conflict, "the world of %s is on host %s, which does not answer: if that is gone for good, "+
			"run `spawner world restore %[1]s --host HOST`", g.ID, g.Home)
	case plan.Kind == MoveJob && plan.To == g.Home:
		return refuse(Conflict, "the world of %s is on host %s already", g.ID, g.Home)
	case plan.Kind != MoveJob && plan.To != g.Home:
		return refuse(Conflict, "the world of %s is on host %s, not %.80s", g.ID, g.Home, plan.To)
	}
	if _, err := s.knownHost(plan.To); err != nil {
		return err
	}
	stopsServer := plan.Kind != BackupJob && g.pool.active > 0
	switch obstacle := s.obstacleOn(plan.To, g); {
	case !s.answers(plan.To):
		return refuse(Conflict, "host %s is offline: name another", plan.To)
	case obstacle != "" && (plan.To != g.Home || stopsServer):
		return refuse(Conflict, "%s could not start there: %s", g.ID, obstacle)
	case plan.To != g.Home && !plan.Replace && s.holdsCopy(plan.To, g):
		return refuse(Conflict, "%s", DescribeOtherCopy(g.ID, plan.To))
	}
	return nil
}

// DescribeOtherCopy says that a job would replace a world which nobody has asked it to.
func DescribeOtherCopy(group GroupID, host HostID) string {
	return fmt.Sprintf("host %s has a world of %s already: add --replace to set that one aside, "+
		"or run `spawner world adopt %[2]s --host %[1]s` to use it instead", host, group)
}

// CancelJob calls off a world's job. The world stays as and where it was, and a server that the job has stopped starts again.
type CancelJob struct {
	Group GroupID
	Job   JobID
}

func (c CancelJob) decide(s *step) (Done, error) {
	g := s.groups[c.Group]
	if g == nil || g.Job() == nil || g.Job().ID != c.Job {
		return Done{}, refuse(Conflict, "job %.80q of group %.80q is not under way", c.Job, c.Group)
	}
	if j := g.Job(); j.irrevocable() {
		return Done{}, refuse(Conflict, "it is too late to call off %s: the files may be in place already", j.Title())
	}
	s.callOffJob(g, "an operator called it off")
	return Done{}, nil
}
