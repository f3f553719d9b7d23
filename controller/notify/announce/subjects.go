package announce

import (
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/bus"
)

// The kinds of thing that have subjects under "event".
const (
	server           = "server"
	group            = "group"
	persistentServer = "persistent-server"
	blueprint        = "blueprint"
)

type serverStatus struct {
	phase domain.Phase
	state domain.InstanceState
}

func starting(p domain.Phase) bool {
	return p == domain.PhaseQueued || p == domain.PhasePreparing || p == domain.PhaseStarting
}

func serving(p domain.Phase) bool { return p == domain.PhaseAvailable || p == domain.PhaseInGame }

func over(p domain.Phase) bool { return p == domain.PhaseCleanup || p == domain.PhaseStopped }

func (a *Announcer) remember(i *domain.Instance) {
	if i.State == domain.InstanceStateStopped {
		delete(a.servers, i.ID)
	} else {
		a.servers[i.ID] = serverStatus{i.Phase(), i.State}
	}
}

// hearServer costs one look-up for an event that leaves the server's status as it was, as most joins do.
func (a *Announcer) hearServer(event *domain.Event, i *domain.Instance) {
	before, known := a.servers[i.ID]
	now := serverStatus{i.Phase(), i.State}
	_, adjusted := event.Fact.(*domain.InstanceAdjusted)
	if now == before && !adjusted || !known && now.state == domain.InstanceStateStopped {
		return
	}
	if a.remember(i); !a.shouldAnnounce(event) {
		return
	}
	if before.phase == domain.PhaseStopping && now.phase == domain.PhaseStopped { // its files went too quickly to be reported
		cleanup := serverStatus{domain.PhaseCleanup, before.state}
		a.announceServer(event, i, before, cleanup, false)
		before = cleanup
	}
	a.announceServer(event, i, before, now, adjusted)
}

func (a *Announcer) announceServer(event *domain.Event, i *domain.Instance, before, now serverStatus, adjusted bool) {
	reason, adjustments := i.Failure.Reason, i.Adjustments
	adjustments.Properties = adjustments.Properties.Concealed() // viewers subscribe too
	a.send(&wire.ServerAnnouncement{
		Announcement: a.heading(event), Instance: i.ID, Name: i.Name(), Group: i.Group, Number: i.Number,
		State: now.phase, PreviousState: before.phase, LifecycleState: now.state,
		Host: i.Host, Endpoint: i.Endpoint, Variant: i.Variant, Resources: i.Resources, PlayerCount: i.PlayerCount(), Adjustments: adjustments,
		Crashed: reason != "" && reason != domain.CreateCancelled && reason != domain.Forgotten,
		Failure: i.Failure.WithoutOutput(), DrainReason: i.DrainReason,
	}, a.serverSubjects(i, before, now, adjusted)...)
}

func (a *Announcer) serverSubjects(i *domain.Instance, before, now serverStatus, adjusted bool) (subjects []string) {
	network := a.config.Network
	started, stopped := starting(before.phase) && serving(now.phase), !over(before.phase) && over(now.phase)
	if now != before {
		subjects = append(subjects, bus.ServerStatusSubject(network, i.ID))
	}
	if stopped {
		subjects = append(subjects, bus.ServerStoppedSubject(network, i.ID))
	}
	for _, change := range [...]struct {
		happened   bool
		kind, verb string
	}{
		{now.phase != before.phase, server, "state-changed"},
		{adjusted, server, "updated"},
		{started, server, "started"},
		{started && a.persistent[i.Group], persistentServer, "started"},
		{stopped, server, "stopped"},
		{stopped && a.persistent[i.Group], persistentServer, "stopped"},
		{now.state == domain.InstanceStateStopped, server, "deleted"},
	} {
		if change.happened {
			subjects = append(subjects, bus.AnnouncementSubject(network, change.kind, change.verb))
		}
	}
	return subjects
}

func (a *Announcer) hearCatalog(event *domain.Event) {
	tell := func(kind, verb string, body any) {
		if a.shouldAnnounce(event) {
			a.send(body, bus.AnnouncementSubject(a.config.Network, kind, verb))
		}
	}
	switch fact := event.Fact.(type) {
	case *domain.GroupConfigured:
		spec := &fact.Group
		_, known := a.persistent[spec.ID]
		a.persistent[spec.ID] = spec.Type == domain.Persistent
		tell(kindOf(spec.Type), verbFor(!known), &wire.GroupAnnouncement{
			Announcement: a.heading(event), Group: spec.ID, Name: spec.DisplayName(), Configuration: new(spec.Concealed()),
		})
	case *domain.GroupDeleted:
		delete(a.persistent, fact.Group)
		tell(kindOf(fact.GroupType), "deleted", &wire.GroupAnnouncement{Announcement: a.heading(event), Group: fact.Group, Name: fact.Name})
	case *domain.BlueprintDefined:
		tell(blueprint, verbFor(fact.New), &wire.BlueprintAnnouncement{
			Announcement: a.heading(event), Blueprint: fact.Blueprint.ID, Name: fact.Blueprint.Name,
		})
	case *domain.BlueprintDeleted:
		tell(blueprint, "deleted", &wire.BlueprintAnnouncement{Announcement: a.heading(event), Blueprint: fact.Blueprint, Name: fact.Name})
	}
}

func kindOf(groupType domain.GroupType) string {
	if groupType == domain.Persistent {
		return persistentServer
	}
	return group
}

func verbFor(created bool) string {
	if created {
		return "created"
	}
	return "updated"
}
