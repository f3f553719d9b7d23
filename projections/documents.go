package projections

import (
	"maps"
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

// Documents copy whatever the state may later change.

func instanceRow(i *domain.Instance) row[wire.Instance] {
	return row[wire.Instance]{
		id: string(i.ID), name: i.Name(), group: i.Group, state: string(i.State),
		live: i.State != domain.InstanceStateStopped, beganAt: i.CreatedAt,
		version: i.ChangedAt, document: wire.Instance{
			ID: i.ID, Name: i.Name(), Group: i.Group, Variant: i.Variant, Revision: i.Revision,
			State: i.State, Phase: i.Phase(), Adjustments: i.Adjustments, Availability: i.Availability(),
			Host: i.Host, Endpoint: i.Endpoint, Resources: i.Resources,
			Session: i.Session, PlayerCount: i.PlayerCount(), Silent: i.Silent, Command: i.Command,
			StartReason: i.Reason, DrainReason: i.DrainReason, Failure: i.Failure, Killed: i.Killed,
			CreatedAt: i.CreatedAt, StartedAt: i.StartedAt, ReadyAt: i.ReadyAt, StoppedAt: i.StoppedAt,
		},
	}
}

// instanceOf describes a server for a reader, as [Follower.presentInstances] does a stored one.
func instanceOf(state *domain.State, i *domain.Instance) wire.Instance {
	document := instanceRow(i).document
	presentInstance(state, &document)
	return document
}

func (f *Follower) presentInstances(documents []*wire.Instance) {
	_, _ = Read(f, func(state *domain.State) (bool, error) {
		for _, document := range documents {
			presentInstance(state, document)
		}
		return true, nil
	})
}

// presentInstance drops the output that older logs have, and adds what only the state holds.
func presentInstance(state *domain.State, document *wire.Instance) {
	document.Failure = document.Failure.WithoutOutput()
	i := state.Instance(document.ID)
	if i == nil {
		return
	}
	document.InstanceDeadlines = i.Deadlines()
	if h := state.Host(i.Host); h != nil && i.State.Active() {
		document.Hung, document.HostOffline = i.Hung, h.Health == domain.HostOffline
	}
}

func sessionRow(s *domain.Session) row[wire.Session] {
	return row[wire.Session]{
		id: string(s.ID), group: s.Group, state: string(s.State), live: !s.State.Terminal(), beganAt: s.FormedAt,
		version: s.ChangedAt, document: wire.Session{
			ID: s.ID, Group: s.Group, State: s.State, Instance: s.Instance, Revision: s.Revision,
			Members: slices.Clone(s.Members), Deadlines: s.Deadlines,
			Private: s.Private, Spectators: slices.Clone(s.Spectators),
			FormedAt: s.FormedAt, StartedAt: s.StartedAt, EndedAt: s.EndedAt,
			EndReason: s.EndReason, EndDetail: s.EndDetail, Results: s.Results,
		},
	}
}

// activatedIncidents leaves out troubles that have not lasted.
func activatedIncidents(changes *domain.Changes) (activated []*domain.Incident) {
	for _, incident := range changes.Incidents {
		if incident.ActivatedAt != 0 {
			activated = append(activated, incident)
		}
	}
	return activated
}

func incidentRow(i *domain.Incident) row[wire.Incident] {
	return row[wire.Incident]{
		id: string(i.ID), name: string(i.Kind), group: i.Group, state: string(i.State), live: i.ResolvedAt == 0, beganAt: i.OpenedAt,
		version: i.ChangedAt, document: wire.Incident{
			ID: i.ID, State: i.State, Subject: i.Subject, Finding: i.Finding,
			OpenedAt: i.OpenedAt, ActivatedAt: i.ActivatedAt, UpdatedAt: i.UpdatedAt, ResolvedAt: i.ResolvedAt,
		},
	}
}

// Groups describes every group, by ID.
func (f *Follower) Groups() []wire.Group {
	groups, _ := Read(f, func(state *domain.State) ([]wire.Group, error) { return groupsOf(state, now()), nil })
	return groups
}

func groupOf(state *domain.State, g *domain.Group, at domain.Time) wire.Group {
	startup := maps.Clone(g.Startup)
	for variant, policy := range startup {
		startup[variant] = policy.WithoutOutput()
	}
	group := wire.Group{
		GroupSpec: g.GroupSpec, Census: g.Census(), Blocker: state.GroupBlocker(g, at),
		Startup: startup, PinnedHost: g.PinnedHost(), Divergence: state.Divergence(g),
	}
	if bounds := g.Bounds(); bounds != g.Capacity {
		group.Raised = bounds
	}
	if g.Floats() {
		group.Outlook = new(g.Outlook())
	}
	return group
}

func groupsOf(state *domain.State, at domain.Time) []wire.Group {
	groups := []wire.Group{}
	for g := range state.Groups() {
		groups = append(groups, groupOf(state, g, at))
	}
	return groups
}

// Hosts describes every host, by ID.
func (f *Follower) Hosts() []wire.Host {
	hosts, _ := Read(f, func(state *domain.State) ([]wire.Host, error) { return hostsOf(state), nil })
	return hosts
}

func hostsOf(state *domain.State) []wire.Host {
	hosts := []wire.Host{}
	for h := range state.Hosts() {
		hosts = append(hosts, wire.Host{
			ID: h.ID, Health: h.Health, Admin: h.Admin, Doubt: h.Doubt,
			Offer: h.Offer, Settings: h.Settings, Allocatable: h.Allocatable(), Reserved: h.Reserved(), Instances: h.InstanceCount(),
			CreatedAt: h.CreatedAt, UpdatedAt: h.UpdatedAt, JoinedAt: h.JoinedAt, DeactivatedAt: h.DeactivatedAt, Update: h.Update,
		})
	}
	return hosts
}

// PlacedInstances counts the instances that hosts have.
func (f *Follower) PlacedInstances() int {
	count, _ := Read(f, func(state *domain.State) (count int, _ error) {
		for h := range state.Hosts() {
			count += h.InstanceCount()
		}
		return count, nil
	})
	return count
}
