package database

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/testkit"
	"spawner/internal/testkit/pgtest"
	"spawner/internal/testkit/relay"
)

func TestAPoolerIsRefusedUnlessItKeepsSessions(t *testing.T) {
	for name, c := range map[string]struct {
		settings string
		want     error
	}{
		"session":     {"pool_mode = session", nil},
		"transaction": {"pool_mode = transaction", errNoSessions},
		"in rotation": {"pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 3", errNoSessions},
		"one process": {"pool_mode = transaction\ndefault_pool_size = 1", errNoSessions},
		"statement":   {"pool_mode = statement", errNoSessions},
	} {
		t.Run(name, func(t *testing.T) {
			pool, err := Open(t.Context(), behindPgBouncer(t, c.settings))
			require.ErrorIs(t, err, c.want)
			if err == nil {
				pool.Close()
			}
		})
	}
}

// behindPgBouncer returns the URL of an empty database.
func behindPgBouncer(t *testing.T, settings string) string {
	program := testkit.RequireProgram(t, "pgbouncer")
	server, err := pgconn.ParseConfig(pgtest.URL(t))
	require.NoError(t, err)
	// PgBouncer gives up root, and then cannot enter the directory of the server's socket.
	network, socket := pgconn.NetworkAddress(server.Host, server.Port)
	_, serverPort, _ := net.SplitHostPort(relay.Start(t, network, socket).Address())
	address := testkit.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	if os.Geteuid() == 0 {
		settings += "\nuser = nobody"
	}
	file := filepath.Join(t.TempDir(), "pgbouncer.ini")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `[databases]
pooled = host=127.0.0.1 port=%s dbname=%s user=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
%s
`, serverPort, server.Database, server.User, port, settings), 0o600))
	pooler := exec.CommandContext(t.Context(), program, file)
	pooler.Stderr = t.Output()
	require.NoError(t, pooler.Start())
	t.Cleanup(func() { _ = pooler.Wait() }) // it is killed
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		conn, err := net.Dial("tcp", address)
		require.NoError(c, err)
		assert.NoError(c, conn.Close())
	}, time.Minute, 10*time.Millisecond)
	return "postgres://spawner@" + address + "/pooled?sslmode=disable"
}
