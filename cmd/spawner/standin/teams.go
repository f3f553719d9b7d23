package standin

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"

	"spawner/domain"
)

var colours = []string{"red", "blue", "green", "yellow", "aqua", "white", "pink", "gray"}

type team struct {
	name    string
	players []domain.PlayerID
}

// formTeams takes the teams that the assignment names, or else fills the recommended profile with whole tickets,
// as a minigame's plugin must. It leaves out empty teams, and returns nil if the tickets do not fit.
func formTeams(assignment domain.Assignment) (teams []team) {
	seated := assignment.Teams
	if seated == nil {
		seated = seatTickets(assignment)
	}
	for _, players := range slices.Backward(seated) {
		if len(players) > 0 {
			teams = append(teams, team{teamName(len(teams)), players})
		}
	}
	return teams
}

func seatTickets(assignment domain.Assignment) [][]domain.PlayerID {
	var parties [][]domain.PlayerID
	places := map[domain.TicketID]int{}
	for _, member := range assignment.Players {
		if member.State != domain.MemberConnected {
			continue
		}
		if _, seen := places[member.Ticket]; !seen {
			places[member.Ticket], parties = len(parties), append(parties, nil)
		}
		parties[places[member.Ticket]] = append(parties[places[member.Ticket]], member.Player)
	}
	slices.SortStableFunc(parties, func(a, b []domain.PlayerID) int { return len(b) - len(a) })

	seated := make([][]domain.PlayerID, len(assignment.Recommended))
	if !seat(parties, slices.Clone(assignment.Recommended), seated) {
		return nil
	}
	return seated
}

// rank draws the order in which teams finish, the winner first. A player's hidden skill is the first byte of their UUID,
// so that ratings have something to find.
func rank(teams []team) {
	form := map[string]float64{}
	for _, team := range teams {
		for _, player := range team.players {
			form[team.name] += float64(player[0]) + 60*rand.NormFloat64()
		}
	}
	slices.SortFunc(teams, func(a, b team) int { return cmp.Compare(form[b.name], form[a.name]) })
}

// seat backtracks, because the first team with room for a party may be the wrong one.
func seat(parties [][]domain.PlayerID, room []int, seated [][]domain.PlayerID) bool {
	if len(parties) == 0 {
		return true
	}
	party := parties[0]
	for n, free := range room {
		if free < len(party) || slices.Contains(room[:n], free) {
			continue
		}
		if room[n] -= len(party); seat(parties[1:], room, seated) {
			seated[n] = append(seated[n], party...)
			return true
		}
		room[n] = free
	}
	return false
}

func teamName(n int) string {
	if n < len(colours) {
		return colours[n]
	}
	return strconv.Itoa(n + 1)
}
