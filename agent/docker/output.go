package docker

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"spawner/agent"
	"spawner/domain"
	"spawner/internal/bus"
)

// refollowDelay covers the moment between the end of a container's output and of the container.
const refollowDelay = 20 * time.Millisecond

// Follow implements [agent.Runtime]. A cursor is the engine's timestamp in
// nanoseconds, raised where it would not rise by itself.
func (r *Runtime) Follow(ctx context.Context, id domain.InstanceID, after bus.Cursor, emit func(agent.OutputLine) error) error {
	reader := outputReader{cursor: after, emit: emit}
	for {
		found, err := r.inspect(ctx, id)
		if found == nil {
			return err
		}
		// Following can miss the very last lines, so the final pass is a plain read.
		err = r.readOutput(ctx, found.ID, found.State.Running, &reader)
		if errdefs.IsNotFound(err) || errdefs.IsConflict(err) { // It is being removed by hand.
			return nil
		}
		if err != nil {
			return failed("read the container's output", err)
		}
		if !found.State.Running {
			return nil
		}
		time.Sleep(refollowDelay)
	}
}

// OutputEnd implements [agent.Runtime]. It goes by the engine's clock, which may be that of a virtual machine.
func (r *Runtime) OutputEnd(ctx context.Context, _ domain.InstanceID) (bus.Cursor, error) {
	info, err := r.engine.Info(ctx)
	if err != nil {
		return 0, failed("ask the engine for the time", err)
	}
	now, err := time.Parse(time.RFC3339Nano, info.SystemTime)
	return bus.Cursor(now.UnixNano()), err
}

func (r *Runtime) readOutput(ctx context.Context, containerID string, follow bool, reader *outputReader) error {
	frames, err := r.engine.ContainerLogs(ctx, containerID, container.LogsOptions{
		ShowStdout: true, ShowStderr: true, Timestamps: true, Follow: follow,
		Since: time.Unix(0, int64(reader.cursor)+1).UTC().Format(time.RFC3339Nano),
	})
	if err != nil {
		return err
	}
	defer frames.Close()
	stdout, stderr := &outputStream{reader: reader}, &outputStream{reader: reader}
	if _, err := stdcopy.StdCopy(stdout, stderr, frames); err != nil || follow {
		return err
	}
	for _, stream := range []*outputStream{stdout, stderr} {
		if !stream.line.Empty() {
			if err := stream.endLine(); err != nil {
				return err
			}
		}
	}
	return nil
}

// outputReader merges a container's two streams.
type outputReader struct {
	cursor bus.Cursor
	emit   func(agent.OutputLine) error
}

// outputStream joins the frames of standard output or error into lines.
type outputStream struct {
	reader  *outputReader
	line    agent.LineBuffer
	written time.Time
}

// Write takes one frame: a timestamp, a space, and a line or a piece of a long one.
func (s *outputStream) Write(frame []byte) (int, error) {
	stamp, piece, _ := bytes.Cut(frame, []byte(" "))
	if err := s.written.UnmarshalText(stamp); err != nil {
		return 0, fmt.Errorf("a frame begins with no timestamp (%d bytes)", len(frame))
	}
	if s.line.Add(piece) {
		return len(frame), s.endLine()
	}
	return len(frame), nil
}

func (s *outputStream) endLine() error {
	r := s.reader
	r.cursor = max(r.cursor+1, bus.Cursor(s.written.UnixNano()))
	return r.emit(agent.OutputLine{Cursor: r.cursor, Text: s.line.Take()})
}

// LastOutput implements [agent.Runtime].
func (r *Runtime) LastOutput(ctx context.Context, id domain.InstanceID) []byte {
	return r.tail(ctx, r.containerName(id), 100, agent.OutputLimit)
}

// tail returns what it can get: an exit is news even without it.
func (r *Runtime) tail(ctx context.Context, name string, lines, size int) []byte {
	frames, err := r.engine.ContainerLogs(ctx, name, container.LogsOptions{ShowStdout: true, ShowStderr: true, Tail: strconv.Itoa(lines)})
	if err != nil {
		return nil
	}
	defer frames.Close()
	var output bytes.Buffer
	_, _ = stdcopy.StdCopy(&output, &output, frames)
	return output.Bytes()[max(0, output.Len()-size):]
}
