package node

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"spawner/agent"
	"spawner/api/wire"
	"spawner/cmd/spawner/doctor"
	"spawner/cmd/spawner/netdir"
	"spawner/domain"
	"spawner/internal/datadir"
	"spawner/internal/remedy"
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

// checkUp logs what is wrong with the machine. The start goes on, since servers may be running that need it.
func (a *agentNode) checkUp(m doctor.Machine) {
	findings := m.Brief(a.ctx)
	for _, f := range findings {
		level := slog.LevelWarn
		if f.Verdict == doctor.Failure {
			level = slog.LevelError
		}
		a.logger.Log(a.ctx, level, f.Message, "check", f.Topic, "remedy", f.Remedy)
	}
	if cutOff(findings) != nil {
		m.Files = nil // only the way to the controller is tried again
		a.runtime = &cutOffRuntime{Runtime: a.runtime, machine: m}
	}
}

func cutOff(findings []doctor.Finding) error {
	n := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Topic == doctor.OfContainers && f.Verdict == doctor.Failure })
	if n < 0 {
		return nil
	}
	return remedy.For(fmt.Errorf("%w: %s", agent.ErrHostFault, findings[n].Message), findings[n].Remedy)
}

// cutOffRuntime refuses servers that could never report ready, until its containers reach a controller.
// They would otherwise time out, and their variant would be blamed.
type cutOffRuntime struct {
	agent.Runtime
	machine doctor.Machine
	trials  singleflight.Group
	mended  atomic.Bool
}

// Prepare implements [agent.Runtime].
func (r *cutOffRuntime) Prepare(ctx context.Context, variant domain.Variant, loopback agent.Loopback) (agent.LaunchEnv, error) {
	prepared, err := r.Runtime.Prepare(ctx, variant, loopback)
	if err != nil || r.mended.Load() || variant.Ready == domain.ReadyByPing || loopback == agent.HostLoopback {
		return prepared, err
	}
	_, err, _ = r.trials.Do("", func() (any, error) {
		err := cutOff(r.machine.Reachability(context.WithoutCancel(ctx)))
		r.mended.Store(err == nil)
		return nil, err
	})
	return prepared, err
}
