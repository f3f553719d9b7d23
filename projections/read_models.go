package projections

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/eventstore/bulk"
	"spawner/internal/fastjson"
)

const saveTimeout = 30 * time.Second

// ReadModels keeps instances, sessions, incidents and results in PostgreSQL, where they outlast the state's memory of them.
type ReadModels struct {
	Instances *Table[domain.Instance, wire.Instance]
	Sessions  *Table[domain.Session, wire.Session]
	Incidents *Table[domain.Incident, wire.Incident]
	Results   *Table[domain.Result, domain.Result]
	voidings  *Table[domain.Voiding, domain.Voiding]

	follower *Follower
	tables   []table

	// saving is taken before the follower's lock.
	saving     sync.Mutex
	checkpoint eventstore.Mark
	arguments  bulk.Arguments
	documents  *fastjson.Encoder
}

func newReadModels(f *Follower) *ReadModels {
	m := newTables()
	m.follower, m.Instances.present = f, f.presentInstances
	m.tables = append(m.tables, &notices{models: m})
	return m
}

// newTables returns the read models that hold entities.
func newTables() *ReadModels {
	m := &ReadModels{documents: fastjson.NewEncoder(0)}
	m.Instances = newTable(m, "instances", "server", func(c *domain.Changes) []*domain.Instance { return c.Instances }, instanceRow)
	m.Sessions = newTable(m, "sessions", "match", func(c *domain.Changes) []*domain.Session { return c.Sessions }, sessionRow)
	m.Incidents = newTable(m, "incidents", "incident", activatedIncidents, incidentRow)
	m.Results = newTable(m, "results", "result", func(c *domain.Changes) []*domain.Result { return c.Results }, resultRow)
	m.voidings = newTable(m, "voidings", "voiding", func(c *domain.Changes) []*domain.Voiding { return c.Voidings }, voidingRow)
	return m
}

// outlivesPruning reports whether a table's rows are still needed when the log no longer has their events.
func (m *ReadModels) outlivesPruning(t table) bool { return t == m.Results || t == m.voidings }

// open returns the checkpoint, after emptying the tables if it is missing or of another history.
func (m *ReadModels) open(ctx context.Context) (checkpoint eventstore.Mark, err error) {
	config := m.follower.config
	held := false
	err = config.Pool.QueryRow(ctx, checkpointQuery, config.Network).Scan(&checkpoint.Position, &checkpoint.Hash)
	if err == nil {
		held, err = config.Log.Holds(ctx, checkpoint)
	}
	if errors.Is(err, pgx.ErrNoRows) || err == nil && !held {
		checkpoint = eventstore.Mark{}
		var rebuild pgx.Batch
		rebuild.Queue(`INSERT INTO checkpoints VALUES ($1, 0, $2) ON CONFLICT (network) DO UPDATE SET position = 0, hash = $2`,
			config.Network, checkpoint.Hash[:])
		for _, t := range m.tables {
			rebuildable := "true"
			if m.outlivesPruning(t) {
				rebuildable = `version > coalesce((SELECT position FROM log_bases WHERE network = $1), 0)`
			}
			rebuild.Queue(`DELETE FROM `+t.name()+` WHERE network = $1 AND `+rebuildable, config.Network)
		}
		rebuild.Queue(countAnew, config.Network)
		err = config.Pool.SendBatch(ctx, &rebuild).Close()
	}
	if err != nil {
		return checkpoint, fmt.Errorf("open the read models: %w", err)
	}
	m.checkpoint = checkpoint
	return checkpoint, nil
}

func (m *ReadModels) reset(state *domain.State) {
	for _, t := range m.tables {
		t.reset(state)
	}
	if m.checkpoint.Position == 0 { // empty tables begin with what was live at the log's base
		m.apply(nil, liveIn(state))
	}
}

func liveIn(state *domain.State) *domain.Changes {
	live := &domain.Changes{Incidents: slices.Collect(state.Incidents())}
	for i := range state.Instances() {
		if i.State != domain.InstanceStateStopped {
			live.Instances = append(live.Instances, i)
		}
	}
	for session := range state.Sessions() {
		if !session.State.Terminal() {
			live.Sessions = append(live.Sessions, session)
		}
	}
	return live
}

func (m *ReadModels) apply(_ *domain.Event, changes *domain.Changes) {
	for _, t := range m.tables {
		t.note(changes)
	}
}

func (*ReadModels) endStep(*domain.State) {}

// Save brings the stored rows up to what the follower has seen, in one transaction
// with their checkpoint. Any replica may do so at any time.
func (m *ReadModels) Save(ctx context.Context) error {
	return m.settle(ctx, func(ctx context.Context, mark eventstore.Mark) (eventstore.Mark, error) {
		return mark, pgx.BeginFunc(ctx, m.follower.config.Pool, func(tx pgx.Tx) error {
			stored, err := m.readCheckpoint(tx.QueryRow(ctx, checkpointQuery+` FOR UPDATE`, m.follower.config.Network))
			if err != nil || stored.Position >= mark.Position {
				return err
			}
			return m.write(ctx, tx, mark)
		})
	})
}

// ForgetSaved forgets the changes that another replica has saved.
func (m *ReadModels) ForgetSaved(ctx context.Context) error {
	return m.settle(ctx, func(ctx context.Context, mark eventstore.Mark) (eventstore.Mark, error) {
		stored, err := m.readCheckpoint(m.follower.config.Pool.QueryRow(ctx, checkpointQuery, m.follower.config.Network))
		if stored.Position > mark.Position {
			return mark, err
		}
		return stored, err
	})
}

// settle collects the changes up to the follower's mark, and drops those that store says are stored.
func (m *ReadModels) settle(ctx context.Context, store func(context.Context, eventstore.Mark) (stored eventstore.Mark, _ error)) error {
	m.saving.Lock()
	defer m.saving.Unlock()
	f := m.follower
	if f.mustRestart.Load() {
		return ErrBehind
	}
	mark, _ := Read(f, func(*domain.State) (eventstore.Mark, error) {
		for _, t := range m.tables {
			t.collect(f.mark.Position)
		}
		return f.mark, nil
	})
	if mark == m.checkpoint {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	stored, err := store(ctx, mark)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBehind, err)
	}
	for _, t := range m.tables {
		t.stored(stored.Position)
	}
	m.checkpoint = stored
	return nil
}

const checkpointQuery = `SELECT position, hash FROM checkpoints WHERE network = $1`

// readCheckpoint refuses unless the stored rows are ones that the collected changes build on.
func (m *ReadModels) readCheckpoint(row pgx.Row) (stored eventstore.Mark, err error) {
	err = row.Scan(&stored.Position, &stored.Hash)
	if errors.Is(err, pgx.ErrNoRows) || err == nil && stored.Position < m.checkpoint.Position {
		m.follower.mustRestart.Store(true)
		return stored, errors.New("the checkpoint has gone back")
	}
	return stored, err
}

func (m *ReadModels) write(ctx context.Context, tx pgx.Tx, upTo eventstore.Mark) error {
	config := m.follower.config
	if held, err := config.Log.HoldsIn(ctx, tx, upTo); err != nil {
		return err
	} else if !held {
		m.follower.mustRestart.Store(true)
		return errors.New("the log no longer holds what was followed")
	}
	_, err := tx.Exec(ctx, `UPDATE checkpoints SET position = $2, hash = $3 WHERE network = $1`, config.Network, upTo.Position, upTo.Hash[:])
	if err != nil {
		return err
	}
	for _, t := range m.tables {
		if err := t.write(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// saved is the checkpoint, which is where a follower starts.
func (m *ReadModels) saved() eventstore.Mark {
	m.saving.Lock()
	defer m.saving.Unlock()
	return m.checkpoint
}
