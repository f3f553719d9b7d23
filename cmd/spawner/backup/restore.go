package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/zip"

	"spawner/agent"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/datadir"
	"spawner/internal/durable"
	"spawner/migrations"
)

// File is a backup that is whole.
type File struct {
	Manifest Manifest

	archive     *zip.ReadCloser
	credentials credentials
}

// Open checks every checksum of a backup, and that this build can restore it.
func Open(path string) (*File, error) {
	archive, err := zip.OpenReader(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s is not a whole backup: %w", path, err)
	}
	f := &File{archive: archive}
	if err = f.check(); err != nil {
		err = fmt.Errorf("%s is not a whole backup: %w", path, err)
	} else if f.Manifest.Schema > migrations.Latest() {
		err = fmt.Errorf("%s was made by Spawner %s, whose schema this one does not know: restore it with that release or a later one",
			path, f.Manifest.Version)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *File) check() error {
	err := errors.Join(
		f.read(manifestEntry, func(r io.Reader) error { return json.NewDecoder(r).Decode(&f.Manifest) }),
		f.read(credentialsEntry, func(r io.Reader) error { return json.NewDecoder(r).Decode(&f.credentials) }),
	)
	for _, table := range f.Manifest.Tables {
		err = cmp.Or(err, f.read(tableEntry(table), func(io.Reader) error { return nil }))
	}
	return err
}

// read goes on to the entry's end, where its checksum is compared.
func (f *File) read(name string, use func(io.Reader) error) error {
	entry, err := f.archive.Open(name)
	if err != nil {
		return err
	}
	defer entry.Close()
	if err = use(entry); err == nil {
		_, err = io.Copy(io.Discard, entry)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Close closes the file.
func (f *File) Close() error { return f.archive.Close() }

// Plan is what a restore would meet.
type Plan struct {
	// Replaces lists the networks that the database holds now.
	Replaces []Network `json:"replaces"`
	// ReplacesCredentials says that the data directory holds other secrets than the backup.
	ReplacesCredentials bool `json:"replacesCredentials"`
	// Unknown lists the servers, of that database and on this machine, that the backup does not have.
	Unknown []Server `json:"unknownServers"`
	// Controllers names those that still use the database.
	Controllers []string `json:"controllers"`
}

// Overwrites reports whether the restore would replace anything.
func (p Plan) Overwrites() bool { return len(p.Replaces) > 0 || p.ReplacesCredentials }

// runningControllers names those whose session holds its lock.
func runningControllers(ctx context.Context, db querier, schema int64) ([]string, error) {
	if !slices.Contains(migrations.Tables(schema), "controllers") {
		return []string{}, nil
	}
	rows, _ := db.Query(ctx, `SELECT name FROM controllers WHERE NOT pg_try_advisory_xact_lock_shared(lock) ORDER BY name`)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// Plan looks at a database and a data directory, and changes neither.
func (f *File) Plan(ctx context.Context, pool *pgxpool.Pool, dir datadir.Dir, logger *slog.Logger) (plan Plan, err error) {
	schema, err := migrations.Stored(ctx, pool)
	if err != nil {
		return plan, err
	}
	if plan.Controllers, err = runningControllers(ctx, pool, schema); err != nil {
		return plan, err
	}
	if plan.Replaces = []Network{}; schema > 0 {
		if plan.Replaces, err = listNetworks(ctx, pool, pool, logger); err != nil {
			return plan, err
		}
	}
	present, err := credentialsIn(dir)
	if err != nil {
		return plan, err
	}
	differ := func(kept, restored string) bool { return kept != "" && restored != "" && kept != restored }
	plan.ReplacesCredentials = differ(present.NetworkSecret, f.credentials.NetworkSecret) ||
		differ(present.AdminToken, f.credentials.AdminToken)

	running := serversOf(plan.Replaces)
	local, err := agent.Site{Dir: dir.Agent()}.Instances()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return plan, err
	}
	for _, id := range local {
		running = append(running, Server{ID: id, Host: present.Host.Host})
	}
	seen := map[domain.InstanceID]bool{}
	for _, known := range serversOf(f.Manifest.Networks) {
		seen[known.ID] = true
	}
	plan.Unknown = []Server{}
	for _, server := range running {
		if !seen[server.ID] {
			seen[server.ID], plan.Unknown = true, append(plan.Unknown, server)
		}
	}
	slices.SortFunc(plan.Unknown, func(a, b Server) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Name, b.Name)) })
	return plan, nil
}

func serversOf(networks []Network) (servers []Server) {
	for _, network := range networks {
		servers = append(servers, network.Servers...)
	}
	return servers
}

// Replace restores the backup as planned. If that overwrites anything, it first
// backs that up to the data directory, and returns the path. No controller may be running.
func (f *File) Replace(
	ctx context.Context, pool *pgxpool.Pool, dir datadir.Dir, plan Plan, logger *slog.Logger,
) (replaced string, _ error) {
	lock, err := dir.Lock(datadir.RestoreRole)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	schema, err := migrations.Stored(ctx, pool)
	if err == nil && schema == 0 { // so that there is something to back up and to replace
		err = migrations.ApplyUpTo(ctx, pool, f.Manifest.Schema)
	}
	if err != nil {
		return "", err
	}
	if plan.Overwrites() {
		replaced = filepath.Join(string(dir), "replaced-"+time.Now().UTC().Format("20060102-150405.000")+".zip")
		if err := durable.WriteFile(replaced, func(w io.Writer) error { return Write(ctx, w, pool, dir, logger) }); err != nil {
			return "", fmt.Errorf("nothing was restored, since what is there cannot be backed up first: %w", err)
		}
	}
	return replaced, f.restore(ctx, pool, dir)
}

// restore loads the tables, all or nothing, under the schema of their time, and then brings that up to date.
func (f *File) restore(ctx context.Context, pool *pgxpool.Pool, dir datadir.Dir) error {
	var valid credentials
	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		replaced, err := readAccess(ctx, tx, dir)
		if err != nil {
			return err
		}
		if err := f.resetSchema(ctx, tx); err != nil {
			return err
		}
		for _, table := range f.Manifest.Tables {
			if err := f.load(ctx, tx, table); err != nil {
				return err
			}
		}
		if err := f.revokeAgain(ctx, tx, replaced); err != nil {
			return err
		}
		if valid, err = f.credentials.stillValid(ctx, tx); err != nil {
			return err
		}
		return eventstore.MarkRestored(ctx, tx)
	})
	if err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	pool.Reset() // its prepared statements name the old tables
	if err := migrations.Apply(ctx, pool); err != nil {
		return err
	}
	return valid.saveIn(dir)
}

func (f *File) resetSchema(ctx context.Context, tx pgx.Tx) error {
	schema, err := migrations.Stored(ctx, tx)
	if err != nil {
		return err
	}
	if running, err := runningControllers(ctx, tx, schema); err != nil {
		return err
	} else if len(running) > 0 {
		return fmt.Errorf("the database is in use by %s; stop every controller first, which leaves game servers running",
			strings.Join(running, ", "))
	}
	return migrations.Reset(ctx, tx, schema, f.Manifest.Schema)
}

// load also moves the table's counters past the values that it got.
func (f *File) load(ctx context.Context, tx pgx.Tx, table string) error {
	name := pgx.Identifier{table}.Sanitize()
	err := f.read(tableEntry(table), func(r io.Reader) error {
		_, err := tx.Conn().PgConn().CopyFrom(ctx, r, "COPY "+name+" FROM STDIN (FORMAT binary)")
		return err
	})
	if err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, `
		SELECT format('SELECT setval(%L, max(%I)) FROM %s;', pg_get_serial_sequence($1, attname), attname, $1)
		FROM pg_attribute WHERE attrelid = to_regclass($1) AND attidentity <> ''`, name)
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err == nil {
		_, err = tx.Exec(ctx, strings.Join(statements, "")+"ANALYZE "+name)
	}
	return err
}

// saveIn lets a machine that is a host already stay that host.
func (c credentials) saveIn(dir datadir.Dir) error {
	present, err := credentialsIn(dir)
	files := map[datadir.SecretFile]string{dir.NetworkSecret(): c.NetworkSecret, dir.AdminToken(): c.AdminToken}
	for file, secret := range files {
		if err == nil && secret != "" {
			err = file.Save(secret)
		}
	}
	if err == nil && !present.Host.Confirmed && c.Host.Confirmed {
		err = dir.SaveMembership(c.Host)
	}
	return err
}
