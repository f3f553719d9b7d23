package api

import (
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

func (s *service) addRolloutRoutes() {
	handle(s, route{
		pattern: "GET /rollouts", name: "listRollouts", tag: tagConfiguration,
		summary: "List how each variant's latest release stands in each group.",
	}, listRollouts)
	addRolloutOrderRoute[domain.PauseRollout](s, wire.PauseRollout, "Stop admitting canaries and replacing servers.")
	addRolloutOrderRoute[domain.ResumeRollout](s, wire.ResumeRollout, "End a pause, or try a revision again that was rolled back or undone.")
	addRolloutOrderRoute[domain.UndoRollout](s, wire.UndoRollout, "Go back to the good release before.")
	addRolloutOrderRoute[domain.RestartGroup](s, wire.RestartGroup, "Replace every server with a fresh one of the same release.")
}

func listRollouts(c *call, _ none) ([]wire.RolloutStatus, error) {
	if err := c.awaitHead(); err != nil {
		return nil, err
	}
	return c.network.Follower.Rollouts(), nil
}

// groupOrder is a command that names only a group.
type groupOrder interface {
	~struct{ Group domain.GroupID }
	domain.Command[domain.Done]
}

// addRolloutOrderRoute adds the route of an order, which answers with the group's rollouts.
func addRolloutOrderRoute[C groupOrder](s *service, order wire.RolloutOrder, summary string) {
	handleWithPlan(s, route{
		pattern: "POST /groups/{groupId}/rollout/" + string(order), name: string(order) + "Rollout", tag: tagConfiguration, summary: summary,
		builders: ownGroup,
	}, func(c *call, _ none) ([]wire.RolloutStatus, error) {
		group := domain.GroupID(c.param("groupId"))
		if _, err := decide(c, C{Group: group}); err != nil {
			return nil, err
		}
		rollouts, err := listRollouts(c, none{})
		return slices.DeleteFunc(rollouts, func(r wire.RolloutStatus) bool { return r.Group != group }), err
	})
}
