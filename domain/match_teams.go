package domain

import (
	"slices"

	"spawner/domain/teams"
)

// SessionTeamsDrawn divides a ranked match's players into teams. It is repeated whenever one comes or goes before the start.
type SessionTeamsDrawn struct {
	Session SessionID    `json:"sessionId"`
	Teams   [][]PlayerID `json:"teams"`
	// Ratings holds each team's mean.
	Ratings []int `json:"ratings"`
}

// Type implements [Fact].
func (*SessionTeamsDrawn) Type() EventType { return "session.teams_drawn" }

func (e *SessionTeamsDrawn) apply(s *State) {
	session := existing(s.sessions, e.Session)
	session.Teams = e.Teams
	note(s, &s.changes.Sessions, session)
	s.notePlayers(slices.Concat(e.Teams...)...)
}

// drawTeams keeps the teams of a match that was made by rating in step with its members.
func (s *step) drawTeams(session *Session) {
	if session.Pairing == nil || !session.State.Open() || session.teamsAreCurrent() {
		return
	}
	var (
		parties []teams.Party
		players [][]PlayerID
	)
	for members := range session.byTicket {
		t, party, present := s.tickets[members[0].Ticket], teams.Party{}, make([]PlayerID, 0, len(members))
		for n := range members {
			if m := &members[n]; m.active() {
				party, present = teams.Party{Size: party.Size + 1, Strength: party.Strength + t.ratingOf(m.Player)}, append(present, m.Player)
			}
		}
		if party.Size > 0 {
			parties, players = append(parties, party), append(players, present)
		}
	}
	drawn := &SessionTeamsDrawn{Session: session.ID, Teams: [][]PlayerID{}, Ratings: []int{}}
	numbers := map[int]int{} // in the order of their oldest tickets
	for n, team := range s.matcher(session.Rules).Draw(parties) {
		number, known := numbers[team]
		if !known {
			number, numbers[team] = len(numbers), len(numbers)
			drawn.Teams, drawn.Ratings = append(drawn.Teams, nil), append(drawn.Ratings, 0)
		}
		drawn.Teams[number] = append(drawn.Teams[number], players[n]...)
		drawn.Ratings[number] += parties[n].Strength
	}
	for number, team := range drawn.Teams {
		drawn.Ratings[number] /= len(team)
	}
	if len(drawn.Teams) > 0 || len(session.Teams) > 0 {
		s.emit(drawn)
	}
}

func (t *Ticket) ratingOf(player PlayerID) int {
	if len(t.Ratings) == 0 {
		return t.Rating()
	}
	return t.Ratings[slices.Index(t.Players, player)]
}

func (s *Session) teamsAreCurrent() bool {
	listed := 0
	for _, team := range s.Teams {
		for _, player := range team {
			if m := s.member(player); m == nil || !m.active() {
				return false
			}
		}
		listed += len(team)
	}
	return listed == s.count((*Member).active)
}
