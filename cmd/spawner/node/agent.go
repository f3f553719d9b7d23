package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strings"

	"spawner/agent"
	"spawner/agent/docker"
	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/doctor"
	"spawner/domain"
	"spawner/internal/auth"
	"spawner/internal/bus"
	"spawner/internal/datadir"
	"spawner/internal/version"
)

// AgentConfig describes the agent's role. Zero values take the agent's defaults.
type AgentConfig struct {
	// ID defaults to the one that the data directory keeps, and at first to the machine's name.
	ID domain.HostID
	// Runtime defaults to the one that the data directory keeps, and at first to Docker.
	Runtime      agent.RuntimeKind
	Allocatable  domain.Resources
	Ports        agent.PortRange
	GameAddress  string
	DiskHeadroom domain.Bytes

	updater agent.Updater
}

// RunUp runs a controller and an agent of its own until ctx ends. Game servers outlive it.
func RunUp(ctx context.Context, controller ControllerConfig, host AgentConfig, logger *slog.Logger) error {
	controller.Backups.Headroom = host.DiskHeadroom
	return run(ctx, logger, func(n *node) error {
		c, err := prepareController(n, controller)
		if err != nil {
			return err
		}
		a, err := prepareAgent(n, controller.DataDir, host)
		if err != nil {
			return err
		}
		if err := a.checkBeside(c); err != nil {
			return err
		}
		if err := c.start(); err != nil {
			return err
		}
		if err := a.startBeside(c); err != nil {
			return err
		}
		link, err := c.installation.NetworkSecretLoginLink(ctx, domain.DefaultNetwork)
		if err != nil {
			return err
		}
		c.declareReady(wire.LoginPath(domain.DefaultNetwork, link))
		return nil
	})
}

// checkBeside begins before the controller's start, to use the time that it takes.
func (a *agentNode) checkBeside(c *controllerNode) error {
	address := datadir.Address{URL: c.endpoints.urlAt(c.endpoints.localHost())}
	if err := a.checkControllers(address.URL); err != nil {
		return err
	}
	m := doctor.Machine{DataDir: a.dir, Controllers: address, Controller: &doctor.Controller{Running: true}, Agent: a.config.describe(true)}
	if c.files != nil {
		m.Files = &c.files.Configuration
	}
	a.checkUp(m)
	return nil
}

// checkControllers refuses a runtime whose servers could never reach them.
func (a *agentNode) checkControllers(urls ...string) error {
	if containers, ok := a.runtime.(*docker.Runtime); ok {
		return containers.CheckControllers(urls)
	}
	return nil
}

// agentNode is the parts of the agent's role.
type agentNode struct {
	*node
	config     AgentConfig
	dir        datadir.Dir
	runtime    agent.Runtime
	membership datadir.Membership
}

func prepareAgent(n *node, dir datadir.Dir, config AgentConfig) (*agentNode, error) {
	if err := domain.CheckConfigID(config.ID); config.ID != "" && err != nil {
		return nil, fmt.Errorf("--id: %w", err)
	}
	lock, err := dir.Lock(datadir.AgentRole)
	if err != nil {
		return nil, err
	}
	n.atEnd(lock.Release)
	a := &agentNode{node: n, config: config, dir: dir}
	if a.membership, err = dir.Membership(); err != nil {
		return nil, err
	}
	m := &a.membership
	if !m.Confirmed {
		m.Host, m.Secret = cmp.Or(config.ID, machineName()), cmp.Or(m.Secret, auth.NewSecret())
	} else if config.ID != "" && config.ID != m.Host {
		return nil, fmt.Errorf("%s belongs to host %s, not %s: leave out --id, or use another --data-dir", dir, m.Host, config.ID)
	}
	kept, err := agent.RuntimeOf(dir.Agent())
	if err != nil {
		return nil, err
	}
	a.config.Runtime = cmp.Or(config.Runtime, kept, agent.Docker)
	if a.runtime, err = openRuntime(n.ctx, a.config.Runtime); errors.Is(err, docker.ErrNoEngine) && kept == "" {
		err = fmt.Errorf("servers need Docker, or --runtime process to run without isolation: %w", err)
	}
	return a, err
}

var notInAnID = regexp.MustCompile(`[^a-z0-9]+`)

func machineName() domain.HostID {
	name, _ := os.Hostname() // the fallback below covers a failure
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	if id := domain.HostID(strings.Trim(notInAnID.ReplaceAllString(name, "-"), "-")); domain.CheckConfigID(id) == nil {
		return id
	}
	return "local"
}

func checkRuntimeKind(kind agent.RuntimeKind) error {
	if kind != agent.Docker && kind != agent.Process {
		return fmt.Errorf("--runtime must be %s or %s, not %.80q", agent.Docker, agent.Process, kind)
	}
	return nil
}

func openRuntime(ctx context.Context, kind agent.RuntimeKind) (agent.Runtime, error) {
	if err := checkRuntimeKind(kind); err != nil {
		return nil, err
	} else if kind == agent.Process {
		return newProcessRuntime()
	}
	return docker.New(ctx)
}

// startBeside runs the agent of a controller's own machine, which needs no token and no copy of the layers.
func (a *agentNode) startBeside(c *controllerNode) error {
	m := &a.membership
	m.Address, m.Network = c.endpoints.local(), c.network.ID
	err := a.confirm(func() error { return c.installation.Enrol(a.ctx, m.Network, m.Host, m.Secret, m.Confirmed) })
	if err != nil {
		return err
	}
	e := c.endpoints
	return a.start(bus.HostConfig{Embedded: e.embedded, URL: e.external.NATSURL, TLS: busTLS(e.external)}, c.network.Layers)
}

// confirm saves a new secret before the controller learns it, so that no crash
// leaves a credential that nobody holds. A refusal changes no working membership.
func (a *agentNode) confirm(present func() error) error {
	if !a.membership.Confirmed {
		if err := a.dir.SaveMembership(a.membership); err != nil {
			return err
		}
	}
	if err := present(); err != nil {
		return err
	}
	a.membership.Confirmed = true
	return a.dir.SaveMembership(a.membership)
}

func (a *agentNode) start(link bus.HostConfig, layers agent.Layers) error {
	m := a.membership
	link.Network, link.Host, link.Password, link.Logger = m.Network, m.Host, m.Secret, a.logger
	host, err := bus.DialHost(a.ctx, link)
	if err != nil {
		return err
	}
	a.atEnd(host.Close)
	if err := host.Claim(a.ctx, string(machineName())); err != nil {
		return err
	}
	a.background(host.Guard)
	backups, err := client.New(client.Config{URL: m.URL, HTTP: a.hostClient(), Patience: backupPatience})
	if err != nil {
		return err
	}
	running, err := agent.New(agent.Config{
		Network: m.Network, Host: m.Host, Dir: a.dir.Agent(), Runtime: a.runtime, Link: host, Layers: layers, Backups: backups,
		ControllerURLs: a.controllerURLs(""), Pin: m.Pin, GameAddress: a.config.GameAddress,
		Allocatable: a.config.Allocatable, Ports: a.config.Ports, DiskHeadroom: a.config.DiskHeadroom,
		Version: version.String(), JavaVersions: agent.JavaVersions(), Updater: a.config.updater, Logger: a.logger,
	})
	if err == nil {
		a.atEnd(a.stopWithMachine)
		a.background(running.Run)
	}
	return err
}

// controllerURLs returns the address of a path on each controller that the host knows.
func (a *agentNode) controllerURLs(path string) (urls []string) {
	for base := range strings.SplitSeq(a.membership.URL, ",") {
		urls = append(urls, strings.TrimRight(strings.TrimSpace(base), "/")+path)
	}
	return urls
}
