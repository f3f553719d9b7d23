package teams

// team is the team being filled.
type team struct {
	rest  layout // what is left to fill, this team included until it has a size
	loads span   // the sizes that it can have
	spare int    // how many optional players the layout still has room for
	open  bool   // whether seating more players can never be too many
	room  int    // the seats that its size leaves empty, if it is a free team
	reach reach
}

// fillNext picks the next team. Pinned teams go first, smallest first, as they
// have the fewest ways to be filled. Free teams are interchangeable, so the
// next one is simply the one that holds the largest party.
func (p *packer) fillNext(t team) bool {
	if len(t.rest.pinned) > 0 {
		load := t.rest.pinned[0]
		t.rest.pinned, t.rest.players = t.rest.pinned[1:], t.rest.players.plus(-load)
		p.path = append(p.path, load)
		found := p.fill(&t, 0, filling{gap: load, spare: t.spare})
		p.path = p.path[:len(p.path)-1]
		return found
	}
	for i, s := range p.stock {
		if s.must > 0 {
			return p.fillAround(t, i, 0)
		}
	}
	if t.rest.players.most == 0 {
		return p.record()
	}
	// All that is left is optional: the largest party is seated next, or no
	// party of its size is.
	for i, s := range p.stock {
		if s.may > 0 && s.size <= t.rest.each.most {
			if p.fillAround(t, i, i) {
				return true
			}
			p.set(i, stock{size: s.size, seated: s.seated})
			found := p.search(t.rest)
			p.set(i, s)
			return found
		}
	}
	return false
}

// fillAround fills a free team with a party of stock[anchor] and others from
// stock[from:]. It starts at the likeliest size, then tries larger ones, then smaller.
func (p *packer) fillAround(t team, anchor, from int) bool {
	before, rest := p.stock[anchor], t.rest
	spare := t.spare - p.seat(anchor)
	loads := t.loads.within(span{before.size, t.loads.most})
	share := (rest.players.most + rest.free - 1) / rest.free
	if len(p.path) < len(p.loads) {
		// Questions differ little from one to the next, and so do their answers.
		share = p.loads[len(p.path)]
	}
	share = min(max(share, loads.least), loads.most)
	t.rest.free--
	found := false
	for try := 0; try <= loads.most-loads.least && spare >= 0 && !found; try++ {
		load := share + try
		if load > loads.most {
			load = loads.most - try
		}
		t.rest.players, t.room = rest.players.plus(-load), rest.each.most-load
		p.path = append(p.path, load)
		found = p.fill(&t, from, filling{gap: load - before.size, spare: spare})
		p.path = p.path[:len(p.path)-1]
	}
	p.set(anchor, before)
	return found
}

// filling is the progress of one team.
type filling struct {
	gap      int    // seats left to fill
	spare    int    // how many of them optional players may take
	all      uint64 // the sums below 64 of the parties added so far
	optional uint64 // the same for the optional ones alone
}

// fill closes the gap with parties from stock[from:], then searches on.
//
// It never seats several parties where one waiting party of their combined
// size would do. Trading them leaves every team as large as it was, and small
// parties fit wherever the large one would have.
func (p *packer) fill(t *team, from int, f filling) bool {
	if f.gap == 0 {
		return !p.couldGrow(t, f) && p.search(t.rest)
	}
	for i := from; i < len(p.stock) && t.reach.from(i).has(f.gap) && !p.work.out(); i++ {
		p.work.spend(1)
		s := p.stock[i]
		if s.size > f.gap || s.must+s.may == 0 || !t.reach.from(i).has(f.gap-s.size) {
			continue
		}
		shift := uint(s.size)
		if f.all<<shift&p.masks.must != 0 {
			continue
		}
		next := filling{gap: f.gap - s.size, spare: f.spare, all: f.all | (f.all|1)<<shift, optional: f.optional}
		if s.must == 0 {
			if s.size > f.spare || f.optional<<shift&p.masks.may != 0 {
				continue
			}
			next.optional |= (f.optional | 1) << shift
		}
		p.work.spend(2)
		next.spare -= p.seat(i)
		found := p.fill(t, i, next)
		p.set(i, s)
		if found {
			return true
		}
	}
	return false
}

// couldGrow reports whether a full team could trade some of its parties, or
// none, for a larger one that has to be seated somewhere anyway. Unless that
// could leave another team too small, the larger team is as good a choice.
func (p *packer) couldGrow(t *team, f filling) bool {
	required, optional := f.all|1, f.optional|1
	if !t.open {
		optional = 0
	}
	// A team that gets at least the minimum in return cannot become too small.
	least := uint(t.rest.each.least)
	for gain := 1; gain <= min(t.room, 63); gain++ {
		if t.loads.least-gain < t.rest.each.least {
			required, optional = required>>least<<least, optional>>least<<least
		}
		if required<<gain&p.masks.must != 0 || optional<<gain&p.masks.may != 0 {
			return true
		}
	}
	return false
}

// seat takes a party from stock[i], and returns how many optional players that seats.
func (p *packer) seat(i int) (optional int) {
	s := p.stock[i]
	s.seated++
	if s.must > 0 {
		s.must--
	} else {
		s.may--
		optional = s.size
	}
	p.set(i, s)
	return optional
}
