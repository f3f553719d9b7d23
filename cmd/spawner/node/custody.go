package node

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/api"
	"spawner/api/wire"
	"spawner/internal/database"
	"spawner/internal/datadir"
)

// openDatabase starts the data directory's private PostgreSQL unless a URL is given.
func (n *node) openDatabase(dir datadir.Dir, url string, open func(context.Context, string) (*pgxpool.Pool, error)) (*pgxpool.Pool, error) {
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

// archives is named like the directory of layers, and so kept apart from an earlier network of the same ID.
func (t *tenant) archives() string {
	return filepath.Join(cmp.Or(t.config.ArchiveDir, t.config.DataDir.Archives()), filepath.Base(t.layersDir))
}

func (t *tenant) retain(ctx context.Context, network *api.Network) {
	network.Custodian.Retain(ctx, t.config.Retention, func(pruning wire.Pruning, err error) {
		if pruning.Events > 0 {
			t.logger.Info("old events were archived and pruned", "events", pruning.Events, "archive", pruning.Archive)
		}
		network.Gateway.TaskRan(ctx, "retention", err)
	})
}
