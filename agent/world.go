package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/disk"
	"golang.org/x/sync/semaphore"

	"spawner/agent/world"
	"spawner/domain"
	"spawner/internal/restic"
)

const (
	// worldsDir has a directory for each network, and in that a [world.Home] for each group.
	worldsDir = "worlds"
	// scratchDir lies in worldsDir, so that a rename leads from it into any world.
	scratchDir = ".scratch"
)

// errOccupied means that the runtime found a server in a world that the agent took to be free.
var errOccupied = errors.New("a server still runs in the world")

// worlds is the persistent worlds of the agent's network.
type worlds struct {
	agent *Agent
	known knownWorlds
	jobs  *jobs

	mu      sync.Mutex
	byGroup map[domain.GroupID]*hostedWorld
}

// hostedWorld is one world, which need not exist yet.
type hostedWorld struct {
	world.Home
	group domain.GroupID
	// lock is held by a server for its whole life, or by whoever needs the world to have no server. It is first come,
	// first served, so a restore can get in between two servers.
	lock *semaphore.Weighted
	// server is set while a server holds the lock.
	server atomic.Pointer[worldServer]
	// console belongs to whoever has turned the server's saving off.
	console *semaphore.Weighted
	// draft is the fetch of a move's first copy, which spares the second from reading the files again.
	draft atomic.Pointer[restic.Fetched]
}

// worldServer is what other goroutines may know of the instance that runs in a world.
type worldServer struct {
	id     domain.InstanceID
	grace  time.Duration
	wanted context.Context
}

func newWorlds(a *Agent) *worlds {
	w := &worlds{agent: a, byGroup: map[domain.GroupID]*hostedWorld{}}
	w.jobs = &jobs{worlds: w, steps: map[domain.GroupID]*jobStep{}}
	return w
}

func (w *worlds) dir() string {
	return filepath.Join(w.agent.dir.Dir, worldsDir, string(w.agent.dir.Network))
}

func (w *worlds) scratch() string { return filepath.Join(w.agent.dir.Dir, worldsDir, scratchDir) }

// of returns a group's world. The ID must be valid.
func (w *worlds) of(group domain.GroupID) *hostedWorld {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byGroup[group] == nil {
		w.byGroup[group] = &hostedWorld{
			Home: world.Home(filepath.Join(w.dir(), string(group))), group: group,
			lock: semaphore.NewWeighted(1), console: semaphore.NewWeighted(1),
		}
	}
	return w.byGroup[group]
}

// all lists those that are on the disk.
func (w *worlds) all() (found []*hostedWorld, _ error) {
	entries, err := os.ReadDir(w.dir())
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if group := domain.GroupID(entry.Name()); domain.CheckConfigID(group) == nil {
			found = append(found, w.of(group))
		}
	}
	return found, nil
}

// open completes the swaps that an earlier agent had decided, and clears away the rest of its work.
func (w *worlds) open() error {
	if err := w.known.load(w.agent.dir.Dir, w.agent.dir.Network); err != nil { // The owner tells it again.
		w.agent.log.Warn("cannot read where the network's worlds are", "error", err)
	}
	found, err := w.all()
	if err != nil {
		return err
	}
	for _, hosted := range found {
		if _, err := hosted.Recover(); err != nil { // Whoever locks it next tries again.
			w.agent.log.Warn("cannot complete the restore of a world", "group", hosted.group, "error", err)
		}
	}
	left, _ := os.ReadDir(w.scratch()) // If there is none, or it is unreadable, there is nothing to do.
	for _, entry := range left {
		w.discard(filepath.Join(w.scratch(), entry.Name()))
	}
	return nil
}

func (w *worlds) newScratch() (string, error) {
	if err := os.MkdirAll(w.scratch(), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(w.scratch(), "")
}

// discard removes a scratch directory in the background, since it may be large.
func (w *worlds) discard(scratch string) {
	w.agent.tasks.Go(func() {
		if err := removeTree(scratch); err != nil {
			w.agent.log.Warn("cannot clear a scratch directory", "error", err)
		}
	})
}

// checkRoom keeps backups and restores from filling the disk under running servers.
func (w *worlds) checkRoom(bytes int64) error {
	usage, err := disk.Usage(w.scratch())
	if err != nil {
		return err
	}
	if spare := int64(usage.Free) - int64(w.agent.headroom); bytes > spare {
		return fmt.Errorf("the disk of host %s is too full: this needs %d MB, and it can spare %d MB",
			w.agent.host, bytes/1e6+1, max(spare, 0)/1e6)
	}
	return nil
}

// await locks a world, and waits until no server is left in it.
func (w *worlds) await(ctx context.Context, hosted *hostedWorld, log *slog.Logger) error {
	if !hosted.lock.TryAcquire(1) {
		log.Info("waiting for a world that is in use", "group", hosted.group)
		if err := hosted.lock.Acquire(ctx, 1); err != nil {
			return err
		}
	}
	transient := func(err error) bool { return errors.Is(err, errOccupied) || unreachable(err) }
	return hosted.unlockOnError(retry(ctx, log, transient, func() error { return w.checkVacant(ctx, hosted) }))
}

// tryLock is [worlds.await] that fails instead of waiting.
func (w *worlds) tryLock(ctx context.Context, hosted *hostedWorld) error {
	if !hosted.lock.TryAcquire(1) {
		if instance := hosted.instance(); instance != "" {
			return fmt.Errorf("server %s is running in the world of %s", instance, hosted.group)
		}
		return fmt.Errorf("a backup or restore is using the world of %s", hosted.group)
	}
	return hosted.unlockOnError(w.checkVacant(ctx, hosted))
}

// checkVacant asks the runtime, which also knows of servers that the agent has lost track of.
func (w *worlds) checkVacant(ctx context.Context, hosted *hostedWorld) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	occupied, err := w.agent.runtime.Occupied(ctx, hosted.Data())
	if err != nil {
		return err
	}
	if occupied {
		return fmt.Errorf("%w of %s", errOccupied, hosted.group)
	}
	_, err = hosted.Recover()
	return err
}

func (k *hostedWorld) unlockOnError(err error) error {
	if err != nil {
		k.lock.Release(1)
	}
	return err
}

func (k *hostedWorld) instance() domain.InstanceID {
	if current := k.server.Load(); current != nil {
		return current.id
	}
	return ""
}

// enterWorld waits for the group's world, and refuses files that are not its own.
func (in *instance) enterWorld(order domain.Order) error {
	a, hosted := in.agent, in.agent.worlds.of(in.record.Group)
	if err := a.worlds.await(in.wanted, hosted, in.log); err != nil {
		return err
	}
	in.occupy(hosted)
	return a.worlds.checkClaim(in.wanted, hosted, order.World)
}

func (in *instance) occupy(hosted *hostedWorld) {
	in.world = hosted
	hosted.server.Store(&worldServer{id: in.id, grace: in.record.grace(0), wanted: in.wanted})
}

// resumeWorld locks an adopted server's world again, before any order or request can.
func (in *instance) resumeWorld(ctx context.Context) {
	a, hosted := in.agent, in.agent.worlds.of(in.record.Group)
	if hosted.lock.TryAcquire(1) {
		in.occupy(hosted)
	}
	if off := a.dir.savingIsOff(in.id); (off || a.dir.isFrozen(in.id)) && hosted.console.TryAcquire(1) {
		in.log.Warn("letting a server go on after an interrupted backup")
		a.tasks.Go(func() {
			defer hosted.console.Release(1)
			if a.thaw(ctx, in.id) == nil && off { // Both fail only as the agent or the server ends.
				_ = a.resumeSaving(ctx, in.id)
			}
		})
	}
}

func (in *instance) seedWorld(variant domain.Variant) error {
	a := in.agent
	scratch, err := a.worlds.newScratch()
	if err != nil {
		return fmt.Errorf("%w: %w", ErrHostFault, err)
	}
	defer a.worlds.discard(scratch)
	if in.seeded, err = in.world.Seed(in.wanted, a.layers, variant, scratch); err == nil {
		in.record.Left = domain.ListLeft(variant.WithoutFilledIn(in.seeded.Left), 0)
	}
	return err
}

// claimEdits follows the last of the agent's own changes to a world's files.
func (in *instance) claimEdits() error {
	seeded := in.seeded
	if in.seeded = nil; seeded == nil {
		return nil
	}
	return seeded.ClaimEdits()
}

// noteLevel is repeated while a server runs, since it makes its level itself, and the power may fail before it stops.
func (in *instance) noteLevel() {
	if in.world == nil {
		return
	}
	if err := in.world.NoteLevel(); err != nil && !errors.Is(err, os.ErrNotExist) {
		in.log.Warn("cannot note the world's level", "error", err)
	}
}

func (in *instance) leaveWorld() {
	if in.world != nil {
		in.noteLevel()
		in.world.server.Store(nil)
		in.world.lock.Release(1)
		in.world = nil
	}
}
