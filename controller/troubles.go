package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"spawner/controller/cluster"
	"spawner/domain"
	"spawner/internal/backoff"
)

// Ready reports whether the default network takes commands. The troubles of another
// network do not take a controller away from the rest.
func (r *Replica) Ready() bool {
	view, _ := r.Member.View()
	placed, _ := view.Network(domain.DefaultNetwork)
	owner, _ := view.Controller(placed.Owner)
	ownerFails := owner.ID != r.Member.ID() && slices.ContainsFunc(owner.Troubles, func(t domain.ControllerTrouble) bool {
		return t.Cause == domain.WritesFailing && t.Network == domain.DefaultNetwork
	})
	return r.admitting.Load() && !r.config.Health.DiskFull() && !ownerFails && r.writeFailure(view, domain.DefaultNetwork) == nil
}

// Outdated reports whether a controller of a newer release runs beside this one.
func (r *Replica) Outdated() bool {
	view, _ := r.Member.View()
	return slices.ContainsFunc(view.Controllers, func(c cluster.Controller) bool { return c.Format > r.config.Self.Format })
}

// writeFailure says why a network's commands cannot take effect through this controller.
func (r *Replica) writeFailure(view *cluster.View, id domain.NetworkID) error {
	placed, _ := view.Network(id)
	gateway := r.gateway(id)
	switch {
	case view.Stale:
		return errors.New("the database does not answer, or takes no writes")
	case gateway == nil:
		return errors.New("it cannot load the network")
	case gateway.commitFailure() != nil:
		return gateway.commitFailure()
	case !gateway.Ready():
		return errors.New("the network has no working owner")
	case slices.Contains(r.peers.unreached(), placed.Owner):
		return errors.New("it cannot reach the network's owner")
	}
	return nil
}

// commitFailure is why this replica, as the owner, failed to store the last events.
func (g *Gateway) commitFailure() error {
	if owner := g.direction.Load().local; owner != nil {
		if failure := owner.failure.Load(); failure != nil {
			return *failure
		}
	}
	return nil
}

func (r *Replica) writeTrouble(id domain.NetworkID, failure error) domain.ControllerTrouble {
	name, effect := r.config.Self.Name, "no match is made and no server replaced"
	view, _ := r.Member.View()
	placed, _ := view.Network(id)
	if owner, lives := view.Controller(placed.Owner); lives && !owner.Silent && owner.ID != r.Member.ID() && !view.Stale {
		effect = "requests through it fail"
	}
	return domain.ControllerTrouble{
		Controller: name, Network: id, Cause: domain.WritesFailing,
		Summary: fmt.Sprintf("Controller %s can store nothing, so %s: %.300v. Its log says more.", name, effect, failure),
	}
}

// watchHealth also tells the webhooks, since the owner would need the database for that.
func (r *Replica) watchHealth(ctx context.Context) {
	var webhooks sync.WaitGroup
	for _, target := range r.config.Webhooks {
		notices := r.config.Health.ReadNotices()
		webhooks.Go(func() {
			target.Run(ctx, notices, func(err error) {
				if err != nil && ctx.Err() == nil {
					r.config.Logger.Warn("cannot tell a webhook of this controller's trouble", "webhook", target.String(), "error", err)
				}
			})
		})
	}
	r.config.Health.Run(ctx, r.checkWrites, r.checkSkew)
	webhooks.Wait()
}

func (r *Replica) checkWrites(context.Context) (found []domain.ControllerTrouble) {
	view, _ := r.Member.View()
	for _, placed := range view.Networks {
		if failure := r.writeFailure(view, placed.ID); failure != nil {
			found = append(found, r.writeTrouble(placed.ID, failure))
		}
	}
	return found
}

func (r *Replica) checkSkew(context.Context) []domain.ControllerTrouble {
	if view, _ := r.Member.View(); view.Skew.Abs() >= time.Duration(domain.SkewLimit) {
		return []domain.ControllerTrouble{{Cause: domain.ClockSkewed, Summary: fmt.Sprintf(
			"The clocks of controller %s and of the database are about %s apart. Synchronise both.",
			r.config.Self.Name, view.Skew.Abs().Round(10*time.Second))}}
	}
	return nil
}

// OwnTroubles names what is wrong with this controller, and tells nothing of any network but the default one.
func (r *Replica) OwnTroubles() (causes []domain.TroubleCause) {
	for _, t := range concerning(domain.DefaultNetwork, r.config.Health.Troubles()) {
		causes = append(causes, t.Cause)
	}
	return causes
}

// Troubles lists what is wrong with the living controllers, as far as it concerns a network.
func (r *Replica) Troubles(id domain.NetworkID) []domain.ControllerTrouble {
	troubles := append([]domain.ControllerTrouble{}, r.config.Health.Troubles()...)
	view, _ := r.Member.View()
	for _, c := range view.Controllers {
		if c.ID != r.Member.ID() {
			troubles = append(troubles, c.Troubles...)
		}
	}
	return concerning(id, troubles)
}

func concerning(id domain.NetworkID, troubles []domain.ControllerTrouble) []domain.ControllerTrouble {
	return slices.DeleteFunc(troubles, func(t domain.ControllerTrouble) bool { return t.Network != "" && t.Network != id })
}

// recordTroubles turns them into incidents. After a failed commit it records that too, which tries the next one.
func (n *Network) recordTroubles(ctx context.Context) {
	for backoff.Sleep(ctx, time.Second) {
		troubles := n.replica.Troubles(n.ID)
		if failure := n.Gateway.commitFailure(); failure != nil {
			attempt := n.replica.writeTrouble(n.ID, failure)
			// With the time in it, even an incident that is open already has something to write.
			attempt.Summary, attempt.Tentative = attempt.Summary+" It last tried at "+time.Now().UTC().Format(time.TimeOnly)+" UTC.", true
			troubles = slices.Insert(troubles, 0, attempt)
		}
		if owner := n.Gateway.direction.Load().local; owner != nil {
			tell(owner, domain.Spawner, domain.ReportControllers{Troubles: troubles})
		}
	}
}
