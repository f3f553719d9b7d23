//go:build unix

package doctor

import (
	"context"

	"golang.org/x/sys/unix"

	"spawner/internal/postgres"
)

func checkWritable(dir string) error { return unix.Access(dir, unix.W_OK|unix.X_OK) }

func privatePostgreSQL(ctx context.Context, dir string) Finding {
	switch major, bin, err := postgres.Examine(ctx, dir); {
	case err != nil:
		return OfPostgreSQL.failed(err, "spawner restore BACKUP --data-dir NEW  # if the data is damaged")
	case major == 0:
		return OfPostgreSQL.found(Warning, "none is installed, so the start has to download one").mendedBy("%s", postgres.InstallCommand(ctx))
	default:
		return OfPostgreSQL.found(OK, "version %d is in %s", major, bin)
	}
}
