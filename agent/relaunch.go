package agent

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// relaunchInterval is far shorter than a JVM takes to open a world.
const relaunchInterval = 250 * time.Millisecond

// Child is a process that a server's command has started.
type Child struct {
	PID     int
	Command string
	// Memory may be in any unit.
	Memory uint64
}

// UntilRelaunch returns a context that ends when a start script has started its server anew, as one that loops does
// after the stop command. The server is the child that has the most memory now. Whatever else the script does is left to finish.
func UntilRelaunch(ctx context.Context, children func() []Child) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	before := children()
	if len(before) == 0 {
		return ctx, cancel
	}
	server := slices.MaxFunc(before, func(a, b Child) int { return cmp.Compare(a.Memory, b.Memory) })
	go func() {
		for ticks := time.Tick(relaunchInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			now := children()
			has := func(children []Child, pid int) bool {
				return slices.ContainsFunc(children, func(child Child) bool { return child.PID == pid })
			}
			successor := func(child Child) bool { return child.Command == server.Command && !has(before, child.PID) }
			if !has(now, server.PID) && slices.ContainsFunc(now, successor) {
				cancel()
			}
		}
	}()
	return ctx, cancel
}
