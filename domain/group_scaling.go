package domain

import (
	"fmt"
	"math"
	"strings"
)

// ScalingMode says how a group's players turn into a number of servers.
type ScalingMode string

// The scaling modes.
const (
	ScaleBySlots   ScalingMode = "SLOTS"  // keep places free across the group
	ScaleByServers ScalingMode = "SERVER" // keep the minimum of servers with room
)

// ParseScalingMode reads a mode in any case, and takes SERVERS for SERVER.
func ParseScalingMode(text string) (ScalingMode, error) {
	switch mode := ScalingMode(strings.ToUpper(text)); mode {
	case ScaleBySlots, ScaleByServers:
		return mode, nil
	case ScaleByServers + "S":
		return ScaleByServers, nil
	}
	return "", fmt.Errorf("must be %s or %s, not %.80q", ScaleBySlots, ScaleByServers, text)
}

// What a [Scaling] and its group have unless they say otherwise.
const (
	DefaultThreshold      = 0.75
	DefaultIdleTime       = 3 * Minute
	DefaultMaximumPlayers = 50
)

// Scaling takes the place of a warm pool and a soft target. The zero value is none.
type Scaling struct {
	Mode ScalingMode `json:"mode"`
	// Threshold is the share of places at which the group, or by servers each server, counts as full. Zero is never.
	Threshold float64 `json:"playerThreshold"`
	// AvailableSlots is how many places to keep free. If set, it outranks the threshold.
	AvailableSlots int `json:"availableSlots,omitempty"`
	// IdleTime is how long a server must have been both empty and unneeded before it is stopped.
	IdleTime Duration `json:"idleTime"`
	// IgnorePlayers is only stored: no occupied server is stopped to scale down.
	IgnorePlayers bool `json:"ignorePlayers,omitempty"`
}

// placesFor returns the fewest places that so many players leave under the threshold.
// It counts in millionths, since in floating point 80 of 100 may fall either side of 0.8.
func (c Scaling) placesFor(players int) int {
	const million = 1_000_000
	if c.Threshold == 0 || players == 0 {
		return 0
	}
	return players*million/max(int(math.Round(c.Threshold*million)), 1) + 1
}

// indexPlaces counts the places of a server that serves, or will once it has booted.
func (g *Group) indexPlaces(i *Instance, sign sign) {
	places := g.placesOn(i)
	if i.Held || places < g.Scaling.placesFor(i.PlayerCount()) {
		g.pool.full += int(sign)
	}
	if i.Held {
		places = i.PlayerCount()
	}
	g.pool.extraPlaces += int(sign) * (places - g.maximumPlayers())
}

// required is how many serving servers the group's players call for.
func (g *Group) required() int {
	players := g.demandingPlayers()
	switch g.Scaling.Mode {
	case ScaleByServers:
		return g.Bounds().MinimumInstances + g.pool.full
	case ScaleBySlots:
		places := g.Scaling.placesFor(players)
		if g.Scaling.AvailableSlots > 0 {
			places = players + g.Scaling.AvailableSlots
		}
		each := g.maximumPlayers()
		return (max(places-g.pool.extraPlaces, 0) + each - 1) / each
	}
	if g.Type == Minigame {
		return 0
	}
	return g.Routing.serversFor(players)
}

func (r Routing) serversFor(players int) int {
	if r.TargetPlayers == 0 || players == 0 {
		return 0
	}
	return players/r.TargetPlayers + 1 // reaching the soft target asks for the next
}

// demandingPlayers includes those on their way to a hub.
func (g *Group) demandingPlayers() int {
	if g.Type == Hub {
		return len(g.pool.hubPlayers) + g.pool.unnamed
	}
	return g.Census().Players
}

// unneeded is how many servers a group with a scaling mode could do without. Booting servers do not count as cover yet.
func (g *Group) unneeded() int {
	beyond := g.serving() - g.Bounds().MaximumInstances
	if g.Scaling.Mode == ScaleBySlots {
		beyond = max(beyond, g.spare())
	}
	return max(0, beyond-g.pool.booting.len())
}

// surplus says that since a time, a group has always had at least so many unneeded servers.
type surplus struct {
	since Time
	least int
}

// retireSurplus acts only on a surplus that has lasted, so that players who come and go around a threshold start nothing.
func (s *step) retireSurplus(g *Group, unneeded int, lasting Duration, retireOne func() bool) {
	if unneeded == 0 {
		delete(s.surpluses, g.ID)
		return
	}
	period := s.surpluses[g.ID]
	if period.least == 0 {
		period = surplus{s.now, unneeded}
	}
	period.least = min(period.least, unneeded)
	if s.reached(period.since.Add(lasting)) && retireOne() {
		period.least--
	}
	s.surpluses[g.ID] = period
}

func (s *step) retireIdle(g *Group, unneeded int) {
	s.retireSurplus(g, unneeded, g.Scaling.IdleTime, func() bool {
		candidate := s.idleToStop(g)
		if candidate != nil {
			s.watch(candidate).seenEmpty = false
			s.emit(&InstanceDraining{Instance: candidate.ID, Reason: DrainIdle})
		}
		return candidate != nil
	})
}

// idleToStop picks the highest number, which keeps the names of the rest compact.
func (s *step) idleToStop(g *Group) (candidate *Instance) {
	old, replacement := s.replacementUnderWay(g)
	for i := range g.pool.idle.all {
		if i == old || i == replacement || s.watch(i).emptyUnconfirmed || g.placesOn(i) > g.maximumPlayers()*g.unneeded() {
			continue
		}
		if s.reached(max(i.ReadyAt, i.EmptiedAt).Add(g.Scaling.IdleTime)) && (candidate == nil || i.Number > candidate.Number) {
			candidate = i
		}
	}
	return candidate
}

// hastenIdleDrains gives idle drains a deadline once a rollout needs their room. Otherwise one player could keep them going.
func (s *step) hastenIdleDrains(g *Group) {
	for g.pool.idleDraining.len() > 0 {
		s.drain(g.pool.idleDraining.first(), DrainRollout)
	}
}

// awaitsEmptyPing holds back the stop of an idle server that has no bridge until a fresh ping shows it empty, since
// its player count may be out of date. It also orders that ping.
func (s *step) awaitsEmptyPing(i *Instance) bool {
	if i.DrainReason != DrainIdle || !s.hasNoBridge(i) || s.watch(i).seenEmpty {
		return false
	}
	s.keepPinging(i)
	return true
}
