package teams

import (
	"cmp"
	"math"
	"slices"
)

// Party is a party with the sum of its players' ratings.
type Party struct{ Size, Strength int }

// trialsPerDraw bounds the search for even teams. It is enough to try every split of a dozen players in two.
const trialsPerDraw = 20_000

// Draw gives each party a team, numbered from 0, so that the teams have the recommended profile and their mean
// ratings are as close as it can find. It returns nil if the parties do not fit.
func (m *Matcher) Draw(parties []Party) (teamOf []int) {
	sizes := make([]int, len(parties))
	for n, party := range parties {
		sizes[n] = party.Size
	}
	d := newDraw(parties, m.rules.TeamCount)
	if !m.seatAll(PartiesOf(sizes...), d) {
		return nil
	}
	if len(parties) > m.rules.TeamCount { // or there is nothing to choose
		for d.swapOnce() {
		}
		d.searchAll()
	}
	return d.teamOf
}

// seatAll finds any packing of the recommended profile.
func (m *Matcher) seatAll(parties Parties, d *draw) bool {
	profile, fits := m.Recommend(parties)
	r := &m.ranker
	if !fits || !r.load(parties) {
		return false
	}
	r.packer.tracing = true
	defer func() { r.packer.tracing = false }()
	each := span{profile[0], profile[len(profile)-1]}
	if !r.pack(profile, each) && !r.pack(nil, each) {
		return false
	}
	waiting := map[int][]int{}
	for n, party := range d.parties {
		waiting[party.Size] = append(waiting[party.Size], n)
	}
	stages := slices.Collect(slices.Chunk(r.packer.trace, max(len(r.packer.stock), 1)))
	for team := range len(stages) - 1 {
		for i, after := range stages[team+1] {
			for range after.seated - stages[team][i].seated {
				d.seat(waiting[after.size][0], team)
				waiting[after.size] = waiting[after.size][1:]
			}
		}
	}
	return true
}

// draw is a seating that is being improved. No change to it alters a team's size.
type draw struct {
	parties []Party
	excess  []float64 // of each party's strength over that of as many average players
	teamOf  []int
	sizes   []int
	leads   []float64 // the sum of each team's excesses
	trials  int
}

func newDraw(parties []Party, teams int) *draw {
	d := &draw{
		parties: parties, excess: make([]float64, len(parties)), teamOf: make([]int, len(parties)),
		sizes: make([]int, teams), leads: make([]float64, teams),
	}
	var all Party
	for _, party := range parties {
		all = Party{all.Size + party.Size, all.Strength + party.Strength}
	}
	for n, party := range parties {
		d.excess[n] = float64(party.Strength*all.Size-party.Size*all.Strength) / float64(all.Size)
	}
	return d
}

func (d *draw) seat(party, team int) {
	d.teamOf[party] = team
	d.sizes[team] += d.parties[party].Size
	d.leads[team] += d.excess[party]
}

// negligible keeps rounding from passing for an improvement.
const negligible = 1e-3

// swapOnce tries each trade of two parties of one size, and reports whether any made the teams more even.
func (d *draw) swapOnce() (improved bool) {
	for a := range d.parties {
		for b := range a {
			ours, theirs := d.teamOf[a], d.teamOf[b]
			moved := d.excess[a] - d.excess[b]
			if ours != theirs && d.parties[a].Size == d.parties[b].Size && moved*(d.leads[ours]-d.leads[theirs]-moved) > negligible {
				d.teamOf[a], d.teamOf[b], improved = theirs, ours, true
				d.leads[ours] -= moved
				d.leads[theirs] += moved
			}
		}
		d.trials += a
	}
	return improved && d.trials < 50*trialsPerDraw
}

func unevenness(leads []float64) (sum float64) {
	for _, lead := range leads {
		sum += float64(lead * lead) // the conversion forbids a fused multiply-add, which some processors would round otherwise
	}
	return sum
}

// searchAll goes through the seatings, as far as its trials last, and keeps the most even.
func (d *draw) searchAll() {
	order := make([]int, len(d.parties))
	for n := range order {
		order[n] = n
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(d.parties[b].Size-d.parties[a].Size, cmp.Compare(math.Abs(d.excess[b]), math.Abs(d.excess[a])))
	})
	best, trials := unevenness(d.leads), 0
	room, leads, teamOf := slices.Clone(d.sizes), make([]float64, len(d.sizes)), make([]int, len(d.parties))
	var seatFrom func(next int)
	seatFrom = func(next int) {
		if next == len(order) {
			if found := unevenness(leads); found < best-negligible {
				best = found
				copy(d.teamOf, teamOf)
			}
			return
		}
		party, emptyTried := order[next], 0
		for team := 0; team < len(room) && trials < trialsPerDraw && best > negligible; team++ {
			if trials++; room[team] < d.parties[party].Size {
				continue
			}
			if room[team] == d.sizes[team] { // empty teams of one size are alike
				if emptyTried == room[team] {
					continue
				}
				emptyTried = room[team]
			}
			before := leads[team]
			teamOf[party], room[team], leads[team] = team, room[team]-d.parties[party].Size, before+d.excess[party]
			seatFrom(next + 1)
			room[team], leads[team] = room[team]+d.parties[party].Size, before
		}
	}
	seatFrom(0)
}
