package audit

import (
	"context"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/domain/rehearsal"
	"spawner/eventstore"
)

// Rehearse plays a stretch of the log again, with changes. A stretch that reaches into the future ends now.
func (h History) Rehearse(ctx context.Context, request wire.RehearsalRequest) (rehearsal.Comparison, error) {
	from, to := request.From, domain.TimeOf(time.Now())
	if request.To != 0 {
		to = min(to, request.To)
	}
	if err := request.Check(from, to); err != nil {
		return rehearsal.Comparison{}, err
	}
	past, err := h.readPast(ctx, from, to, request.Changes)
	if err != nil {
		return rehearsal.Comparison{}, explainUnreadable(err)
	}
	return past.Rehearse(ctx, request.Changes)
}

func (h History) readPast(ctx context.Context, from, to domain.Time, changes rehearsal.Changes) (*rehearsal.Past, error) {
	first, err := h.markAt(ctx, from.Add(-rehearsal.LeadIn))
	if err != nil {
		return nil, err
	}
	last, err := h.markAt(ctx, to)
	if err != nil {
		return nil, err
	}
	state, err := h.Log.Load(ctx, first)
	if err != nil {
		return nil, err
	}
	past := rehearsal.NewPast(state, from, to)
	return past, h.Log.Replay(ctx, state, first, last, func(event *domain.Event, changed *domain.Changes) error {
		past.See(event, changed)
		return changes.CheckSize(past)
	})
}

// markAt ends the last step up to a time.
func (h History) markAt(ctx context.Context, at domain.Time) (eventstore.Mark, error) {
	beyond, err := h.Log.FirstAtOrAfter(ctx, at+1, h.Follower.Position())
	if err != nil {
		return eventstore.Mark{}, err
	}
	return h.Log.LastStepEnd(ctx, beyond-1)
}
