package health

import (
	"context"

	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/disk"
)

const (
	// reopenAfter counts failed checks. One alone may have met a stream that was just being made.
	reopenAfter = 3
	// afreshAfter gives up on a store that does not open, though its disk has room.
	afreshAfter = 4 * reopenAfter
)

func (w *Watch) busCheck() Check {
	failures := 0
	return func(ctx context.Context) []domain.ControllerTrouble {
		embedded := w.config.Embedded
		if embedded == nil {
			return w.busTrouble(bus.CheckJetStream(ctx, w.config.Conn))
		}
		err := embedded.CheckStore()
		if failures++; err != nil && failures%reopenAfter == 0 {
			afresh := failures%afreshAfter == 0 && disk.CheckRoom(w.config.Dir.NATS(), 0, disk.Floor) == nil
			w.config.Logger.Warn("opening the store of NATS again", "afresh", afresh, "error", err)
			err = embedded.ReopenStore(afresh)
		}
		if err == nil {
			failures = 0
		}
		return w.busTrouble(err)
	}
}

func (w *Watch) busTrouble(err error) []domain.ControllerTrouble {
	if err == nil {
		return nil
	}
	return trouble(domain.NATSFailing, "NATS fails for controller %s, so servers may neither start nor stop, and their output waits: %v",
		w.config.Controller, err)
}
