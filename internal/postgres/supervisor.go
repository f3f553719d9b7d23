// Package postgres runs a private PostgreSQL inside a data directory. It opens
// no TCP port; its socket lies in a directory that other users cannot enter.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	superuser    = "spawner"
	port         = "5432" // only names the socket
	socketName   = ".s.PGSQL." + port
	restartPause = time.Second
)

// ErrInUse means that a living process runs the directory's server.
var ErrInUse = errors.New("another running Spawner uses this database")

// Config describes a private server.
type Config struct {
	// Dir holds the data, the server's log and nothing else. It is made if missing.
	Dir    string
	Logger *slog.Logger
}

// Supervisor is a running PostgreSQL, which is started again whenever it dies.
type Supervisor struct {
	cluster *cluster
	logger  *slog.Logger
	socket  socketDirectory
	stop    func() error
}

// Start returns once the server accepts connections, creating its data first if
// need be. A server left by a killed process is shut down and replaced. Ending ctx
// abandons the start, but after that only [Supervisor.Stop] ends the server.
func Start(ctx context.Context, config Config) (*Supervisor, error) {
	return start(ctx, config, systemSources())
}

func start(ctx context.Context, config Config, from sources) (_ *Supervisor, err error) {
	if config.Dir == "" {
		return nil, errors.New("the private PostgreSQL needs a directory")
	}
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the database directory: %w", err)
	}
	dir, err := claim(ctx, config.Dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			dir.release()
		}
	}()

	s := &Supervisor{logger: config.Logger}
	if s.cluster, err = openCluster(ctx, dir, from, config.Logger); err != nil {
		return nil, err
	}
	if s.socket, err = reachSocket(dir.data()); err != nil {
		return nil, fmt.Errorf("find a short path to the database's socket: %w", err)
	}
	running, err := s.cluster.startPostmaster(ctx)
	if err != nil {
		s.socket.release()
		return nil, err
	}

	supervision, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() { ended <- s.supervise(supervision, running) }()
	s.stop = sync.OnceValue(func() error {
		defer dir.release()
		defer s.socket.release()
		cancel()
		return <-ended
	})
	return s, nil
}

// supervise keeps a postmaster running until ctx ends, and then shuts it down.
func (s *Supervisor) supervise(ctx context.Context, running *postmaster) error {
	for checks := time.Tick(restartPause); ; {
		select {
		case <-ctx.Done():
			return running.shutDown()
		case <-checks:
			// After a SIGTERM it takes no connections, and would wait for ever for those that are open.
			if s.cluster.dir.readPIDFile().status == "stopping" {
				_ = running.process.Signal(syscall.SIGINT) // fails only if it has exited
			}
			continue
		case <-running.exited:
			s.logger.Error("PostgreSQL died; starting it again", "error", running.err, "log", s.cluster.dir.log())
		}
		for {
			var err error
			if running, err = s.cluster.startPostmaster(ctx); err == nil {
				break
			}
			if ctx.Err() != nil {
				return nil
			}
			s.logger.Error("PostgreSQL did not start; trying again", "error", err)
			select {
			case <-ctx.Done():
			case <-time.After(restartPause):
			}
		}
	}
}

// URL returns the connection string, which holds no secret and stays good until [Supervisor.Stop].
func (s *Supervisor) URL() string { return s.DatabaseURL("postgres") }

// DatabaseURL is like [Supervisor.URL] for another database of this server.
func (s *Supervisor) DatabaseURL(database string) string {
	// libpq does not read + as a space.
	host := strings.ReplaceAll(url.QueryEscape(s.socket.path), "+", "%20")
	return "postgres:///" + url.PathEscape(database) + "?host=" + host + "&port=" + port + "&user=" + superuser + "&sslmode=disable"
}

// Stop shuts the server down cleanly and waits for it. It may be called again.
func (s *Supervisor) Stop() error { return s.stop() }

// Stop ends whatever a killed process left running in dir, and keeps the data.
// It returns [ErrInUse] while the process that called [Start] is alive.
func Stop(ctx context.Context, dir string) error {
	claimed, err := claim(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer claimed.release()
	lock, err := claimed.stopLeftovers(ctx)
	if err != nil {
		return err
	}
	return lock.Close()
}
