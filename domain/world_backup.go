package domain

import "fmt"

// BackupID names one backup of a world.
type BackupID string

const (
	backupIDLimit = 128

	backupInterval = 24 * Hour
	// firstBackupDelay lets a new server finish its first boot.
	firstBackupDelay = 10 * Minute
	// backupLateness is how long after its time a backup counts as missed.
	backupLateness = Hour

	backupRetryDelay = 15 * Minute
	// upgradeRetryDelay is shorter, since the server is down meanwhile.
	upgradeRetryDelay = Minute
)

// CheckBackupAccess lets a host reach the backups of the worlds that it has, and read those of a world that a job brings to it.
func (s *State) CheckBackupAccess(host HostID, group GroupID, write bool) error {
	if g := s.groups[group]; g != nil && host != "" && (g.Home == host || !write && g.Job() != nil && g.Job().To == host) {
		return nil
	}
	return refuse(Forbidden, "host %s does not have the world of %.80q", host, group)
}

// firstBackupDue is for a world that needed no backup until now. It is zero for one that is in use.
func (s *step) firstBackupDue(w WorldRecord) Time {
	if w.BackupDue != 0 && !w.Unchanged {
		return 0
	}
	return s.now.Add(firstBackupDelay)
}

func (s *step) canBackUp(g *Group) bool {
	return g.HasWorld() && g.Job() == nil && g.World.Refusal == "" && s.answers(g.Home)
}

// backUp begins a backup, unless the world cannot be reached or has a job under way.
func (s *step) backUp(g *Group, reason JobReason) {
	if s.canBackUp(g) {
		s.beginJob(g, JobPlan{Kind: BackupJob, Reason: reason, To: g.Home}, "")
	}
}

func (s *step) noteBackup(g *Group, j *Job) {
	s.changeWorld(g, WorldSaved, func(w *WorldRecord) {
		w.BackedUpAt, w.BackupDue = s.now, s.now.Add(backupInterval)
		w.Unchanged = j.holdsWorld() || j.Idle && w.Since < j.Began && !g.awaitsPredecessor()
		w.Upgradable = w.Upgradable || j.Reason == JobForUpgrade
	})
}

// unfinishedBackup is the latest backup that Spawner began by itself, if that ended badly and none has succeeded since.
func (g *Group) unfinishedBackup() *Job {
	j := g.lastJob(func(j *Job) bool { return j.Kind == BackupJob && j.Reason != JobOrdered && j.State != JobStateRunning })
	if j == nil || j.State == JobStateDone || j.EndedAt <= g.World.BackedUpAt {
		return nil
	}
	return j
}

// tornBackup is the job that made the latest backup, if that is not of one moment.
func (g *Group) tornBackup() *Job {
	return g.lastJob(func(j *Job) bool {
		return j.State == JobStateFailed && j.Unsteady > 0 && j.EndedAt >= g.World.BackedUpAt
	})
}

// NextBackup is when the daily backup is due. It is zero if the group wants none, or its last backup still holds all there is.
func (g *Group) NextBackup() Time {
	if g.Type != Persistent || !g.HasWorld() || g.NoDailyBackup || g.World.Unchanged {
		return 0
	}
	return g.World.BackupDue
}

func (s *step) keepBackedUp(g *Group) {
	due, reason, delay := g.NextBackup(), JobDaily, backupRetryDelay
	if g.Enabled && !g.awaitsPredecessor() && s.versionBlocker(g).Cause == AwaitingBackup {
		due, reason, delay = s.now, JobForUpgrade, upgradeRetryDelay
	}
	if last := g.unfinishedBackup(); last != nil && due != 0 {
		if retry := last.EndedAt.Add(delay); last.State == JobStateFailed || retry > due {
			due = retry
		}
	}
	if due != 0 && s.reached(due) {
		s.awaitingRoom[g.ID] = g.ID // its host may be away
		s.backUp(g, reason)
	}
}

func (s *step) watchBackups(g *Group) {
	t, due, last := groupTrouble("backup", g, ""), g.NextBackup(), g.unfinishedBackup()
	if last == nil || last.State != JobStateFailed {
		last = g.tornBackup()
	}
	failed := last != nil && g.Type == Persistent && g.HasWorld()
	if due != 0 && s.incidents[t.fingerprint()] == nil { // a controller that was down gets the time to catch up
		due = s.sinceListening(due)
	}
	if g.Deleted || !failed && (due == 0 || !s.reached(due.Add(backupLateness))) {
		s.clear(t)
		return
	}
	s.raise(t, symptom{kind: BackupMissed, severity: Warning, explain: func() (string, string) {
		cause, why, latest := "OVERDUE", "it has yet to finish", "It has none yet"
		switch {
		case failed && last.Unsteady > 0:
			return "TORN", fmt.Sprintf("The world of %s lacks a sound backup: %s. Run `spawner world backup %[1]s` "+
				"while few play, or while its server is stopped.", g.ID, last.Problem)
		case failed:
			cause, why = "FAILED", last.Problem
		case g.World.Refusal != "":
			why = g.describeRefusal()
		case !s.answers(g.Home):
			why = fmt.Sprintf("host %s does not answer", g.Home)
		}
		if g.World.BackedUpAt != 0 {
			latest = "Its last one is from " + g.World.BackedUpAt.String()
		}
		return cause, fmt.Sprintf("The world of %s has missed a backup: %s. %s. Mend that, and run `spawner world backup %[1]s`.",
			g.ID, why, latest)
	}})
}
