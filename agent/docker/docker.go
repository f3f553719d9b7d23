// Package docker runs servers as containers on this machine's Docker engine.
package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"

	"spawner/agent"
	"spawner/domain"
	"spawner/internal/remedy"
)

// The labels of containers and networks. The site alone decides what is ours.
const (
	siteLabel     = "spawner.site"
	networkLabel  = "spawner.network"
	hostLabel     = "spawner.host"
	groupLabel    = "spawner.group"
	variantLabel  = "spawner.variant"
	instanceLabel = "spawner.instance"
)

const (
	// requestTimeout bounds requests that an engine answers at once.
	requestTimeout = 10 * time.Second
	reconnectDelay = time.Second
)

// Runtime is the [agent.Runtime] for containers.
type Runtime struct {
	engine  *client.Client
	version string
	// cpus is the highest limit that the engine takes, and zero if it refuses any.
	cpus         domain.Millicores
	limitsMemory bool
	// desktop engines run in a virtual machine, and rootless ones as the agent's user.
	desktop, rootless bool

	site     agent.Site
	gateway  *gateway
	close    context.CancelFunc
	watchers sync.WaitGroup

	mu    sync.Mutex
	pulls map[string]chan struct{}
}

// New connects to the engine that DOCKER_HOST names, or the default one, on behalf
// of one agent.
func New(ctx context.Context) (*Runtime, error) {
	engine, err := client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation())
	if err != nil {
		return nil, fmt.Errorf("the Docker settings in the environment are wrong: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	info, err := engine.Info(ctx)
	if err != nil {
		return nil, explainSilence(engine.DaemonHost(), err)
	}
	return &Runtime{
		engine:       engine,
		version:      info.ServerVersion,
		cpus:         limitableCPUs(info),
		limitsMemory: info.MemoryLimit,
		desktop:      info.OperatingSystem == "Docker Desktop",
		rootless:     slices.Contains(info.SecurityOptions, "name=rootless"),
		pulls:        map[string]chan struct{}{},
	}, nil
}

// ErrNoEngine means that Docker is stopped, or not installed.
var ErrNoEngine = errors.New("no Docker engine answers")

func explainSilence(host string, err error) error {
	if errors.Is(err, os.ErrPermission) {
		return remedy.For(fmt.Errorf("this user may not use Docker at %s", host), "sudo usermod -aG docker $USER  # and log in again")
	}
	command := "sudo systemctl start docker"
	if runtime.GOOS == "darwin" {
		command = "open -a Docker"
	} else if _, absent := exec.LookPath("docker"); absent != nil {
		command = "sudo apt install docker.io"
	}
	if !client.IsErrConnectionFailed(err) {
		return remedy.For(fmt.Errorf("%w at %s: %w", ErrNoEngine, host, err), command)
	}
	return remedy.For(fmt.Errorf("%w at %s", ErrNoEngine, host), command)
}

// Version is the engine's.
func (r *Runtime) Version() string { return r.version }

// EnforcesLimits says whether the engine has the cgroup controllers for CPU and memory.
func (r *Runtime) EnforcesLimits() bool { return r.cpus > 0 && r.limitsMemory }

// Disconnect ends a runtime that was never opened.
func (r *Runtime) Disconnect() { _ = r.engine.Close() }

// limitableCPUs is zero without the cgroup controller, which a rootless engine is not given by default.
func limitableCPUs(info system.Info) domain.Millicores {
	if !info.CPUCfsQuota {
		return 0
	}
	return domain.Millicores(1000 * info.NCPU)
}

// Kind implements [agent.Runtime].
func (*Runtime) Kind() agent.RuntimeKind { return agent.Docker }

// Open implements [agent.Runtime].
func (r *Runtime) Open(site agent.Site) (err error) {
	r.site = site
	if !r.EnforcesLimits() {
		site.Logger.Warn("Docker lacks a cgroup controller, so that resource is reserved but not enforced",
			"limits_cpu", r.cpus > 0, "limits_memory", r.limitsMemory)
	}
	if r.gateway, err = newGateway(r); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	r.close = cancel
	_ = r.gateway.reopen(ctx) // the watcher tries again, and names a failure
	r.removeTools(ctx)
	r.watchers.Go(func() { r.keepWatching(ctx) })
	return nil
}

// Close implements [agent.Runtime]. With the last container gone it removes the
// site's network, of which an engine has room for only about thirty.
func (r *Runtime) Close() {
	r.close()
	r.watchers.Wait()
	r.gateway.close()
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	if left, err := r.List(ctx); err == nil && len(left) == 0 {
		if err := r.engine.NetworkRemove(ctx, networkName(r.site.ID)); err != nil && !errdefs.IsNotFound(err) {
			r.site.Logger.Warn("cannot remove the servers' Docker network", "error", err)
		}
	}
	r.Disconnect()
}

// keepWatching passes on the engine's events. They are only hints, and the
// agent's periodic list covers any gap between two subscriptions.
func (r *Runtime) keepWatching(ctx context.Context) {
	ends := r.ours()
	ends.Add("type", string(events.ContainerEventType))
	ends.Add("event", string(events.ActionDie))
	for {
		// Adopted servers need their way to the controller before any launch opens it.
		if err := r.gateway.reopen(ctx); err != nil && !errors.Is(err, agent.ErrUnreachable) && ctx.Err() == nil {
			r.site.Logger.Warn("containers cannot reach the controller", "error", err)
		}
		messages, broken := r.engine.Events(ctx, events.ListOptions{Filters: ends})
		for subscribed := true; subscribed; {
			select {
			case message := <-messages:
				r.site.Ended(domain.InstanceID(message.Actor.Attributes[instanceLabel]))
			case <-broken:
				subscribed = false
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectDelay):
		}
	}
}

// List implements [agent.Runtime].
func (r *Runtime) List(ctx context.Context) (map[domain.InstanceID]agent.Phase, error) {
	containers, err := r.engine.ContainerList(ctx, container.ListOptions{All: true, Filters: r.ours()})
	if err != nil {
		return nil, failed("list containers", err)
	}
	phases := make(map[domain.InstanceID]agent.Phase, len(containers))
	for _, found := range containers {
		if id := domain.InstanceID(found.Labels[instanceLabel]); domain.CheckGeneratedID(id) == nil {
			phases[id] = phaseOf(found.State)
		}
	}
	return phases, nil
}

// Occupied implements [agent.Runtime]. A container can hold no lock, so its mount is the evidence.
func (r *Runtime) Occupied(ctx context.Context, dir string) (bool, error) {
	containers, err := r.engine.ContainerList(ctx, container.ListOptions{
		All: true, Filters: filters.NewArgs(filters.Arg("label", instanceLabel), filters.Arg("volume", dir)),
	})
	if err != nil {
		return false, failed("list containers", err)
	}
	return slices.ContainsFunc(containers, func(found container.Summary) bool { return phaseOf(found.State) != agent.Exited }), nil
}

func phaseOf(state container.ContainerState) agent.Phase {
	switch state {
	case container.StateCreated:
		return agent.Unstarted
	case container.StateExited, container.StateDead, container.StateRemoving:
		return agent.Exited
	default:
		return agent.Running
	}
}

func (r *Runtime) ours() filters.Args {
	return filters.NewArgs(filters.Arg("label", siteLabel+"="+r.site.ID))
}

func (r *Runtime) siteLabels() map[string]string {
	return map[string]string{
		siteLabel:    r.site.ID,
		networkLabel: string(r.site.Network),
		hostLabel:    string(r.site.Host),
	}
}

func networkName(siteID string) string { return "spawner-" + siteID }

func (r *Runtime) containerName(id domain.InstanceID) string {
	return "spawner-" + string(id) + "-" + r.site.ID
}

// failed wraps an engine's error, and marks it as [agent.ErrUnreachable] if the engine did not answer.
func failed(action string, err error) error {
	_, broken := errors.AsType[net.Error](err)
	if broken || client.IsErrConnectionFailed(err) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: %w: %w", action, agent.ErrUnreachable, err)
	}
	return fmt.Errorf("%s: %w", action, err)
}
