package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const (
	pollInterval = 5 * time.Millisecond
	// claimTimeout leaves time for the lock of a process that was killed a moment ago to be freed.
	claimTimeout    = 500 * time.Millisecond
	leftoverTimeout = time.Minute
)

// directory is a [Config.Dir] that this process has to itself.
type directory struct {
	path string
	lock *os.File
}

func (d *directory) data() string    { return filepath.Join(d.path, "data") }
func (d *directory) staging() string { return filepath.Join(d.path, "data.new") }
func (d *directory) log() string     { return filepath.Join(d.path, "postgres.log") }
func (d *directory) pidFile() string { return filepath.Join(d.data(), "postmaster.pid") }

func claim(ctx context.Context, path string) (*directory, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, claimTimeout, ErrInUse)
	defer cancel()
	owner, err := awaitLock(ctx, filepath.Join(path, "owner.lock"), func() bool { return true })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &directory{path: path, lock: owner}, nil
}

func (d *directory) release() { d.lock.Close() }

// stopLeftovers ends any server that runs on the data, and clears what a killed one left.
//
// It returns a lock for the next PostgreSQL program to inherit. All its children
// inherit it in turn, so the lock is free exactly when none of them is alive,
// which no process ID can prove.
func (d *directory) stopLeftovers(ctx context.Context) (*os.File, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, leftoverTimeout, errors.New("its processes have not exited"))
	defer cancel()
	lock, err := awaitLock(ctx, filepath.Join(d.path, "server.lock"), func() bool {
		leftover := d.leftover(ctx)
		if leftover != nil {
			_ = leftover.SendSignalWithContext(ctx, syscall.SIGINT) // the next round shows whether it worked
		}
		return leftover == nil
	})
	if err != nil {
		return nil, fmt.Errorf("stop the earlier PostgreSQL of %s: %w", d.path, err)
	}
	// PostgreSQL would take these for live if their process ID has been reused.
	for _, stale := range []string{d.pidFile(), filepath.Join(d.data(), socketName+".lock")} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			lock.Close()
			return nil, err
		}
	}
	return lock, nil
}

// awaitLock locks a file as soon as it is free and ready returns true.
func awaitLock(ctx context.Context, path string, ready func() bool) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for err == nil {
		if ready() {
			if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
				return file, nil
			}
			if !errors.Is(err, syscall.EWOULDBLOCK) {
				break
			}
		}
		time.Sleep(pollInterval)
		err = context.Cause(ctx)
	}
	file.Close()
	return nil, err
}

// leftover returns the process in the pid file if it really is this data's postmaster.
func (d *directory) leftover(ctx context.Context) *process.Process {
	recorded := d.readPIDFile()
	candidate, err := process.NewProcessWithContext(ctx, recorded.pid)
	if err != nil {
		return nil
	}
	name, _ := candidate.NameWithContext(ctx)
	status, _ := candidate.StatusWithContext(ctx)
	if name != "postgres" || slices.Contains(status, process.Zombie) {
		return nil
	}
	if cwd, err := candidate.CwdWithContext(ctx); err == nil {
		if sameFile(cwd, d.data()) {
			return candidate
		}
		return nil
	}
	// Root in a container may not see another user's working directory.
	created, err := candidate.CreateTimeWithContext(ctx)
	if err == nil && time.UnixMilli(created).Sub(recorded.started).Abs() < 5*time.Second {
		return candidate
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// pidFile is what a postmaster says of itself. Lines not yet written are zero.
type pidFile struct {
	pid     int32
	started time.Time
	status  string
}

func (d *directory) readPIDFile() pidFile {
	const pidLine, startedLine, statusLine = 0, 2, 7
	text, _ := os.ReadFile(d.pidFile())
	var lines [statusLine + 1]string
	copy(lines[:], strings.Split(string(text), "\n"))
	pid, _ := strconv.ParseUint(lines[pidLine], 10, 31)
	started, _ := strconv.ParseInt(lines[startedLine], 10, 64)
	return pidFile{pid: int32(pid), started: time.Unix(started, 0), status: strings.TrimSpace(lines[statusLine])}
}
