package node

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"

	"spawner/agent"
	"spawner/api/wire"
	"spawner/cmd/spawner/doctor"
	"spawner/cmd/spawner/netdir"
	"spawner/internal/datadir"
)

// Describe tells the doctor what these settings would run on this machine. The data directory says which roles it has, at first both.
func Describe(controller ControllerConfig, remote RemoteConfig, host AgentConfig) (doctor.Machine, error) {
	dir := controller.DataDir
	// The doctor names what cannot be read.
	saved, _ := dir.Address()
	membership, _ := dir.Membership()
	kept, _ := agent.RuntimeOf(dir.Agent())
	running := dir.Runs(datadir.ControllerRole)
	if remote.Token != "" {
		token, err := wire.ParseJoinToken(remote.Token)
		if err != nil {
			return doctor.Machine{}, err
		}
		membership.Address = datadir.Address{URL: token.URL, Pin: token.Pin}
	}
	membership.URL = cmp.Or(remote.URL, membership.URL)
	host.Runtime = cmp.Or(host.Runtime, kept, agent.Docker)
	if err := checkRuntimeKind(host.Runtime); err != nil {
		return doctor.Machine{}, err
	}

	m := doctor.Machine{DataDir: dir, Controllers: membership.Address}
	if controller.Dir != "" {
		files, err := netdir.Load(controller.Dir)
		if err != nil {
			return m, err
		}
		m.Files = &files.Configuration
	}
	if membership.URL != "" && membership.URL != saved.URL && !running {
		m.Agent = host.describe(false)
		return m, nil
	}
	if saved.URL == "" || membership.URL != "" {
		m.Agent = host.describe(true)
	}
	m.Controller = &doctor.Controller{Running: running, API: controller.API, DatabaseURL: controller.DatabaseURL}
	api, err := net.ResolveTCPAddr("tcp", controller.API)
	if err != nil {
		return m, fmt.Errorf("--listen: %w", err)
	}
	planned := endpoints{Listening: controller.Listening, bound: api.AddrPort()}
	if api.IP == nil {
		planned.bound = netip.AddrPortFrom(netip.IPv4Unspecified(), planned.bound.Port())
	}
	if controller.NATSURL == "" {
		m.Controller.NATS = planned.natsAddress()
	}
	if m.Controllers = saved; !running {
		m.Controllers = datadir.Address{URL: planned.urlAt(planned.localHost())}
	}
	return m, nil
}

func (c AgentConfig) describe(besideController bool) *doctor.Agent {
	return &doctor.Agent{
		Runtime: c.Runtime, Ports: cmp.Or(c.Ports, agent.DefaultPorts),
		DiskHeadroom: cmp.Or(c.DiskHeadroom, agent.DefaultDiskHeadroom),
		OnLoopback:   isLoopback(c.GameAddress) || c.GameAddress == "" && besideController,
	}
}
