package node

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// ampleHeadroom is room for enough garbage that collecting it is cheap.
	ampleHeadroom = 40 << 20
	// longToCollect is a heap whose every collection shows in how long players wait.
	longToCollect = 128 << 20
	heapCheck     = 250 * time.Millisecond
)

// gcPercent saves memory only where that is cheap: in a heap of middling size.
func gcPercent(live uint64) int {
	const (
		least, large, most = 60, 110, 300
		step               = 10 // each change stops the world
	)
	if live > longToCollect {
		return large
	}
	return int(min(most, max(least, 100*ampleHeadroom/max(live, 1)/step*step)))
}

// paceCollector leaves the collector alone if the operator has set it.
func paceCollector(ctx context.Context) error {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	live, percent := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 100
	for checks := time.Tick(heapCheck); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-checks:
		}
		metrics.Read(live)
		if wanted := gcPercent(live[0].Value.Uint64()); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}
