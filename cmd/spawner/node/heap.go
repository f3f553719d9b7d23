package node

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// headroom is the room for garbage beside what is live.
	headroom = 32 << 20

	heapCheck = 250 * time.Millisecond
)

// gcPercent gives the heap its headroom, within bounds that keep both the memory and the collector's work in proportion.
func gcPercent(live uint64) int {
	const (
		least, most = 50, 200
		step        = 10 // each change stops the world
	)
	return int(min(most, max(least, 100*headroom/max(live, 1)/step*step)))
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
