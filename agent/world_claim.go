package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

// knownWorldsDir has a file for each network. It lies outside worldsDir, so that it is there when that is not mounted.
const knownWorldsDir = "known-worlds"

// worldRefusedError is a problem with a host's copy that only an operator can mend. It has a reason if the copy is not the world's own.
type worldRefusedError struct {
	error
	reason domain.FailureReason
}

func refuseWorld(reason domain.FailureReason, format string, args ...any) error {
	return worldRefusedError{fmt.Errorf(format, args...), reason}
}

// checkClaim is the host's half of the rule that a world is started, saved and moved only from its own files.
func (w *worlds) checkClaim(ctx context.Context, hosted *hostedWorld, claim domain.WorldClaim) error {
	if !hosted.HasFiles() {
		if claim.Fresh && claim.Since > 0 { // An operator has deleted it.
			return nil
		} else if claim.Fresh && w.known.all()[hosted.group] == "" {
			return w.checkUnheardOf(ctx, hosted.group)
		}
		return refuseWorld(domain.WorldAbsent, "the world's files are not in %s", hosted.Data())
	}
	mark, err := hosted.Mark()
	if err != nil {
		return refuseWorld(domain.WorldForeign, "cannot tell who last started the world: %w", err)
	}
	switch foreign, err := w.isForeign(ctx, mark); {
	case err != nil:
		return err
	case foreign:
		return refuseWorld(domain.WorldForeign, "this event log did not start the world last")
	case mark.Position < claim.Since && (!claim.Fresh || mark.Position > 0): // A first start marks the files only once they are laid out.
		return refuseWorld(domain.WorldAbsent, "the world in %s is an older copy", hosted.Data())
	}
	if level := hosted.LostLevel(); level != "" {
		return refuseWorld(domain.WorldAbsent, "the level %.200q is no longer in %s", level, hosted.Data())
	}
	return nil
}

// tracePatience outlasts a controller's restart.
const tracePatience = time.Minute

// checkUnheardOf precedes the making of a world. A log that has never heard of it may have replaced one that had.
func (w *worlds) checkUnheardOf(ctx context.Context, group domain.GroupID) error {
	var trace wire.WorldTrace
	giveUp := time.Now().Add(tracePatience)
	err := retry(ctx, w.agent.log, func(error) bool { return time.Now().Before(giveUp) }, func() (err error) {
		trace, err = w.agent.backups.TraceWorld(ctx, group)
		return err
	})
	if err != nil { // That is no fault of this host, whose other servers must go on starting.
		return fmt.Errorf("cannot tell whether a world of that name has existed: %w", err)
	} else if trace.Repository != "" {
		return refuseWorld(domain.WorldAbsent, "a world of that name has existed: its backups are in %s", trace.Repository)
	}
	return nil
}

// isForeign waits for the owner to say whether its log lacks a mark. No log lacks the zero mark.
func (w *worlds) isForeign(ctx context.Context, mark domain.LogMark) (bool, error) {
	if mark == (domain.LogMark{}) {
		return false, nil
	}
	var held bool
	err := retry(ctx, w.agent.log, always, func() (err error) {
		held, err = w.agent.link.LogHolds(ctx, mark)
		return err
	})
	return err == nil && !held, err
}

// mark stamps a world as this log's, and has the owner hear of it.
func (w *worlds) mark(hosted *hostedWorld, mark domain.LogMark) error {
	defer w.agent.reporter.keepAliveWanted.raise()
	return hosted.SetMark(mark)
}

func (w *worlds) inventory() *domain.WorldInventory {
	inventory := &domain.WorldInventory{Held: map[domain.GroupID]domain.LogMark{}, Known: w.known.all(), Jobs: w.jobs.reports()}
	found, _ := w.all() // Nothing is concluded from a world that is not listed.
	for _, hosted := range found {
		if hosted.HasFiles() && hosted.LostLevel() == "" {
			inventory.Held[hosted.group], _ = hosted.Mark() // A start tells of a damaged one.
		}
	}
	return inventory
}

// obey never blocks. The owner repeats an order that has had no effect.
func (w *worlds) obey(ctx context.Context, order domain.Order) {
	a := w.agent
	switch order.Operation {
	case domain.Work:
		w.jobs.work(ctx, order)
	case domain.Drop:
		w.jobs.drop(order.Group, order.Job.Job)
	case domain.Remember:
		a.tasks.Go(func() {
			if err := w.known.add(order.Group, order.Home); err != nil {
				a.log.Warn("cannot save where the network's worlds are", "error", err)
			}
		})
	case domain.SetAside:
		a.tasks.Go(func() {
			if err := w.setAside(ctx, w.of(order.Group), order.World.Since); err != nil {
				a.log.Warn("cannot yet set an outdated copy of a world aside", "group", order.Group, "error", err)
			}
		})
	default:
	}
}

// setAside looks at the mark under the lock, since the world may have come back after the order was sent.
func (w *worlds) setAside(ctx context.Context, hosted *hostedWorld, before domain.Position) error {
	if err := w.tryLock(ctx, hosted); err != nil {
		return err
	}
	defer hosted.lock.Release(1)
	if mark, _ := hosted.Mark(); !hosted.HasFiles() || mark.Position >= before {
		return nil
	}
	defer w.agent.reporter.keepAliveWanted.raise()
	name, err := hosted.Retire()
	if err == nil {
		w.agent.log.Info("set an outdated copy of a world aside", "group", hosted.group, "replaced", name)
	}
	return err
}

// whereabouts gives the host of each world.
type whereabouts map[domain.GroupID]domain.HostID

// knownWorlds is where the owner has said that the network's worlds are.
type knownWorlds struct {
	path string

	mu    sync.Mutex
	hosts whereabouts
}

func (k *knownWorlds) load(dir string, network domain.NetworkID) (err error) {
	k.path = filepath.Join(dir, knownWorldsDir, string(network)+".json")
	if k.hosts, err = readJSON[whereabouts](k.path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (k *knownWorlds) all() whereabouts {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.hosts
}

func (k *knownWorlds) add(group domain.GroupID, home domain.HostID) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	hosts := whereabouts{}
	maps.Copy(hosts, k.hosts)
	hosts[group] = home
	if err := os.MkdirAll(filepath.Dir(k.path), 0o700); err != nil {
		return err
	}
	if err := writeJSON(k.path, hosts, (*os.File).Sync); err != nil {
		return err
	}
	k.hosts = hosts
	return nil
}
