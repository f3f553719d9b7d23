package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"spawner/domain"
	"spawner/internal/bus"
)

const (
	// cursorFile holds the place up to which the bus has a server's output.
	cursorFile = "log-cursor"

	// parallelAppends bounds the output that can be ahead of a report on the link.
	parallelAppends = 4
	// gatherTime is how long a line waits for others to share its batch.
	gatherTime = 25 * time.Millisecond
	// batchInterval paces a server that writes without pause.
	batchInterval = 4 * time.Millisecond
	// drainTimeout is how long a server's last lines may hold up its removal.
	drainTimeout = time.Minute
)

// shipper sends one server's output to the bus, a batch at a time. It buffers
// nothing more: what the bus cannot take yet stays with the runtime.
type shipper struct {
	agent   *Agent
	id      domain.InstanceID
	secrets mask
	log     *slog.Logger

	cancel context.CancelFunc
	tasks  sync.WaitGroup
	// draining is set once the server has ended. From then on, only a lost connection is retried.
	draining atomic.Bool
}

// shipOutput resumes where any earlier agent left off.
func (in *instance) shipOutput(ctx context.Context) *shipper {
	s := &shipper{agent: in.agent, id: in.id, secrets: in.record.mask(), log: in.log}
	ctx, s.cancel = context.WithCancel(ctx)
	lines := make(chan OutputLine)
	s.tasks.Add(2)
	in.agent.tasks.Go(func() {
		defer s.tasks.Done()
		defer close(lines)
		s.read(ctx, lines)
	})
	in.agent.tasks.Go(func() {
		defer s.tasks.Done()
		defer s.cancel()
		s.send(ctx, lines)
	})
	return s
}

// drain waits for the last lines of a server that has ended.
func (s *shipper) drain() {
	s.draining.Store(true)
	defer time.AfterFunc(drainTimeout, func() {
		s.log.Warn("gave up on sending the server's last output")
		s.cancel()
	}).Stop()
	s.tasks.Wait()
}

func (s *shipper) transient(err error) bool {
	return !s.draining.Load() || unreachable(err) || errors.Is(err, bus.ErrUnavailable)
}

func (s *shipper) read(ctx context.Context, lines chan<- OutputLine) {
	after := s.savedCursor()
	_ = retry(ctx, s.log, s.transient, func() error { // It logs what it tries again.
		return s.agent.runtime.Follow(ctx, s.id, after, func(line OutputLine) error {
			select {
			case lines <- line:
				after = line.Cursor
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
}

func (s *shipper) send(ctx context.Context, lines <-chan OutputLine) {
	var first *OutputLine
	for {
		if first == nil {
			line, more := <-lines
			if !more {
				return
			}
			first = &line
		}
		paced := time.After(batchInterval)
		batch, end, overflow := s.gather(*first, lines)
		if retry(ctx, s.log, s.transient, func() error { return s.append(ctx, batch) }) != nil {
			return
		}
		s.saveCursor(end)
		if first = overflow; first != nil {
			<-paced
		}
	}
}

// gather fills a batch. It returns its last cursor, and the line that did not fit, if any.
func (s *shipper) gather(line OutputLine, lines <-chan OutputLine) (batch bus.LogBatch, end bus.Cursor, overflow *OutputLine) {
	due := time.After(gatherTime)
	for more := true; more; {
		if !batch.Add(line.Cursor, s.secrets.scrubLine(line.Text)) {
			return batch, end, &line
		}
		end = line.Cursor
		select {
		case line, more = <-lines:
		case <-due:
			more = false
		}
	}
	return batch, end, nil
}

func (s *shipper) append(ctx context.Context, batch bus.LogBatch) error {
	if err := s.agent.appends.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.agent.appends.Release(1)
	if err := s.agent.link.AppendLog(ctx, s.id, batch); err != nil {
		return fmt.Errorf("send the server's output: %w", err)
	}
	return nil
}

func (s *shipper) cursorPath() string {
	return filepath.Join(s.agent.dir.InstanceDir(s.id), cursorFile)
}

// savedCursor returns the start of the output if no cursor can be read.
func (s *shipper) savedCursor() bus.Cursor {
	text, _ := os.ReadFile(s.cursorPath())
	cursor, _ := strconv.ParseInt(string(text), 10, 64)
	return bus.Cursor(cursor)
}

// saveCursor overwrites in place, which a full disk allows. If it fails, the next
// agent sends some lines again and readers skip them.
func (s *shipper) saveCursor(cursor bus.Cursor) {
	if file, err := os.OpenFile(s.cursorPath(), os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_, _ = fmt.Fprintf(file, "%020d", cursor)
		_ = file.Close()
	}
}
