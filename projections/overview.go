package projections

import (
	"fmt"
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

// totalsOf sums the groups, but for their players, whom two groups may list at once.
func totalsOf(m wire.Moment) domain.Census {
	sum := domain.Census{Players: m.Players}
	for _, g := range m.Groups {
		census := g.Census
		sum.Active += census.Active
		sum.WarmReady += census.WarmReady
		sum.WarmPending += census.WarmPending
		sum.Draining += census.Draining
		sum.QueuedServers += census.QueuedServers
		sum.QueuedTickets += census.QueuedTickets
		sum.QueuedPlayers += census.QueuedPlayers
	}
	return sum
}

// Overview describes the network at a glance, as of one position.
func (f *Follower) Overview() wire.Overview {
	moment, _ := Read(f, func(state *domain.State) (wire.Moment, error) {
		open := &domain.Changes{Incidents: slices.Collect(state.Incidents())}
		return wire.Moment{
			LogMark: domain.LogMark{Position: state.Position()}, Players: state.PlayersOnline(),
			Groups: groupsOf(state, now()), Hosts: hostsOf(state), Queues: queuesOf(state, now(), QueueFilter{Head: 1}),
			Incidents: documentsOf(activatedIncidents(open), incidentOf),
		}, nil
	})
	return OverviewOf(moment)
}

// OverviewOf sums up a moment.
func OverviewOf(m wire.Moment) wire.Overview {
	overview := wire.Overview{
		Position: m.Position, Totals: totalsOf(m), Groups: m.Groups, Hosts: m.Hosts, Incidents: m.Incidents,
		Queues: make([]wire.QueueSummary, len(m.Queues)),
	}
	for n, queue := range m.Queues {
		overview.Queues[n] = wire.QueueSummary{Group: queue.Group, Players: queue.Players, WaitingFor: queue.WaitingFor}
		if len(queue.Tickets) > 0 {
			overview.Queues[n].OldestSince = queue.Tickets[0].QueuedAt
		}
	}
	return overview
}

// Variants describes a group's variants as its new servers get them, in the order of its file.
func (f *Follower) Variants(group domain.GroupID) ([]wire.GroupVariant, error) {
	return Read(f, func(state *domain.State) ([]wire.GroupVariant, error) {
		g := state.Group(group)
		if g == nil {
			return nil, fmt.Errorf("%w: no group has the ID %.80q", ErrNotFound, group)
		}
		variants := make([]wire.GroupVariant, len(g.Variants))
		for n, choice := range g.Variants {
			choice.Checksum = state.RolloutOf(g, choice).Serving.Checksum
			v := state.Variant(choice.Checksum)
			variants[n] = wire.GroupVariant{
				VariantChoice: choice, Revision: v.Revision, Layers: v.Layers, Image: v.Image, Resources: v.Resources, Ready: v.Ready,
				Startup: g.Startup[choice.ID].WithoutOutput(),
			}
		}
		return variants, nil
	})
}

// Detail adds to a session what only the state knows.
func (f *Follower) Detail(session wire.Session) wire.SessionDetail {
	detail, _ := Read(f, func(state *domain.State) (wire.SessionDetail, error) {
		detail := wire.SessionDetail{Session: session, Transfers: []wire.PendingTransfer{}}
		held := state.Session(session.ID)
		if held == nil {
			return detail, nil
		}
		if detail.Rules = held.Rules; !held.State.Terminal() {
			detail.Teams = held.Assignment().Recommended
		}
		listed := map[domain.TransferID]bool{}
		for _, member := range held.Members {
			if t := state.TransferOf(member.Player); t != nil && t.Session == held.ID && !listed[t.ID] {
				listed[t.ID] = true
				pending := wire.PendingTransfer{ID: t.ID, Target: t.Target, Awaited: t.Awaited(), ExpiresAt: t.ExpiresAt}
				detail.Transfers = append(detail.Transfers, pending)
			}
		}
		return detail, nil
	})
	return detail
}
