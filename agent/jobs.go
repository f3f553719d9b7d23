package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"spawner/agent/world"
	"spawner/domain"
	"spawner/internal/disk"
	"spawner/internal/plaintext"
)

const (
	// jobsDir lies in worldsDir, like scratchDir. It outlasts the agent, so that a fetch goes on where it was.
	jobsDir = ".jobs"
	// droppedJobsLimit bounds the jobs that are remembered as over, against orders that come late.
	droppedJobsLimit = 256
	problemLimit     = 512
)

// jobs is the steps of jobs that the owner has ordered. The agent decides nothing about a job: it carries out a step,
// and reports the outcome until it is given the next, or told to drop the job.
type jobs struct {
	*worlds

	stepsMu sync.Mutex
	steps   map[domain.GroupID]*jobStep
	dropped []domain.JobID
}

func (j *jobs) root() string {
	return filepath.Join(j.agent.dir.Dir, worldsDir, jobsDir, string(j.agent.dir.Network))
}

func (j *jobs) arrival(group domain.GroupID, job domain.JobID) world.Arrival {
	return world.Arrival(filepath.Join(j.root(), string(group)+"@"+string(job)))
}

// work begins a step, and ends any earlier one on that world. The context ends with the agent.
func (j *jobs) work(running context.Context, order domain.Order) {
	j.stepsMu.Lock()
	defer j.stepsMu.Unlock()
	earlier := j.steps[order.Group]
	if slices.Contains(j.dropped, order.Job.Job) || earlier != nil && earlier.StepBegan >= order.Job.StepBegan {
		return
	}
	ctx, cancel := context.WithCancel(running)
	step := &jobStep{
		worlds: j.worlds, JobOrder: *order.Job, claim: order.World, mark: order.Mark, variant: order.Variant, hosted: j.of(order.Group),
		arrival: j.arrival(order.Group, order.Job.Job), running: running, cancel: cancel, ended: make(chan struct{}),
		log: j.agent.log.With("group", order.Group, "job", order.Job.Job, "step", order.Job.Step),
	}
	j.steps[order.Group] = step
	j.agent.tasks.Go(func() {
		defer close(step.ended)
		defer cancel()
		earlier.stop()
		outcome, err := step.carryOut(ctx)
		if err != nil && ctx.Err() != nil { // It was not the step that failed. The next agent is given it again.
			return
		}
		step.finish(outcome, err)
	})
}

func (s *jobStep) stop() {
	if s != nil {
		s.cancel()
		<-s.ended
	}
}

func (s *jobStep) finish(outcome domain.JobOutcome, err error) {
	report := s.report()
	report.Ended, report.JobOutcome = true, outcome
	if err != nil {
		s.log.Warn("a step of a job failed", "error", err)
		refusal, refused := errors.AsType[worldRefusedError](err)
		report.Problem, report.Refusal = plaintext.Head(err.Error(), problemLimit), refusal.reason
		report.Transient = !refused && !errors.Is(err, disk.ErrFull)
	}
	s.outcome.Store(&report)
	s.agent.reporter.keepAliveWanted.raise()
}

func (s *jobStep) report() domain.JobReport {
	if outcome := s.outcome.Load(); outcome != nil {
		return *outcome
	}
	return domain.JobReport{Group: s.hosted.group, Job: s.Job, StepBegan: s.StepBegan}
}

func (j *jobs) drop(group domain.GroupID, job domain.JobID) {
	j.stepsMu.Lock()
	defer j.stepsMu.Unlock()
	j.dropped = append(j.dropped[max(len(j.dropped)-droppedJobsLimit, 0):], job)
	step := j.steps[group]
	if step != nil && step.Job == job {
		delete(j.steps, group)
	} else {
		step = nil
	}
	j.agent.tasks.Go(func() {
		step.stop()
		if err := removeTree(string(j.arrival(group, job))); err != nil {
			j.agent.log.Warn("cannot remove the files of a job", "job", job, "error", err)
		}
	})
}

// reports also lists the jobs of which only files are left, so that the owner has those dropped in the end.
func (j *jobs) reports() (reports []domain.JobReport) {
	entries, _ := os.ReadDir(j.root()) // If there is none, or it is unreadable, there is nothing to drop.
	for _, entry := range entries {
		if group, job, named := strings.Cut(entry.Name(), "@"); named {
			reports = append(reports, domain.JobReport{Group: domain.GroupID(group), Job: domain.JobID(job)})
		}
	}
	j.stepsMu.Lock()
	defer j.stepsMu.Unlock()
	for _, step := range j.steps {
		reports = append(reports, step.report())
	}
	return reports
}

func (j *jobs) progress(group domain.GroupID) domain.JobProgress {
	j.stepsMu.Lock()
	defer j.stepsMu.Unlock()
	if step := j.steps[group]; step != nil && step.outcome.Load() == nil {
		return domain.JobProgress{Done: domain.Bytes(step.done.Load()), Total: domain.Bytes(step.total.Load())}
	}
	return domain.JobProgress{}
}
