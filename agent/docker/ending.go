package docker

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"spawner/agent"
	"spawner/domain"
)

// removalTimeout is what the engine gets for a kill or a removal.
const removalTimeout = time.Minute

// unseenCode is what an engine gives the containers that it finds dead as it starts, as after a power cut.
const unseenCode = 255

// Inspect implements [agent.Runtime].
func (r *Runtime) Inspect(ctx context.Context, id domain.InstanceID) (agent.Status, error) {
	found, err := r.inspect(ctx, id)
	if found == nil {
		return agent.Status{Phase: agent.Absent}, err
	}
	status := agent.Status{Phase: phaseOf(found.State.Status)}
	if status.Phase == agent.Exited {
		status.Ending = fmt.Sprintf("exited with status %d", found.State.ExitCode)
		status.OutOfMemory, status.Clean = found.State.OOMKilled, found.State.ExitCode == 0
		status.Output = r.LastOutput(ctx, id)
		if status.Code = found.State.ExitCode; status.Code == unseenCode {
			status.Code = agent.UnknownCode
		}
	}
	return status, nil
}

// inspect returns nil, with no error, if the engine says that there is no such container.
func (r *Runtime) inspect(ctx context.Context, id domain.InstanceID) (*container.InspectResponse, error) {
	found, err := r.engine.ContainerInspect(ctx, r.containerName(id))
	if errdefs.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, failed("inspect the container", err)
	}
	return &found, nil
}

// Stop implements [agent.Runtime]. The engine's own stop would count in whole
// seconds, and could not be called off.
func (r *Runtime) Stop(ctx context.Context, id domain.InstanceID, grace agent.Grace) (killed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, grace.Total+removalTimeout)
	defer cancel()
	graceful, cancel := context.WithTimeout(ctx, grace.Total)
	defer cancel()
	found, err := r.inspect(ctx, id)
	if found == nil || !found.State.Running {
		return false, err
	}

	asking, cancel := context.WithTimeout(graceful, grace.Console)
	defer cancel()
	asking, cancel = agent.UntilRelaunch(asking, func() []agent.Child { return r.children(graceful, found) })
	defer cancel()
	if r.Console(asking, id, grace.Line) == nil && r.awaitExit(asking, found.ID) == nil {
		return false, nil
	}
	if sent, err := r.signal(ctx, found.ID, cmp.Or(found.Config.StopSignal, "SIGTERM")); !sent {
		return false, err
	}
	if err := r.awaitExit(graceful, found.ID); err == nil || graceful.Err() == nil {
		return false, err
	}
	if killed, err = r.signal(ctx, found.ID, "SIGKILL"); !killed {
		return false, err
	}
	return true, r.awaitExit(ctx, found.ID)
}

// signal sends none, with no error, to a container that has ended.
func (r *Runtime) signal(ctx context.Context, containerID, signal string) (sent bool, err error) {
	err = r.engine.ContainerKill(ctx, containerID, signal)
	switch {
	case errdefs.IsNotFound(err) || errdefs.IsConflict(err):
		return false, nil
	case err != nil:
		return false, failed("send "+signal+" to the container", err)
	}
	return true, nil
}

func (r *Runtime) awaitExit(ctx context.Context, containerID string) error {
	exited, broken := r.engine.ContainerWait(ctx, containerID, container.WaitConditionNotRunning)
	select {
	case <-exited:
	case err := <-broken:
		if !errdefs.IsNotFound(err) {
			return failed("wait for the container", err)
		}
	}
	return nil
}

// Remove implements [agent.Runtime].
func (r *Runtime) Remove(ctx context.Context, id domain.InstanceID) error {
	ctx, cancel := context.WithTimeout(ctx, removalTimeout)
	defer cancel()
	if err := r.dropForeignDirectories(ctx, id); err != nil {
		r.site.Logger.Warn("cannot remove another user's files from a server's directory", "instance", id, "error", err)
	}
	return r.removeContainer(ctx, r.containerName(id))
}

func (r *Runtime) removeContainer(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, removalTimeout)
	defer cancel()
	err := r.engine.ContainerRemove(ctx, name, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if err != nil && !errdefs.IsNotFound(err) {
		return failed("remove the container", err)
	}
	return nil
}
