//go:build unix

package process

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"spawner/agent"
	"spawner/domain"
	"spawner/internal/backoff"
)

const (
	// killTimeout is how long killed processes may take to go before a stop fails.
	killTimeout       = 10 * time.Second
	pollIntervalLimit = 250 * time.Millisecond
)

// server is a session leader and whatever it has started.
type server struct {
	id  domain.InstanceID
	dir string
	// leader is zero if it ended while no agent watched. Its PID may then be anyone's.
	leader identity

	leftovers
	// sessions has the leader's PID of each of the runtime's servers.
	sessions *sync.Map

	// inGrace spares the other processes during a stop, until that is overdue.
	inGrace, overdue atomic.Bool
	// lingers says that some have been asked to end.
	lingers atomic.Bool
	// terminated says that the leader's group has had its SIGTERM.
	terminated atomic.Bool
	// gone is closed when no process is left; ending and code are set before that.
	gone   chan struct{}
	ending string
	code   int

	// written is closed and replaced at each write, which wakes all followers of the output.
	written            atomic.Pointer[chan struct{}]
	watched, untrimmed atomic.Bool
}

func newServer(id domain.InstanceID, dir string, leader identity, h leftovers) *server {
	s := &server{id: id, dir: dir, leader: leader, leftovers: h, gone: make(chan struct{})}
	s.written.Store(new(make(chan struct{})))
	return s
}

func (s *server) phase() agent.Phase {
	select {
	case <-s.gone:
		return agent.Exited
	default:
		return agent.Running
	}
}

// await follows the server until all its processes are gone, or ctx ends.
func (s *server) await(ctx context.Context) error {
	s.ending, s.code = "ended while no agent was running", agent.UnknownCode
	if s.leader.PID != 0 {
		if err := awaitExit(ctx, s.leader); err != nil {
			return err
		}
		s.ending, s.code = reap(s.leader.PID)
	}
	err := s.endRemaining(ctx)
	if err == nil {
		close(s.gone)
	}
	return err
}

// reap collects the exit status, which only the agent that launched a server can.
func reap(pid int) (ending string, code int) {
	var status syscall.WaitStatus
	reaped, _ := syscall.Wait4(pid, &status, syscall.WNOHANG, nil)
	switch {
	case reaped != pid:
		return "exited; its status is unknown, because an earlier agent launched it", agent.UnknownCode
	case status.Signaled():
		return "was ended by " + unix.SignalName(status.Signal()), agent.SignalCodes + int(status.Signal())
	default:
		return fmt.Sprintf("exited with status %d", status.ExitStatus()), status.ExitStatus()
	}
}

func (s *server) stop(ctx context.Context, grace agent.Grace) (killed bool, err error) {
	if s.leader.alive() || s.lingers.Load() && s.phase() == agent.Running {
		s.inGrace.Store(true)
		graceful, cancel := context.WithTimeout(ctx, grace.Total)
		defer cancel()
		if s.askToStop(graceful, grace); ctx.Err() == nil {
			s.signal(syscall.SIGTERM)
		}
		if err := s.awaitGone(graceful); err == nil || ctx.Err() != nil {
			return false, err
		}
		killed = true
		s.overdue.Store(true)
		s.signal(syscall.SIGKILL)
	}
	dying, cancel := context.WithTimeout(ctx, killTimeout)
	defer cancel()
	if err := s.awaitGone(dying); err != nil {
		return killed, errors.Join(errors.New("the server's processes outlive SIGKILL"), err)
	}
	return killed, nil
}

// signal reaches the leader's whole group, for as long as that is certainly ours.
func (s *server) signal(signal syscall.Signal) {
	if s.leader.alive() {
		s.terminated.Store(true)
		_ = syscall.Kill(-s.leader.PID, signal)
	}
}

func (s *server) awaitGone(ctx context.Context) error {
	select {
	case <-s.gone:
		return nil
	case <-ctx.Done():
		if s.phase() == agent.Exited {
			return nil
		}
		return ctx.Err()
	}
}

// poll asks until done says yes: quickly at first, since most waits are short.
func poll(ctx context.Context, done func() bool) error {
	for pauses := backoff.Between(5*time.Millisecond, pollIntervalLimit); !done(); {
		if !pauses.Wait(ctx) {
			return ctx.Err()
		}
	}
	return nil
}
