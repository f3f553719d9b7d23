package api

import (
	"cmp"
	"errors"
	"net/http"

	"spawner/api/wire"
	"spawner/controller/freetext"
	"spawner/domain"
	"spawner/projections"
)

func (s *service) addInterventionRoutes() {
	handle(s, route{
		pattern: "GET /queues", name: "listQueues", tag: tagOperator,
		summary: "List each minigame's first tickets, 10,000 in all at most, and what they wait for.",
	}, func(c *call, _ none) ([]wire.Queue, error) {
		return c.findQueues(projections.QueueFilter{})
	})
	handle(s, route{
		pattern: "GET /incidents/{incidentId}", name: "readIncident", tag: tagOperator,
		summary: "Read an incident by its ID, or the latest one of a kind.",
	}, func(c *call, _ none) (wire.Incident, error) {
		return find(c, c.network.Follower.ReadModels.Incidents, c.param("incidentId"))
	})
	handleWithPlan(s, route{
		pattern: "POST /instances/{instanceId}/stop", name: "stopInstance", tag: tagOperator, status: http.StatusAccepted,
		builders: ownInstance, summary: "Move a server's players to hubs, and stop it. Its group starts another if it needs one.",
	}, func(c *call, body wire.StopRequest) (encoded[wire.Accepted], error) {
		instance, err := find(c, c.network.Follower.ReadModels.Instances, c.param("instanceId"))
		if err == nil {
			_, err = decide(c, domain.StopInstance{Instance: instance.ID, Force: body.Force})
		}
		return accepted, err
	})
	handleWithPlan(s, route{
		pattern: "POST /sessions/{sessionId}/cancel", name: "cancelSession", tag: tagOperator, status: http.StatusAccepted,
		moderators: true, builders: ownSession, summary: "Call a match off, and send its players to hubs.",
	}, cancelSession)
}

// cancelSession proposes the reason first, so that whoever follows the log finds it with the event.
func cancelSession(c *call, body wire.CancelRequest) (encoded[wire.Accepted], error) {
	command := domain.CancelSession{Session: domain.SessionID(c.param("sessionId")), Reason: body.Reason}
	texts, subject := c.network.Texts, string(command.Session)
	underWay, err := view(c, func(state *domain.State) (bool, error) {
		session := state.Session(command.Session)
		return session != nil && !session.State.Terminal(), command.Check()
	})
	if err == nil && underWay && !c.planning {
		err = texts.Propose(c.context(), subject, c.actor, freetext.CancelReason, command.Reason)
	}
	if err != nil {
		return accepted, err
	}
	_, err = decide(c, command)
	if _, refused := errors.AsType[*domain.Refusal](err); !c.planning && (err == nil || refused && underWay) { // or a retry settles it
		err = cmp.Or(err, texts.Settle(c.context(), subject, c.actor, freetext.CancelReason, err == nil))
	}
	return accepted, err
}
