// Package migrations holds the database's schema. A migration only goes up.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// OldestPostgreSQL is the first major version that runs this schema.
const OldestPostgreSQL = 15

//go:embed *.sql
var files embed.FS

// VersionTable records which migrations a database has had.
const VersionTable = "schema_versions"

// Apply brings the schema up to date. Several processes may call it at once.
func Apply(ctx context.Context, pool *pgxpool.Pool) error { return ApplyUpTo(ctx, pool, Latest()) }

// ApplyUpTo is [Apply] that stops at a version.
func ApplyUpTo(ctx context.Context, pool *pgxpool.Pool, version int64) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), files,
		goose.WithSessionLocker(locker), goose.WithTableName(VersionTable))
	if err != nil {
		return err
	}
	defer provider.Close()
	_, failure := provider.UpTo(ctx, version)
	// Check the version last, since a newer release may have migrated first. That would also explain any failure above.
	if _, err = Stored(ctx, pool); failure == nil || errors.Is(err, ErrTooNew) {
		return err
	}
	return fmt.Errorf("migrate the database: %w", failure)
}

// Querier is a pool or a transaction.
type Querier interface {
	QueryRow(ctx context.Context, sql string, arguments ...any) pgx.Row
}

// ErrTooNew means that a newer release has migrated the database.
var ErrTooNew = errors.New("the database is of a newer Spawner")

// Stored returns the version of a database's schema, which is zero if it has none, and changes nothing.
func Stored(ctx context.Context, db Querier) (version int64, _ error) {
	var exists bool
	if err := db.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, VersionTable).Scan(&exists); err != nil || !exists {
		return 0, err
	}
	if err := db.QueryRow(ctx, `SELECT coalesce(max(version_id), 0) FROM `+VersionTable).Scan(&version); err != nil {
		return 0, err
	}
	if version > Latest() {
		return 0, fmt.Errorf("%w: it has schema version %d, and this one knows only %d; "+
			"use the release that migrated it, or restore a backup from before into an empty database", ErrTooNew, version, Latest())
	}
	return version, nil
}

// Reset replaces the tables of one version with the empty ones of another. Neither is zero.
func Reset(ctx context.Context, tx pgx.Tx, from, to int64) error {
	statements := []string{"DROP TABLE " + strings.Join(Tables(from), ", "), "DELETE FROM " + VersionTable + " WHERE version_id > 0"}
	for _, script := range Scripts() {
		if script.Version <= to {
			record := fmt.Sprintf("INSERT INTO %s (version_id, is_applied) VALUES (%d, true)", VersionTable, script.Version)
			statements = append(statements, script.SQL, record)
		}
	}
	_, err := tx.Exec(ctx, strings.Join(statements, ";\n"))
	return err
}

// Latest is the version that this build works with.
func Latest() int64 {
	scripts := Scripts()
	return scripts[len(scripts)-1].Version
}

// Tables lists those of a version, each after those that it refers to.
func Tables(version int64) (tables []string) {
	for _, script := range Scripts() {
		if script.Version <= version {
			for _, match := range createTable.FindAllStringSubmatch(script.SQL, -1) {
				tables = append(tables, match[1])
			}
		}
	}
	return tables
}

// Script is one migration.
type Script struct {
	Version int64
	SQL     string
}

var createTable = regexp.MustCompile(`(?m)^CREATE TABLE (\w+)`)

// Scripts lists the migrations in order.
func Scripts() (scripts []Script) {
	entries, _ := files.ReadDir(".") // they are embedded, and goose has accepted their names
	for _, entry := range entries {
		text, _ := files.ReadFile(entry.Name())
		version, _ := goose.NumericComponent(entry.Name())
		scripts = append(scripts, Script{version, string(text)})
	}
	return scripts
}
