package wire

import "spawner/domain"

// Ladder is one season of one group.
type Ladder struct {
	Group  domain.GroupID `json:"groupId"`
	Season domain.Season  `json:"season"`
	// Counting is set while some of its results have yet to be counted, as after a voiding.
	Counting bool `json:"counting,omitempty" doc:"Some results have yet to be counted, as after a voiding."`
}

// Leaderboard is a page of a ladder's players, highest first.
type Leaderboard struct {
	Ladder
	By      domain.Statistic `json:"by"`
	Players int64            `json:"players" doc:"How many the whole leaderboard has."`
	Items   []Ranked         `json:"items"`
	Next    string           `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`

	Statistics []domain.Statistic `json:"statistics" doc:"All that this season can be ranked by."`
	Seasons    []domain.Season    `json:"seasons" doc:"The group's seasons that have results, the latest first."`
}

// Ranked is a line of a leaderboard.
type Ranked struct {
	Player domain.PlayerID `json:"playerId"`
	Name   string          `json:"name,omitempty"`
	Figure
}

// Figure is a player's value of one statistic.
type Figure struct {
	Value int64 `json:"value"`
	Rank  int64 `json:"rank" doc:"One more than the number of players with a higher value."`
}

// Standings is how one player stands in each group in which a match has counted.
type Standings struct {
	Player domain.PlayerID `json:"playerId"`
	Name   string          `json:"name,omitempty"`
	Items  []Standing      `json:"items"`
}

// Standing is how a player stands on one ladder.
type Standing struct {
	Ladder
	Figures     map[domain.Statistic]Figure `json:"figures" doc:"Matches, wins, abandons, the game's own, and after a rated match the rating."`
	Uncertainty int                         `json:"uncertainty,omitempty" doc:"The rating's standard deviation."`
}

// Outcome is what one match did for one player.
type Outcome struct {
	Session domain.SessionID `json:"sessionId"`
	Player  domain.PlayerID  `json:"playerId"`
	Name    string           `json:"name,omitempty"`
	Group   domain.GroupID   `json:"groupId"`
	Season  domain.Season    `json:"season"`
	EndedAt domain.Time      `json:"endedAt"`

	Place      int                        `json:"place"`
	Teams      int                        `json:"teams"`
	Won        bool                       `json:"won,omitempty"`
	Abandoned  bool                       `json:"abandoned,omitempty"`
	Statistics map[domain.Statistic]int64 `json:"statistics,omitempty"`

	Rating  *RatingChange        `json:"rating,omitempty" doc:"Absent unless the match is rated, and not voided."`
	Unrated domain.UnratedReason `json:"unrated,omitempty" doc:"Why a ranked match counts for nothing."`
	Voided  bool                 `json:"voided,omitempty"`
}

// RatingChange is a player's rating either side of a match.
type RatingChange struct {
	Before int `json:"before"`
	After  int `json:"after"`
}

// Voided counts the matches that a voiding names, with any that were voided before.
type Voided struct {
	Matches int `json:"matches"`
}
