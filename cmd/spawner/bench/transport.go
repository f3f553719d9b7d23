package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	// idleLimit ends a connection's use before a controller would.
	idleLimit = 20 * time.Second
	// replySize is enough for most replies to be one read.
	replySize = 1024
)

// transport makes a request on its caller's goroutine, and reads the whole reply. With the two goroutines
// and buffers that net/http's own adds to each connection, a large run would mostly measure its own garbage collector.
type transport struct {
	tls *tls.Config

	mu   sync.Mutex
	idle map[string][]*connection // by address, the latest last
}

// connection is a connection to a controller.
type connection struct {
	net.Conn
	replies   *bufio.Reader
	idleSince time.Time
}

var writers = sync.Pool{New: func() any { return bufio.NewWriter(nil) }}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	l, err := t.take(ctx, request.URL)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = l.Close() })
	response, err := l.exchange(request)
	if stop() && err == nil && !response.Close {
		t.put(request.URL.Host, l)
		return response, nil
	}
	_ = l.Close() // it is of no more use
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return response, nil
}

func (l *connection) exchange(request *http.Request) (*http.Response, error) {
	if err := l.send(request); err != nil {
		return nil, err
	}
	if _, err := l.replies.Peek(1); err != nil { // wait here, where the goroutine's stack is still small
		return nil, err
	}
	response, err := http.ReadResponse(l.replies, request)
	if err != nil {
		return nil, err
	}
	body, err := readWhole(response)
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, err
}

func readWhole(response *http.Response) ([]byte, error) {
	if response.ContentLength < 0 || response.ContentLength > replySize {
		return io.ReadAll(response.Body)
	}
	body := make([]byte, response.ContentLength)
	_, err := io.ReadFull(response.Body, body)
	return body, err
}

func (l *connection) send(request *http.Request) error {
	writer := writers.Get().(*bufio.Writer)
	defer writers.Put(writer)
	writer.Reset(l.Conn)
	if err := request.Write(writer); err != nil {
		return err
	}
	return writer.Flush()
}

func (t *transport) take(ctx context.Context, to *url.URL) (*connection, error) {
	if l := t.takeIdle(to.Host); l != nil {
		return l, nil
	}
	dial := new(net.Dialer).DialContext
	if to.Scheme == "https" {
		dial = (&tls.Dialer{Config: t.tls}).DialContext
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(to.Hostname(), cmp.Or(to.Port(), to.Scheme)))
	if err != nil {
		return nil, err
	}
	return &connection{Conn: conn, replies: bufio.NewReaderSize(conn, replySize)}, nil
}

func (t *transport) takeIdle(address string) *connection {
	t.mu.Lock()
	defer t.mu.Unlock()
	idle := t.idle[address]
	if len(idle) > 0 && time.Since(idle[0].idleSince) > idleLimit {
		_ = idle[0].Close() // one at a time, so that no request waits for many
		idle = idle[1:]
	}
	if t.idle[address] = idle; len(idle) == 0 || time.Since(idle[len(idle)-1].idleSince) > idleLimit {
		return nil
	}
	t.idle[address] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

func (t *transport) put(address string, l *connection) {
	l.idleSince = time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle[address] = append(t.idle[address], l)
}
