package controller

import (
	"context"
	"time"

	"spawner/domain"
	"spawner/internal/backoff"
)

// TaskRan takes the outcome of one run of a recurring task. On the owner's replica, a
// task that keeps failing becomes an incident, so its error must hold no secret.
func (g *Gateway) TaskRan(ctx context.Context, task string, err error) {
	outcome := domain.TaskRan{Task: task}
	if ctx.Err() != nil {
		return
	} else if err != nil {
		outcome.Error = err.Error()
	}
	if last, _ := g.taskErrors.Swap(task, outcome.Error); err != nil && last != outcome.Error {
		g.logger.Warn("a task failed", "task", task, "error", err)
	}
	if local := g.direction.Load().local; local != nil {
		tell(local, domain.Spawner, outcome)
	}
}

// reporter is [Gateway.TaskRan] for a task that has a loop of its own.
func (g *Gateway) reporter(ctx context.Context, task string) func(error) {
	return func(err error) { g.TaskRan(ctx, task, err) }
}

// every runs a task at the end of each interval, until ctx ends.
func (g *Gateway) every(ctx context.Context, interval time.Duration, task string, run func(context.Context) error) {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			g.TaskRan(ctx, task, run(ctx))
		}
	}
}

func (g *Gateway) nowAndEvery(ctx context.Context, interval time.Duration, task string, run func(context.Context) error) {
	g.TaskRan(ctx, task, run(ctx))
	g.every(ctx, interval, task, run)
}

const (
	// A surge is so many events within one look.
	surgeEvents = 250
	surgeLook   = 50 * time.Millisecond
	// surgePatience is how long upkeep gives way to one.
	surgePatience = 4 * time.Second
)

// afterSurge is for upkeep that no reader depends on. It leaves the database to a crowd that arrives at once.
func (g *Gateway) afterSurge(run func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		awaitCalm(ctx, g.follower.Position)
		return run(ctx)
	}
}

func awaitCalm(ctx context.Context, position func() domain.Position) {
	for giveUp := time.Now().Add(surgePatience); time.Now().Before(giveUp); {
		if before := position(); !backoff.Sleep(ctx, surgeLook) || position() < before+surgeEvents {
			return
		}
	}
}
