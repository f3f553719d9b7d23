package domain

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	// incidentDelay keeps brief troubles out of the log: one with an activateAfter is recorded only once it has lasted this long.
	incidentDelay = 5 * Second
	// findingRefresh paces the updates of an incident whose kind and severity have not changed.
	findingRefresh = 30 * Second
	// failureThreshold is how many failures make a loop.
	failureThreshold = 3
	summaryLimit     = 1024
)

// trouble identifies something that can go wrong. Rules raise it whenever they
// find it, and clear it whenever they do not.
type trouble struct {
	topic string
	scope IncidentScope
	id    string
	group GroupID
	// detail tells apart the troubles of one topic and ID.
	detail string
}

func (t trouble) fingerprint() IncidentFingerprint {
	subject := cmp.Or(string(t.group), t.id)
	if t.detail == "" {
		return IncidentFingerprint(t.topic + ":" + subject)
	}
	return IncidentFingerprint(t.topic + ":" + subject + ":" + t.detail)
}

// symptom is a trouble as a rule finds it now.
type symptom struct {
	kind        IncidentKind
	severity    Severity
	occurrences int
	// activateAfter is how long it must last to become active.
	activateAfter Duration
	// tentative keeps it pending however long it lasts.
	tentative bool
	// explain is called only when its words may be recorded, since a busy group is settled often.
	explain func() (cause, summary string)
}

func (found symptom) finding() Finding {
	cause, summary := found.explain()
	summary = strings.Join(strings.Fields(cleanText(summary, summaryLimit)), " ")
	return Finding{Kind: found.kind, Severity: found.severity, Cause: cause, Summary: summary, Occurrences: max(found.occurrences, 1)}
}

// troubleWatch is what the owner remembers of a trouble that it has raised.
type troubleWatch struct {
	since, explainedAt Time
}

func (s *step) raise(t trouble, found symptom) {
	fingerprint := t.fingerprint()
	watched := s.observations.troubles[fingerprint]
	if watched == nil {
		watched = &troubleWatch{since: s.now}
		s.observations.troubles[fingerprint] = watched
	}
	if s.incidents[fingerprint] == nil {
		if !s.due(watched.since.Add(min(incidentDelay, found.activateAfter))) {
			return
		}
		subject := Subject{Fingerprint: fingerprint, Scope: t.scope, ScopeID: t.id, Group: t.group}
		opened := &IncidentOpened{Incident: newID[IncidentID](s), Subject: subject, Finding: found.finding()}
		if found.activateAfter > 0 {
			opened.Deadline = watched.since.Add(found.activateAfter)
		}
		s.emit(opened)
		watched.explainedAt = s.now
	}
	incident := s.incidents[fingerprint]
	activate := incident.State == IncidentStatePending && !found.tentative && (found.activateAfter == 0 || s.due(incident.Deadline))
	if s.every(findingRefresh, &watched.explainedAt) || activate || found.kind != incident.Kind || found.severity != incident.Severity {
		if finding := found.finding(); finding != incident.Finding {
			s.emit(&IncidentUpdated{IncidentRef: incident.ref(), Finding: finding})
		}
	}
	if activate {
		s.emit(&IncidentActivated{incident.ref()})
	}
}

func (s *step) clear(t trouble) {
	if len(s.observations.troubles)+len(s.incidents) == 0 {
		return
	}
	fingerprint := t.fingerprint()
	delete(s.observations.troubles, fingerprint)
	if incident := s.incidents[fingerprint]; incident != nil {
		s.emit(&IncidentResolved{incident.ref()})
	}
}

// TaskRan reports how one run of a controller's recurring task ended.
type TaskRan struct {
	// Task is a short name that stays the same from run to run, such as "snapshot".
	Task string
	// Error is empty after a success. It is recorded, so it must hold no secret.
	Error string
}

func (TaskRan) isObservation() {}

func (c TaskRan) decide(s *step) (Done, error) {
	if err := checkText("the task's name", c.Task, 1, 128); err != nil {
		return Done{}, err
	}
	t := taskTrouble(c.Task)
	if c.Error == "" {
		s.clearTaskFailures(c.Task)
		return Done{}, nil
	}
	failures := s.observations.tasks[c.Task].failures + 1
	if incident := s.incidents[t.fingerprint()]; incident != nil {
		failures = max(failures, incident.Occurrences+1) // an earlier owner began the count
	}
	s.observations.tasks[c.Task] = taskWatch{failures, s.now}
	s.touch(refTo(kindTask, c.Task))
	if failures > 1 {
		s.raise(t, symptom{
			kind: ControlLoopFailure, severity: Critical, occurrences: failures, tentative: failures < failureThreshold,
			explain: func() (string, string) {
				return "SCHEDULED_TASK_FAILED", fmt.Sprintf(
					"The controller's task %s keeps failing; see its log. The last error was: %s", c.Task, c.Error)
			},
		})
	}
	return Done{}, nil
}

func taskTrouble(task string) trouble {
	return trouble{topic: "control-loop", scope: ScopeCluster, id: task}
}

func (s *step) clearTaskFailures(task string) {
	delete(s.observations.tasks, task)
	s.clear(taskTrouble(task))
}

// settleTask ends the trouble of a task that no longer runs, such as a webhook that was removed.
func (s *step) settleTask(task string) {
	if s.due(s.sinceListening(s.observations.tasks[task].failedAt).Add(failureWindow)) {
		s.clearTaskFailures(task)
	}
}
