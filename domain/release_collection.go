package domain

import (
	"maps"
	"slices"
)

// forgottenPerEvent keeps an event well inside a message.
const forgottenPerEvent = 1000

// CollectVariants forgets the variants that no group, server or recent good release
// refers to. Its result lists the layers of all others, their pinned downloads, the templates, and the files of the kept applies.
type CollectVariants struct{}

func (CollectVariants) decide(s *step) ([]Checksum, error) {
	s.forgetDeletedGroups()
	used := s.variantsInUse()
	var unused, layers []Checksum
	for _, template := range s.templates {
		layers = append(layers, template.Checksum)
	}
	for _, apply := range s.applies {
		if apply.Tree != "" {
			layers = append(layers, apply.Tree)
		}
	}
	for _, checksum := range slices.Sorted(maps.Keys(s.variants)) {
		if !used[checksum] {
			unused = append(unused, checksum)
			continue
		}
		for _, layer := range s.variants[checksum].Layers {
			layers = append(layers, layer.Checksum)
		}
		for _, d := range s.variants[checksum].Downloads {
			for _, pin := range s.downloads[d.key()].Pins {
				layers = append(layers, pin.Layer)
			}
		}
	}
	for some := range slices.Chunk(unused, forgottenPerEvent) {
		s.emit(&VariantForgotten{some})
	}
	slices.Sort(layers)
	return slices.Compact(layers), nil
}

func (s *State) variantsInUse() map[Checksum]bool {
	used := map[Checksum]bool{}
	for _, i := range s.instances {
		used[i.Checksum] = true
	}
	for _, g := range s.groups {
		for _, choice := range g.Variants {
			used[choice.Checksum] = true
		}
		for _, r := range g.Rollouts {
			used[r.Serving.Checksum] = true
			if r.State.UnderWay() {
				used[r.Target.Checksum] = true
			}
			for _, earlier := range r.Earlier {
				used[earlier.Checksum] = true
			}
		}
	}
	// The highest revision of a variant stays too, so that its number is not given out again.
	highest, alive := s.highestRevisions(), map[VariantID]bool{}
	for checksum, v := range s.variants {
		alive[v.ID] = alive[v.ID] || used[checksum]
	}
	for checksum, v := range s.variants {
		used[checksum] = used[checksum] || alive[v.ID] && v.Revision == highest[v.ID]
	}
	return used
}

// VariantForgotten drops content that nothing refers to. It may be defined again.
type VariantForgotten struct {
	Checksums []Checksum `json:"checksums"`
}

// Type implements [Fact].
func (*VariantForgotten) Type() EventType { return "variant.forgotten" }

func (e *VariantForgotten) apply(s *State) {
	for _, checksum := range e.Checksums {
		existing(s.variants, checksum)
		delete(s.variants, checksum)
	}
	s.dropUnknownDownloads()
}

// forgetDeletedGroups scans the whole state, so it runs only with the collection of variants.
func (s *step) forgetDeletedGroups() {
	named := map[GroupID]bool{}
	for _, i := range s.instances {
		named[i.Group] = true
	}
	for _, session := range s.sessions {
		named[session.Group] = true
	}
	for _, t := range s.tickets {
		named[t.Group] = true
	}
	for _, incident := range s.incidents {
		named[incident.Group] = true
	}
	for g := range byID(s.groups) {
		// A persistent group stays, so that a new group with its ID finds the host of its world.
		if g.Deleted && !named[g.ID] && g.Home == "" {
			s.emit(&GroupForgotten{g.ID})
			delete(s.unmatchable, g.ID)
			delete(s.searches, g.ID)
		}
	}
}
