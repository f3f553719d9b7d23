package api

import (
	"errors"
	"net/http"
	"time"

	"spawner/api/wire"
	"spawner/controller/audit"
	"spawner/domain"
)

// foreseen ends a handler whose command was only tried out.
type foreseen struct{ domain.Foresight }

func (foreseen) Error() string { return "the order was only planned" }

// handleWithPlan adds an order's route, and beside it one that only tells what the order would do. There the
// handler runs as far as its first [decide], so it must change nothing before that.
func handleWithPlan[In, Out any](s *service, r route, handler func(*call, In) (Out, error)) {
	handle(s, r, handler)
	// The plan has a path of its own, so that no older controller takes it for the order.
	r.pattern, r.name, r.status = r.pattern+wire.PlanSuffix, r.name+"Plan", http.StatusOK
	r.summary = "Change nothing, and tell what this order would do: " + r.summary
	handle(s, r, func(c *call, in In) (wire.Plan, error) {
		c.planning = true
		_, err := handler(c, in)
		if foresight, tried := errors.AsType[foreseen](err); tried {
			return audit.PlanOf(foresight.Foresight), nil
		}
		return wire.Plan{}, err
	})
}

// foresee carries a command out on a copy of the state. It returns [foreseen], or the refusal.
func foresee[R any](c *call, command domain.Command[R]) error {
	if err := c.service.replaySlots.Acquire(c.context(), 1); err != nil {
		return err
	}
	defer c.service.replaySlots.Release(1)
	if err := c.awaitHead(); err != nil {
		return err
	}
	state, err := c.network.Follower.Draft(c.context())
	if err != nil {
		return err
	}
	foresight, err := domain.Foresee(state, c.service.Settings, domain.TimeOf(time.Now()), command)
	if err != nil {
		return err
	}
	return foreseen{foresight}
}
