package domain

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"strings"
)

// Placement says which hosts a group may use, and which it would rather. The zero value allows all alike.
type Placement struct {
	// Exclusive allows only the hosts that are listed.
	Exclusive bool       `json:"exclusive,omitempty"`
	Hosts     []HostRule `json:"hosts,omitempty"`
}

// HostRule is what a [Placement] says about one host.
type HostRule struct {
	Name string `json:"name"`
	// Rank is lower for a host that is filled sooner. Hosts that are not listed come last.
	Rank   int  `json:"rank,omitempty"`
	Denied bool `json:"denied,omitempty"`
}

func (p Placement) rank(h *Host) (rank int, allowed bool) {
	rank, allowed = math.MaxInt, !p.Exclusive
	for _, rule := range p.Hosts {
		switch {
		case !h.answersTo(rule.Name):
		case rule.Denied:
			return 0, false
		default:
			rank, allowed = min(rank, rule.Rank), true
		}
	}
	return rank, allowed
}

// firstRank is the best that a host could have, at which a search can end.
func (p Placement) firstRank() int {
	first := math.MaxInt
	for _, rule := range p.Hosts {
		if !rule.Denied {
			first = min(first, rule.Rank)
		}
	}
	return first
}

// startOverrides holds what is special about one start, beyond its group's settings.
type startOverrides struct {
	// surge is how far the group may exceed its maximum.
	surge int
	host  HostID
	// succeeds is the proxy that will hand its port over.
	succeeds *Instance
}

// eligibleHosts yields the hosts that take work and that a start may use, least loaded first, with their ranks.
func (s *State) eligibleHosts(g *Group, overrides startOverrides) iter.Seq2[*Host, int] {
	only := cmp.Or(g.PinnedHost(), overrides.host)
	return func(yield func(*Host, int) bool) {
		for h := range s.placeable.all {
			if only != "" && h.ID != only {
				continue
			}
			if rank, allowed := g.Placement.rank(h); allowed && !yield(h, rank) {
				return
			}
		}
	}
}

// place returns the least loaded of the best ranked hosts with room, or nil. It picks the suspect, where the last
// start failed, only if no other host has room.
func (s *State) place(g *Group, overrides startOverrides, need Resources, suspect HostID) *Host {
	var best, fallback *Host
	bestRank, firstRank := 0, g.Placement.firstRank()
	for h, rank := range s.eligibleHosts(g, overrides) {
		switch {
		case !h.fits(need) || h.portHolder(g, overrides.succeeds) != nil || s.keeperAgainst(g, need, h) != nil:
		case h.ID == suspect:
			fallback = h
		case rank == firstRank:
			return h
		case best == nil || rank < bestRank:
			best, bestRank = h, rank
		}
	}
	return cmp.Or(best, fallback)
}

// fits reports whether the host has room for a server.
func (h *Host) fits(need Resources) bool {
	return h.free().covers(need) && len(h.instances) < h.Offer.Ports
}

func (s *State) describeShortage(g *Group, overrides startOverrides, need Resources) Blocker {
	var first, mostCPU, mostMemory *Host
	for h := range s.eligibleHosts(g, overrides) {
		if first = cmp.Or(first, h); h.portHolder(g, overrides.succeeds) != nil {
			continue
		}
		if keeper := s.keeperAgainst(g, need, h); keeper != nil && h.fits(need) {
			return describeKeptRoom(h, keeper)
		}
		if mostCPU == nil || h.free().CPU > mostCPU.free().CPU {
			mostCPU = h
		}
		if mostMemory == nil || h.free().Memory > mostMemory.free().Memory {
			mostMemory = h
		}
	}
	only, none := cmp.Or(g.PinnedHost(), overrides.host), "no host"
	if only != "" || g.Placement.Exclusive || len(g.Placement.Hosts) > 0 {
		none = "no host that it may use"
	}
	switch {
	case first == nil && only != "" && s.hosts[only] == nil:
		return Blocker{NoOnlineHost, fmt.Sprintf("it must run on host %s, which has not joined", only)}
	case first == nil && only != "":
		return Blocker{NoOnlineHost, fmt.Sprintf("it must run on host %s, which %s", only, s.hosts[only].describeIdleness())}
	case first == nil:
		return Blocker{NoOnlineHost, s.describeIdleHosts(g)}
	case mostCPU == nil:
		holder := first.portHolder(g, overrides.succeeds)
		return Blocker{PublicPortTaken, fmt.Sprintf("%s has port %d free; on %s it belongs to %s, which is %s",
			none, g.Public.Port, holder.Host, holder.Name(), holder.State)}
	}
	switch cpu, memory := max(mostCPU.free().CPU, 0), max(mostMemory.free().Memory, 0)/MiB*MiB; {
	case mostMemory.free().Memory >= need.Memory && cpu < need.CPU:
		return Blocker{InsufficientCPU, fmt.Sprintf("%s has %s CPU free; %s has the most, %s", none, need.CPU, mostCPU.ID, cpu)}
	case cpu >= need.CPU && mostMemory.free().Memory < need.Memory:
		return Blocker{InsufficientMemory, fmt.Sprintf("%s has %s of memory free; %s has the most, %s", none, need.Memory, mostMemory.ID, memory)}
	default:
		return Blocker{InsufficientResources, fmt.Sprintf("%s has %s CPU, %s of memory and a port free", none, need.CPU, need.Memory)}
	}
}

// describeIdleHosts says of the first few hosts why they take no server of the group.
func (s *State) describeIdleHosts(g *Group) string {
	const few = 3
	var reasons []string
	for h := range s.Hosts() {
		if _, allowed := g.Placement.rank(h); !allowed || h.Removed {
			continue
		}
		if reasons = append(reasons, fmt.Sprintf("%s %s", h.ID, h.describeIdleness())); len(reasons) == few {
			break
		}
	}
	if reasons == nil {
		return "no host that it may use has joined"
	}
	return "no host takes work: " + strings.Join(reasons, "; ")
}

// describeIdleness completes a sentence about a host that was not eligible.
func (h *Host) describeIdleness() string {
	switch {
	case h.Removed:
		return "was removed"
	case h.Admin == HostMaintenance:
		return "is in " + string(h.Admin)
	case h.Admin != HostActive:
		return "is " + string(h.Admin)
	case h.Health != HostOnline:
		return "is " + string(h.Health)
	case h.Settings.Deactivated:
		return "is deactivated"
	case h.LowDisk != Disk{}:
		return fmt.Sprintf("has %d MiB of disk free, below its headroom of %d MiB", h.LowDisk.Free/MiB, h.LowDisk.Headroom/MiB)
	case h.PausedUntil != 0:
		return "is paused after a failed start: " + cmp.Or(h.Fault, "the agent's log says why")
	default:
		return "is ruled out by the group's placement"
	}
}
