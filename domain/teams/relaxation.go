package teams

import (
	"math"
	"slices"
)

// relaxation asks whether a layout could be filled if packings could be
// blended in fractions. This linear programme is nearly as strict as the real
// question, and sees at once the shortages (too few solos to top up the trios)
// that a search finds only by trying every order.
//
// Its rows are limits on the parties seated. A column fills each team to an
// allowed size as if it had the stock to itself, and holds by how much that exceeds each
// limit. The simplex method maximises the amount of columns whose excess sums
// to about 1 at most in each row. That is unbounded if some blend exceeds no
// limit. Otherwise its prices weigh the limits so that every column exceeds
// them, and so would every real packing.
//
// Products are converted to float64 so that no processor fuses them with a sum
// and rounds differently.
type relaxation struct {
	limits  []limit
	inverse []float64 // of the basis; each row ends with its basic value, and the last row holds the prices
	excess  []float64 // the entering column
	step    []float64 // the same, in terms of the basis
	price   []float64 // of the parties of one stock in a team, by their number
	cost    []float64 // of the cheapest team, by its size
	taken   []int     // the parties in that team, by index into the stock and then by its size
	seated  []int     // the parties of one team, by index into the stock
}

// limit demands sign × amount ≤ sign × bound. The amount is all the players, or
// else the parties of one stock, counted in whole batches within each team.
// Batches tell the programme that three fives make one pair, not one and a half.
type limit struct {
	stock int // an index, or allPlayers
	batch int
	sign  int
	bound int
}

// amount returns what a team with count parties of the limit's stock adds to it.
func (l limit) amount(count int) int {
	if l.sign < 0 {
		count += l.batch - 1
	}
	return count / l.batch
}

const (
	allPlayers   = -1
	largestBatch = 3
	tolerance    = 1e-6
)

// refutes reports whether it proved that the stock cannot fill l.
func (r *relaxation) refutes(supply []stock, l layout, work *budget) bool {
	r.start(supply, l)
	rows := len(r.limits)
	prices := r.row(rows)[:rows]
	for range 8 * rows {
		if work.spend(4 + (rows*rows+len(supply)*l.each.most)/4); work.out() {
			return false
		}
		if lowest := slices.Min(prices); lowest < -tolerance {
			clear(r.excess)
			r.excess[slices.Index(prices, lowest)] = 1
			if !r.pivot(lowest) {
				return false
			}
			continue
		}
		if !r.cheapest(supply, l, prices) {
			return true
		}
		// The proof is checked from the prices alone, so rounding in the
		// pivots can lose a proof but cannot forge one.
		weighed, scale := 0.0, 1.0
		for i, price := range prices {
			weighed += float64(max(price, 0) * r.excess[i])
			scale += max(price, 0)
		}
		if weighed > tolerance*scale {
			return true
		}
		if !r.pivot(weighed - 1) {
			return false
		}
	}
	return false
}

func (r *relaxation) start(supply []stock, l layout) {
	r.limits = append(r.limits[:0],
		limit{stock: allPlayers, batch: 1, sign: -1, bound: l.players.least},
		limit{stock: allPlayers, batch: 1, sign: 1, bound: l.players.most},
	)
	for i, s := range supply {
		count, perTeam := s.must+s.may, l.each.most/s.size
		if s.must > 0 {
			r.addLimits(limit{stock: i, batch: 1, sign: -1, bound: s.must}, min(count, perTeam))
		}
		if count > 0 && count < l.teams()*perTeam {
			r.addLimits(limit{stock: i, batch: 1, sign: 1, bound: count}, perTeam)
		}
	}
	rows := len(r.limits)
	r.inverse = zeroed(r.inverse, (rows+1)*(rows+1))
	r.excess, r.step = zeroed(r.excess, rows), zeroed(r.step, rows+1)
	r.price, r.seated = zeroed(r.price, l.each.most+1), zeroed(r.seated, len(supply))
	r.cost, r.taken = zeroed(r.cost, l.each.most+1), zeroed(r.taken, len(supply)*(l.each.most+1))
	for i := range rows {
		// Unequal right-hand sides keep the pivots from cycling.
		r.row(i)[i], r.row(i)[rows] = 1, 1+float64(i)/1021
	}
}

// addLimits adds a limit on single parties, and the same in batches where rounding makes it stricter.
func (r *relaxation) addLimits(single limit, perTeam int) {
	r.limits = append(r.limits, single)
	if perTeam > largestBatch {
		return // Rounding matters little for parties this small.
	}
	for batch := 2; batch <= min(perTeam, single.bound); batch++ {
		if single.bound%batch != 0 {
			batched := single
			batched.batch = batch
			batched.bound = batched.amount(single.bound)
			r.limits = append(r.limits, batched)
		}
	}
}

func (r *relaxation) row(i int) []float64 {
	width := len(r.limits) + 1
	return r.inverse[i*width : (i+1)*width]
}

// pivot brings r.excess into the basis, and returns false if nothing bounds it.
func (r *relaxation) pivot(reducedCost float64) bool {
	rows, leaving, ratio := len(r.limits), -1, math.Inf(1)
	for i := range rows {
		row, step := r.row(i), 0.0
		for j, excess := range r.excess {
			step += float64(row[j] * excess)
		}
		if r.step[i] = step; step > tolerance && row[rows] < ratio*step {
			leaving, ratio = i, row[rows]/step
		}
	}
	if leaving < 0 {
		return false
	}
	r.step[rows] = reducedCost
	pivot := r.row(leaving)
	for j := range pivot {
		pivot[j] /= r.step[leaving]
	}
	for i, step := range r.step {
		if row := r.row(i); i != leaving && step != 0 {
			for j, value := range pivot {
				row[j] -= float64(step * value)
			}
		}
	}
	return true
}

// cheapest puts the column with the lowest weighed excess into r.excess, and
// returns false if there is no column at all.
func (r *relaxation) cheapest(supply []stock, l layout, prices []float64) bool {
	r.priceTeams(supply, prices)
	for i, limit := range r.limits {
		r.excess[i] = float64(-limit.sign * limit.bound)
	}
	for _, load := range l.pinned {
		if !r.addTeams(supply, load, 1) {
			return false
		}
	}
	if l.free == 0 {
		return true
	}
	costs := r.cost[l.each.least:]
	return r.addTeams(supply, l.each.least+slices.Index(costs, slices.Min(costs)), l.free)
}

// addTeams adds copies of the cheapest team of one size to the column, if there is such a team.
func (r *relaxation) addTeams(supply []stock, load, copies int) bool {
	if math.IsInf(r.cost[load], 1) {
		return false
	}
	rest := load
	for i, s := range slices.Backward(supply) {
		r.seated[i] = r.taken[i*len(r.cost)+rest]
		rest -= r.seated[i] * s.size
	}
	for i, limit := range r.limits {
		amount := load
		if limit.stock != allPlayers {
			amount = limit.amount(r.seated[limit.stock])
		}
		r.excess[i] += float64(limit.sign * amount * copies)
	}
	return true
}

// priceTeams finds the cheapest team of every size, as a knapsack.
func (r *relaxation) priceTeams(supply []stock, prices []float64) {
	clear(r.taken)
	for load := 1; load < len(r.cost); load++ {
		r.cost[load] = math.Inf(1)
	}
	perPlayer, next := max(prices[1], 0)-max(prices[0], 0), 2
	for i, s := range supply {
		price := r.price[:min(s.must+s.may, (len(r.cost)-1)/s.size)+1]
		for count := range price {
			price[count] = float64(perPlayer * float64(count*s.size))
		}
		for ; next < len(r.limits) && r.limits[next].stock == i; next++ {
			for count := 1; count < len(price) && prices[next] > 0; count++ {
				price[count] += float64(prices[next] * float64(r.limits[next].sign*r.limits[next].amount(count)))
			}
		}
		taken := r.taken[i*len(r.cost):]
		for load := len(r.cost) - 1; load >= s.size; load-- {
			for count := 1; count < len(price) && count*s.size <= load; count++ {
				if cost := r.cost[load-count*s.size] + price[count]; cost < r.cost[load] {
					r.cost[load], taken[load] = cost, count
				}
			}
		}
	}
}

// zeroed returns length zeros, in the memory of s if it has room.
func zeroed[T int | uint64 | float64](s []T, length int) []T {
	s = slices.Grow(s[:0], length)[:length]
	clear(s)
	return s
}
