package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// rawStream is a server's stream as a bridge in another language would write it from the manual.
type rawStream struct {
	t          *testing.T
	conn       *websocket.Conn
	assignment domain.Assignment
}

func (s server) openStream(t *testing.T) *rawStream {
	address := fmt.Sprintf("ws%s/api/v1/instances/%s/stream", strings.TrimPrefix(s.environment[domain.EnvURL], "http"), s.id)
	conn, response, err := websocket.DefaultDialer.Dial(address, http.Header{"Authorization": {"Bearer " + s.environment[domain.EnvToken]}})
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(patience)))
	return &rawStream{t: t, conn: conn}
}

func (s *rawStream) next() (message wire.StreamMessage) {
	require.NoError(s.t, s.conn.ReadJSON(&message))
	if message.Assignment != nil {
		require.Greater(s.t, message.Assignment.Version, s.assignment.Version)
		s.assignment = *message.Assignment
	}
	return message
}

// report sends the lines as one message, and returns the status of each answer.
func (s *rawStream) report(lines ...string) (statuses []int) {
	require.NoError(s.t, s.conn.WriteMessage(websocket.TextMessage, []byte(strings.Join(lines, "\n"))))
	for statuses == nil {
		for _, answer := range s.next().Answers {
			assert.Equal(s.t, answer.Status != http.StatusAccepted, answer.Message != "", "a refusal says why")
			statuses = append(statuses, answer.Status)
		}
	}
	return statuses
}

func (s *rawStream) await(state domain.SessionState) {
	for s.assignment.State != state {
		s.next()
	}
}

func TestAServerPlaysAMatchOverItsStream(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, minigame("duel", 1, 1, 2, 1)), t.Context()
	s.up()
	game, players := s.readyServers("duel", 1)[0], newPlayers(2)
	stream := game.openStream(t)
	for _, player := range players {
		_, err := s.operator().Enqueue(ctx, partyOf("duel", player))
		require.NoError(t, err)
	}
	stream.await(domain.SessionStateTransferring)

	joined := func(n int) string { return fmt.Sprintf(`{"type":"PLAYER_JOINED","playerId":"%s"}`, players[n]) }
	step := func(name, more string) string {
		return fmt.Sprintf(`{"type":"GAME_%s","sessionId":"%s"%s}`, name, stream.assignment.Session, more)
	}
	assert.Equal(t, []int{202, 400, 400, 202}, stream.report(joined(0), `{"type":`, `{"type":"PLAYER_LEFT"}`, joined(1)),
		"a bad line holds up no other")
	stream.await(domain.SessionStateWaiting)
	assert.Equal(t, 2, stream.assignment.Connected)

	left := fmt.Sprintf(`{"type":"PLAYER_LEFT","playerId":"%s","requestId":"once"`, players[0])
	assert.Equal(t, []int{202, 202, 202, 202}, stream.report(step("STARTING", ""), step("STARTED", ""), left+`}`, joined(0)))
	stream = game.openStream(t)
	stream.await(domain.SessionStateRunning)
	assert.Equal(t, []int{202}, stream.report(left+`,"retry":true}`))
	instance, err := s.operator().Instance(ctx, string(game.id))
	require.NoError(t, err)
	assert.Equal(t, 2, instance.PlayerCount, "a report that is sent again takes effect once")

	many := strings.Split(strings.Repeat(joined(1)+"\n", wire.BatchLimit+10), "\n")
	assert.Len(t, stream.report(many...), wire.BatchLimit)
	assert.Equal(t, []int{202}, stream.report(step("FINISHED", `,"results":{"note":"two\nlines"}`)))
	session, err := s.operator().Session(ctx, stream.assignment.Session)
	require.NoError(t, err)
	assert.JSONEq(t, `{"note":"two\nlines"}`, string(session.Results))
}

func TestReportsOnAStreamOutlastTheirController(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	controller := s.up()
	lobby, players := s.readyServers("lobby", 1)[0], newPlayers(3)
	bridge := connect(t, client.Config{URL: lobby.environment[domain.EnvURL], Token: lobby.environment[domain.EnvToken], Patience: patience})
	stream, answers := bridge.BridgeStream(lobby.id), make(chan error, 4)
	send := func(kind wire.GameEventType, player domain.PlayerID) {
		stream.Send(wire.GameEvent{Type: kind, Player: player}, func(err error) { answers <- err })
	}
	go func() { _ = stream.Run(ctx, func(domain.Assignment) {}) }() // its error is the answer to each report
	send(wire.PlayerJoined, players[0])
	require.NoError(t, <-answers)

	controller.stop(t)
	send(wire.PlayerJoined, players[1])
	send(wire.PlayerJoined, players[2])
	send(wire.PlayerLeft, players[1])
	s.up()
	for range 3 {
		require.NoError(t, <-answers)
	}
	instance, err := s.operator().Instance(ctx, string(lobby.id))
	require.NoError(t, err)
	assert.Equal(t, 2, instance.PlayerCount)
}
