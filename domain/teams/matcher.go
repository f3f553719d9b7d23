package teams

// rememberedSeats bounds a Matcher's memo, counted in the teams of its profiles.
const rememberedSeats = 1 << 15

// Matcher answers for one Rules, reusing its scratch space and remembering
// recent recommendations. No answer depends on what it remembers. It is not
// safe for concurrent use.
type Matcher struct {
	rules       Rules
	ranker      ranker
	selector    selector
	recommended map[Parties]recommendation

	order, sizes []int // scratch for SelectWith
}

type recommendation struct {
	profile Profile // nil if the parties do not fit
	work    int     // what it took to find, which a selection is charged each time
}

// NewMatcher returns a Matcher for r.
func NewMatcher(r Rules) *Matcher {
	m := &Matcher{rules: r, ranker: ranker{rules: r}, recommended: map[Parties]recommendation{}}
	m.selector.matcher = m
	return m
}

// Recommend is Rules.Recommend. The caller must not modify the result.
func (m *Matcher) Recommend(p Parties) (Profile, bool) {
	profile := m.recommend(p).profile
	return profile, profile != nil
}

// Dispatchable reports whether p can start a match: its players are within
// the limits, and its recommended profile is balanced.
func (m *Matcher) Dispatchable(p Parties) bool {
	players := p.Players()
	return players >= m.rules.MinimumPlayers && players <= m.rules.MaximumPlayers &&
		m.rules.Balanced(m.recommend(p).profile)
}

// Select picks the next match from the sizes of the waiting tickets, oldest
// first. Of all dispatchable sets it takes one that holds the oldest ticket
// that any does, then the most players, then the oldest other tickets. It
// returns their indexes in ascending order, or nil if there is no such set.
func (m *Matcher) Select(waiting []int) []int {
	return m.selector.selectFrom(waiting)
}

func (m *Matcher) recommend(p Parties) recommendation {
	known, ok := m.recommended[p]
	if !ok {
		known.profile = m.ranker.recommend(p)
		known.work = m.ranker.packer.work.spent
		if len(m.recommended)*(m.rules.TeamCount+8) >= rememberedSeats {
			clear(m.recommended)
		}
		m.recommended[p] = known
	}
	return known
}
