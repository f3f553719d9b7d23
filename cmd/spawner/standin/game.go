package standin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

const (
	// countdown leaves a match that has room some time to be backfilled.
	countdown  = 2 * time.Second
	retryPause = 500 * time.Millisecond
)

// Results are what a stand-in reports with GAME_FINISHED.
type Results struct {
	Winner string `json:"winner"`
	// Teams are the sizes of the teams as they began.
	Teams []int `json:"teams"`
}

// errCalledOff ends a game that Spawner no longer counts as one.
var errCalledOff = errors.New("the match is off")

// playAssignment is the minigame's plugin.
func (s *Server) playAssignment(ctx context.Context) error {
	assignment, err := s.awaitStart(ctx)
	if err == nil {
		err = s.play(ctx, assignment)
	}
	if err != nil && !errors.Is(err, errCalledOff) {
		return err
	}
	for players := s.players(); len(players) > 0; players = s.players() {
		_, err := s.API.SendToHub(ctx, s.Instance, players)
		if err := s.tolerate("The return to a hub", err); err != nil || !pause(ctx, retryPause) {
			return err
		}
	}
	return nil
}

// awaitStart follows the assignment until its game can start.
func (s *Server) awaitStart(ctx context.Context) (known domain.Assignment, _ error) {
	var countedDown <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return known, errCalledOff
		case <-countedDown:
			return known, nil
		case latest := <-s.assignments:
			if latest.Version <= known.Version { // from a controller that lags
				continue
			}
			if latest.Revision != known.Revision {
				s.Log.Printf("Assignment %d of match %s: %d of %d players are here", latest.Revision, latest.Session, latest.Connected, latest.Expected)
			}
			known = latest
		}
		switch {
		case known.State.Terminal():
			return known, errCalledOff
		case known.Expected == 0:
			return known, s.cancel(known.Session, "everybody left")
		case !known.LockEligible || known.Connected < known.Expected:
			countedDown = nil
		case !known.AcceptingTickets:
			return known, nil
		case countedDown == nil:
			countedDown = time.After(countdown)
		}
	}
}

// play knocks the teams out from the last to the second, evenly over the game's length.
func (s *Server) play(ctx context.Context, assignment domain.Assignment) error {
	session, teams := assignment.Session, formTeams(assignment)
	if len(teams) == 0 {
		return s.cancel(session, "the parties do not fit the recommended teams")
	}
	for _, step := range []wire.GameEventType{wire.GameStarting, wire.GameStarted} {
		if err := s.announce(wire.GameEvent{Type: step, Session: session}); err != nil {
			return err
		}
	}
	var results Results
	for _, team := range teams {
		s.Log.Printf("Team %s: %v", team.name, team.players)
		results.Teams = append(results.Teams, len(team.players))
	}
	rank(teams)
	var placements []domain.TeamPlace
	for n, team := range teams {
		placements = append(placements, domain.TeamPlace{Place: n + 1, Players: team.players})
	}
	round := s.GameLength / time.Duration(max(1, len(teams)-1))
	for last := len(teams) - 1; pause(ctx, round) && last > 1; last-- {
		s.Log.Printf("Team %s is out", teams[last].name)
		for _, player := range teams[last].players {
			if err := s.announce(wire.GameEvent{Type: wire.PlayerEliminated, Session: session, Player: player}); err != nil {
				return err
			}
		}
	}
	if ctx.Err() != nil {
		return errCalledOff
	}
	results.Winner = teams[0].name
	s.Log.Printf("Team %s has won", results.Winner)
	encoded, err := json.Marshal(results)
	if err != nil {
		return err
	}
	return s.announce(wire.GameEvent{Type: wire.GameFinished, Session: session, Results: encoded, Placements: placements})
}

func (s *Server) cancel(session domain.SessionID, reason string) error {
	s.Log.Printf("The match is off: %s", reason)
	return cmp.Or(s.announce(wire.GameEvent{Type: wire.GameCancelled, Session: session, Reason: reason}), errCalledOff)
}

// announce reports a step of the game, which cannot go on if that is refused.
func (s *Server) announce(event wire.GameEvent) error {
	if <-s.send(event) != nil {
		return errCalledOff
	}
	return nil
}
