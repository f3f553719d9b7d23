package controller

import (
	"context"
	"errors"

	"spawner/domain"
)

// Submission is a command with its request.
type Submission struct {
	Request domain.Request
	Command domain.Command[domain.Done]
}

// DoInOrder is [Do] for reports that must not overtake each other. On the owner's replica they share a commit. It returns
// the outcome of each, up to the first that fails without being refused. Those after it may or may not have taken effect.
func DoInOrder(ctx context.Context, g *Gateway, all []Submission) (outcomes []error) {
	inDoubt := false
	if owner := g.direction.Load().local; owner != nil {
		decided, basis := owner.submitInOrder(all)
		if err := basis.await(); err == nil {
			g.follower.Expect(owner.position())
			outcomes = decided
		} else {
			inDoubt = !errors.Is(err, errNotTaken)
		}
	}
	for _, next := range all[len(outcomes):] {
		if len(outcomes) > 0 && !answered(outcomes[len(outcomes)-1]) {
			break
		}
		if inDoubt && next.Request.ID == "" {
			return append(outcomes, ErrUnavailable)
		}
		next.Request.Retry = next.Request.Retry || inDoubt
		_, err := Do(ctx, g, next.Request, next.Command)
		outcomes = append(outcomes, err)
	}
	return outcomes
}

// submitInOrder holds the lock throughout, so that no command is taken after an earlier one was lost.
func (o *Owner) submitInOrder(all []Submission) (outcomes []error, basis *batch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	outcomes = make([]error, 0, len(all))
	for _, next := range all {
		_, latest, err := submitLocked(o, next.Request, next.Command, inTime)
		if errors.Is(err, errNotTaken) {
			break
		}
		if latest != nil && basis != o.filling {
			basis = latest
		}
		if outcomes = append(outcomes, err); !answered(err) {
			break
		}
	}
	return outcomes, basis
}

// answered reports whether the rules have had their say on a command.
func answered(err error) bool {
	_, refused := errors.AsType[*domain.Refusal](err)
	return err == nil || refused
}
