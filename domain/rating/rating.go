// Package rating rates teams and free-for-alls by the Plackett-Luce model of Weng and Lin, "A Bayesian Approximation
// Method for Online Ranking" (2011), with the constants that OpenSkill has by default.
package rating

import (
	"math"
	"slices"
)

const (
	// luck is how far one performance strays from a player's skill.
	luck = 25.0 / 6
	// drift is added to the uncertainty before each match, so that a rating can follow a skill that changes.
	drift = 25.0 / 300
	// leastKept keeps a variance positive.
	leastKept = 0.0001

	// At this scale, a lead of 400 points wins about ten matches in eleven, as in Elo.
	pointsPerUnit = 30
	// Start is the points of a [Newcomer].
	Start = 1500
)

// Skill is a normal distribution over how well a player plays.
type Skill struct {
	Mean      float64 `json:"mu"`
	Deviation float64 `json:"sigma"`
}

// Newcomer is the skill of a player who has not played.
func Newcomer() Skill { return Skill{25, 25.0 / 3} }

// Points is the rating that players see.
func (s Skill) Points() int { return Start + int(math.Round((s.Mean-Newcomer().Mean)*pointsPerUnit)) }

// Uncertainty is the standard deviation, in points.
func (s Skill) Uncertainty() int { return int(math.Round(s.Deviation * pointsPerUnit)) }

func (s Skill) variance() float64 { return s.Deviation*s.Deviation + drift*drift }

// Team is one side of a match. A lower place is better, and equal places are a draw.
type Team struct {
	Place   int
	Players []Skill
}

// Rate returns each player's skill after the match, by team.
func Rate(teams []Team) [][]Skill {
	m, rated := newMatch(teams), make([][]Skill, len(teams))
	for n := range teams {
		rated[n] = m.rate(n)
	}
	return rated
}

// RateAsLast returns the skills that one team would have if all others had beaten it.
func RateAsLast(teams []Team, team int) []Skill {
	teams = slices.Clone(teams)
	teams[team].Place = math.MaxInt
	return newMatch(teams).rate(team)
}

// match sees a result as a series of picks: the winner from all teams, the second from the rest, and so on.
type match struct {
	teams     []Team
	spread    float64 // of all performances together
	variances []float64
	strengths []float64
	// picks has one for each place, best first.
	picks []pick
}

type pick struct {
	place, teams int
	field        float64 // the strength of all who are still in
}

func newMatch(teams []Team) match {
	m := match{teams: teams, variances: make([]float64, len(teams)), strengths: make([]float64, len(teams))}
	means, places := make([]float64, len(teams)), make([]int, len(teams))
	for n, team := range teams {
		for _, player := range team.Players {
			means[n] += player.Mean
			m.variances[n] += player.variance()
		}
		m.spread += m.variances[n] + luck*luck
		places[n] = team.Place
	}
	m.spread = math.Sqrt(m.spread)
	slices.Sort(places)
	places = slices.Compact(places)
	m.picks = make([]pick, len(places))
	best := slices.Max(means) // only differences count, and this keeps the powers finite
	for n, team := range teams {
		m.strengths[n] = max(math.Exp((means[n]-best)/m.spread), math.SmallestNonzeroFloat64)
		at, _ := slices.BinarySearch(places, team.Place)
		m.picks[at] = pick{team.Place, m.picks[at].teams + 1, m.picks[at].field + m.strengths[n]}
	}
	for at := len(m.picks) - 2; at >= 0; at-- {
		m.picks[at].field += m.picks[at+1].field
	}
	return m
}

func (m match) rate(team int) []Skill {
	var surprise, information float64
	for _, p := range m.picks {
		chance := m.strengths[team] / p.field
		surprise, information = surprise-chance, information+chance*(1-chance)
		if p.place == m.teams[team].Place {
			surprise += 1 / float64(p.teams)
			break
		}
	}
	damping := math.Sqrt(m.variances[team]) / m.spread
	rated := make([]Skill, len(m.teams[team].Players))
	for n, player := range m.teams[team].Players {
		variance := player.variance()
		kept := max(1-damping*information*variance/(m.spread*m.spread), leastKept)
		rated[n] = Skill{player.Mean + surprise*variance/m.spread, math.Sqrt(variance * kept)}
	}
	return rated
}
