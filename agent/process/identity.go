//go:build unix

package process

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	system "github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"

	"spawner/domain"
)

const identityFile = "process.json"

// identity tells a process from any later one that is given its PID.
type identity struct {
	PID   int     `json:"pid"`
	Birth instant `json:"birth"`
}

// instant is a reading of the kernel's own clock, in its own unit.
type instant struct {
	// Boot names the clock, where it restarts with the machine.
	Boot  string `json:"boot,omitempty"`
	Ticks int64  `json:"ticks"`
}

// alive is false only if the process is known to be gone. One that cannot be examined, perhaps for lack of a file
// descriptor, counts as alive.
func (i identity) alive() bool {
	if i.PID <= 0 {
		return false
	}
	born, dead, err := birth(i.PID)
	if err != nil {
		return syscall.Kill(i.PID, 0) == nil
	}
	return !dead && (born == i.Birth || i.Birth == instant{})
}

// savedServer is the content of the identity file.
type savedServer struct {
	identity
	leftovers
}

// leftovers is what it takes to end the processes that a server's leader leaves.
type leftovers struct {
	WorkDir string `json:"workDir,omitempty"`
	// Linger is how long they have to save if the leader exits unasked.
	Linger time.Duration `json:"linger,omitempty"`
}

func (s *server) save() error {
	if s.leader.Birth == (instant{}) {
		return errors.New("its start time is unknown")
	}
	text, err := json.Marshal(savedServer{s.leader, s.leftovers})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, identityFile), text, 0o600)
}

// pollExit works on any system, at the price of a few calls a second.
func pollExit(ctx context.Context, process identity) error {
	return poll(ctx, func() bool { return !process.alive() })
}

// recoverServer finds what an earlier agent launched in dir, or nil if nothing.
func recoverServer(id domain.InstanceID, dir string) (*server, error) {
	text, err := os.ReadFile(filepath.Join(dir, identityFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var saved savedServer
	if json.Unmarshal(text, &saved) == nil && saved.Birth != (instant{}) {
		if !saved.alive() {
			saved.identity = identity{}
		}
		return newServer(id, dir, saved.identity, saved.leftovers), nil
	}
	// That agent may have died between the fork and saving the PID.
	if held, err := locked(dir); !held {
		return nil, err
	}
	return newServer(id, dir, searchLeader(id), leftovers{}), nil
}

// searchLeader returns the instance's oldest session leader, if it has any.
func searchLeader(id domain.InstanceID) identity {
	var leaders []identity
	for _, pid := range processesWhere(func(pid int) bool { return sessionOf(pid) == pid && belongsTo(pid, id) }) {
		if born, _, err := birth(pid); err == nil {
			leaders = append(leaders, identity{PID: pid, Birth: born})
		}
	}
	if len(leaders) == 0 {
		return identity{}
	}
	return slices.MinFunc(leaders, func(a, b identity) int { return cmp.Compare(a.Birth.Ticks, b.Birth.Ticks) })
}

// processesWhere searches the machine's living processes.
func processesWhere(matches func(pid int) bool) []int {
	all, _ := system.Pids()
	var found []int
	for _, entry := range all {
		if pid := int(entry); matches(pid) && (identity{PID: pid}).alive() {
			found = append(found, pid)
		}
	}
	return found
}

func sessionOf(pid int) int {
	session, _ := unix.Getsid(pid)
	return session
}

func belongsTo(pid int, id domain.InstanceID) bool {
	environment, _ := (&system.Process{Pid: int32(pid)}).Environ()
	return slices.Contains(environment, domain.EnvInstanceID+"="+string(id))
}
