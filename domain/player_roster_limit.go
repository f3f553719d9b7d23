package domain

import "fmt"

// spareRoster is the room on a roster for staff and spectators, who may join a full server.
const spareRoster = 100

// largeRoster is the latest roster of a group that was cut short.
type largeRoster struct {
	server          string
	at              Time
	listed, counted int
}

// believes reports whether to take a server's word that a player is on it. A roster far beyond the server's places
// would cost events and start servers for players who cannot exist, so from there on only expected players count.
func (s *step) believes(i *Instance, player PlayerID, listed int) bool {
	places := s.Places(i)
	limit := 2*places + spareRoster
	if places == 0 || len(i.Players) < limit || i.Players.Has(player) || s.transferOf[player] != nil {
		return true
	}
	if last, known := s.observations.largeRosters[i.Group]; !known || last.at != s.now {
		s.observations.largeRosters[i.Group] = largeRoster{server: i.Name(), at: s.now, listed: listed, counted: limit}
		s.touch(refTo(KindGroup, i.Group))
	}
	return false
}

func (s *step) watchRosters(g *Group) {
	t := groupTrouble("roster", g, "")
	last, known := s.observations.largeRosters[g.ID]
	if !known && (len(s.incidents) == 0 || s.incidents[t.fingerprint()] == nil) {
		return
	}
	if s.reached(s.sinceListening(last.at).Add(Minute)) {
		delete(s.observations.largeRosters, g.ID)
		s.clear(t)
		return
	}
	if !known { // an earlier owner raised it
		return
	}
	s.raise(t, symptom{kind: RosterTooLarge, severity: Warning, explain: func() (string, string) {
		return "BEYOND_PLACES", fmt.Sprintf("Server %s lists %d players, far more than it has places for, and only %d are counted. "+
			"Look for a plugin that fakes players, or raise the limit of players in group %s.", last.server, last.listed, last.counted, g.ID)
	}})
}
