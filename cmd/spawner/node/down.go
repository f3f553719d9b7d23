package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"spawner/agent"
	"spawner/internal/datadir"
)

// Stopped says what [Down] found running.
type Stopped struct {
	Spawner bool `json:"spawner"`
	Servers int  `json:"servers"`
}

// Down stops all that belongs to a data directory, game servers included, and keeps the data.
func Down(ctx context.Context, dir datadir.Dir, logger *slog.Logger) (stopped Stopped, err error) {
	if _, err := os.Stat(string(dir)); err != nil {
		return stopped, fmt.Errorf("there is no data directory here, so give --data-dir: %w", err)
	}
	// Servers that cannot be stopped must keep their controller and agent.
	if _, err := keptRuntime(ctx, dir); err != nil {
		return stopped, fmt.Errorf("nothing was stopped, since the servers cannot be: %w", err)
	}
	// The controller goes first, or it would replace each server that stops.
	for _, role := range []datadir.Role{datadir.ControllerRole, datadir.AgentRole} {
		lock, evicted, err := dir.Evict(ctx, role)
		if err != nil {
			return stopped, err
		}
		defer lock.Release()
		stopped.Spawner = stopped.Spawner || evicted
	}
	runtime, err := keptRuntime(ctx, dir) // again, since an agent may have been starting
	if runtime != nil && err == nil {
		stopped.Servers, err = agent.StopAll(ctx, dir.Agent(), runtime, logger)
	}
	return stopped, errors.Join(err, stopPrivateDatabase(ctx, dir))
}

// Discard stops all that belongs to a data directory, and deletes the directory around it.
// It keeps them if something may still run, since only they know what.
func Discard(ctx context.Context, around string, dir datadir.Dir, logger *slog.Logger) error {
	if _, err := os.Stat(string(dir)); err == nil {
		if _, err := Down(ctx, dir, logger); err != nil {
			return fmt.Errorf("%w; to finish, run `spawner down --data-dir %s` and delete %s", err, dir, around)
		}
	}
	return os.RemoveAll(around)
}

// keptRuntime is nil if no agent has used the directory.
func keptRuntime(ctx context.Context, dir datadir.Dir) (agent.Runtime, error) {
	if err := dir.CheckOwner(); err != nil {
		return nil, err
	}
	kind, err := agent.RuntimeOf(dir.Agent())
	if err != nil || kind == "" {
		return nil, err
	}
	return openRuntime(ctx, kind)
}
