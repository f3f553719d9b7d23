package docker

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/network"

	"spawner/agent"
	"spawner/internal/bareimage"
)

// ReachCommand is the command by which this program calls [Reach] inside a container.
const ReachCommand = "reach"

// reachTimeout leaves time for a lost packet to be sent again.
const reachTimeout = 2500 * time.Millisecond

// ErrNoTrial means that containers run in a virtual machine, where this program cannot.
var ErrNoTrial = errors.New("containers run in Docker Desktop's virtual machine")

// Attempt is one connection that a container tried to make.
type Attempt struct {
	Address string `json:"address"`
	// Failure is empty if it got through.
	Failure string `json:"failure,omitempty"`
	// Inbound says that it was for this machine, and so met the firewall's input chain.
	Inbound bool `json:"inbound,omitempty"`
}

// Trial is what a container on the servers' network could reach.
type Trial struct {
	// Bridge is the interface that it came from, with a * for what differs from one start to the next.
	Bridge             string
	Controllers, Ports []Attempt
}

// Try has a container connect to each of a site's controllers as a server would, and to some ports of this machine.
// It works with or without the site's agent, and removes all that it makes. The site has no ID before its first start.
func (r *Runtime) Try(ctx context.Context, site agent.Site, ports []uint16) (trial Trial, err error) {
	if r.desktop {
		return trial, ErrNoTrial
	}
	// A request that is abandoned may yet make something, which nobody would remove.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalTimeout)
	defer cancel()
	name := "spawner-trial-" + strings.ToLower(rand.Text())
	bridge, err := r.engine.NetworkInspect(ctx, networkName(site.ID), network.InspectOptions{})
	borrowed := err == nil
	if errdefs.IsNotFound(err) {
		if bridge, err = createNetwork(ctx, r.engine, name, nil); err == nil {
			defer func() { err = errors.Join(err, r.engine.NetworkRemove(ctx, name)) }()
		}
	}
	if err != nil {
		return trial, failed("set up a network", err)
	}
	if trial.Bridge = bridgePrefix + "*"; bridge.Options[bridgeNameOption] == "" {
		trial.Bridge = "br-" + bridge.ID[:12]
	}
	machine, err := machineAddressOn(bridge)
	if err != nil {
		return trial, err
	}
	paths, err := pathsOf(site)
	if err != nil {
		return trial, err
	}

	var targets standIns
	defer targets.close()
	for _, path := range paths {
		switch saved := path.savedPort(); {
		case !path.isLocal():
			targets.add(path.target())
		case borrowed && saved != 0:
			targets.add(netip.AddrPortFrom(machine, saved).String())
		default:
			listener, err := listenFrom(machine, cmp.Or(saved, firstGatewayPort))
			if err != nil {
				return trial, err
			}
			targets.listeners = append(targets.listeners, listener)
			targets.add(listener.Addr().String())
		}
	}
	for _, port := range ports {
		targets.add(netip.AddrPortFrom(machine, port).String())
	}
	attempts, err := r.reachFrom(ctx, bridge.ID, name, targets.attempts)
	if err == nil {
		trial.Controllers, trial.Ports = attempts[:len(paths)], attempts[len(paths):]
	}
	return trial, err
}

// standIns listen where nothing does yet, since a firewall's refusal looks like that of a closed port.
type standIns struct {
	attempts  []Attempt
	listeners []net.Listener
}

func (s *standIns) add(address string) {
	listener, err := net.Listen("tcp", address)
	if err == nil {
		s.listeners = append(s.listeners, listener)
	}
	s.attempts = append(s.attempts, Attempt{Address: address, Inbound: err == nil || errors.Is(err, syscall.EADDRINUSE)})
}

func (s *standIns) close() {
	for _, listener := range s.listeners {
		_ = listener.Close() // it accepted nothing
	}
}

// reachFrom mounts this program into an empty image, which is quicker than a copy and needs no registry.
func (r *Runtime) reachFrom(ctx context.Context, networkID, name string, attempts []Attempt) (_ []Attempt, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	mounts := []mount.Mount{{Type: mount.TypeBind, Source: self, Target: "/spawner", ReadOnly: true}}
	// `go install` links it to the C library.
	for _, libraries := range []string{"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/nix/store"} {
		if _, err := os.Stat(libraries); err == nil {
			mounts = append(mounts, mount.Mount{Type: mount.TypeBind, Source: libraries, Target: libraries, ReadOnly: true})
		}
	}
	if err := bareimage.ImportEmpty(ctx, r.engine, name); err != nil {
		return nil, err
	}
	defer func() {
		_, removal := r.engine.ImageRemove(ctx, name, image.RemoveOptions{})
		err = errors.Join(err, removal)
	}()
	wanted, _ := json.Marshal(attempts) // it holds nothing that can fail
	if _, err := r.engine.ContainerCreate(ctx,
		&container.Config{Image: name, Entrypoint: []string{"/spawner", ReachCommand, string(wanted)}, User: r.ownUser(), Tty: true},
		&container.HostConfig{
			Mounts: mounts, NetworkMode: container.NetworkMode(networkID), LogConfig: container.LogConfig{Type: "json-file"},
			CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges", "label=disable"}, // SELinux would keep it from the mounts
		}, nil, nil, name); err != nil {
		return nil, failed("create a container", err)
	}
	defer func() {
		err = errors.Join(err, r.engine.ContainerRemove(ctx, name, container.RemoveOptions{Force: true}))
	}()
	if err := r.engine.ContainerStart(ctx, name, container.StartOptions{}); err != nil {
		return nil, failed("start a container", err)
	}
	logs, err := r.engine.ContainerLogs(ctx, name, container.LogsOptions{ShowStdout: true, Follow: true})
	if err != nil {
		return nil, failed("read a container's output", err)
	}
	defer logs.Close()
	output, err := io.ReadAll(logs)
	var made []Attempt
	if err != nil || json.Unmarshal(output, &made) != nil || len(made) != len(attempts) {
		return nil, errors.Join(fmt.Errorf("the container printed %.200q", output), err)
	}
	return made, nil
}

// Reach makes the attempts, which come as JSON, and writes them back with their outcomes.
func Reach(ctx context.Context, wanted string, output io.Writer) error {
	var attempts []Attempt
	if err := json.Unmarshal([]byte(wanted), &attempts); err != nil {
		return err
	}
	var dialing sync.WaitGroup
	for n := range attempts {
		dialing.Go(func() {
			attempt := &attempts[n]
			conn, err := (&net.Dialer{Timeout: reachTimeout}).DialContext(ctx, "tcp", attempt.Address)
			if err == nil {
				_ = conn.Close() // nothing was sent
				return
			}
			_, unresolved := errors.AsType[*net.DNSError](err)
			attempt.Failure, attempt.Inbound = err.Error(), attempt.Inbound && !unresolved
		})
	}
	dialing.Wait()
	return json.NewEncoder(output).Encode(attempts)
}
