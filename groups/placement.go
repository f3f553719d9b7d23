package groups

import (
	"slices"

	"spawner/domain"
	"spawner/internal/yamlfile"
)

// readPlacement gives each host one rule: the preferred in their order, and the merely allowed after them.
func readPlacement(section *yamlfile.Value) domain.Placement {
	fields := section.Fields("allow", "deny", "prefer")
	placement := domain.Placement{Exclusive: fields["allow"].Given()}
	ruleOf := func(host *yamlfile.Value) int {
		return slices.IndexFunc(placement.Hosts, func(rule domain.HostRule) bool { return rule.Name == host.Text() })
	}
	allowed, preferred := fields["allow"].List(), fields["prefer"].List()
	if placement.Exclusive && len(allowed) == 0 {
		fields["allow"].Fail("lists no host, so no server could start; leave it out to allow all")
	}
	for _, host := range allowed {
		placement.Hosts = append(placement.Hosts, domain.HostRule{Name: host.Text(), Rank: len(preferred)})
	}
	for rank, host := range preferred {
		switch n := ruleOf(host); {
		case n >= 0:
			placement.Hosts[n].Rank = min(placement.Hosts[n].Rank, rank)
		case placement.Exclusive:
			host.Fail("%q is not among the hosts under allow", host.Text())
		default:
			placement.Hosts = append(placement.Hosts, domain.HostRule{Name: host.Text(), Rank: rank})
		}
	}
	for _, host := range fields["deny"].List() {
		if n := ruleOf(host); n >= 0 && !placement.Hosts[n].Denied {
			host.Fail("%q is also allowed or preferred", host.Text())
			continue
		}
		placement.Hosts = append(placement.Hosts, domain.HostRule{Name: host.Text(), Denied: true})
	}
	return placement
}
