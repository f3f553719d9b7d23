package doctor

import (
	"context"
	"os"

	"spawner/internal/database"
	"spawner/migrations"
)

func (m Machine) postgreSQL(ctx context.Context) []Finding {
	if m.Controller == nil {
		return nil
	}
	if m.Controller.DatabaseURL != "" {
		return []Finding{givenPostgreSQL(ctx, m.Controller.DatabaseURL)}
	}
	if _, err := os.Stat(m.DataDir.Postgres()); err != nil && m.Controller.Running {
		return []Finding{OfPostgreSQL.found(Skipped, "the controller uses one of yours, which is checked if you give --database-url")}
	}
	return []Finding{privatePostgreSQL(ctx, m.DataDir.Postgres())}
}

func givenPostgreSQL(ctx context.Context, url string) Finding {
	const tryIt = `psql "$SPAWNER_DATABASE_URL"  # tries the same URL; mend it, or start that server`
	pool, err := database.Connect(ctx, url)
	if err != nil {
		return OfPostgreSQL.failed(err, tryIt)
	}
	defer pool.Close()
	var (
		major   int
		durable bool
	)
	err = pool.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, current_setting('fsync')::bool`).
		Scan(&major, &durable)
	switch {
	case err != nil:
		return OfPostgreSQL.failed(err, tryIt)
	case major < migrations.OldestPostgreSQL:
		return OfPostgreSQL.found(Failure, "it is version %d, and Spawner needs %d or newer", major, migrations.OldestPostgreSQL).
			mendedBy("sudo pg_upgradecluster %d main  # on its machine, once a newer one is installed", major)
	case !durable:
		return OfPostgreSQL.found(Warning, "it runs with fsync off, so a power cut can destroy the event log").
			mendedBy("sudo -u postgres psql -c 'ALTER SYSTEM SET fsync = on' -c 'SELECT pg_reload_conf()'")
	default:
		return OfPostgreSQL.found(OK, "version %d answers, and keeps sessions", major)
	}
}
