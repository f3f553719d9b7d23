//go:build unix

package node

import (
	"context"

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
