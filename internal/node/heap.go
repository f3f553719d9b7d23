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
	// leastGCPercent bounds the collector's share of the CPU, however large the heap.
	leastGCPercent = 70
	mostGCPercent  = 300
	heapCheck      = 250 * time.Millisecond
)

// gcPercent gives a small heap more room between collections than Go does, and a large one less.
func gcPercent(live uint64) int {
	const step = 10 // each change stops the world
	return int(min(mostGCPercent, max(leastGCPercent, 100*ampleHeadroom/max(live, 1)/step*step)))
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
