// Package forecast says how many players to expect while a server boots.
//
// Its unit of time is one boot, so the same rule serves a server that takes two seconds and one that takes two minutes.
package forecast

import "math"

const (
	// ReadingsPerBoot is how often a [Meter] is meant to be read.
	ReadingsPerBoot = 8

	// quickMemory and slowMemory are the times, in boots, over which the two averages forget.
	quickMemory, slowMemory = 0.7, 4
	// momentum is the share of a rise that is expected to come again. A fall gets none: a spare server costs less than a wait.
	momentum = 0.35
	// caution is how many standard deviations the margin allows for. More would save few waits, and cost much idle time.
	caution = 0.8
)

// Meter follows a flow of players. The zero value has seen none.
type Meter struct {
	quick, slow float64 // players in one boot
}

// At returns a meter that has long seen so many players in each boot.
func At(players float64) Meter { return Meter{players, players} }

// Read takes in the players who came over so many boots. Those who left count as negative.
func (m *Meter) Read(players int, boots float64) {
	rate := float64(players) / boots
	m.quick += (rate - m.quick) * -math.Expm1(-boots/quickMemory)
	m.slow += (rate - m.slow) * -math.Expm1(-boots/slowMemory)
}

// Still reports whether the flow has died away, so that readings of nothing would change no forecast.
func (m Meter) Still() bool { return math.Abs(m.quick) < 0.1 && math.Abs(m.slow) < 0.1 }

// Arrivals is how many players to expect in one boot. It reacts quickly, which suits servers that the next match uses up.
// It expects no more than have lately come, less one match, since a lone match or burst is no rate.
func (m Meter) Arrivals(match int) float64 {
	lately := m.slow*slowMemory - float64(match)
	return max(0, min(m.quick+momentum*max(0, m.quick-m.slow), lately))
}

// Growth is how many players to expect in one boot, counting only a rise that has lasted and still goes on. That suits
// servers that stay once they have players.
func (m Meter) Growth() float64 { return max(0, min(m.quick, m.slow)) }

// Margin is how many players to allow for beyond those expected. Chance moves a count by about its square root, and by
// more if players come in parties. A small count is also lopsided, and its rate is less well known.
func Margin(expected, party float64) float64 {
	return caution*math.Sqrt(expected*party) + min(expected, 2)
}

// Differs reports whether a new forecast is far enough from the one in force to replace it.
func Differs(inForce, fresh int) bool {
	return math.Abs(float64(fresh-inForce)) > math.Sqrt(float64(inForce))/2
}

// Matches counts those that so many players make, if the first begins with the fewest and each takes the usual number.
func Matches(players, fewest, usual int) int {
	if players < fewest {
		return 0
	}
	return 1 + (players-fewest)/usual
}
