// Package journal keeps the latest lines of a controller's own log, for those who ask over the API.
package journal

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

const (
	linesKept = 5000
	lineLimit = 8 << 10
)

// Journal is a writer for a log handler, which writes one line at a time. Its zero value is ready.
type Journal struct {
	mu      sync.Mutex
	lines   []wire.LogLine
	dropped int
	grown   chan struct{}
}

func (j *Journal) Write(line []byte) (int, error) {
	text := strings.TrimSuffix(string(line[:min(len(line), lineLimit)]), "\n")
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.lines = append(j.lines, wire.LogLine{Time: domain.TimeOf(time.Now()), Text: text}); len(j.lines) > linesKept {
		j.lines, j.dropped = j.lines[1:], j.dropped+1
	}
	if j.grown != nil {
		close(j.grown)
		j.grown = nil
	}
	return len(line), nil
}

// NoTail asks for none of the lines so far.
const NoTail = -1

// Lines yields the last lines, or with a tail of zero all that are kept. With follow it goes on until ctx ends.
func (j *Journal) Lines(ctx context.Context, tail int, follow bool) iter.Seq[wire.LogLine] {
	return func(yield func(wire.LogLine) bool) {
		lines, seen, grown := j.after(0)
		if tail != 0 {
			lines = lines[max(0, len(lines)-max(tail, 0)):]
		}
		for {
			for _, line := range lines {
				if !yield(line) {
					return
				}
			}
			if !follow {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-grown:
				lines, seen, grown = j.after(seen)
			}
		}
	}
}

func (j *Journal) after(seen int) (_ []wire.LogLine, written int, grown <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.grown == nil {
		j.grown = make(chan struct{})
	}
	return slices.Clone(j.lines[max(0, seen-j.dropped):]), j.dropped + len(j.lines), j.grown
}
