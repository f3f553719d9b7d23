package projections

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
	"spawner/eventstore"
)

// eventsPerFlush bounds what a draft holds in memory.
const eventsPerFlush = 50_000

// entityTable is a [Table] of any type.
type entityTable interface {
	table
	writeTo(ctx context.Context, conn *pgx.Conn, sqlName string, network domain.NetworkID) error
}

func (m *ReadModels) entityTables() []entityTable {
	return []entityTable{m.Instances, m.Sessions, m.Incidents}
}

// Draft is the read models as a replay makes them, in temporary tables beside those
// that are being served. It can be compared with those, and mend them, while they change.
type Draft struct {
	conn    *pgx.Conn
	network domain.NetworkID
	models  *ReadModels
	base    domain.Position
	flushed domain.Position
}

// Checkpoint returns the mark up to which a network's read models are stored.
func Checkpoint(ctx context.Context, conn *pgx.Conn, network domain.NetworkID) (checkpoint eventstore.Mark, err error) {
	if err = conn.QueryRow(ctx, checkpointQuery, network).Scan(&checkpoint.Position, &checkpoint.Hash); errors.Is(err, pgx.ErrNoRows) {
		return eventstore.Mark{}, nil
	}
	return checkpoint, err
}

// NewDraft begins at the state of the log's base. It lasts as long as the connection, which can have only one.
func NewDraft(ctx context.Context, conn *pgx.Conn, network domain.NetworkID, base *domain.State) (*Draft, error) {
	d := &Draft{conn: conn, network: network, models: newTables(), base: base.Position(), flushed: base.Position()}
	d.models.reset(base)
	for _, t := range d.models.entityTables() {
		if _, err := conn.Exec(ctx, fmt.Sprintf(`CREATE TEMPORARY TABLE draft_%s (LIKE %[1]s, PRIMARY KEY (network, id))`, t.name())); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Add takes the next event of the replay.
func (d *Draft) Add(ctx context.Context, event *domain.Event, changes *domain.Changes) error {
	d.models.apply(event, changes)
	if event.EndsStep && event.Position >= d.flushed+eventsPerFlush {
		return d.flush(ctx, event.Position)
	}
	return nil
}

func (d *Draft) flush(ctx context.Context, upTo domain.Position) error {
	for _, t := range d.models.entityTables() {
		t.collect(upTo)
		if err := t.writeTo(ctx, d.conn, "draft_"+t.name(), d.network); err != nil {
			return fmt.Errorf("draft the %s: %w", t.name(), err)
		}
		t.stored(upTo)
	}
	d.flushed = upTo
	return nil
}

// Difference is a row that is not as the log says.
type Difference struct {
	Table, ID string
	// Position is that of the last event to change the entity, or zero if the log has no such entity.
	Position domain.Position
	Missing  bool
}

// settled selects the stored rows that a draft as of $2 can judge: all but those that the follower has changed since.
const settled = `NOT (stored.version > $2 AND stored.version <= (SELECT position FROM log_heads WHERE network = $1))`

// differing takes a table's name. It passes over what ended before the base, $3, which is for pruning to remove.
const differing = `
	SELECT coalesce(draft.id, stored.id) AS id, coalesce(draft.version, 0) AS version, stored.id IS NULL AS missing
	FROM draft_%[1]s AS draft FULL JOIN (SELECT * FROM %[1]s WHERE network = $1) AS stored USING (id)
	WHERE stored.id IS NULL OR ` + settled + ` AND (draft.id IS NOT NULL OR stored.live OR stored.version > $3 OR $3 = 0) AND
		(draft.group_id, draft.name, draft.state, draft.live, draft.began_at, draft.version, draft.document) IS DISTINCT FROM
		(stored.group_id, stored.name, stored.state, stored.live, stored.began_at, stored.version, stored.document)`

// Compare counts the rows that differ, and lists the first few of each table. The
// replay must stand at a position that is, or once was, the stored checkpoint.
func (d *Draft) Compare(ctx context.Context, at domain.Position, few int) (count int, first []Difference, _ error) {
	if err := d.flush(ctx, at); err != nil {
		return 0, nil, err
	}
	for _, t := range d.models.entityTables() {
		difference, inTable := Difference{Table: t.name()}, 0
		rows, _ := d.conn.Query(ctx, fmt.Sprintf(`SELECT *, count(*) OVER () FROM (`+differing+`) AS found ORDER BY version, id LIMIT $4`, t.name()),
			d.network, at, d.base, few)
		_, err := pgx.ForEachRow(rows, []any{&difference.ID, &difference.Position, &difference.Missing, &inTable}, func() error {
			first = append(first, difference)
			return nil
		})
		if err != nil {
			return 0, nil, fmt.Errorf("compare the %s: %w", t.name(), err)
		}
		count += inTable
	}
	return count, first, nil
}

// Mend makes the stored rows those of the draft, after [Draft.Compare]. It touches only rows
// that differ, and judges each again under its lock, so readers and the follower go on undisturbed.
func (d *Draft) Mend(ctx context.Context) error {
	return pgx.BeginFunc(ctx, d.conn, func(tx pgx.Tx) error {
		// Or rows could outlive a network that is being deleted.
		if err := tx.QueryRow(ctx, `SELECT FROM networks WHERE id = $1 FOR KEY SHARE`, d.network).Scan(); err != nil {
			return err
		}
		for _, t := range d.models.entityTables() {
			_, err := tx.Exec(ctx, fmt.Sprintf(`
				WITH found AS MATERIALIZED (`+differing+`), removed AS (
					DELETE FROM %[1]s AS stored WHERE network = $1 AND id IN (SELECT id FROM found WHERE version = 0) AND `+settled+`
				)
				INSERT INTO %[1]s AS stored (`+rowColumns+`) SELECT `+rowColumns+` FROM draft_%[1]s WHERE id IN (SELECT id FROM found)
				`+replaceRow+` WHERE `+settled, t.name()), d.network, d.flushed, d.base)
			if err != nil {
				return fmt.Errorf("mend the %s: %w", t.name(), err)
			}
		}
		return nil
	})
}

// Prune removes what ended before the log's base, and so could not be rebuilt. It spares the notices that a webhook has yet to get.
func Prune(ctx context.Context, conn *pgx.Conn, network domain.NetworkID, base domain.Position) error {
	var prune pgx.Batch
	for _, t := range newTables().entityTables() {
		prune.Queue(`DELETE FROM `+t.name()+` WHERE network = $1 AND NOT live AND version <= $2`, network, base)
	}
	prune.Queue(`DELETE FROM notices WHERE network = $1 AND position <= least($2, (SELECT min(position) FROM notice_cursors WHERE network = $1))`, network, base)
	prune.Queue(`DELETE FROM vitals WHERE network = $1 AND NOT EXISTS (SELECT FROM instances WHERE network = $1 AND id = instance)`, network)
	return conn.SendBatch(ctx, &prune).Close()
}
