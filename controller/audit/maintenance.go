package audit

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/domain"
	"spawner/eventstore"
)

// Maintenance looks after one network's stored log. It needs only the database, so it
// also works on a log that no controller can load.
type Maintenance struct {
	pool    *pgxpool.Pool
	network domain.NetworkID
	log     *eventstore.Log
	// archives is the directory that takes what is pruned.
	archives string
	// RoomIfFull, if set, says whether the database's disk is full, and how much of it is free.
	RoomIfFull func() (free domain.Bytes, full bool)
}

// NewMaintenance returns a network's maintenance, which writes its archives to a directory.
func NewMaintenance(pool *pgxpool.Pool, network domain.NetworkID, archives string, logger *slog.Logger) *Maintenance {
	return &Maintenance{pool: pool, network: network, log: eventstore.NewLog(pool, network, logger), archives: archives}
}

var errBusy = refuse(domain.Conflict, "the log is being verified, rebuilt or pruned already; try again when that has ended")

// lockKey is a pair, which keeps it apart from the locks that controllers hold.
const lockKey = `(hashtext('custodian'), hashtext($1))`

// alone runs one job at a time for a network, across all controllers. The job
// has a connection of its own, whose end takes its temporary tables and its lock along.
func (m *Maintenance) alone(ctx context.Context, job func(*pgx.Conn) error) error {
	pooled, err := m.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := pooled.Hijack()
	defer func() {
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_, _ = conn.Exec(ending, `SELECT pg_advisory_unlock_all()`) // closing does so too, but the next job may come sooner
		_ = conn.Close(ending)
	}()
	var locked bool
	if err := conn.QueryRow(ctx, `SELECT pg_try_advisory_lock`+lockKey, m.network).Scan(&locked); err != nil {
		return err
	} else if !locked {
		return errBusy
	}
	return job(conn)
}
