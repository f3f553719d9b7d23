package domain

import (
	"spawner/domain/signs"
)

// A game without a bridge never calls Spawner. Its agent reports the signs that it shows, and these rules stand in for its calls.

// GameStage is how far an agent has seen a game come. It never goes back, and is empty until the server has shown an open lobby.
type GameStage string

// The stages of a game.
const (
	GameStageWaiting GameStage = "WAITING"
	GameStageStarted GameStage = "STARTED"
	GameStageEnded   GameStage = "ENDED"
)

// Begun reports whether the server is used.
func (g GameStage) Begun() bool { return g == GameStageStarted || g == GameStageEnded }

// signsFreshFor is how long after an agent's last look a lobby still counts as open.
const signsFreshFor = 2 * Second

func (s *State) signsOf(i *Instance) signs.Game { return s.variants[i.Checksum].Game }

func (s *State) playsWithoutBridge(i *Instance) bool {
	return !i.orphan() && s.groups[i.Group].Type == Minigame && s.hasNoBridge(i)
}

// showsItsStart reports whether Spawner can tell the game's lobby from its play.
func (s *State) showsItsStart(i *Instance) bool { return s.signsOf(i).Started != signs.Sign{} }

// mayBecomeReady keeps a server out of use while it shows a sign, as some do while they load their map.
func (s *State) mayBecomeReady(i *Instance, stage GameStage) bool {
	return s.signsOf(i) == signs.Game{} || stage == GameStageWaiting
}

// lobbyIsOpen reports whether there is evidence that more players would come before the game's start.
func (s *step) lobbyIsOpen(i *Instance) bool {
	w := s.watch(i)
	return !s.playsWithoutBridge(i) || s.showsItsStart(i) && !w.begun && s.now <= w.HeardAt.Add(signsFreshFor)
}

func (s *step) observeGame(i *Instance, reported InstanceReport) {
	if !s.playsWithoutBridge(i) || i.State != InstanceStateRunning {
		return
	}
	w := s.watch(i)
	w.begun = w.begun || reported.Game.Begun()
	switch session := s.sessions[i.Session]; {
	case session == nil || session.State.beforeTransfer():
		if w.begun {
			s.drain(i, DrainGameOver)
		}
	case session.State.Terminal():
	case reported.Game == GameStageEnded:
		s.finishUnannounced(session)
	case !w.begun:
		s.touch(refTo(KindGroup, i.Group)) // a ticket may have waited for this look
	case !arrivalUnreported(session, reported.Ping):
		s.beginUnannounced(session)
	}
}

// arrivalUnreported is true while the sign of a start has overtaken a proxy's word of the player whose arrival caused it.
func arrivalUnreported(session *Session, ping *PingResult) bool {
	connected := session.count((*Member).connected)
	return connected < session.count((*Member).active) && (ping == nil || ping.Players > connected)
}

// presumeStart begins a game that cannot show its start once its players are there. One that can is given until its lobby's
// deadline, and is not cancelled even then, in case its sign is misspelt.
func (s *step) presumeStart(session *Session) (begun bool) {
	i := s.instances[session.Instance]
	if !s.playsWithoutBridge(i) || !session.playable(s.matcher(session.Rules), (*Member).connected) {
		return false
	}
	gathered := session.count((*Member).connected) == session.count((*Member).active)
	if begun = gathered && !s.showsItsStart(i) || s.due(session.Lobby); begun {
		s.beginUnannounced(session)
	}
	return begun
}

func (s *step) beginUnannounced(session *Session) {
	if session.State.inLobby() {
		s.lock(session)
	}
	s.beginPlay(session)
}

func (s *step) finishUnannounced(session *Session) {
	s.beginUnannounced(session)
	s.endSession(session, SessionEnded{State: SessionStateFinished, Reason: EndGameFinished})
}

// endedByExit takes a clean exit for the end of a game that has begun, and stops its server.
func (s *step) endedByExit(i *Instance, reported InstanceReport) bool {
	session := s.sessions[i.Session]
	if session == nil || i.State != InstanceStateRunning || !s.playsWithoutBridge(i) {
		return false
	}
	begun := session.State.inGame() || session.State.inLobby() && reported.Game.Begun()
	if !begun || !reported.Clean && reported.Game != GameStageEnded {
		return false
	}
	s.stop(i, StopExited)
	s.finishUnannounced(session)
	return true
}

func (s *State) awaitedStart(i *Instance) string {
	if s.showsItsStart(i) {
		return "the game on " + i.Name() + " has yet to start: Spawner waits until " + s.signsOf(i).Started.String()
	}
	return "the game on " + i.Name() + " has yet to start"
}
