package controller

import (
	"context"
	"errors"
	"fmt"

	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/bus"
	"spawner/projections"
)

// tell submits a command that nobody waits for, and whose sender repeats it if it is lost.
func tell[R any](o *Owner, actor domain.Actor, command domain.Command[R]) R {
	result, _, err := submit(o, domain.Request{Actor: actor}, command, inTime)
	if refusal, refused := errors.AsType[*domain.Refusal](err); refused {
		o.config.Logger.Warn("refused a message", "from", actor, "error", refusal)
	}
	return result
}

// hosts takes what agents send to the owner.
type hosts struct{ *Owner }

// unknownServers are those that one inventory listed and the state does not know.
type unknownServers struct {
	host      domain.HostID
	instances domain.UnknownInstances
}

func (h hosts) KeepAlive(keepAlive domain.KeepAlive) {
	if unknown := tell(h.Owner, domain.HostActor(keepAlive.Host), keepAlive); len(unknown) > 0 {
		select {
		case h.unknown <- unknownServers{host: keepAlive.Host, instances: unknown}:
		default: // the next keep-alive lists them again
		}
	}
}

func (h hosts) Report(report domain.Report) { tell(h.Owner, domain.HostActor(report.Host), report) }

func (h hosts) Credentials(ctx context.Context, host domain.HostID, instance domain.InstanceID) (bus.Credentials, error) {
	launch := domain.AuthorizeLaunch{Host: host, Instance: instance}
	names, basis, err := submit(h.Owner, domain.Request{Actor: domain.HostActor(host)}, launch, inTime)
	if err := basis.await(); err != nil {
		return bus.Credentials{}, err
	}
	if _, refused := errors.AsType[*domain.Refusal](err); refused {
		// A refusal is final, so it must not come from an owner that has been replaced.
		if proof := h.confirm(); proof == nil || proof.await() != nil {
			return bus.Credentials{}, errNotTaken
		}
		return bus.Credentials{}, fmt.Errorf("%w: %w", bus.ErrRefused, err)
	} else if err != nil {
		return bus.Credentials{}, err
	}
	credentials := bus.Credentials{Token: h.config.Key.InstanceToken(h.config.Network, instance)}
	if len(names) > 0 {
		credentials.Secrets, err = h.config.Secrets.Reveal(ctx, h.config.Network, names)
		h.gateway.TaskRan(ctx, "secrets", err)
	}
	return credentials, err
}

func (o *Owner) dispatch(orders []domain.Order, head eventstore.Mark) {
	for _, order := range orders {
		if order.Operation == domain.Start || order.Operation == domain.Work {
			order.Mark = head.LogMark()
		}
		if order.Command != "" {
			o.config.Logger.Info("ordered",
				"operation", order.Operation, "command", order.Command, "instance", order.Instance, "host", order.Host)
		}
		o.config.Fleet.Send(order)
	}
}

func (o *Owner) keepSortingUnknown(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case seen := <-o.unknown:
			o.gateway.TaskRan(ctx, "orphans", o.sortUnknown(ctx, seen))
		}
	}
}

// sortUnknown stops only what this very log once ordered. To an empty, wrong or
// restored database, every running game would look like a leftover.
func (o *Owner) sortUnknown(ctx context.Context, seen unknownServers) error {
	foreign := domain.ReportForeign{Host: seen.host}
	for _, runtime := range seen.instances {
		if runtime.State == domain.RuntimeStopping {
			continue
		}
		ours, err := o.config.Log.ContainsLogMark(ctx, runtime.Mark)
		if err != nil {
			return err
		}
		if ours {
			tell(o, domain.HostActor(seen.host), domain.RecordOrphan{Host: seen.host, Runtime: runtime})
		} else {
			foreign.Instances = append(foreign.Instances, runtime.Instance)
		}
	}
	tell(o, domain.HostActor(seen.host), foreign)
	return nil
}

func (n *Network) upcomingVariants(host domain.HostID) ([]domain.Variant, error) {
	return projections.Read(n.Follower, func(state *domain.State) ([]domain.Variant, error) { return state.UpcomingVariants(host), nil })
}
