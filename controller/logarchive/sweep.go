package logarchive

import (
	"context"
	"regexp"
	"strings"
	"time"
)

// partitionName admits only what Spawner writes, so a name that it matches is safe in SQL.
var partitionName = regexp.MustCompile(`^\('([a-z0-9.-]+)', ?'(\d{4}-\d\d-\d\d)'\)$`)

// Sweep deletes, of the scopes that begin with the prefix, the days that are past
// retention and all of a network that is gone. It asks which scopes live only
// once it has listed what is stored, so that a new network loses nothing.
func (a *Archive) Sweep(ctx context.Context, prefix string, living func(context.Context) (map[string]bool, error)) error {
	stored, err := selectRows[struct{ Partition string }](ctx, a, statement{
		sql: "SELECT DISTINCT partition FROM system.parts WHERE database = currentDatabase() AND table = 'spawner_logs' AND active",
	})
	if err != nil {
		return err
	}
	lives, err := living(ctx)
	if err != nil {
		return err
	}
	firstDay := dayOf(time.Now().Add(-a.Retention))
	for _, part := range stored {
		name := partitionName.FindStringSubmatch(part.Partition)
		if name == nil || !strings.HasPrefix(name[1], prefix) || lives[name[1]] && name[2] >= firstDay {
			continue
		}
		if _, err := a.run(ctx, statement{sql: "ALTER TABLE spawner_logs DROP PARTITION " + part.Partition}); err != nil {
			return err
		}
	}
	return nil
}
