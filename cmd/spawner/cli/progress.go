package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"spawner/domain"
)

// progressLine shows how far a task has come: in place on a terminal, and in a log as a line now and then.
type progressLine struct {
	out      io.Writer
	inPlace  bool
	interval time.Duration

	mu            sync.Mutex
	latest, shown progress
	shownAt       time.Time
}

// progress has a total of zero if its task has no measure.
type progress struct {
	task        string
	done, total int64
}

func newProgressLine(out io.Writer) *progressLine {
	if isTerminal(out) {
		return &progressLine{out: out, inPlace: true, interval: 100 * time.Millisecond}
	}
	return &progressLine{out: out, interval: 5 * time.Second}
}

func (p *progressLine) show(task string, done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest = (progress{task: task, done: done, total: total}); task != p.shown.task || time.Since(p.shownAt) >= p.interval {
		p.write()
	}
}

func (p *progressLine) write() {
	if p.latest == p.shown {
		return
	}
	p.shown, p.shownAt = p.latest, time.Now()
	text := p.shown.task
	if total := p.shown.total; total > 0 {
		text += fmt.Sprintf(": %3d%% of %s", 100*p.shown.done/total, domain.Bytes(total).Brief())
	}
	if p.inPlace {
		fmt.Fprint(p.out, "\r\x1b[K", text)
	} else {
		fmt.Fprintln(p.out, text)
	}
}

func (p *progressLine) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.write(); p.inPlace && p.shown.task != "" {
		fmt.Fprintln(p.out)
	}
}
