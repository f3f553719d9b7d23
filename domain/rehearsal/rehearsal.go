package rehearsal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"spawner/domain"
)

// The bounds of a rehearsal.
const (
	LeastLoad   = 0.1
	MostLoad    = 10
	LongestSpan = 31 * 24 * domain.Hour
	// ArrivalsLimit counts the parties that queue, after the load has multiplied them.
	ArrivalsLimit = 10_000_000
)

// UnknownBoot is assumed for a group none of whose servers has been ready.
const UnknownBoot = 30 * domain.Second

// never is a silence that outlasts any rehearsal, so that no server or host has to report.
const never = 2 * LongestSpan

// Changes is what a rehearsal does differently.
type Changes struct {
	// Configuration takes the place of the groups that files own. Without it, they are as they were at the end of the time.
	Configuration *domain.Configuration `json:"configuration,omitempty"`
	// Load multiplies the players. Zero leaves them as they were.
	Load         float64         `json:"load,omitempty"`
	WithoutHosts []domain.HostID `json:"withoutHosts,omitempty"`
}

// Comparison sets a rehearsal beside what really happened.
type Comparison struct {
	From      domain.Time    `json:"from"`
	To        domain.Time    `json:"to"`
	Real      NetworkOutcome `json:"real"`
	Rehearsed NetworkOutcome `json:"rehearsed"`
	// Untimed lists the groups whose boots are assumed to take [UnknownBoot].
	Untimed []domain.GroupID `json:"untimedGroups,omitempty"`
}

func invalid(format string, args ...any) error {
	return &domain.Refusal{Kind: domain.Invalid, Message: fmt.Sprintf(format, args...)}
}

// Check refuses what is wrong whatever the past, so that none of that has to be read first.
func (c Changes) Check(from, to domain.Time) error {
	switch {
	case from <= 0 || from >= to:
		return invalid("from must lie before to, and in the past")
	case to > from.Add(LongestSpan):
		return invalid("from and to may be at most %d days apart", LongestSpan/(24*domain.Hour))
	case c.Load != 0 && !(c.Load >= LeastLoad && c.Load <= MostLoad):
		return invalid("load must be from %v to %v, not %v", LeastLoad, MostLoad, c.Load)
	case c.Configuration == nil:
		return nil
	}
	listed := map[domain.GroupID]bool{}
	for _, spec := range c.Configuration.Groups {
		if problem, found := spec.FirstProblem(); found {
			return invalid("group %.80q: %s", spec.ID, problem)
		} else if listed[spec.ID] {
			return invalid("group %.80q is listed twice", spec.ID)
		}
		listed[spec.ID] = true
	}
	return nil
}

// CheckSize refuses a past that has more arrivals than can be rehearsed.
func (c Changes) CheckSize(p *Past) error {
	if float64(len(p.arrivals))*max(c.Load, 1) > ArrivalsLimit {
		return invalid("more than %d parties would queue: rehearse a shorter time, or a lower load", ArrivalsLimit)
	}
	return nil
}

// Rehearse ends the past, and plays it again. The same past and changes always give the same report.
func (p *Past) Rehearse(ctx context.Context, c Changes) (Comparison, error) {
	if p.begins == 0 {
		return Comparison{}, invalid("the network had no server before %s, so there is nothing to rehearse", p.tally.to)
	}
	stage, err := p.stage(c)
	if err != nil {
		return Comparison{}, err
	}
	report := Comparison{From: max(p.tally.from, p.begins), To: p.tally.to}
	for _, g := range stage.Groups {
		if g.Enabled && len(p.habitsOf(g.ID).boots) == 0 {
			report.Untimed = append(report.Untimed, g.ID)
		}
	}
	w := newWorld(p, domain.Restore(stage), cmp.Or(c.Load, 1))
	if err := w.run(ctx); err != nil {
		return Comparison{}, err
	}
	boot := func(group domain.GroupID) domain.Time { return p.habitsOf(group).usualBoot() }
	report.Real, report.Rehearsed = p.tally.close(boot), w.tally.close(boot)
	for _, h := range p.hosts {
		room := h.Allocatable()
		report.Real.Room = sum(report.Real.Room, room)
		if !slices.Contains(c.WithoutHosts, h.ID) {
			report.Rehearsed.Room = sum(report.Rehearsed.Room, room)
		}
	}
	return report, nil
}

func sum(a, b domain.Resources) domain.Resources {
	return domain.Resources{CPU: a.CPU + b.CPU, Memory: a.Memory + b.Memory}
}

// stage is the network that the rehearsal begins with: its hosts and groups, and no server.
func (p *Past) stage(c Changes) (stage domain.Snapshot, _ error) {
	hosts := slices.Sorted(maps.Keys(p.hosts))
	for _, id := range c.WithoutHosts {
		if !slices.Contains(hosts, id) {
			return stage, invalid("host %.80q took no work in that time; those that did are %q", id, hosts)
		}
	}
	for _, id := range hosts {
		if !slices.Contains(c.WithoutHosts, id) {
			stage.Hosts = append(stage.Hosts, new(p.hosts[id]))
		}
	}
	specs, variants := p.files(c.Configuration)
	for _, spec := range specs {
		for _, choice := range spec.Variants {
			v, known := variants[choice.Checksum]
			if !known || v.Resources.CPU <= 0 || v.Resources.Memory <= 0 {
				return stage, invalid("group %s needs variant %.80q, with some CPU and memory", spec.ID, choice.ID)
			}
			stage.Variants = append(stage.Variants, &domain.Variant{
				ID: choice.ID, Revision: v.Revision, Checksum: v.Checksum, Resources: v.Resources, Ready: domain.ReadyByBridge,
			})
		}
		stage.Groups = append(stage.Groups, &domain.Group{GroupSpec: p.understudy(spec)})
	}
	return stage, nil
}

// files keeps the groups that were made through the API, whatever the configuration.
func (p *Past) files(given *domain.Configuration) (specs []domain.GroupSpec, variants map[domain.Checksum]domain.Variant) {
	variants = map[domain.Checksum]domain.Variant{}
	if given != nil {
		specs = slices.Clone(given.Groups)
		for _, v := range given.Variants {
			variants[v.Checksum] = v
		}
	}
	for g := range p.state.Groups() {
		if given != nil && (g.File != "" || slices.ContainsFunc(given.Groups, func(spec domain.GroupSpec) bool { return spec.ID == g.ID })) {
			continue
		}
		specs = append(specs, g.GroupSpec)
		for _, choice := range g.Variants {
			variants[choice.Checksum] = *p.state.Variant(choice.Checksum)
		}
	}
	return specs, variants
}

// understudy is a group without what only a real agent or bridge could do: report, keep a world, or hand a port over.
func (p *Past) understudy(spec domain.GroupSpec) domain.GroupSpec {
	spec.Timeouts.PlayerStale, spec.Timeouts.Health = never, never
	spec.Schedule = slices.DeleteFunc(slices.Clone(spec.Schedule), func(e domain.ScheduleEntry) bool {
		return e.Action != domain.ScheduledCapacity
	})
	if spec.IsProxy() {
		spec.Timeouts.InstanceLifetime = 0
	}
	if spec.Type == domain.Persistent {
		home := spec.Host
		if g := p.state.Group(spec.ID); g != nil {
			home = cmp.Or(home, g.Home)
		}
		if spec.Type, spec.Host = domain.Plain, ""; home != "" {
			spec.Placement = domain.Placement{Exclusive: true, Hosts: []domain.HostRule{{Name: string(home)}}}
		}
	}
	return spec
}
