package domain

import (
	"cmp"
	"slices"

	"spawner/domain/teams"
)

// A ticket may name the variants that it accepts, and a session accepts those that all its tickets do. Naming none accepts any.

// anyVariant stands for the tickets that name none.
const anyVariant VariantID = ""

// lane holds the queued tickets of one size that name one variant. A ticket that names several is in a lane for each.
type lane struct {
	variant VariantID
	size    int
}

// lanes orders tickets by rating in a ranked group, and otherwise by place. Other groups have none until a ticket names a variant.
type lanes map[lane]*ranking[*Ticket]

func (g *Group) indexLanes(t *Ticket, sign sign) {
	q := &g.queue
	if len(t.Variants) > 0 {
		q.choosy += int(sign)
	}
	switch {
	case q.lanes != nil:
		g.updateLanes(t, sign)
		if q.tickets == 0 && !g.Matchmaking.Ranked() {
			q.lanes = nil
		}
	case q.choosy > 0 || g.Matchmaking.Ranked():
		g.buildLanes()
	}
}

func (g *Group) buildLanes() {
	if g.queue.lanes = nil; g.queue.choosy == 0 && !g.Matchmaking.Ranked() {
		return
	}
	g.queue.lanes = lanes{}
	for size := range g.queue.bySize {
		for t := range g.queue.bySize[size].all {
			g.updateLanes(t, enter)
		}
	}
}

func (g *Group) updateLanes(t *Ticket, sign sign) {
	rank, variants := int64(t.Place), t.Variants
	if g.Matchmaking.Ranked() {
		rank = t.ratingRank()
	}
	if len(variants) == 0 {
		variants = []VariantID{anyVariant}
	}
	for _, variant := range variants {
		key := lane{variant, len(t.Players)}
		if g.queue.lanes[key] == nil {
			g.queue.lanes[key] = new(ranking[*Ticket])
		}
		g.queue.lanes[key].update(sign, rank, t)
	}
}

// lanesFor yields, with their party sizes, the lanes whose tickets would play the variant.
func (g *Group) lanesFor(variant VariantID, each func(size int, tickets *ranking[*Ticket])) {
	for size := 1; size < len(g.queue.bySize); size++ {
		if tickets := g.queue.lanes[lane{anyVariant, size}]; tickets != nil {
			each(size, tickets)
		}
		if tickets := g.queue.lanes[lane{variant, size}]; tickets != nil && variant != anyVariant {
			each(size, tickets)
		}
	}
}

func accepts(variants []VariantID, variant VariantID) bool {
	return len(variants) == 0 || slices.Contains(variants, variant)
}

// narrow returns what both lists accept. That must be something.
func narrow(a, b []VariantID) []VariantID {
	if len(b) == 0 {
		return a
	}
	return slices.DeleteFunc(slices.Clone(b), func(variant VariantID) bool { return !accepts(a, variant) })
}

func acceptedBy(tickets []*Ticket) (variants []VariantID) {
	for _, t := range tickets {
		variants = narrow(variants, t.Variants)
	}
	return variants
}

// choicesAmong returns the group's choices that are accepted.
func (g *Group) choicesAmong(variants []VariantID) []VariantChoice {
	if len(variants) == 0 {
		return g.choices
	}
	return slices.DeleteFunc(slices.Clone(g.choices), func(c VariantChoice) bool { return !c.Enabled || !accepts(variants, c.ID) })
}

// offersAny reports whether the group still has one of the accepted variants.
func (g *Group) offersAny(variants []VariantID) bool {
	return len(variants) == 0 || len(g.choicesAmong(variants)) > 0
}

// contested lists the variants, among the accepted, for each of which the queue may hold another match.
func (g *Group) contested(accepted []VariantID) (variants []VariantID) {
	if g.queue.choosy == 0 {
		return onlyAnyVariant
	}
	for _, choice := range g.choices {
		if choice.Enabled && accepts(accepted, choice.ID) {
			variants = append(variants, choice.ID)
		}
	}
	return variants
}

var onlyAnyVariant = []VariantID{anyVariant}

func (g *Group) checkVariants(field string, variants []VariantID) error {
	for n, variant := range variants {
		switch choice, listed := g.choice(variant); {
		case !listed:
			return deny(DeniedNoMap, "%s: group %s has no variant %.80q; it has %v", field, g.ID, variant, g.enabledVariants())
		case !choice.Enabled:
			return deny(DeniedNoMap, "%s: variant %s of group %s is disabled", field, variant, g.ID)
		case slices.Contains(variants[:n], variant):
			return refuse(Invalid, "%s lists %s twice", field, variant)
		}
	}
	return nil
}

func (g *Group) enabledVariants() (variants []VariantID) {
	for _, choice := range g.choices {
		if choice.Enabled {
			variants = append(variants, choice.ID)
		}
	}
	return variants
}

// bestMatchOn returns the best dispatchable set that agrees on one of the variants, oldest ticket first, or nil.
func (g *Group) bestMatchOn(variants []VariantID, matcher *teams.Matcher) (best []*Ticket) {
	for _, variant := range variants {
		var candidates []*Ticket
		g.lanesFor(variant, func(size int, tickets *ranking[*Ticket]) {
			candidates = appendOldest(candidates, tickets, g.Matchmaking.MaximumPlayers/size)
		})
		slices.SortFunc(candidates, byPlace)
		if found := selectAmong(candidates, matcher); found != nil && (best == nil || compareMatches(found, best) < 0) {
			best = found
		}
	}
	return best
}

// compareMatches prefers the oldest ticket, then the most players, then the oldest others.
func compareMatches(a, b []*Ticket) int {
	return cmp.Or(byPlace(a[0], b[0]), playersOf(b)-playersOf(a), slices.CompareFunc(a, b, byPlace))
}

func playersOf(tickets []*Ticket) (players int) {
	for _, t := range tickets {
		players += len(t.Players)
	}
	return players
}

// servable lists the contested variants for which there is a server. One of a variant that is no longer offered suits
// only those who accept any.
func (s *step) servable(g *Group) []VariantID {
	if g.queue.choosy == 0 {
		return onlyAnyVariant
	}
	variants := slices.DeleteFunc(g.contested(nil), func(variant VariantID) bool { return !s.canGetServer(g, []VariantID{variant}) })
	if len(variants) == 0 && g.warmInstance(nil) != nil {
		return onlyAnyVariant
	}
	return variants
}

// suits reports whether a ticket accepts what the session would be played on.
func (s *State) suits(session *Session, t *Ticket) bool {
	if len(t.Variants) == 0 {
		return true
	}
	if i := s.instances[session.Instance]; i != nil {
		return accepts(t.Variants, i.Variant)
	}
	return len(narrow(session.Variants, t.Variants)) > 0
}

// makeWayFor stops an idle server that keeps a match from getting a server of another variant, one at a time.
func (s *step) makeWayFor(g *Group, variants []VariantID) {
	if g.pool.idle.len() == 0 || s.canGetServer(g, variants) {
		return
	}
	for i := range g.Members() {
		if i.DrainReason == DrainOtherVariant && s.hosts[i.Host].Health == HostOnline {
			return
		}
	}
	if s.canMakeWayFor(g, variants) {
		s.drain(g.pool.idle.first(), DrainOtherVariant)
	}
}

func (s *step) canMakeWayFor(g *Group, variants []VariantID) bool {
	idle, choices := g.pool.idle.first(), g.choicesAmong(variants)
	if idle == nil {
		return false
	}
	options, cause := s.findStartAmong(choices, g, startOverrides{surge: 1})
	need := s.smallestNeed(choices, g, s.now)
	return options != nil || cause == InsufficientResources && need.CPU <= idle.Resources.CPU && need.Memory <= idle.Resources.Memory
}
