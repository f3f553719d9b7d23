package projections

import (
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

// waits gathers who may be left waiting by a step. Most waits end within their step, and are not announced.
type waits struct {
	queued, seated []*domain.Ticket
	thinned        []*domain.Session
}

func (w *waits) reset() { *w = waits{w.queued[:0], w.seated[:0], w.thinned[:0]} }

func (w *waits) apply(step *frames, event *domain.Event, changes *domain.Changes) {
	switch fact := event.Fact.(type) {
	case *domain.TicketQueued:
		w.queued = append(w.queued, changes.Tickets...)
	case *domain.SessionFormed, *domain.TicketBackfilled:
		w.seated = append(w.seated, changes.Tickets...)
	case *domain.SessionMemberLeft, *domain.PlayerLeft:
		for _, session := range changes.Sessions {
			if !slices.Contains(w.thinned, session) {
				w.thinned = append(w.thinned, session)
			}
		}
	case *domain.TicketReturned:
		t := changes.Tickets[0]
		step.addWait(event.Position, event.Time, wire.Wait{Reason: wire.WaitReturned, Group: t.Group, Players: t.Players})
	case *domain.TransferDeferred:
		step.addWait(event.Position, event.Time, wire.Wait{Reason: wire.WaitNoHub, Players: fact.Players})
	}
}

func (w *waits) endStep(step *frames, state *domain.State) {
	for _, t := range w.queued {
		if t.State == domain.TicketStateQueued {
			step.addWait(t.Place, state.Time(), wire.Wait{Reason: wire.WaitQueued, Group: t.Group, Players: t.Players})
		}
	}
	for _, t := range w.seated {
		if t.State == domain.TicketStateSelected && state.Session(t.Session).State == domain.SessionStateWaitingForInstance {
			step.addWait(t.ChangedAt, state.Time(), wire.Wait{Reason: wire.WaitServerStarting, Group: t.Group, Players: t.Players})
		}
	}
	for _, session := range w.thinned {
		if players := session.Stranded(); len(players) > 0 {
			step.addWait(session.ChangedAt, state.Time(), wire.Wait{Reason: wire.WaitPlayerMissing, Group: session.Group, Players: players})
		}
	}
	w.reset()
}

func (f *frames) addWait(position domain.Position, at domain.Time, wait wire.Wait) {
	addFrame(f, wire.Envelope[wire.Wait]{ID: envelopeID('W', position), Type: wire.PlayersWaiting, OccurredAt: at, Payload: wait})
}
