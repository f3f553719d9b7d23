package dashboard

import (
	"cmp"
	"maps"
	"net/url"
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

// Leaderboards shows a page of one game's.
type Leaderboards struct {
	Place
	wire.Leaderboard
	Games []domain.GroupID
}

func (Leaderboards) heading() heading {
	return heading{template: "leaderboards", title: "Leaderboards", section: "leaderboards"}
}

// GameChoices links to each game's usual leaderboard, since seasons and statistics are a game's own.
func (l Leaderboards) GameChoices() (choices []Choice) {
	for _, game := range l.Games {
		choices = append(choices, Choice{string(game), Place{l.Path, url.Values{"groupId": {string(game)}}}, game == l.Group})
	}
	return choices
}

// SeasonChoices has the season that is shown, even if it has no results yet.
func (l Leaderboards) SeasonChoices() []domain.Season { return including(l.Seasons, l.Season) }

// StatisticChoices has the statistic that is shown, even if nobody has a value of it.
func (l Leaderboards) StatisticChoices() []domain.Statistic { return including(l.Statistics, l.By) }

func including[T comparable](choices []T, chosen T) []T {
	if slices.Contains(choices, chosen) {
		return choices
	}
	return append([]T{chosen}, choices...)
}

// figure is a line of a player's standing.
type figure struct {
	Statistic domain.Statistic
	wire.Figure
}

// figuresOf puts Spawner's own statistics before the game's.
func figuresOf(standing wire.Standing) (figures []figure) {
	own := map[domain.Statistic]int{domain.ByRating: -4, domain.ByMatches: -3, domain.ByWins: -2, domain.ByAbandons: -1}
	inOrder := func(a, b domain.Statistic) int { return cmp.Or(own[a]-own[b], cmp.Compare(a, b)) }
	for _, statistic := range slices.SortedFunc(maps.Keys(standing.Figures), inOrder) {
		figures = append(figures, figure{statistic, standing.Figures[statistic]})
	}
	return figures
}

// Outcome is what a match did for the player, or nil if it has no result.
func (p Player) Outcome(match Played) *wire.Outcome {
	if n := slices.IndexFunc(p.Outcomes, func(o wire.Outcome) bool { return o.Session == match.ID }); n >= 0 {
		return &p.Outcomes[n]
	}
	return nil
}

func gain(change wire.RatingChange) int { return change.After - change.Before }
