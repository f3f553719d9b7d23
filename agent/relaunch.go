package agent

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// relaunchInterval is far shorter than a JVM takes to open a world.
const relaunchInterval = 250 * time.Millisecond

// Child is a server's command, or a process that it has started.
type Child struct {
	PID     int
	Command string
	// Memory may be in any unit.
	Memory uint64
	// Leader marks the command itself.
	Leader bool
}

func largest(children []Child) Child {
	return slices.MaxFunc(children, func(a, b Child) int { return cmp.Compare(a.Memory, b.Memory) })
}

// UntilRelaunch returns a context that ends when a start script has started its server anew, as one that loops does
// after the stop command. The server is the child that has the most memory now. Whatever else the script does is left to finish.
func UntilRelaunch(ctx context.Context, children func() []Child) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	before := slices.DeleteFunc(children(), func(child Child) bool { return child.Leader })
	if len(before) == 0 {
		return ctx, cancel
	}
	server := largest(before)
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
			successor := func(child Child) bool {
				return child.Command == server.Command && !child.Leader && !has(before, child.PID)
			}
			if !has(now, server.PID) && slices.ContainsFunc(now, successor) {
				cancel()
			}
		}
	}()
	return ctx, cancel
}
