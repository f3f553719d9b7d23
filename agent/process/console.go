//go:build unix

package process

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"spawner/agent"
	"spawner/domain"
)

// consoleFile is the FIFO that the server reads as its standard input.
const consoleFile = "console"

// Console implements [agent.Runtime].
func (r *Runtime) Console(_ context.Context, id domain.InstanceID, line string) error {
	s := r.find(id)
	if s == nil || s.phase() != agent.Running {
		return agent.ErrNotRunning
	}
	return s.typeLine(line)
}

// typeLine never waits: the pipe takes the line at once, or it is full.
func (s *server) typeLine(line string) error {
	console, err := s.openConsole(syscall.O_WRONLY)
	if errors.Is(err, syscall.ENXIO) {
		return errors.New("the server has closed its input")
	}
	if err != nil {
		return err
	}
	defer syscall.Close(console)
	written, err := syscall.Write(console, []byte(line+"\n"))
	if errors.Is(err, syscall.EAGAIN) || err == nil && written <= len(line) {
		return errors.New("the server does not read its input")
	}
	return err
}

func (s *server) openConsole(mode int) (int, error) {
	path := filepath.Join(s.dir, consoleFile)
	descriptor, err := syscall.Open(path, mode|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return descriptor, nil
}

// askToStop types the stop command and waits for its effect, but only briefly for
// a server that leaves it unread.
func (s *server) askToStop(ctx context.Context, grace agent.Grace) {
	ctx, cancel := context.WithTimeout(ctx, grace.Console)
	defer cancel()
	ctx, cancel = agent.UntilRelaunch(ctx, s.children)
	defer cancel()
	reading, cancel := context.WithTimeout(ctx, min(grace.Total/10, time.Second))
	defer cancel()
	if s.typeLine(grace.Line) == nil && s.awaitRead(reading) {
		_ = s.awaitGone(ctx) // The caller looks for itself.
	}
}

func (s *server) awaitRead(ctx context.Context) bool {
	console, err := s.openConsole(syscall.O_RDONLY)
	if err != nil {
		return false
	}
	defer syscall.Close(console)
	read := func() bool { return s.phase() == agent.Exited || !readable(uintptr(console)) }
	return poll(ctx, read) == nil || read()
}

func readable(descriptor uintptr) bool {
	ready, err := unix.Poll([]unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLIN}}, 0)
	return ready > 0 || err != nil
}
