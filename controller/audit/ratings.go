package audit

import (
	"fmt"
	"slices"
	"strconv"

	"spawner/domain"
)

var unratedReasons = map[domain.UnratedReason]string{
	domain.UnratedServerFailed: "its server failed",
	domain.UnratedCutOff:       "a player was cut off by a failure",
	domain.UnratedCancelled:    "it was called off",
	domain.UnratedNoPlacements: "its game reported no placements",
	domain.UnratedNoOpponent:   "it had no opposing teams",
}

var departures = map[domain.Departure]string{
	domain.Abandoned: "by their own doing, which loses it unless they return",
	domain.CutOff:    "because their proxy or its server failed, which leaves it unrated unless they return",
}

// teamsTold bounds the teams that a sentence lists.
const teamsTold = 8

func (n *narrator) ofRatings(e decodedEvent) string {
	switch f := e.fact.(type) {
	case *domain.SessionTeamsDrawn:
		return n.ofTeams(f)
	case *domain.SessionDepartureJudged:
		return fmt.Sprintf("%s was missing from %s %s", n.player(f.Player), n.match(f.Session), phrase(departures, f.Departure))
	case *domain.SessionScored:
		return n.ofResult(f)
	case *domain.ResultsVoided:
		if f.Session == "" {
			return "all matches that " + n.player(f.Player) + " had finished were voided, and the ratings worked out without them"
		}
		return n.match(f.Session) + " was voided, and the ratings worked out without it"
	}
	return ""
}

func (n *narrator) ofTeams(f *domain.SessionTeamsDrawn) string {
	switch {
	case len(f.Ratings) == 0:
		return n.match(f.Session) + " had nobody left to draw teams from"
	case len(f.Ratings) > teamsTold:
		return fmt.Sprintf("%s got %d teams, rated %d to %d", n.match(f.Session), len(f.Teams), slices.Min(f.Ratings), slices.Max(f.Ratings))
	}
	teams := make([]string, len(f.Teams))
	for at, team := range f.Teams {
		teams[at] = fmt.Sprintf("%s rated %d", n.party(team), f.Ratings[at])
	}
	return n.match(f.Session) + " got its teams: " + list(teams)
}

func (n *narrator) ofResult(f *domain.SessionScored) string {
	if f.Unrated != "" {
		return n.match(f.Session) + " was left unrated, because " + phrase(unratedReasons, f.Unrated)
	}
	clause := fmt.Sprintf("%s was counted%s for season %s", n.match(f.Session), when(f.Rated, " and rated"), f.Season)
	isSubject := func(player domain.PlayerID) bool { return n.is(domain.KindPlayer, player.String()) }
	own := slices.IndexFunc(f.Placements, func(team domain.TeamPlace) bool { return slices.ContainsFunc(team.Players, isSubject) })
	if own >= 0 && !f.Undecided && !slices.ContainsFunc(f.Abandoned, isSubject) {
		clause += fmt.Sprintf(", with the player in place %d of %d", f.Placements[own].Place, len(f.Placements))
	}
	clause += when(f.Abandoned != nil, "; "+n.party(f.Abandoned)+" lost by abandoning it")
	return clause + when(f.Undecided, ", and nobody else's rating changed, since the game placed nobody")
}

// ticketTerms adds what a ticket asks of its match.
func ticketTerms(f *domain.TicketQueued) (terms string) {
	if f.Ratings != nil {
		terms = ", at a rating of " + strconv.Itoa(domain.MeanRating(f.Ratings))
	}
	return terms + when(f.Variants != nil, ", accepting only "+list(f.Variants))
}

// pairingTerms says why a ranked match has these opponents.
func pairingTerms(p *domain.Pairing) string {
	if p == nil {
		return ""
	}
	return fmt.Sprintf(", whose ratings spanned %s, within the %d that the longest wait allowed", count(p.Gap, "point"), p.Window)
}
