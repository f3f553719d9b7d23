package docker

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path"
	"regexp"
	"strconv"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/client"
	"github.com/docker/go-connections/nat"

	"spawner/agent"
	"spawner/agent/prepared"
	"spawner/domain"
)

const (
	// processLimit counts threads too, of which a busy JVM has a few hundred.
	processLimit = 4096
	// smallestCPU is the lowest limit that the kernel takes.
	smallestCPU domain.Millicores = 10
	// unprivilegedID is the user and group of a root agent's servers, and the one
	// that the common Minecraft images use.
	unprivilegedID = 1000
	archivePath    = "/" + prepared.ArchiveFile
)

// hostTrouble recognises faults of the host, which the engine reports only as text.
var hostTrouble = regexp.MustCompile(`port is already allocated|address already in use|cannot assign requested address|` +
	`no space left on device|disk quota exceeded|too many open files|no available IPv4 addresses|` +
	`network \S+ not found|toomanyrequests|Too Many Requests`)

// Launch implements [agent.Runtime].
func (r *Runtime) Launch(ctx context.Context, launch agent.Launch) error {
	if err := checkAccepting(ctx); err != nil {
		return fmt.Errorf("%w: the engine may be shutting down: %w", agent.ErrUnreachable, err)
	}
	return blameHost(r.createAndStart(ctx, launch))
}

// checkAccepting uses a connection of its own. An engine that shuts down takes no new ones, but still starts containers for old ones.
func checkAccepting(ctx context.Context) error {
	engine, err := client.NewClientWithOpts(client.FromEnv)
	if err != nil {
		return err
	}
	defer engine.Close()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = engine.Ping(ctx)
	return err
}

func blameHost(err error) error {
	if err != nil && hostTrouble.MatchString(err.Error()) {
		return fmt.Errorf("%w: %w", agent.ErrHostFault, err)
	}
	return err
}

func (r *Runtime) createAndStart(ctx context.Context, launch agent.Launch) error {
	user, err := r.handOver(launch.Dir, sharing(!launch.Persistent))
	if err != nil {
		return fmt.Errorf("%w: %w", agent.ErrHostFault, err)
	}
	name := r.containerName(launch.Instance)
	_, err = r.engine.ContainerCreate(ctx, r.config(launch, user), r.hostConfig(launch), nil, nil, name)
	if errdefs.IsConflict(err) {
		// An earlier try got through, though its answer did not.
		status, err := r.Inspect(ctx, launch.Instance)
		if status.Phase == agent.Absent && err == nil {
			return fmt.Errorf("%w: the engine is still creating the container", agent.ErrUnreachable)
		}
		if status.Phase != agent.Unstarted {
			return err
		}
	} else if err != nil {
		return failed("create the container", err)
	}
	if err := r.engine.ContainerStart(ctx, name, container.StartOptions{}); err != nil {
		return failed("start the container", err)
	}
	return nil
}

// ownUser is the agent's user, as a container names it.
func (r *Runtime) ownUser() string {
	if r.rootless {
		return "0:0"
	}
	return fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid())
}

// sharing says whether a directory may hold links to the agent's prepared jars, which must stay the agent's. Only those are read-only.
type sharing bool

const keepShared sharing = true

func (s sharing) keeps(dir *os.Root, name string) bool {
	if !s || path.Ext(name) != ".jar" {
		return false
	}
	info, err := dir.Lstat(name)
	return err == nil && info.Mode() == 0o444
}

// handOver picks a user that can write dir, whose files the agent can remove, and
// that is never the machine's root.
func (r *Runtime) handOver(dir string, shared sharing) (user string, err error) {
	if r.rootless || os.Geteuid() != 0 {
		return r.ownUser(), nil
	}
	// On a repeated launch the server may already be running, and could create links that must not be followed.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	err = errors.Join(root.Lchown(".", unprivilegedID, unprivilegedID), handOverEntries(root, shared))
	return fmt.Sprintf("%d:%[1]d", unprivilegedID), err
}

// handOverEntries opens each directory once, since a root walks a path one step at a time.
func handOverEntries(dir *os.Root, shared sharing) error {
	listing, err := dir.Open(".")
	if err != nil {
		return err
	}
	entries, err := listing.ReadDir(-1)
	if err := errors.Join(err, listing.Close()); err != nil {
		return err
	}
	for _, entry := range entries {
		if shared.keeps(dir, entry.Name()) {
			continue
		}
		if err := dir.Lchown(entry.Name(), unprivilegedID, unprivilegedID); err != nil {
			return err
		}
		if !entry.IsDir() {
			continue
		}
		inner, err := dir.OpenRoot(entry.Name())
		if err != nil {
			return err
		}
		if err := errors.Join(handOverEntries(inner, shared), inner.Close()); err != nil {
			return err
		}
	}
	return nil
}

var exposedPort = nat.Port(strconv.Itoa(domain.MinecraftPort) + "/tcp")

// noHealthcheck turns off an image's, which nothing reads, and which may start a second JVM.
var noHealthcheck = &container.HealthConfig{Test: []string{"NONE"}}

func (r *Runtime) config(launch agent.Launch, user string) *container.Config {
	labels := r.siteLabels()
	labels[groupLabel] = string(launch.Group)
	labels[variantLabel] = string(launch.Variant.ID)
	labels[instanceLabel] = string(launch.Instance)
	config := &container.Config{
		Image:        launch.Variant.Image,
		User:         user,
		Env:          launch.Environment,
		Labels:       labels,
		ExposedPorts: nat.PortSet{exposedPort: {}},
		Healthcheck:  noHealthcheck,
		OpenStdin:    true,
		// The engine's own shutdown must leave the same time to save.
		StopTimeout: new(graceSeconds(launch)),
	}
	if len(launch.Variant.Command) > 0 {
		config.Entrypoint = entrypointOf(launch)
		config.WorkingDir = launch.Variant.DataDirectory
	}
	return config
}

func (r *Runtime) hostConfig(launch agent.Launch) *container.HostConfig {
	config := r.confinement(launch.Variant, launch.Dir)
	if launch.Archive != "" {
		config.Mounts = append(config.Mounts, mount.Mount{Type: mount.TypeBind, Source: launch.Archive, Target: archivePath, ReadOnly: true})
	}
	if launch.OnHostNetwork {
		config.NetworkMode = network.NetworkHost
		return config
	}
	binding := nat.PortBinding{HostIP: launch.Endpoint.Addr().String(), HostPort: strconv.Itoa(int(launch.Endpoint.Port()))}
	if launch.Endpoint.Addr() == netip.IPv6Unspecified() {
		binding.HostIP = "" // both families, as for a process
	}
	config.NetworkMode, config.PortBindings = container.NetworkMode(networkName(r.site.ID)), nat.PortMap{exposedPort: {binding}}
	return config
}

// confinement is all that a variant's server shares with its tools.
func (r *Runtime) confinement(variant domain.Variant, dir string) *container.HostConfig {
	limits := variant.Resources
	return &container.HostConfig{
		Mounts: []mount.Mount{{Type: mount.TypeBind, Source: dir, Target: variant.DataDirectory}},
		Resources: container.Resources{
			NanoCPUs:   int64(min(max(limits.CPU, smallestCPU), r.cpus)) * 1e6,
			Memory:     int64(limits.Memory),
			MemorySwap: int64(limits.Memory), // This is memory plus swap.
			PidsLimit:  new(int64(processLimit)),
		},
		LogConfig:   container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "8m", "max-file": "2"}},
		SecurityOpt: []string{"no-new-privileges"},
		CapDrop:     []string{"ALL"},
	}
}
