// Package database connects to the PostgreSQL that holds an installation.
package database

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/migrations"
)

// connections is the least that a pool may open.
const connections = 10

// Open connects and brings the schema up to date.
func Open(ctx context.Context, url string) (*pgxpool.Pool, error) {
	pool, err := Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	if err := migrations.Apply(ctx, pool); err != nil {
		pool.Close()
		return nil, err
	}
	return pool, nil
}

// Connect leaves the schema as it is, so that the release that made it can still run.
func Connect(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if _, malformed := errors.AsType[*pgconn.ParseConfigError](err); malformed {
		// That error quotes the address, and cannot always tell where its password is.
		return nil, errors.New("the database URL is malformed: expected postgres://user:password@host:port/database")
	} else if err != nil {
		return nil, err
	}
	if err := checkTLS(&config.ConnConfig.Config); err != nil {
		return nil, err
	}
	config.MaxConns = max(config.MaxConns, connections)
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	// Of several servers in the URL, only the primary will do, whichever that is now.
	config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	if err := checkSessions(ctx, &config.ConnConfig.Config); err != nil {
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	config.ConnConfig.AfterConnect = prepareSession // there, it covers connections outside the pool too
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	return pool, nil
}

// prepareSession overrules the defaults of a server, database or role that Spawner cannot work with.
func prepareSession(ctx context.Context, conn *pgconn.PgConn) error {
	return conn.Exec(ctx, `
		-- No acknowledged write may be losable.
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
		-- A statement that has waited for a row must go on with its new version, and not fail.
		SET default_transaction_isolation = 'read committed';
		-- A backup, a restore and a migration take as long as they need, and a verification holds its lock while idle.
		SELECT set_config(name, '0', false) FROM unnest(ARRAY['statement_timeout', 'transaction_timeout', 'idle_session_timeout']) AS name
			WHERE current_setting(name, true) IS NOT NULL;
		-- A frozen controller must lose its locks, and one that lost power must not keep them for the system's two hours.
		SET idle_in_transaction_session_timeout = '10s';
		SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3`).Close()
}
