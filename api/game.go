package api

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"time"

	"spawner/api/wire"
	"spawner/controller"
	"spawner/controller/freetext"
	"spawner/domain"
	"spawner/projections"
)

const longestWait = time.Minute

var accepted = encoded[wire.Accepted](`{"accepted":true}`)

func (s *service) addGameRoutes() {
	handle(s, route{
		pattern: "GET /instances/{instanceId}/stream", name: "openBridgeStream", tag: tagGames, access: ownServer,
		status:  http.StatusSwitchingProtocols,
		summary: "Open a WebSocket. The server sends reports, one to a line, and gets their answers and its assignment.",
	}, openBridgeStream)
	handle(s, route{
		pattern: "POST /instances/{instanceId}/events", name: "report", tag: tagGames, access: ownServer, status: http.StatusAccepted,
		summary: "Report readiness, players, or a step of the game. It is applied before the reply.",
	}, report)
	handle(s, route{
		pattern: "GET /instances/{instanceId}/assignment", name: "readAssignment", tag: tagGames, access: ownServer,
		summary: "Read the session that holds the server, or wait for it to change.",
		query: []parameter{
			{"wait", "How long to wait for news, such as 30s; a minute at most."},
			{"after", "The version that the server already has. Without it, wait ends as soon as there is any assignment."},
		},
	}, readAssignment)
	handle(s, route{
		pattern: "POST /instances/{instanceId}/assignment/{revision}/ack", name: "acknowledge", tag: tagGames, access: ownServer,
		summary: "Ask whether a revision is the current one. Any other gets 409. Nothing is recorded.",
	}, acknowledge)
	handle(s, route{
		pattern: "POST /instances/{instanceId}/hub-transfers", name: "sendToHub", tag: tagGames, access: ownServer, status: http.StatusAccepted,
		summary: "Send players from the server to a hub. Accepted means scheduled, not arrived.",
	}, sendToHub)
}

func report(c *call, event wire.GameEvent) (encoded[wire.Accepted], error) {
	command, err := commandOf(c.instance(), event)
	if err == nil {
		_, err = decide(c, command)
	}
	if err == nil {
		err = keepFreeText(c.context(), c.network, command)
	}
	return accepted, err
}

// keepFreeText stores what a report says that the log must not hold.
func keepFreeText(ctx context.Context, network *controller.Network, report domain.Command[domain.Done]) error {
	if cancelled, is := report.(domain.GameCancelled); is && cancelled.Reason != "" {
		return network.Texts.Put(ctx, string(cancelled.Session), freetext.CancelReason, cancelled.Reason)
	}
	return nil
}

func commandOf(id domain.InstanceID, e wire.GameEvent) (domain.Command[domain.Done], error) {
	var noPlayer error
	if e.Player == (domain.PlayerID{}) && (e.Type == wire.PlayerJoined || e.Type == wire.PlayerLeft || e.Type == wire.PlayerEliminated) {
		noPlayer = invalid("%s needs a playerId", e.Type)
	}
	switch e.Type {
	case wire.ServerReady:
		return domain.ServerReady{Instance: id, Endpoint: e.Endpoint}, nil
	case wire.Heartbeat:
		return domain.Heartbeat{Instance: id, Players: e.Players, TPS: e.TPS}, checkNoNull("playerIds", e.Players)
	case wire.ServerHung:
		return domain.ReportHang{Instance: id}, nil
	case wire.PlayerJoined:
		return domain.ReportJoin{Instance: id, Player: e.Player, Session: e.Session}, noPlayer
	case wire.PlayerLeft:
		return domain.ReportQuit{Instance: id, Player: e.Player, Session: e.Session}, noPlayer
	case wire.PlayerEliminated:
		return domain.PlayerEliminated{Instance: id, Player: e.Player, Session: e.Session}, noPlayer
	case wire.GameStarting:
		return domain.GameStarting{Instance: id, Session: e.Session}, nil
	case wire.GameStarted:
		return domain.GameStarted{Instance: id, Session: e.Session}, nil
	case wire.GameFinished:
		score := domain.Score{Placements: e.Placements, Statistics: e.Statistics}
		return domain.GameFinished{Instance: id, Session: e.Session, Results: e.Results, Score: score}, nil
	case wire.GameCancelled:
		return domain.GameCancelled{Instance: id, Session: e.Session, Reason: e.Reason}, nil
	}
	return nil, invalid("type must be one of %v, not %.80q", wire.GameEventTypes, e.Type)
}

func readAssignment(c *call, _ none) (encoded[domain.Assignment], error) {
	query, err := assignmentQuery(c)
	if err != nil {
		return nil, err
	}
	if err := c.awaitOwnWrites(); err != nil {
		return nil, err
	}
	ctx := c.context()
	if query.Wait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = c.untilClosing()
		defer cancel()
	}
	assignment, err := c.network.Follower.Assignments.Read(ctx, query)
	return encoded[domain.Assignment](assignment), err
}

func assignmentQuery(c *call) (query projections.AssignmentQuery, err error) {
	if query.Instance = c.instance(); c.Request().URL.RawQuery == "" {
		return query, nil
	}
	seen, err := c.number("after", 0, 0, math.MaxInt64)
	if err != nil {
		return query, err
	}
	query.Seen = domain.Position(seen)
	query.Wait, err = parseWait(c.QueryParam("wait"))
	return query, err
}

// parseWait takes a bare number as seconds.
func parseWait(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	wait, err := time.ParseDuration(text)
	if text != "" && (err != nil || wait < 0) {
		return 0, invalid("wait must be a duration such as 30s, not %.80q", text)
	}
	return min(wait, longestWait), nil
}

func acknowledge(c *call, _ none) (wire.Acknowledgement, error) {
	revision, err := parseNumber("revision", c.param("revision"), 1, math.MaxInt32)
	if err != nil {
		return wire.Acknowledgement{}, err
	}
	current, err := decide(c, domain.Acknowledge{Instance: c.instance(), Revision: int(revision)})
	if !current {
		c.status = http.StatusConflict
	}
	return wire.Acknowledgement{Acknowledged: current}, err
}

func sendToHub(c *call, body wire.HubRequest) (domain.HubTransfer, error) {
	if err := checkNoNull("playerIds", body.Players); err != nil {
		return domain.HubTransfer{}, err
	}
	return decide(c, domain.SendToHub{Instance: c.instance(), Players: body.Players})
}
