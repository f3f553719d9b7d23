package domain

import (
	"maps"
	"slices"

	"spawner/domain/rating"
)

// Standings grow with every player ever seen, so they are no part of the state. A projection keeps each [Result], and
// folds those that count with [Result.AddTo].

// statisticsPerStanding keeps a game that invents names from growing its players' standings for ever.
const statisticsPerStanding = 64

// Result is all that standings need to know of a match.
type Result struct {
	SessionScored
	Group    GroupID  `json:"groupId"`
	Position Position `json:"position"`
	EndedAt  Time     `json:"endedAt"`
	// Winners came first, and not in a draw of all.
	Winners    []PlayerID                       `json:"winners,omitzero"`
	Statistics map[PlayerID]map[Statistic]int64 `json:"statistics,omitzero"`
}

func (e *SessionScored) resultOf(session *Session, at Position) *Result {
	r := &Result{SessionScored: *e, Group: session.Group, Position: at, EndedAt: session.EndedAt}
	if session.Score == nil || e.Unrated != "" {
		return r
	}
	r.Statistics = session.Score.Statistics
	unopposed := len(e.Placements) == 1 && len(session.Score.Placements) > 0
	for _, team := range e.Placements {
		if team.Place == 1 && !e.Undecided && (unopposed || e.Placements[len(e.Placements)-1].Place > 1) {
			r.Winners = append(r.Winners, slices.DeleteFunc(slices.Clone(team.Players), r.WasAbandonedBy)...)
		}
	}
	return r
}

// Players lists all who played, best first.
func (r *Result) Players() (players []PlayerID) {
	for _, team := range r.Placements {
		players = append(players, team.Players...)
	}
	return players
}

// WasAbandonedBy reports whether the player left before the end, through no failure of the network.
func (r *Result) WasAbandonedBy(player PlayerID) bool { return slices.Contains(r.Abandoned, player) }

// Voiding is a [ResultsVoided] with its place in the log. It strikes out only the results before that.
type Voiding struct {
	Session  SessionID `json:"sessionId,omitzero"`
	Player   PlayerID  `json:"playerId,omitzero"`
	Position Position  `json:"position"`
	At       Time      `json:"time"`
}

// Standing is what one player's matches in one season of a group add up to. The zero value is a newcomer's.
type Standing struct {
	// Skill is zero until a match is rated.
	Skill      rating.Skill        `json:"skill,omitzero"`
	Statistics map[Statistic]int64 `json:"statistics,omitzero"`
}

// Rated reports whether the player has a rating of their own.
func (s Standing) Rated() bool { return s.Skill != rating.Skill{} }

// Estimate is the player's skill, or a newcomer's.
func (s Standing) Estimate() rating.Skill {
	if !s.Rated() {
		return rating.Newcomer()
	}
	return s.Skill
}

// Figures is all that leaderboards can rank the player by.
func (s Standing) Figures() map[Statistic]int64 {
	figures := maps.Clone(s.Statistics)
	if s.Rated() {
		figures[ByRating] = int64(s.Skill.Points())
	}
	return figures
}

// AddTo replaces the standings of the match's players, and leaves the old values as they were.
func (r *Result) AddTo(standings map[PlayerID]Standing) {
	if r.Unrated != "" {
		return
	}
	if r.Rated {
		r.rate(standings)
	}
	for _, player := range r.Players() {
		standings[player] = Standing{standings[player].Skill, r.count(player, standings[player].Statistics)}
	}
}

func (r *Result) rate(standings map[PlayerID]Standing) {
	sides := make([]rating.Team, len(r.Placements))
	for n, team := range r.Placements {
		sides[n].Place = team.Place
		for _, player := range team.Players {
			sides[n].Players = append(sides[n].Players, standings[player].Estimate())
		}
	}
	for n, skills := range rating.Rate(sides) {
		for at, player := range r.Placements[n].Players {
			if r.WasAbandonedBy(player) {
				skills[at] = rating.RateAsLast(sides, n)[at]
			} else if r.Undecided {
				continue
			}
			standings[player] = Standing{skills[at], standings[player].Statistics}
		}
	}
}

func (r *Result) count(player PlayerID, before map[Statistic]int64) map[Statistic]int64 {
	sums := map[Statistic]int64{ByMatches: 0, ByWins: 0, ByAbandons: 0}
	maps.Copy(sums, before)
	sums[ByMatches]++
	if slices.Contains(r.Winners, player) {
		sums[ByWins]++
	}
	if r.WasAbandonedBy(player) {
		sums[ByAbandons]++
	}
	for _, name := range slices.Sorted(maps.Keys(r.Statistics[player])) {
		if _, known := sums[name]; known || len(sums) < statisticsPerStanding {
			sums[name] += r.Statistics[player][name]
		}
	}
	return sums
}
