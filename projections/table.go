package projections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore/bulk"
	"spawner/internal/fastjson"
)

var (
	// ErrNotFound means that no row has the ID or name.
	ErrNotFound = errors.New("not found")
	// ErrBadCursor means that a cursor did not come from a page.
	ErrBadCursor = errors.New("the cursor is not one that a page gave")
)

// row is a document with the columns by which it is found.
type row[D any] struct {
	id, name, state string
	group           domain.GroupID
	live            bool
	beganAt         domain.Time
	version         domain.Position
	document        D
	// asOf is the position at which the document was taken.
	asOf domain.Position
}

// table is a [Table] of any type.
type table interface {
	name() string
	reset(*domain.State)
	note(*domain.Changes)
	collect(asOf domain.Position)
	write(context.Context, pgx.Tx) error
	// stored says that the table holds all changes up to the position.
	stored(domain.Position)
}

// Table is the read model that keeps entities of type E as documents of type D.
type Table[E, D any] struct {
	models  *ReadModels
	sqlName string
	noun    string // what operators call an entity
	among   func(*domain.Changes) []*E
	rowOf   func(*E) row[D]
	// present, if set, turns stored documents into those that readers get.
	present func([]*D)

	// unsavedMu keeps readers from these while a save changes them. It is taken after the follower's lock.
	unsavedMu sync.Mutex
	// changed holds on to entities that the state may forget before they are saved.
	changed map[*E]struct{}
	unsaved map[string]*row[D]
}

func newTable[E, D any](m *ReadModels, name, noun string, among func(*domain.Changes) []*E, rowOf func(*E) row[D]) *Table[E, D] {
	t := &Table[E, D]{models: m, sqlName: name, noun: noun, among: among, rowOf: rowOf}
	m.tables = append(m.tables, t)
	return t
}

func (t *Table[E, D]) name() string { return t.sqlName }

func (t *Table[E, D]) reset(*domain.State) {
	t.changed, t.unsaved = map[*E]struct{}{}, map[string]*row[D]{}
}

func (t *Table[E, D]) note(changes *domain.Changes) {
	for _, entity := range t.among(changes) {
		t.changed[entity] = struct{}{}
	}
}

func (t *Table[E, D]) collect(asOf domain.Position) {
	t.unsavedMu.Lock()
	defer t.unsavedMu.Unlock()
	t.addChanged(t.unsaved, asOf)
	clear(t.changed)
}

func (t *Table[E, D]) addChanged(rows map[string]*row[D], asOf domain.Position) {
	for entity := range t.changed {
		row := t.rowOf(entity)
		row.asOf = asOf
		if known := rows[row.id]; known == nil || known.version <= row.version { // setting the clock back makes entities anew
			rows[row.id] = &row
		}
	}
}

func (t *Table[E, D]) stored(upTo domain.Position) {
	t.unsavedMu.Lock()
	defer t.unsavedMu.Unlock()
	maps.DeleteFunc(t.unsaved, func(_ string, row *row[D]) bool { return row.asOf <= upTo })
}

func (t *Table[E, D]) write(ctx context.Context, tx pgx.Tx) error {
	return t.writeTo(ctx, tx.Conn(), t.sqlName, t.models.follower.config.Network)
}

const (
	rowColumns = `network, id, group_id, name, state, live, began_at, version, document`
	replaceRow = `ON CONFLICT (network, id) DO UPDATE SET (group_id, name, state, live, began_at, version, document) =
		(excluded.group_id, excluded.name, excluded.state, excluded.live, excluded.began_at, excluded.version, excluded.document)`
)

// rowsPerStatement bounds the memory of a large write, and lets commits pass between its parts.
const rowsPerStatement = 250

func (t *Table[E, D]) writeTo(ctx context.Context, conn *pgx.Conn, sqlName string, network domain.NetworkID) error {
	type encodedRow struct {
		*row[D]
		json []byte
	}
	rows, documents := make([]encodedRow, 0, len(t.unsaved)), t.models.documents
	for _, row := range t.unsaved {
		rows = append(rows, encodedRow{row: row})
	}
	a := &t.models.arguments
	for rows := range slices.Chunk(rows, rowsPerStatement) {
		documents.Reset()
		for n := range rows {
			var err error
			if rows[n].json, err = documents.Encode(&rows[n].document); err != nil {
				return err
			}
		}
		bulk.Add(a, bulk.Text, string(network))
		bulk.AddColumn(a, bulk.Text, rows, func(r *encodedRow) string { return r.id })
		bulk.AddColumn(a, bulk.Text, rows, func(r *encodedRow) string { return string(r.group) })
		bulk.AddColumn(a, bulk.Text, rows, func(r *encodedRow) string { return r.name })
		bulk.AddColumn(a, bulk.Text, rows, func(r *encodedRow) string { return r.state })
		bulk.AddColumn(a, bulk.Boolean, rows, func(r *encodedRow) bool { return r.live })
		bulk.AddColumn(a, bulk.Timestamp, rows, func(r *encodedRow) time.Time { return r.beganAt.UTC() })
		bulk.AddColumn(a, bulk.Bigint, rows, func(r *encodedRow) int64 { return int64(r.version) })
		bulk.AddColumn(a, bulk.Bytea, rows, func(r *encodedRow) []byte { return r.json })
		_, err := a.Exec(ctx, conn, `
			INSERT INTO `+sqlName+` (`+rowColumns+`)
			SELECT $1::text, *
			FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::boolean[], $7::timestamptz[], $8::bigint[], $9::bytea[])
			`+replaceRow)
		if err != nil {
			return err
		}
	}
	return nil
}

// Filter selects rows. Fields that are empty select all.
type Filter struct {
	Group domain.GroupID
	Name  string
	State string
	// Ended includes what has stopped or finished. Naming a state does so too.
	Ended  bool
	Limit  int
	Cursor string
}

// List returns a page of documents, newest first, as of all that the follower has seen.
func (t *Table[E, D]) List(ctx context.Context, filter Filter) (page wire.Page[D], err error) {
	before, beforeID := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), ""
	if filter.Cursor != "" {
		millis, id, _ := strings.Cut(filter.Cursor, ".")
		at, err := strconv.ParseUint(millis, 10, 47)
		if err != nil || domain.CheckGeneratedID(id) != nil {
			return page, ErrBadCursor
		}
		before, beforeID = domain.Time(at).UTC(), id
	}
	scope := "live"
	if filter.Ended || filter.State != "" {
		scope = "true"
	}
	selects := func(r *row[D]) bool {
		return (r.live || scope != "live") && cmp.Or(filter.Group, r.group) == r.group && cmp.Or(filter.Name, r.name) == r.name &&
			cmp.Or(filter.State, r.state) == r.state && newestFirst(*r, row[D]{beganAt: domain.TimeOf(before), id: beforeID}) > 0
	}
	rows, err := t.query(ctx, selects,
		scope+` AND $2 IN ('', group_id) AND $3 IN ('', name) AND $4 IN ('', state) AND (began_at, id) < ($5, $6)`,
		filter.Limit+1, filter.Group, filter.Name, filter.State, before, beforeID)
	if err != nil {
		return page, err
	}
	if len(rows) > filter.Limit {
		rows = rows[:filter.Limit]
		page.Next = fmt.Sprintf("%d.%s", int64(rows[len(rows)-1].beganAt), rows[len(rows)-1].id)
	}
	page.Items = make([]D, len(rows))
	for n, row := range rows {
		page.Items[n] = row.document
	}
	return page, nil
}

// Find returns the document with the ID, which may be a short one, or else the newest with that name.
func (t *Table[E, D]) Find(ctx context.Context, idOrName string) (document D, err error) {
	condition, selects := `name = $2`, func(r *row[D]) bool { return r.name == idOrName }
	if domain.CheckGeneratedID(idOrName) == nil {
		condition, selects = `id = $2`, func(r *row[D]) bool { return r.id == idOrName }
	} else if domain.IsShortID(idOrName) {
		condition = `id = (SELECT min(id) FROM ` + t.sqlName + ` WHERE network = $1 AND id BETWEEN $2 AND $2 || '~')`
		selects = func(r *row[D]) bool { return strings.HasPrefix(r.id, idOrName) }
	}
	rows, err := t.query(ctx, selects, condition, 1, idOrName)
	if err != nil {
		return document, err
	}
	if len(rows) == 0 {
		return document, fmt.Errorf("%w: no %s is called %.80q", ErrNotFound, t.noun, idOrName)
	}
	return rows[0].document, nil
}

// FindAll returns the documents that have one of the IDs.
func (t *Table[E, D]) FindAll(ctx context.Context, ids []string) ([]D, error) {
	rows, err := t.query(ctx, func(r *row[D]) bool { return slices.Contains(ids, r.id) }, `id = ANY($2)`, len(ids), ids)
	documents := make([]D, len(rows))
	for n, row := range rows {
		documents[n] = row.document
	}
	return documents, err
}

func (t *Table[E, D]) readSaved(ctx context.Context, condition string, limit int, arguments ...any) ([]row[D], error) {
	config := t.models.follower.config
	rows, _ := config.Pool.Query(ctx,
		fmt.Sprintf(`SELECT id, began_at, document FROM %s WHERE network = $1 AND %s ORDER BY began_at DESC, id DESC LIMIT %d`,
			t.sqlName, condition, limit),
		append([]any{config.Network}, arguments...)...)
	return pgx.CollectRows(rows, func(stored pgx.CollectableRow) (r row[D], err error) {
		var (
			beganAt  time.Time
			document []byte
		)
		if err := stored.Scan(&r.id, &beganAt, &document); err != nil {
			return r, err
		}
		r.beganAt = domain.TimeOf(beganAt)
		if document, err = unpackDocument(document); err != nil {
			return r, err
		}
		return r, fastjson.Unmarshal(document, &r.document)
	})
}
