// Package backup copies a whole installation to one file, and back.
//
// The file is a ZIP archive: a manifest, and each table in PostgreSQL's binary COPY format.
// It holds the installation's keys, so whoever has it can act as anybody.
package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"

	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/datadir"
	"spawner/internal/version"
	"spawner/migrations"
)

const (
	manifestEntry    = "manifest.json"
	credentialsEntry = "credentials.json"
)

func tableEntry(table string) string { return "tables/" + table }

// transient lists the tables that a backup leaves out: they describe the
// running controllers and the browsers that are logged in, or hold text that must stay erasable.
var transient = []string{"controllers", "leadership", "logins", "texts"}

// Manifest says what a backup holds.
type Manifest struct {
	TakenAt  domain.Time `json:"takenAt"`
	Version  string      `json:"version"`
	Schema   int64       `json:"schema"`
	Tables   []string    `json:"tables"`
	Networks []Network   `json:"networks"`
}

// Network is how one network stood.
type Network struct {
	ID      domain.NetworkID `json:"networkId"`
	Head    eventstore.Mark  `json:"head"`
	Servers []Server         `json:"servers"`
}

// Server is one that had not stopped.
type Server struct {
	ID   domain.InstanceID `json:"instanceId"`
	Name string            `json:"name,omitempty"`
	Host domain.HostID     `json:"hostId"`
}

// credentials are those of a data directory. The database holds only their hashes.
type credentials struct {
	NetworkSecret string             `json:"networkSecret"`
	AdminToken    string             `json:"adminToken"`
	Host          datadir.Membership `json:"host"`
}

func credentialsIn(dir datadir.Dir) (c credentials, _ error) {
	var failures [3]error
	c.NetworkSecret, failures[0] = dir.NetworkSecret().Read()
	c.AdminToken, failures[1] = dir.AdminToken().Read()
	c.Host, failures[2] = dir.Membership()
	return c, errors.Join(failures[:]...)
}

// Write copies the database as of one instant, while it is in use, and the data directory's credentials.
// The copy has the database's schema, even if that is older than this build's.
func Write(ctx context.Context, w io.Writer, pool *pgxpool.Pool, dir datadir.Dir, logger *slog.Logger) error {
	secrets, err := credentialsIn(dir)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = '5min'`); err != nil {
			return err
		}
		manifest := Manifest{TakenAt: domain.TimeOf(time.Now()), Version: version.String()}
		if manifest.Schema, err = migrations.Stored(ctx, tx); errors.Is(err, migrations.ErrTooNew) {
			return &domain.Refusal{Kind: domain.Conflict, Message: err.Error()} // this build would leave its new tables out
		} else if err != nil {
			return err
		} else if manifest.Schema == 0 {
			return errors.New("that database holds no installation")
		}
		isTransient := func(table string) bool { return slices.Contains(transient, table) }
		manifest.Tables = slices.DeleteFunc(migrations.Tables(manifest.Schema), isTransient)
		if manifest.Networks, err = listNetworks(ctx, tx, pool, logger); err != nil {
			return err
		}
		if err := errors.Join(writeJSON(archive, manifestEntry, manifest), writeJSON(archive, credentialsEntry, secrets)); err != nil {
			return err
		}
		for _, table := range manifest.Tables {
			entry, err := archive.Create(tableEntry(table))
			if err == nil {
				_, err = tx.Conn().PgConn().CopyTo(ctx, entry, "COPY "+pgx.Identifier{table}.Sanitize()+" TO STDOUT (FORMAT binary)")
			}
			if err != nil {
				return fmt.Errorf("copy the table %s: %w", table, err)
			}
		}
		return nil
	})
	if err != nil {
		return err // the archive is left unclosed, so that it cannot be mistaken for a whole backup
	}
	return archive.Close()
}

func writeJSON[T Manifest | credentials](archive *zip.Writer, name string, value T) error {
	entry, err := archive.Create(name)
	if err != nil {
		return err
	}
	return json.NewEncoder(entry).Encode(value)
}

const undefinedTable = "42P01"

// querier is a transaction or a pool.
type querier interface {
	Query(ctx context.Context, sql string, arguments ...any) (pgx.Rows, error)
}

// listNetworks lists no servers for a log that cannot be read. That is no
// error, since a damaged log must be backed up too.
func listNetworks(ctx context.Context, db querier, pool *pgxpool.Pool, logger *slog.Logger) ([]Network, error) {
	rows, _ := db.Query(ctx, `
		SELECT id, coalesce(position, 0), coalesce(hash, $1) FROM networks LEFT JOIN log_heads ON network = id ORDER BY id`,
		make([]byte, len(eventstore.Hash{})))
	networks, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (n Network, err error) {
		err = row.Scan(&n.ID, &n.Head.Position, &n.Head.Hash)
		return n, err
	})
	if err != nil {
		return nil, err
	}
	for n := range networks {
		network := &networks[n]
		state, err := eventstore.NewLog(pool, network.ID, logger).Load(ctx, network.Head)
		// A gap in the log is looked for among the packs, for which an older schema has no table.
		failure, failed := errors.AsType[*pgconn.PgError](err)
		if errors.Is(err, eventstore.ErrUnreadable) || failed && failure.Code == undefinedTable {
			logger.Warn("cannot tell which servers a network has", "network", network.ID, "error", err)
			continue
		} else if err != nil {
			return nil, err
		}
		for i := range state.Instances() {
			if i.State != domain.InstanceStateStopped {
				network.Servers = append(network.Servers, Server{i.ID, i.Name(), i.Host})
			}
		}
	}
	return networks, nil
}
