// Package parking holds HTTP requests that wait long for a short reply. For each open
// request net/http keeps two goroutines and three buffers, which for a waiting read
// of every server would be most of a controller's memory.
package parking

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"time"
)

const writeTimeout = 30 * time.Second

// Lot takes connections from a server, and is the listener from which that server must take them back.
type Lot struct {
	addr     net.Addr
	logger   *slog.Logger
	returned chan net.Conn
	open     context.Context
	shut     context.CancelFunc
}

// NewLot returns a lot for the connections that arrive at addr.
func NewLot(addr net.Addr, logger *slog.Logger) *Lot {
	l := &Lot{addr: addr, logger: logger, returned: make(chan net.Conn)}
	l.open, l.shut = context.WithCancel(context.Background())
	return l
}

// Park has answer write the reply, as a rule after the handler has returned. Nothing tells
// answer that the client has gone, so it must not wait for ever. The request's context is of no use to it.
func (l *Lot) Park(w http.ResponseWriter, request *http.Request, answer func(http.ResponseWriter)) {
	late := &reply{header: w.Header()}
	conn, unread, err := http.NewResponseController(w).Hijack()
	if err != nil { // an HTTP/2 connection is not one request's to take
		answer(w)
		return
	}
	// What the client has sent beyond the header is lost with the server's buffer.
	reusable := request.ProtoAtLeast(1, 1) && !request.Close && request.ContentLength == 0 && unread.Reader.Buffered() == 0
	go func() {
		defer l.survivePanic(conn)
		answer(late)
		if late.sendTo(conn, reusable) != nil || !reusable || !l.giveBack(conn) {
			_ = conn.Close() // nothing more is to be said
		}
	}()
}

// survivePanic does what the server would for a handler.
func (l *Lot) survivePanic(conn net.Conn) {
	if cause := recover(); cause != nil {
		l.logger.Error("a waiting request failed", "panic", cause, "stack", string(debug.Stack()))
		_ = conn.Close()
	}
}

func (l *Lot) giveBack(conn net.Conn) bool {
	select {
	case l.returned <- conn:
		return true
	case <-l.open.Done():
		return false
	}
}

// Accept returns the next connection whose reply has been sent.
func (l *Lot) Accept() (net.Conn, error) {
	select {
	case conn := <-l.returned:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

// Close has each parked connection closed after its reply.
func (l *Lot) Close() error {
	l.shut()
	return nil
}

// Addr implements [net.Listener].
func (l *Lot) Addr() net.Addr { return l.addr }

// reply is an [http.ResponseWriter] in memory.
type reply struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (r *reply) Header() http.Header            { return r.header }
func (r *reply) WriteHeader(status int)         { r.status = status }
func (r *reply) Write(body []byte) (int, error) { return r.body.Write(body) }

func (r *reply) sendTo(conn net.Conn, keepAlive bool) error {
	now := time.Now()
	r.header.Set("Date", now.UTC().Format(http.TimeFormat))
	response := http.Response{
		ProtoMajor: 1, ProtoMinor: 1, StatusCode: cmp.Or(r.status, http.StatusOK), Header: r.header, Close: !keepAlive,
		Body: io.NopCloser(&r.body), ContentLength: int64(r.body.Len()),
	}
	const usualHeaderSize = 256
	packet := bytes.NewBuffer(make([]byte, 0, usualHeaderSize+bytes.MinRead+r.body.Len()))
	if err := errors.Join(response.Write(packet), conn.SetWriteDeadline(now.Add(writeTimeout))); err != nil {
		return err
	}
	_, err := conn.Write(packet.Bytes())
	return errors.Join(err, conn.SetWriteDeadline(time.Time{}))
}
