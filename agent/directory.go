package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"spawner/domain"
)

// The entries of an agent's directory.
const (
	identityFile  = "agent.json"
	lockFile      = "agent.lock"
	instancesDir  = "instances"
	tombstonesDir = "stopped"
	preparedDir   = "prepared"
)

// lockTimeout is how long to wait for the directory's lock. A server that a killed agent had just forked shares that
// lock until it executes its command.
const lockTimeout = 3 * time.Second

// directory is an agent's directory, locked against other agents.
type directory struct {
	Site
	boot int64
	lock *flock.Flock
}

type identity struct {
	ID      string      `json:"id"`
	Runtime RuntimeKind `json:"runtime"`
	Boot    int64       `json:"boot"`
	// Dir is where the directory last lay.
	Dir string `json:"dir,omitempty"`
}

// RuntimeOf returns the runtime that an agent's directory keeps, or "" if no
// agent has used it yet.
func RuntimeOf(dir string) (RuntimeKind, error) {
	saved, err := readIdentity(dir)
	return saved.Runtime, err
}

// SiteOf looks at an agent's directory, which may be in use. The ID is empty if no agent has used it yet.
func SiteOf(dir string) (Site, error) {
	saved, err := readIdentity(dir)
	return Site{ID: saved.ID, Dir: dir}, err
}

func readIdentity(dir string) (identity, error) {
	saved, err := readJSON[identity](filepath.Join(dir, identityFile))
	if errors.Is(err, fs.ErrNotExist) {
		return identity{}, nil
	}
	return saved, err
}

func openDirectory(path string, kind RuntimeKind) (*directory, error) {
	if path == "" {
		return nil, errors.New("the agent needs a directory")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{instancesDir, tombstonesDir} {
		if err := os.MkdirAll(filepath.Join(path, name), 0o700); err != nil {
			return nil, err
		}
	}
	lock := flock.New(filepath.Join(path, lockFile))
	waiting, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another agent is using %s; stop it first", path)
	} else if err != nil {
		return nil, err
	}
	self, err := nextBoot(path, kind)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return &directory{Site: Site{ID: self.ID, Dir: path}, boot: self.Boot, lock: lock}, nil
}

// isCopyIn tells a copy from a directory that was moved: its original is still there.
func (i identity) isCopyIn(dir string) bool {
	if i.Dir == "" {
		return false
	}
	original, err := readIdentity(i.Dir)
	if errors.Is(err, fs.ErrPermission) {
		return true
	}
	here, _ := os.Stat(dir)
	there, _ := os.Stat(i.Dir)
	return original.ID == i.ID && !os.SameFile(here, there)
}

func nextBoot(dir string, kind RuntimeKind) (identity, error) {
	self, err := readIdentity(dir)
	if err != nil {
		return self, err
	}
	if self.isCopyIn(dir) {
		// The servers that it lists are the original's.
		instances := filepath.Join(dir, instancesDir)
		if err := errors.Join(removeTree(instances), os.Mkdir(instances, 0o700)); err != nil {
			return self, err
		}
		self.ID = ""
	}
	fresh := self.ID == ""
	if fresh {
		self.ID, self.Runtime = strings.ToLower(rand.Text()[:16]), cmp.Or(self.Runtime, kind)
	}
	self.Dir = dir
	if self.Runtime != kind {
		return self, fmt.Errorf("%s runs its servers with the %s runtime, not %s: pass --runtime %[2]s, or use another data directory",
			dir, self.Runtime, kind)
	}
	// Boot must always rise. The clock ensures that if the directory was lost, and the count if the clock was set back.
	self.Boot = max(self.Boot+1, time.Now().UnixMilli())
	err = writeJSON(filepath.Join(dir, identityFile), self, (*os.File).Sync)
	if !fresh && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)) {
		return self, nil // Only an agent that runs can report a full disk, and free it.
	}
	return self, err
}

func (d *directory) close() { _ = d.lock.Unlock() }

func readJSON[T identity | domain.UpdateAttempt | record | whereabouts](path string) (T, error) {
	var value, zero T
	text, err := os.ReadFile(path)
	if err != nil {
		return zero, err
	}
	if err := json.Unmarshal(text, &value); err != nil {
		return zero, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}

// writeJSON replaces a file in one step, after flush has had its contents.
func writeJSON[T identity | domain.UpdateAttempt | record | whereabouts](path string, value T, flush func(*os.File) error) error {
	draft, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(draft).Encode(value), flush(draft), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return os.Rename(draft.Name(), path)
}
