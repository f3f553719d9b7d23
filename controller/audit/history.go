// Package audit makes the event log answer questions. A [History] tells what
// happened and why, and a [Maintenance] proves that the log is whole, mends what
// derives from it, and prunes it.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"spawner/api/wire"
	"spawner/controller/freetext"
	"spawner/controller/players"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/projections"
)

// History reads one network's log, as far as its follower has seen. It changes nothing.
type History struct {
	Log      *eventstore.Log
	Follower *projections.Follower
	Names    players.Names
	Texts    freetext.Store
	// Trusted says that the reader may see console lines, what servers printed as they failed, and settings that may hold passwords.
	Trusted bool
}

func refuse(kind domain.RefusalKind, format string, args ...any) error {
	return &domain.Refusal{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Events returns the first events that the filter selects, or else the latest.
func (h History) Events(ctx context.Context, filter wire.EventFilter, limit int, latest bool) (events wire.Events, err error) {
	query, err := h.query(ctx, filter)
	if err != nil {
		return events, err
	}
	query.Limit, query.Latest = limit, latest
	records, err := h.Log.Search(ctx, query)
	if err != nil {
		return events, err
	}
	events = wire.Events{Items: make([]wire.Event, len(records)), Position: max(query.UpTo, query.After)}
	if !latest && len(records) == limit {
		events.Position = records[limit-1].Position
		events.More = events.Position < query.UpTo
	}
	decoded, err := decode(records)
	if err != nil {
		return events, err
	}
	texts, err := h.textsIn(ctx, decoded)
	if err != nil {
		return events, err
	}
	servers, err := h.serversIn(ctx, decoded)
	for n, e := range decoded {
		events.Items[n] = wire.Event{
			Line: (&narrator{servers: servers, texts: texts, trusted: h.Trusted}).line(e), Version: int(e.Version), Request: e.Request,
			Concerns: strings.Fields(e.Concerns), Body: h.bodyOf(e), Hash: e.Mark().LogMark().Hash,
		}
	}
	return events, err
}

// Pin checks a filter, and replaces a server's name, which a later server would take over, by its ID.
func (h History) Pin(ctx context.Context, filter wire.EventFilter) (_ wire.EventFilter, err error) {
	filter.Types = slices.Compact(slices.Sorted(slices.Values(filter.Types))) // each lengthens the query
	for _, wanted := range filter.Types {
		if !slices.ContainsFunc(domain.EventTypes(), func(t domain.EventType) bool { return wanted == t || wanted == eventstore.Family(t) }) {
			return filter, refuse(domain.Invalid, "no event has the type or family %.80q; the types are %s", wanted, list(domain.EventTypes()))
		}
	}
	filter.Actor, filter.Concerns = actorCalled(filter.Actor), slices.Clone(filter.Concerns)
	for n, ref := range filter.Concerns {
		if filter.Concerns[n], err = h.normalise(ctx, ref); err != nil {
			return filter, err
		}
	}
	return filter, nil
}

func (h History) query(ctx context.Context, filter wire.EventFilter) (query eventstore.Query, err error) {
	if filter, err = h.Pin(ctx, filter); err != nil {
		return query, err
	}
	head := h.Follower.Position()
	query = eventstore.Query{After: filter.After, UpTo: head, Concerns: filter.Concerns, Types: filter.Types, Actor: filter.Actor}
	if filter.UpTo != 0 {
		query.UpTo = min(head, filter.UpTo)
	}
	if filter.Since != 0 {
		first, err := h.Log.FirstAtOrAfter(ctx, filter.Since, head)
		if err != nil {
			return query, err
		}
		query.After = max(query.After, first-1)
	}
	if filter.Until != 0 {
		beyond, err := h.Log.FirstAtOrAfter(ctx, filter.Until+1, head)
		if err != nil {
			return query, err
		}
		query.UpTo = min(query.UpTo, beyond-1)
	}
	return query, nil
}

// ReplayAt returns the network as it stood at a time.
func (h History) ReplayAt(ctx context.Context, at domain.Time) (wire.Moment, error) {
	beyond, err := h.Log.FirstAtOrAfter(ctx, at+1, h.Follower.Position())
	if err != nil {
		return wire.Moment{}, err
	}
	return h.replay(ctx, beyond-1, at)
}

// ReplayTo returns the network as it stood after the last whole step up to a position.
func (h History) ReplayTo(ctx context.Context, position domain.Position) (wire.Moment, error) {
	if head := h.Follower.Position(); position > head {
		return wire.Moment{}, refuse(domain.NotFound, "the log has no position %d yet: it ends at %d", position, head)
	}
	return h.replay(ctx, position, 0)
}

func (h History) replay(ctx context.Context, position domain.Position, at domain.Time) (moment wire.Moment, err error) {
	var state *domain.State
	mark, err := h.Log.LastStepEnd(ctx, position)
	if err == nil {
		state, err = h.Log.Load(ctx, mark)
	}
	if err != nil {
		return moment, explainUnreadable(err)
	}
	return projections.MomentOf(state, mark.LogMark(), max(at, state.Time())), nil
}

func explainUnreadable(err error) error {
	if errors.Is(err, eventstore.ErrPruned) {
		return refuse(domain.NotFound, "%v", err)
	} else if damage, damaged := errors.AsType[*eventstore.DamageError](err); damaged {
		return refuse(domain.Conflict, "%v; `spawner audit verify` says more", damage)
	}
	return err
}

// decodedEvent is a record with its fact.
type decodedEvent struct {
	*eventstore.Record
	fact domain.Fact
	// alike counts the events that are told together with this one.
	alike int
}

func decode(records []eventstore.Record) (decoded []decodedEvent, err error) {
	decoded = make([]decodedEvent, len(records))
	for n := range records {
		decoded[n].Record = &records[n]
		if decoded[n].fact, err = records[n].Fact(); err != nil {
			return nil, refuse(domain.Conflict, "%v", err)
		}
	}
	return decoded, nil
}

// ids lists the entities of a kind that the event concerns.
func (e decodedEvent) ids(kind domain.Kind) (ids []string) {
	for ref := range e.Refs {
		if ref.Kind == kind {
			ids = append(ids, ref.ID)
		}
	}
	return ids
}

// first is "" if the event concerns nothing of the kind.
func (e decodedEvent) first(kind domain.Kind) string { return append(e.ids(kind), "")[0] }

// server is what sentences need to know of an instance beyond its ID.
type server struct {
	name string
	// lost says that it failed or has been told to stop.
	lost bool
}

// serversIn looks up the instances that the events mention: in the state, or else in the read model.
func (h History) serversIn(ctx context.Context, decoded []decodedEvent) (map[domain.InstanceID]server, error) {
	var ids []string
	for _, e := range decoded {
		switch ids = append(ids, e.ids(domain.KindInstance)...); fact := e.fact.(type) {
		case *domain.TransferOrdered:
			ids = append(ids, string(fact.Source))
		case *domain.InstanceCreated:
			ids = append(ids, string(fact.Replaces))
		}
	}
	slices.Sort(ids)
	servers := map[domain.InstanceID]server{}
	forgotten, _ := projections.Read(h.Follower, func(state *domain.State) ([]string, error) {
		return slices.DeleteFunc(slices.Compact(ids), func(id string) bool {
			i := state.Instance(domain.InstanceID(id))
			if i != nil {
				servers[i.ID] = server{i.Name(), !i.State.Active()}
			}
			return i != nil || id == ""
		}), nil
	})
	if len(forgotten) == 0 {
		return servers, nil
	}
	instances, err := h.Follower.ReadModels.Instances.FindAll(ctx, forgotten)
	for _, i := range instances {
		servers[i.ID] = server{i.Name, !i.State.Active()}
	}
	return servers, err
}
