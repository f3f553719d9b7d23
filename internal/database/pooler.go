package database

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"spawner/internal/remedy"
)

var errNoSessions = remedy.For(
	errors.New("the database is behind a pooler in transaction mode, such as PgBouncer, where a controller would keep losing its lock"),
	"give --database-url the port of PostgreSQL itself, or set pool_mode = session for this database")

// checkSessions refuses a pooler that lends a server's process for less than a whole session.
// Taking turns shows one whether it lends the process that was used last, or each in rotation.
func checkSessions(ctx context.Context, config *pgconn.Config) error {
	var conns [2]*pgconn.PgConn
	for n := range conns {
		conn, err := pgconn.ConnectConfig(ctx, config)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		conns[n] = conn
	}
	var processes [2]string
	for _, turn := range []int{0, 0, 1, 1, 0, 1} {
		results, err := conns[turn].Exec(ctx, "SELECT pg_backend_pid()").ReadAll()
		if err != nil {
			return err
		}
		process := string(results[0].Rows[0][0])
		if before := processes[turn]; before != "" && before != process || process == processes[1-turn] {
			return errNoSessions
		}
		processes[turn] = process
	}
	return nil
}
