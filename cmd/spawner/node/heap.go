package node

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const heapCheck = 250 * time.Millisecond

// gcPercent is the room for garbage beside what is live. A small heap may fill a fixed size. Past that the share is low,
// and grows with the heap, since players wait for each collection of a large one.
func gcPercent(liveBytes uint64) int {
	const (
		smallHeapMB = 60
		step        = 5 // each change stops the world
	)
	liveMB := max(1, int(liveBytes>>20))
	small, large := min(200, 100*(smallHeapMB-liveMB)/liveMB), min(70, 20+liveMB*2/9)
	return max(small, large) / step * step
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
