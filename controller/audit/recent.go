package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/projections"
)

// recentEvents is how many of the latest tickets or arrivals are searched for what has no index: a party, or the start of an ID.
const recentEvents = 300

// latest returns the last events that a query selects, newest first.
func (h History) latest(ctx context.Context, query eventstore.Query) ([]decodedEvent, error) {
	query.UpTo, query.Latest = h.Follower.Position(), true
	records, err := h.Log.Search(ctx, query)
	if err != nil {
		return nil, err
	}
	slices.Reverse(records)
	return decode(records)
}

// heldTicket finds a ticket that the state still has. It is zero if there is none.
func (h History) heldTicket(wanted func(*domain.Ticket) bool) domain.Ref {
	held, _ := projections.Read(h.Follower, func(state *domain.State) (domain.Ref, error) {
		for t := range state.Tickets() {
			if wanted(t) {
				return domain.Ref{Kind: domain.KindTicket, ID: string(t.ID)}, nil
			}
		}
		return domain.Ref{}, nil
	})
	return held
}

// completeID finds a ticket that is in use, or a recent ticket or player, by the start of its ID.
func (h History) completeID(ctx context.Context, short domain.Ref) (domain.Ref, error) {
	if short.Kind == domain.KindTicket {
		if held := h.heldTicket(func(t *domain.Ticket) bool { return strings.HasPrefix(string(t.ID), short.ID) }); held.ID != "" {
			return held, nil
		}
	}
	events, err := h.latest(ctx, eventstore.Query{Types: types{"ticket.queued", "player.joined"}, Limit: recentEvents})
	if err != nil {
		return short, err
	}
	for _, e := range events {
		for ref := range e.Refs {
			if ref.Kind == short.Kind && strings.HasPrefix(ref.ID, short.ID) {
				return ref, nil
			}
		}
	}
	return short, fmt.Errorf("%w: no recent %s has an ID that begins with %s", projections.ErrNotFound, short.Kind, short.ID)
}

// ticketOfParty finds the latest ticket of a party that is in a queue or a match, or has queued recently. It is zero if there is none.
func (h History) ticketOfParty(ctx context.Context, party domain.PartyID) (domain.Ref, error) {
	events, err := h.latest(ctx, eventstore.Query{Types: types{"ticket.queued"}, Limit: recentEvents})
	for _, e := range events {
		if queued, is := e.fact.(*domain.TicketQueued); is && queued.Party == party {
			return domain.Ref{Kind: domain.KindTicket, ID: string(queued.Ticket)}, nil
		}
	}
	return h.heldTicket(func(t *domain.Ticket) bool { return t.Party == party && t.State != domain.TicketStateLeft }), err
}

// MatchesOf returns a player's latest matches, newest first.
func (h History) MatchesOf(ctx context.Context, player domain.PlayerID, limit int) ([]wire.Session, error) {
	return concerned(ctx, h, h.Follower.ReadModels.Sessions, domain.KindSession, eventstore.Query{
		Concerns: []domain.Ref{{Kind: domain.KindPlayer, ID: player.String()}}, Types: types{"session.formed", "ticket.backfilled"}, Limit: limit,
	})
}

// FailedServers returns the servers that failed last, of a group or else of all. Most of them have stopped since.
func (h History) FailedServers(ctx context.Context, group domain.GroupID, limit int) ([]wire.Instance, error) {
	query := eventstore.Query{Types: types{"instance.failed"}, Limit: limit}
	if group != "" {
		query.Concerns = []domain.Ref{{Kind: domain.KindGroup, ID: string(group)}}
	}
	return concerned(ctx, h, h.Follower.ReadModels.Instances, domain.KindInstance, query)
}

// concerned returns what the latest events of a query concern, from the read model of that kind.
func concerned[E, D any](
	ctx context.Context, h History, table *projections.Table[E, D], kind domain.Kind, q eventstore.Query,
) ([]D, error) {
	events, err := h.latest(ctx, q)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(events))
	for n, e := range events {
		ids[n] = e.first(kind)
	}
	return table.FindAll(ctx, ids)
}
