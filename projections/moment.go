package projections

import (
	"cmp"

	"spawner/api/wire"
	"spawner/domain"
)

// MomentOf describes all that is live in a state, as it would have been seen at that time.
func MomentOf(state *domain.State, mark domain.LogMark, at domain.Time) wire.Moment {
	live := liveIn(state)
	return wire.Moment{
		LogMark: mark, Time: at, Groups: groupsOf(state, at), Hosts: hostsOf(state), Queues: queuesOf(state, at, QueueFilter{}),
		Players:   state.PlayersOnline(),
		Instances: documentsOf(live.Instances, func(i *domain.Instance) wire.Instance { return instanceOf(state, i) }),
		Sessions:  documentsOf(live.Sessions, func(s *domain.Session) wire.Session { return sessionRow(s).document }),
		Incidents: documentsOf(activatedIncidents(live), incidentOf),
	}
}

func incidentOf(i *domain.Incident) wire.Incident { return incidentRow(i).document }

func documentsOf[E, D any](entities []*E, documentOf func(*E) D) []D {
	documents := make([]D, len(entities))
	for n, entity := range entities {
		documents[n] = documentOf(entity)
	}
	return documents
}

// TicketsLimit is the most tickets that a read lists, since the follower stands still meanwhile.
const TicketsLimit = 10_000

// QueueFilter selects from the queues.
type QueueFilter struct {
	Group domain.GroupID
	// Head is how many tickets to list of each. With zero, the queues share [TicketsLimit].
	Head int
}

// Queues describes the queues of minigames, by ID.
func (f *Follower) Queues(filter QueueFilter) []wire.Queue {
	queues, _ := Read(f, func(state *domain.State) ([]wire.Queue, error) { return queuesOf(state, now(), filter), nil })
	return queues
}

func queuesOf(state *domain.State, at domain.Time, filter QueueFilter) []wire.Queue {
	queues, waiting := []wire.Queue{}, 0
	for g := range state.Groups() {
		if g.Census().QueuedTickets > 0 && (filter.Group == "" || g.ID == filter.Group) {
			waiting++
		}
	}
	head := cmp.Or(filter.Head, max(1, TicketsLimit/max(1, waiting)))
	for g := range state.Groups() {
		if g.Type != domain.Minigame || filter.Group != "" && g.ID != filter.Group {
			continue
		}
		census := g.Census()
		queue := wire.Queue{
			Group: g.ID, Length: census.QueuedTickets, Players: census.QueuedPlayers,
			WaitingFor: state.QueueBlocker(g, at), Tickets: []wire.QueuedTicket{},
		}
		for _, t := range g.Queue(head) {
			queue.Tickets = append(queue.Tickets, wire.QueuedTicket{
				ID: t.ID, Party: t.Party, Players: t.Players, QueuedAt: t.QueuedAt, Retries: t.Retries,
			})
		}
		queues = append(queues, queue)
	}
	return queues
}
