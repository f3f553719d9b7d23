package controller

import (
	"context"
	crand "crypto/rand"
	"errors"
	"math/rand/v2"
	"time"

	"spawner/domain"
	"spawner/eventstore"
)

const reloadPause = 100 * time.Millisecond

// takeOver claims a network's log and loads its state.
func takeOver(ctx context.Context, config Config) (*Owner, error) {
	o := &Owner{
		config:    config,
		writer:    config.Log.NewWriter(config.Name),
		work:      make(chan struct{}, 1),
		strangers: make(chan sighting, 64),
		filling:   newBatch(),
		clock:     newClock(),
	}
	return o, o.load(ctx)
}

// reload waits for the database for as long as it takes.
func (o *Owner) reload(ctx context.Context) error {
	o.drop()
	for pause := time.Duration(0); ; pause = min(2*pause+reloadPause, time.Second) {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		err := o.load(ctx)
		if err == nil {
			o.config.Metrics.reloads.Inc()
		}
		if err == nil || errors.Is(err, eventstore.ErrDeposed) || errors.Is(err, eventstore.ErrUnreadable) {
			return err
		}
		if ctx.Err() == nil && pause < time.Second {
			o.config.Logger.Warn("cannot load the network yet", "error", err)
		}
	}
}

// load claims the log only once the state is nearly current, so that an owner
// which is handing the network over goes on serving it until then.
func (o *Owner) load(ctx context.Context) (err error) {
	if err := o.writer.CheckClaim(ctx); err != nil {
		return err
	}
	log := o.config.Log
	state, at, err := o.config.RecentState(ctx)
	if err != nil {
		return err
	}
	claiming, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	head, err := o.writer.Claim(claiming)
	if err != nil {
		return err
	}
	if log.Advance(ctx, state, at, head) != nil { // a restored database lacks the recent state
		if state, err = log.Load(ctx, head); err != nil {
			return err
		}
	}
	o.committed.Store(int64(head.Position))

	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.survivePanic(&err)
	o.inFlight = nil
	o.listen(state, domain.TimeOf(time.Now()))
	return nil
}

// listen begins a spell of ownership, from which all silence is counted.
func (o *Owner) listen(state *domain.State, now domain.Time) {
	var seed [32]byte
	_, _ = crand.Read(seed[:]) // it never fails
	o.decider = domain.NewDecider(state, o.config.Settings, rand.NewChaCha8(seed), now)
	o.clock.lastRead = now
	_, effects, _ := domain.Decide(o.decider, now, ownRequest, domain.Resume{})
	effects.Observed = false // whatever follows waits for proof that the log is still this owner's
	o.record(effects)
}
