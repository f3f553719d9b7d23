package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"spawner/domain"
)

// endOrder is a halt or a stop. It travels as the cause of a cancellation, so the
// first of each counts.
type endOrder struct{ domain.Order } //nolint:errname // It is an order first.

func (o endOrder) Error() string { return "the instance was ordered to " + string(o.Operation) }

// orderEnd passes a halt or a stop to the instance's goroutine.
func (in *instance) orderEnd(order domain.Order) {
	if order.Operation == domain.Halt {
		in.unwant(endOrder{order})
	} else {
		in.unkeep(endOrder{order})
	}
}

// gracePeriod is the grace that an order named, if any, and when it began.
type gracePeriod struct {
	grace domain.Duration
	given time.Time
}

// signalTimeLimit bounds what a persistent server gets beyond its grace, to act on a signal.
const signalTimeLimit = 30 * time.Second

// stop signals an ordinary server halfway through its grace. A persistent one may be saving
// its world, so it has all of the grace undisturbed, at every attempt, and never less than it started with.
func (d *directory) stop(ctx context.Context, runtime Runtime, id domain.InstanceID, r *record, n gracePeriod) (domain.Cutoff, error) {
	if !r.Persistent {
		left := max(r.grace(n.grace)-time.Since(n.given), 0)
		killed, err := runtime.Stop(ctx, id, Grace{Line: r.stopLine(), Console: left / 2, Total: left})
		return cutoffIf(killed), err
	}
	if r.Ended {
		return r.Cutoff, nil
	}
	status, err := inspect(ctx, runtime, id)
	if err != nil {
		return "", err
	}
	asked, killed := status.Phase == Running, false
	if asked {
		if d.isFrozen(id) {
			_ = d.thaw(ctx, runtime, id) // If the runtime fails, so does the stop.
		}
		if d.savingIsOff(id) {
			_ = typeLine(ctx, runtime, id, saveOn) // If the console fails, so does the stop command.
		}
		grace := max(r.grace(n.grace), r.grace(0))
		killed, err = runtime.Stop(ctx, id, Grace{Line: r.stopLine(), Console: grace, Total: grace + min(grace/2, signalTimeLimit)})
		if err == nil {
			status, err = inspect(ctx, runtime, id)
		}
		if err != nil {
			return cutoffIf(killed), err
		}
	}
	r.Ended, r.Cutoff = true, cmp.Or(cutoffIf(killed), status.cutoff(asked))
	_ = d.saveRecord(id, *r) // Only a later agent would miss it.
	return r.Cutoff, nil
}

func cutoffIf(killed bool) domain.Cutoff {
	if killed {
		return domain.CutAtDeadline
	}
	return ""
}

func inspect(ctx context.Context, runtime Runtime, id domain.InstanceID) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	return runtime.Inspect(ctx, id)
}

func (r record) stopLine() string {
	if r.Configurator == domain.BungeeCordProxy {
		return "end"
	}
	return "stop"
}

// removalOf is the last report of an instance.
func removalOf(account domain.InstanceReport, cutoff domain.Cutoff) domain.InstanceReport {
	account.State, account.Killed, account.Cutoff = domain.RuntimeRemoved, cutoff == domain.CutAtDeadline, cutoff
	return account
}

// takeOrder returns the grace period of the order that ended ctx, if one of that kind did.
func (in *instance) takeOrder(ctx context.Context, operation domain.Operation) (_ gracePeriod, ordered bool) {
	order, found := errors.AsType[endOrder](context.Cause(ctx))
	if !found || order.Operation != operation {
		return gracePeriod{}, false
	}
	in.workOn(order.Command)
	return gracePeriod{order.Grace, time.Now()}, true
}

// halt carries out the halt order, if there is one, until a stop takes over.
func (in *instance) halt() {
	period, ordered := in.takeOrder(in.wanted, domain.Halt)
	if !ordered || in.state == domain.RuntimeExited {
		return
	}
	var status Status
	err := retry(in.kept, in.log, always, func() (err error) {
		if err := in.stop(in.kept, period); err != nil {
			return err
		}
		status, err = inspect(in.kept, in.agent.runtime, in.id)
		return err
	})
	if err == nil {
		in.fail(haltFailure(status, in.record.mask()))
		in.handInRemains(in.kept, in.record.Failure)
	}
}

func (in *instance) stop(ctx context.Context, period gracePeriod) error {
	cutoff, err := in.agent.dir.stop(ctx, in.agent.runtime, in.id, &in.record, period)
	in.cutoff = cmp.Or(in.cutoff, cutoff)
	return err
}

// remove carries out the stop order, if there is one, however many tries it takes.
func (in *instance) remove(ctx context.Context) {
	period, ordered := in.takeOrder(in.kept, domain.Stop)
	if !ordered {
		return
	}
	a := in.agent
	in.enter(domain.RuntimeStopping)
	err := retry(ctx, in.log, always, func() error {
		return a.dir.destroy(ctx, a.runtime, in.id, func() (domain.Cutoff, error) {
			if err := in.stop(ctx, period); err != nil {
				return in.cutoff, err
			}
			in.ended = true
			in.enter(domain.RuntimeStopping)
			in.handInLastRemains(ctx)
			in.leaveWorld()
			if in.output != nil {
				in.output.drain()
			}
			return in.cutoff, ctx.Err()
		})
	})
	if err != nil {
		return // The agent is ending. The tombstone makes the next one finish the job.
	}
	in.log.Info("server removed", "cutoff", in.cutoff)
	a.ports.release(in.record.Port)
	a.ports.release(in.record.RCONPort)

	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.instances, in.id)
	a.tombstones[in.id] = tombstone{writtenAt: time.Now(), cutoff: in.cutoff}
	in.state = domain.RuntimeRemoved
	a.reporter.note(removalOf(in.report(), in.cutoff))
}
