package health

import (
	"context"
	"time"

	"spawner/domain"
)

// jumpMemory is how long a jump of the clock stays a trouble.
const jumpMemory = 15 * time.Minute

type clockJump struct {
	by time.Duration
	at time.Time
}

// NoteClockJump records that the clock is ahead of where it should be, or with a negative span behind.
func (w *Watch) NoteClockJump(by time.Duration) { w.jump.Store(&clockJump{by, time.Now()}) }

// clockCheck compares the time of day with the time that has passed.
func (w *Watch) clockCheck() Check {
	last := time.Now()
	return func(context.Context) []domain.ControllerTrouble {
		now := time.Now()
		if by := now.Round(0).Sub(last.Round(0)) - now.Sub(last); by.Abs() >= time.Duration(domain.SkewLimit) {
			w.NoteClockJump(by)
		}
		last = now
		jump := w.jump.Load()
		if jump == nil || time.Since(jump.at) > jumpMemory {
			return nil
		}
		direction := "forward"
		if jump.by < 0 {
			direction = "back"
		}
		return trouble(domain.ClockJumped, "The clock of controller %s went %s by %s. Deadlines were moved with it. "+
			"Check its time synchronisation.", w.config.Controller, direction, jump.by.Abs().Round(time.Second))
	}
}
