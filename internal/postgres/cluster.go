package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"spawner/internal/durable"
)

const (
	shutdownTimeout = 30 * time.Second
	logSizeLimit    = 8 << 20
)

// settings go on the command line, where no edit of a file can override them.
var settings = []string{
	"listen_addresses=",
	"port=" + port,
	"unix_socket_directories=.", // the data directory, however long its path
	"unix_socket_permissions=0700",
	"fsync=on",
	"synchronous_commit=on",
	// systemd deletes a user's POSIX shared memory at logout.
	"dynamic_shared_memory_type=mmap",
	// A failed statement and its details could hold secrets.
	"log_min_error_statement=panic",
	"log_error_verbosity=terse",
}

// tuning is written to a new postgresql.conf, where an operator may change it.
const tuning = `
# Spawner appends to a log and asks small questions.
checkpoint_timeout = 15min
jit = off
log_checkpoints = off
max_parallel_workers_per_gather = 0
`

// cluster is the data of one server, with the programs and the account that run it.
type cluster struct {
	dir      *directory
	account  account
	programs binaries
}

func openCluster(ctx context.Context, dir *directory, from sources, logger *slog.Logger) (*cluster, error) {
	major, err := dataMajor(dir.data())
	if err != nil {
		return nil, err
	}
	c := &cluster{dir: dir}
	if c.account, err = accountFor(dir.data()); err != nil {
		return nil, err
	}
	if c.programs, err = from.provide(ctx, c.account, major, logger); err != nil {
		return nil, err
	}
	if major != anyMajor {
		return c, c.account.takeOwnership(dir.data())
	}
	logger.Info("creating the database", "dir", dir.path, "postgresql", c.programs.major)
	if err := c.create(ctx); err != nil {
		return nil, fmt.Errorf("create the database in %s: %w", dir.path, errors.Join(err, os.RemoveAll(dir.staging())))
	}
	return c, nil
}

// dataMajor returns the version that wrote the data, or anyMajor if there is no data.
func dataMajor(data string) (int, error) {
	if _, err := os.Lstat(data); errors.Is(err, fs.ErrNotExist) {
		return anyMajor, nil
	}
	text, err := os.ReadFile(filepath.Join(data, "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("%s is not a readable PostgreSQL data directory: %w", data, err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major < oldestMajor {
		return 0, fmt.Errorf("%s holds data of PostgreSQL %.20q, and Spawner needs %d or newer",
			data, strings.TrimSpace(string(text)), oldestMajor)
	}
	return major, nil
}

// create builds the data beside its place and renames it, so it is whole or absent.
func (c *cluster) create(ctx context.Context) error {
	lock, err := c.dir.stopLeftovers(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	staging := c.dir.staging()
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o700), c.account.takeOwnership(staging)); err != nil {
		return err
	}

	// Trust is safe: only the directory's owner can reach the socket.
	initdb := c.account.command(ctx, c.programs.path("initdb"), "--username="+superuser,
		"--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C", "--no-instructions")
	var stderr strings.Builder
	initdb.Stderr = &stderr
	if err := c.startOn(staging, initdb, lock); err != nil {
		return err
	}
	if err := initdb.Wait(); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("initdb: %w: %s", err, strings.TrimSpace(stderr.String())))
	}

	conf, err := os.OpenFile(filepath.Join(staging, "postgresql.conf"), os.O_WRONLY|os.O_APPEND|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	_, err = conf.WriteString(tuning)
	if err := errors.Join(err, conf.Sync(), conf.Close(), c.addSpareWAL(staging)); err != nil {
		return err
	}
	if err := os.Rename(staging, c.dir.data()); err != nil {
		return err
	}
	return durable.Sync(c.dir.path)
}

// startOn starts a program on a data directory, and hands it the server lock.
func (c *cluster) startOn(data string, program *exec.Cmd, lock *os.File) error {
	handle, err := os.Open(data)
	if err != nil {
		return err
	}
	defer handle.Close()
	program.ExtraFiles = []*os.File{handle, lock}
	if c.account.isOtherUser() {
		// The path may lead through a home that the account cannot enter. The
		// inherited handle goes straight there, and needs no mount or privilege.
		data = "/proc/self/fd/3"
	}
	program.Args = append(program.Args, "-D", data)
	return program.Start()
}

// postmaster is one life of the server.
type postmaster struct {
	process *os.Process
	exited  chan struct{}
	err     error // set before exited is closed
}

// startPostmaster starts the server and waits, however long its recovery takes, until it is ready.
func (c *cluster) startPostmaster(ctx context.Context) (*postmaster, error) {
	lock, err := c.dir.stopLeftovers(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	// A file and not a pipe, because the server may outlive this process.
	log, logStart, err := openLog(c.dir.log())
	if err != nil {
		return nil, err
	}
	defer log.Close()

	program := c.account.command(context.WithoutCancel(ctx), c.programs.path("postgres"))
	for _, setting := range settings {
		program.Args = append(program.Args, "-c", setting)
	}
	program.Stderr = log
	if err := c.startOn(c.dir.data(), program, lock); err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	p := &postmaster{process: program.Process, exited: make(chan struct{})}
	go func() {
		p.err = program.Wait()
		close(p.exited)
	}()

	for c.dir.readPIDFile().status != "ready" {
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), p.shutDown())
		case <-p.exited:
			said, _ := io.ReadAll(io.NewSectionReader(log, logStart, 4096))
			outcome := strings.TrimSpace(program.ProcessState.String() + "\n" + string(said))
			return nil, fmt.Errorf("PostgreSQL in %s did not start: %s", c.dir.path, outcome)
		case <-time.After(pollInterval):
		}
	}
	return p, nil
}

// openLog opens the server's log for appending and returns its size. A large
// log is set aside first, in place of the one set aside before.
func openLog(path string) (*os.File, int64, error) {
	var size int64
	if info, err := os.Stat(path); err == nil {
		size = info.Size()
	}
	if size > logSizeLimit && os.Rename(path, path+".old") == nil {
		size = 0
	}
	log, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	return log, size, err
}

// shutDown asks for a fast shutdown, and then ever less politely. None of the
// three loses a commit.
func (p *postmaster) shutDown() error {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = p.process.Signal(signal) // fails only if it has exited
		select {
		case <-p.exited:
			if p.err != nil {
				return fmt.Errorf("PostgreSQL did not stop cleanly: %w", p.err)
			}
			return nil
		case <-time.After(shutdownTimeout):
		}
	}
	return fmt.Errorf("PostgreSQL (process %d) does not exit", p.process.Pid)
}
