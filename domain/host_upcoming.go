package domain

import "slices"

// UpcomingVariants lists, as they would be launched, the variants that a host may be told to start: first the releases that a canary
// is trying, and then those that serve. It leaves out persistent servers, which start seldom, and only where their world is.
func (s *State) UpcomingVariants(host HostID) []Variant {
	h := s.hosts[host]
	if h == nil || h.Removed || h.Admin != HostActive || h.Settings.Deactivated {
		return nil
	}
	var tried, serving []Variant
	listed := map[Release]bool{}
	add := func(list *[]Variant, release Release) {
		release = Release{Checksum: release.Checksum, PinnedBefore: release.PinnedBefore}
		v := s.variants[release.Checksum]
		if v != nil && !listed[release] && h.Offer.Allocatable.covers(v.Resources) && s.missingDownload(v.Checksum) == nil {
			listed[release], *list = true, append(*list, *s.withDownloads(v, release.PinnedBefore))
		}
	}
	for g := range s.Groups() {
		if _, allowed := g.Placement.rank(h); !allowed || !g.Enabled || g.Deleted || g.Type == Persistent {
			continue
		}
		for _, choice := range g.choices {
			release := Release{Checksum: choice.Checksum}
			if r := g.Rollouts[choice.ID]; r != nil {
				if release.PinnedBefore = r.Serving.PinnedBefore; r.State == RolloutCanary {
					add(&tried, r.Target)
				}
			}
			if choice.Enabled {
				add(&serving, release)
			}
		}
	}
	return slices.Concat(tried, serving)
}
