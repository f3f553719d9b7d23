package node

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"time"

	"spawner/internal/backoff"
)

const (
	// tlsHandshake is the first byte that a TLS client sends, and no HTTP method begins with it.
	tlsHandshake     = 0x16
	firstByteTimeout = 30 * time.Second
	// acceptRetryDelay lets a shortage of file descriptors pass.
	acceptRetryDelay = 100 * time.Millisecond
)

// apiListener speaks TLS to other machines, and to this one whichever of TLS and plain HTTP the caller begins with.
// A server keeps the URL that it started with, so this lets it go on after a restart with another --listen.
type apiListener struct {
	listeners []net.Listener
	tls       *tls.Config
	accepted  chan net.Conn
	open      context.Context
	shut      context.CancelFunc
}

// accepting begins to take the API's connections.
func (e *endpoints) accepting() net.Listener {
	l := &apiListener{listeners: []net.Listener{e.listener}, tls: e.serverTLS(true), accepted: make(chan net.Conn)}
	l.open, l.shut = context.WithCancel(context.Background())
	if host := e.bound.Addr(); !host.IsUnspecified() && !host.IsLoopback() {
		// If another program has that address, no server of ours is calling it.
		if former, err := net.Listen("tcp", netip.AddrPortFrom(loopback, e.bound.Port()).String()); err == nil {
			l.listeners = append(l.listeners, former)
		}
	}
	for _, listener := range l.listeners {
		go l.take(listener)
	}
	return l
}

func (l *apiListener) take(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			backoff.Sleep(l.open, acceptRetryDelay)
			continue
		}
		go l.sort(conn.(*net.TCPConn))
	}
}

func (l *apiListener) sort(raw *net.TCPConn) {
	var conn net.Conn = raw
	if !fromThisMachine(raw) {
		conn = tls.Server(raw, l.tls)
	} else if first, err := awaitFirstByte(raw); err != nil {
		_ = raw.Close() // it said nothing
		return
	} else if first == tlsHandshake {
		conn = tls.Server(raw, l.tls)
	}
	select {
	case l.accepted <- conn:
	case <-l.open.Done():
		_ = raw.Close() // nothing was answered
	}
}

func fromThisMachine(conn net.Conn) bool {
	caller := conn.RemoteAddr().(*net.TCPAddr).IP
	return caller.IsLoopback() || caller.Equal(conn.LocalAddr().(*net.TCPAddr).IP)
}

func awaitFirstByte(conn *net.TCPConn) (byte, error) {
	if err := conn.SetReadDeadline(time.Now().Add(firstByteTimeout)); err != nil {
		return 0, err
	}
	first, err := peek(conn)
	return first, errors.Join(err, conn.SetReadDeadline(time.Time{}))
}

// Accept implements [net.Listener].
func (l *apiListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

// Close implements [net.Listener].
func (l *apiListener) Close() (err error) {
	l.shut()
	for _, listener := range l.listeners {
		err = errors.Join(err, listener.Close())
	}
	return err
}

// Addr implements [net.Listener].
func (l *apiListener) Addr() net.Addr { return l.listeners[0].Addr() }
