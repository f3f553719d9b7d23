package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

const (
	hostsOnOverview    = 6
	warningsOnOverview = 12
)

// Overview shows a network at a glance, now or in the past.
type Overview struct {
	Place
	wire.Overview
	Past bool
	// At is the time shown, if that is past.
	At, LogBegins domain.Time
	History       wire.Monitoring
	Alerts        []wire.Alert
	Latest        wire.Events
	// These are set only for the present.
	Rollouts []wire.RolloutStatus
	Closures []domain.Closure
}

func (o Overview) heading() heading {
	return heading{template: "overview", title: "Overview", section: "./", past: o.Past}
}

// Warning is something that a person should look at.
type Warning struct {
	Level         string
	Subject, Link string
	Text          string
	Since         domain.Time
}

// Warnings lists the incidents, the most severe first, and then the problems that have not become incidents yet.
func (o Overview) Warnings() (warnings []Warning) {
	bySeverity := func(a, b wire.Incident) int { return cmp.Compare(a.Severity, b.Severity) }
	incidents := slices.SortedStableFunc(slices.Values(o.Incidents), bySeverity)
	type trouble struct {
		kind domain.IncidentKind
		of   string
	}
	told := map[trouble]bool{}
	for _, i := range incidents {
		told[trouble{i.Kind, i.ScopeID}] = true
		warnings = append(warnings, Warning{Level: string(i.Severity), Subject: i.ScopeID, Link: linkTo(i), Text: i.Summary, Since: i.OpenedAt})
	}
	for _, g := range o.Groups {
		for _, variant := range slices.Sorted(maps.Keys(g.Startup)) {
			if policy := g.Startup[variant]; !told[trouble{domain.InstanceFailureLoop, string(variant)}] {
				text := fmt.Sprintf("Revision %d of %s has had %s.", policy.Revision, variant, count(policy.Failures, "failed start"))
				warnings = append(warnings, Warning{Level: string(policy.State), Subject: string(g.ID), Link: "groups/" + string(g.ID), Text: text})
			}
		}
		// Failing variants already have their warnings, from the loop above.
		if cause := g.Blocker.Cause; cause != "" && cause != domain.VariantsFailing && !told[trouble{domain.CapacityBlocked, string(g.ID)}] {
			warnings = append(warnings, blocked(g))
		}
	}
	for _, r := range o.Rollouts {
		if r.Paused {
			text := fmt.Sprintf("The rollout of revision %d of %s is paused.", r.Target.Revision, r.Variant)
			warnings = append(warnings, Warning{Level: "paused", Subject: string(r.Group), Link: "groups/" + string(r.Group), Text: text})
		}
	}
	for _, closure := range o.Closures {
		subject := cmp.Or(string(closure.Group), "The network")
		warnings = append(warnings, Warning{Level: "maintenance", Subject: subject, Link: "maintenance", Text: "It turns players away."})
	}
	for _, h := range o.Hosts {
		if h.Health != domain.HostOnline && !told[trouble{domain.HostUnavailable, string(h.ID)}] {
			text := capital(cmp.Or(h.Doubt, "it takes no servers until it has reported")) + "."
			warnings = append(warnings, Warning{Level: string(h.Health), Subject: string(h.ID), Link: why(domain.KindHost, h.ID), Text: text})
		}
	}
	warnings = append(warnings, alertWarnings(o.Alerts)...)
	if more := len(warnings) - warningsOnOverview; more > 1 {
		rest := Warning{Level: "more", Subject: "Incidents", Link: "incidents", Text: number(more) + " more are not shown."}
		return append(warnings[:warningsOnOverview], rest)
	}
	return warnings
}

func blocked(g wire.Group) Warning {
	return Warning{
		Level: "blocked", Subject: string(g.ID), Link: "groups/" + string(g.ID),
		Text: "It cannot start a server: " + g.Blocker.Message + ".",
	}
}

// linkTo leads to where an incident can be dealt with.
func linkTo(i wire.Incident) string {
	switch {
	case i.Group != "":
		return "groups/" + string(i.Group)
	case i.Scope == domain.ScopeHost:
		return why(domain.KindHost, i.ScopeID)
	default:
		return why(domain.KindIncident, i.ID)
	}
}

func alertWarnings(alerts []wire.Alert) (warnings []Warning) {
	for _, alert := range alerts {
		warnings = append(warnings, Warning{
			Level: "alert", Subject: string(alert.Group), Link: "charts?groupId=" + string(alert.Group),
			Text: alert.Summary,
		})
	}
	return warnings
}

// HostsOnline counts the hosts that are online.
func (o Overview) HostsOnline() (online int) {
	for _, h := range o.Hosts {
		if h.Health == domain.HostOnline {
			online++
		}
	}
	return online
}

// FullestHosts lists the few with the most reserved.
func (o Overview) FullestHosts() []wire.Host {
	load := func(h wire.Host) int {
		total := h.Allocatable
		return max(percent(h.Reserved.CPU, total.CPU), percent(h.Reserved.Memory, total.Memory))
	}
	hosts := slices.SortedStableFunc(slices.Values(o.Hosts), func(a, b wire.Host) int { return load(b) - load(a) })
	hosts = hosts[:min(len(hosts), hostsOnOverview)]
	slices.SortFunc(hosts, func(a, b wire.Host) int { return cmp.Compare(a.ID, b.ID) })
	return hosts
}

// Queue returns the zero value for a group that has none.
func (o Overview) Queue(group domain.GroupID) wire.QueueSummary {
	if n := slices.IndexFunc(o.Queues, func(q wire.QueueSummary) bool { return q.Group == group }); n >= 0 {
		return o.Queues[n]
	}
	return wire.QueueSummary{}
}

// Chart is that of players, marked at the time shown.
func (o Overview) Chart() Chart {
	c := playersPlot(o.History).over(o.History, cmp.Or(o.At, o.History.To))
	if o.At > c.From && o.At <= c.To {
		c.Mark = c.x(o.At)
	}
	return c
}

// Ranges links to each range, of both the chart and the slider.
func (o Overview) Ranges() []Choice { return rangesAt(o.Place, o.History.Range) }

// Slider is in Unix seconds.
type Slider struct{ First, Last, Value int64 }

// Slider spans as much of the range as the log does.
func (o Overview) Slider() Slider {
	shown := cmp.Or(o.At, o.History.To)
	first := min(shown, max(o.History.From, o.LogBegins.Add(domain.Second)))
	return Slider{First: first.UTC().Unix(), Last: o.History.To.UTC().Unix(), Value: shown.UTC().Unix()}
}

// Headlines lists the latest events, newest first.
func (o Overview) Headlines() []wire.Event { return newestFirst(o.Latest.Items) }

func newestFirst[T any](oldestFirst []T) []T {
	reversed := slices.Clone(oldestFirst)
	slices.Reverse(reversed)
	return reversed
}
