package agent

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"spawner/domain"
	"spawner/internal/plaintext"
)

// tombstoneLifetime is far longer than any start order stays on its way.
const tombstoneLifetime = 24 * time.Hour

// adoptAll resumes what earlier runs left, and returns once it has tried to look
// at every server.
func (a *Agent) adoptAll(ctx context.Context) error {
	tombstones, err := a.dir.tombstones()
	if err != nil {
		return err
	}
	ids, err := a.dir.Instances()
	if err != nil {
		return err
	}
	var looking sync.WaitGroup
	a.mu.Lock()
	a.tombstones = tombstones
	for _, id := range ids {
		saved, err := a.dir.record(id)
		if _, stopped := tombstones[id]; errors.Is(err, fs.ErrNotExist) && !stopped {
			// It was never launched, so a repeated order may start it afresh.
			if err = removeTree(a.dir.InstanceDir(id)); err == nil {
				continue
			}
		}
		if err != nil {
			a.log.Warn("adopting an instance without its record", "instance", id, "error", err)
		}
		a.adopt(ctx, id, saved, &looking)
	}
	a.mu.Unlock()
	a.survey(ctx, &looking)
	looking.Wait()
	return nil
}

// adopt takes over a server that an earlier agent launched. The caller holds a.mu.
func (a *Agent) adopt(ctx context.Context, id domain.InstanceID, saved record, looking *sync.WaitGroup) {
	in := a.newInstance(ctx, id, saved)
	a.ports.keep(saved.Port)
	a.ports.keep(saved.RCONPort)
	if saved.Persistent && saved.Failure.Reason == "" {
		in.resumeWorld(ctx)
	}
	grave, stopped := a.tombstones[id]
	switch {
	case stopped:
		in.cutoff = grave.cutoff
		in.orderEnd(domain.Order{Operation: domain.Stop})
		in.enter(domain.RuntimeStopping)
	case saved.Failure.Reason != "":
		in.enter(domain.RuntimeExited)
	default:
		a.reporter.expect(id)
	}
	looking.Add(1)
	a.tasks.Go(func() {
		in.run(ctx, func() {
			defer looking.Done()
			if !stopped {
				in.check()
			}
		})
	})
}

func (a *Agent) keepSurveying(ctx context.Context) {
	surveys := time.NewTicker(time.Duration(domain.KeepAliveInterval))
	defer surveys.Stop()
	prunings := time.NewTicker(time.Hour)
	defer prunings.Stop()
	a.pruneTombstones()
	for {
		select {
		case <-ctx.Done():
			return
		case <-surveys.C:
			a.survey(ctx, new(sync.WaitGroup))
		case <-prunings.C:
			a.pruneTombstones()
		}
	}
}

// survey catches what the runtime's hints missed. Its list is old on arrival, so
// it only ever asks an instance to look for itself.
func (a *Agent) survey(ctx context.Context, looking *sync.WaitGroup) {
	asked := time.Now()
	listing, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	phases, err := a.runtime.List(listing)
	if err != nil {
		if ctx.Err() == nil && a.reporter.setListError(plaintext.Clean(err.Error())) {
			a.log.Warn("cannot see this host's servers", "error", err)
		}
		return
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	for id, known := range a.instances {
		if a.reporter.needsCheck(id, phases[id]) {
			known.checkWanted.raise()
		}
	}
	for id := range phases {
		justRemoved := a.tombstones[id].writtenAt.After(asked)
		if a.instances[id] == nil && !justRemoved {
			a.log.Warn("adopting a server that has no directory", "instance", id)
			a.adopt(ctx, id, record{}, looking)
		}
	}
	if a.reporter.setListError("") {
		a.log.Info("can see this host's servers again")
	}
}

func (a *Agent) pruneTombstones() {
	var expired []domain.InstanceID
	a.mu.Lock()
	for id, grave := range a.tombstones {
		if a.instances[id] == nil && time.Since(grave.writtenAt) > tombstoneLifetime {
			delete(a.tombstones, id)
			expired = append(expired, id)
		}
	}
	a.mu.Unlock()
	for _, id := range expired {
		if err := a.dir.dropTombstone(id); err != nil {
			a.log.Warn("cannot prune a tombstone", "error", err)
		}
	}
}
