package domain

import (
	"fmt"
	"slices"
)

// stepRetries is how often a step is repeated after a problem that may pass. All but the first repeat wait for a keep-alive.
const stepRetries = 4

// beginJob calls off the job under way, if there is one. Backup is the one to restore.
func (s *step) beginJob(g *Group, plan JobPlan, backup BackupID) JobID {
	plan.From, plan.Idle = g.Home, !g.awaitsPredecessor()
	s.callOffJob(g, "it gave way to "+plan.Title())
	began := &WorldJobBegan{JobRef: JobRef{g.ID, newID[JobID](s), plan}, Step: jobSteps[plan.Kind][0], Backup: backup}
	began.Countdown = s.countdownOf(began.Step)
	s.emit(began)
	if plan.To != plan.From && g.Home != "" && g.World.Named != g.Host { // the latest word on the world's host counts
		s.changeWorld(g, WorldNamed, func(w *WorldRecord) { w.Named = g.Host })
	}
	s.orderStep(g, g.Job())
	return began.Job
}

func (s *step) countdownOf(step JobStep) Time {
	if step != StepWarn {
		return 0
	}
	return s.now.Add(DefaultCountdown)
}

func (s *step) orderStep(g *Group, j *Job) {
	if j.Worker() == "" {
		return
	}
	order := &JobOrder{
		Job: j.ID, JobPlan: j.JobPlan, Step: j.Step, StepBegan: j.StepBegan, Backup: j.Backup, Stopped: j.holdsWorld(), Proxy: g.IsProxy(),
	}
	if j.Kind != RestoreJob {
		order.Minecraft = g.World.Minecraft
	}
	work := Order{Operation: Work, Host: j.Worker(), Group: g.ID, World: g.World.WorldClaim, Job: order}
	at := slices.IndexFunc(g.choices, func(choice VariantChoice) bool { return choice.Enabled })
	if j.Step == StepFetch && j.To != j.From && g.Enabled && at >= 0 {
		work.Variant = s.variants[g.choices[at].Checksum]
	}
	s.Orders = append(s.Orders, work)
}

func (s *step) dropJob(host HostID, group GroupID, job JobID) {
	s.Orders = append(s.Orders, Order{Operation: Drop, Host: host, Group: group, Job: &JobOrder{Job: job}})
}

func (s *step) advanceJob(g *Group, j *Job, outcome JobOutcome) {
	steps := jobSteps[j.Kind]
	rest := steps[slices.Index(steps, j.Step)+1:]
	if len(rest) == 0 {
		s.endJob(g, j, JobStateDone, outcome)
		return
	}
	s.emit(&WorldJobAdvanced{JobRef: j.ref(g), Step: rest[0], Countdown: s.countdownOf(rest[0]), JobOutcome: outcome})
	s.orderStep(g, j)
}

func (s *step) endJob(g *Group, j *Job, state JobState, outcome JobOutcome) {
	s.emit(&WorldJobEnded{JobRef: j.ref(g), State: state, JobOutcome: outcome})
	for _, host := range slices.Compact([]HostID{j.From, j.To}) {
		if s.hosts[host] != nil {
			s.dropJob(host, g.ID, j.ID)
		}
	}
	if state == JobStateDone && j.From != j.To && s.hosts[j.From] != nil {
		s.setAside(j.From, g, j)
	}
}

func (s *step) failJob(g *Group, j *Job, why string) {
	s.endJob(g, j, JobStateFailed, j.with(JobOutcome{Problem: why}))
}

func (s *step) callOffJob(g *Group, why string) {
	ifPresent(g.Job(), func(j *Job) { s.endJob(g, j, JobStateCancelled, j.with(JobOutcome{Problem: why})) })
}

func (s *State) answers(host HostID) bool {
	return s.hosts[host] != nil && s.hosts[host].Health != HostOffline
}

// observeJob compares a job's step with what its host reports, and orders it again if the host does not have it.
func (s *step) observeJob(g *Group, j *Job, reports []JobReport) {
	at := slices.IndexFunc(reports, func(r JobReport) bool { return r.Job == j.ID && r.StepBegan == j.StepBegan })
	if at < 0 {
		s.orderStep(g, j)
		return
	}
	switch reported, outcome := reports[at], j.with(reports[at].JobOutcome); {
	case !reported.Ended:
	case reported.Problem == "":
		s.completeStep(g, j, outcome)
	case reported.Transient && j.Failures < stepRetries:
		s.emit(&WorldJobAdvanced{JobRef: j.ref(g), Step: j.Step, Failures: j.Failures + 1, JobOutcome: outcome})
		if j.Failures == 1 {
			s.orderStep(g, j)
		}
	default:
		if reported.Refusal.refusesWorld() && j.Worker() == g.Home {
			s.refuseWorld(g, reported.Refusal)
		}
		s.endJob(g, j, JobStateFailed, outcome)
	}
}

func (s *step) completeStep(g *Group, j *Job, outcome JobOutcome) {
	switch j.Step {
	case StepSave:
		if s.noteBackup(g, j); outcome.Unsteady > 0 { // to try again at once would only freeze the server again
			outcome.Problem = fmt.Sprintf("backup %s is kept, but files that never rest, such as a plugin's database, may be torn in it "+
				"(the agent's log names one)", outcome.Backup)
			s.endJob(g, j, JobStateFailed, outcome)
			return
		}
	case StepInstall:
		minecraft := j.Minecraft
		if j.Kind == MoveJob || j.Path != "" {
			minecraft = g.World.Minecraft
		}
		s.receiveWorld(g, j.To, j.Began, minecraft)
	default:
	}
	s.advanceJob(g, j, outcome)
}

func (s *step) settleJob(g *Group) {
	j := g.Job()
	if j == nil {
		return
	}
	s.awaitingRoom[g.ID] = g.ID // any change of a host may bear on it
	switch {
	case g.Type != Persistent:
		s.callOffJob(g, "its group is no longer persistent")
	case s.hosts[j.To] == nil, j.Kind == MoveJob && j.Step != StepInstall && s.hosts[j.From] == nil:
		s.failJob(g, j, "its host was removed")
	case !s.answers(j.To) && !j.irrevocable():
		s.failJob(g, j, fmt.Sprintf("host %s went offline", j.To))
	case j.Step == StepWarn:
		s.warnPlayers(g, j)
	case j.Step == StepStop:
		s.vacateWorld(g, j)
	}
}

var jobWarnings = map[JobKind]string{MoveJob: "moves to another machine", RestoreJob: "goes back to a backup", ResetJob: "is reset"}

func (s *step) warnPlayers(g *Group, j *Job) {
	if obstacle := s.obstacleOn(j.To, g); j.To != j.From && obstacle != "" { // it has arisen during the copy
		s.failJob(g, j, obstacle)
		return
	}
	for i := range byID(g.pool.members) {
		if i.State == InstanceStateRunning && s.answers(i.Host) && !s.countDown(i, j.Countdown, jobWarnings[j.Kind]) {
			return
		}
	}
	s.advanceJob(g, j, j.JobOutcome)
}

func (s *step) vacateWorld(g *Group, j *Job) {
	if j.Kind != MoveJob { // a move needs the last save of that server
		s.abandonServers(g)
	}
	for i := range byID(g.pool.members) {
		switch limit := s.now.Add(g.Timeouts.Transfer); {
		case i.queued() || !i.State.Active():
		case i.booting():
			s.cancelStart(i, "its world is needed for "+j.Title())
		case i.State == InstanceStateRunning:
			s.emit(&InstanceDraining{Instance: i.ID, Reason: DrainForJob, EvacuateAt: s.now, Deadline: limit})
		case i.DrainDeadline > limit: // an earlier drain would wait long for players, who have had their warning
			s.stop(i, StopUnwanted)
		}
	}
	if !g.awaitsPredecessor() {
		s.advanceJob(g, j, j.JobOutcome)
	}
}
