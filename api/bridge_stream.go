package api

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"spawner/api/wire"
	"spawner/controller"
	"spawner/domain"
	"spawner/projections"
)

// A controller has a stream for each server, so a stream keeps only a small buffer of its own.
var upgrader = websocket.Upgrader{
	ReadBufferSize: 512, WriteBufferPool: new(sync.Pool),
	Error: func(http.ResponseWriter, *http.Request, int, error) {}, // the route replies, as to any other mistake
}

// bridgeStream is one server's WebSocket.
type bridgeStream struct {
	// call has lost its request, which Echo has used again.
	call
	instance domain.InstanceID
	conn     *websocket.Conn
	release  func()
	silence  silence

	pushDue atomic.Bool
	// writing guards the sending side of conn, and pushed.
	writing sync.Mutex
	pushed  domain.Position
}

func openBridgeStream(c *call, _ none) (wire.StreamMessage, error) {
	if c.login != "" || c.credential != nil && !ownServer.opensTo(c.credential.Role, http.MethodPost) {
		return wire.StreamMessage{}, forbidden("a server's stream takes reports, so it needs the server's token or an operator's key")
	}
	conn, err := upgrader.Upgrade(c.Response().Writer, c.Request(), nil)
	if err != nil {
		return wire.StreamMessage{}, invalid("this route needs a WebSocket, and a reverse proxy must pass the Upgrade header on (%v)", err)
	}
	conn.SetReadLimit(bodyLimit)
	c.upgraded = true
	s := &bridgeStream{call: *c, instance: domain.InstanceID(strings.Clone(string(c.instance()))), conn: conn}
	s.Context = nil
	stopClosing, stopWatching := s.whenClosing(s.hangUp), s.network.Follower.Assignments.Watch(s.instance, s)
	stopTiming := s.service.idle.watch(&s.silence, s.hangUp)
	s.release = func() {
		stopTiming()
		stopClosing()
		stopWatching()
		s.uncountRequest()
	}
	s.AssignmentChanged()
	go s.serve()
	return wire.StreamMessage{}, nil
}

func (s *bridgeStream) hangUp() { _ = s.conn.Close() } // the server connects again, or learns why it cannot

// survivePanic does what net/http would for a handler.
func (s *bridgeStream) survivePanic() {
	if cause := recover(); cause != nil {
		s.service.Logger.Error("a server's stream failed", "instance", s.instance, "panic", cause, "stack", string(debug.Stack()))
		s.hangUp()
	}
}

func (s *bridgeStream) serve() {
	defer s.release()
	defer s.hangUp()
	for {
		s.silence.end()
		_, message, err := s.conn.NextReader()
		if err != nil {
			return
		}
		s.service.stacks.run(func() { s.answer(message) })
	}
}

func (s *bridgeStream) answer(message io.Reader) {
	defer s.survivePanic()
	lines := bodies.Get().(*bytes.Buffer)
	defer recycle(lines)
	if _, err := lines.ReadFrom(message); err != nil {
		return // the next read fails too
	}
	began := time.Now()
	s.network.Gateway.Share.Count()
	answers := s.takeReports(lines.Bytes())
	s.service.requests.batches.Observe(time.Since(began).Seconds())
	encoded := oneAccepted
	if len(answers) != 1 || answers[0].Status != http.StatusAccepted {
		encoded = encodeAnswers(answers...)
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	s.send(encoded)
}

// oneAccepted answers a heartbeat, and so most messages.
var oneAccepted = encodeAnswers(wire.Answer{Status: http.StatusAccepted})

func encodeAnswers(answers ...wire.Answer) []byte {
	encoded, _ := json.Marshal(wire.StreamMessage{Answers: answers}) // it holds only text and numbers
	return encoded
}

// takenReport is a line that has been read.
type takenReport struct {
	id      domain.RequestID
	command domain.Command[domain.Done]
	mistake error
}

func (s *bridgeStream) takeReport(line []byte) (controller.Submission, takenReport) {
	var r wire.StreamReport
	mistake := decodeBody(line, &r)
	taken := takenReport{id: r.Request, mistake: mistake}
	if taken.mistake == nil {
		taken.command, taken.mistake = commandOf(s.instance, r.GameEvent)
	}
	request := domain.Request{Actor: s.actor, ID: r.Request, Retry: r.Retry, Age: domain.Duration(r.Age) * domain.Millisecond}
	return controller.Submission{Request: request, Command: taken.command}, taken
}

// takeReports has the reports decided in order, and answers each up to the first that must be sent again.
func (s *bridgeStream) takeReports(lines []byte) []wire.Answer {
	var (
		reports     []takenReport
		submissions []controller.Submission
	)
	for line := range bytes.SplitSeq(bytes.TrimSpace(lines), []byte("\n")) {
		submission, taken := s.takeReport(line)
		if reports = append(reports, taken); taken.mistake == nil {
			submissions = append(submissions, submission)
		}
		if len(reports) == wire.BatchLimit {
			break
		}
	}

	ctx := s.network.Served
	outcomes, answers := controller.DoInOrder(ctx, s.network.Gateway, submissions), make([]wire.Answer, 0, len(reports))
	for n := range reports {
		err := reports[n].mistake
		if err == nil {
			if len(outcomes) == 0 {
				break
			}
			if err, outcomes = outcomes[0], outcomes[1:]; err == nil {
				err = keepFreeText(ctx, s.network, reports[n].command)
			}
		}
		answer := s.answerOf(err, reports[n].id)
		if answers = append(answers, answer); answer.Status >= http.StatusInternalServerError {
			break
		}
	}
	return answers
}

func (s *bridgeStream) answerOf(err error, id domain.RequestID) wire.Answer {
	if err == nil {
		return wire.Answer{Status: http.StatusAccepted}
	}
	reply := s.service.explain(err, string(id), "a server's stream")
	return wire.Answer{Status: reply.Status, Code: reply.Code, Message: reply.Message}
}

// AssignmentChanged implements [projections.AssignmentWatcher]. Changes that come while a push is due share it.
func (s *bridgeStream) AssignmentChanged() {
	if !s.pushDue.Swap(true) {
		go s.service.stacks.run(s.pushAssignment)
	}
}

func (s *bridgeStream) pushAssignment() {
	defer s.survivePanic()
	s.writing.Lock()
	defer s.writing.Unlock()
	s.pushDue.Store(false)
	encoded, err := projections.Read(s.network.Follower, func(state *domain.State) ([]byte, error) {
		session := state.SessionSentTo(s.instance)
		if session == nil || session.ChangedAt == s.pushed {
			return nil, nil
		}
		s.pushed = session.ChangedAt
		return json.Marshal(wire.StreamMessage{Assignment: new(session.Assignment())})
	})
	if encoded != nil {
		s.send(encoded)
	}
	if err != nil || s.checkToken(ownServer) != nil {
		s.hangUp()
	}
}

// send needs no deadline: one that is stuck holds up the next answer, and so the stream falls silent.
func (s *bridgeStream) send(message []byte) {
	if s.conn.WriteMessage(websocket.TextMessage, message) != nil {
		s.hangUp()
	}
}
