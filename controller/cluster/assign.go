package cluster

import (
	"cmp"
	"slices"

	"spawner/domain"
)

// moves is the controller to which each of some networks should go.
type moves map[domain.NetworkID]ControllerID

// plan gives a controller to each network that needs one. If none does, it may
// move one network to even out the load.
func plan(view *View) moves {
	staying := withoutCutOff(slices.DeleteFunc(slices.Clone(view.Controllers), func(c Controller) bool { return !c.available() }))
	if len(staying) == 0 {
		return nil
	}
	var (
		load       = map[ControllerID]int{}
		unassigned []Network
		planned    = moves{}
	)
	for _, network := range view.Networks {
		if slices.ContainsFunc(fitFor(network.ID, staying), func(c Controller) bool { return c.ID == network.Assigned }) {
			load[network.Assigned] += view.weight(network)
		} else {
			unassigned = append(unassigned, network)
		}
	}
	lightestFor := func(network Network) ControllerID {
		return slices.MinFunc(fitFor(network.ID, staying), func(a, b Controller) int { return cmp.Compare(load[a.ID], load[b.ID]) }).ID
	}

	slices.SortStableFunc(unassigned, func(a, b Network) int { return cmp.Compare(view.weight(b), view.weight(a)) })
	for _, network := range unassigned {
		planned[network.ID] = lightestFor(network)
		load[planned[network.ID]] += view.weight(network)
	}
	if len(planned) > 0 || slices.ContainsFunc(view.Networks, Network.inHandover) {
		return planned
	}
	for _, network := range view.Networks {
		// Only a clear gain is worth a hand-over, or loads that swing would never let a network rest.
		if to := lightestFor(network); 4*(load[to]+view.weight(network)) < 3*load[network.Assigned] {
			return moves{network.ID: to}
		}
	}
	return nil
}

// withoutCutOff leaves out the controllers that no other can reach, unless that holds for all.
func withoutCutOff(controllers []Controller) []Controller {
	reached := slices.DeleteFunc(slices.Clone(controllers), func(c Controller) bool {
		return !slices.ContainsFunc(controllers, func(peer Controller) bool {
			return peer.ID != c.ID && !slices.Contains(peer.Unreachable, c.ID)
		})
	})
	if len(reached) == 0 {
		return controllers
	}
	return reached
}

func (n Network) inHandover() bool { return n.Assigned != n.Owner }

// fitFor leaves out controllers that cannot load the network, and then those that
// hear fewer than half as many of its hosts as the best does. Of the rest it keeps the oldest release,
// since all can read what that one writes. It never leaves out all.
func fitFor(network domain.NetworkID, controllers []Controller) []Controller {
	following := slices.DeleteFunc(slices.Clone(controllers), func(c Controller) bool {
		_, follows := c.Networks[network]
		return !follows
	})
	if len(following) == 0 {
		return controllers
	}
	best := 0
	for _, c := range following {
		best = max(best, c.Networks[network].HostsHeard)
	}
	hearing := slices.DeleteFunc(following, func(c Controller) bool { return 2*c.Networks[network].HostsHeard < best })
	oldest := slices.MinFunc(hearing, func(a, b Controller) int { return cmp.Compare(a.Format, b.Format) }).Format
	return slices.DeleteFunc(hearing, func(c Controller) bool { return c.Format > oldest })
}

// weight is what owning a network costs.
func (v *View) weight(network Network) int {
	instances := 0
	for _, c := range v.Controllers {
		instances = max(instances, c.Networks[network.ID].Instances)
	}
	return 1 + instances
}
