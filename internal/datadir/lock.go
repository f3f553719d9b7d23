package datadir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// Role is a part of Spawner, of which a data directory has at most one running.
type Role string

// The roles.
const (
	ControllerRole Role = "controller"
	AgentRole      Role = "agent"
	RestoreRole    Role = "restore"
)

// ErrWindows is why no role can be claimed there.
var ErrWindows = errors.New("controllers and agents need Linux or macOS: run this command in WSL. " +
	"On Windows, init, validate and the commands that take --url work")

// exitTimeout is how long a process gets to end by itself.
const exitTimeout = 45 * time.Second

// Lock is a process's claim to a role. It is a POSIX record lock, so the kernel
// names its holder and ends it with that process; no stale PID can mislead.
type Lock struct {
	file *os.File
	path string
}

// heldHere keeps this process from opening a lock file twice: it would get the
// lock again, and lose it on closing either.
var heldHere sync.Map

// InUseError means that another process has the role.
type InUseError struct {
	Dir  Dir
	Role Role
	// PID is zero if the holder is in another PID namespace.
	PID int
}

func (e *InUseError) Error() string {
	return fmt.Sprintf("a Spawner %s (process %d) already uses %s; stop it, or choose another --data-dir", e.Role, e.PID, e.Dir)
}

// Lock claims a role, and creates the directory if need be.
func (d Dir) Lock(role Role) (*Lock, error) {
	if runtime.GOOS == "windows" {
		return nil, ErrWindows
	}
	if err := d.CheckOwner(); err != nil {
		return nil, err
	}
	if err := d.create(); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	lock := &Lock{path: d.lockPath(role)}
	if _, held := heldHere.LoadOrStore(lock.path, struct{}{}); held {
		return nil, &InUseError{d, role, os.Getpid()}
	}
	var err error
	if lock.file, err = os.OpenFile(lock.path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		heldHere.Delete(lock.path)
		return nil, err
	}
	holder, taken, err := tryLock(lock.file)
	if taken {
		err = &InUseError{d, role, holder}
	}
	if err != nil {
		lock.Release()
		return nil, err
	}
	return lock, nil
}

func (d Dir) lockPath(role Role) string { return d.join(string(role) + ".lock") }

// Runs says whether a process has the role. It only looks, so it keeps none from starting.
func (d Dir) Runs(role Role) bool {
	if _, held := heldHere.Load(d.lockPath(role)); held {
		return true
	}
	file, err := os.Open(d.lockPath(role))
	if err != nil {
		return false
	}
	defer file.Close()
	_, taken, _ := holderOf(file)
	return taken
}

// create keeps a new directory's secrets from other users, and out of the repository that may hold the network's files.
func (d Dir) create() error {
	if _, err := os.Stat(string(d)); err == nil {
		return nil
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	return os.WriteFile(d.join(".gitignore"), []byte("*\n"), 0o600)
}

// Release gives the role up.
func (l *Lock) Release() {
	_ = l.file.Close() // nothing was written
	heldHere.Delete(l.path)
}

// Evict claims a role after ending the process that has it, and reports whether there was one.
func (d Dir) Evict(ctx context.Context, role Role) (lock *Lock, evicted bool, err error) {
	deadline := time.Now().Add(exitTimeout)
	for asked := 0; ; {
		lock, err := d.Lock(role)
		holder, inUse := errors.AsType[*InUseError](err)
		switch {
		case !inUse || holder.PID <= 0 || holder.PID == os.Getpid():
			return lock, asked != 0, err
		case holder.PID != asked: // a second request would cut its orderly end short
			asked, err = holder.PID, kill(holder.PID, syscall.SIGTERM)
		case time.Now().After(deadline):
			err = kill(holder.PID, syscall.SIGKILL)
		default:
			err = nil
		}
		if err != nil && !errors.Is(err, syscall.ESRCH) {
			return nil, false, fmt.Errorf("stop the %s (process %d): %w", role, holder.PID, err)
		}
		select {
		case <-ctx.Done():
			return nil, false, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}
