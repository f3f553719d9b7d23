package node

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"spawner/agent"
	"spawner/cmd/spawner/doctor"
	"spawner/domain"
	"spawner/internal/remedy"
)

// checkUp logs what is wrong with the machine. Only new servers wait for it, since those that run need their agent at once.
func (a *agentNode) checkUp(m doctor.Machine) {
	r := &checkedRuntime{Runtime: a.runtime, machine: m, opened: make(chan struct{}), checked: make(chan struct{})}
	r.machine.Files = nil // only the way to the controller is tried again
	a.runtime = r
	a.atEnd(func() { <-r.checked })
	go func() {
		defer close(r.checked)
		// The check must not stand in for a forwarder that the runtime is about to restore.
		if site, _ := agent.SiteOf(a.dir.Agent()); len(site.Ports()) > 0 {
			select {
			case <-r.opened:
			case <-a.ctx.Done():
				return
			}
		}
		if findings := m.Brief(a.ctx); a.ctx.Err() == nil {
			r.cutOff.Store(cutOff(findings) != nil)
			a.logFindings(findings)
		}
	}()
}

func (a *agentNode) logFindings(findings []doctor.Finding) {
	for _, f := range findings {
		level := slog.LevelWarn
		if f.Verdict == doctor.Failure {
			level = slog.LevelError
		}
		a.logger.Log(a.ctx, level, f.Message, "check", f.Topic, "remedy", f.Remedy)
	}
}

func cutOff(findings []doctor.Finding) error {
	n := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Topic == doctor.OfContainers && f.Verdict == doctor.Failure })
	if n < 0 {
		return nil
	}
	return remedy.For(fmt.Errorf("%w: %s", agent.ErrHostFault, findings[n].Message), findings[n].Remedy)
}

// checkedRuntime refuses servers that could never report ready, for as long as its containers reach no controller.
// They would otherwise time out, and their variant would be blamed.
type checkedRuntime struct {
	agent.Runtime
	machine         doctor.Machine
	opened, checked chan struct{}
	cutOff          atomic.Bool
	trials          singleflight.Group
}

// Open implements [agent.Runtime].
func (r *checkedRuntime) Open(site agent.Site) error {
	defer close(r.opened)
	return r.Runtime.Open(site)
}

// Prepare implements [agent.Runtime].
func (r *checkedRuntime) Prepare(ctx context.Context, variant domain.Variant, access agent.HostAccess) (agent.LaunchEnv, error) {
	select {
	case <-r.checked:
	case <-ctx.Done():
		return agent.LaunchEnv{}, ctx.Err()
	}
	prepared, err := r.Runtime.Prepare(ctx, variant, access)
	if err != nil || !r.cutOff.Load() || variant.Ready == domain.ReadyByPing || prepared.OnHostNetwork() {
		return prepared, err
	}
	_, err, _ = r.trials.Do("", func() (any, error) {
		err := cutOff(r.machine.Reachability(context.WithoutCancel(ctx)))
		r.cutOff.Store(err != nil)
		return nil, err
	})
	return prepared, err
}
