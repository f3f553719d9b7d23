package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/backoff"
	"spawner/internal/certificate"
	"spawner/internal/fastjson"
)

// batchBytes keeps a message well below what a controller reads, unless one report alone is larger.
const batchBytes = 64 << 10

var writeBuffers sync.Pool

// BridgeStream is a game server's connection to the controllers. Its reports arrive in the order of the calls, and take
// effect once. Those that come while others await their answers are sent together.
type BridgeStream struct {
	client   *Client
	instance domain.InstanceID

	mu      sync.Mutex
	conn    *websocket.Conn // nil between connections
	backlog []queuedReport
	sent    int   // how many of the backlog await their answers
	ended   error // why [BridgeStream.Run] has returned
}

type queuedReport struct {
	wire.StreamReport
	answered func(error)
}

// BridgeStream returns a server's stream, which sends nothing until it runs.
func (c *Client) BridgeStream(instance domain.InstanceID) *BridgeStream {
	return &BridgeStream{client: c, instance: instance}
}

// Send does not wait. It has answered called once, with nil if the report was applied; that must not block.
func (s *BridgeStream) Send(event wire.GameEvent, answered func(error)) {
	s.mu.Lock()
	ended := s.ended
	if ended == nil {
		s.backlog = append(s.backlog, queuedReport{wire.StreamReport{GameEvent: event, Request: domain.RequestID(rand.Text())}, answered})
		s.flush()
	}
	if s.mu.Unlock(); ended != nil {
		answered(ended)
	}
}

// Run keeps the stream connected and passes on the server's assignments. It returns when ctx ends, when a controller
// refuses the server, or when none has worked for longer than the client's patience.
func (s *BridgeStream) Run(ctx context.Context, assigned func(domain.Assignment)) (err error) {
	defer func() { s.end(err) }()
	c, pauses := s.client, backoff.Between(20*time.Millisecond, time.Second)
	for failures, workedAt := 0, time.Now(); ; {
		index := c.urlIndex.Load()
		var conn *websocket.Conn
		if conn, err = s.dial(ctx, c.urls[index%uint64(len(c.urls))]); err == nil {
			var worked bool
			if worked, err = s.follow(ctx, conn, assigned); worked {
				failures, workedAt = 0, time.Now()
				pauses.Reset()
			}
		}
		c.urlIndex.CompareAndSwap(index, index+1)
		failures++
		switch triedAll := failures%len(c.urls) == 0; {
		case ctx.Err() != nil:
			return ctx.Err()
		case !Temporary(err), triedAll && failures > 1 && time.Since(workedAt) > c.config.Patience:
			return err
		case triedAll:
			pauses.Wait(ctx)
		}
	}
}

func (s *BridgeStream) dial(ctx context.Context, base string) (*websocket.Conn, error) {
	c := s.client
	dialer := websocket.Dialer{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: certificate.ClientConfig(c.config.Pin), HandshakeTimeout: c.config.Timeout,
		ReadBufferSize: 1024, WriteBufferPool: &writeBuffers,
	}
	conn, response, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(base, "http")+path("/instances/%v/stream", s.instance), c.header())
	if response != nil {
		defer response.Body.Close()
	}
	if errors.Is(err, websocket.ErrBadHandshake) {
		return nil, errorOf(base, response)
	}
	return conn, err
}

// follow reads one connection until it fails. It has worked if it got a report through, or had none to send.
func (s *BridgeStream) follow(ctx context.Context, conn *websocket.Conn, assigned func(domain.Assignment)) (worked bool, _ error) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	defer s.use(nil)
	for worked = s.use(conn); ; {
		var message wire.StreamMessage
		_, encoded, err := conn.ReadMessage()
		if err == nil {
			err = fastjson.UnmarshalAnyCase(encoded, &message)
		}
		if websocket.IsCloseError(err, websocket.CloseMessageTooBig) {
			return worked, wire.Errorf(http.StatusRequestEntityTooLarge, wire.CodeInvalid, "a report is larger than the controller reads")
		} else if err != nil {
			return worked, fmt.Errorf("the stream ended: %w", err)
		}
		if message.Assignment != nil {
			assigned(*message.Assignment)
		}
		if len(message.Answers) > 0 {
			settled, err := s.settle(message.Answers)
			for n, report := range settled {
				report.answered(refusalIn(message.Answers[n]))
			}
			if worked = worked || len(settled) > 0; err != nil {
				return worked, err
			}
		}
	}
}

func refusalIn(answer wire.Answer) error {
	if answer.Status < http.StatusMultipleChoices {
		return nil
	}
	return &wire.Error{Status: answer.Status, Code: answer.Code, Message: answer.Message}
}

// use sends the backlog on another connection, and reports whether there is none.
func (s *BridgeStream) use(conn *websocket.Conn) (idle bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conn, s.sent = conn, 0
	s.flush()
	return len(s.backlog) == 0
}

// settle takes the answered reports from the backlog. Its error is an answer that asks for another attempt.
func (s *BridgeStream) settle(answers []wire.Answer) (settled []queuedReport, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := min(len(answers), s.sent)
	if last := refusalIn(answers[len(answers)-1]); Temporary(last) {
		count, err = min(count, len(answers)-1), last
	}
	settled, s.backlog, s.sent = s.backlog[:count:count], s.backlog[count:], 0
	if len(s.backlog) == 0 {
		s.backlog = nil // or it would keep the settled ones
	}
	if err == nil {
		_ = s.conn.SetReadDeadline(time.Time{}) // if that fails, so does the next read
		s.flush()
	}
	return settled, err
}

// flush sends the front of the backlog, unless answers are awaited.
func (s *BridgeStream) flush() {
	if s.conn == nil || s.sent > 0 || len(s.backlog) == 0 {
		return
	}
	var message bytes.Buffer
	for lines := json.NewEncoder(&message); s.sent < min(len(s.backlog), wire.BatchLimit) && message.Len() < batchBytes; s.sent++ {
		report := &s.backlog[s.sent].StreamReport
		if lines.Encode(report) != nil {
			message.WriteString("its results are no JSON\n") // which the controller refuses in its turn
		}
		report.Retry = true
	}
	deadline := time.Now().Add(s.client.config.Timeout)
	err := errors.Join(s.conn.SetReadDeadline(deadline), s.conn.SetWriteDeadline(deadline))
	if errors.Join(err, s.conn.WriteMessage(websocket.TextMessage, message.Bytes())) != nil {
		_ = s.conn.Close() // which its reader notices
	}
}

func (s *BridgeStream) end(why error) {
	s.mu.Lock()
	unanswered := s.backlog
	s.backlog, s.ended = nil, why
	s.mu.Unlock()
	for _, report := range unanswered {
		report.answered(why)
	}
}
