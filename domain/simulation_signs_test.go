package domain

import "spawner/domain/signs"

func signsLandmarks() []landmark { return landmarksOf("bought game", "finished", "exited", "reset") }

// buy turns a variant into a minigame that has no bridge.
func (w *world) buy(v *Variant) {
	v.Ready, v.Game = ReadyByPing, pick(w, showsPlaying, showsPlaying, signs.Game{})
}

// playBought starts with whoever is there, and tells nobody.
func (s *simServer) playBought() {
	if s.variant.ID != "bedwars" || !s.responsive() {
		return
	}
	switch {
	case s.stage == "":
		s.stage = GameStageWaiting
	case s.stage == GameStageWaiting:
		if len(s.roster) > 0 && (s.temper != neverStarts || s.healed) && s.chance(50) {
			s.stage = GameStageStarted
		}
	case s.chance(50):
	case s.temper == exitsAtTheEnd || s.temper == cancels:
		s.reached.note("bought game", "exited")
		s.orderly = true
		s.exit(ServerExited)
	case s.temper == neverEnds || s.shownStage() == "":
		s.reached.note("bought game", "reset")
		s.kickAll()
	default:
		s.stage = GameStageEnded
	}
}

// shownStage is all that an agent can know.
func (s *simServer) shownStage() GameStage {
	if s.variant.Game == (signs.Game{}) {
		return ""
	}
	return s.stage
}

func (w *world) checkBoughtGame(fact Fact) {
	e, ended := fact.(*SessionEnded)
	if !ended {
		return
	}
	if i := w.replica.Instance(w.replica.Session(e.Session).Instance); i != nil && w.replica.playsWithoutBridge(i) {
		w.expect(e.Reason != EndAbandoned && e.Reason != EndStartTimeout, "the game on %s was given up for never calling", i.Name())
		if e.State == SessionStateFinished {
			w.reached.note("bought game", "finished")
		}
	}
}
