package domain

import (
	"slices"

	"spawner/domain/forecast"
)

// A group that floats starts servers ahead of its players, as its [Forecast] says. Nobody needs those servers yet, so they
// take no room that another group needs, and the lack of one is no trouble.

// bootsUntilUnneeded is how long a surplus must last before it is stopped. A busy minigame's matches use it up sooner.
const bootsUntilUnneeded = 5

// Floats reports whether the group's pool follows a forecast.
func (g *Group) Floats() bool {
	bounds := g.Bounds()
	return g.Enabled && (g.Type == Minigame || g.Type == Hub) && g.Scaling.Mode == "" && bounds.MinimumWarm < bounds.MaximumWarm
}

// Outlook is the sum that turns a forecast into servers.
type Outlook struct {
	Forecast
	// Present counts a hub's players, or those in a minigame's queue who are too few for a match.
	Present int `json:"present"`
	// Servers is what all those players call for, and Wanted what the group's bounds make of that.
	// For a minigame they count warm servers.
	Servers int `json:"servers"`
	Wanted  int `json:"wanted"`
}

// Outlook is zero for a group that does not float.
func (g *Group) Outlook() Outlook {
	if !g.Floats() {
		return Outlook{}
	}
	o, bounds := Outlook{Forecast: g.Forecast}, g.Bounds()
	if g.Type == Hub {
		o.Present = g.demandingPlayers()
		o.Servers = g.Routing.serversFor(o.Present + o.Players)
		ahead := min(o.Servers, g.required()+bounds.MaximumWarm-bounds.MinimumWarm, bounds.MaximumInstances)
		o.Wanted = max(ahead, bounds.MinimumInstances, bounds.MinimumWarm)
		return o
	}
	fewest := g.Matchmaking.MinimumPlayers
	if o.Present = min(g.queue.players, fewest-1); o.Players > 0 {
		o.Servers = forecast.Matches(o.Present+o.Players+o.Margin, fewest, max(o.MatchSize, fewest))
	}
	o.Wanted = min(max(o.Servers, bounds.MinimumWarm), bounds.MaximumWarm)
	return o
}

// lacksAhead is how many more servers the forecast asks for, within the group's maximum.
func (g *Group) lacksAhead() int {
	have := g.serving()
	if g.Type == Minigame {
		have = g.pool.ready.len() + g.pool.booting.len()
	}
	return min(g.Outlook().Wanted-have, g.room())
}

// beyondOutlook is how many ready servers neither the forecast, the bounds nor an operator asks for.
func (g *Group) beyondOutlook() int {
	pool := &g.pool
	return max(0, min(pool.ready.len()-g.Outlook().Wanted, g.spare()-pool.booting.len())-pool.operatorStarted.len())
}

// startAhead is for a group that has all that it must have.
func (s *step) startAhead(g *Group) {
	if g.Forecast.Players == 0 || !g.Floats() || g.Plan().Start > 0 || g.resting(s.now) > 0 {
		return
	}
	for w := s.watchDemand(g); !w.holding && g.lacksAhead() > 0 && s.mayStartMore(); {
		options, _ := s.optionsAhead(g, s.now)
		if w.holding = len(options) == 0; !w.holding {
			s.start(g, options, StartForForecast, "")
		}
	}
}

// optionsAhead leaves out the starts that would take another group's last room, and names such a group.
func (s *State) optionsAhead(g *Group, now Time) (options []startOption, sparedFor *Group) {
	options, _ = s.startOptions(g.choices, g, now, startOverrides{})
	options = slices.DeleteFunc(options, func(option startOption) bool {
		h, crowds := option.host, false
		for _, other := range s.groups {
			need := s.smallestNeed(other.choices, other, now)
			if h.fitsBoth(need, s.variants[option.choice.Checksum].Resources) || !s.dependsOnRoomOf(other, need, g, h) {
				continue
			}
			if crowds = true; sparedFor == nil || other.ID < sparedFor.ID {
				sparedFor = other
			}
		}
		return crowds
	})
	return options, sparedFor
}

// dependsOnRoomOf reports whether a group's next server fits on no other host, and would fit on this one if the floating
// group had no empty servers there.
func (s *State) dependsOnRoomOf(other *Group, need Resources, floating *Group, h *Host) bool {
	if other == floating || !other.Enabled || need == (Resources{}) || other.pool.active >= other.Bounds().MaximumInstances {
		return false
	}
	eligible := false
	for host := range s.eligibleHosts(other, startOverrides{}) {
		if host.portHolder(other, nil) != nil {
			continue
		}
		if eligible = eligible || host == h; host != h && host.fits(need) {
			return false
		}
	}
	return eligible && h.fitsWithout(need, func(i *Instance) bool {
		return i.leaving() || i.Group == floating.ID && !i.reserved() && i.load() == 0
	})
}

// fitsWithout is [Host.fits] once some of the host's servers have gone.
func (h *Host) fitsWithout(need Resources, gone func(*Instance) bool) bool {
	free, servers := h.free(), len(h.instances)
	for _, i := range h.instances {
		if gone(i) {
			free, servers = free.plus(i.Resources), servers-1
		}
	}
	return free.covers(need) && servers < h.Offer.Ports
}

func (i *Instance) leaving() bool { return i.State == InstanceStateStopping }

// giveWay stops empty servers above the group's minimum, if that makes room for a group that waits for some.
func (s *step) giveWay(g *Group) {
	for id := range byID(s.awaitingRoom) {
		other := s.groups[id]
		if other == nil || g.pool.ready.len() <= max(g.Bounds().MinimumWarm, g.required()) || g.spare() <= g.pool.booting.len() {
			continue
		}
		need := s.smallestNeed(other.choices, other, s.now)
		inTheWay := s.unusedServer(g, func(i *Instance) bool {
			h := s.hosts[i.Host]
			return i.Reason != StartByOperator && !h.fitsWithout(need, (*Instance).leaving) && s.dependsOnRoomOf(other, need, g, h)
		})
		if inTheWay != nil {
			s.drain(inTheWay, DrainForRoom)
			return
		}
	}
}

// retireUnneeded stops a server once the group has long had more than its outlook asks for.
func (s *step) retireUnneeded(g *Group) {
	s.retireSurplus(g, g.beyondOutlook(), bootsUntilUnneeded*s.watchDemand(g).scale(), func() bool {
		candidate := s.unusedServer(g, func(i *Instance) bool { return i.Reason != StartByOperator })
		if candidate != nil {
			s.drain(candidate, DrainUnneeded)
		}
		return candidate != nil
	})
}

// AheadBlocker says why a group lacks servers that only its forecast asks for.
func (s *State) AheadBlocker(g *Group, now Time) Blocker {
	if g.Forecast.Players == 0 || g.Plan().Start > 0 || g.lacksAhead() <= 0 {
		return Blocker{}
	}
	if options, other := s.optionsAhead(g, now); len(options) == 0 && other != nil {
		return Blocker{InsufficientResources, "it starts no more servers ahead, to leave room for group " + string(other.ID)}
	}
	return s.StartBlocker(g, now)
}
