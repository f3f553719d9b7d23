package projections

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
	"spawner/eventstore"
)

// eventsPerFlush bounds what a rebuild holds in memory.
const eventsPerFlush = 50_000

// entityTable is a [Table] of any type.
type entityTable interface {
	table
	writeTo(ctx context.Context, conn *pgx.Conn, sqlName string, network domain.NetworkID) error
}

func (m *ReadModels) entityTables() []entityTable {
	return []entityTable{m.Instances, m.Sessions, m.Incidents, m.Results, m.voidings}
}

// Rebuild is the read models as a replay makes them, in temporary tables beside those
// that are being served. It can be compared with those, and mend them, while they change.
type Rebuild struct {
	conn    *pgx.Conn
	network domain.NetworkID
	models  *ReadModels
	base    domain.Position
	flushed domain.Position
	// wrongPacks has the IDs of the packed documents that differ.
	wrongPacks []string
	// miscounted says that the ladders rest on rows that differ.
	miscounted bool
}

// Checkpoint returns the mark up to which a network's read models are stored.
func Checkpoint(ctx context.Context, conn *pgx.Conn, network domain.NetworkID) (checkpoint eventstore.Mark, err error) {
	if err = conn.QueryRow(ctx, checkpointQuery, network).Scan(&checkpoint.Position, &checkpoint.Hash); errors.Is(err, pgx.ErrNoRows) {
		return eventstore.Mark{}, nil
	}
	return checkpoint, err
}

// NewRebuild begins at the state from which the replay does. It lasts as long as the connection, which can have only one.
func NewRebuild(ctx context.Context, conn *pgx.Conn, network domain.NetworkID, base *domain.State) (*Rebuild, error) {
	r := &Rebuild{conn: conn, network: network, models: newTables(), base: base.Position(), flushed: base.Position()}
	r.models.reset(base)
	for _, t := range r.models.entityTables() {
		create := fmt.Sprintf(`CREATE TEMPORARY TABLE draft_%s (LIKE %[1]s, PRIMARY KEY (network, id))`, t.name())
		if _, err := conn.Exec(ctx, create); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Add takes the next event of the replay.
func (r *Rebuild) Add(ctx context.Context, event *domain.Event, changes *domain.Changes) error {
	r.models.apply(event, changes)
	if event.EndsStep && event.Position >= r.flushed+eventsPerFlush {
		return r.flush(ctx, event.Position)
	}
	return nil
}

func (r *Rebuild) flush(ctx context.Context, upTo domain.Position) error {
	for _, t := range r.models.entityTables() {
		t.collect(upTo)
		if err := t.writeTo(ctx, r.conn, "draft_"+t.name(), r.network); err != nil {
			return fmt.Errorf("draft the %s: %w", t.name(), err)
		}
		t.stored(upTo)
	}
	r.flushed = upTo
	return nil
}

// Difference is a row that is not as the log says.
type Difference struct {
	Table, ID string
	// Position is that of the last event to change the entity, or zero if the log has no such entity.
	Position domain.Position
	Missing  bool
}

// unchangedSince selects the stored rows that a rebuild as of $2 can be compared with: those not changed since then.
const unchangedSince = `NOT (stored.version > $2 AND stored.version <= (SELECT position FROM log_heads WHERE network = $1))`

// differing selects the rows that differ, given a table's name. It skips what ended before the base, $3, which pruning removes.
// The database cannot read packed documents, so $4 lists those that differ.
const differing = `
	SELECT coalesce(draft.id, stored.id) AS id, coalesce(draft.version, 0) AS version, stored.id IS NULL AS missing
	FROM draft_%[1]s AS draft FULL JOIN (SELECT * FROM %[1]s WHERE network = $1) AS stored USING (id)
	WHERE stored.id IS NULL OR ` + unchangedSince + ` AND (draft.id IS NOT NULL OR stored.live OR stored.version > $3 OR $3 = 0) AND
		((draft.group_id, draft.name, draft.state, draft.live, draft.began_at, draft.version) IS DISTINCT FROM
		(stored.group_id, stored.name, stored.state, stored.live, stored.began_at, stored.version) OR
		CASE WHEN ` + isPlain + ` THEN draft.document <> stored.document ELSE stored.id = ANY($4::text[]) END)`

// findWrongPacks notes the packed documents that are not those of the draft.
func (r *Rebuild) findWrongPacks(ctx context.Context, t table) error {
	var (
		id              string
		drafted, packed []byte
	)
	rows, _ := r.conn.Query(ctx, fmt.Sprintf(`SELECT id, draft.document, stored.document
		FROM draft_%[1]s AS draft JOIN %[1]s AS stored USING (network, id) WHERE NOT `+isPlain, t.name()))
	_, err := pgx.ForEachRow(rows, []any{&id, &drafted, &packed}, func() error {
		if stored, err := unpackDocument(packed); err != nil || !bytes.Equal(stored, drafted) {
			r.wrongPacks = append(r.wrongPacks, id)
		}
		return nil
	})
	return err
}

// Compare counts the rows that differ, and lists the first few of each table. The
// replay must stand at a position that is, or once was, the stored checkpoint.
func (r *Rebuild) Compare(ctx context.Context, at domain.Position, few int) (count int, first []Difference, _ error) {
	if err := r.flush(ctx, at); err != nil {
		return 0, nil, err
	}
	for _, t := range r.models.entityTables() {
		if err := r.findWrongPacks(ctx, t); err != nil {
			return 0, nil, fmt.Errorf("compare the packed %s: %w", t.name(), err)
		}
		difference, inTable := Difference{Table: t.name()}, 0
		query := fmt.Sprintf(`SELECT *, count(*) OVER () FROM (`+differing+`) AS found ORDER BY version, id LIMIT $5`, t.name())
		rows, _ := r.conn.Query(ctx, query, r.network, at, r.base, r.wrongPacks, few)
		_, err := pgx.ForEachRow(rows, []any{&difference.ID, &difference.Position, &difference.Missing, &inTable}, func() error {
			first = append(first, difference)
			return nil
		})
		if err != nil {
			return 0, nil, fmt.Errorf("compare the %s: %w", t.name(), err)
		}
		count, r.miscounted = count+inTable, r.miscounted || inTable > 0 && r.models.outlivesPruning(t)
	}
	return count, first, nil
}

// Repair makes the stored rows match the rebuild, after [Rebuild.Compare]. It touches only rows
// that differ, and judges each again under its lock, so readers and the follower go on undisturbed.
func (r *Rebuild) Repair(ctx context.Context) error {
	return pgx.BeginFunc(ctx, r.conn, func(tx pgx.Tx) error {
		// Without this lock, rows could outlive a network that is being deleted.
		if err := tx.QueryRow(ctx, `SELECT FROM networks WHERE id = $1 FOR KEY SHARE`, r.network).Scan(); err != nil {
			return err
		}
		for _, t := range r.models.entityTables() {
			_, err := tx.Exec(ctx, fmt.Sprintf(`
				WITH found AS MATERIALIZED (`+differing+`), removed AS (
					DELETE FROM %[1]s AS stored WHERE network = $1 AND id IN (SELECT id FROM found WHERE version = 0) AND `+unchangedSince+`
				)
				INSERT INTO %[1]s AS stored (`+rowColumns+`) SELECT `+rowColumns+` FROM draft_%[1]s WHERE id IN (SELECT id FROM found)
				`+replaceRow+` WHERE `+unchangedSince, t.name()), r.network, r.flushed, r.base, r.wrongPacks)
			if err != nil {
				return fmt.Errorf("mend the %s: %w", t.name(), err)
			}
		}
		if !r.miscounted {
			return nil
		}
		_, err := tx.Exec(ctx, countAnew, r.network)
		return err
	})
}

// Prune removes what ended before the log's base, and so could not be rebuilt. It spares the notices that a webhook has yet to get.
func Prune(ctx context.Context, conn *pgx.Conn, network domain.NetworkID, base domain.Position) error {
	var prune pgx.Batch
	models := newTables()
	for _, t := range models.entityTables() {
		if !models.outlivesPruning(t) {
			prune.Queue(`DELETE FROM `+t.name()+` WHERE network = $1 AND NOT live AND version <= $2`, network, base)
		}
	}
	prune.Queue(`DELETE FROM notices
		WHERE network = $1 AND position <= least($2, (SELECT min(position) FROM notice_cursors WHERE network = $1))`, network, base)
	prune.Queue(`DELETE FROM vitals WHERE network = $1`, network) // only earlier releases write them
	return conn.SendBatch(ctx, &prune).Close()
}
