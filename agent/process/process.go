//go:build unix

// Package process runs servers as plain processes. It isolates nothing and
// enforces no limit.
//
// A server leads a session of its own and writes straight to a file, so it needs
// nothing from the agent and outlives it.
package process

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"

	"spawner/agent"
	"spawner/domain"
)

// Runtime is the [agent.Runtime] for processes.
type Runtime struct {
	site agent.Site
	// open ends when the runtime is closed.
	open     context.Context
	close    context.CancelFunc
	watchers sync.WaitGroup
	// writes is nil if the system has no more watchers to give.
	writes *fsnotify.Watcher

	mu      sync.Mutex
	servers map[domain.InstanceID]*server
	// sessions spares a search for one server's processes a look at those of the others.
	sessions sync.Map
}

// New returns a runtime for one agent.
func New() *Runtime {
	return &Runtime{servers: map[domain.InstanceID]*server{}}
}

// Kind implements [agent.Runtime].
func (*Runtime) Kind() agent.RuntimeKind { return agent.Process }

// Open implements [agent.Runtime].
func (r *Runtime) Open(site agent.Site) error {
	ids, err := site.Instances()
	if err != nil {
		return err
	}
	r.site = site
	r.open, r.close = context.WithCancel(context.Background())
	if r.writes, err = fsnotify.NewWatcher(); err != nil {
		site.Logger.Warn("cannot watch the output of servers, so it will be polled", "error", err)
	}
	r.watchers.Go(r.keepWatchingWrites)
	for _, id := range ids {
		found, err := recoverServer(id, site.InstanceDir(id))
		if err != nil {
			r.Close()
			return fmt.Errorf("find the process of instance %s: %w", id, err)
		}
		if found != nil {
			r.watch(found)
		}
	}
	return nil
}

// Close implements [agent.Runtime].
func (r *Runtime) Close() {
	r.close()
	r.watchers.Wait()
}

// Prepare implements [agent.Runtime].
func (r *Runtime) Prepare(_ context.Context, variant domain.Variant, _ agent.HostAccess) (agent.LaunchEnv, error) {
	if len(variant.Command) == 0 {
		return agent.LaunchEnv{}, fmt.Errorf("variant %s has no command, which the process runtime needs", variant.ID)
	}
	return agent.LaunchEnv{
		ControllerURLs: r.site.ControllerURLs,
		Inherited:      []string{"PATH", "LANG", "TZ", "JAVA_HOME"},
	}, nil
}

// Launch implements [agent.Runtime].
func (r *Runtime) Launch(_ context.Context, launch agent.Launch) error {
	id := launch.Instance
	pid, err := spawn(launch, r.site.InstanceDir(id))
	if err != nil {
		return err
	}
	// The PID cannot pass to another process before the watcher has reaped it.
	born, _, err := birth(pid)
	started := newServer(id, r.site.InstanceDir(id), identity{PID: pid, Birth: born}, leftovers{})
	started.WorkDir, _ = filepath.EvalSymlinks(launch.Dir) // The server was just started there.
	if launch.Persistent {
		started.Linger = launch.Grace
	}
	if err := errors.Join(err, started.save()); err != nil {
		r.site.Logger.Warn("cannot save a server's PID; a later agent will search for it", "instance", id, "error", err)
	}
	r.watch(started)
	return nil
}

func (r *Runtime) watch(s *server) {
	s.sessions = &r.sessions
	r.sessions.Store(s.leader.PID, nil)
	r.mu.Lock()
	r.servers[s.id] = s
	r.mu.Unlock()
	r.watchOutput(s)
	r.watchers.Go(func() {
		defer r.sessions.Delete(s.leader.PID)
		if s.await(r.open) == nil {
			r.site.Ended(s.id)
		}
	})
}

func (r *Runtime) find(id domain.InstanceID) *server {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.servers[id]
}

func (r *Runtime) all() map[domain.InstanceID]*server {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.servers)
}

// List implements [agent.Runtime].
func (r *Runtime) List(context.Context) (map[domain.InstanceID]agent.Phase, error) {
	phases := map[domain.InstanceID]agent.Phase{}
	for id, s := range r.all() {
		phases[id] = s.phase()
	}
	return phases, nil
}

// Inspect implements [agent.Runtime].
func (r *Runtime) Inspect(ctx context.Context, id domain.InstanceID) (agent.Status, error) {
	s := r.find(id)
	if s == nil {
		return agent.Status{Phase: agent.Absent}, nil
	}
	// A server that was found dead may have left processes that are being killed, or that still save.
	if err := poll(ctx, func() bool { return s.leader.PID != 0 || s.lingers.Load() || s.phase() == agent.Exited }); err != nil {
		return agent.Status{}, err
	}
	if s.phase() == agent.Running {
		return agent.Status{Phase: agent.Running}, nil
	}
	return agent.Status{
		Phase: agent.Exited, Ending: s.ending, Code: s.code, Clean: s.code == 0 || s.code == agent.UnknownCode,
		Output: r.LastOutput(ctx, id),
	}, nil
}

// LastOutput implements [agent.Runtime].
func (r *Runtime) LastOutput(_ context.Context, id domain.InstanceID) []byte {
	return tail(filepath.Join(r.site.InstanceDir(id), outputFile), agent.OutputLimit)
}

// Stop implements [agent.Runtime].
func (r *Runtime) Stop(ctx context.Context, id domain.InstanceID, grace agent.Grace) (killed bool, err error) {
	if s := r.find(id); s != nil {
		return s.stop(ctx, grace)
	}
	return false, nil
}

// Freeze implements [agent.Runtime].
func (r *Runtime) Freeze(_ context.Context, id domain.InstanceID) error {
	r.signalAll(id, syscall.SIGSTOP)
	return nil
}

// Thaw implements [agent.Runtime].
func (r *Runtime) Thaw(_ context.Context, id domain.InstanceID) error {
	r.signalAll(id, syscall.SIGCONT)
	return nil
}

func (r *Runtime) signalAll(id domain.InstanceID, signal syscall.Signal) {
	if s := r.find(id); s != nil {
		if s.leader.alive() { // This also reaches a process that is being started.
			_ = syscall.Kill(-s.leader.PID, signal)
		}
		for _, pid := range s.remaining() {
			_ = syscall.Kill(pid, signal) // It may have ended.
		}
	}
}

// Occupied implements [agent.Runtime].
func (*Runtime) Occupied(_ context.Context, dir string) (bool, error) {
	held, err := locked(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return held, err
}

// Remove implements [agent.Runtime].
func (r *Runtime) Remove(_ context.Context, id domain.InstanceID) error {
	if s := r.find(id); s != nil && s.watched.Load() {
		_ = r.writes.Remove(s.outputPath()) // The watch also ends with its file.
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.servers, id)
	return nil
}
