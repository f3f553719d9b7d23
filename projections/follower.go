// Package projections serves every read. A [Follower] folds a network's committed
// events with the domain's own apply, and projections map what each event
// changed: to read models in PostgreSQL, and to views in memory.
package projections

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/domain"
	"spawner/eventstore"
)

const (
	// headCheck reveals a lost last message, or a restored database, on a quiet network.
	headCheck = time.Second
	// relayWait is how long a reader waits for JetStream to deliver, before the follower reads the log itself.
	relayWait     = 100 * time.Millisecond
	readerTimeout = 5 * time.Second
)

// ErrBehind means that a read gave up waiting for writes that it must reflect.
var ErrBehind = errors.New("the read models are behind the log")

// projection is told of the state under the follower's lock, so it must not block.
type projection interface {
	// reset starts afresh from a loaded state.
	reset(*domain.State)
	apply(*domain.Event, *domain.Changes)
	// endStep says that the state is whole, and that readers are about to see it.
	endStep(*domain.State)
}

// Config is what a follower needs.
type Config struct {
	Network domain.NetworkID
	Pool    *pgxpool.Pool
	Log     *eventstore.Log
	Relay   *eventstore.Relay
	Logger  *slog.Logger
}

// Follower holds one network's committed state, and the projections of it.
type Follower struct {
	Assignments *Assignments
	Proxies     *Proxies
	ReadModels  *ReadModels
	Counts      *Counts
	Ladders     *Ladders

	config      Config
	projections []projection
	watchers    watchers
	chain       eventstore.Chain

	position    atomic.Int64
	expected    atomic.Int64
	advanced    broadcast
	impatient   chan struct{}
	handed      chan Commit
	handers     atomic.Int32 // the owners that hand their commits over
	mustRestart atomic.Bool
	rewound     atomic.Bool
	failure     atomic.Pointer[error]
	drafting    sync.Mutex
	// Each of these belongs to the one caller of its Refresh method.
	snapshotted, indexed domain.Position

	mu    sync.RWMutex
	state *domain.State
	mark  eventstore.Mark
}

// NewFollower loads the state at the read models' checkpoint, and catches up with the log.
func NewFollower(ctx context.Context, config Config) (*Follower, error) {
	f := &Follower{config: config, impatient: make(chan struct{}, 1), handed: make(chan Commit, handoverQueue)}
	f.Assignments, f.Proxies, f.ReadModels = newAssignments(f), newProxies(f), newReadModels(f)
	f.Counts = &Counts{follower: f}
	f.Ladders = &Ladders{follower: f, news: make(chan struct{}, 1)}
	f.projections = []projection{f.Assignments, f.Proxies, f.ReadModels, f.Ladders, &f.watchers}
	f.mustRestart.Store(true)
	return f, f.catchUp(ctx)
}

// Run follows until ctx ends (nil), or the log proves unreadable.
func (f *Follower) Run(ctx context.Context) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	workers.Go(func() { f.keepChecking(ctx) })
	workers.Go(func() { f.Proxies.keepRepeating(ctx) })

	for ctx.Err() == nil {
		if err := f.followAs(ctx, f.handers.Load() > 0); err != nil {
			return err
		}
	}
	return nil
}

// followAs returns nil when an owner begins or ceases to hand its commits over.
func (f *Follower) followAs(ctx context.Context, handedTo bool) error {
	ctx, unsubscribe := context.WithCancel(ctx)
	defer unsubscribe()
	var relayed <-chan []eventstore.Record
	if !handedTo {
		relayed = f.config.Relay.Subscribe(ctx, f.Position)
	}
	for ctx.Err() == nil && handedTo == (f.handers.Load() > 0) {
		err := f.catchUp(ctx)
		if errors.Is(err, eventstore.ErrUnreadable) {
			return err
		}
		f.failure.Store(&err)
		f.follow(ctx, relayed)
	}
	return nil
}

// Err returns why the last read of the log failed, or nil if it did not.
func (f *Follower) Err() error {
	if last := f.failure.Load(); last != nil {
		return *last
	}
	return nil
}

// follow applies what is handed over or relayed, until there is reason to ask the log.
func (f *Follower) follow(ctx context.Context, relayed <-chan []eventstore.Record) {
	for {
		select {
		case commit := <-f.handed:
			if f.takeOver(commit) != nil {
				return
			}
		case records := <-relayed:
			for n := range records {
				repeated := records[n].Position <= f.chain.Last.Position
				if !repeated && (f.mustRestart.Load() || f.accept(&records[n]) != nil) {
					return
				}
			}
		case <-f.impatient:
			return
		case <-ctx.Done():
			return
		}
	}
}

// keepChecking compares with the log beside the follower, so that no transfer waits for a
// connection that another network's readers hold.
func (f *Follower) keepChecking(ctx context.Context) {
	for checks := time.Tick(headCheck); ; {
		select {
		case <-ctx.Done():
			return
		case <-checks:
		}
		seen, _ := Read(f, func(*domain.State) (eventstore.Mark, error) { return f.mark, nil })
		switch head, err := f.config.Log.Head(ctx); {
		case err != nil, f.Err() != nil, f.mustRestart.Load(), head != seen && head.Position <= seen.Position:
			f.requestCatchUp()
		default:
			_ = f.await(ctx, head.Position) // it asks the log if the relay does not deliver
		}
	}
}

func (f *Follower) requestCatchUp() {
	select {
	case f.impatient <- struct{}{}:
	default:
	}
}

func (f *Follower) catchUp(ctx context.Context) error {
	expected := f.expected.Load()
	head, err := f.config.Log.Head(ctx)
	if err != nil {
		return err
	}
	if expected > int64(head.Position) { // only a restored database loses an acknowledged write
		f.expected.CompareAndSwap(expected, int64(head.Position))
	}
	if head != f.chain.Last && !f.mustRestart.Load() {
		if ours, err := f.config.Log.Contains(ctx, f.chain.Last); err != nil {
			return err
		} else if !ours {
			f.config.Logger.Warn("the database no longer holds what was published; starting again from what it holds",
				"published", f.chain.Last.Position, "head", head.Position)
			f.rewound.Store(true)
			f.mustRestart.Store(true)
		}
	}
	if f.mustRestart.Load() {
		f.Expect(head.Position) // or readers would be shown the past while it catches up
		if err := f.restart(ctx); err != nil {
			return err
		}
	}
	err = f.config.Log.Feed(ctx, &f.chain, head.Position, f.apply)
	if errors.Is(err, eventstore.ErrPruned) { // another replica has pruned what this one had yet to see
		f.mustRestart.Store(true)
	}
	return err
}

func (f *Follower) restart(ctx context.Context) error {
	f.ReadModels.saving.Lock()
	defer f.ReadModels.saving.Unlock()
	checkpoint, err := f.ReadModels.open(ctx)
	if err != nil {
		return err
	}
	state, mark, err := f.load(ctx, checkpoint)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.state, f.mark, f.chain = state, mark, eventstore.Chain{Last: mark}
	for _, p := range f.projections {
		p.reset(state)
	}
	f.position.Store(int64(mark.Position))
	f.mustRestart.Store(false)
	f.advanced.signal()
	return nil
}

// load starts read models that are empty from the log's base.
func (f *Follower) load(ctx context.Context, checkpoint eventstore.Mark) (*domain.State, eventstore.Mark, error) {
	if checkpoint.Position == 0 {
		return f.config.Log.LoadBase(ctx)
	}
	state, err := f.config.Log.Load(ctx, checkpoint)
	return state, checkpoint, err
}

// accept shows readers whole steps only.
func (f *Follower) accept(record *eventstore.Record) error {
	step, err := f.chain.Add(record)
	if step == nil {
		return err
	}
	return f.apply(step)
}

func (f *Follower) apply(step []domain.Event) error { return f.applyAll(step) }

// applyAll takes the steps that end at the chain's last record.
func (f *Follower) applyAll(steps ...[]domain.Event) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, step := range steps {
		for n := range step {
			changes, err := f.state.Apply(&step[n])
			if err != nil {
				f.mustRestart.Store(true)
				return fmt.Errorf("%w: %w", eventstore.ErrUnreadable, err)
			}
			for _, p := range f.projections {
				p.apply(&step[n], changes)
			}
		}
		for _, p := range f.projections {
			p.endStep(f.state)
		}
	}
	f.mark = f.chain.Last
	f.position.Store(int64(f.mark.Position))
	f.advanced.signal()
	return nil
}

// TakeRewound reports whether the database has lost events that were followed, since the last call.
func (f *Follower) TakeRewound() bool { return f.rewound.Swap(false) }

// Position is the end of the last step that readers can see.
func (f *Follower) Position() domain.Position { return domain.Position(f.position.Load()) }

// Advanced returns a channel that is closed once readers can see more than they can now.
func (f *Follower) Advanced() <-chan struct{} { return f.advanced.next() }

// Expect notes that this replica has acknowledged writes up to the position.
func (f *Follower) Expect(position domain.Position) {
	for old := f.expected.Load(); old < int64(position) && !f.expected.CompareAndSwap(old, int64(position)); {
		old = f.expected.Load()
	}
}

// AwaitExpected returns once readers see every write that this replica has acknowledged.
func (f *Follower) AwaitExpected(ctx context.Context) error {
	return f.await(ctx, domain.Position(f.expected.Load()))
}

func (f *Follower) await(ctx context.Context, position domain.Position) error {
	if f.Position() >= position {
		return nil
	}
	relayLate, timeout := time.After(relayWait), time.After(readerTimeout)
	for {
		advanced := f.advanced.next()
		if f.Position() >= position {
			return nil
		}
		select {
		case <-advanced:
		case <-relayLate:
			f.requestCatchUp()
		case <-timeout:
			return ErrBehind
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// AwaitHead returns once readers see all that any controller has committed.
func (f *Follower) AwaitHead(ctx context.Context) error {
	asking, cancel := context.WithTimeout(ctx, readerTimeout)
	defer cancel()
	head, err := f.config.Log.Head(asking)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBehind, err)
	}
	return f.await(ctx, head.Position)
}

// CopyState returns a recent state that the caller may change, and its mark.
func (f *Follower) CopyState(ctx context.Context) (*domain.State, eventstore.Mark, error) {
	if err := f.AwaitHead(ctx); err != nil {
		return nil, eventstore.Mark{}, err
	}
	snapshot, mark := f.snapshot()
	return domain.Restore(snapshot), mark, nil
}

// copyLimit is how many entities can be copied without holding up a transfer for more than a few milliseconds.
const copyLimit = 5000

// Draft is [Follower.CopyState] for a caller that can wait. It loads a large state from the log, which holds up nobody.
func (f *Follower) Draft(ctx context.Context) (*domain.State, error) {
	if size, _ := Read(f, func(state *domain.State) (int, error) { return state.Size(), nil }); size <= copyLimit {
		state, _, err := f.CopyState(ctx)
		return state, err
	}
	f.drafting.Lock()
	defer f.drafting.Unlock()
	head, err := f.config.Log.Head(ctx)
	if err != nil {
		return nil, err
	}
	return f.config.Log.Load(ctx, head)
}

func (f *Follower) snapshot() (domain.Snapshot, eventstore.Mark) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.state.Snapshot().Copy(), f.mark
}

// Read calls read with the state held still. Nothing that the state may later
// change can be part of the result.
func Read[T any](f *Follower, read func(*domain.State) (T, error)) (T, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return read(f.state)
}

// broadcast wakes all who wait for its next signal. It costs nothing while nobody waits.
type broadcast struct {
	waiting atomic.Pointer[chan struct{}]
}

func (b *broadcast) next() <-chan struct{} {
	for {
		if waiting := b.waiting.Load(); waiting != nil {
			return *waiting
		}
		b.waiting.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

func (b *broadcast) signal() {
	if waiting := b.waiting.Swap(nil); waiting != nil {
		close(*waiting)
	}
}
