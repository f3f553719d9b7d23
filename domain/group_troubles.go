package domain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// failureWindow is how long a failed transfer or command counts toward a loop.
const failureWindow = 15 * Minute

// RecentFailures counts what went wrong in a group within the last quarter of an hour.
type RecentFailures struct {
	Transfers Tally `json:"transfers,omitempty"`
	Starts    Tally `json:"starts,omitempty"`
	Stops     Tally `json:"stops,omitempty"`
}

// Tally counts by the minute, oldest first, so that its size does not grow with the count.
type Tally []TallyMinute

// TallyMinute counts from its first failure.
type TallyMinute struct {
	Since Time `json:"since"`
	Count int  `json:"count"`
}

func (t Tally) current(now Time) Tally {
	for len(t) > 0 && t[0].Since.Add(failureWindow) <= now {
		t = t[1:]
	}
	return t
}

func (t *Tally) add(now Time) {
	minutes := slices.Clone(t.current(now))
	if len(minutes) == 0 || minutes[len(minutes)-1].Since.Add(Minute) <= now {
		minutes = append(minutes, TallyMinute{Since: now})
	}
	minutes[len(minutes)-1].Count++
	*t = minutes
}

func (s *State) countFailure(g *Group, tally *Tally) {
	tally.add(s.time)
	note(s, &s.changes.Groups, g)
}

func (s *State) countFailedCommand(i *Instance) {
	if g := s.groups[i.Group]; g != nil { // an orphan may have none
		s.countFailure(g, g.Failures.of(i.Command.Operation))
	}
}

// GroupCommandsRecovered forgets a group's failed starts or stops, since each host that failed them has succeeded since.
type GroupCommandsRecovered struct {
	Group     GroupID   `json:"groupId"`
	Operation Operation `json:"operation"`
}

// Type implements [Fact].
func (*GroupCommandsRecovered) Type() EventType { return "group.commands_recovered" }

func (e *GroupCommandsRecovered) apply(s *State) {
	g := existing(s.groups, e.Group)
	*g.Failures.of(e.Operation) = nil
	note(s, &s.changes.Groups, g)
}

func (f *RecentFailures) of(operation Operation) *Tally {
	if operation == Start {
		return &f.Starts
	}
	return &f.Stops
}

// groupCommand is the starts or the stops of one group.
type groupCommand struct {
	group     GroupID
	operation Operation
}

// noteHostFailure remembers a host that was itself at fault, so that successes elsewhere do not pass for a recovery.
func (s *step) noteHostFailure(i *Instance, operation Operation) {
	key := groupCommand{i.Group, operation}
	if hosts := s.observations.failingHosts[key]; !slices.Contains(hosts, i.Host) {
		s.observations.failingHosts[key] = append(hosts, i.Host)
	}
}

func (s *step) noteHostSuccess(i *Instance, operation Operation) {
	g, key := s.groups[i.Group], groupCommand{i.Group, operation}
	if g == nil || len(*g.Failures.of(operation)) == 0 {
		return
	}
	hosts := slices.DeleteFunc(s.observations.failingHosts[key], func(h HostID) bool { return h == i.Host || s.hosts[h] == nil })
	if s.observations.failingHosts[key] = hosts; len(hosts) == 0 || len(g.Failures.of(operation).current(s.now)) == 0 {
		delete(s.observations.failingHosts, key)
		s.emit(&GroupCommandsRecovered{Group: g.ID, Operation: operation})
	}
}

func groupTrouble(topic string, g *Group, detail string) trouble {
	return trouble{topic: topic, scope: ScopeGroup, id: string(g.ID), group: g.ID, detail: detail}
}

func (s *step) watchFailureLoops(g *Group) {
	s.watchLoop(groupTrouble("transfer-failure", g, ""), TransferFailureLoop, g.Failures.Transfers, "TRANSFER_COMMAND_EXPIRED",
		"Players sent to group %s keep failing to arrive. Check that a proxy is connected and can reach the group's servers.")
	s.watchLoop(groupTrouble("command-failure", g, string(Start)), CommandFailureLoop, g.Failures.Starts, "START_COMMAND_FAILED",
		"Hosts keep failing to launch servers of group %s. The failed servers say why.")
	s.watchLoop(groupTrouble("command-failure", g, string(Stop)), CommandFailureLoop, g.Failures.Stops, "STOP_COMMAND_FAILED",
		"Hosts keep failing to remove servers of group %s, whose resources stay reserved. The agents' logs say why.")
}

func (s *step) watchLoop(t trouble, kind IncidentKind, tally Tally, cause, summaryFormat string) {
	failures, minutes := 0, tally.current(s.now)
	for _, minute := range minutes {
		failures += minute.Count
	}
	if failures < failureThreshold {
		s.clear(t)
		return
	}
	s.wakeAt(minutes[0].Since.Add(failureWindow))
	s.raise(t, symptom{kind: kind, severity: Warning, occurrences: failures, explain: func() (string, string) {
		return cause, fmt.Sprintf(summaryFormat, t.id)
	}})
}

// watchCapacity raises an incident if the group lacks a server that it must have. The cause is what blocked its
// start, if anything did.
func (s *step) watchCapacity(g *Group, cause BlockerCause) {
	t, bounds, pool := groupTrouble("capacity", g, ""), g.Bounds(), &g.pool
	coming, lacking := pool.booting.len()+g.canaries(), bounds.MinimumInstances-(pool.active-pool.silent)
	short := lacking > 0 || pool.ready.len()+coming < bounds.MinimumWarm || pool.requested.len() > 0
	cramped := short && (cause == GroupMaximumReached || cause == InsufficientResources)
	held := g.Job() != nil && g.Job().holdsWorld() && s.answers(g.Home) // a large world takes its time
	stalled := g.Enabled && lacking > 0 && coming == 0 && !held
	toldElsewhere := g.World.Refusal != "" || g.Crashes.Rounds >= failureThreshold
	switch {
	case cramped:
	case !stalled:
		s.clear(t)
		return
	case toldElsewhere: // its time runs on, in case the other incident ends first
		watched := cmp.Or(s.observations.troubles[t.fingerprint()], &troubleWatch{since: s.now})
		s.clear(t)
		s.observations.troubles[t.fingerprint()] = watched
		return
	}
	s.raise(t, symptom{kind: CapacityBlocked, severity: Critical, activateAfter: s.settings.BlockedAfter, explain: func() (string, string) {
		blocker, remedy := s.GroupBlocker(g, s.now), fmt.Sprintf("`spawner why %s` says what to do.", g.ID)
		switch cause {
		case GroupMaximumReached:
			remedy = "Raise " + g.maximumKey() + "."
		case InsufficientResources:
			remedy = "Add a host or make room on one."
		default:
		}
		blocker = cmp.Or(blocker, Blocker{AwaitingHeartbeat, "one that it has does not report"})
		reason, _, _ := strings.Cut(blocker.Message, "\n")
		return string(blocker.Cause), fmt.Sprintf("Group %s lacks a server that it must have: %s. %s", g.ID, reason, remedy)
	}})
}

// maximumKey is the key that sets the group's maximum in its file.
func (g *Group) maximumKey() string {
	if g.Scaling.Mode != "" {
		return "scaling.max_servers"
	}
	return "capacity.maximum_instances"
}

func startupTrouble(g *Group, variant VariantID) trouble {
	detail := fmt.Sprintf("%s:%d", variant, g.Startup[variant].Revision)
	return trouble{topic: "instance-failure", scope: ScopeVariant, id: string(variant), group: g.ID, detail: detail}
}

func (s *step) watchStartup(g *Group, variant VariantID) {
	policy := g.Startup[variant]
	severity, next := Warning, "It will be tried again."
	switch {
	case policy.State == StartupBlocked && policy.RetryAt == 0:
		severity, next = Critical, "It is blocked until it gets a new revision or an operator retries it."
	case policy.State == StartupBlocked, policy.Failures > s.settings.StartRetryLimit:
		severity, next = Critical, "It has been ready before, so it is tried again every "+reprobeInterval.Brief()+"."
	}
	s.raise(startupTrouble(g, variant), symptom{
		kind: InstanceFailureLoop, severity: severity, occurrences: policy.Failures,
		explain: func() (string, string) {
			return string(policy.LastFailure.Reason), fmt.Sprintf(
				"Revision %d of variant %s fails to start in group %s. %s The last failure was %s.",
				policy.Revision, variant, g.ID, next, policy.LastFailure.headline())
		},
	})
}

func (f Failure) headline() string {
	return strings.TrimSuffix(string(f.Reason)+": "+f.WithoutOutput().Detail, ": ")
}
