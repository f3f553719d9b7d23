package teams

import (
	"cmp"
	"slices"
)

// Rated is a waiting ticket of a ranked queue.
type Rated struct {
	Size, Rating int
	// Place is lower for an older ticket.
	Place int64
}

// Stretches calls found for the narrowest stretches of ratings that hold a dispatchable set with waiting[pivot] in it.
// The tickets are in order of rating. Found gets the set's indexes, oldest first.
func (m *Matcher) Stretches(waiting []Rated, pivot int, found func(set []int)) {
	players, work := 0, 0
	for _, t := range waiting[:pivot] {
		players += t.Size
	}
	// The narrowest stretch that begins further up cannot end further down.
	for from, to := 0, pivot; from <= pivot; from++ {
		var set []int
		for set == nil {
			if to > pivot && players >= m.rules.MinimumPlayers {
				set = m.SelectWith(waiting, from, to, pivot)
				work += m.selector.packer.work.spent
			}
			if work >= workPerCall && set == nil { // any match is better than none
				set, from = m.SelectWith(waiting, 0, len(waiting), pivot), pivot
				break
			}
			if set == nil {
				if to == len(waiting) {
					return
				}
				players, to = players+waiting[to].Size, to+1
			}
		}
		if set != nil {
			found(set)
		}
		if players -= waiting[from].Size; work >= workPerCall {
			return
		}
	}
}

// SelectWith is [Matcher.Select] among waiting[from:to], for a set that holds waiting[pivot]. It returns the indexes,
// oldest first, or nil.
func (m *Matcher) SelectWith(waiting []Rated, from, to, pivot int) []int {
	byAge := func(a, b int) int { return cmp.Compare(waiting[a].Place, waiting[b].Place) }
	m.order, m.sizes = append(m.order[:0], pivot), m.sizes[:0]
	for n := from; n < to; n++ {
		if n != pivot {
			m.order = append(m.order, n)
		}
	}
	slices.SortFunc(m.order[1:], byAge)
	for _, n := range m.order {
		m.sizes = append(m.sizes, waiting[n].Size)
	}
	set := m.Select(m.sizes)
	if len(set) == 0 || set[0] != 0 {
		return nil
	}
	for n := range set {
		set[n] = m.order[set[n]]
	}
	slices.SortFunc(set, byAge)
	return set
}
