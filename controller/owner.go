package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"spawner/controller/health"
	"spawner/controller/monitoring"
	"spawner/controller/secrets"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/auth"
	"spawner/internal/bus"
	"spawner/projections"
)

var (
	// ErrUnavailable means that the command may or may not have taken effect. A
	// retry under the same request ID takes effect once.
	ErrUnavailable = errors.New("the log cannot be written just now")
	// errNotTaken is an [ErrUnavailable] that leaves no doubt.
	errNotTaken = fmt.Errorf("%w: the network has no working owner", ErrUnavailable)
)

// ownerConfig is what an owner needs.
type ownerConfig struct {
	Network domain.NetworkID
	// Name is what the log records as its owner.
	Name     string
	Settings domain.Settings
	Key      auth.Key
	Secrets  *secrets.Store
	Log      *eventstore.Log
	Relay    *eventstore.Relay
	Fleet    *bus.Fleet
	// Follower has the state that the owner starts from, and stores what hosts last said.
	Follower *projections.Follower
	Sampler  *monitoring.Sampler
	Health   *health.Watch
	// Skew is how far this controller's clock is ahead of the database's.
	Skew func() time.Duration
	// Duties run for as long as the network is owned.
	Duties  []duty
	Metrics metrics
	Logger  *slog.Logger
}

// Owner decides for one network.
//
// Callers decide on their own goroutine, under a lock that covers no I/O. Their
// steps pile up in a batch, and one committer writes a batch while the next one
// fills, so a lone command commits at once and a flood shares its commits.
type Owner struct {
	config  ownerConfig
	gateway *Gateway
	writer  *eventstore.Writer

	work      chan struct{} // the committer has something to do
	pause     *time.Timer   // it will have, when this fires
	unknown   chan unknownServers
	committed atomic.Int64
	// failure is why the last attempt to store events failed.
	failure atomic.Pointer[error]

	mu sync.Mutex
	// decider is nil while the state in memory cannot be trusted.
	decider           *domain.Decider
	filling, inFlight *batch
	lastTaken         time.Time
	clock             clock
}

// run commits, keeps time and hears hosts until ctx ends (nil), or until the
// network is no longer this owner's to run.
func (o *Owner) run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return o.keepCommitting(ctx) })
	group.Go(func() error { return o.config.Fleet.Serve(ctx, hosts{o}) })
	startDuties(ctx, group, o.keepTime, o.keepSavingVitals, o.keepSortingUnknown)
	startDuties(ctx, group, o.config.Follower.ExpectHandovers, o.config.Relay.KeepStream)
	startDuties(ctx, group, o.config.Duties...)
	return group.Wait()
}

func (o *Owner) ready() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.decider != nil
}

// position is at or after every write that this owner has acknowledged.
func (o *Owner) position() domain.Position { return domain.Position(o.committed.Load()) }

// decide returns once all that its answer rests on is durable.
func decide[R any](o *Owner, request domain.Request, command domain.Command[R]) (R, error) {
	var none R
	result, basis, err := submit(o, request, command, atOnce)
	if err := basis.await(); err != nil {
		return none, err
	}
	return result, err
}

// submit does not wait. Its answer holds only once basis, if there is one, has been committed.
func submit[R any](o *Owner, request domain.Request, command domain.Command[R], haste haste) (_ R, basis *batch, _ error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return submitLocked(o, request, command, haste)
}

func submitLocked[R any](o *Owner, request domain.Request, command domain.Command[R], haste haste) (result R, basis *batch, err error) {
	if o.decider == nil {
		return result, nil, errNotTaken
	}
	if err := admit(command, o.filling.commands, o.config.Health.DiskFull()); err != nil {
		return result, nil, err
	}
	defer o.survivePanic(&err)
	reading := time.Now()
	now := domain.TimeOf(reading)
	if o.clock.wentBack(now, o.decider.Time()) {
		o.config.Logger.Warn("the clock went back; reloading the state")
		o.decider = nil
		o.wakeCommitter()
		return result, nil, errNotTaken
	}
	if o.clock.stalled(reading) {
		o.config.Logger.Warn("this process stood still, or its clock jumped; nobody is blamed for that silence")
		o.listen(o.decider.State, now, o.clock.setForward(o.decider.State), domain.Resume{})
	}
	result, effects, err := domain.Decide(o.decider, now, request, command)
	basis = o.record(effects, haste)
	if _, bare := any(result).(domain.Done); bare && err == nil && effects.OnlyObserved() {
		basis = nil // the answer to a heartbeat says nothing of the state
	}
	return result, basis, err
}

// survivePanic drops a state that a faulty rule has left half changed. The steps
// before that one are whole, and are still committed.
func (o *Owner) survivePanic(err *error) {
	if cause := recover(); cause != nil {
		o.config.Logger.Error("a rule failed; reloading the state", "panic", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("a rule failed: %v", cause)
		o.decider = nil
		o.wakeCommitter()
	}
}

// record adds a step to the filling batch, and returns the batch that its answer waits for.
func (o *Owner) record(effects domain.Effects, haste haste) *batch {
	o.clock.wakeAt(o.decider.NextWake())
	if effects.OnlyObserved() {
		if len(o.filling.steps) > 0 {
			o.commitFilling(haste)
			return o.filling
		}
		return o.inFlight
	}
	o.filling.add(effects)
	o.commitFilling(haste)
	return o.filling
}

// confirm returns the batch that will prove the log still this owner's.
func (o *Owner) confirm() *batch {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.decider == nil {
		return nil
	}
	return o.record(domain.Effects{}, atOnce)
}
