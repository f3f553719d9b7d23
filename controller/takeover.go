package controller

import (
	"context"
	crand "crypto/rand"
	"errors"
	"math/rand/v2"
	"time"

	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/backoff"
)

const reloadPause = 100 * time.Millisecond

// takeOver claims a network's log and loads its state.
func takeOver(ctx context.Context, gateway *Gateway, config ownerConfig) (*Owner, error) {
	o := &Owner{
		config:  config,
		gateway: gateway,
		writer:  config.Log.NewWriter(config.Name),
		work:    make(chan struct{}, 1),
		pause:   time.NewTimer(0),
		unknown: make(chan unknownServers, 64),
		filling: newBatch(),
		clock:   newClock(),
	}
	return o, o.load(ctx)
}

// reload waits for the database for as long as it takes.
func (o *Owner) reload(ctx context.Context) error {
	o.drop()
	var logged string
	for pauses := backoff.Between(reloadPause, time.Second); ctx.Err() == nil; pauses.Wait(ctx) {
		switch err := o.load(ctx); {
		case err == nil:
			o.config.Metrics.reloads.Inc()
			return nil
		case errors.Is(err, eventstore.ErrDeposed), errors.Is(err, eventstore.ErrUnreadable):
			return err
		case ctx.Err() == nil && err.Error() != logged:
			logged = err.Error()
			o.config.Logger.Warn("cannot load the network yet", "error", err)
		}
	}
	return nil
}

// load claims the log only once the state is nearly current, so that an owner
// which is handing the network over goes on serving it until then.
func (o *Owner) load(ctx context.Context) (err error) {
	if err := o.writer.CheckClaim(ctx); err != nil {
		return err
	}
	log := o.config.Log
	state, at, err := o.config.Follower.CopyState(ctx)
	if err != nil {
		return err
	}
	claiming, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	head, err := o.writer.Claim(claiming)
	if err != nil {
		return err
	}
	restored := log.Advance(ctx, state, at, head) != nil // a restored database lacks the recent state
	if restored {
		if state, err = log.Load(ctx, head); err != nil {
			return err
		}
	}
	o.committed.Store(int64(head.Position))
	reading := time.Now()
	now := domain.TimeOf(reading)
	setClock, err := o.findSetBack(ctx, state, now)
	if err != nil {
		return err
	} else if setClock != nil {
		o.config.Health.NoteClockJump(now.UTC().Sub(state.Time().UTC()))
	}
	restored = o.config.Follower.TakeRewound() || o.writer.FoundRestored() || restored

	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.survivePanic(&err)
	o.inFlight = nil
	o.clock.inherit(state.Time(), now, domain.Duration(o.config.Skew()))
	if o.clock.stalled(reading); setClock == nil {
		setClock = o.clock.setForward(state)
	}
	o.listen(state, now, setClock, domain.Resume{Restored: restored})
	return nil
}

// listen starts deciding from a state. The silence of servers and hosts counts only from now.
func (o *Owner) listen(state *domain.State, now domain.Time, setClock domain.Command[domain.Done], resume domain.Resume) {
	var seed [32]byte
	_, _ = crand.Read(seed[:]) // it never fails
	o.decider = domain.NewDecider(state, o.config.Settings, rand.NewChaCha8(seed), now)
	if setClock != nil {
		_, effects, _ := domain.Decide(o.decider, now, ownRequest, setClock)
		o.record(effects, atOnce)
	}
	_, effects, _ := domain.Decide(o.decider, now, ownRequest, resume)
	effects.Observed = false // whatever follows waits for proof that the log is still this owner's
	o.record(effects, atOnce)
}
