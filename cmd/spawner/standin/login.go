package standin

import (
	"bufio"
	"context"
	"io"
	"net"
	"time"

	"spawner/domain"
)

// A simulated player logs in with loginMark and a UUID's 16 bytes, is answered
// with loginMark, and stays until either side hangs up. No Minecraft packet
// begins with that byte, so logins and status pings can share a port.
const (
	loginMark    = 0
	loginTimeout = 5 * time.Second
)

// Sockets is the [Connector] to stand-in servers, which see each player connect and report it themselves.
type Sockets struct{}

// Connect implements [Connector].
func (Sockets) Connect(ctx context.Context, server domain.Server, player domain.PlayerID) (Connection, error) {
	conn, err := (&net.Dialer{Timeout: loginTimeout}).DialContext(ctx, "tcp", server.Endpoint)
	if err != nil {
		return Connection{}, err
	}
	hangUp := func() { _ = conn.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	if err := logIn(conn, player); err != nil {
		hangUp()
		return Connection{}, err
	}
	lost := make(chan struct{})
	go func() {
		awaitHangUp(conn)
		close(lost)
	}()
	return Connection{Lost: lost, Leave: hangUp}, nil
}

func logIn(conn net.Conn, player domain.PlayerID) error {
	if err := conn.SetDeadline(time.Now().Add(loginTimeout)); err != nil {
		return err
	}
	if _, err := conn.Write(append([]byte{loginMark}, player[:]...)); err != nil {
		return err
	}
	_, err := io.ReadFull(conn, make([]byte, 1))
	return err
}

func acceptLogin(conn net.Conn) (domain.PlayerID, error) {
	var login [1 + len(domain.PlayerID{})]byte
	_, err := io.ReadFull(conn, login[:])
	if err == nil {
		_, err = conn.Write(login[:1])
	}
	return domain.PlayerID(login[1:]), err
}

func awaitHangUp(conn net.Conn) {
	if conn.SetDeadline(time.Time{}) == nil {
		_, _ = io.Copy(io.Discard, conn) // an error is a hang-up too
	}
}

// pingListener accepts the connections that are no logins.
type pingListener struct {
	net.Listener
	pings  chan net.Conn
	closed chan struct{}
	err    error // read only after closed
}

// divertLogins hands each login to host, on a goroutine of its own.
func divertLogins(listener net.Listener, host func(net.Conn)) net.Listener {
	l := &pingListener{Listener: listener, pings: make(chan net.Conn), closed: make(chan struct{})}
	go func() {
		defer close(l.closed)
		for {
			var conn net.Conn
			if conn, l.err = listener.Accept(); l.err != nil {
				return
			}
			go l.sort(peeked{conn, bufio.NewReader(conn)}, host)
		}
	}()
	return l
}

func (l *pingListener) sort(conn peeked, host func(net.Conn)) {
	_ = conn.SetDeadline(time.Now().Add(loginTimeout)) // on a broken connection the read fails too
	if first, err := conn.reader.Peek(1); err == nil && first[0] == loginMark {
		host(conn)
		return
	}
	select {
	case l.pings <- conn:
	case <-l.closed:
		_ = conn.Close()
	}
}

func (l *pingListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.pings:
		return conn, nil
	case <-l.closed:
		return nil, l.err
	}
}

// peeked is a connection whose first bytes have been looked at.
type peeked struct {
	net.Conn
	reader *bufio.Reader
}

func (p peeked) Read(buffer []byte) (int, error) { return p.reader.Read(buffer) }
