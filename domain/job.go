package domain

import (
	"cmp"
	"fmt"
	"slices"
)

// JobID names a [Job].
type JobID string

// JobKind says what a job does to a world.
type JobKind string

// The kinds of job.
const (
	BackupJob  JobKind = "BACKUP"
	MoveJob    JobKind = "MOVE"
	RestoreJob JobKind = "RESTORE"
	ResetJob   JobKind = "RESET" // a fresh start
)

// JobReason says who or what asked for a job.
type JobReason string

// The reasons for a job.
const (
	JobOrdered    JobReason = "OPERATOR"
	JobDaily      JobReason = "DAILY"
	JobScheduled  JobReason = "SCHEDULE"
	JobForUpgrade JobReason = "UPGRADE"
	JobForHostKey JobReason = "HOST_CHANGED"
	JobForDrain   JobReason = "HOST_MAINTENANCE"
)

// JobStep is one part of a job. Whoever carries it out can repeat it.
type JobStep string

// The steps. A world travels as a backup: one host saves it, and another fetches it.
const (
	StepDraft   JobStep = "DRAFT"   // save the files as they are, under a running server
	StepFetch   JobStep = "FETCH"   // fetch a backup, beside the world
	StepWarn    JobStep = "WARN"    // count down, if anybody is on
	StepStop    JobStep = "STOP"    // wait until no server has the world
	StepSave    JobStep = "SAVE"    // save a consistent backup
	StepInstall JobStep = "INSTALL" // fetch what is still lacking, and swap it in; its end gives the world its new host
)

var jobSteps = map[JobKind][]JobStep{
	BackupJob:  {StepSave},
	MoveJob:    {StepDraft, StepFetch, StepWarn, StepStop, StepSave, StepInstall},
	RestoreJob: {StepFetch, StepWarn, StepStop, StepInstall},
	ResetJob:   {StepWarn, StepStop, StepInstall},
}

// Steps lists those of a job of the kind, in order.
func (k JobKind) Steps() []JobStep { return slices.Clone(jobSteps[k]) }

// JobState says whether a job is over, and how.
type JobState string

// The states of a job.
const (
	JobStateRunning   JobState = "RUNNING"
	JobStateDone      JobState = "DONE"
	JobStateFailed    JobState = "FAILED"
	JobStateCancelled JobState = "CANCELLED"
)

// JobMachine declares a job's lifecycle.
var JobMachine = newMachine(JobStateRunning,
	arrow("finish", JobStateDone, JobStateRunning),
	arrow("fail", JobStateFailed, JobStateRunning),
	arrow("cancel", JobStateCancelled, JobStateRunning),
)

// pathLimit bounds the path of a restore, in bytes.
const pathLimit = 1024

// jobsKept is how many of a group's jobs stay in the state, for those who wait for their end.
const jobsKept = 8

// Job is a backup, move, restore or reset of a world. A world has one under way at most.
type Job struct {
	ID JobID `json:"id"`
	JobPlan
	State JobState `json:"state"`
	Step  JobStep  `json:"step"`
	// These are positions in the log. StepBegan tells a step's orders and reports from those of every other.
	Began     Position `json:"began"`
	StepBegan Position `json:"stepBegan"`
	Ended     Position `json:"ended,omitzero"`
	// Failures counts those of the step.
	Failures int `json:"failures,omitzero"`
	// Countdown is when the warning ends.
	Countdown Time `json:"countdown,omitzero"`
	JobOutcome
	StartedAt Time `json:"startedAt"`
	EndedAt   Time `json:"endedAt,omitzero"`
}

// JobPlan is what is fixed when a job begins.
type JobPlan struct {
	Kind   JobKind   `json:"kind"`
	Reason JobReason `json:"reason"`
	// From has the world, unless the log knows of none. To is to have it, and is the same host for a backup.
	From HostID `json:"fromHostId,omitzero"`
	To   HostID `json:"toHostId"`
	// Path limits a restore to one file or folder.
	Path string `json:"path,omitzero"`
	// Replace lets the job set aside a world that another host than From has.
	Replace bool `json:"replace,omitzero"`
	// Minecraft is the version of the backup that is restored.
	Minecraft string `json:"minecraft,omitzero"`
	// Idle says that no server had the world.
	Idle bool `json:"idle,omitzero"`
}

// JobOutcome is what a job's steps have produced.
type JobOutcome struct {
	// Backup is the latest that the job has saved, or the one that it restores.
	Backup BackupID `json:"backupId,omitzero"`
	Size   Bytes    `json:"sizeBytes,omitzero"`
	// Unsteady counts the files that kept changing while they were saved, whose copies may be torn.
	Unsteady int `json:"unsteadyFiles,omitzero"`
	// Replaced is the name under which To keeps the world that the job took the place of, or the path of such a file.
	Replaced string `json:"replaced,omitzero"`
	// Problem is the step's last failure, or why the job did not finish.
	Problem string `json:"problem,omitzero"`
}

// Job returns the job that is under way, or nil.
func (g *Group) Job() *Job {
	if last := len(g.Jobs) - 1; last >= 0 && g.Jobs[last].State == JobStateRunning {
		return g.Jobs[last]
	}
	return nil
}

// lastJob returns the latest job that matches, or nil.
func (g *Group) lastJob(matches func(*Job) bool) *Job {
	for _, j := range slices.Backward(g.Jobs) {
		if matches(j) {
			return j
		}
	}
	return nil
}

// Worker is the host that carries out the job's step. It is empty for a step that is the controller's.
func (j *Job) Worker() HostID {
	switch j.Step {
	case StepDraft, StepSave:
		return j.From
	case StepFetch, StepInstall:
		return j.To
	default:
		return ""
	}
}

// holdsWorld says that no server may start.
func (j *Job) holdsWorld() bool {
	if j.Kind == BackupJob {
		return j.Reason == JobForUpgrade
	}
	return j.Step == StepStop || j.Step == StepSave || j.Step == StepInstall
}

// irrevocable says that the world may have been swapped already.
func (j *Job) irrevocable() bool { return j.Step == StepInstall && j.From == j.To }

// Title words the job, as in "the move from host rack-1 to rack-2".
func (p JobPlan) Title() string {
	switch {
	case p.Kind == BackupJob:
		return "the backup on host " + string(p.From)
	case p.Kind == MoveJob:
		return fmt.Sprintf("the move from host %s to %s", p.From, p.To)
	case p.Kind == ResetJob:
		return "the fresh start on host " + string(p.To)
	case p.Path != "":
		return fmt.Sprintf("the restore of %q on host %s", p.Path, p.To)
	default:
		return "the restore on host " + string(p.To)
	}
}

// Activity words a step, as in "fetching the world on rack-2".
func (p JobPlan) Activity(step JobStep) string {
	switch step {
	case StepDraft:
		return "copying the world from " + string(p.From)
	case StepFetch:
		return "fetching the world on " + string(p.To)
	case StepWarn:
		return "warning the players"
	case StepStop:
		return "stopping the server"
	case StepSave:
		return "saving what has changed on " + string(p.From)
	default:
		return "putting the files in place on " + string(p.To)
	}
}

// JobOrder is one step of a job, for the host that carries it out.
type JobOrder struct {
	Job JobID `json:"jobId"`
	JobPlan
	Step      JobStep  `json:"step,omitzero"`
	StepBegan Position `json:"stepBegan,omitzero"`
	Backup    BackupID `json:"backupId,omitzero"`
	// Stopped says that no server may have the world during a save.
	Stopped bool `json:"stopped,omitzero"`
	// Proxy says that the server has no saving to turn off.
	Proxy bool `json:"proxy,omitzero"`
}

// JobReport is a host's account of the latest step that it has of a job.
type JobReport struct {
	Group GroupID `json:"groupId"`
	Job   JobID   `json:"jobId"`
	// StepBegan is zero if the host has only files that an earlier agent fetched.
	StepBegan Position `json:"stepBegan,omitzero"`
	Ended     bool     `json:"ended,omitzero"`
	JobOutcome
	// Transient says that the problem may pass by itself.
	Transient bool          `json:"transient,omitzero"`
	Refusal   FailureReason `json:"refusal,omitzero"`
}

// JobProgress measures a step. It is never logged.
type JobProgress struct {
	Done  Bytes `json:"doneBytes"`
	Total Bytes `json:"totalBytes"`
}

// with adds what a step has produced.
func (o JobOutcome) with(reported JobOutcome) JobOutcome {
	return JobOutcome{
		Backup: cmp.Or(BackupID(cleanText(string(reported.Backup), backupIDLimit)), o.Backup), Size: cmp.Or(reported.Size, o.Size),
		Unsteady: reported.Unsteady, Replaced: cleanText(reported.Replaced, 2*pathLimit), Problem: cleanText(reported.Problem, summaryLimit/2),
	}
}
