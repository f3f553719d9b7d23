package domain

import "slices"

// JobRef names the job that an event changes. It repeats the plan, so that the event can be read alone.
type JobRef struct {
	Group GroupID `json:"groupId"`
	Job   JobID   `json:"jobId"`
	JobPlan
}

func (j *Job) ref(g *Group) JobRef { return JobRef{g.ID, j.ID, j.JobPlan} }

func (s *State) editJob(ref JobRef, edit func(*Job)) {
	g := existing(s.groups, ref.Group)
	j := g.Job()
	if j == nil || j.ID != ref.Job {
		contradict("job %s is not under way", ref.Job)
	}
	edit(j)
	note(s, &s.changes.Groups, g)
	for _, id := range [...]HostID{j.From, j.To} {
		ifPresent(s.hosts[id], func(h *Host) { note(s, &s.changes.Hosts, h) })
	}
}

// WorldJobBegan records a job at its first step.
type WorldJobBegan struct {
	JobRef
	Step      JobStep  `json:"step"`
	Countdown Time     `json:"countdown,omitzero"`
	Backup    BackupID `json:"backupId,omitzero"`
}

// Type implements [Fact].
func (*WorldJobBegan) Type() EventType { return "world.job_began" }

func (e *WorldJobBegan) apply(s *State) {
	g := existing(s.groups, e.Group)
	if g.Job() != nil {
		contradict("group %s has a job under way", g.ID)
	}
	j := &Job{ID: e.Job, JobPlan: e.JobPlan, State: JobStateRunning, Began: s.position, StartedAt: s.time}
	g.Jobs = append(slices.Clone(g.Jobs[max(0, len(g.Jobs)+1-jobsKept):]), j)
	(&WorldJobAdvanced{JobRef: e.JobRef, Step: e.Step, Countdown: e.Countdown, JobOutcome: JobOutcome{Backup: e.Backup}}).apply(s)
}

// WorldJobAdvanced begins a job's next step, or the same one again after a failure.
type WorldJobAdvanced struct {
	JobRef
	Step      JobStep `json:"step"`
	Failures  int     `json:"failures,omitzero"`
	Countdown Time    `json:"countdown,omitzero"`
	JobOutcome
}

// Type implements [Fact].
func (*WorldJobAdvanced) Type() EventType { return "world.job_advanced" }

func (e *WorldJobAdvanced) apply(s *State) {
	s.editJob(e.JobRef, func(j *Job) {
		j.Step, j.StepBegan, j.Failures, j.Countdown, j.JobOutcome = e.Step, s.position, e.Failures, e.Countdown, e.JobOutcome
	})
}

// WorldJobEnded takes an arrow of [JobMachine].
type WorldJobEnded struct {
	JobRef
	State JobState `json:"state"`
	JobOutcome
}

// Type implements [Fact].
func (*WorldJobEnded) Type() EventType { return "world.job_ended" }

func (e *WorldJobEnded) apply(s *State) {
	s.editJob(e.JobRef, func(j *Job) {
		JobMachine.move(&j.State, e.State)
		j.JobOutcome, j.Countdown, j.Ended, j.EndedAt = e.JobOutcome, 0, s.position, s.time
	})
}
