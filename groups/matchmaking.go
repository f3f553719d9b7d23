package groups

import (
	"spawner/domain"
	"spawner/domain/teams"
	"spawner/internal/yamlfile"
)

const defaultCandidateWindow = 20

func readMatchmaking(section *yamlfile.Value) domain.Matchmaking {
	fields := section.FieldsExcept(formerMatchmaking,
		"minimum_players", "maximum_players", "team_count", "team_size", "candidate_window", "team_balance")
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
	}
}
