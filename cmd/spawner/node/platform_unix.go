//go:build unix

package node

import (
	"context"
	"errors"
	"net"
	"syscall"

	"spawner/agent"
	"spawner/agent/process"
	"spawner/internal/datadir"
	"spawner/internal/postgres"
)

func newProcessRuntime() (agent.Runtime, error) { return process.New(), nil }

func (n *node) startPrivateDatabase(dir datadir.Dir) (url string, _ error) {
	private, err := postgres.Start(n.ctx, postgres.Config{Dir: dir.Postgres(), Logger: n.logger})
	if err != nil {
		return "", err
	}
	n.atEnd(func() {
		if err := private.Stop(); err != nil {
			n.logger.Warn("PostgreSQL did not stop cleanly", "error", err)
		}
	})
	return private.URL(), nil
}

func stopPrivateDatabase(ctx context.Context, dir datadir.Dir) error {
	return postgres.Stop(ctx, dir.Postgres())
}

// peek leaves the byte in the socket, so that the connection needs no wrapper.
func peek(conn *net.TCPConn) (byte, error) {
	socket, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var first [1]byte
	err = socket.Read(func(fd uintptr) (done bool) {
		// Whoever reads next meets any other error, or the end, again.
		_, _, err := syscall.Recvfrom(int(fd), first[:], syscall.MSG_PEEK)
		return !errors.Is(err, syscall.EAGAIN)
	})
	return first[0], err
}
