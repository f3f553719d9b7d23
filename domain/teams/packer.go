package teams

import "slices"

// stock is the supply of parties of one size.
type stock struct {
	size   int
	must   int // parties that have to be seated
	may    int // further parties that can be
	seated int // parties in the teams filled so far
}

// masks has a bit for each size below 64 of which the stock has required, or optional, parties.
type masks struct{ must, may uint64 }

// layout describes the teams that are still to be filled.
type layout struct {
	pinned  []int // teams of an exact size, ascending, none above each.most
	free    int   // how many other teams there are
	each    span  // the size of each of those
	players span  // the size of all teams together
}

func (l layout) teams() int { return len(l.pinned) + l.free }

// holds returns a limit on the parties of one size that fit l.
func (l layout) holds(size int) int { return l.teams() * (l.each.most / size) }

// workWorthRemembering keeps dead ends that are quick to find again out of the table.
const workWorthRemembering = 100

// packer answers the one question that everything else is built on: can the
// stock fill a layout? It completes one team at a time and backtracks, skipping
// teams that another choice is as good as, and states that fail a bound or
// have failed before.
type packer struct {
	stock []stock // largest size first
	work  budget

	// The last packing found.
	packed []stock
	loads  []int // its team sizes in the order filled, without the empty teams
	// trace holds the stock before each team and after the last, if tracing is set and no party is optional.
	trace   []stock
	tracing bool

	// deadEnds holds the smallest players.least for which each state failed.
	deadEnds   map[string]int
	relaxation relaxation

	// Scratch space. Each level of the search pushes onto path, saved and arena.
	path   []int // the sizes of the teams filled so far
	saved  []stock
	arena  []uint64
	masks  masks
	totals sums
	key    []byte
}

// reset starts a call with an empty stock. It forgets the dead ends, so that
// the work of a call does not depend on the calls before it.
func (p *packer) reset() {
	p.stock, p.work = p.stock[:0], budget{}
	p.loads = p.loads[:0]
	clear(p.deadEnds)
}

// pack reports whether it found a way to fill l before its work ran out. It
// leaves the stock as it was.
func (p *packer) pack(l layout) bool {
	p.work.limit = min(p.work.spent+workPerQuestion, workPerCall)
	p.masks = masks{}
	for i, s := range p.stock {
		p.set(i, s)
	}
	for len(l.pinned) > 0 && l.pinned[0] == 0 {
		l.pinned = l.pinned[1:]
	}
	return p.search(l)
}

func (p *packer) set(i int, s stock) {
	p.stock[i] = s
	bit := uint64(1) << uint(s.size)
	p.masks.must &^= bit
	p.masks.may &^= bit
	if s.must > 0 {
		p.masks.must |= bit
	}
	if s.may > 0 {
		p.masks.may |= bit
	}
}

// search fills the teams of l unless a bound or the table of dead ends rules it out.
func (p *packer) search(l layout) bool {
	start, mark := p.work.spent, len(p.arena)
	if p.work.spend(8 + 2*len(p.stock)); p.work.out() {
		return false
	}
	saved := len(p.saved)
	p.saved = append(p.saved, p.stock...)
	masks := p.masks
	found := false
	if t, ok := p.tighten(l); ok && !p.isDeadEnd(t.rest) {
		found = p.attempt(t)
		if !found && p.work.spent-start >= workWorthRemembering && !p.work.out() {
			p.rememberDeadEnd(t.rest)
		}
	}
	copy(p.stock, p.saved[saved:])
	p.arena, p.saved, p.masks = p.arena[:mark], p.saved[:saved], masks
	return found
}

// attempt searches briefly, which nearly always settles it. If not, it pays
// for the relaxation before it searches in full.
func (p *packer) attempt(t team) bool {
	limit := p.work.limit
	// About what the relaxation costs, plus a pass over the teams with few wrong turns.
	patience := (12 + 3*len(p.stock)) * (2*t.rest.teams() + len(p.stock))
	p.work.limit = min(limit, p.work.spent+patience)
	found := p.fillNext(t)
	settled := found || !p.work.out()
	p.work.limit = limit
	if settled || p.work.out() {
		return found
	}
	if p.relaxation.refutes(p.stock, t.rest, &p.work) {
		return false
	}
	if !t.open && t.spare <= 2*t.rest.each.most && p.largeOptional(t.rest) >= 0 {
		return p.decide(t.rest)
	}
	return p.fillNext(t)
}

// decide settles which large optional parties play before it seats anybody.
// When a few of them must add up to the right total, the relaxation is fooled
// by blends of them, but sees through each choice on its own.
func (p *packer) decide(l layout) bool {
	i := p.largeOptional(l)
	if i < 0 {
		return p.search(l)
	}
	s := p.stock[i]
	p.set(i, stock{size: s.size, must: s.must + 1, may: s.may - 1, seated: s.seated})
	found := p.search(l)
	if !found {
		p.set(i, stock{size: s.size, must: s.must, seated: s.seated})
		found = p.decide(l)
	}
	p.set(i, s)
	return found
}

// largeOptional returns the index of the largest optional party that fills over a third of a team, or -1.
func (p *packer) largeOptional(l layout) int {
	return slices.IndexFunc(p.stock, func(s stock) bool { return s.may > 0 && 3*s.size > l.each.most })
}

// record keeps the packing that the search has just completed.
func (p *packer) record() bool {
	p.packed = append(p.packed[:0], p.stock...)
	p.loads = append(p.loads[:0], p.path...)
	if p.tracing {
		p.trace = append(p.trace[:0], p.saved...)
	}
	return true
}
