package controller

import (
	"cmp"
	"context"
	"time"

	"spawner/domain"
	"spawner/eventstore"
)

const (
	// pulse is the longest that the owner goes without reading the time.
	pulse = time.Second
	// stallLimit is the gap between readings that only a frozen process or a stepped clock explains.
	stallLimit        = 5 * domain.Second
	reconcileInterval = 5 * time.Second
	vitalsInterval    = 5 * time.Second
	// tickPause lets the deadlines of a large network share their wake-ups.
	tickPause = 20 * domain.Millisecond
)

var ownRequest = domain.Request{Actor: domain.Spawner}

// clock rings for the earliest deadline. The owner's lock guards it.
type clock struct {
	alarm    *time.Timer
	ringsAt  domain.Time
	rangAt   domain.Time
	lastRead domain.Time
	readAt   time.Time // the same moment, by the clock that cannot jump
	jump     jump      // the latest one forward
}

type jump struct {
	by domain.Duration
	to domain.Time
}

func newClock() clock { return clock{alarm: time.NewTimer(0)} }

func (c *clock) wakeAt(at domain.Time) {
	if at > c.rangAt { // an earlier one is left over from the last tick
		at = max(at, c.rangAt.Add(tickPause))
	}
	if at != 0 && (c.ringsAt == 0 || at < c.ringsAt) {
		c.ringsAt = at
		c.alarm.Reset(time.Until(at.UTC()))
	}
}

// stalled notes a reading, and whether the time of day has run ahead of the time that has passed since the last.
func (c *clock) stalled(reading time.Time) bool {
	last, now := c.lastRead, domain.TimeOf(reading)
	stalled := last.Add(stallLimit) < now
	if now.Add(domain.ClockSlack) < last {
		c.jump = jump{}
	} else if stalled && last != 0 {
		if by := domain.Duration(now.UTC().Sub(last.UTC()) - reading.Sub(c.readAt)); by > domain.ClockSlack {
			c.jump = jump{by, now}
		}
	}
	c.lastRead, c.readAt = now, reading
	return stalled
}

// inherit takes a clock that is ahead of the database's for one that has jumped, if the log's was not ahead.
func (c *clock) inherit(logged, now domain.Time, skew domain.Duration) {
	if c.lastRead == 0 && logged != 0 && skew >= domain.SkewLimit && logged <= now.Add(domain.ClockSlack-skew) {
		c.jump = jump{skew, now}
	}
}

// setForward returns nil unless the state is from before a jump. It is so again if the jump's event could not be stored.
func (c *clock) setForward(state *domain.State) domain.Command[domain.Done] {
	if state.Time() >= c.jump.to {
		return nil
	}
	return domain.SetClockForward{By: c.jump.by}
}

// wentBack also counts a time that was only read, since the decider would stamp its events with that.
func (c *clock) wentBack(now, logged domain.Time) bool {
	return now.Add(domain.ClockSlack) < max(logged, c.lastRead)
}

// findSetBack returns nil unless the log is ahead of the clock.
func (o *Owner) findSetBack(ctx context.Context, state *domain.State, now domain.Time) (domain.Command[domain.Done], error) {
	if state.Time() <= now.Add(domain.ClockSlack) {
		return nil, nil
	}
	first, err := o.config.Log.FirstAtOrAfter(ctx, now+1, state.Position())
	if err != nil {
		return nil, err
	}
	records, err := o.config.Log.At(ctx, []domain.Position{first})
	if err != nil || len(records) == 0 {
		return nil, cmp.Or(err, eventstore.ErrFenced)
	}
	if records[0].Type == new(domain.ClockSetForward).Type() {
		return domain.SetClockBack{To: now, Since: now + 1}, nil
	}
	return domain.SetClockBack{To: now, Since: records[0].Time}, nil
}

func (o *Owner) keepTime(ctx context.Context) {
	pulses, reconciliations := time.Tick(pulse), time.Tick(reconcileInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-reconciliations:
			tell(o, domain.Spawner, domain.Reconcile{})
			continue
		case <-pulses:
			o.confirm() // otherwise a deposed owner could go on swallowing heartbeats
		case <-o.clock.alarm.C:
		}
		o.mu.Lock()
		o.clock.ringsAt, o.clock.rangAt = 0, domain.TimeOf(time.Now())
		o.mu.Unlock()
		tell(o, domain.Spawner, domain.Tick{})
	}
}

func (o *Owner) keepSavingVitals(ctx context.Context) {
	readModels := o.config.Follower.ReadModels
	for saves := time.Tick(vitalsInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-saves:
		}
		tps, ofHosts := o.takeVitals()
		o.config.Sampler.HearTPS(tps, domain.TimeOf(time.Now()))
		if len(ofHosts) > 0 {
			o.gateway.TaskRan(ctx, "host vitals", readModels.SaveHostVitals(ctx, ofHosts))
		}
	}
}

func (o *Owner) takeVitals() (map[domain.TPSSource]domain.TPSTotal, map[domain.HostID]domain.HostVitals) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.decider == nil {
		return nil, nil
	}
	return o.decider.TakeTPS(), o.decider.HostVitals()
}
