package docker

import (
	"context"
	"errors"
	"io"

	"github.com/docker/docker/api/types/container"

	"spawner/agent"
	"spawner/domain"
)

// Console implements [agent.Runtime]. It attaches for each line, so it needs
// nothing from the agent that launched the container.
func (r *Runtime) Console(ctx context.Context, id domain.InstanceID, line string) error {
	found, err := r.inspect(ctx, id)
	if err != nil {
		return err
	}
	if found == nil || !found.State.Running {
		return agent.ErrNotRunning
	}
	attached, err := r.engine.ContainerAttach(ctx, found.ID, container.AttachOptions{Stream: true, Stdin: true})
	if err != nil {
		return failed("attach to the container", err)
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, attached.Close)()
	_, err = io.WriteString(attached.Conn, line+"\n")
	if err = errors.Join(err, attached.CloseWrite()); err == nil {
		// The engine hangs up once it has passed everything on.
		_, err = io.Copy(io.Discard, attached.Reader)
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("the server has not taken the line, though it may do so later")
	}
	return err
}

// Freeze implements [agent.Runtime].
func (r *Runtime) Freeze(ctx context.Context, id domain.InstanceID) error {
	if err := r.engine.ContainerPause(ctx, r.containerName(id)); err != nil {
		return failed("pause the container", err)
	}
	return nil
}

// Thaw implements [agent.Runtime].
func (r *Runtime) Thaw(ctx context.Context, id domain.InstanceID) error {
	found, err := r.inspect(ctx, id)
	if found == nil || !found.State.Paused {
		return err
	}
	if err := r.engine.ContainerUnpause(ctx, found.ID); err != nil {
		return failed("unpause the container", err)
	}
	return nil
}
