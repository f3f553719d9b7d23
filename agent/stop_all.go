package agent

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"spawner/domain"
)

// StopAll stops and removes every server of an agent's directory, all at once and
// each within its own grace, and says how many there were. It needs no
// controller, but the agent must have ended. After an error it can be repeated.
func StopAll(ctx context.Context, path string, runtime Runtime, logger *slog.Logger) (int, error) {
	if kind, err := RuntimeOf(path); kind == "" {
		return 0, err
	}
	dir, err := openDirectory(path, runtime.Kind())
	if err != nil {
		return 0, err
	}
	defer dir.close()
	dir.Ended, dir.Logger = func(domain.InstanceID) {}, logger
	if err := runtime.Open(dir.Site); err != nil {
		return 0, err
	}
	defer runtime.Close()

	servers, err := runtime.List(ctx)
	if err != nil {
		return 0, err
	}
	ids, err := dir.Instances()
	if err != nil {
		return 0, err
	}
	for _, id := range ids {
		if _, listed := servers[id]; !listed {
			servers[id] = Absent
		}
	}
	if err := dir.noteShutDown(slices.Collect(maps.Keys(servers))); err != nil {
		logger.Warn("cannot note which servers are stopped, so the next start will report them as lost", "error", err)
	}
	var stops errgroup.Group
	for id := range servers {
		stops.Go(func() error {
			saved, _ := dir.record(id) // Without one, the default grace applies.
			err := dir.destroy(ctx, runtime, id, func() (domain.Cutoff, error) {
				cutoff, err := dir.stop(ctx, runtime, id, &saved, gracePeriod{given: time.Now()})
				if cutoff == domain.CutAtDeadline {
					logger.Warn("killed a server that outstayed its grace", "instance", id, "group", saved.Group)
				}
				return cutoff, err
			})
			if err != nil {
				return fmt.Errorf("stop instance %s: %w", id, err)
			}
			return nil
		})
	}
	return len(servers), stops.Wait()
}
