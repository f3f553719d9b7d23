package node

import (
	"context"
	"net"

	"spawner/agent"
	"spawner/internal/datadir"
)

func newProcessRuntime() (agent.Runtime, error) { return nil, datadir.ErrWindows }

func (*node) startPrivateDatabase(datadir.Dir) (string, error) { return "", datadir.ErrWindows }

func stopPrivateDatabase(context.Context, datadir.Dir) error { return datadir.ErrWindows }

func peek(*net.TCPConn) (byte, error) { return 0, datadir.ErrWindows }
