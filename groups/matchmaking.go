package groups

import (
	"fmt"
	"strconv"

	"spawner/domain"
	"spawner/domain/teams"
	"spawner/internal/yamlfile"
)

const defaultCandidateWindow = 20

func readMatchmaking(section *yamlfile.Value) domain.Matchmaking {
	fields := section.FieldsExcept(formerMatchmaking,
		"minimum_players", "maximum_players", "team_count", "team_size", "candidate_window", "team_balance", "rating", "season", "spectators")
	balance := fields["team_balance"].Fields("minimum_players_per_team", "maximum_team_spread")
	teamSize := required(fields["team_size"])
	return domain.Matchmaking{
		Rules: teams.Rules{
			MinimumPlayers: required(fields["minimum_players"]),
			MaximumPlayers: required(fields["maximum_players"]),
			TeamCount:      required(fields["team_count"]),
			TeamSize:       teamSize,
			MinimumPerTeam: whole(balance["minimum_players_per_team"], 0),
			MaximumSpread:  whole(balance["maximum_team_spread"], teamSize),
		},
		CandidateWindow: whole(fields["candidate_window"], defaultCandidateWindow),
		Rating:          readRating(fields["rating"]),
		Season:          yamlfile.Parse(fields["season"], "", func(text string) (domain.Season, error) { return domain.Season(text), nil }),
		Spectators:      whole(fields["spectators"], 0),
	}
}

func readRating(section *yamlfile.Value) *domain.RatingWindow {
	fields := section.Fields("window", "widen_per_second")
	rating := &domain.RatingWindow{
		Window:         whole(fields["window"], domain.DefaultRatingWindow),
		WidenPerSecond: yamlfile.Parse(fields["widen_per_second"], domain.DefaultWidening, parseWidening),
	}
	if !section.Given() {
		return nil
	}
	return rating
}

func parseWidening(text string) (float64, error) {
	points, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, fmt.Errorf("must be a number of rating points, such as 10 or 2.5, not %.80q", text)
	}
	return points, nil
}
