package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"spawner/domain"
)

// trait is one line about a group's specification.
type trait struct{ label, text string }

// traitsOf leaves out what the group does not set.
func traitsOf(g domain.GroupSpec) []trait {
	traits := []trait{
		{"Capacity", describeCapacity(g)},
		{"Routing", describeRouting(g.Routing)},
		{"Placement", describePlacement(g.Placement)},
		{"Tags", strings.Join(g.Tags, ", ")},
		{"Properties", string(g.Properties)},
	}
	if g.IsProxy() {
		traits = append(traits, trait{"Public", g.Public.AddrPort().String()})
	}
	if g.Priority != 0 {
		traits = append(traits, trait{"Priority", fmt.Sprint(g.Priority)})
	}
	return slices.DeleteFunc(traits, func(t trait) bool { return t.text == "" })
}

func describeCapacity(g domain.GroupSpec) string {
	c, scaling := g.Capacity, g.Scaling
	bounds := between(c.MinimumInstances, c.MaximumInstances, "server")
	switch {
	case g.Type == domain.Persistent:
		return "1 server, on " + cmp.Or(string(g.Host), "the host where it first starts")
	case scaling.Mode == "":
		return fmt.Sprintf("%s, %s warm", bounds, fromTo(c.MinimumWarm, c.MaximumWarm))
	case scaling.Mode == domain.ScaleByServers:
		return fmt.Sprintf("%s, keeping %d under %.4g%% full", bounds, c.MinimumInstances, 100*cmp.Or(scaling.Threshold, 1))
	case scaling.AvailableSlots > 0:
		return fmt.Sprintf("%s, keeping %s free; idle ones stop after %s",
			bounds, domain.Count(scaling.AvailableSlots, "place"), scaling.IdleTime)
	case scaling.Threshold > 0:
		return fmt.Sprintf("%s, growing at %.4g%% full; idle ones stop after %s", bounds, 100*scaling.Threshold, scaling.IdleTime)
	default:
		return fmt.Sprintf("%s; idle ones stop after %s", bounds, scaling.IdleTime)
	}
}

func fromTo(least, most int) string {
	if least == most {
		return fmt.Sprint(most)
	}
	return fmt.Sprintf("%d to %d", least, most)
}

// between counts things of which there are from least to most.
func between(least, most int, noun string) string {
	if most != 1 {
		noun += "s"
	}
	return fromTo(least, most) + " " + noun
}

func describeRouting(r domain.Routing) string {
	switch {
	case r.TargetPlayers > 0:
		return fmt.Sprintf("target %s per server, at most %d", domain.Count(r.TargetPlayers, "player"), r.MaximumPlayers)
	case r.MaximumPlayers > 0:
		return fmt.Sprintf("at most %s per server", domain.Count(r.MaximumPlayers, "player"))
	default:
		return ""
	}
}

func describePlacement(p domain.Placement) string {
	var used, denied, parts []string
	byRank := func(a, b domain.HostRule) int { return cmp.Compare(a.Rank, b.Rank) }
	for _, rule := range slices.SortedStableFunc(slices.Values(p.Hosts), byRank) {
		if rule.Denied {
			denied = append(denied, rule.Name)
		} else {
			used = append(used, rule.Name)
		}
	}
	if p.Exclusive {
		parts = append(parts, "only on "+cmp.Or(strings.Join(used, ", "), "no host"))
	} else if used != nil {
		parts = append(parts, "first on "+strings.Join(used, ", "))
	}
	if denied != nil {
		parts = append(parts, "never on "+strings.Join(denied, ", "))
	}
	return strings.Join(parts, "; ")
}
