// Package pgtest gives each test an empty database on one real PostgreSQL, which
// the tests of a binary share. A package that uses it declares:
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"spawner/internal/postgres"
	"spawner/internal/testkit"
)

// sweepVariable names the directory that a copy of the test binary is to clear.
const sweepVariable = "SPAWNER_PGTEST_SWEEP"

var (
	installed = sync.OnceValue(func() bool { return postgres.Installed(context.Background()) })
	shared    = sync.OnceValues(startShared)
	databases atomic.Int64

	underMain bool
	shutDown  = func() error { return nil }
)

// Main runs the tests, removes the server if any of them needed it, and exits.
func Main(m *testing.M) {
	var code int
	if dir := os.Getenv(sweepVariable); dir != "" {
		shutDown = func() error { return sweep(dir) }
	} else {
		underMain = true
		code = m.Run()
	}
	if err := shutDown(); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		code = 1
	}
	os.Exit(code)
}

// Require reports PostgreSQL as [testkit.Missing] unless it is installed. Call it
// before starting a private server, which would otherwise try to download one.
func Require(t testing.TB) {
	t.Helper()
	if !installed() {
		testkit.Missing(t, "PostgreSQL 15 or newer")
	}
}

// URL creates an empty database and returns its address. The server is set up
// as in production, so its commits are as slow and as safe.
func URL(t testing.TB) string {
	t.Helper()
	if !underMain {
		t.Fatal("pgtest.URL needs a TestMain that calls pgtest.Main")
	}
	Require(t)
	server, err := shared()
	if err != nil {
		t.Fatalf("start PostgreSQL: %v", err)
	}
	conn, err := pgx.Connect(t.Context(), server.URL())
	if err != nil {
		t.Fatalf("connect to PostgreSQL: %v", err)
	}
	defer conn.Close(t.Context())
	// It is not dropped afterwards, since that would cost each test a checkpoint.
	name := fmt.Sprintf("test_%d", databases.Add(1))
	if _, err := conn.Exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatalf("create a database: %v", err)
	}
	return server.DatabaseURL(name)
}

// startShared first starts a sweeper: a copy of this binary that waits for this
// process to end, however it does, and then clears up.
func startShared() (*postgres.Supervisor, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return nil, err
	}
	sweeper := exec.Command(self)
	sweeper.Env = append(os.Environ(), sweepVariable+"="+dir)
	sweeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	sweeper.Stderr = os.Stderr
	lifeline, err := sweeper.StdinPipe()
	if err == nil {
		err = sweeper.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}

	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	server, startErr := postgres.Start(context.Background(), postgres.Config{Dir: dir, Logger: logger})
	shutDown = func() (err error) {
		if startErr == nil {
			err = server.Stop()
		}
		return errors.Join(err, lifeline.Close(), sweeper.Wait())
	}
	return server, startErr
}

func sweep(dir string) error {
	_, _ = io.Copy(io.Discard, os.Stdin) // any end of the pipe is the signal
	if err := postgres.Stop(context.Background(), dir); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
