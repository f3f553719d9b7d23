package agent

import (
	"context"
	"time"

	"spawner/domain"
	"spawner/domain/signs"
	"spawner/internal/bus"
	"spawner/internal/plaintext"
)

const (
	// lobbyPingInterval is short, since no more players may be sent once the game has begun.
	lobbyPingInterval = 250 * time.Millisecond
	gamePingInterval  = time.Second
)

// game is what has been seen of a game that has no bridge. It is part of the instance's record.
type game struct {
	Signs signs.Game       `json:"signs"`
	Stage domain.GameStage `json:"stage,omitempty"`
	// StartedAfter is the output's end when the game started. A sign of its end counts only after that.
	StartedAfter bus.Cursor `json:"startedAfter,omitempty"`
}

// sighting is a line of output that is a sign.
type sighting struct {
	stage  domain.GameStage
	cursor bus.Cursor
}

// gameWatch looks for a game's signs. It follows the output by itself, since the shipper waits while the bus is away.
type gameWatch struct {
	started, ended signs.Matcher
	// sightings is closed after the last line, and nil if no sign is a line.
	sightings chan sighting
}

func (g game) watched() bool { return g.Signs != signs.Game{} }

func (in *instance) watchGame() {
	shown, after, log := in.record.Game.Signs, in.record.Game.StartedAfter, in.log
	w := &in.gameWatch
	w.started, w.ended = shown.Started.Matcher(), shown.Ended.Matcher()
	if shown.Started.Output == "" && shown.Ended.Output == "" {
		return
	}
	sightings := make(chan sighting)
	w.sightings = sightings
	in.agent.tasks.Go(func() {
		defer close(sightings)
		_ = retry(in.wanted, log, unreachable, func() error { // It logs what it tries again.
			return in.agent.runtime.Follow(in.wanted, in.id, after, func(line OutputLine) error {
				after = line.Cursor
				if stage := w.stageIn(plaintext.Clean(line.Text)); stage != "" {
					select {
					case sightings <- sighting{stage, line.Cursor}:
					case <-in.wanted.Done():
					}
				}
				return in.wanted.Err()
			})
		})
	})
}

func (w *gameWatch) stageIn(line string) domain.GameStage {
	switch {
	case w.started.InOutput(line):
		return domain.GameStageStarted
	case w.ended.InOutput(line):
		return domain.GameStageEnded
	}
	return ""
}

// readSighting ignores an end before the start, since a game may print the same when it first loads its map.
func (in *instance) readSighting(seen sighting) {
	switch g := in.record.Game; {
	case seen.stage == domain.GameStageStarted && !g.Stage.Begun():
		in.reachStage(seen.stage, seen.cursor)
	case seen.stage == domain.GameStageEnded && g.Stage == domain.GameStageStarted && seen.cursor > g.StartedAfter:
		in.reachStage(seen.stage, g.StartedAfter)
	}
}

// readLastSightings is for a server that has ended, whose last lines may still be unread.
func (in *instance) readLastSightings(ctx context.Context) {
	for in.gameWatch.sightings != nil {
		select {
		case seen, more := <-in.gameWatch.sightings:
			if !more {
				return
			}
			in.readSighting(seen)
		case <-ctx.Done():
			return
		}
	}
}

// readMOTD heeds no sign until the server has once shown none.
func (in *instance) readMOTD(motd string) {
	started, ended := in.gameWatch.started.InMOTD(motd), in.gameWatch.ended.InMOTD(motd)
	switch g := in.record.Game; {
	case !g.watched(), g.Stage == domain.GameStageEnded:
	case g.Stage == "" && !started && !ended:
		in.reachStage(domain.GameStageWaiting, 0)
	case g.Stage != "" && ended:
		in.reachStage(domain.GameStageEnded, g.StartedAfter)
	case g.Stage == domain.GameStageWaiting && started:
		end, _ := in.agent.runtime.OutputEnd(in.wanted, in.id) // Without it, any line counts.
		in.reachStage(domain.GameStageStarted, end)
	}
}

func (in *instance) reachStage(stage domain.GameStage, startedAfter bus.Cursor) {
	in.record.Game.Stage, in.record.Game.StartedAfter = stage, startedAfter
	if err := in.agent.dir.saveRecord(in.id, in.record); err != nil {
		in.log.Warn("cannot save how far the game has come", "error", err)
	}
	if in.state != "" {
		in.agent.reporter.note(in.report())
	}
}

// pingInterval is the pause after a ping that was answered.
func (g game) pingInterval(players int) time.Duration {
	switch {
	case !g.watched():
		return readyPingInterval
	case players > 0 && !g.Stage.Begun():
		return lobbyPingInterval
	}
	return gamePingInterval
}
