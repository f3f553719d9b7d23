package bus

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats.go"
)

// greetingLimit is far above the size of any server's INFO line.
const greetingLimit = 64 << 10

var errExposed = errors.New("whoever reaches it could run programs on this machine: start nats-server with -a 127.0.0.1, " +
	"or configure it with `spawner nats-config` and give the controller --nats-secret")

// checkedDialer refuses a server that admits anybody from beyond loopback. The client
// library does not show what a server listens on, and one check at the start would miss
// a server that comes back with other settings, so it reads the greeting of each connection.
type checkedDialer struct {
	logger            *slog.Logger
	trusted, refusing atomic.Bool
}

func (d *checkedDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, connectTimeout)
	if err != nil {
		return nil, err
	}
	return &checkedConn{Conn: conn, dialer: d}, nil
}

func (d *checkedDialer) checkGreeting(greeting []byte) error {
	var info nats.ServerInfo
	if err := json.Unmarshal(greeting, &info); err != nil {
		return fmt.Errorf("read the server's greeting: %w", err)
	}
	if info.AuthRequired || strings.EqualFold(info.Host, "localhost") || net.ParseIP(info.Host).IsLoopback() {
		d.trusted.Store(true)
		d.refusing.Store(false)
		return nil
	}
	err := fmt.Errorf("it listens on %.80q and asks for no password, so %w", info.Host, errExposed)
	if d.trusted.Load() && !d.refusing.Swap(true) { // The error of a reconnection reaches no caller.
		d.logger.Error("staying away from NATS", "error", err)
	}
	return err
}

// checkedConn yields nothing until the server's greeting has passed.
type checkedConn struct {
	net.Conn
	dialer *checkedDialer
	passed io.Reader
}

func (c *checkedConn) Read(into []byte) (int, error) {
	if c.passed == nil {
		const verb = "INFO "
		reader := bufio.NewReaderSize(c.Conn, greetingLimit)
		var line []byte
		start, err := reader.Peek(len(verb))
		if string(start) == verb { // A WebSocket begins otherwise, and is allowed only with a secret.
			if line, err = reader.ReadSlice('\n'); err == nil {
				err = c.dialer.checkGreeting(line[len(verb):])
			}
		}
		if err != nil {
			return 0, err
		}
		buffered, _ := reader.Peek(reader.Buffered()) // It reads nothing, so it cannot fail.
		c.passed = io.MultiReader(bytes.NewReader(slices.Concat(line, buffered)), c.Conn)
	}
	return c.passed.Read(into)
}
