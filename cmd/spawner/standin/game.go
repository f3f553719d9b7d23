package standin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

const (
	// countdown leaves a match that has room some time to be backfilled.
	countdown      = 2 * time.Second
	assignmentWait = 10 * time.Second
	retryPause     = 500 * time.Millisecond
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
		var watcher sync.WaitGroup
		defer watcher.Wait()
		watching, stop := context.WithCancel(ctx)
		defer stop()
		watcher.Go(func() { s.keepWatching(watching, assignment) })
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
	var startAt time.Time
	for {
		wait := cmp.Or(s.Wait, assignmentWait)
		if !startAt.IsZero() {
			wait = max(0, time.Until(startAt))
		}
		latest, err := s.API.Assignment(ctx, s.Instance, known.Version, wait)
		switch {
		case client.HasCode(err, wire.CodeNoAssignment):
			known, startAt = domain.Assignment{}, time.Time{}
			continue
		case err != nil:
			if err := s.tolerate("Reading the assignment", err); err != nil {
				return known, err
			}
			return known, errCalledOff
		case latest.Session != known.Session || latest.Revision != known.Revision:
			s.Log.Printf("Assignment %d of match %s: %d of %d players are here", latest.Revision, latest.Session, latest.Connected, latest.Expected)
			_, err := s.API.Acknowledge(ctx, s.Instance, latest.Revision)
			if err := s.tolerate("The acknowledgement", err); err != nil {
				return known, err
			}
		}
		switch known = latest; {
		case known.State.Terminal():
			return known, errCalledOff
		case known.Expected == 0:
			return known, s.cancel(ctx, known.Session, "everybody left")
		case !known.LockEligible || known.Connected < known.Expected:
			startAt = time.Time{}
		case !known.AcceptingTickets || !startAt.IsZero() && time.Now().After(startAt):
			return known, nil
		case startAt.IsZero():
			startAt = time.Now().Add(countdown)
		}
	}
}

// keepWatching waits for news during the game, as a bridge does.
func (s *Server) keepWatching(ctx context.Context, known domain.Assignment) {
	for err := error(nil); err == nil && !known.State.Terminal(); {
		known, err = s.API.Assignment(ctx, s.Instance, known.Version, cmp.Or(s.Wait, assignmentWait))
	}
}

// play knocks the teams out in a random order, evenly over the game's length.
func (s *Server) play(ctx context.Context, assignment domain.Assignment) error {
	session, teams := assignment.Session, formTeams(assignment)
	if len(teams) == 0 {
		return s.cancel(ctx, session, "the parties do not fit the recommended teams")
	}
	for _, step := range []wire.GameEventType{wire.GameStarting, wire.GameStarted} {
		if err := s.announce(ctx, wire.GameEvent{Type: step, Session: session}); err != nil {
			return err
		}
	}
	var results Results
	for _, team := range teams {
		s.Log.Printf("Team %s: %v", team.name, team.players)
		results.Teams = append(results.Teams, len(team.players))
	}
	rand.Shuffle(len(teams), func(a, b int) { teams[a], teams[b] = teams[b], teams[a] })
	round := s.GameLength / time.Duration(max(1, len(teams)-1))
	for ; pause(ctx, round) && len(teams) > 2; teams = teams[1:] {
		s.Log.Printf("Team %s is out", teams[0].name)
		for _, player := range teams[0].players {
			if err := s.announce(ctx, wire.GameEvent{Type: wire.PlayerEliminated, Session: session, Player: player}); err != nil {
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
	if err = s.announce(ctx, wire.GameEvent{Type: wire.GameFinished, Session: session, Results: encoded}); err == nil && s.Finished != nil {
		s.Finished()
	}
	return err
}

func (s *Server) cancel(ctx context.Context, session domain.SessionID, reason string) error {
	s.Log.Printf("The match is off: %s", reason)
	return cmp.Or(s.announce(ctx, wire.GameEvent{Type: wire.GameCancelled, Session: session, Reason: reason}), errCalledOff)
}

// announce reports a step of the game, which cannot go on if that is refused.
func (s *Server) announce(ctx context.Context, event wire.GameEvent) error {
	err := s.API.Report(ctx, s.Instance, event)
	if fatal := s.tolerate(string(event.Type), err); err == nil || fatal != nil {
		return fatal
	}
	return errCalledOff
}
