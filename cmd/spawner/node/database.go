package node

import (
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/internal/database"
	"spawner/internal/datadir"
)

// openDatabase starts the data directory's private PostgreSQL unless a URL is given.
func (n *node) openDatabase(
	dir datadir.Dir, url string, open func(context.Context, string) (*pgxpool.Pool, error),
) (*pgxpool.Pool, error) {
	if url == "" {
		var err error
		if url, err = n.startPrivateDatabase(dir); err != nil {
			return nil, err
		}
	}
	pool, err := open(n.ctx, url)
	if err == nil {
		n.atEnd(pool.Close)
	}
	return pool, err
}

// WithDatabase does a job on an installation's database without a controller, and does not migrate it.
// The private one of a data directory is started for it, which needs that directory's controller to be stopped.
func WithDatabase(ctx context.Context, dir datadir.Dir, url string, logger *slog.Logger, job func(*pgxpool.Pool) error) (err error) {
	if url == "" {
		lock, err := dir.Lock(datadir.ControllerRole)
		if err != nil {
			return err
		}
		defer lock.Release()
	}
	_ = run(ctx, logger, func(n *node) error { // an interrupted job is a failure too, which run would not say
		var pool *pgxpool.Pool
		if pool, err = n.openDatabase(dir, url, database.Connect); err == nil {
			err = job(pool)
		}
		n.cancel(nil)
		return nil
	})
	return err
}
